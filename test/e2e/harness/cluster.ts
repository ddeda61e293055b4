import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App } from 'cdk8s';
import { afterAll, beforeAll, beforeEach, inject } from 'vitest';
import { parse } from 'yaml';
import { OperatorChart } from '../../../constructs/operator/chart.js';
import { connect } from '../../../src/client/client.js';
import { awaitServed, ensureNamespace } from '../../../src/control-plane/fixtures.js';
import { until as waitFor } from '../../../src/control-plane/until.js';
import type { Operator } from '../../../src/controller/operator.js';
import { isCrd } from '../../../src/kube/groups.js';
import type { Kind } from '../../../src/kube/kind.js';
import { createLog } from '../../../src/runtime/manager/log.js';
import { launch } from '../../../testing/launch.js';
import { collectLog } from '../../../testing/log.js';
import { output } from './programs.js';

export { busyboxImage, gitImage, nodeImage } from './stand-ins.js';

/** Repeats `probe` until it gives something truthy, and gives that. An error counts as "not yet". */
export function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 240_000) {
  // Slowly, as a probe often starts a process, and the Pods need the processor more.
  let first = true;
  const paced = async () => {
    if (!first) await new Promise((resolve) => setTimeout(resolve, 450));
    first = false;
    return probe();
  };
  return waitFor(what, paced, timeoutMs);
}

/** The cluster, with dist/ installed, and a namespace for this file. A failed test prints its Pods and Events. */
export function useCluster(name: string, { podSecurity = 'baseline' } = {}) {
  const install = inject('e2e');
  const namespace = `e2e-${name}-${randomBytes(2).toString('hex')}`;
  const folder = mkdtempSync(join(tmpdir(), 'opkit-e2e-'));
  const kubeconfig = writeKubeconfig('admin');
  const client = connect({ kubeconfig, fieldManager: 'e2e' });
  const cleanups: (() => unknown)[] = [() => rmSync(folder, { recursive: true }), () => client.close()];

  function writeKubeconfig(name: string, user?: object) {
    const config = parse(readFileSync(install.kubeconfig, 'utf8'));
    config.contexts[0].context.namespace = namespace;
    if (user) config.users[0].user = user;
    writeFileSync(join(folder, name), JSON.stringify(config));
    return join(folder, name);
  }

  /** In the file's namespace, unless `args` name another. `input` may be YAML, an object or a list of them. */
  function kubectl(args: string[], input?: string | object) {
    const body = Array.isArray(input) ? { apiVersion: 'v1', kind: 'List', items: input } : input;
    return output('kubectl', [`--kubeconfig=${kubeconfig}`, ...args], {
      input: typeof body === 'object' ? JSON.stringify(body) : body,
    });
  }

  /** As the control plane's `request`: a PATCH is a JSON Patch if the body is a list, else a merge patch. */
  function request<T = any>(method: any, path: string, body?: unknown) {
    const patch = `application/${Array.isArray(body) ? 'json' : 'merge'}-patch+json`;
    return client.request<T>({ method, path, body, contentType: method === 'PATCH' ? patch : undefined });
  }

  const cluster = {
    ...install,
    kubeconfig,
    namespace,
    /** The administrator's. */
    client,
    kubectl,
    request,
    /** The typed calls for a kind, in the file's namespace. */
    resource: <K extends Kind>(kind: K) => client.resource(kind, namespace),
    apply: (input: string | object) =>
      kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], input),
    exec: async (pod: string, ...command: string[]) =>
      (await kubectl(['exec', pod, '--', ...command])).trim(),

    /** GETs `path` from `NAME:PORT` of a Service, through the API server, and gives the text. */
    async get(service: string, path: string, where = namespace) {
      const proxy = `/api/v1/namespaces/${where}/services/${service}/proxy${path}`;
      return (await client.transport.send({ path: proxy, accept: '*/*' })).text;
    },

    /** Waits until the resource's Ready condition, for its latest spec, has this reason. Gives the resource. */
    settles(kind: Kind, name: string, reason = 'Reconciled', where = namespace): Promise<any> {
      return until(`${kind.kind} ${name} to be ${reason}`, async () => {
        const object: any = await client.resource(kind, where).get(name);
        const ready = object.status?.conditions?.find(({ type }: any) => type === 'Ready');
        if (object.status?.observedGeneration === object.metadata.generation && ready?.reason === reason)
          return object;
        throw new Error(JSON.stringify(ready));
      });
    },

    /** Makes another namespace, or the same again once it has been deleted. It goes when the file ends. */
    async addNamespace(name: string) {
      await ensureNamespace(cluster, name);
      const labels = { 'pod-security.kubernetes.io/enforce': podSecurity };
      await request('PATCH', `/api/v1/namespaces/${name}`, { metadata: { labels } });
      cleanups.push(() => kubectl(['delete', 'namespace', name, '--ignore-not-found', '--wait=false']));
      return name;
    },

    /** The path of a kubeconfig with a token of this ServiceAccount. */
    async kubeconfigFor(account: { namespace: string; name: string }) {
      const path = `/api/v1/namespaces/${account.namespace}/serviceaccounts/${account.name}/token`;
      const { status } = await request('POST', path, { spec: {} });
      return writeKubeconfig(`${account.namespace}.${account.name}`, { token: status.token });
    },

    /**
     * Installs a test's own operator, and runs its controllers in this process as its ServiceAccount, for the file's
     * namespace. Its name and its kinds must be its own, and it can have no webhooks.
     */
    async startOperator(operator: Operator, args: string[] = []) {
      const chart = new OperatorChart(new App(), 'operator', { operator, image: 'unused' });
      const objects = chart.toJson().filter(({ kind }) => kind !== 'Deployment');
      await cluster.apply(objects);
      cleanups.push(() => kubectl(['delete', '--ignore-not-found', '--wait=false', '-f', '-'], objects));
      await awaitServed(cluster, objects.filter(isCrd));
      const file = await cluster.kubeconfigFor({
        namespace: chart.names.namespace,
        name: chart.names.manager,
      });
      const { logs, write } = collectLog();
      const flags = [`--kubeconfig=${file}`, `--namespace=${namespace}`, ...args];
      const running = await launch(operator, flags, await createLog('debug', { write }));
      cleanups.push(running.stop);
      return { ...running, logs };
    },
  };

  beforeAll(async () => void (await cluster.addNamespace(namespace)));
  beforeEach(({ onTestFailed }) =>
    onTestFailed(async () => {
      const manager = ['-n=opkit-system', '-l=control-plane=controller-manager'];
      const log = await kubectl(['logs', ...manager, '--tail=2000']).catch(String);
      const lines = log.split('\n').filter((line) => line.includes(namespace));
      console.log(await kubectl(['get', 'pods,pvc,events']), lines.slice(-20).join('\n'));
    }),
  );
  afterAll(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup();
  });
  return cluster;
}

export type Cluster = ReturnType<typeof useCluster>;
