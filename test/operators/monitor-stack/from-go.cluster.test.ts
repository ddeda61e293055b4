import { afterAll, expect, onTestFinished, test } from 'vitest';
import { MonitorStack } from '../../../operators/monitor-stack/kind.js';
import { operator } from '../../../operators/operator.js';
import { connect, type Client } from '../../../src/client/client.js';
import {
  ConfigMap,
  Deployment,
  Event,
  Job,
  PersistentVolumeClaim,
  Pod,
  ReplicaSet,
  Service,
  StatefulSet,
} from '../../../src/kube/built-in.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { needControllerManager } from '../../support/needs.js';
import { installDist, markReady, settles, startOperator, type Account } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { addressesIn, createGoStack, goFinalizer } from './go-objects.js';

const plane = usePlane();
let account: Account;
let client: Client;
plane.beforeAll(async () => {
  account = await installDist(plane);
  if (plane.binaries.controllerManager) await plane.restartControllerManager();
  client = connect({ kubeconfig: plane.kubeconfig });
});
afterAll(() => client?.close());

async function start(kubeconfig?: string) {
  const args = ['--controllers=monitorstack', '--concurrency=100'];
  const running = await startOperator(plane, operator, account, { kubeconfig, args });
  onTestFinished(async () => void (await running.stop()));
  return running;
}

const claimName = 'team-prometheus-data';

/** The Go stack `team`, in a namespace of its own. Its Prometheus Pod does not end until `endPod`. */
async function goStack(given: object = {}) {
  const namespace = await plane.namespace();
  const [stacks, deployments, sets, claims, pods, replicaSets, events] = [
    MonitorStack,
    Deployment,
    StatefulSet,
    PersistentVolumeClaim,
    Pod,
    ReplicaSet,
    Event,
  ].map((kind) => client.resource(kind, namespace) as any);
  await createGoStack(client, namespace, 'team', {
    prometheus: { storage: { size: '1Gi' }, service: { type: 'NodePort' } },
    grafana: { datasources: [{ name: 'main', type: 'prometheus', url: 'http://team-prometheus:9090' }] },
    ...given,
  });
  // No workload controller runs here.
  const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: any) => [
    { apiVersion, kind, name, uid, controller: true },
  ];
  const deployment = await deployments.get('team-prometheus');
  const { selector, template } = deployment.spec;
  const metadata = { name: 'team-prometheus-old', ...template.metadata };
  const replicaSet = await replicaSets.create({
    metadata: { ...metadata, ownerReferences: ownedBy(deployment) },
    spec: { selector, template },
  });
  await pods.create({
    metadata: { ...metadata, ownerReferences: ownedBy(replicaSet), finalizers: ['example.com/running'] },
    spec: template.spec,
  });

  const addresses = await addressesIn(client, namespace);
  const { uid } = (await claims.get(claimName)).metadata;
  const path = `/apis/${MonitorStack.apiVersion}/namespaces/${namespace}/monitorstacks/team`;
  const here = {
    ...{ namespace, stacks, deployments, claims, events },
    reaches: (reason?: string) => settles(plane, path, reason),
    replicas: async () => (await sets.find('team-prometheus'))?.spec.replicas ?? 0,
    endPod: () => pods.patch(metadata.name, { merge: { metadata: { finalizers: null } } }),
    async expectClaimKept() {
      const { metadata } = await claims.get(claimName);
      expect([metadata.uid, metadata.ownerReferences, metadata.deletionTimestamp]).toEqual([
        uid,
        undefined,
        undefined,
      ]);
    },
    /** From wherever the migration stands to its end. */
    async expectMigrated() {
      await here.reaches('Migrating');
      await expect.poll(async () => (await pods.get(metadata.name)).metadata.deletionTimestamp).toBeDefined();
      expect(await here.replicas()).toBe(0);
      await here.endPod();
      await expect.poll(here.replicas).toBe(1);
      // Its data has not been measured, and may be over the bound.
      expect(JSON.stringify(await sets.get('team-prometheus'))).not.toContain('retention.size');
      await markReady(plane, namespace);
      expect((await here.reaches()).metadata.finalizers).toBeUndefined();
      expect(await addressesIn(client, namespace)).toEqual(addresses);
      expect((await deployments.list()).map(({ spec }: any) => spec.selector.matchLabels)).toEqual([
        { 'opkit.dev/workload': 'team-grafana' },
      ]);
      await here.expectClaimKept();
    },
    async expectGone() {
      await expect.poll(() => stacks.find('team')).toBeUndefined();
      await expect.poll(() => deployments.list()).toEqual([]);
      await here.expectClaimKept();
    },
  };
  return here;
}

test('after a crash at any write, the migration ends, and a deletion keeps the claim', async (context) => {
  needControllerManager(context);
  const proxy = await startFaultProxy(plane);
  context.onTestFinished(() => proxy.close());
  const kubeconfig = proxy.kubeconfig(await plane.kubeconfigFor(account));
  const writesIn = (namespace: string) => (seen: any) =>
    seen.write &&
    seen.path.includes(`/${namespace}/`) &&
    !seen.path.includes('/events') &&
    !seen.query.has('dryRun');

  const whole = await goStack();
  let running = await start(kubeconfig);
  await whole.expectMigrated();
  await running.stop();
  const writes = proxy.requests.filter(writesIn(whole.namespace));
  const steps = writes.findLastIndex(({ path }) => path.endsWith('/monitorstacks/team')) + 1;
  expect(steps).toBeGreaterThan(10);

  // One operator is brought to every point between two writes at once, in a namespace for each.
  const cuts = Array.from({ length: steps }, (_, index) => index + 1);
  const cases = await Promise.all(
    [...cuts, ...cuts.filter((cut) => cut % 4 === 1)].map(async (left, index) => ({
      here: await goStack(),
      left,
      deleted: index >= steps,
    })),
  );
  // The last write lands, but no answer to it or to any later one comes.
  let crashNow!: () => void;
  const crash = new Promise<void>((resolve) => (crashNow = resolve));
  for (const each of cases) {
    proxy.inject(writesIn(each.here.namespace), async (exchange) => {
      if (--each.left > 0) return exchange.forward();
      if (each.left === 0) await exchange.swallow();
      await crash;
      exchange.reset();
    });
  }
  running = await start(kubeconfig);
  const stopped = async ({ here, left }: (typeof cases)[0]) =>
    left <= 0 || !(await here.stacks.get('team')).metadata.finalizers;
  for (const each of cases) await expect.poll(() => stopped(each), { timeout: 150_000 }).toBe(true);
  const ended = running.stop();
  crashNow();
  await ended;
  for (const { here, deleted } of cases) {
    expect(await here.replicas()).toBe(0);
    if (deleted) await here.stacks.delete('team');
  }

  await start();
  // One at a time, which leaves the processor to the operator.
  for (const { here, deleted } of cases) await (deleted ? here.expectGone() : here.expectMigrated());
}, 600_000);

test('stacks with a past', async (context) => {
  needControllerManager(context);
  const labels = { 'app.kubernetes.io/managed-by': 'Helm', 'app.kubernetes.io/name': 'mine' };
  const [relabelled, hidden, deleted, unused, refused, grown, edited] = await Promise.all([
    goStack({ labels }),
    goStack({ labels: { 'app.kubernetes.io/component': 'monitoring' } }),
    goStack(),
    goStack(),
    goStack(),
    goStack(),
    goStack(),
  ]);
  await edited.stacks.patch('team', { merge: { spec: { prometheus: { config: '# never loaded' } } } });
  await deleted.stacks.delete('team');
  await unused.stacks.patch('team', { merge: { spec: { prometheus: { storage: null } } } });
  await refused.stacks.patch('team', { merge: { spec: { prometheus: { storage: { size: '500Mi' } } } } });
  // With no StorageClass, the server does not let it grow.
  await markReady(plane, grown.namespace);
  await grown.stacks.patch('team', { merge: { spec: { prometheus: { storage: { size: '2Gi' } } } } });
  await start();

  await relabelled.expectMigrated();
  const warnings = async () =>
    (await relabelled.events.list())
      .filter(({ type }: any) => type === 'Warning')
      .map(({ message }: any) => message)
      .sort();
  await expect
    .poll(warnings)
    .toEqual([
      expect.stringMatching(/^Grafana's password is the well-known default/),
      expect.stringMatching(/^It runs without a volume.*spec.grafana.storage/),
      expect.stringMatching(/^spec.grafana.tag is latest/),
      expect.stringMatching(/^spec.prometheus.tag is latest/),
    ]);

  await deleted.expectGone();

  // A claim that the spec no longer names is kept, and found again.
  await unused.reaches('Migrating');
  await expect
    .poll(async () => (await unused.claims.get(claimName)).metadata.ownerReferences)
    .toBeUndefined();
  await unused.stacks.patch('team', { merge: { spec: { prometheus: { storage: { size: '1Gi' } } } } });
  await unused.expectMigrated();

  // A config that the old Prometheus does not run on is judged first.
  await expect.poll(() => client.resource(Job, edited.namespace).find('team-prometheus-check')).toBeDefined();
  await expect.poll(async () => (await edited.stacks.get('team')).status.conditions).toBeDefined();
  const { spec } = await client.resource(Service, edited.namespace).get('team-prometheus');
  expect(spec!.selector).toHaveProperty(['app.kubernetes.io/component']);
  expect((await edited.deployments.get('team-prometheus')).metadata.deletionTimestamp).toBeUndefined();
  await markReady(plane, edited.namespace);
  await edited.expectMigrated();

  // What is refused stays as the Go operator left it.
  for (const [here, reason] of [
    [hidden, 'CannotMigrate'],
    [refused, 'VolumeCannotShrink'],
    [grown, 'ReconcileError'],
  ] as const) {
    expect((await here.reaches(reason)).metadata.finalizers).toEqual([goFinalizer]);
    expect(
      (await here.deployments.list()).map(({ metadata }: any) => metadata.labels['opkit.dev/operator']),
    ).toEqual([undefined, undefined]);
    expect(await here.replicas()).toBe(0);
    for (const { spec } of await client.resource(Service, here.namespace).list())
      expect(spec.selector).toHaveProperty(['app.kubernetes.io/component']);
  }
  for (const here of [refused, grown]) {
    await here.stacks.patch('team', { merge: { spec: { prometheus: { storage: { size: '1Gi' } } } } });
    await here.expectMigrated();
  }
});

test('a long name leaves no old Grafana, and a config no ConfigMap', async () => {
  const [namespace, name] = [await plane.namespace(), 'n'.repeat(45)];
  await createGoStack(client, namespace, name, { prometheus: { config: '# hunter2' } });
  await start();
  const operators = async () =>
    (await client.resource(Deployment, namespace).list()).map(
      ({ metadata }) => metadata.labels?.['opkit.dev/operator'],
    );
  await expect.poll(operators).toEqual(['opkit']);
  await expect
    .poll(async () => JSON.stringify(await client.resource(ConfigMap, namespace).list()))
    .not.toContain('hunter2');
  expect(await client.resource(PersistentVolumeClaim, namespace).list()).toEqual([]);
});

test('a load balancer keeps its node port until the one that was ignored is changed', async () => {
  const namespace = await plane.namespace();
  // The server allots from the upper part of the range, so it never picks these.
  await createGoStack(client, namespace, 'team', {
    grafana: { service: { type: 'LoadBalancer', nodePort: 30011 } },
  });
  const addresses = await addressesIn(client, namespace);
  await start();
  const change = async (grafana: object) => {
    await client.resource(MonitorStack, namespace).patch('team', { merge: { spec: { grafana } } });
    await settles(
      plane,
      `/apis/${MonitorStack.apiVersion}/namespaces/${namespace}/monitorstacks/team`,
      'Progressing',
    );
    return addressesIn(client, namespace);
  };
  expect(await change({ adminPassword: 'first' })).toEqual(addresses);
  expect(await change({ adminPassword: 'second' })).toEqual(addresses);
  expect((await change({ service: { nodePort: 30012 } }))[0]!.ports[0]!.nodePort).toBe(30012);
});
