// Controllers that do things in order, take long, or use more of the API than children.
import {
  access,
  ConfigMap,
  defineController,
  defineOperator,
  Deployment,
  externalKind,
  Job,
  progressing,
  ready,
  Secret,
} from 'cdk8s-operator-kit';
import { describe, expect, onTestFinished, test } from 'vitest';
import { awaitServed } from '../../../src/control-plane/fixtures.js';
import { widgets } from '../../apply/support.js';
import { installOperator, markReady, startOperator, writesOf } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { readyOf, workspace } from '../fixtures.js';
import { App, Extra, extraCrd, job, useScripts, workload, type Script } from '../scripted.js';

const plane = usePlane({ audit: true, controllerManager: false });
const site = useScripts(plane);

function gate() {
  let open!: () => void;
  return { opened: new Promise<void>((resolve) => (open = resolve)), open };
}

describe('steps', () => {
  const migrating = (acted: string[] = []): Script => ({
    render({ add, value, pass }) {
      add(ConfigMap, { metadata: { name: `config-${value}` } });
      pass.order(
        add(Job, job(`app:${value}`, {}, { name: `migrate-${value}` })),
        add(Deployment, workload({ image: `app:${value}` })),
      );
    },
    reconcile: ({ self }) => void acted.push(self.spec.value),
  });

  test('hold a child, and all pruning and acting, until the step before is ready', async () => {
    const acted: string[] = [];
    const { start, get, finish, reaches, change, restart } = await site(migrating(acted));
    const image = async () => (await get(Deployment, 'web'))?.spec.template.spec.containers[0].image;
    expect(readyOf(await start('WaitingForStep')).message).toMatch(
      /^Deployment \S+ waits for Job \S+migrate-1: it has not completed$/,
    );
    expect(await image()).toBeUndefined();
    await finish('migrate-1');
    await reaches('Progressing');

    await change('2', 'WaitingForStep');
    await restart();
    expect([await image(), new Set(acted)]).toEqual(['app:1', new Set(['1'])]);
    expect(await get(ConfigMap, 'config-1')).toBeDefined();
    await finish('migrate-2');
    const { metadata } = await reaches('Progressing');
    expect([await image(), await get(ConfigMap, 'config-1'), acted.at(-1)]).toEqual([
      'app:2',
      undefined,
      '2',
    ]);
    expect(Object.keys(metadata.annotations)).toEqual([
      'job.apps.opkit.dev/migrate-2',
      'jobs.opkit.dev/apps',
    ]);
  });

  test('stop at one that fails', async () => {
    const { start, get, finish, reaches } = await site(migrating());
    await start('WaitingForStep');
    await finish('migrate-1', 'Failed');
    expect(readyOf(await reaches('StepFailed')).message).toContain('migrate-1: as the test says');
    expect(await get(Deployment, 'web')).toBeUndefined();
  });

  test('that form a cycle are refused, also through the configuration that a workload uses', async () => {
    const { start, get } = await site({
      render: ({ add, pass }) =>
        pass.order(add(Deployment, workload({ envFrom: [{ secretRef: { name: 'web' } }] })), add(Secret)),
    });
    expect(readyOf(await start('InvalidChild')).message).toMatch(
      /cycle: \w+ \S+ waits for \w+ \S+ waits for /,
    );
    expect(await get(Deployment, 'web')).toBeUndefined();
  });
});

test('an author can say "not yet" and have the children applied, and leave one out of Ready', async () => {
  const { start, get, change, namespace } = await site({
    render({ add, value }) {
      add(Deployment, {
        metadata: { annotations: value === 'ignored' ? { 'opkit.dev/ready': 'ignore' } : {} },
        ...workload({ image: `app:${value}` }),
      });
      return value === '1' ? progressing('Warming', 'the cache is cold', { note: 'cold' }) : undefined;
    },
  });
  expect((await start('Warming')).status.note).toBe('cold');
  expect(await get(Deployment, 'web')).toBeDefined();
  await markReady(plane, namespace);
  await change('2', 'Progressing');
  await change('ignored');
});

test('status can be written in the middle of a pass, which leaves Ready alone', async () => {
  const { opened, open } = gate();
  const { start, get, patch, reaches } = await site({
    async reconcile({ self, pass }) {
      if (self.spec.value === '1') return;
      await pass.writeStatus({ note: 'copying' });
      await opened;
      return ready({ note: 'copied' });
    },
  });
  const { status } = await start();
  await patch(App, 'web', { spec: { value: '2' } });
  await expect.poll(async () => (await get(App, 'web')).status).toEqual({ ...status, note: 'copying' });
  open();
  expect((await reaches()).status.note).toBe('copied');
});

test('status that a pass has written outlasts its next write, also after an edit of the resource', async () => {
  const [edited, seen] = [gate(), gate()];
  let passes = 0;
  const { create, get, patch, condition, cached } = await site({
    async reconcile({ pass }) {
      if (passes++) return;
      await edited.opened;
      await pass.writeStatus({ note: 'backup-17' });
      await pass.writeStatus({ conditions: [{ type: 'Copying', status: 'True', reason: 'Started' }] });
      await seen.opened;
    },
  });
  onTestFinished(seen.open);
  await create(App, 'web', { spec: {} });
  await expect.poll(() => passes).toBe(1);
  await patch(App, 'web', { metadata: { labels: { team: 'a' } } });
  await expect.poll(() => cached()?.metadata.labels).toEqual({ team: 'a' });
  edited.open();
  await expect.poll(() => condition('Copying')).toBeDefined();
  expect((await get(App, 'web')).status.note).toBe('backup-17');
});

test('a condition that the controller stopped returning during a restart goes, and one of another stays', async () => {
  const degraded = { conditions: [{ type: 'Degraded', status: 'True', reason: 'OneDown' }] };
  const { start, get, patch, restart } = await site({
    reconcile: ({ self }) => ready(self.spec.value === '1' ? degraded : {}),
  });
  const { conditions } = (await start()).status;
  await restart(async () => {
    await patch(App, 'web/status', {
      status: { conditions: [...conditions, { ...conditions[0], type: 'Approved' }] },
    });
    await patch(App, 'web', { spec: { value: '2' } });
  });
  const { status } = await get(App, 'web');
  expect(status.conditions.map(({ type }: any) => type).sort()).toEqual(['Approved', 'Ready']);
  expect(status.opkit).toBeUndefined();
});

test('tasks that run side by side can each write status', async () => {
  let passes = 0;
  const { start } = await site({
    async reconcile({ pass }) {
      passes++;
      await Promise.all(['a', 'b', 'c'].map((note) => pass.writeStatus({ note })));
    },
  });
  expect([(await start()).status.note, passes]).toEqual(['c', 1]);
});

test('what reconcile said in status outlasts a pass in which it fails', async () => {
  const { start, change } = await site({
    render: () => ({}),
    reconcile({ self }) {
      if (self.spec.value === '2') throw new Error('the database is down');
      return ready({ note: 'acted' });
    },
  });
  await start();
  expect((await change('2', 'ReconcileError')).status.note).toBe('acted');
});

test('a paused resource says so, keeps its Ready, and is not worked on', async () => {
  const { start, get, patch, condition, ready, reaches, restart } = await site({
    render: ({ add, value }) => void add(ConfigMap, { data: { value } }),
  });
  const before = readyOf(await start());
  await patch(App, 'web', {
    metadata: { annotations: { 'opkit.dev/paused': 'true' } },
    spec: { value: '2' },
  });
  await expect.poll(() => condition('Paused')).toMatchObject({ status: 'True' });
  await restart();
  expect([await ready(), (await get(ConfigMap, 'web')).data.value]).toEqual([before, '1']);
  await patch(App, 'web', { metadata: { annotations: null } });
  await reaches();
  expect([await condition('Paused'), (await get(ConfigMap, 'web')).data.value]).toEqual([undefined, '2']);
});

describe('a pass that times out', () => {
  test('holds its resource, also against finalize, until it has returned', async () => {
    const { opened, open } = gate();
    const order: string[] = [];
    const finalize = () => void order.push('finalized');
    const script: Script = {
      reconcile: ({ self }) =>
        self.spec.value === '2' ? opened.then(() => void order.push('acted')) : undefined,
    };
    const {
      start,
      change,
      get,
      running,
      cached,
      delete: remove,
    } = await site(script, { timeoutMs: 3000, finalize });
    await start();
    expect(readyOf(await change('2', 'ReconcileError')).message).toContain('took longer than 3 s');
    await expect
      .poll(() => running().manager.metrics.text())
      .toContain('opkit_overdue_passes{controller="app"} 1');
    await remove(App, 'web');
    await expect.poll(() => cached()?.metadata.deletionTimestamp).toBeDefined();
    // Time for finalize to run too early.
    await new Promise((resolve) => setTimeout(resolve, 1000));
    open();
    await expect.poll(() => get(App, 'web')).toBeUndefined();
    expect(order).toEqual(['acted', 'finalized']);
  });

  test('and never returns lets go in the end', async () => {
    let passes = 0;
    const { start, running } = await site(
      { reconcile: () => (passes++ ? undefined : new Promise(() => undefined)) },
      { timeoutMs: 500 },
    );
    await start();
    expect(running().logs.map(({ msg }) => msg)).toContain(
      'A pass has never returned, and no longer holds its resource',
    );
  });
});

test('a scheduled time that fell while the operator was down is run once', async () => {
  const runs: string[] = [];
  // Half a year from now, so that it cannot come round during the test.
  const now = new Date();
  const fell = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - 6));
  const { start, patch, restart } = await site({
    reconcile({ pass }) {
      const { due, last } = pass.schedule(`0 0 1 ${fell.getUTCMonth() + 1} *`);
      if (due) runs.push(last.toISOString());
    },
  });
  await start();
  await restart(() =>
    patch(App, 'web', {
      metadata: { annotations: { 'schedule.opkit.dev/apps': '2020-01-01T00:00:00.000Z' } },
    }),
  );
  await restart();
  expect(runs).toEqual([fell.toISOString()]);
});

test('only the changes that the author picks bring a pass', async () => {
  let passes = 0;
  const { start, create, patch, get, settled } = await site({
    reconcile: ({ uses }) => ready({ note: `${++passes && uses.maps.get('watched')?.data.matters}` }),
  });
  await create(ConfigMap, 'watched', { data: { matters: 'a' } });
  await start();
  await expect.poll(async () => (await get(App, 'web')).status.note).toBe('a');
  await settled();
  const before = passes;
  await patch(ConfigMap, 'watched', { data: { heartbeat: '1' } });
  await settled();
  await patch(ConfigMap, 'watched', { data: { matters: 'b' } });
  await expect.poll(async () => (await get(App, 'web')).status.note).toBe('b');
  expect(passes).toBe(before + 1);
});

test('status, scale and extra rules work with the derived RBAC, and an edit of status is refused whole', async () => {
  const { start, create, get, change } = await site({
    async reconcile({ self, uses: { deployments }, pass }) {
      const app = deployments.get('theirs');
      if (self.spec.value === 'edit')
        await deployments.edit(app, (draft: any) =>
          Object.assign(draft, { spec: { ...draft.spec, paused: true }, status: { replicas: 9 } }),
        );
      await deployments.scale(
        await deployments.editStatus(app, (draft: any) => (draft.status.replicas = 2)),
        4,
      );
      const { kind } = await pass.request({
        path: `/api/v1/namespaces/${self.metadata.namespace}/serviceaccounts`,
      });
      return ready({ note: kind });
    },
  });
  await create(Deployment, 'theirs', workload());
  expect((await start()).status.note).toBe('ServiceAccountList');
  expect(readyOf(await change('edit', 'ReconcileError')).message).toContain('call editStatus');
  const { spec, status } = await get(Deployment, 'theirs');
  expect([spec.replicas, spec.paused, status.replicas]).toEqual([4, undefined, 2]);
});

test('scaling to the count that is there is no contest, wherever the CRD keeps it', async () => {
  const Pool = externalKind({ group: 'pool.example.com', version: 'v1', kind: 'Widget', plural: 'widgets' });
  const { crd } = widgets(Pool.group);
  const scale = { specReplicasPath: '.spec.instances', statusReplicasPath: '.status.instances' };
  Object.assign(crd.spec.versions[0]!, { subresources: { scale } });
  await plane.kubectl(['apply', '-f', '-'], { input: [crd] });
  await awaitServed(plane, [crd as any]);
  let passes = 0;
  const controller = defineController(App, {
    uses: { pools: access(Pool, 'read', 'scale') },
    async reconcile(_self, { pools }, pass) {
      if (++passes < 8) pass.requeueAfter(0);
      await pools.scale(pools.get('one')!, 3);
    },
  });
  const operator = defineOperator({ name: 'scaler', controllers: [controller] });
  const account = await installOperator(plane, operator);
  const { namespace, create, get } = await workspace(plane);
  await create(Pool, 'one', { spec: { instances: 1 } });
  await create(App, 'web', { spec: {} });
  const running = await startOperator(plane, operator, account, { args: [`--namespace=${namespace}`] });
  onTestFinished(async () => void (await running.stop()));
  await expect.poll(() => passes).toBeGreaterThanOrEqual(8);
  await expect.poll(async () => readyOf(await get(App, 'web')).reason).toBe('Reconciled');
  expect((await get(Pool, 'one')).spec).toEqual({ instances: 3 });
  expect(running.logs.filter(({ reason }) => reason === 'Contested')).toEqual([]);
});

test.each([
  [true, { phase: 'Running' }, /has no status.unknown, so the server drops it/],
  [false, undefined, /set "writesStatus"/],
])("an imported kind's status, with writesStatus: %s", async (writesStatus, stored, warning) => {
  await plane.kubectl(['apply', '-f', '-'], { input: [extraCrd()] });
  await awaitServed(plane, [extraCrd() as any]);
  let passes = 0;
  const controller = defineController(Extra, {
    writesStatus,
    reconcile(_self, _uses, pass) {
      if (++passes < 4) pass.requeueAfter(0);
      return ready({ phase: 'Running', unknown: 1 } as never);
    },
  });
  const operator = defineOperator({ name: `port-${writesStatus}`, controllers: [controller] });
  const account = await installOperator(plane, operator);
  const { namespace, create, get } = await workspace(plane);
  await create(Extra, 'one');
  const running = await startOperator(plane, operator, account, { args: [`--namespace=${namespace}`] });
  onTestFinished(async () => void (await running.stop()));
  await expect.poll(() => passes).toBe(4);
  await running.settled();
  expect((await get(Extra, 'one')).status).toEqual(stored);
  expect(running.logs.filter(({ msg }) => warning.test(msg))).toHaveLength(1);
  expect(await writesOf(plane, account, namespace)).toHaveLength(Number(writesStatus));
});
