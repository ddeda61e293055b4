import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { Testing } from 'cdk8s';
import { afterAll, expect } from 'vitest';
import { OperatorChart, type OperatorChartProps } from '../../constructs/operator/chart.js';
import { awaitServed, quickApply } from '../../src/control-plane/fixtures.js';
import { until as waitFor } from '../../src/control-plane/until.js';
import type { Operator } from '../../src/controller/operator.js';
import { parseFlags } from '../../src/runtime/manager/flags.js';
import { createLog } from '../../src/runtime/manager/log.js';
import { Manager, type ManagerProps } from '../../src/runtime/manager/manager.js';
import { collectLog } from '../../testing/log.js';
import type { TestPlane } from './plane.js';

export { markReady } from '../../testing/ready.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** An operator's ServiceAccount. `user` is how the audit log names it. */
export interface Account {
  namespace: string;
  name: string;
  user: string;
}

/** Applies the committed `dist/` with kubectl. */
export async function installDist(plane: TestPlane): Promise<Account> {
  await plane.kubectl([...quickApply, '-f', `${root}dist`]);
  return installed(plane, 'opkit-system', 'opkit-controller-manager');
}

/** Applies what `OperatorChart` synthesizes for a test's own operator. */
export async function installOperator(
  plane: TestPlane,
  operator: Operator,
  props: Partial<OperatorChartProps> = {},
): Promise<Account> {
  const chart = new OperatorChart(Testing.app(), 'operator', {
    operator,
    image: 'test:1',
    createNamespace: true,
    ...props,
  });
  await plane.kubectl([...quickApply, '-f', '-'], { input: Testing.synth(chart) });
  return installed(plane, chart.names.namespace, chart.names.manager);
}

async function installed(plane: TestPlane, namespace: string, name: string) {
  const { items } = await plane.request<any>(
    'GET',
    '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
  );
  await awaitServed(plane, items);
  return { namespace, name, user: `system:serviceaccount:${namespace}:${name}` };
}

/** `expect.poll` for hooks, where that is not allowed. An error counts as "not yet". */
export async function until(check: () => unknown, timeoutMs = 60_000) {
  await waitFor(String(check), check, timeoutMs);
}

export interface StartOptions {
  /** Come after the defaults, which put the health server on a free loopback port. */
  args?: string[];
  /** @default - one with the account's token */
  kubeconfig?: string;
}

const stoppers = new Set<() => Promise<unknown>>();
afterAll(() => Promise.all([...stoppers].map((stop) => stop())));

async function argsFor(plane: TestPlane, account: Account, { args = [], kubeconfig }: StartOptions) {
  return [
    `--kubeconfig=${kubeconfig ?? (await plane.kubeconfigFor(account))}`,
    '--health-probe-bind-address=127.0.0.1:0',
    '--log-level=debug',
    ...args,
  ];
}

/** Runs an operator in this process, as its ServiceAccount, until `stop()` or the end of the file. */
export async function startOperator(
  plane: TestPlane,
  operator: Operator,
  account: Account,
  options: StartOptions & Pick<ManagerProps, 'writer' | 'timing'> = {},
) {
  const flags = parseFlags(operator, await argsFor(plane, account, options));
  const { logs, write } = collectLog();
  const log = await createLog(flags.logLevel, { write });
  const manager = new Manager({
    operator,
    flags,
    log,
    env: {},
    writer: options.writer,
    timing: options.timing,
  });
  /** Gives the error that ended it, if one did. */
  const ended: Promise<Error | undefined> = manager.run().then(
    () => undefined,
    (error) => error,
  );
  const stop = () => {
    stoppers.delete(stop);
    manager.stop();
    return ended;
  };
  stoppers.add(stop);

  let failure: Error | undefined;
  void ended.then((error) => (failure = error));
  await until(() => failure ?? manager.endpoints.health ?? !flags.healthProbeBindAddress);
  if (failure) throw failure;
  return {
    manager,
    logs,
    ended,
    stop,
    /** Waits until it has had nothing to do for a few looks in a row. */
    async settled() {
      let quiet = 0;
      await until(() => (quiet = manager.idle ? quiet + 1 : 0) > 6);
    },
  };
}

/**
 * Runs `entry`, a file that calls `run`, as a process of its own. With `env`, as from `plane.inClusterEnv`, it
 * gets no kubeconfig.
 */
export async function spawnOperator(
  plane: TestPlane,
  entry: string,
  account: Account,
  options: StartOptions & { env?: Record<string, string> } = {},
) {
  const args = (await argsFor(plane, account, options)).slice(options.env?.KUBERNETES_SERVICE_HOST ? 1 : 0);
  const child = spawn(
    process.execPath,
    [...(entry.endsWith('.ts') ? ['--import=tsx'] : []), entry, ...args],
    {
      cwd: root,
      env: { ...process.env, KUBECONFIG: undefined, ...options.env },
      stdio: ['ignore', 'ignore', 'pipe'],
    },
  );
  const { logs, write } = collectLog();
  createInterface({ input: child.stderr }).on('line', write);
  /** The exit code, or null after a signal. */
  const exited = once(child, 'close').then(([code]) => code as number | null);
  const kill = (signal: NodeJS.Signals = 'SIGKILL') => {
    child.kill(signal);
    return exited;
  };
  stoppers.add(kill);
  return { child, logs, exited, kill };
}

/** The operator's attempts to write, but for Events, leases and reviews. Needs `usePlane({ audit: true })`. */
export async function writesOf(plane: TestPlane, account: Account, namespace?: string) {
  return (await plane.auditLog()).filter(
    (entry) =>
      entry.user === account.user &&
      (namespace === undefined || entry.namespace === namespace) &&
      !['get', 'list', 'watch'].includes(entry.verb) &&
      !/^(events|leases|\w+reviews)$/.test(entry.resource ?? ''),
  );
}

/** Waits until the object at `path` has this Ready reason for its latest spec, and gives the object. */
export async function settles(plane: TestPlane, path: string, reason = 'Reconciled') {
  let object: any;
  const condition = async () => {
    object = await plane.request<any>('GET', path);
    if (object.status?.observedGeneration !== object.metadata.generation) return undefined;
    return object.status.conditions.find((each: any) => each.type === 'Ready');
  };
  await expect.poll(condition).toMatchObject({ reason });
  return object;
}
