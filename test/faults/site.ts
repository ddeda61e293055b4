import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, type TestContext } from 'vitest';
import { bundle } from '../../cli/bundle.js';
import type { Timing } from '../../src/runtime/timing.js';
import { withoutCrowd } from '../support/crowd.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { needControllerManager } from '../support/needs.js';
import { installOperator, spawnOperator, startOperator, type Account } from '../support/operator.js';
import { usePlane, type TestPlane } from '../support/plane.js';
import { widgets } from './operators/widget.js';

export type Fixture = ReturnType<typeof widgets>;
export type Site = Awaited<ReturnType<typeof openSite>>;

interface SpawnOptions {
  kubeconfig?: string;
  env?: Record<string, string>;
  /** Works in every namespace, not just the test's. */
  everywhere?: boolean;
  timing?: Partial<Timing>;
}

/** What every operator here runs with. Only waits that are safe to cut short on a busy machine are. */
export const quick = {
  watchProvenMs: 200,
  watchStableMs: 1000,
  firstBackoffMs: 100,
  maxBackoffMs: 1000,
  maxMissingBackoffMs: 400,
  standbyMs: 250,
};

/** For the tests that must see a lease run out. */
export const shortLease = { leaseSeconds: 8, renewDeadlineMs: 6000, renewMs: 400 };

const standard = widgets();
export const account = accountOf(standard);

// As in an image. It also starts far sooner than the source would, and many start at once.
let folder: string | undefined;
let built: Promise<string[]> | undefined;
export const program = async () =>
  (
    await (built ??= bundle(import.meta.dirname, (folder = mkdtempSync(join(tmpdir(), 'opkit-widgets-')))))
  )[0]!;
afterAll(() => void (folder && rmSync(folder, { recursive: true })));

function accountOf({ operator: { name } }: Fixture): Account {
  const [namespace, manager] = [`${name}-system`, `${name}-controller-manager`];
  return { namespace, name: manager, user: `system:serviceaccount:${namespace}:${manager}` };
}

/** A control plane with the Widget operator installed, and a garbage collector that knows its kinds. */
export function useWidgetPlane({ audit = false } = {}) {
  const plane = usePlane({ audit });
  plane.beforeAll(async () => {
    await installOperator(plane, standard.operator);
    if (plane.binaries.controllerManager) await plane.restartControllerManager();
  });
  return plane;
}

/** The Widgets of one namespace, as an administrator sees them: never through a proxy. */
export function widgetsIn(plane: TestPlane, namespace: string, { Widget } = standard) {
  const path = (plural: string, name = '') => {
    const api = /dgets$/.test(plural) ? `apis/${Widget.apiVersion}` : 'api/v1';
    return `/${api}/namespaces/${namespace}/${plural}${name && `/${name}`}`;
  };
  const list = async (plural: string) =>
    withoutCrowd<any>((await plane.request<any>('GET', path(plural))).items);
  const { apiVersion, kind } = Widget;
  return {
    namespace,
    path,
    list,
    get: (name: string) => plane.request<any>('GET', path('widgets', name)),
    create: (name: string, spec: object = {}, labels?: object) =>
      plane.request<any>('POST', path('widgets'), {
        ...{ apiVersion, kind, metadata: { name, labels } },
        spec: { text: 'first', parts: ['a', 'b'], ...spec },
      }),
    edit: (name: string, spec: object) => plane.request('PATCH', path('widgets', name), { spec }),
    /** By its version: without one, the server can miss a finalizer that is added during the delete. */
    async remove(name: string) {
      for (;;) {
        const { resourceVersion } = (await plane.request<any>('GET', path('widgets', name))).metadata;
        try {
          return await plane.request('DELETE', path('widgets', name), { preconditions: { resourceVersion } });
        } catch (error: any) {
          if (error.code !== 409) throw error;
        }
      }
    },
    /** How the namespace differs from what its Widgets ask for. Duplicates and orphans count. */
    async problems() {
      const [all, maps, secrets] = await Promise.all(['widgets', 'configmaps', 'secrets'].map(list));
      return differences(all!.flatMap(wanted), [
        ...all!.map(describeWidget),
        ...maps!.filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt').map(describeMap),
        ...secrets!.map((secret) => describeChild('Secret', secret, atob(secret.data?.text ?? ''))),
      ]);
    },
  };
}

function wanted({ metadata: { name, uid, generation }, spec: { text, parts } }: any): string[] {
  return [
    `Widget ${name}: Reconciled at ${generation}, ${text}, held by 1`,
    `receipt of ${uid}`,
    `Secret ${name} of ${uid}: ${text}`,
    ...parts.map((part: string) => `ConfigMap ${name}-${part} of ${uid}: ${text}`),
  ];
}

export function readyOf(widget: any) {
  return widget.status?.conditions?.find?.((each: any) => each?.type === 'Ready');
}

function describeWidget(widget: any) {
  const { name, finalizers, deletionTimestamp } = widget.metadata;
  const { observedGeneration, text } = widget.status ?? {};
  const state = deletionTimestamp ? 'being deleted' : readyOf(widget)?.reason;
  return `Widget ${name}: ${state} at ${observedGeneration}, ${text}, held by ${finalizers?.length}`;
}

function describeMap(map: any) {
  const receipt = map.metadata.labels?.receipt;
  return receipt ? `receipt of ${receipt}` : describeChild('ConfigMap', map, map.data?.text);
}

function describeChild(kind: string, { metadata }: any, text: string) {
  return `${kind} ${metadata.name} of ${metadata.ownerReferences?.map(({ uid }: any) => uid)}: ${text}`;
}

function differences(expected: string[], found: string[]) {
  const extra = [...found];
  const missing = expected.filter((line) => !extra.includes(line) || !extra.splice(extra.indexOf(line), 1));
  return [...missing.map((line) => `missing: ${line}`), ...extra.map((line) => `extra: ${line}`)];
}

/** One test's namespace and proxy, and the ways to run the operator through that proxy. */
export async function openSite(plane: TestPlane, context: TestContext, fixture = standard) {
  needControllerManager(context);
  const here = widgetsIn(plane, await plane.namespace(), fixture);
  const proxy = await startFaultProxy(plane);
  context.onTestFinished(() => proxy.close());
  const own = accountOf(fixture);
  const kubeconfig = proxy.kubeconfig(await plane.kubeconfigFor(own));
  const logs: any[][] = [];
  context.onTestFailed(() => {
    for (const lines of logs)
      console.error(
        lines
          .slice(-2000)
          .map((line) => JSON.stringify(line))
          .join('\n'),
      );
  });
  const scope = `--namespace=${here.namespace}`;
  return {
    ...here,
    proxy,
    converged: () => context.expect.poll(here.problems, { timeout: 90_000, interval: 400 }).toEqual([]),
    /** Runs it in this process. */
    async start(args: string[] = [], options: Omit<SpawnOptions, 'env'> = {}) {
      const running = await startOperator(plane, fixture.operator, own, {
        kubeconfig: options.kubeconfig ?? kubeconfig,
        timing: { ...quick, ...options.timing },
        args: options.everywhere ? args : [scope, ...args],
      });
      context.onTestFinished(async () => void (await running.stop()));
      logs.push(running.logs);
      /** Gives the status code and the text. */
      const probe = async (path: string) => {
        const response = await fetch(running.manager.endpoints.health!.url + path);
        return `${response.status} ${await response.text()}`;
      };
      return { ...running, probe };
    },
    /** Runs the standard operator as a process of its own. */
    async spawn(args: string[] = [], given: SpawnOptions = {}) {
      const env = { ...given.env, TIMING: JSON.stringify({ ...quick, ...given.timing }) };
      const options = { kubeconfig, ...given, env, args: given.everywhere ? args : [scope, ...args] };
      const running = await spawnOperator(plane, await program(), own, options);
      context.onTestFinished(async () => void (await running.kill()));
      logs.push(running.logs);
      return running;
    },
  };
}

/** The status code and text of a spawned operator's health or metrics endpoint. */
export async function ask(operator: { logs: any[] }, path: '/healthz' | '/readyz' | '/metrics') {
  const [{ url }] = logged(operator, path === '/metrics' ? 'Serving metrics' : 'Serving health probes');
  const response = await fetch(url + path);
  return `${response.status} ${await response.text()}`;
}

export function logged({ logs }: { logs: any[] }, message: string) {
  return logs.filter(({ msg }) => msg === message);
}
