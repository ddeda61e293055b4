// A control plane made ready for one run, and what the harness does in it.
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Testing } from 'cdk8s';
import {
  connect,
  Deployment,
  Lease,
  Namespace,
  type Client,
  type Kind,
  type Stored,
} from 'cdk8s-operator-kit/client';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { startControlPlane, type AuditEntry, type ControlPlane } from 'cdk8s-operator-kit/testing';
import { parse } from 'yaml';
import { awaitServed } from '../src/control-plane/fixtures.js';
import { App, operator } from './kit/operators/operator.js';
import { inParallel } from './workload.js';

/** `probes` holds the resources that get edited, so that a watch of their children sees nothing else. */
export const namespaces = ['probes', 'apps', 'backlog'] as const;

const account = { namespace: 'bench-system', name: 'bench-controller-manager' };

/** What the others need beyond the kit's own role. */
const rivalRules = [
  {
    apiGroups: ['', 'apps'],
    resources: ['configmaps', 'services', 'deployments'],
    verbs: ['create', 'update'],
  },
  { apiGroups: [App.group], resources: ['apps', 'apps/status'], verbs: ['patch', 'update'] },
];

interface Condition {
  readonly status: string;
  readonly message?: string;
}

interface Pace {
  readonly enough?: () => boolean;
  readonly ready?: () => Promise<unknown>;
}

const nameOf = (index: number): string => `app-${String(index).padStart(5, '0')}`;

export class Site {
  readonly client: Client;
  private readonly closing = new AbortController();
  private edits = 0;

  private constructor(readonly plane: ControlPlane) {
    this.client = connect({ kubeconfig: plane.kubeconfig });
  }

  /** Runs `work` on a fresh control plane. It has no controller manager, whose caches would take a core. */
  static async with<T>(work: (site: Site) => Promise<T>): Promise<T> {
    const site = new Site(await startControlPlane({ audit: true, controllerManager: false }));
    try {
      return await work(site);
    } finally {
      site.closing.abort();
      await site.client.close();
      await site.plane.stop();
    }
  }

  /** Installs the CRD and the roles. Gives the environment in which a contender runs as the ServiceAccount. */
  async install(isKit: boolean): Promise<Record<string, string>> {
    const { plane } = this;
    const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'rival' } };
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'rival' };
    const rival = [
      { ...rbac, kind: 'ClusterRole', rules: rivalRules },
      { ...rbac, kind: 'ClusterRoleBinding', roleRef, subjects: [{ kind: 'ServiceAccount', ...account }] },
    ];
    const chart = new OperatorChart(Testing.app(), 'operator', {
      operator,
      image: 'bench:1',
      namespace: account.namespace,
      createNamespace: true,
    });
    await plane.kubectl(['create', '-f', '-'], {
      input: [...(chart.toJson() as object[]), ...(isKit ? [] : rival)],
    });
    await awaitServed(plane, [App.crd()]);
    for (const name of namespaces) await this.client.resource(Namespace).create({ metadata: { name } });

    const kubeconfig = await plane.kubeconfigFor(account);
    const { users } = parse(await readFile(kubeconfig, 'utf8')) as { users: [{ user: { token: string } }] };
    return {
      KUBECONFIG: kubeconfig,
      BENCH_SERVER: plane.url,
      BENCH_CA: plane.ca,
      BENCH_TOKEN: users[0].user.token,
    };
  }

  async createApps(namespace: string, count: number, labels?: Record<string, string>): Promise<void> {
    const apps = this.client.resource(App, namespace);
    await inParallel(
      Array.from({ length: count }, (_, index) => nameOf(index)),
      16,
      (name) =>
        apps.create({
          metadata: { name, labels },
          spec: { image: 'example.com/app:0', message: `Hello from ${name}` },
        }),
    );
  }

  /** Starts to watch from now. The result calls `see` for each change, until that returns true. */
  async watch<K extends Kind>(
    kind: K,
    place?: string,
  ): Promise<(see: (object: Stored<K>) => boolean) => Promise<void>> {
    const resource = this.client.resource(kind, place);
    const scope = { allNamespaces: !place, signal: this.closing.signal };
    let from = '';
    for await (const page of resource.pages({ ...scope, pageSize: 1 })) {
      from = page.resourceVersion;
      break;
    }
    return async (see) => {
      for await (const { object } of resource.watch({ ...scope, resourceVersion: from }))
        if (see(object)) return;
    };
  }

  /**
   * Gives a new image to one probe after another, on a clock that does not wait for answers, until `count` are
   * edited or `enough` says so. Gives the milliseconds from sending each edit to seeing it in the Deployment.
   * `ready` is called once the watch is open, and the edits wait for it.
   */
  async timeEdits(count: number, everyMs: number, { enough, ready }: Pace = {}): Promise<number[]> {
    const image = `example.com/app:${++this.edits}`;
    const waiting = new Map<string, (at: number) => void>();
    const follow = await this.watch(Deployment, 'probes');
    let done = false;
    const broken = follow(({ metadata, spec }) => {
      if (spec?.template.spec?.containers[0]?.image === image)
        waiting.get(metadata.name)?.(performance.now());
      return done;
    }).then((): number[] => []);

    const edit = async (index: number): Promise<number[]> => {
      // The first waits too, for the watch to open.
      await sleep((index + 1) * everyMs);
      if (index > 0 && enough?.()) return [];
      const seen = new Promise<number>((resolve) => waiting.set(nameOf(index), resolve));
      const sentAt = performance.now();
      await this.client.resource(App, 'probes').patch(nameOf(index), { merge: { spec: { image } } });
      return [(await seen) - sentAt];
    };
    try {
      await ready?.();
      const all = Promise.all(Array.from({ length: count }, (_, index) => edit(index)));
      return await Promise.race([all.then((times) => times.flat()), broken]);
    } finally {
      done = true;
    }
  }

  /** Starts to watch the Apps. The result waits until `count` of them have been written with a status that passes. */
  async statuses(count: number, passes: (ready: Condition) => boolean): Promise<() => Promise<void>> {
    const follow = await this.watch(App);
    const done = new Set<string>();
    return () =>
      follow(({ metadata, status }) => {
        const ready = status?.conditions?.find(({ type }) => type === 'Ready');
        const current = status?.observedGeneration === metadata.generation;
        return !!ready && current && passes(ready) && done.add(metadata.uid).size === count;
      });
  }

  /** Plays the Deployment controller. The result gives every Deployment, as it is now, these fields of status. */
  async rollouts(): Promise<(status: object) => Promise<void>> {
    const all = (await this.client.resource(Deployment).list({ allNamespaces: true })).map(
      ({ metadata: { name, namespace, generation } }) => ({ name, namespace, generation }),
    );
    return (status) =>
      inParallel(all, 16, ({ name, namespace, generation }) =>
        this.client
          .resource(Deployment, namespace)
          .patch(
            name,
            { merge: { status: { ...status, observedGeneration: generation } } },
            { subresource: 'status' },
          ),
      );
  }

  /** Starts to watch the contenders' Lease. The result waits for it to get a holder other than `holder`. */
  async newLeader(holder?: string): Promise<() => Promise<string | undefined>> {
    const follow = await this.watch(Lease, account.namespace);
    let next: string | undefined;
    return () => follow(({ spec }) => !!(next = spec?.holderIdentity) && next !== holder).then(() => next);
  }

  /** The contender's requests, as the server logged them. Refused ones count too; Events and Leases do not. */
  async requests(): Promise<AuditEntry[]> {
    const user = `system:serviceaccount:${account.namespace}:${account.name}`;
    return (await this.plane.auditLog()).filter(
      (entry) => entry.user === user && entry.resource !== 'events' && entry.resource !== 'leases',
    );
  }

  async serverCpuSeconds(): Promise<number> {
    const metrics = await this.plane.request<string>('GET', '/metrics');
    return Number(/^process_cpu_seconds_total (\S+)/m.exec(metrics)?.[1]);
  }
}
