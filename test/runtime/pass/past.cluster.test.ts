// A cluster that was restored, run by other tools, or run by an earlier release.
import { ConfigMap, Deployment, PersistentVolumeClaim, Secret, Service } from 'cdk8s-operator-kit';
import { describe, expect, test } from 'vitest';
import { awaitServed } from '../../../src/control-plane/fixtures.js';
import { usePlane } from '../../support/plane.js';
import { readyOf } from '../fixtures.js';
import { App, Extra, extraCrd, useScripts, workload, type Script } from '../scripted.js';

// With no garbage collector, as a restore has stale owners that it would race the test for.
const plane = usePlane({ audit: true, controllerManager: false });
const site = useScripts(plane);
const claim = { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } };
const uuid = '00000000-0000-4000-8000-000000000000';

/** With the value 1 it has one child and one variable more. */
const server: Script = {
  render({ add, value, pass }) {
    // Or it would be kept beside the claim, and have no owner to lose.
    const metadata = { annotations: { 'opkit.dev/keep': 'false' } };
    add(Secret, { metadata, stringData: { password: pass.generated('web', 'password') } });
    add(ConfigMap, { data: { hint: pass.generated('web', 'password').slice(0, 6) } });
    add(PersistentVolumeClaim, claim);
    add(Deployment, {
      metadata: { annotations: { 'opkit.dev/roll': 'false' } },
      ...workload(value === '1' ? { env: [{ name: 'OLD', value: 'yes' }] } : {}),
    });
    if (value === '1') add(ConfigMap, { metadata: { name: 'extra' } });
  },
};

/** As a backup has it. */
function saved({
  metadata: { uid, resourceVersion, creationTimestamp, managedFields, ...metadata },
  status,
  ...rest
}: any) {
  return { ...rest, metadata };
}

describe('a resource gets its former children back', () => {
  test.each([
    ['with their owners stripped', (metadata: any) => ({ ...metadata, ownerReferences: undefined })],
    ['with stale owners', (metadata: any) => metadata],
  ])('after a restore %s', async (_name, restored) => {
    const { start, get, create, patch, restart, reaches, change, delete: remove } = await site(server);
    await start('Progressing');
    const all: any[] = [
      [App, 'web'],
      [Secret, 'web'],
      [ConfigMap, 'web'],
      [ConfigMap, 'extra'],
      [Deployment, 'web'],
    ];
    await patch(Deployment, 'web', [
      { op: 'add', path: '/spec/template/spec/containers/-', value: { name: 'sidecar', image: 'proxy' } },
    ]);
    const before: any[] = [];
    await restart(async () => {
      for (const [kind, name] of all) {
        const copy = saved(await get(kind, name));
        await remove(kind, name);
        before.push(await create(kind, name, { ...copy, metadata: restored(copy.metadata) }));
      }
    });
    const { uid } = (await reaches('Progressing')).metadata;
    for (const [index, [kind, name]] of [...all.entries()].slice(1)) {
      const { metadata, data, spec } = await get(kind, name);
      expect(metadata).toMatchObject({ uid: before[index].metadata.uid, ownerReferences: [{ uid }] });
      expect([data, spec]).toEqual([before[index].data, before[index].spec]);
    }

    await change('2', 'Progressing');
    expect(await get(ConfigMap, 'extra')).toBeUndefined();
    const { containers } = (await get(Deployment, 'web')).spec.template.spec;
    expect(containers.map(({ name, env }: any) => [name, env])).toEqual([
      ['app', undefined],
      ['sidecar', undefined],
    ]);
  });

  test('after an orphaning delete, and prunes those that it does not render', async () => {
    const { start, get, create, patch, restart, reaches, delete: remove } = await site(server);
    await start('Progressing');
    const { data } = await get(Secret, 'web');
    await restart(async () => {
      await remove(App, 'web');
      for (const [kind, name] of [
        [Secret, 'web'],
        [ConfigMap, 'web'],
        [ConfigMap, 'extra'],
        [Deployment, 'web'],
      ] as any)
        await patch(kind, name, { metadata: { ownerReferences: null } });
      await create(App, 'web', { spec: { value: '2' } });
    });
    const { uid } = (await reaches('Progressing')).metadata;
    expect(await get(Secret, 'web')).toMatchObject({ data, metadata: { ownerReferences: [{ uid }] } });
    expect(await get(ConfigMap, 'extra')).toBeUndefined();
  });
});

test('a copy of a child is never pruned, however faithful', async () => {
  const { start, get, create, change, restart } = await site(server);
  await start('Progressing');
  const original = await get(ConfigMap, 'extra');
  const { metadata } = saved(original);
  const { 'opkit.dev/child': label, ...ofFormat1 } = metadata.labels;
  const copies = {
    plain: {},
    managed: { managedFields: original.metadata.managedFields },
    old: { labels: ofFormat1 },
  };
  for (const [name, more] of Object.entries(copies))
    await create(ConfigMap, name, { metadata: { ...metadata, ...more, name } });
  await change('2', 'Progressing');
  await restart();
  expect(await get(ConfigMap, 'extra')).toBeUndefined();
  for (const name of Object.keys(copies)) expect(await get(ConfigMap, name), name).toBeDefined();
});

test('a generated value survives the loss of labels, annotations or the owner', async () => {
  const { start, get, patch, restart, writes } = await site(server);
  await start('Progressing');
  const { data, metadata } = await get(Secret, 'web');
  for (const lost of [
    { labels: null },
    { annotations: null },
    { ownerReferences: null },
    { labels: null, annotations: null },
  ]) {
    await restart(() => patch(Secret, 'web', { metadata: lost }));
    const { labels, annotations, ownerReferences } = metadata;
    expect(await get(Secret, 'web')).toMatchObject({
      data,
      metadata: { labels, annotations, ownerReferences },
    });
  }
  // So no other value reached what is made from it, even for a moment.
  expect(await writes('configmaps')).toHaveLength(2);
});

describe("Helm's objects", () => {
  async function released(script: Script) {
    const made = await site(script);
    const metadata = { name: 'web', labels: { 'app.kubernetes.io/managed-by': 'Helm' } };
    const helm = (kind: any, body: object) =>
      plane.request<any>('POST', `${made.path(kind)}?fieldManager=helm`, {
        apiVersion: kind.apiVersion,
        kind: kind.kind,
        metadata,
        ...body,
      });
    await helm(Secret, { stringData: { password: 'from-the-chart' } });
    const deployment = await helm(Deployment, workload({ args: ['--chart'] }, { replicas: 3 }));
    await made.patch(Deployment, 'web', { metadata: { annotations: { theirs: 'yes' } } });
    const owner = { apiVersion: 'example.com/v1', kind: 'Earlier', name: 'web', uid: uuid, controller: true };
    await helm(PersistentVolumeClaim, {
      metadata: { ...metadata, ownerReferences: [owner] },
      spec: { ...claim.spec, storageClassName: 'fast' },
    });
    const expectAdopted = async () => {
      const { uid } = (await made.reaches('Progressing')).metadata;
      expect(atob((await made.get(Secret, 'web')).data.password)).toBe('from-the-chart');
      expect((await made.get(ConfigMap, 'web')).data).toEqual({ hint: 'from-t' });
      const { metadata, spec } = await made.get(Deployment, 'web');
      expect(metadata).toMatchObject({
        uid: deployment.metadata.uid,
        ownerReferences: [{ uid }],
        annotations: { theirs: 'yes' },
      });
      expect([
        metadata.labels['app.kubernetes.io/managed-by'],
        spec.template.spec.containers[0].args,
        spec.replicas,
      ]).toEqual([undefined, undefined, 3]);
      const volume = await made.get(PersistentVolumeClaim, 'web');
      expect([volume.metadata.ownerReferences, volume.spec.storageClassName]).toEqual([undefined, 'fast']);
    };
    return { ...made, expectAdopted };
  }

  test('are adopted when the author allows it, with their fields and their password', async () => {
    const { start, expectAdopted } = await released({ ...server, adopt: true });
    await start('Progressing');
    await expectAdopted();
  });

  test('are adopted by the command that NameTaken gives', async () => {
    const { start, ready, restart, expectAdopted } = await released(server);
    await start('NameTaken');
    for (let count = 0; count < 3; count++) {
      const { message } = await ready();
      expect(message).not.toMatch(/delete/);
      await restart(() => plane.kubectl(/kubectl (.*)/.exec(message)![1]!.split(' ')));
    }
    await expectAdopted();
  });

  test("but never another resource's children", async () => {
    const { start, create, settles } = await site({ adopt: true, render: ({ add }) => void add(ConfigMap) });
    await start();
    await create(App, 'other', { spec: {} });
    expect(readyOf(await settles(App, 'other', 'NameTaken')).message).toContain(
      'another resource of this operator',
    );
  });
});

test('a kept child has no owner, and is marked for Argo CD to leave, also once it is not rendered', async () => {
  const { start, get, patch, restart } = await site({
    render: ({ add, value }) => void (value === '1' && add(PersistentVolumeClaim, claim)),
  });
  const { uid } = (await start('Progressing')).metadata;
  const ownerReferences = [{ apiVersion: App.apiVersion, kind: 'App', name: 'web', uid, controller: true }];
  for (const value of ['1', '2']) {
    await restart(async () => {
      await patch(App, 'web', { spec: { value } });
      await patch(PersistentVolumeClaim, 'web', {
        metadata: { ownerReferences, annotations: { 'argocd.argoproj.io/sync-options': null } },
      });
    });
    const { metadata } = await get(PersistentVolumeClaim, 'web');
    expect([metadata.ownerReferences, metadata.deletionTimestamp]).toEqual([undefined, undefined]);
    expect(metadata.annotations).toMatchObject({
      'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
      'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
    });
  }
});

test('a child is kept while someone has annotated it so, and not for what was once rendered', async () => {
  const keep = (value: string | null) => ({ metadata: { annotations: { 'opkit.dev/keep': value } } });
  const { start, get, patch, change } = await site({
    render: ({ add, value }) => void add(Secret, value === '1' ? keep('true') : {}),
  });
  const owners = async () => (await get(Secret, 'web')).metadata.ownerReferences;
  await start();
  await change('2');
  expect(await owners()).toHaveLength(1);
  await patch(Secret, 'web', keep('true'));
  await expect.poll(owners).toBeUndefined();
  await change('3');
  expect(await owners()).toBeUndefined();
  await patch(Secret, 'web', keep(null));
  await expect.poll(owners).toHaveLength(1);
});

test('an edit of a listed Secret keeps its other keys', async () => {
  const { start, create, get } = await site({
    async reconcile({ uses: { secrets } }) {
      for (const secret of secrets.list())
        await secrets.edit(secret, (draft: any) => (draft.data = { ...draft.data, added: btoa('new') }));
    },
  });
  await create(Secret, 'login', { stringData: { password: 'open-sesame' } });
  await start();
  await expect
    .poll(async () => (await get(Secret, 'login')).data)
    .toEqual({ password: btoa('open-sesame'), added: btoa('new') });
});

test('a kind that cannot be listed has nothing pruned, unless the author has asked whether it is installed', async () => {
  const install = (served: boolean) => plane.kubectl(['apply', '-f', '-'], { input: [extraCrd(served)] });
  await install(true);
  await awaitServed(plane, [extraCrd() as any]);
  const { start, create, get, reaches, restart, change } = await site({
    render({ add, value, uses: { extras } }) {
      if (value === 'asks' && !extras.installed()) return;
      for (const { metadata } of extras.list()) add(ConfigMap, { metadata: { name: metadata.name } });
    },
  });
  await create(Extra, 'one');
  await start();
  await expect.poll(() => get(ConfigMap, 'one')).toBeDefined();

  await install(false);
  await reaches('KindMissing');
  await restart();
  expect(readyOf(await reaches('KindMissing')).message).toMatch(/does not serve extras.extra.example.com/);
  expect(await get(ConfigMap, 'one')).toBeDefined();
  await change('asks');
  expect(await get(ConfigMap, 'one')).toBeUndefined();
});

describe('a release that drops', () => {
  test('finalize strands no resource', async () => {
    const {
      start,
      create,
      get,
      settles,
      restart,
      delete: remove,
    } = await site({}, { finalize: () => undefined });
    expect((await start()).metadata.finalizers).toEqual(['opkit.dev/apps']);
    await create(App, 'going', { spec: {} });
    await settles(App, 'going');
    await restart(() => remove(App, 'going'), {});
    expect(await get(App, 'going')).toBeUndefined();
    expect((await get(App, 'web')).metadata.finalizers).toBeUndefined();
  });

  test('a kind has its children reported, until one that owns it again retires them', async () => {
    const script: Script = { render: ({ add }) => void add(Service, { spec: { ports: [{ port: 80 }] } }) };
    const { start, get, restart, condition, ready } = await site(script);
    await start();
    await restart(() => delete script.render, { owns: [ConfigMap] });
    expect(await condition('Orphaned')).toMatchObject({
      status: 'True',
      message: expect.stringContaining('no longer owns: Service.'),
    });
    expect((await ready()).status).toBe('True');
    await restart();
    expect([await get(Service, 'web'), await condition('Orphaned')]).toEqual([undefined, undefined]);
  });
});
