import { ConfigMap, Deployment, Job, PersistentVolumeClaim, Service, StatefulSet } from 'cdk8s-operator-kit';
import { describe, expect, test } from 'vitest';
import { needControllerManager } from '../../support/needs.js';
import { usePlane } from '../../support/plane.js';
import { readyOf } from '../fixtures.js';
import { App, job, useScripts, workload } from '../scripted.js';

const plane = usePlane({ audit: true });
const site = useScripts(plane);
const pod = '/spec/template/spec';
const main = `${pod}/containers/0`;
const replace = (path: string, value: unknown) => ({ op: 'replace', path, value });

test('a field that is edited and stops being rendered while no operator runs goes, and what was added stays', async () => {
  const { start, get, patch, restart, reaches } = await site({
    render({ add, value }) {
      const old = (fields: object) => (value === '1' ? fields : {});
      add(ConfigMap, {
        metadata: old({ labels: { tier: 'a' } }),
        data: { stays: '1', ...old({ goes: '1' }) },
      });
      const container = old({ args: ['a'], resources: { limits: { cpu: '1' } } });
      add(Deployment, {
        metadata: { annotations: { 'opkit.dev/ready': 'ignore' } },
        ...workload(
          container,
          old({ replicas: 2, minReadySeconds: 1 }),
          old({ nodeSelector: { disk: 'a' } }),
        ),
      });
    },
  });
  await start();
  await restart(async () => {
    await patch(ConfigMap, 'web', { metadata: { labels: { tier: 'b' } }, data: { goes: '2', added: '2' } });
    await patch(Deployment, 'web', [
      replace('/spec/replicas', 3),
      replace('/spec/minReadySeconds', 2),
      replace(`${pod}/nodeSelector/disk`, 'b'),
      replace(`${main}/args`, ['b']),
      replace(`${main}/resources/limits`, { cpu: '2', memory: '1Gi' }),
      { op: 'add', path: `${pod}/containers/-`, value: { name: 'sidecar', image: 'side:1', args: ['c'] } },
    ]);
    await patch(App, 'web', { spec: { value: '2' } });
  });
  await reaches();
  const [map, { spec }] = [await get(ConfigMap, 'web'), await get(Deployment, 'web')];
  expect([map.data, map.metadata.labels.tier]).toEqual([{ stays: '1', added: '2' }, undefined]);
  const { nodeSelector, containers } = spec.template.spec;
  expect([spec.replicas, spec.minReadySeconds, nodeSelector]).toEqual([3, undefined, undefined]);
  expect(containers.map(({ args, resources }: any) => ({ args, resources }))).toEqual([
    { resources: { limits: { memory: '1Gi' } } },
    { args: ['c'], resources: {} },
  ]);
});

test('a hand edit of a key, or a swap of exclusive fields, is put back, and what was merely added stays', async () => {
  const { start, get, patch, change } = await site({
    render({ add, value }) {
      const container = {
        image: `app:${value}`,
        ports: [{ name: 'http', containerPort: 80 }, { containerPort: 81 }],
        env: [
          { name: 'A', value: 'a' },
          { name: 'B', value: 'b' },
        ],
        volumeMounts: [{ name: 'scratch', mountPath: '/tmp' }],
        readinessProbe: { httpGet: { port: 80 } },
      };
      add(
        Deployment,
        workload(
          container,
          { strategy: { type: 'Recreate' } },
          { volumes: [{ name: 'scratch', emptyDir: {} }] },
        ),
      );
      add(Service, { spec: { ports: [{ name: 'http', port: 80 }] } });
    },
  });
  await start('Progressing');
  await patch(Deployment, 'web', [
    { op: 'add', path: `${pod}/containers/-`, value: { name: 'sidecar', image: 'proxy' } },
    { op: 'add', path: `${main}/env/-`, value: { name: 'THEIRS', value: 'yes' } },
    { op: 'add', path: `${main}/workingDir`, value: '/theirs' },
  ]);

  const edits: [any, ...object[]][] = [
    [Service, replace('/spec/ports/0/port', 9090)],
    [Service, replace('/spec/ports/0/protocol', 'UDP')],
    [Deployment, replace(`${main}/ports/0/containerPort`, 9090)],
    [Deployment, replace(`${main}/ports/1/containerPort`, 9091)],
    [Deployment, replace(`${main}/env/0/name`, 'RENAMED')],
    [Deployment, { op: 'move', from: `${main}/ports/0`, path: `${main}/ports/1` }],
    [Deployment, replace(`${main}/volumeMounts/0/mountPath`, '/elsewhere')],
    [
      Deployment,
      replace(`${main}/env/1`, { name: 'B', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }),
    ],
    [Deployment, replace(`${main}/readinessProbe`, { exec: { command: ['true'] } })],
    [Deployment, replace(`${pod}/volumes/0`, { name: 'scratch', hostPath: { path: '/' } })],
    [Deployment, replace('/spec/strategy', { type: 'RollingUpdate', rollingUpdate: { maxSurge: 2 } })],
    [Deployment, replace(`${pod}/volumes/0/name`, 'other'), replace(`${main}/volumeMounts/0/name`, 'other')],
  ];
  for (const [index, [kind, ...edit]] of edits.entries()) {
    // A new spec each time, or so many edits in a row would count as a rival.
    await change(`${index}0`, 'Progressing');
    const { spec } = await get(kind, 'web');
    expect((await patch(kind, 'web', edit)).spec).not.toEqual(spec);
    await expect
      .poll(async () => (await get(kind, 'web')).spec, { message: JSON.stringify(edit), timeout: 30_000 })
      .toEqual(spec);
  }

  const containers = async () => (await get(Deployment, 'web')).spec.template.spec.containers;
  expect((await containers())[0]).toMatchObject({ workingDir: '/theirs', env: [{}, {}, { name: 'THEIRS' }] });
  await patch(Deployment, 'web', [replace(`${main}/name`, 'renamed')]);
  await expect
    .poll(async () => (await containers()).map(({ name }: any) => name).sort())
    .toEqual(['app', 'sidecar']);
});

test('an edit is put back although what was added with it excludes the rendered value', async () => {
  const { start, get, patch, change } = await site({
    render({ add, value }) {
      const container = {
        resources: { limits: { memory: value === 'low' ? '1Mi' : '512Mi' } },
        securityContext: { allowPrivilegeEscalation: false },
      };
      add(Deployment, workload(container, { strategy: { rollingUpdate: { maxUnavailable: 0 } } }));
    },
  });
  await start('Progressing');
  const spec = async () => (await get(Deployment, 'web')).spec;
  await patch(Deployment, 'web', [
    replace(`${main}/resources`, { limits: { memory: '2Gi' }, requests: { memory: '1Gi', cpu: '1' } }),
    replace(`${main}/securityContext`, { allowPrivilegeEscalation: true, privileged: true, runAsUser: 7 }),
    replace('/spec/strategy/rollingUpdate', { maxUnavailable: 1, maxSurge: 0 }),
  ]);
  await expect
    .poll(async () => (await spec()).strategy.rollingUpdate)
    .toEqual({ maxUnavailable: 0, maxSurge: '25%' });
  const [{ resources, securityContext }] = (await spec()).template.spec.containers;
  expect(resources).toEqual({ limits: { memory: '512Mi' }, requests: { cpu: '1' } });
  expect(securityContext).toEqual({ allowPrivilegeEscalation: false, runAsUser: 7 });

  // A new rendering takes nothing of theirs in this way.
  await patch(Deployment, 'web', [{ op: 'add', path: `${main}/resources/requests/memory`, value: '64Mi' }]);
  await change('low', 'ReconcileError');
  expect((await spec()).template.spec.containers[0].resources.requests.memory).toBe('64Mi');
});

test('a spec that is simply invalid costs others nothing', async () => {
  const { start, get, patch, change } = await site({
    render: ({ add, value }) =>
      void add(
        Deployment,
        workload(value === 'bad' ? { imagePullPolicy: 'Never', ports: [{ containerPort: 0 }] } : {}),
      ),
  });
  await start('Progressing');
  await patch(Deployment, 'web', [{ op: 'add', path: `${main}/workingDir`, value: '/theirs' }]);
  await change('bad', 'ReconcileError');
  await change('good', 'Progressing');
  expect((await get(Deployment, 'web')).spec.template.spec.containers[0].workingDir).toBe('/theirs');
});

test('a child takes what plain kubectl takes', async () => {
  const { start, get, change } = await site({
    render({ add, value }) {
      const env = [
        { name: 'MODE', value: 'plain' },
        { name: 'MODE', value },
      ];
      add(
        Deployment,
        workload({ env }, { minReadySeconds: 0, strategy: value === '2' ? { type: 'Recreate' } : undefined }),
      );
    },
  });
  await start('Progressing');
  await change('2', 'Progressing');
  const { spec } = await get(Deployment, 'web');
  expect(spec.strategy).toEqual({ type: 'Recreate' });
  expect(spec.template.spec.containers[0].env).toEqual([{ name: 'MODE', value: '2' }]);
});

describe('a rival', () => {
  test.each([
    [
      'strips our annotation',
      { metadata: { annotations: null }, data: { text: 'theirs' } },
      /changed back by rival,/,
    ],
    [
      'strips our labels',
      { metadata: { labels: null } },
      /changed back by a writer that only the audit log can name/,
    ],
    ['deletes the child', undefined, /keeps being deleted by a writer that only the audit log can name/],
  ])('that %s is backed off from, and no bystander is blamed', async (_name, edit, message) => {
    const { start, get, path, ready } = await site({
      render: ({ add }) => void add(ConfigMap, { data: { text: 'ours' } }),
    });
    await start();
    const undo = async () => {
      const child = await get(ConfigMap, 'web');
      if (!child?.metadata.annotations || !child.metadata.labels) return;
      await plane.request('PATCH', `${path(ConfigMap, 'web')}?fieldManager=bystander`, {
        data: { seen: String(Date.now()) },
      });
      await plane.request(edit ? 'PATCH' : 'DELETE', `${path(ConfigMap, 'web')}?fieldManager=rival`, edit);
    };
    await expect
      .poll(() => undo().then(ready))
      .toMatchObject({ reason: 'Contested', message: expect.stringMatching(message) });
  });
});

describe('an immutable field', () => {
  test('gives a short refusal that names it, and marks the resource as stalled', async () => {
    const { start, change, condition } = await site({
      render: ({ add, value }) => void add(Job, job(`app:${value}`)),
    });
    await start('Progressing');
    const { message } = readyOf(await change('2', 'ImmutableField'));
    expect(message).toMatch(/^Job \S+: spec.template cannot be changed; .*opkit.dev\/recreate/);
    expect(message.length).toBeLessThan(250);
    expect(await condition('Stalled')).toMatchObject({ status: 'True', reason: 'ImmutableField' });
    await change('1', 'Progressing');
    expect(await condition('Stalled')).toBeUndefined();
  });

  test('has a StatefulSet made again around what it owns', async (context) => {
    needControllerManager(context);
    const { start, change, get, create } = await site({
      render: ({ add, value }) =>
        void add(StatefulSet, {
          metadata: { annotations: { 'opkit.dev/recreate': 'orphan' } },
          ...workload({}, { serviceName: `web-${value}` }),
        }),
    });
    await start('Progressing');
    const owner = {
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      name: 'web',
      uid: (await get(StatefulSet, 'web')).metadata.uid,
    };
    // The garbage collector orphans only what it has seen. It shows that it has by dropping an owner that is gone.
    const gone = { ...owner, name: 'gone', uid: crypto.randomUUID() };
    await create(ConfigMap, 'as-a-pod', { metadata: { ownerReferences: [owner, gone] } });
    await expect
      .poll(async () => (await get(ConfigMap, 'as-a-pod')).metadata.ownerReferences)
      .toEqual([owner]);
    await change('2', 'Progressing');
    await expect.poll(async () => (await get(StatefulSet, 'web'))?.spec.serviceName).toBe('web-2');
    expect(await get(ConfigMap, 'as-a-pod')).toBeDefined();
  });
});

describe('a Job', () => {
  const timed = {
    render: ({ add, value }: any) =>
      void add(
        Job,
        job(
          `app:${value}`,
          { ttlSecondsAfterFinished: 0 },
          { annotations: { 'opkit.dev/recreate': 'true' } },
        ),
      ),
  };

  test('runs once for each rendering, also when it is removed and the operator restarts', async () => {
    const { start, reaches, get, finish, restart, change, writes, delete: remove } = await site(timed);
    const created = async () =>
      (await writes('jobs')).filter(({ code, uri }) => code === 201 && !uri.includes('dryRun')).length;
    await start('Progressing');
    // It cannot expire before the operator has seen its end.
    await restart(async () => {
      await finish('web');
      expect((await get(Job, 'web')).spec.ttlSecondsAfterFinished).toBeUndefined();
    });
    await reaches();
    expect((await get(Job, 'web')).spec.ttlSecondsAfterFinished).toBe(0);
    await remove(Job, 'web?propagationPolicy=Background');
    await restart();
    await reaches();
    expect([await get(Job, 'web'), await created()]).toEqual([undefined, 1]);

    await change('2', 'Progressing');
    await change('1', 'Progressing');
    expect((await get(Job, 'web')).spec.template.spec.containers[0].image).toBe('app:1');
    expect(await created()).toBe(3);
  });

  test('that has failed stays failed once it is removed, until its record is', async () => {
    const { start, reaches, ready, get, patch, finish, settled, delete: remove } = await site(timed);
    await start('Progressing');
    await finish('web', 'Failed');
    await remove(Job, 'web?propagationPolicy=Background');
    await expect
      .poll(ready)
      .toMatchObject({ message: expect.stringContaining('remove the annotation job.apps.opkit.dev/web') });
    await settled();
    expect(await get(Job, 'web')).toBeUndefined();
    await patch(App, 'web', { metadata: { annotations: { 'job.apps.opkit.dev/web': null } } });
    await reaches('Progressing');
    expect(await get(Job, 'web')).toBeDefined();
  });
});

test('a name that its own controller would fail on is refused before anything is written', async () => {
  const { start, get } = await site({
    render({ add }) {
      add(ConfigMap);
      add(StatefulSet, { metadata: { name: 'a'.repeat(53) }, ...workload() });
    },
  });
  expect(readyOf(await start('InvalidChild')).message).toContain(
    '53 characters, and can work with at most 52',
  );
  expect(await get(ConfigMap, 'web')).toBeUndefined();
});

test('a claim that is grown by hand keeps its size, and holds up no other child', async () => {
  const metadata = { name: `growing-${crypto.randomUUID()}` };
  const storageClass = { metadata, provisioner: 'example.com/none', allowVolumeExpansion: true };
  await plane.request('POST', '/apis/storage.k8s.io/v1/storageclasses', storageClass);
  const { start, get, patch, change, reaches, restart, writes } = await site({
    render({ add, value }) {
      add(PersistentVolumeClaim, {
        metadata: { labels: { value } },
        spec: {
          storageClassName: metadata.name,
          accessModes: ['ReadWriteOnce'],
          resources: { requests: { storage: value === '3' ? '3Gi' : '1Gi' } },
        },
      });
      add(Deployment, {
        metadata: { annotations: { 'opkit.dev/ready': 'ignore' } },
        ...workload({ image: `app:${value}` }),
      });
    },
  });
  const size = async () => (await get(PersistentVolumeClaim, 'web')).spec.resources.requests.storage;
  await start('Progressing');
  await patch(PersistentVolumeClaim, 'web/status', {
    status: { phase: 'Bound', capacity: { storage: '2Gi' } },
  });
  await reaches();
  await restart(() =>
    patch(PersistentVolumeClaim, 'web', { spec: { resources: { requests: { storage: '2Gi' } } } }),
  );
  expect(await writes('persistentvolumeclaims')).toHaveLength(1);

  await change('2');
  expect((await get(Deployment, 'web')).spec.template.spec.containers[0].image).toBe('app:2');
  expect(await size()).toBe('2Gi');
  await change('3');
  expect(await size()).toBe('3Gi');
});
