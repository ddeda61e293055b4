// Several controllers for one kind, and controllers for only some of its objects.
import {
  access,
  ConfigMap,
  defineController,
  defineOperator,
  Job,
  Secret,
  ready,
  waiting,
  type Controller,
} from 'cdk8s-operator-kit';
import { connect } from 'cdk8s-operator-kit/client';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { describe, expect, onTestFinished, test } from 'vitest';
import { drainLabel, shardLabel } from '../../../src/controller/ring.js';
import { passChannel } from '../../../src/runtime/record/types.js';
import { whyReport } from '../../cli/why/support.js';
import { installOperator, startOperator, type Account } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { readyOf, workspace } from '../fixtures.js';
import { App, job } from '../scripted.js';

const plane = usePlane({ audit: true, controllerManager: false });
const nothing = () => undefined;
const main = (props: object = {}) => defineController(App, { reconcile: nothing, ...props });
const beside = (name: string, props: object = {}) =>
  defineController(App, { name, writesStatus: false, reconcile: nothing, ...props });
const operatorOf = (controllers: Controller[]) => defineOperator({ name: 'apps', controllers });
const uses = { apps: access(App, 'status'), maps: access(ConfigMap, 'read', 'patch') };

let account: Account;
plane.beforeAll(async () => {
  const widest = main({ owns: [ConfigMap, Job], render: nothing, uses });
  account = await installOperator(
    plane,
    operatorOf([widest, defineController(Secret, { only: 'copy', reconcile: nothing })]),
  );
});

function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  onTestFinished(open);
  return { open, opened };
}

async function site() {
  const space = await workspace(plane);
  return {
    ...space,
    app: () => space.get(App, 'web'),
    async run(controllers: Controller[], ...more: string[]) {
      const args = [`--namespace=${space.namespace}`, ...more];
      const running = await startOperator(plane, operatorOf(controllers), account, { args });
      onTestFinished(async () => void (await running.stop()));
      return running;
    },
  };
}

test('one runs while the children are refused, and its failure is seen beside Ready', async () => {
  const { namespace, run, create, patch, app, settles, events } = await site();
  const seen: string[] = [];
  let down = true;
  const running = await run([
    main({
      owns: [ConfigMap],
      render: (scope: any, { spec }: any) =>
        void new Manifest(scope, 'config', ConfigMap, { metadata: { name: spec.value } }),
    }),
    beside('failover', {
      reconcile({ spec }: any) {
        seen.push(spec.value);
        if (down) throw new Error('no replica answers');
      },
    }),
  ]);
  await create(App, 'web', { spec: { value: 'fine' } });
  await settles(App, 'web');
  await expect.poll(events).toMatchObject([{ message: 'Controller failover: no replica answers' }]);
  expect(readyOf(await app()).status).toBe('True');
  const client = connect({ kubeconfig: plane.kubeconfig });
  onTestFinished(() => client.close());
  const report = await whyReport(client, 'apps.test.opkit.dev/web', { namespace });
  expect(report.ready).toBe(false);
  expect(JSON.stringify(report.causes)).toContain('Controller failover: no replica answers');
  expect(await running.manager.metrics.text()).toContain(
    `opkit_resource_not_ready{controller="failover",namespace="${namespace}",name="web"} 1`,
  );

  down = false;
  await patch(App, 'web', { spec: { value: 'A Typo' } });
  await settles(App, 'web', 'ReconcileError');
  await expect.poll(async () => (await app()).metadata.annotations).toBeUndefined();
  expect(seen).toContain('A Typo');
});

test('their books neither refuse nor wake each other, and each holds the resource by its own finalizer', async () => {
  const { run, create, app, settles, delete: remove } = await site();
  const marked = gate();
  const passes = { main: 0, finalized: [] as string[] };
  let mayGo = false;
  const running = await run([
    main({
      reconcile: async () => (passes.main++, await marked.opened, ready({ note: 'id-7' })),
      finalize: () => void passes.finalized.push('main'),
    }),
    beside('backup', {
      reconcile: () => waiting('NoStore', `attempt ${Math.random()}`),
      finalize(_self: any, _uses: any, pass: any) {
        pass.requeueAfter(20);
        return mayGo ? undefined : waiting('Uploading');
      },
    }),
    beside('audit', { reconcile: () => waiting('NoSink', `attempt ${Math.random()}`) }),
  ]);
  await create(App, 'web', { spec: {} });
  await expect.poll(async () => Object.keys((await app()).metadata.annotations ?? {})).toHaveLength(2);
  marked.open();
  expect((await settles(App, 'web')).status.note).toBe('id-7');
  await running.settled();
  expect(passes.main).toBe(1);
  expect((await app()).metadata.finalizers.sort()).toEqual(['opkit.dev/apps', 'opkit.dev/apps.backup']);

  await remove(App, 'web');
  await expect.poll(async () => (await app()).metadata.finalizers).toEqual(['opkit.dev/apps.backup']);
  mayGo = true;
  await expect.poll(app).toBeUndefined();
  expect(passes.finalized).toEqual(['main']);
});

test('the marks of a controller that is gone pass to the first, which also finalizes for them', async () => {
  const { run, create, get, delete: remove } = await site();
  const annotations = { 'not-ready.opkit.dev/apps.old': '{}' };
  const finalizers = ['opkit.dev/apps', 'opkit.dev/apps.old', 'opkit.dev/apps-other'];
  await create(App, 'stays', { metadata: { finalizers, annotations }, spec: {} });
  await create(App, 'goes', { metadata: { finalizers: ['opkit.dev/apps'] }, spec: {} });
  await remove(App, 'goes');
  const finalized: string[] = [];
  const running = await run([
    beside('new', { finalize: (self: any) => void finalized.push(self.metadata.name) }),
  ]);
  await running.settled();
  const { metadata } = await get(App, 'stays');
  expect([metadata.finalizers, metadata.annotations]).toEqual([
    ['opkit.dev/apps-other', 'opkit.dev/apps.new'],
    undefined,
  ]);
  expect([finalized, await get(App, 'goes')]).toEqual([['goes'], undefined]);
});

test('two can render different kinds, and a Job of the second runs once', async () => {
  const { run, create, get, patch, app, settles, delete: remove } = await site();
  const renders = (kind: any, body: object) => ({
    owns: [kind],
    render: (scope: any) => void new Manifest(scope, 'it', kind, { ...body, metadata: { name: 'web' } }),
  });
  const running = await run([main(renders(ConfigMap, {})), beside('setup', renders(Job, job('setup:1')))]);
  await create(App, 'web', { spec: {} });
  await expect.poll(() => get(Job, 'web')).toBeDefined();
  const now = new Date().toISOString();
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  await patch(Job, 'web/status', { status: { startTime: now, completionTime: now, conditions } });
  await expect
    .poll(async () => (await app()).metadata.annotations?.['job.apps.opkit.dev/web'])
    .toMatch(/ Complete$/);
  await remove(Job, 'web?propagationPolicy=Background');
  await patch(App, 'web', { spec: { value: '2' } });
  await settles(App, 'web');
  await running.settled();
  expect([!!(await get(ConfigMap, 'web')), await get(Job, 'web')]).toEqual([true, undefined]);
});

test('a status from one that writes none is refused aloud', async () => {
  const { run, create, events } = await site();
  await run([main(), beside('failover', { reconcile: () => ready({ note: 'pod-1' }) })]);
  await create(App, 'web', { spec: {} });
  await expect.poll(events).toMatchObject([{ type: 'Warning', reason: 'StatusNotWritten' }]);
});

test("what one records with editStatus is neither refused nor erased by the other's status", async () => {
  const { run, create, patch, app, settles } = await site();
  const [promoted, reported] = [gate(), gate()];
  let promotions = 0;
  async function failover(self: any, { apps }: any) {
    if (self.status?.note) return;
    promotions++;
    promoted.open();
    await reported.opened;
    await apps.editStatus(self, (draft: any) => (draft.status = { ...draft.status, note: 'pod-1' }));
  }
  const reconcile = () => promoted.opened.then(() => ready({}));
  await run([main({ reconcile }), beside('failover', { uses, reconcile: failover })]);
  await create(App, 'web', { spec: {} });
  await settles(App, 'web');
  reported.open();
  await expect.poll(async () => (await app()).status.note).toBe('pod-1');
  await patch(App, 'web', { spec: { value: '2' } });
  expect([(await settles(App, 'web')).status.note, promotions]).toEqual(['pod-1', 1]);
});

describe('a pass that edits its own resource', () => {
  const own = { apps: access(App, 'patch') };
  const label = (draft: any) => (draft.metadata.labels = { id: '7' });

  test('is not refused for the finalizer or the status that it has written', async () => {
    const { run, create, settles } = await site();
    let made = 0;
    async function reconcile(self: any, { apps }: any, pass: any) {
      if (self.metadata.labels) return;
      made++;
      await pass.writeStatus({ note: 'id-7' });
      await apps.edit(self, label);
    }
    await run([main({ uses: own, reconcile, finalize: nothing })]);
    await create(App, 'web', { spec: {} });
    const { metadata, status } = await settles(App, 'web');
    expect([made, metadata.labels, metadata.finalizers, status.note]).toEqual([
      1,
      { id: '7' },
      ['opkit.dev/apps'],
      'id-7',
    ]);
  });

  test('keeps the status that it returns, and is followed by a pass that sees the edit', async () => {
    const { run, create } = await site();
    const seen: unknown[] = [];
    async function reconcile(self: any, { apps }: any) {
      seen.push([self.metadata.labels?.id, self.status?.note]);
      await apps.edit(self, label);
      return { note: 'id-7' };
    }
    await run([main({ uses: own, reconcile })]);
    await create(App, 'web', { spec: {} });
    await expect.poll(() => seen.length).toBeGreaterThan(1);
    expect(seen.slice(0, 2)).toEqual([
      [undefined, undefined],
      ['7', 'id-7'],
    ]);
  });

  test("is still refused for someone else's change", async () => {
    const { run, create, patch, settles } = await site();
    const seen: string[] = [];
    async function reconcile(self: any, { apps }: any) {
      if (self.spec.value === '1') await patch(App, 'web', { spec: { value: '2' } });
      await apps.edit(self, label);
      seen.push(self.spec.value);
    }
    await run([main({ uses: own, reconcile, finalize: nothing })]);
    await create(App, 'web', { spec: {} });
    await settles(App, 'web');
    expect(new Set(seen)).toEqual(new Set(['2']));
  });
});

test('a label that each new object of one name needs is no fight', async () => {
  const { run, create, get, delete: remove } = await site();
  await create(App, 'web', { spec: {} });
  const label = async (_self: any, { maps }: any) => {
    const member = maps.get('member');
    if (member) await maps.edit(member, (draft: any) => (draft.metadata.labels = { role: 'primary' }));
  };
  const running = await run([main(), beside('failover', { uses, reconcile: label })]);
  for (let round = 0; round < 5; round++) {
    await create(ConfigMap, 'member');
    await expect.poll(async () => (await get(ConfigMap, 'member')).metadata.labels).toBeDefined();
    await remove(ConfigMap, 'member');
  }
  expect(running.logs.filter(({ reason }) => reason === 'Contested')).toEqual([]);
});

test('a shard gives a resource up only when the passes of all its controllers have ended', async () => {
  const { run, create, patch, app, settles } = await site();
  const { open, opened } = gate();
  let acting = false;
  const slow = beside('failover', { reconcile: () => ((acting = true), opened) });
  const running = await run([main(), slow], '--shard-ring=apps', '--shard-name=a');
  await create(App, 'web', { metadata: { labels: { [shardLabel('apps')]: 'a' } }, spec: {} });
  await settles(App, 'web');
  await expect.poll(() => acting).toBe(true);
  const turns = async () =>
    Number(
      /workqueue_work_duration_seconds_count\{name="app".*} (\d+)/.exec(
        await running.manager.metrics.text(),
      )![1],
    );
  const before = await turns();
  await patch(App, 'web', { metadata: { labels: { [drainLabel('apps')]: 'true' } } });
  await expect.poll(turns).toBeGreaterThan(before);
  expect(Object.keys((await app()).metadata.labels)).toHaveLength(2);
  open();
  await expect.poll(async () => (await app()).metadata.labels).toBeUndefined();
});

describe.each([
  ['a selector', 'copy=true'],
  ['a test', ({ labels }: any) => labels.copy === 'true'],
])('only, as %s', (_name, only) => {
  const metadata = { labels: { copy: 'true' } };
  const unlabelled = { metadata: { labels: { copy: null } } };

  test('what stops matching is finalized and loses its children, whenever and however it stops', async () => {
    const { namespace, run, path, create, get, patch, settles } = await site();
    const [rendered, finalized] = [new Set<string>(), new Set<string>()];
    const controller = main({
      only,
      owns: [ConfigMap],
      render(scope: any, { metadata: { name }, spec }: any) {
        rendered.add(name);
        if (name !== 'childless') new Manifest(scope, 'it', ConfigMap, { metadata: { name }, data: spec });
      },
      finalize(self: any, _uses: any, pass: any) {
        pass.requeueAfter(0);
        // It has to wait once.
        return finalized.size < finalized.add(self.metadata.name).size ? waiting('Cleaning') : undefined;
      },
    });
    const names = ['childless', 'down', 'replaced', 'up'];
    for (const name of names) await create(App, name, { metadata, spec: {} });
    const other = await create(App, 'other', { spec: {} });
    const running = await run([controller]);
    for (const name of names) await settles(App, name);
    expect((await get(ConfigMap, 'up')).data).toEqual({ value: '1' });
    const left = async (name: string) => [
      (await get(App, name)).metadata.finalizers,
      await get(ConfigMap, name),
    ];

    await patch(App, 'up', unlabelled);
    const { metadata: stored, ...replaced } = await get(App, 'replaced');
    const { name, resourceVersion } = stored;
    await plane.request('PUT', path(App, name), { ...replaced, metadata: { name, resourceVersion } });
    for (const each of ['up', 'replaced'])
      await expect.poll(() => left(each)).toEqual([undefined, undefined]);
    expect([...finalized].sort()).toEqual(['replaced', 'up']);

    await running.stop();
    for (const each of ['down', 'childless']) await patch(App, each, unlabelled);
    await run([controller]);
    for (const each of names) await expect.poll(() => left(each)).toEqual([undefined, undefined]);
    expect([[...rendered].sort(), [...finalized].sort()]).toEqual([names, names]);
    expect(await get(App, 'other')).toEqual(other);
    const asked = (await plane.auditLog()).filter(
      (each) => each.user === account.user && each.namespace === namespace,
    );
    expect(asked.filter((each) => each.name === 'other')).toEqual([]);
  });

  test("a Secret's data is given to its pass, and is in no cache, log, Event or record", async () => {
    const { run, create, patch, events } = await site();
    const seen = new Set<string>();
    const leaky = defineController(Secret, {
      only,
      reconcile({ data }, _uses, pass) {
        const password = Buffer.from(data!.password!, 'base64').toString();
        seen.add(password);
        pass.log.info({ data }, password);
        pass.event('Normal', 'Read', password);
        return waiting('Refused', `${password} is too weak`);
      },
    });
    const quiet = defineController(Secret, {
      name: 'quiet',
      writesStatus: false,
      only,
      reconcile: nothing,
      finalize: nothing,
    });
    const running = await run([leaky, quiet]);
    const records: unknown[] = [];
    const onPass = (record: unknown) => records.push(record);
    subscribe(passChannel, onPass);
    onTestFinished(() => void unsubscribe(passChannel, onPass));
    await create(Secret, 'login', { metadata, stringData: { password: 'hunter-one' } });
    await expect.poll(() => seen.size).toBe(1);
    await running.settled();
    await patch(Secret, 'login', { stringData: { password: 'hunter-two' } });
    await expect.poll(() => [...seen]).toEqual(['hunter-one', 'hunter-two']);
    await running.settled();
    await expect.poll(events).toContainEqual(expect.objectContaining({ message: '[redacted] is too weak' }));
    const cached = running.manager.cluster.caches.map(({ store }) => store.list({}));
    expect(records).not.toEqual([]);
    expect(JSON.stringify([cached, running.logs, await events(), records])).not.toMatch(/hunter|aHVudGVy/);
  });
});
