import type { Client } from '../src/client/client.js';
import type { ControlPlane } from '../src/control-plane/types.js';
import { until } from '../src/control-plane/until.js';
import type { Operator } from '../src/controller/operator.js';
import { createLog } from '../src/runtime/manager/log.js';
import { install } from './install.js';
import { launch } from './launch.js';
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
export async function startOperator(plane: ControlPlane, operator: Operator): Promise<RunningOperator> {
  const { logs, write } = collectLog();
  const log = await createLog('debug', { write });
  const installation = await install(plane, operator, log);
  const { manager, stop: halt } = launch(operator, [`--kubeconfig=${installation.kubeconfig}`], log);
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopping ??= halt().finally(() => installation.close()));
  try {
    await until("the operator's caches to fill", () => manager.cluster.caches.every(({ filled }) => filled));
  } catch (error) {
    await stop();
    throw error;
  }
  return { client: installation.client, logs, stop };
}
