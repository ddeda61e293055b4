// The laws, where a child or the resource itself is a Namespace or of another project's kind.
import {
  access,
  ConfigMap,
  defineController,
  defineKind,
  defineOperator,
  Namespace,
  PersistentVolumeClaim,
  Pod,
  ready,
  Secret,
  waiting,
  z,
} from 'cdk8s-operator-kit';
import { connect } from 'cdk8s-operator-kit/client';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { checkController, runPass } from 'cdk8s-operator-kit/testing';
import { expect, onTestFinished, test } from 'vitest';
import { awaitServed } from '../../../src/control-plane/fixtures.js';
import { rightsOf } from '../../../src/controller/rbac.js';
import { installOperator, startOperator, writesOf } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { whyReport } from '../../cli/why/support.js';
import { group, workspace } from '../fixtures.js';
import { Extra, extraCrd } from '../scripted.js';

const plane = usePlane({ audit: true });
plane.beforeAll(async () => {
  await plane.kubectl(['apply', '-f', '-'], { input: [extraCrd()] });
  await awaitServed(plane, [extraCrd() as any]);
});
const claim = { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } };

async function run(name: string, controller: any) {
  const operator = defineOperator({ name, controllers: [controller] });
  const account = await installOperator(plane, operator);
  const start = async () => {
    const running = await startOperator(plane, operator, account);
    onTestFinished(async () => void (await running.stop()));
    return running;
  };
  return { operator, account, start, running: await start() };
}

test('a custom resource that owns a claim is spared, and its twin that owns none is pruned', async () => {
  const Stack = defineKind({
    group,
    version: 'v1',
    kind: 'Stack',
    spec: z.object({ parts: z.array(z.string()) }),
  });
  const render = (scope: any, { spec }: any) =>
    spec.parts.forEach((name: string) => new Manifest(scope, name, Extra, { metadata: { name } }));
  await run('stacks', defineController(Stack, { owns: [Extra], render }));
  const { create, get, patch, settles } = await workspace(plane);
  await create(Stack, 'shop', { spec: { parts: ['database', 'cache'] } });
  await settles(Stack, 'shop');
  const { apiVersion, kind, metadata } = await get(Extra, 'database');
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  await create(PersistentVolumeClaim, 'data', { metadata: { ownerReferences }, ...claim });

  await patch(Stack, 'shop', { spec: { parts: [] } });
  const { status } = await settles(Stack, 'shop');
  expect([!!(await get(Extra, 'database')), !!(await get(Extra, 'cache'))]).toEqual([true, false]);
  expect(status.conditions.find(({ type }: any) => type === 'Orphaned').message).toMatch(
    /^Extra \S+database is no longer rendered/,
  );
});

test('a built-in child that owns a claim is spared, and so is each while claims cannot be listed', async () => {
  const spec = z.object({ names: z.array(z.string()) });
  const Shelf = defineKind({ group, version: 'v1', kind: 'Shelf', plural: 'shelves', spec });
  const controller = defineController(Shelf, {
    owns: [ConfigMap],
    render(scope, { spec }) {
      for (const name of spec.names) new Manifest(scope, name, ConfigMap, { metadata: { name } });
    },
  });
  const { account } = await run('shelves', controller);
  const { create, get, patch, settles, namespace } = await workspace(plane);
  const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: any) => ({
    metadata: { ownerReferences: [{ apiVersion, kind, name, uid }] },
  });
  const all = ['direct', 'indirect', 'plain', 'late'];
  const render = async (...names: string[]) => {
    await patch(Shelf, 'shop', { spec: { names } });
    const { status } = await settles(Shelf, 'shop');
    const found = await Promise.all(all.map((name) => get(ConfigMap, name)));
    const { message } = status.conditions.find(({ type }: any) => type === 'Orphaned') ?? {};
    return { left: found.flatMap((each) => each?.metadata.name ?? []), message };
  };
  await create(Shelf, 'shop', { spec: { names: all } });
  await settles(Shelf, 'shop');
  const between = await create(ConfigMap, 'between', ownedBy(await get(ConfigMap, 'indirect')));
  // The last is of a kind that the operator may not read, which must not hold up its pruning.
  for (const owner of [await get(ConfigMap, 'direct'), between, await create(Extra, 'unrelated')])
    await create(PersistentVolumeClaim, owner.metadata.name, { ...ownedBy(owner), ...claim });
  expect(await render('late')).toEqual({
    left: ['direct', 'indirect', 'late'],
    message: expect.stringMatching(/\/direct is no longer rendered, and stays: stored data would be lost/),
  });

  // The role of the previous release, as when only the image is upgraded.
  const role = '/apis/rbac.authorization.k8s.io/v1/clusterroles/shelves-manager-role';
  const { rules } = await plane.request<any>('GET', role);
  const grant = async (granted: any[], allowed: boolean) => {
    await plane.request('PATCH', role, { rules: granted });
    const resourceAttributes = { namespace, verb: 'list', resource: 'persistentvolumeclaims' };
    const review = { spec: { user: account.user, resourceAttributes } };
    await expect
      .poll(() => plane.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review))
      .toMatchObject({ status: { allowed } });
  };
  await grant(
    rules.filter(({ resources }: any) => resources[0] !== 'persistentvolumeclaims'),
    false,
  );
  expect(await render()).toEqual({
    left: ['direct', 'indirect', 'late'],
    message: expect.stringMatching(/\/late is no longer [^.]*cannot list resource "persistentvolumeclaims"/),
  });
  await grant(rules, true);
  expect((await render('plain')).left).toEqual(['direct', 'indirect', 'plain']);
});

test('a resource with no generation that changes back during a slow render loses no child', async () => {
  const { namespace, create, get, patch } = await workspace(plane);
  let resume: (() => void) | undefined;
  const controller = defineController(Secret, {
    only: 'example.com/publish=true',
    owns: [ConfigMap],
    async render(scope, { metadata: { name }, data }) {
      if (data?.name) new Manifest(scope, 'map', ConfigMap, { metadata: { name } });
      else await new Promise<void>((resolve) => (resume = resolve));
    },
  });
  const { running, account } = await run('publishers', controller);
  const source = { metadata: { labels: { 'example.com/publish': 'true' } }, data: { name: btoa('a') } };
  await create(Secret, 'source', source);
  await expect.poll(() => get(ConfigMap, 'source')).toBeDefined();
  await patch(Secret, 'source', { data: null });
  await expect.poll(() => resume).toBeDefined();
  await patch(Secret, 'source', source);
  // Once it has served a later resource, it has heard of the change.
  await create(Secret, 'later', source);
  await expect.poll(() => get(ConfigMap, 'later')).toBeDefined();
  resume!();
  await running.settled();
  expect((await writesOf(plane, account, namespace)).map(({ verb }) => verb)).not.toContain('delete');
});

test('a Namespace with a claim in it outlasts pruning and its resource, whoever made the claim', async () => {
  const spec = z.object({ spaces: z.array(z.string()) });
  const Tenant = defineKind({ group, version: 'v1', kind: 'Tenant', scope: 'Cluster', spec });
  const controller = defineController(Tenant, {
    owns: [Namespace, PersistentVolumeClaim],
    render(scope, { spec }) {
      for (const name of spec.spaces) new Manifest(scope, name, Namespace, { metadata: { name } });
      const metadata = { name: 'data', namespace: 'rendered', annotations: { 'opkit.dev/ready': 'ignore' } };
      new Manifest(scope, 'data', PersistentVolumeClaim, { metadata, ...claim });
    },
  });
  await run('tenants', controller);
  const { create, get, patch, settles, delete: remove } = await workspace(plane);
  const isGoing = async (name: string) =>
    !!((await get(Namespace, name))?.metadata ?? { deletionTimestamp: true }).deletionTimestamp;
  await create(Tenant, 'acme', { spec: { spaces: ['rendered', 'by-hand', 'empty', 'witness'] } });
  await settles(Tenant, 'acme');
  const theirs = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, ...claim };
  await plane.request('POST', '/api/v1/namespaces/by-hand/persistentvolumeclaims', theirs);

  await patch(Tenant, 'acme', { spec: { spaces: ['rendered', 'witness'] } });
  await settles(Tenant, 'acme');
  await remove(Tenant, 'acme');
  await expect.poll(() => isGoing('witness')).toBe(true);
  expect(await Promise.all(['rendered', 'by-hand', 'empty'].map(isGoing))).toEqual([false, false, true]);
});

test('a resource whose CRD has no conditions says why it is not ready, everywhere', async () => {
  const controller = defineController(Extra, {
    writesStatus: true,
    uses: { secrets: access(Secret, 'read') },
    reconcile: async (_self, { secrets }) =>
      (await secrets.get('login')) ? undefined : waiting('SecretMissing', 'Secret login does not exist'),
  });
  const { operator, account, running, start } = await run('port', controller);
  const { namespace, create, events } = await workspace(plane);
  const client = connect({ kubeconfig: plane.kubeconfig });
  onTestFinished(() => client.close());
  const causes = async () =>
    (await whyReport(client, 'extras/one', { namespace })).causes.filter(
      ({ reason }) => reason !== 'OperatorDown',
    );
  await create(Extra, 'one');
  await expect.poll(events).toMatchObject([{ type: 'Warning', reason: 'SecretMissing' }]);
  expect(running.logs).toContainEqual(expect.objectContaining({ level: 'warn', reason: 'SecretMissing' }));
  expect(await causes()).toMatchObject([{ reason: 'SecretMissing', message: 'Secret login does not exist' }]);

  await running.stop();
  const patches = async () =>
    (await writesOf(plane, account, namespace)).filter(({ verb }) => verb === 'patch');
  const before = await patches();
  const next = await start();
  await next.settled();
  expect(await patches()).toEqual(before);
  await create(Secret, 'login');
  await expect.poll(causes).toEqual([]);
  await next.stop();

  const resource = { apiVersion: Extra.apiVersion, kind: 'Extra', metadata: { name: 'one' } };
  await expect(checkController(plane, { operator, resource, patienceMs: 1000 })).rejects.toThrow(
    'It is not ready, for SecretMissing',
  );
});

test('a status that the CRD refuses is an Event', async () => {
  await run(
    'typo',
    defineController(Extra, { writesStatus: true, reconcile: () => ready({ phase: 1 } as never) }),
  );
  const { create, events } = await workspace(plane);
  await create(Extra, 'one');
  await expect
    .poll(events)
    .toMatchObject([{ type: 'Warning', message: expect.stringContaining('status.phase') }]);
});

test('a handle sets an owner, shortens a grace period, orphans, and an Event goes on another object', async () => {
  const Crew = defineKind({ group, version: 'v1', kind: 'Crew', spec: z.object({}) });
  const controller = defineController(Crew, {
    uses: { maps: access(ConfigMap, 'read', 'create', 'delete'), pods: access(Pod, 'read', 'delete') },
    async reconcile(self, { maps, pods }, pass) {
      const made = maps.get('made') ?? (await maps.create({ metadata: { name: 'made' } }, { owner: self }));
      pass.event('Normal', 'Made', 'For the crew', made);
      const [lost, old] = [pods.get('lost'), maps.get('old')];
      if (lost) await pods.delete(lost, { gracePeriodSeconds: 0 });
      if (old) await maps.delete(old, { propagationPolicy: 'Orphan' });
      if (self.metadata.name === 'far')
        await maps.create({ metadata: { name: 'a', namespace: 'b' } }, { owner: self });
    },
  });
  expect(rightsOf(controller)).toContainEqual(expect.objectContaining({ resource: 'crews/finalizers' }));
  const given = [{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'lost' } }];
  expect(await runPass(controller, { resource: { metadata: { name: 'a' }, spec: {} }, given })).toMatchObject(
    {
      writes: expect.arrayContaining([
        'create ConfigMap default/made',
        'delete Pod default/lost (grace period 0s)',
      ]),
      events: expect.arrayContaining(['Normal Made on ConfigMap default/made: For the crew']),
    },
  );
  await expect(runPass(controller, { resource: { metadata: { name: 'far' }, spec: {} } })).rejects.toThrow(
    'Crew default/far can own only what is in its namespace, and not ConfigMap b/a',
  );

  await run('crews', controller);
  const { create, get, settles } = await workspace(plane);
  await create(ConfigMap, 'old', { metadata: { finalizers: ['example.com/hold'] } });
  const { uid, namespace } = (await get(ConfigMap, 'old')).metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'old', uid }];
  await create(ConfigMap, 'dependent', { metadata: { ownerReferences } });
  await create(Pod, 'lost', { spec: { nodeName: 'lost', containers: [{ name: 'a', image: 'a' }] } });
  await plane.request('DELETE', `/api/v1/namespaces/${namespace}/pods/lost`);
  await create(Crew, 'a', { spec: {} });
  const crew = await settles(Crew, 'a');
  expect((await get(ConfigMap, 'made')).metadata.ownerReferences).toEqual([
    {
      apiVersion: Crew.apiVersion,
      kind: 'Crew',
      name: 'a',
      uid: crew.metadata.uid,
      controller: true,
      blockOwnerDeletion: true,
    },
  ]);
  await expect.poll(() => get(Pod, 'lost')).toBeUndefined();
  await expect.poll(async () => (await get(ConfigMap, 'dependent')).metadata.ownerReferences).toBeUndefined();
  const events = `/api/v1/namespaces/${namespace}/events?fieldSelector=reason=Made`;
  await expect
    .poll(async () => (await plane.request<any>('GET', events)).items[0]?.involvedObject)
    .toMatchObject({ kind: 'ConfigMap', name: 'made' });
});
