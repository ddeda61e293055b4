// Several controllers for one kind.
import {
  access,
  ConfigMap,
  defineController,
  defineOperator,
  Job,
  ready,
  waiting,
  type Controller,
} from 'cdk8s-operator-kit';
import { connect } from 'cdk8s-operator-kit/client';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { expect, onTestFinished, test } from 'vitest';
import { drainLabel, shardLabel } from '../../../src/controller/ring.js';
import { whyReport } from '../../cli/why/support.js';
import { installOperator, startOperator, type Account } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { readyOf, workspace } from '../fixtures.js';
import { App, job } from '../scripted.js';

const plane = usePlane({ controllerManager: false });
const nothing = () => undefined;
const main = (props: object = {}) => defineController(App, { reconcile: nothing, ...props });
const beside = (name: string, props: object = {}) =>
  defineController(App, { name, writesStatus: false, reconcile: nothing, ...props });
const operatorOf = (controllers: Controller[]) => defineOperator({ name: 'apps', controllers });
const uses = { apps: access(App, 'status'), maps: access(ConfigMap, 'read', 'patch') };

let account: Account;
plane.beforeAll(async () => {
  const widest = main({ owns: [ConfigMap, Job], render: nothing, uses });
  account = await installOperator(plane, operatorOf([widest]));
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
  await expect.poll(async () => (await app()).metadata.annotations?.['job.apps.opkit.dev/web']).toBeDefined();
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
