import type { Client } from '../src/client/client.js';
import type { ControlPlane } from '../src/control-plane/types.js';
import { until } from '../src/control-plane/until.js';
import type { Operator } from '../src/controller/operator.js';
import { createLog } from '../src/runtime/manager/log.js';
import type { CheckOptions } from './check/options.js';
import { install } from './install.js';
import { argsFor, launch, type Launched } from './launch.js';
import { collectLog, type LogLine } from './log.js';

export interface RunningOperator {
  /** A client with the administrator's rights. It closes with `stop`. */
  readonly client: Client;
  /** What it has logged so far. Set OPKIT_TEST_LOG to see the lines as they come. */
  readonly logs: readonly LogLine[];
  /** Stops the controllers and the webhooks. The CRDs and the resources stay. Safe to call twice. */
  readonly stop: () => Promise<void>;
}

/**
 * Installs what `OperatorChart` synthesizes for `operator`, and runs it in this process as its ServiceAccount,
 * webhooks included. It resolves once the caches are full.
 */
export async function startOperator<Inputs extends Record<string, unknown>>(
  plane: ControlPlane,
  operator: Operator<Inputs>,
  { connections, settings }: Pick<CheckOptions<Inputs>, 'connections' | 'settings'> = {},
): Promise<RunningOperator> {
  const { logs, write } = collectLog();
  const log = await createLog('debug', { write });
  const installation = await install(plane, operator, log, settings);
  let launched: Launched | undefined;
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> =>
    (stopping ??= Promise.resolve(launched?.stop()).finally(() => installation.close()));
  try {
    // It throws at once if a connection's setting is missing.
    launched = launch(
      operator,
      [`--kubeconfig=${installation.kubeconfig}`, ...argsFor(operator, settings)],
      log,
      { connections },
    );
    const { cluster } = launched.manager;
    await until("the operator's caches to fill", () => cluster.caches.every(({ filled }) => filled));
  } catch (error) {
    await stop();
    throw error;
  }
  return { client: installation.client, logs, stop };
}
