import {
  access,
  ConfigMap,
  defineController,
  defineKind,
  defineOperator,
  Namespace,
  ready,
  Secret,
  TerminalError,
  waiting,
  z,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { describe, expect, test } from 'vitest';
import { installOperator, startOperator, writesOf, type Account } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { group, readyOf, workspace } from '../fixtures.js';

const Task = defineKind({
  group,
  version: 'v1',
  kind: 'Task',
  spec: z.object({}),
  status: z.object({ note: z.string().optional() }),
});
const Tenant = defineKind({
  group,
  version: 'v1',
  kind: 'Tenant',
  scope: 'Cluster',
  spec: z.object({ refuse: z.boolean().default(false) }),
});

type Script = (self: any, uses: any, pass: any) => any;
/** What the Task controller does, by namespace, so that each test brings its own. */
const scripts = new Map<string, { reconcile: Script; finalize?: Script; status?: Script; passes: number }>();
const scriptOf = (self: any) => scripts.get(self.metadata.namespace)!;

const operator = defineOperator({
  name: 'tasks',
  controllers: [
    defineController(Task, {
      uses: { maps: access(ConfigMap, 'read', 'create', 'patch', 'delete'), secrets: access(Secret, 'read') },
      reconcile(self, uses, pass) {
        scriptOf(self).passes++;
        return scriptOf(self).reconcile(self, uses, pass);
      },
      finalize: (self, uses, pass) => scriptOf(self).finalize?.(self, uses, pass),
      status: (self, report, uses) => scriptOf(self).status?.(self, report, uses) ?? report.status,
    }),
    defineController(Tenant, {
      owns: [Namespace, ConfigMap],
      render(scope, { metadata: { name }, spec }) {
        if (spec.refuse) throw new TerminalError('Refused', 'as asked');
        new Manifest(scope, 'config', ConfigMap, { metadata: { name: 'tenant', namespace: name } });
        new Manifest(scope, 'namespace', Namespace, { metadata: { name } });
      },
    }),
  ],
});

const plane = usePlane({ audit: true });
let account: Account;
let running: Awaited<ReturnType<typeof startOperator>>;
plane.beforeAll(async () => {
  account = await installOperator(plane, operator);
  running = await startOperator(plane, operator, account);
});

async function task(reconcile: Script, more: { finalize?: Script; status?: Script } = {}) {
  const space = await workspace(plane);
  const script = { reconcile, ...more, passes: 0 };
  scripts.set(space.namespace, script);
  const start = async (reason?: string) => {
    await space.create(Task, 'job', { spec: {} });
    return space.settles(Task, 'job', reason);
  };
  const note = async () => (await space.get(Task, 'job')).status.note;
  return { ...space, script, start, note };
}

describe('what a pass reads is watched', () => {
  test('by name, from before it exists until after it is gone', async () => {
    const {
      start,
      create,
      patch,
      note,
      settles,
      script,
      delete: remove,
    } = await task((_self, { maps }) => {
      const map = maps.get('input');
      return map ? ready({ note: map.data.text }) : waiting('InputMissing');
    });
    await start('InputMissing');
    await create(ConfigMap, 'unrelated');
    await create(ConfigMap, 'input', { data: { text: 'one' } });
    await expect.poll(note).toBe('one');
    await patch(ConfigMap, 'input', { data: { text: 'two' } });
    await expect.poll(note).toBe('two');
    await remove(ConfigMap, 'input');
    await settles(Task, 'job', 'InputMissing');
    expect(script.passes).toBe(4);
  });

  test('as a list, for objects that enter or leave it', async () => {
    const { start, create, patch, note } = await task((_self, { maps }) =>
      ready({
        note: maps
          .list({ labelSelector: 'team=a' })
          .map((map: any) => map.metadata.name)
          .join(),
      }),
    );
    await start();
    for (const name of ['y', 'x']) await create(ConfigMap, name, { metadata: { labels: { team: 'a' } } });
    await expect.poll(note).toBe('x,y');
    await patch(ConfigMap, 'x', { metadata: { labels: { team: 'b' } } });
    await expect.poll(note).toBe('y');
  });
});

test('a handle has the calls of its verbs and no others', async () => {
  const { start } = await task((_self, { maps, secrets }) =>
    ready({ note: `${Object.keys(maps)} ${Object.keys(secrets)}` }),
  );
  expect((await start()).status.note).toBe('get,list,installed,create,edit,delete get,list,installed');
});

test('a handle refuses an object of another kind', async () => {
  const { start, script } = await task((self, { maps }) => maps.delete(self));
  const stored = await start('ReconcileError').finally(() => (script.reconcile = () => undefined));
  expect(readyOf(stored).message).toMatch(/^Task .* was given to the handle for ConfigMap/);
});

test('a pass reads its own writes at once, and they bring no other pass', async () => {
  const seen: unknown[] = [];
  const { start, script, namespace } = await task(async (_self, { maps }) => {
    await maps.create({ metadata: { name: 'made' }, data: { step: '1' } });
    seen.push(maps.get('made').data.step);
    await maps.edit(maps.get('made'), (draft: any) => (draft.data.step = '2'));
    await maps.edit(maps.get('made'), (draft: any) => (draft.data.step = '2'));
    seen.push(maps.get('made').data.step);
    await maps.delete(maps.get('made'));
    seen.push(maps.get('made'));
  });
  await start();
  await running.settled();
  expect(seen).toEqual(['1', '2', undefined]);
  expect(script.passes).toBe(1);
  const writes = (await writesOf(plane, account, namespace)).filter(
    ({ resource }) => resource === 'configmaps',
  );
  expect(writes.map(({ verb }) => verb)).toEqual(['create', 'patch', 'delete']);
});

test('an edit that loses a race is made again on the newer object', async () => {
  let raced = false;
  const { start, create, patch, get } = await task(async (_self, { maps }) => {
    const map = maps.get('shared');
    if (!map) return waiting('InputMissing');
    if (!raced) await patch(ConfigMap, 'shared', { data: { count: '10' } });
    raced = true;
    await maps.edit(map, (draft: any) => (draft.data.double = String(2 * Number(draft.data.count))));
  });
  await create(ConfigMap, 'shared', { data: { count: '1' } });
  await start();
  expect((await get(ConfigMap, 'shared')).data).toEqual({ count: '10', double: '20' });
});

test('requeueAfter brings more passes, and their Events are counted as one', async () => {
  const { start, script, events } = await task((_self, _uses, { requeueAfter, event }) => {
    event('Normal', 'Polled', 'nothing new');
    if (script.passes < 5) requeueAfter(20);
  });
  await start();
  await expect.poll(events).toMatchObject([{ reason: 'Polled', count: 5, involvedObject: { name: 'job' } }]);
  expect(script.passes).toBe(5);
});

test('an error is retried, and a terminal one is not', async () => {
  const flaky = await task(() => {
    if (flaky.script.passes < 4) throw new Error('not yet');
  });
  const hopeless = await task(() => {
    throw new TerminalError('Hopeless', 'give up');
  });
  await flaky.start();
  expect(readyOf(await hopeless.start('Hopeless'))).toMatchObject({ status: 'False', message: 'give up' });
  await running.settled();
  expect([flaky.script.passes, hopeless.script.passes]).toEqual([4, 1]);
});

test("an error or a log line that quotes a Secret's value does not pass it on", async () => {
  const { start, create, events, script } = await task(async (_self, { secrets }, pass) => {
    const secret = await secrets.get('login');
    if (!secret) return waiting('SecretMissing');
    const { password } = secret.data;
    pass.log.info({ secret }, `Signing in with ${atob(password)}`);
    throw new Error(`cannot sign in with ${atob(password)} (${password})`);
  });
  await create(Secret, 'login', { stringData: { password: 'open-sesame' } });
  const stored = await start('ReconcileError').finally(() => (script.reconcile = () => undefined));
  expect(readyOf(stored).message).toBe('cannot sign in with [redacted] ([redacted])');
  expect(running.logs.find(({ msg }) => msg === 'Signing in with [redacted]')).toMatchObject({
    secret: { metadata: { name: 'login' }, data: { password: '[redacted]' } },
  });
  await expect.poll(events).not.toEqual([]);
  expect(JSON.stringify([running.logs, await events()])).not.toMatch(
    new RegExp(`open-sesame|${btoa('open-sesame')}`),
  );
});

test('a finalizer is in place before any work, and holds the resource until the clean-up is done', async () => {
  const {
    start,
    get,
    create,
    settles,
    namespace,
    delete: remove,
  } = await task(
    async (self, { maps }) => {
      if (!maps.get('outside')) await maps.create({ metadata: { name: 'outside' } });
    },
    {
      async finalize(_self, { maps }) {
        if (maps.get('hold')) return waiting('Held');
        if (maps.get('outside')) await maps.delete(maps.get('outside'));
      },
    },
  );
  await create(ConfigMap, 'hold');
  expect((await start()).metadata.finalizers).toEqual(['opkit.dev/tasks']);
  await running.settled();
  expect((await writesOf(plane, account, namespace)).slice(0, 2)).toMatchObject([
    { resource: 'tasks', verb: 'patch' },
    { resource: 'configmaps' },
  ]);

  await remove(Task, 'job');
  await settles(Task, 'job', 'Held');
  await remove(ConfigMap, 'hold');
  await expect.poll(() => get(Task, 'job')).toBeUndefined();
  expect(await get(ConfigMap, 'outside')).toBeUndefined();
});

describe('status', () => {
  test("keeps another writer's conditions", async () => {
    const { start, patch, get, create, note } = await task((_self, { maps }) =>
      ready({ note: String(!!maps.get('poke')) }),
    );
    const { status } = await start();
    const theirs = { ...status.conditions[0], type: 'Audited' };
    await patch(Task, 'job/status', { status: { conditions: [...status.conditions, theirs] } });
    await create(ConfigMap, 'poke');
    await expect.poll(note).toBe('true');
    expect((await get(Task, 'job')).status.conditions).toEqual([status.conditions[0], theirs]);
  });

  test('that breaks its schema is reported, not dropped', async () => {
    const { start, script } = await task(() => ready({ nope: 1 } as never));
    const stored = await start('ReconcileError').finally(() => (script.reconcile = () => undefined));
    expect(readyOf(stored).message).toContain('status.nope');
  });

  test("can give the author's own reason for not being ready", async () => {
    const conditions = [{ type: 'Ready', status: 'False', reason: 'Warming' }];
    const { start } = await task(() => undefined, { status: () => ({ conditions }) });
    expect(readyOf(await start('Warming')).status).toBe('False');
  });
});

test('a cluster-scoped resource owns a namespace and what is in it, and gets Events', async () => {
  const { create, settles, patch, get } = await workspace(plane);
  const { metadata } = await create(Tenant, 'blue', { spec: {} });
  await settles(Tenant, 'blue');
  const map = await plane.request<any>('GET', '/api/v1/namespaces/blue/configmaps/tenant');
  for (const child of [map, await get(Namespace, 'blue')])
    expect(child.metadata.ownerReferences).toMatchObject([{ uid: metadata.uid }]);
  expect(
    (await writesOf(plane, account)).filter(({ code, namespace }) => namespace === 'blue' && code >= 400),
  ).toEqual([]);

  await patch(Tenant, 'blue', { spec: { refuse: true } });
  await expect
    .poll(async () => (await plane.request<any>('GET', '/api/v1/namespaces/default/events')).items)
    .toContainEqual(expect.objectContaining({ reason: 'Refused' }));
});
