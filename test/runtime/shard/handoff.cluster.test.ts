// A resource that is made again, on another shard than the one whose label its old children have.
import { expect, test, type TestContext } from 'vitest';
import { shardLabel } from '../../../src/controller/ring.js';
import { pathOf, type Plural } from '../../faults/histories/journal.js';
import { plainTraits, Shop, shops } from '../../faults/operators/shop.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { installOperator, markReady, settles, startOperator, type Account } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';

const plane = usePlane({ controllerManager: false, crowd: false });
let account: Account;
plane.beforeAll(async () => (account = await installOperator(plane, shops)));

async function orphaned({ onTestFinished }: TestContext) {
  const namespace = await plane.namespace();
  const proxy = await startFaultProxy(plane);
  onTestFinished(() => proxy.close());
  const kubeconfig = proxy.kubeconfig(await plane.kubeconfigFor(account));
  const path = (plural: Plural, name?: string) => pathOf(plural, namespace, name);
  const list = async (plural: Plural) => (await plane.request<any>('GET', path(plural))).items as any[];
  async function createOn(shard: string, edit: number) {
    const args = [`--namespace=${namespace}`, '--shard-ring=shops', `--shard-name=${shard}`];
    const running = await startOperator(plane, shops, account, { args, kubeconfig });
    onTestFinished(async () => void (await running.stop()));
    await plane.request('POST', path('shops'), {
      ...{
        apiVersion: Shop.apiVersion,
        kind: Shop.kind,
        spec: { ...plainTraits, edit, release: 1, suffix: 'a' },
      },
      metadata: { name: 'shop', labels: { [shardLabel('shops')]: shard } },
    });
    return running;
  }

  const first = await createOn('a', 1);
  await settles(plane, path('shops', 'shop'), 'WaitingForStep');
  await first.stop();
  await plane.request('PATCH', path('shops', 'shop'), { metadata: { finalizers: null } });
  await plane.request('DELETE', path('shops', 'shop'));
  for (const plural of ['configmaps', 'jobs'] as const)
    for (const { metadata } of await list(plural))
      await plane.request('PATCH', path(plural, metadata.name), { metadata: { ownerReferences: null } });
  return { namespace, proxy, path, list, createOn };
}

test('a child that it no longer renders is pruned', async (context) => {
  const { namespace, list, createOn } = await orphaned(context);
  await markReady(plane, namespace);
  await createOn('b', 2);
  const parts = async () =>
    (await list('configmaps')).map(({ metadata }) => metadata.name).filter((name) => name.includes('part'));
  await expect.poll(parts).toEqual(['shop-part-2']);
});

test('a Job that goes while it is being adopted is run, though no watch tells of its end', async (context) => {
  const { proxy, path, list, createOn } = await orphaned(context);
  const job = path('jobs', 'shop-migrate-1');
  const [old] = await list('jobs');
  // The first write is the create, which finds the name taken.
  let writes = 0;
  const rule = proxy.inject(
    (seen) => seen.write && seen.path === job && ++writes === 2,
    ({ forward }) => plane.request('DELETE', job, { propagationPolicy: 'Background' }).then(forward),
  );
  await createOn('b', 1);
  await expect.poll(() => rule.hits).toBe(1);
  await expect
    .poll(async () => (await list('jobs')).filter(({ metadata }) => metadata.uid !== old.metadata.uid))
    .toHaveLength(1);
});

test('resources that arrive in many namespaces share one list of each kind', async ({ onTestFinished }) => {
  const namespaces = await Promise.all(Array.from({ length: 17 }, () => plane.namespace()));
  const proxy = await startFaultProxy(plane);
  onTestFinished(() => proxy.close());
  const kubeconfig = proxy.kubeconfig(await plane.kubeconfigFor(account));
  const metadataFor = (shard: string) => ({ name: 'shop', labels: { [shardLabel('shops')]: shard } });
  const start = async (shard: string) => {
    const args = ['--shard-ring=shops', `--shard-name=${shard}`];
    const running = await startOperator(plane, shops, account, { args, kubeconfig });
    onTestFinished(async () => void (await running.stop()));
    return running;
  };
  const first = await start('old');
  for (const namespace of namespaces) {
    await plane.request('POST', pathOf('shops', namespace), {
      ...{ apiVersion: Shop.apiVersion, kind: Shop.kind, metadata: metadataFor('old') },
      spec: { ...plainTraits, edit: 1, release: 1, suffix: 'a' },
    });
    await settles(plane, pathOf('shops', namespace, 'shop'), 'WaitingForStep');
  }
  await first.stop();
  for (const namespace of namespaces)
    await plane.request('PATCH', pathOf('shops', namespace, 'shop'), { metadata: metadataFor('new') });

  const listsOfJobs = proxy.inject(
    (seen) => !seen.write && /\/namespaces\/[^/]+\/jobs$/.test(seen.path),
    ({ forward }) => forward(),
  );
  await start('new');
  const shardOfJob = async (namespace: string) =>
    (await plane.request<any>('GET', pathOf('jobs', namespace, 'shop-migrate-1'))).metadata.labels[
      shardLabel('shops')
    ];
  await expect.poll(() => Promise.all(namespaces.map(shardOfJob))).toEqual(namespaces.map(() => 'new'));
  // A slow start may split them into two batches, and one of up to eight is listed by namespace.
  expect(listsOfJobs.hits).toBeLessThanOrEqual(8);
});
