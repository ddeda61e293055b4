// These tests play the sharder, by setting its labels with the rights that the chart gives it.
import { Testing } from 'cdk8s';
import { beforeEach, expect, test, type TestContext } from 'vitest';
import { OperatorChart, type OperatorChartProps } from '../../../constructs/operator/chart.js';
import { connect } from '../../../src/client/index.js';
import { ConfigMap } from '../../../src/kube/built-in.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { foreignCrd } from '../../support/foreign-crds.js';
import { installOperator, settles, startOperator, writesOf, type Account } from '../../support/operator.js';
import { Pot, pots, Shelf } from '../operators/pot.js';
import { logged, quick } from '../site.js';
import type { TestPlane } from '../../support/plane.js';

export function shardingTests(plane: TestPlane) {
  const shardLabel = 'shard.alpha.sharding.timebertt.dev/pots';
  const drainLabel = 'drain.alpha.sharding.timebertt.dev/pots';
  const leases = '/apis/coordination.k8s.io/v1/namespaces/pots-system/leases';
  const get = (path: string) => plane.request<any>('GET', path);

  // Each replica has an account of its own, with the manager's roles, so that the audit log tells them apart.
  const accountOf = (name: string): Account => ({
    name,
    namespace: 'pots-system',
    user: `system:serviceaccount:pots-system:${name}`,
  });

  async function install(context: TestContext) {
    await plane.installCrds(await foreignCrd(context, 'ControllerRing'));
    await installOperator(plane, pots(), { sharding: { sharder: accountOf('sharder') } });
    for (const name of ['a', 'b', 'sharder'])
      await plane.request('POST', '/api/v1/namespaces/pots-system/serviceaccounts', { metadata: { name } });
    const subjects = ['a', 'b'].map((name) => ({ kind: 'ServiceAccount', name, namespace: 'pots-system' }));
    for (const binding of [
      'clusterrolebindings/pots-manager-rolebinding',
      'namespaces/pots-system/rolebindings/pots-leader-election-rolebinding',
    ])
      await plane.request('PATCH', `/apis/rbac.authorization.k8s.io/v1/${binding}`, { subjects });
  }

  let installed: Promise<void> | undefined;
  beforeEach(async (context) => {
    await (installed ??= install(context));
    await plane.request('DELETE', leases);
  }, 120_000);

  async function openRing(context: TestContext) {
    const namespace = await plane.namespace();
    const sharder = await connect({ kubeconfig: await plane.kubeconfigFor(accountOf('sharder')) });
    context.onTestFinished(() => sharder.close());
    const path = (plural: string, name = '') =>
      `/${plural === 'pots' ? `apis/${Pot.apiVersion}` : 'api/v1'}/namespaces/${namespace}/${plural}/${name}`;
    const label = (kind: any, name: string, labels: object) =>
      sharder.resource(kind, namespace).patch(name, { merge: { metadata: { labels } } });
    const writes = async (name: string) =>
      (await writesOf(plane, accountOf(name), namespace)).map((entry) => ({
        ...entry,
        text: `${entry.verb} ${entry.resource} ${entry.name} ${entry.code}`,
      }));
    return {
      namespace,
      path,
      label,
      writes,
      async start(
        name: string,
        {
          sharded = true,
          before = (_: string): unknown => 0,
          timing = {},
          as = name,
          onLeading = (_: any) => {},
        } = {},
      ) {
        const proxy = await startFaultProxy(plane);
        context.onTestFinished(() => proxy.close());
        const role = sharded ? ['--shard-ring=pots', `--shard-name=${name}`] : ['--leader-elect'];
        const running = await startOperator(plane, pots(before, onLeading), accountOf(as), {
          args: [`--namespace=${namespace}`, ...role],
          kubeconfig: proxy.kubeconfig(await plane.kubeconfigFor(accountOf(as))),
          timing: { ...quick, renewMs: 400, ...timing },
        });
        context.onTestFinished(async () => void (await running.stop()));
        context.onTestFailed(() => console.error(name, running.logs.slice(-60)));
        return { ...running, proxy };
      },
      create: (name: string, shard?: string, spec = {}) =>
        plane.request('POST', path('pots'), {
          ...{ apiVersion: Pot.apiVersion, kind: 'Pot', spec },
          metadata: { name, labels: { [shardLabel]: shard } },
        }),
      /** Waits for a pass that has seen this edit, and has written every child. */
      async edit(name: string, text: string) {
        await plane.request('PATCH', path('pots', name), { spec: { text } });
        await expect.poll(async () => (await get(path('pots', name))).status?.text).toBe(text);
        await expect.poll(() => get(path('configmaps', `${name}-lid`))).toBeDefined();
      },
      labelsOf: async (name: string) => (await get(path('pots', name))).metadata.labels ?? {},
      receipts: async () => (await get(`${path('configmaps')}?labelSelector=receipt`)).items,
    };
  }

  test('one prop gives a ring that the real CRD takes, and the flag; a cluster-scoped kind is left out', async () => {
    expect((await get('/apis/sharding.timebertt.dev/v1alpha1/controllerrings/pots')).spec).toEqual({
      resources: [
        {
          group: 'pots.example.com',
          resource: 'pots',
          controlledResources: [
            { group: '', resource: 'configmaps' },
            { group: '', resource: 'persistentvolumeclaims' },
          ],
        },
      ],
    });
    const { spec } = await get('/apis/apps/v1/namespaces/pots-system/deployments/pots-controller-manager');
    expect(spec.template.spec.containers[0].args).toContain('--shard-ring=pots');

    const synth = (props: Partial<OperatorChartProps>) =>
      Testing.synth(
        new OperatorChart(Testing.app(), 'a', { operator: pots(), image: 'a', sharding: true, ...props }),
      );
    const objects = synth({ watchNamespaces: ['team'] });
    expect(objects.find(({ kind }) => kind === 'ControllerRing').spec.namespaceSelector).toEqual({
      matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values: ['team'] }],
    });
    expect(objects.find(({ metadata }) => metadata.name === 'pots-sharder-rolebinding').subjects).toEqual([
      { kind: 'ServiceAccount', name: 'sharder', namespace: 'sharding-system' },
    ]);
    expect(() => synth({ args: ['--selector=a'] })).toThrow('take --selector=a out of args');
    expect(() => synth({ operator: { ...pots(), controllers: pots().controllers.slice(1) } })).toThrow(
      'none can be sharded',
    );
  });

  test('each shard has a Lease and works on its own resources, and the leader alone on a cluster-scoped kind', async (context) => {
    const ring = await openRing(context);
    const a = await ring.start('a');
    await a.settled();
    const b = await ring.start('b');
    await Promise.all([ring.create('of-a', 'a'), ring.create('of-b', 'b'), ring.create('unassigned')]);
    const shelves = `/apis/${Shelf.apiVersion}/shelves`;
    await plane.request('POST', shelves, {
      apiVersion: Shelf.apiVersion,
      kind: 'Shelf',
      metadata: { name: 'top' },
      spec: {},
    });
    await Promise.all([ring.edit('of-a', 'one'), ring.edit('of-b', 'one'), settles(plane, `${shelves}/top`)]);

    const touched = async (who: string) =>
      new Set((await ring.writes(who)).flatMap(({ name }) => name?.slice(0, 4) ?? []));
    expect([await touched('a'), await touched('b')]).toEqual([new Set(['of-a']), new Set(['of-b'])]);
    const onShelves = (await plane.auditLog()).filter(
      (entry) => entry.resource === 'shelves' && entry.subresource,
    );
    expect(new Set(onShelves.map(({ user }) => user))).toEqual(new Set([accountOf('a').user]));
    const holders = async () =>
      (await get(`${leases}?labelSelector=alpha.sharding.timebertt.dev/controllerring=pots`)).items.map(
        ({ metadata, spec }: any) => `${metadata.name}: ${spec.holderIdentity}`,
      );
    expect(await holders()).toEqual(['a: a', 'b: b']);

    // A second process of one name must not join the first.
    const twin = await ring.start('b');
    await expect
      .poll(() => twin.proxy.requests.filter(({ path }) => path.endsWith('/leases/b')).length)
      .toBeGreaterThan(2);
    await twin.stop();
    expect(twin.proxy.requests.filter(({ write }) => write)).toEqual([]);
    expect(await b.stop()).toBeUndefined();
    expect(await holders()).toEqual(['a: a', 'b: ']);
  });

  test('a resource that is drained in the middle of a pass moves after it, and nothing is pruned or made twice', async (context) => {
    const ring = await openRing(context);
    let hold: Promise<unknown> | undefined;
    let passes = 0;
    const a = await ring.start('a', { before: () => (passes++, hold) });
    const b = await ring.start('b');
    await expect.poll(() => b.proxy.openWatches()).toBeGreaterThanOrEqual(4);
    // The new shard has not heard of the receipt when it gets the resource.
    const isReceipts = ({ watch, query }: any) => watch && query.get('labelSelector') === 'receipt';
    const late = b.proxy.inject(isReceipts, () => undefined, 1);
    await expect.poll(() => (late.hits || b.proxy.endWatches(), late.hits), { interval: 1000 }).toBe(1);
    await ring.create('pot', 'a');
    await ring.edit('pot', 'one');
    await a.settled();
    const before = (await ring.writes('a')).length;

    let resume!: () => void;
    hold = new Promise<void>((resolve) => (resume = resolve));
    passes = 0;
    await plane.request('PATCH', ring.path('pots', 'pot'), { spec: { text: 'two' } });
    await expect.poll(() => passes).toBe(1);
    // As the sharder does: children go at once, in their own time, and a kept one never.
    await ring.label(ConfigMap, 'pot', { [shardLabel]: 'b' });
    await ring.label(Pot, 'pot', { [drainLabel]: 'true' });
    // Once the old shard has served a later change, it has heard of both.
    hold = undefined;
    await ring.create('later', 'a');
    await ring.edit('later', 'one');
    expect(await ring.labelsOf('pot')).toEqual({ [shardLabel]: 'a', [drainLabel]: 'true' });
    resume();
    await expect.poll(() => ring.labelsOf('pot')).toEqual({});
    await ring.label(Pot, 'pot', { [shardLabel]: 'b' });
    await expect.poll(async () => (await get(ring.path('pots', 'pot'))).status.text).toBe('two');
    await b.settled();

    const [old, next] = [(await ring.writes('a')).slice(before), await ring.writes('b')];
    const ofPot = old.filter(({ name }) => name?.startsWith('pot'));
    // The sharder's label has given the child a new version, so the pass cannot write it.
    expect(ofPot.map(({ text }) => text)).toEqual(['patch configmaps pot 409', 'patch pots pot 200']);
    expect(next.map(({ text }) => text).sort()).toEqual([
      'patch configmaps pot 200',
      'patch configmaps pot-lid 200',
      'patch persistentvolumeclaims pot 200',
      'update pots pot 200',
    ]);
    expect(ofPot.at(-1)!.answeredAt).toBeLessThan(next[0]!.receivedAt);
    expect((await get(ring.path('configmaps', 'pot'))).data).toEqual({ text: 'two', labels: '{}' });
    expect(await ring.receipts()).toHaveLength(2);

    // The kept volume is watched where the resource now is, and outlives it.
    const volume = ring.path('persistentvolumeclaims', 'pot');
    await plane.request('PATCH', volume, { metadata: { labels: { mark: 'seen' } } });
    await expect.poll(async () => (await get(ring.path('pots', 'pot'))).status.mark).toBe('seen');
    await plane.request('DELETE', ring.path('pots', 'pot'));
    await expect.poll(ring.receipts).toHaveLength(1);
    expect((await get(volume)).metadata).not.toHaveProperty('deletionTimestamp');
  });

  test("a connection's enqueue on the leader reaches every shard", async (context) => {
    const ring = await openRing(context);
    const passes: string[] = [];
    const before = (name: string) => passes.push(name);
    let enqueue: any;
    const a = await ring.start('a', { before, onLeading: (given) => (enqueue = given) });
    await expect.poll(() => enqueue).toBeDefined();
    const b = await ring.start('b', { before });
    const names = ['a1', 'b1', 'b2'];
    for (const name of names) await ring.create(name, name[0]).then(() => ring.edit(name, 'one'));
    await Promise.all([a.settled(), b.settled()]);

    passes.length = 0;
    enqueue(Pot, { namespace: ring.namespace, name: 'b2' });
    await expect.poll(() => passes).toContain('b2');
    await b.settled();
    expect(passes.splice(0)).toEqual(['b2']);
    enqueue(Pot);
    await expect.poll(() => passes.toSorted()).toEqual(names);
  });

  test('a child that loses its label is fetched back, and one that is deleted is made again', async (context) => {
    const ring = await openRing(context);
    const a = await ring.start('a');
    await ring.create('pot', 'a');
    await ring.edit('pot', 'one');
    await a.settled();
    const before = (await ring.writes('a')).length;
    const since = async () => (await ring.writes('a')).slice(before).map(({ text }) => text);
    await ring.label(ConfigMap, 'pot', { [shardLabel]: null });
    await expect.poll(since).not.toEqual([]);
    await a.settled();
    await plane.request('DELETE', ring.path('configmaps', 'pot-lid'));
    await expect.poll(since).toEqual(['patch configmaps pot 200', 'patch configmaps pot-lid 201']);
  });

  test("a dead shard's share moves on with no drain, and it writes no more", async (context) => {
    const ring = await openRing(context);
    const [a, b] = [await ring.start('a'), await ring.start('b')];
    await ring.create('pot', 'b');
    await ring.edit('pot', 'one');
    await plane.request('PATCH', `${leases}/b`, { spec: { holderIdentity: 'shardlease-controller' } });
    expect((await b.ended)?.message).toMatch(/^Lost the lease b;/);
    const before = await ring.writes('b');
    // Its children first, this time.
    for (const name of ['pot', 'pot-lid']) await ring.label(ConfigMap, name, { [shardLabel]: 'a' });
    await ring.label(Pot, 'pot', { [shardLabel]: 'a' });
    await expect.poll(() => ring.writes('a')).not.toEqual([]);
    await a.settled();
    expect((await ring.writes('a')).map(({ text }) => text)).toEqual([
      'patch persistentvolumeclaims pot 200',
    ]);
    await ring.edit('pot', 'two');
    expect(await ring.writes('b')).toEqual(before);
  });

  test('a kept volume is not taken from a resource on another shard, and is adopted once that has gone', async (context) => {
    const ring = await openRing(context);
    await Promise.all([ring.start('a'), ring.start('b')]);
    await ring.create('first', 'a');
    await ring.edit('first', 'one');
    const volume = ring.path('persistentvolumeclaims', 'first');
    const { metadata } = await plane.request<any>('PATCH', volume, {
      metadata: { annotations: { 'opkit.dev/adopt': 'true' } },
    });
    await ring.create('second', 'b', { volume: 'first' });
    await settles(plane, ring.path('pots', 'second'), 'NameTaken');
    await plane.request('DELETE', ring.path('pots', 'first'));
    await expect.poll(async () => (await get(ring.path('pots'))).items).toHaveLength(1);
    await ring.edit('second', 'two');
    await settles(plane, ring.path('pots', 'second'));
    expect((await get(volume)).metadata).toMatchObject({ uid: metadata.uid, labels: { [shardLabel]: 'b' } });
  });

  test('while sharding is turned on and off again, a shard and a leader of all never work at once', async (context) => {
    const ring = await openRing(context);
    const plain = await ring.start('a', { sharded: false });
    await ring.create('pot');
    await ring.edit('pot', 'one');
    const shard = await ring.start('b');
    await expect
      .poll(() => logged(shard, 'The leader is not sharded; waiting for one that is'))
      .toHaveLength(1);
    await ring.label(Pot, 'pot', { [shardLabel]: 'b' });
    await ring.edit('pot', 'two');
    // Or the rollout would never get to the old replicas.
    await expect
      .poll(async () => (await fetch(`${shard.manager.endpoints.health!.url}/readyz`)).status)
      .toBe(200);
    expect(await ring.writes('b')).toEqual([]);
    await plain.stop();
    await ring.edit('pot', 'three');
    await shard.stop();

    // The leader's Lease goes to a replica that is not sharded, while a shard still runs.
    const leader = await ring.start('c', { as: 'a' });
    await leader.settled();
    const follower = await ring.start('b');
    await ring.edit('pot', 'four');
    follower.proxy.inject(
      ({ write, path }) => write && path.endsWith('/pots-leader'),
      (each) => each.refuse(409),
    );
    const again = await ring.start('a', { sharded: false, timing: { leaseSeconds: 3 } });
    await leader.stop();
    expect((await follower.ended)?.message).toMatch(/^A replica that is not sharded has become leader/);
    await ring.edit('pot', 'five');
    const [waited, started] = [
      'The last leader was sharded; waiting for the shards to stop',
      'Starting the controllers',
    ].map((message) => Date.parse(logged(again, message)[0].time));
    expect(started! - waited!).toBeGreaterThan(2900);
    const all = [...(await ring.writes('a')), ...(await ring.writes('b'))];
    expect(all.filter(({ verb }) => verb === 'delete')).toEqual([]);
    expect(await ring.receipts()).toHaveLength(1);
  });
}
