import { ConfigMap, Deployment, PersistentVolumeClaim, Role, Secret, Service } from 'cdk8s-operator-kit';
import { describe, expect, test } from 'vitest';
import type { Write, Writer } from '../../../src/converge/writer.js';
import { needControllerManager } from '../../support/needs.js';
import { installOperator, markReady, startOperator } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { readyOf, Site, sites, workspace } from '../fixtures.js';

const plane = usePlane();
let running: Awaited<ReturnType<typeof startOperator>>;
/** Runs before each of the operator's writes, to stage a race. */
let beforeRequest: ((write: Write) => unknown) | undefined;

plane.beforeAll(async () => {
  const account = await installOperator(plane, sites);
  if (plane.binaries.controllerManager) await plane.restartControllerManager();
  const writer = (real: Writer): Writer => ({
    stores: true,
    find: (...args) => real.find(...args),
    async send(write, signal) {
      await beforeRequest?.(write);
      return real.send(write, signal);
    },
  });
  running = await startOperator(plane, sites, account, { writer });
});

async function site(spec: object = {}, reason = 'Progressing') {
  const space = await workspace(plane);
  const { metadata } = await space.create(Site, 'web', { spec });
  await space.settles(Site, 'web', reason);
  const edit = async (changes: object, next = 'Progressing') => {
    await space.patch(Site, 'web', { spec: changes });
    return space.settles(Site, 'web', next);
  };
  return { ...space, uid: metadata.uid, edit };
}

function once(verb: string, name: string, rival: () => unknown) {
  beforeRequest = (write) => {
    if (write.verb !== verb || write.kind.kind !== 'ConfigMap' || write.metadata.name !== name) return;
    beforeRequest = undefined;
    return rival();
  };
}

describe('children', () => {
  test('are applied with an owner, and go with it', async (context) => {
    const { get, uid, delete: remove } = await site();
    for (const kind of [ConfigMap, Service, Deployment]) {
      expect((await get(kind, 'web')).metadata).toMatchObject({
        labels: { 'opkit.dev/operator': 'sites' },
        ownerReferences: [{ kind: 'Site', uid, controller: true, blockOwnerDeletion: true }],
        managedFields: [{ manager: 'sites', operation: 'Apply' }],
      });
    }
    const { status, metadata } = await get(Site, 'web');
    expect(status.url).toBe('http://web:80');
    expect(metadata.finalizers).toBeUndefined();

    needControllerManager(context);
    await remove(Site, 'web');
    for (const kind of [ConfigMap, Service, Deployment])
      await expect.poll(() => get(kind, 'web')).toBeUndefined();
  });

  test('lose a field that is no longer rendered', async () => {
    const { get, edit } = await site();
    await edit({ port: 81 });
    expect((await get(Service, 'web')).spec.ports).toMatchObject([{ port: 81 }]);
  });

  test('lose it also after earlier updates, and keep what others added', async () => {
    const { get, edit, patch } = await site({ secret: 'login' }, 'SecretMissing').then(async (made) => {
      await made.create(Secret, 'login', { stringData: { password: 'open-sesame' } });
      await made.settles(Site, 'web', 'Progressing');
      return made;
    });
    await patch(Deployment, 'web', { spec: { replicas: 4 } });
    await edit({ image: 'web:2' });
    await edit({ secret: null });
    const { spec, metadata } = await get(Deployment, 'web');
    expect(spec).toMatchObject({ replicas: 4, template: { spec: { containers: [{ image: 'web:2' }] } } });
    expect(spec.template.spec.containers[0].env).toBeUndefined();
    expect(metadata.managedFields.filter(({ manager }: any) => manager.startsWith('sites'))).toMatchObject([
      { operation: 'Apply' },
    ]);
  });

  test('with a field that the server does not know are refused, when made and when updated', async () => {
    const { edit } = await site({ fault: 'typo' }, 'ReconcileError');
    await edit({ fault: null });
    expect(readyOf(await edit({ fault: 'typo' }, 'ReconcileError')).message).toContain('dataa');
  });

  test.each([
    ['a changed value', ConfigMap, { data: { text: 'tampered' } }],
    ['a removed key', ConfigMap, { data: { text: null } }],
    ['a removed label', ConfigMap, { metadata: { labels: null } }],
    [
      'a replaced list',
      Service,
      { spec: { ports: [{ port: 80, targetPort: 80, name: null }], selector: { site: 'x' } } },
    ],
    [
      'a changed image',
      Deployment,
      [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'x' }],
    ],
    ['a removed list', Deployment, [{ op: 'remove', path: '/spec/template/spec/containers/0/ports' }]],
  ])('get %s back', async (_name, kind, patch) => {
    const { get, patch: tamper } = await site();
    const essence = ({ data, spec, metadata }: any) => ({ data, spec, labels: metadata.labels });
    const before = essence(await get(kind, 'web'));
    expect(essence(await tamper(kind, 'web', patch))).not.toEqual(before);
    await expect.poll(async () => essence(await get(kind, 'web'))).toEqual(before);
  });

  test('are made again when deleted', async () => {
    const { get, delete: remove } = await site();
    const { metadata } = await get(ConfigMap, 'web');
    await remove(ConfigMap, 'web');
    await expect.poll(async () => (await get(ConfigMap, 'web'))?.data).toEqual({ text: 'hello' });
    expect((await get(ConfigMap, 'web')).metadata.uid).not.toBe(metadata.uid);
  });

  test('are left to a writer that keeps changing them back, which is named', async () => {
    const { get, namespace, settles } = await site();
    const tamper = () =>
      plane.request('PATCH', `/api/v1/namespaces/${namespace}/configmaps/web?fieldManager=rival`, {
        data: { text: 'theirs' },
      });
    for (let round = 0; round < 3; round++) {
      await tamper();
      await expect.poll(async () => (await get(ConfigMap, 'web')).data.text).toBe('hello');
    }
    await tamper();
    const reasons = async () => readyOf(await get(Site, 'web'));
    await expect
      .poll(reasons)
      .toMatchObject({ reason: 'Contested', message: expect.stringContaining('rival') });
    await settles(Site, 'web', 'Progressing');
    expect((await get(ConfigMap, 'web')).data.text).toBe('hello');
  });
});

describe('pruning', () => {
  test('removes what is no longer rendered, and nothing that only looks like a child', async () => {
    const { get, create, edit, uid } = await site({ pages: ['a', 'b'] });
    const { labels, annotations, ownerReferences } = (await get(ConfigMap, 'web-a')).metadata;
    await create(ConfigMap, 'copied-labels', { metadata: { labels, annotations } });
    await create(ConfigMap, 'merely-owned', { metadata: { labels, ownerReferences } });
    const other = await create(Site, 'other', { spec: { pages: ['a'] } });
    expect(other.metadata.uid).not.toBe(uid);
    await expect.poll(() => get(ConfigMap, 'other-a')).toBeDefined();

    await edit({ pages: ['b'] });
    expect(await get(ConfigMap, 'web-a')).toBeUndefined();
    for (const name of ['web-b', 'copied-labels', 'merely-owned', 'other-a'])
      expect(await get(ConfigMap, name), name).toBeDefined();
  });

  test('waits until every apply has succeeded', async () => {
    const { get, edit } = await site({ pages: ['a'] });
    const failed = await edit({ pages: [], port: 70_000 }, 'ReconcileError');
    expect(readyOf(failed).message).toContain('spec.ports[0].port');
    expect(await get(ConfigMap, 'web-a')).toBeDefined();
    await edit({ port: 80 });
    expect(await get(ConfigMap, 'web-a')).toBeUndefined();
  });

  test('spares an object that took the name a moment before', async () => {
    const { get, create, edit, delete: remove } = await site({ pages: ['a'] });
    once('delete', 'web-a', async () => {
      await remove(ConfigMap, 'web-a');
      await create(ConfigMap, 'web-a', { data: { theirs: 'yes' } });
    });
    await edit({ pages: [] });
    expect(beforeRequest).toBeUndefined();
    expect((await get(ConfigMap, 'web-a')).data).toEqual({ theirs: 'yes' });
  });
});

describe("someone else's object of a child's name", () => {
  test('is not touched, and the resource goes on once it is gone', async () => {
    const { create, get, settles, events, delete: remove } = await workspace(plane);
    const theirs = await create(ConfigMap, 'web', { data: { theirs: 'yes' } });
    await create(Site, 'web', { spec: {} });
    const { message } = readyOf(await settles(Site, 'web', 'NameTaken'));
    expect(message).toMatch(/^ConfigMap .*\/web exists and does not belong to this Site/);
    await expect.poll(events).toMatchObject([{ type: 'Warning', reason: 'NameTaken', message }]);
    expect(await get(ConfigMap, 'web')).toEqual(theirs);
    // Its Pods would have started on the stranger's configuration.
    expect(await get(Deployment, 'web')).toBeUndefined();

    await remove(ConfigMap, 'web');
    await settles(Site, 'web', 'Progressing');
  });

  test('is not touched when it appears just before an update', async () => {
    const { get, create, edit, delete: remove } = await site();
    once('apply', 'web', async () => {
      await remove(ConfigMap, 'web');
      await create(ConfigMap, 'web', { data: { theirs: 'yes' } });
    });
    await edit({ text: 'new' }, 'NameTaken');
    expect((await get(ConfigMap, 'web')).data).toEqual({ theirs: 'yes' });
  });
});

describe('a volume', () => {
  test('outlives pruning and its resource, and a new resource of that name gets it back', async (context) => {
    needControllerManager(context);
    const { get, create, edit, settles, delete: remove } = await site({ volume: 'kept' });
    const { uid } = (await get(PersistentVolumeClaim, 'web')).metadata;
    await edit({ volume: null });
    await remove(Site, 'web');
    for (const kind of [ConfigMap, Service, Deployment])
      await expect.poll(() => get(kind, 'web')).toBeUndefined();

    await create(Site, 'web', { spec: { volume: 'kept' } });
    await settles(Site, 'web', 'Progressing');
    const { metadata } = await get(PersistentVolumeClaim, 'web');
    expect(metadata.uid).toBe(uid);
    expect(metadata.deletionTimestamp).toBeUndefined();
  });

  test('goes when the author says so', async () => {
    const { get, edit } = await site({ volume: 'kept' });
    await edit({ volume: 'disposable' });
    await edit({ volume: null });
    await expect.poll(() => get(PersistentVolumeClaim, 'web')).toBeUndefined();
  });

  test('is safe again once the author takes that back', async () => {
    const { get, edit } = await site({ volume: 'disposable' });
    await edit({ volume: 'kept' });
    expect((await get(PersistentVolumeClaim, 'web')).metadata.ownerReferences).toBeUndefined();
  });
});

test('Ready follows the rollout of the latest spec', async () => {
  const { namespace, settles, edit, get, patch } = await site();
  await markReady(plane, namespace);
  await settles(Site, 'web');
  await plane.kubectl(['-n', namespace, 'wait', '--for=condition=Ready', 'site/web']);

  expect(readyOf(await edit({ image: 'web:2' }))).toMatchObject({
    status: 'False',
    message: `Deployment ${namespace}/web: its controller has not seen the latest spec`,
  });
  const observedGeneration = (await get(Deployment, 'web')).metadata.generation;
  const conditions = [{ type: 'Progressing', status: 'False', message: 'web-2 has timed out' }];
  await patch(Deployment, 'web/status', { status: { observedGeneration, conditions } });
  expect(readyOf(await settles(Site, 'web', 'RolloutStuck')).message).toContain('web-2 has timed out');
});

test.each([
  ['undeclared', 'InvalidChild', /does not own v1 ServiceAccount; add it to "owns"/],
  ['twice', 'InvalidChild', /ConfigMap .*\/web is rendered twice/],
  ['elsewhere', 'InvalidChild', /must be in its owner's namespace/],
  ['terminal', 'NoGood', /this spec cannot work/],
])('a render that is refused (%s) says why and changes no child', async (fault, reason, message) => {
  const { get, edit } = await site({ pages: ['a'] });
  expect(readyOf(await edit({ fault, text: 'new', pages: [] }, reason)).message).toMatch(message);
  expect((await get(ConfigMap, 'web')).data.text).toBe('hello');
  expect(await get(ConfigMap, 'web-a')).toBeDefined();
});

test('a rendered Role is covered by the derived RBAC, with no escalate or bind', async () => {
  const { get, edit, namespace } = await site({ grant: 'list' });
  const user = `--as=system:serviceaccount:${namespace}:default`;
  const allowed = async () =>
    (await plane.tryKubectl(['auth', 'can-i', 'list', 'pods', '-n', namespace, user])).code;
  await expect.poll(allowed).toBe(0);
  expect(
    await plane.kubectl(['get', 'clusterrole', '-l', 'app.kubernetes.io/name=sites', '-o', 'json']),
  ).not.toMatch(/"(escalate|bind|\*)"/);

  const { message } = readyOf(await edit({ grant: 'delete' }, 'InvalidChild'));
  expect(message).toContain('grants delete on pods, which the operator lacks; add it to "grants"');
  expect((await get(Role, 'web')).rules[0].verbs).toEqual(['list']);
});

describe('a workload rolls', () => {
  const generation = async (get: any) => (await get(Deployment, 'web')).metadata.generation;

  test('when its own config changes, and not for another', async () => {
    const { get, edit } = await site();
    await edit({ pages: ['a'] });
    expect(await generation(get)).toBe(1);
    await edit({ text: 'new' });
    expect(await generation(get)).toBe(2);
  });

  test('when the key of a Secret that it uses changes, and never onto a missing one', async () => {
    const { get, create, patch, settles, delete: remove } = await site({ secret: 'login' }, 'SecretMissing');
    expect(await get(Deployment, 'web')).toBeUndefined();
    await create(Secret, 'login', { stringData: { password: 'first-password' } });
    await settles(Site, 'web', 'Progressing');

    await patch(Secret, 'login', { stringData: { other: 'unused' } });
    await patch(Secret, 'login', { stringData: { password: 'second-password' } });
    await expect.poll(() => generation(get)).toBe(2);
    await remove(Secret, 'login');
    await settles(Site, 'web', 'SecretMissing');
    expect(await generation(get)).toBe(2);
    expect(JSON.stringify([running.logs, await get(Deployment, 'web')])).not.toMatch(
      /(first|second)-password/,
    );
  });
});
