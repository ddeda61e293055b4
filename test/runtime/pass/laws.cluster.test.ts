// Each way in which a pass has broken one of the laws, on a real API server with its garbage collector.
import { Chart } from 'cdk8s';
import {
  ConfigMap,
  Deployment,
  Job,
  PersistentVolumeClaim,
  Secret,
  Service,
  StatefulSet,
  TerminalError,
  waiting,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { usePlane } from '../../support/plane.js';
import { readyOf } from '../fixtures.js';
import { App, Extra, job, useScripts, workload, type Script } from '../scripted.js';

const plane = usePlane({ audit: true });
const site = useScripts(plane);
const claim = { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } };
const ignored = { annotations: { 'opkit.dev/ready': 'ignore' } };
const clusterRoles = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
const isGiven = ({ metadata }: any) => metadata.name === 'given';
const mark = (map: any) => (map.data.marked = 'yes');
const usingGiven = (ref: string) => ({
  metadata: ignored,
  ...workload({ envFrom: [{ [ref]: { name: 'given' } }] }),
});
const jobUsingGiven = {
  metadata: ignored,
  spec: {
    template: workload({ envFrom: [{ configMapRef: { name: 'given' } }] }, {}, { restartPolicy: 'Never' })
      .spec.template,
  },
};
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: any) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
});

function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  onTestFinished(open);
  return { opened, open };
}

test('what uses a ConfigMap that is being deleted waits for its new data', async () => {
  const { start, change, get, patch, reaches } = await site({
    render({ add, value }) {
      add(ConfigMap, {
        metadata: { name: 'given', annotations: { 'opkit.dev/recreate': 'true' } },
        immutable: true,
        data: { value },
      });
      add(Deployment, usingGiven('configMapRef'));
      if (value === '2') add(Job, jobUsingGiven);
    },
  });
  const state = async () => [(await get(Deployment, 'web')).metadata.generation, !!(await get(Job, 'web'))];
  await start();
  await patch(ConfigMap, 'given', { metadata: { finalizers: ['example.com/hold'] } });
  expect(readyOf(await change('2', 'Progressing')).message).toMatch(/given: it is being deleted/);
  expect(await state()).toEqual([1, false]);
  await patch(ConfigMap, 'given', { metadata: { finalizers: null } });
  await reaches();
  expect(await state()).toEqual([2, true]);
});

test('a Job waits for a ConfigMap that waits for a step', async () => {
  const { start, change, get, finish, reaches } = await site({
    render({ add, pass, value }) {
      const given = add(ConfigMap, { metadata: { name: 'given' }, data: { value } });
      if (value === '1') return;
      pass.order(add(Job, job('app:1', {}, { name: 'first' })), given);
      add(Job, jobUsingGiven);
    },
  });
  await start();
  await change('2', 'WaitingForStep');
  expect(await get(Job, 'web')).toBeUndefined();
  await finish('first');
  await reaches();
  expect(await get(Job, 'web')).toBeDefined();
});

test('a workload waits for a ConfigMap that holds a value which is generated in a later step', async () => {
  const { start, get, finish, reaches, settled } = await site(
    {
      render({ add, pass }) {
        const stringData = { password: pass.generated('web', 'password') };
        pass.order(add(Job, job('app:1')), add(Secret, { stringData }));
        add(ConfigMap, { metadata: { name: 'given' }, data: stringData });
        add(Deployment, usingGiven('configMapRef'));
      },
    },
    { uses: {} },
  );
  await start('WaitingForStep');
  expect(await get(Deployment, 'web')).toBeUndefined();
  await finish('web');
  await reaches();
  await settled();
  expect((await get(Deployment, 'web')).metadata.generation).toBe(1);
});

describe('data goes only on purpose', () => {
  test('a StatefulSet that would delete its claims is spared and reported, until it may go', async () => {
    const spec = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' }, serviceName: 'web' };
    const { start, change, get, patch, condition, events } = await site({
      render: ({ add, value }) =>
        void (value === '1' && add(StatefulSet, { metadata: ignored, ...workload({}, spec) })),
    });
    await start();
    await change('2');
    expect(await get(StatefulSet, 'web')).toBeDefined();
    expect(await condition('Orphaned')).toMatchObject({
      reason: 'HoldsData',
      message: expect.stringContaining('StatefulSet'),
    });
    await expect.poll(events).toMatchObject([{ type: 'Warning', reason: 'HoldsData' }]);
    await patch(StatefulSet, 'web', { metadata: { annotations: { 'opkit.dev/keep': 'false' } } });
    await expect.poll(() => condition('Orphaned')).toBeUndefined();
    expect(await get(StatefulSet, 'web')).toBeUndefined();
  });

  test('a child that someone has made the owner of a claim is not replaced', async () => {
    const { start, change, get, create, ready } = await site({
      render: ({ add, value }) =>
        void add(ConfigMap, {
          metadata: { annotations: { 'opkit.dev/recreate': 'true' } },
          ...{ immutable: true, data: { value } },
        }),
    });
    await start();
    const map = await get(ConfigMap, 'web');
    await create(PersistentVolumeClaim, 'data', { metadata: ownedBy(map), ...claim });
    await change('2', 'ImmutableField');
    expect((await ready()).message).toContain('could delete stored data');
    expect((await get(ConfigMap, 'web')).metadata.uid).toBe(map.metadata.uid);
  });

  test('a resource that is made again has the password of the data that it finds', async () => {
    const {
      start,
      get,
      delete: remove,
    } = await site({
      render({ add, pass }) {
        add(Secret, { stringData: { password: pass.generated('web', 'password') } });
        add(PersistentVolumeClaim, { metadata: ignored, ...claim });
        add(ConfigMap);
      },
    });
    await start();
    const { data } = await get(Secret, 'web');
    await remove(App, 'web');
    await expect.poll(() => get(ConfigMap, 'web')).toBeUndefined();
    await start();
    expect((await get(Secret, 'web')).data).toEqual(data);
  });

  test('a generated value beside a volume stays while it is not rendered, and no other key does', async () => {
    const { start, change, get } = await site({
      render({ add, pass, value }) {
        const stringData = value === '2' ? {} : { password: pass.generated('web', 'password'), user: 'a' };
        add(Secret, { stringData: { ...stringData, value } });
        add(PersistentVolumeClaim, { metadata: ignored, ...claim });
      },
    });
    await start();
    const { password } = (await get(Secret, 'web')).data;
    await change('2');
    const { data, metadata } = await get(Secret, 'web');
    expect([data, metadata.ownerReferences]).toEqual([{ password, value: btoa('2') }, undefined]);
    await change('3');
    expect((await get(Secret, 'web')).data.password).toBe(password);
  });
});

describe('a pass writes only on what it saw', () => {
  test.each([
    ['paused', { metadata: { annotations: { 'opkit.dev/paused': 'true' } } }],
    ['changed back', { spec: { value: '1' } }],
    ['labelled', { metadata: { labels: { frozen: 'true' } } }],
  ])('a resource that is %s during a slow render gets no Job, and loses no child', async (_name, change) => {
    const { opened, open } = gate();
    let rendering = false;
    const { start, create, patch, settles, settled, writes } = await site({
      async render({ add, self, value }) {
        if (self.metadata.name !== 'web') return;
        if (value === '1' || self.metadata.labels?.frozen) return void add(Secret);
        add(Job, job('app:1'));
        rendering = true;
        await opened;
      },
    });
    await start();
    await patch(App, 'web', { spec: { value: '2' } });
    await expect.poll(() => rendering).toBe(true);
    await patch(App, 'web', change);
    // Once it has served a later resource, it has heard of the change.
    await create(App, 'later', { spec: {} });
    await settles(App, 'later');
    open();
    await settled();
    expect([await writes('jobs'), await writes('secrets')]).toMatchObject([[], [{ code: 201 }]]);
  });

  test.each([
    ['set', btoa('newer')],
    ['deleted', null],
  ])('a generated value that is %s during a slow render is not put back', async (_name, password) => {
    const { opened, open } = gate();
    let rendering = false;
    const { start, get, patch, reaches, settled } = await site({
      async render({ add, pass, value }) {
        add(Secret, { stringData: { password: pass.generated('web', 'password'), value } });
        if (value === '2' && (rendering = true)) await opened;
      },
    });
    await start();
    const older = (await get(Secret, 'web')).data.password;
    await patch(App, 'web', { spec: { value: '2' } });
    await expect.poll(() => rendering).toBe(true);
    await patch(Secret, 'web', { data: { password } });
    open();
    await reaches();
    await settled();
    const { data } = await get(Secret, 'web');
    expect([data.value, data.password]).toEqual([btoa('2'), password ?? expect.not.stringContaining(older)]);
  });

  test.each([
    ['Secret', Secret, 'secretRef', (uses: any) => uses.secrets.get('given')],
    ['ConfigMap', ConfigMap, 'configMapRef', (uses: any) => uses.maps.get('given')],
    ['listed ConfigMap', ConfigMap, 'configMapRef', (uses: any) => uses.maps.list().find(isGiven)],
  ] as const)('a workload never rolls for a %s that render would refuse', async (_name, kind, ref, read) => {
    const { opened, open } = gate();
    let uses: any;
    const { start, create, get, patch, reaches } = await site({
      async render({ add, value, uses: handles }) {
        if ((await read(handles))?.data.matters !== btoa('good')) return waiting('Refused', 'It is bad');
        if (value === '2' && (uses = handles)) await opened;
        add(Deployment, usingGiven(ref));
      },
    });
    await create(kind, 'given', { data: { matters: btoa('good') } });
    await start();
    await patch(App, 'web', { spec: { value: '2' } });
    await expect.poll(() => uses).toBeDefined();
    await patch(kind, 'given', { data: { matters: btoa('bad') } });
    await expect.poll(async () => (await read(uses)).data.matters).toBe(btoa('bad'));
    open();
    await reaches('Refused');
    expect((await get(Deployment, 'web')).metadata.generation).toBe(1);
  });
});

test.each<[string, (maps: any, copy: any) => unknown]>([
  ['read', (_maps, copy) => copy],
  ['edited', (maps, copy) => maps.edit(copy, mark)],
  ['read and then edited', (maps, copy) => maps.edit(copy, mark).then(() => copy)],
])('an object is deleted only as the pass has %s it', async (_name, prepare) => {
  const { opened, open } = gate();
  let reading = false;
  const { create, get, patch, reaches } = await site({
    async reconcile({ uses: { maps } }) {
      const copy = maps.get('copy');
      if (copy?.data.matters !== 'unused') return;
      const decidedOn = await prepare(maps, copy);
      reading = true;
      await opened;
      await maps.delete(decidedOn);
    },
  });
  await create(ConfigMap, 'copy', { data: { matters: 'unused' } });
  await create(App, 'web', { spec: {} });
  await expect.poll(() => reading).toBe(true);
  await patch(ConfigMap, 'copy', { data: { matters: 'in use' } });
  open();
  await reaches();
  expect(await get(ConfigMap, 'copy')).toBeDefined();

  await patch(ConfigMap, 'copy', { data: { matters: 'unused', marked: null } });
  await expect.poll(() => get(ConfigMap, 'copy')).toBeUndefined();
});

test('a resource can delete itself in a pass that has written its status', async () => {
  let passes = 0;
  const { create, get } = await site({
    async reconcile({ self, uses, pass }) {
      await pass.writeStatus({ note: `attempt ${++passes}` });
      await uses.apps.delete(self);
    },
  });
  await create(App, 'web', { spec: {} });
  await expect.poll(async () => passes > 2 || !(await get(App, 'web'))).toBe(true);
  expect(passes).toBe(1);
});

describe('once means once', () => {
  const record = 'job.apps.opkit.dev/migrate';
  async function migrated(more: Script = {}) {
    const made = await site({
      render({ add, pass, self }) {
        const { spec } = job('app:1');
        const template = { ...spec.template, metadata: { annotations: self.metadata.annotations } };
        const metadata = { name: 'migrate', annotations: { 'opkit.dev/recreate': 'true' } };
        pass.order(add(Job, { metadata, spec: { template } }), add(ConfigMap));
      },
      ...more,
    });
    const runs = async () => (await made.writes('jobs')).filter(({ code }) => code === 201).length;
    const removeJob = () =>
      plane.request('DELETE', `${made.path(Job, 'migrate')}?propagationPolicy=Background`);
    const complete = async () => {
      await made.finish('migrate');
      return made.reaches();
    };
    await made.start('WaitingForStep');
    return { ...made, runs, removeJob, complete };
  }

  test('kubectl replace drops the annotations, and the Job does not run again', async () => {
    const { complete, removeJob, restart, patch, reaches, runs, events } = await migrated();
    await complete();
    await removeJob();
    await restart(() => patch(App, 'web', { metadata: { annotations: null } }));
    expect([(await reaches()).metadata.annotations[record], await runs()]).toEqual([
      expect.stringMatching(/ Complete$/),
      1,
    ]);
    await expect.poll(events).toMatchObject([{ reason: 'JobRecordRestored' }]);
  });

  test.each([
    ['run again', 2],
    ['taken as complete', 1],
  ])('one that is deleted while no operator runs is %s only on request', async (_name, count) => {
    const { finish, removeJob, restart, patch, reaches, runs, get } = await migrated();
    await restart(() => finish('migrate').then(removeJob));
    const { message } = readyOf(await reaches('StepFailed'));
    expect([message, await runs()]).toEqual([expect.stringContaining(`remove the annotation ${record}`), 1]);
    const answer = count === 1 ? /"(\w+ Complete)"/.exec(message)![1] : null;
    await patch(App, 'web', { metadata: { annotations: { [record]: answer } } });
    await reaches(answer ? 'Reconciled' : 'WaitingForStep');
    expect([await runs(), !!(await get(ConfigMap, 'web'))]).toEqual([count, !!answer]);
  });

  test('one that is seen to be deleted before its end runs again', async () => {
    const { removeJob, runs } = await migrated();
    await removeJob();
    await expect.poll(runs).toBe(2);
  });

  test('a resource that replaces it runs its own Job, and its step waits', async () => {
    const { complete, restart, create, get, reaches, runs, delete: remove, patch } = await migrated();
    await complete();
    // So that the garbage collector is not the quicker.
    await patch(Job, 'migrate', { metadata: { finalizers: ['example.com/slow'] } });
    await restart(async () => {
      await remove(App, 'web');
      await create(App, 'web', { spec: {} });
    });
    await reaches('WaitingForStep');
    await patch(Job, 'migrate', { metadata: { finalizers: null } });
    await expect.poll(runs).toBe(2);
    expect(readyOf(await get(App, 'web')).reason).toBe('WaitingForStep');
  });

  test('a copy in another namespace runs its own', async () => {
    const { annotations } = (await (await migrated()).complete()).metadata;
    const copy = await site({ render: ({ add }) => void add(Job, job('app:1', {}, { name: 'migrate' })) });
    await copy.create(App, 'web', { metadata: { annotations }, spec: {} });
    await copy.reaches('Progressing');
    expect(await copy.get(Job, 'migrate')).toBeDefined();
  });

  test('one that ends and is deleted while the resource is paused does not run again', async () => {
    const { finish, removeJob, patch, condition, get, restart, reaches, runs } = await migrated();
    await patch(App, 'web', { metadata: { annotations: { 'opkit.dev/paused': 'true' } } });
    await expect.poll(() => condition('Paused')).toBeDefined();
    await finish('migrate');
    await removeJob();
    await expect.poll(async () => (await get(App, 'web')).metadata.annotations[record]).toMatch(/ Complete$/);
    await restart(() => patch(App, 'web', { metadata: { annotations: { 'opkit.dev/paused': null } } }));
    await reaches();
    expect(await runs()).toBe(1);
  });

  test('one runs again when it and its record are removed, also while passes fail', async () => {
    const reconcile = () => Promise.reject(new Error('the database is down'));
    const { finish, reaches, removeJob, patch, runs } = await migrated({ reconcile });
    await finish('migrate');
    await reaches('ReconcileError');
    await removeJob();
    await patch(App, 'web', { metadata: { annotations: { [record]: null } } });
    await expect.poll(runs).toBe(2);
  });

  test("Helm's hooks for a deletion, a rollback or a test are no children", async () => {
    const hooks = ['pre-delete', 'post-rollback, test', 'pre-install,pre-delete'];
    const { start, get } = await site({
      render({ add }) {
        hooks.forEach((hook, index) =>
          add(ConfigMap, { metadata: { name: `hook-${index}`, annotations: { 'helm.sh/hook': hook } } }),
        );
      },
    });
    await start();
    expect(
      await Promise.all(hooks.map(async (_hook, index) => !!(await get(ConfigMap, `hook-${index}`)))),
    ).toEqual([false, false, true]);
  });
});

describe('what can go ahead does', () => {
  test('a child that the server refuses, or that waits, holds up no other', async () => {
    const { start, get } = await site({
      render({ add }) {
        add(ConfigMap, { data: { 'not a key': '' } });
        add(StatefulSet, workload({ envFrom: [{ secretRef: { name: 'missing' } }] }));
        add(Deployment, {
          metadata: { name: 'reader' },
          ...workload({ envFrom: [{ configMapRef: { name: 'web' } }] }),
        });
        add(Deployment, workload());
      },
    });
    expect(readyOf(await start('ReconcileError')).message).toContain('not a key');
    const found = await Promise.all([
      get(Deployment, 'web'),
      get(Deployment, 'reader'),
      get(StatefulSet, 'web'),
    ]);
    expect(found.map(Boolean)).toEqual([true, false, false]);
  });

  const login = { envFrom: [{ secretRef: { name: 'login' } }] };
  test.each<[string, Script['render'], string]>([
    ['a Deployment', ({ add }) => void add(Deployment, workload(login)), 'Progressing'],
    [
      'a step',
      ({ add, pass }) => {
        const { template } = workload(login, {}, { restartPolicy: 'Never' }).spec;
        pass.order(add(Job, { spec: { template } }), add(ConfigMap));
      },
      'WaitingForStep',
    ],
  ])(
    'reconcile can create the Secret that %s needs, and its failure is reported',
    async (_name, render, reason) => {
      const { start, change } = await site({
        render,
        async reconcile({ self, uses: { secrets } }) {
          if (self.spec.value === '1') throw new TerminalError('Sealed', 'the vault is sealed');
          if (!(await secrets.get('login'))) await secrets.create({ metadata: { name: 'login' } });
        },
      });
      expect(readyOf(await start('SecretMissing')).message).toMatch(/needs Secret \S+login.*vault is sealed/);
      await change('2', reason);
    },
  );

  test('a child under its old name that may be in the way is named', async () => {
    const spec = { type: 'NodePort', ports: [{ port: 80, nodePort: 30080 }] };
    const {
      start,
      change,
      reaches,
      delete: remove,
    } = await site({
      render: ({ add, value }) => void add(Service, { metadata: { name: `web-${value}` }, spec }),
    });
    await start();
    expect(readyOf(await change('2', 'ReconcileError')).message).toMatch(
      /allocated.*no longer rendered.*: Service \S+web-1$/,
    );
    await remove(Service, 'web-1');
    await reaches();
  });

  test.each<[string, Script]>([
    [
      'render has read',
      {
        render({ add, pass }) {
          add(Service, { spec: { ports: [{ port: 80 }] } });
          add(ConfigMap, { data: { address: pass.child(Service, 'web')?.spec.clusterIP ?? 'none' } });
        },
      },
    ],
    [
      'reconcile has found missing',
      {
        async reconcile({ uses: { maps } }) {
          if (maps.get('web')) return;
          await maps.create({ metadata: { name: 'web' }, data: { address: '127.0.0.1' } });
          return waiting('Creating');
        },
      },
    ],
  ])("the pass's own write to what %s brings another", async (_name, script) => {
    const { start, get, settled } = await site(script);
    await start();
    await settled();
    expect((await get(ConfigMap, 'web')).data.address).toMatch(/^127\./);
  });

  test.each(['a child', 'no child'])(
    'a workload rolls when reconcile edits its Secret, which is %s',
    async (what) => {
      const { start, change, create, get, settled } = await site({
        render({ add }) {
          if (what === 'a child') add(Secret, { metadata: { name: 'given' } });
          add(Deployment, usingGiven('secretRef'));
        },
        async reconcile({ self, uses: { secrets } }) {
          if (self.spec.value === '2')
            await secrets.edit(
              await secrets.get('given'),
              (draft: any) => (draft.data = { token: btoa('new') }),
            );
        },
      });
      if (what === 'no child') await create(Secret, 'given');
      await start();
      await settled();
      await change('2');
      await settled();
      expect((await get(Deployment, 'web')).metadata.generation).toBe(2);
    },
  );

  test('a workload starts on a Secret that reconcile has created and read again', async () => {
    const { start } = await site({
      render: ({ add }) => void add(Deployment, usingGiven('secretRef')),
      async reconcile({ uses: { secrets } }) {
        if (!(await secrets.get('given'))) await secrets.create({ metadata: { name: 'given' } });
        await secrets.get('given');
      },
    });
    await start();
  });

  test.each<[string, (uses: any) => Promise<unknown>]>([
    [
      'a generated value',
      async ({ secrets }) => secrets.edit(await secrets.get('web'), (draft: any) => delete draft.data),
    ],
    ['a child', ({ maps }) => maps.delete(maps.get('web')).then(() => maps.get('web'))],
  ])('%s that reconcile has removed is made again', async (_name, remove) => {
    let removals = 0;
    const { start, change, get, settled } = await site({
      render({ add, pass }) {
        add(Secret, { stringData: { password: pass.generated('web', 'password') } });
        add(ConfigMap);
      },
      async reconcile({ self, uses }) {
        if (self.spec.value === '2' && removals++ === 0) await remove(uses);
      },
    });
    await start();
    await settled();
    await change('2');
    await settled();
    expect((await get(Secret, 'web')).data?.password).toBeDefined();
    expect(await get(ConfigMap, 'web')).toBeDefined();
  });

  test('a workload rolls for a change during a slow render that "changes" does not pick', async () => {
    const { opened, open } = gate();
    let maps: any;
    const { start, create, get, patch, reaches, settled } = await site({
      async render({ add, value, uses }) {
        uses.maps.get('given');
        if (value === '2' && (maps = uses.maps)) await opened;
        add(Deployment, usingGiven('configMapRef'));
      },
    });
    await create(ConfigMap, 'given');
    await start();
    await settled();
    await patch(App, 'web', { spec: { value: '2' } });
    await expect.poll(() => maps).toBeDefined();
    await patch(ConfigMap, 'given', { data: { other: 'new' } });
    await expect.poll(() => maps.get('given').data).toBeDefined();
    open();
    await reaches();
    await settled();
    expect((await get(Deployment, 'web')).metadata.generation).toBe(2);
  });
});

describe('no silent success', () => {
  test('children that cannot be pruned, as their kind may not be listed, are reported', async () => {
    const owns = [ConfigMap, Service, Extra];
    const { start, create, get, patch, restart, reaches, settles, account } = await site(
      {
        render: ({ add, value }) => void (value === '1' && add(Service, { spec: { ports: [{ port: 80 }] } })),
      },
      { owns },
    );
    await start();
    const { items } = await plane.request<any>('GET', clusterRoles);
    const { metadata, rules } = items.find(
      (role: any) => role.metadata.annotations?.['opkit.dev/controllers'],
    );
    const allow = (rules: object[]) => plane.request('PATCH', `${clusterRoles}/${metadata.name}`, { rules });
    const mayList = () =>
      plane.kubectl(['auth', 'can-i', 'list', 'services', `--as=${account.user}`]).then(Boolean, () => false);
    onTestFinished(async () => void (await allow(rules)));
    await restart(async () => {
      await allow(
        rules.map((rule: any) => ({
          ...rule,
          resources: rule.resources?.map((name: string) => name.replace(/^services$/, 'other')),
        })),
      );
      await expect.poll(mayList).toBe(false);
      await patch(App, 'web', { spec: { value: '2' } });
      await create(App, 'childless', { spec: { value: '2' } });
    });
    expect(readyOf(await reaches('Forbidden')).message).toMatch(/cannot be pruned.*services is forbidden/);
    await settles(App, 'childless');
    await allow(rules);
    await reaches();
    expect(await get(Service, 'web')).toBeUndefined();
  });

  test('a number that JSON cannot hold is refused, and does not unset its field', async () => {
    const { start } = await site({
      render: ({ add }) => void add(Deployment, workload({}, { replicas: NaN })),
    });
    expect(readyOf(await start('InvalidChild')).message).toContain('spec.replicas is NaN');
  });

  test('the objects of a Chart are children, in the namespace of the resource', async () => {
    const { start, change, get } = await site({
      render({ scope, value }) {
        const home = value === '1' ? scope : new Chart(new Chart(scope, 'app'), 'inner');
        new Manifest(home, 'settings', ConfigMap, { metadata: { name: 'web' }, data: { value } });
      },
    });
    await start();
    const { uid } = (await get(ConfigMap, 'web')).metadata;
    await change('2');
    expect(await get(ConfigMap, 'web')).toMatchObject({ metadata: { uid }, data: { value: '2' } });
  });

  test("reading an annotation that a list of Secrets has left out is an error, and the others' are whole", async () => {
    const { start, change, create } = await site({
      reconcile({ self, uses }) {
        const name = self.spec.value === '1' ? 'short' : 'long';
        return {
          note: uses.secrets
            .list()
            .flatMap((each: any) => each.metadata.annotations?.[name] ?? [])
            .join(),
        };
      },
    });
    await create(Secret, 'source', { metadata: { annotations: { short: 'a', long: 'b'.repeat(5000) } } });
    await start();
    await expect.poll(async () => (await change('1')).status.note).toBe('a');
    expect(readyOf(await change('2', 'ReconcileError')).message).toMatch(
      /lacks long of Secret \S+source; read that Secret with get/,
    );
  });
});
