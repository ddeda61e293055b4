// The example against a real PostgreSQL and a real API server.
import { join } from 'node:path';
import { checkController } from 'cdk8s-operator-kit/testing';
import { escapeIdentifier } from 'pg';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { bundle } from '../../../cli/bundle.js';
import { withSynth } from '../../../cli/project.js';
import { DatabaseUser, Server } from '../../../examples/postgres/kinds.js';
import { operator } from '../../../examples/postgres/operator.js';
import { roleName } from '../../../examples/postgres/roles.js';
import { readManifests } from '../../../src/manifests/read.js';
import { scratch } from '../../cli/support.js';
import { opkit } from '../../cli/preview/support.js';
import {
  installOperator,
  markReady,
  root,
  settles,
  spawnOperator,
  startOperator,
  type Account,
} from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { freePort, usePostgres } from './postgres.js';

const plane = usePlane({ controllerManager: false });
const postgres = usePostgres();
const project = join(import.meta.dirname, 'project');
let account: Account;
plane.beforeAll(async () => (account = await installOperator(plane, operator)));

const manifest = ({ apiVersion, kind }, name: string, spec = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  spec,
});

async function site() {
  const namespace = await plane.namespace();
  const at = (plural: string, name = '') =>
    `/${{ secrets: 'api/v1', events: 'api/v1', jobs: 'apis/batch/v1', deployments: 'apis/apps/v1' }[plural] ?? `apis/${Server.apiVersion}`}/namespaces/${namespace}/${plural}${name && `/${name}`}`;
  const get = (plural: string, name = '') => plane.request<any>('GET', at(plural, name));
  const role = (name: string) => roleName({ namespace, name });
  const password = async (name: string) =>
    Buffer.from((await get('secrets', name)).data.password, 'base64').toString();
  return {
    namespace,
    at,
    get,
    role,
    password,
    create: (name: string, spec = {}) =>
      plane.request('POST', at('databaseusers'), manifest(DatabaseUser, name, spec)),
    remove: (name: string) => plane.request('DELETE', at('databaseusers', name)),
    settles: (name: string, reason?: string) => settles(plane, at('databaseusers', name), reason),
    names: async () => (await get('databaseusers')).items.map(({ metadata }) => metadata.name),
    canLogIn: async (name: string) => postgres.canLogIn(role(name), await password(name)),
    /** In this process, with the URL as a flag. */
    async start(...more: string[]) {
      const args = [`--namespace=${namespace}`, `--postgres-url=${postgres.url}`, ...more];
      const running = await startOperator(plane, operator, account, { args });
      onTestFinished(async () => void (await running.stop()));
      return running;
    },
  };
}

const sessions = async (application: string) =>
  (await postgres.sql('SELECT * FROM pg_stat_activity WHERE application_name = $1', application)).length;
const listeners = async () =>
  (await postgres.sql("SELECT * FROM pg_stat_activity WHERE query = 'LISTEN roles' AND state = 'idle'"))
    .length;
const notify = (payload: string) => postgres.sql("SELECT pg_notify('roles', $1)", payload);

describe('a DatabaseUser', () => {
  test('gets a role that its Secret logs in to, is mended on a notification, and takes the role along', async () => {
    const here = await site();
    // A quote in the cluster's name must stay text, and the second name is too long for a role.
    const running = await here.start("--cluster-name=Bob's \\ cluster");
    await expect.poll(listeners).toBe(1);
    for (const name of ['shop.web', 'x'.repeat(80)]) {
      const role = here.role(name);
      await here.create(name, { connectionLimit: 3 });
      expect((await here.settles(name)).status).toMatchObject({ role, secret: name });
      expect(await here.canLogIn(name)).toBe(true);
      expect(postgres.log).toContain(`CREATE ROLE "${role}"`);
      expect(postgres.log).not.toContain(await here.password(name));

      await running.settled();
      const { metadata } = await here.get('databaseusers', name);
      await postgres.sql(`ALTER ROLE ${escapeIdentifier(role)} NOLOGIN CONNECTION LIMIT 99 PASSWORD 'other'`);
      expect(await here.canLogIn(name)).toBe(false);
      await notify(role);
      await expect.poll(() => here.canLogIn(name)).toBe(true);
      expect((await postgres.role(role)).rolconnlimit).toBe(3);
      await postgres.sql(`DROP ROLE ${escapeIdentifier(role)}`);
      await notify(role);
      await expect.poll(() => here.canLogIn(name)).toBe(true);
      expect((await here.get('databaseusers', name)).metadata.resourceVersion).toBe(metadata.resourceVersion);

      const typed = `it's "mine"; \\ $1 -- é`;
      await plane.request('PATCH', here.at('secrets', name), { stringData: { password: typed } });
      await expect.poll(() => postgres.canLogIn(role, typed)).toBe(true);

      await here.remove(name);
      await expect.poll(here.names).toEqual([]);
      expect(await postgres.role(role)).toBeUndefined();
    }
  });

  test("never changes or drops a role that is not its own, another cluster's included", async () => {
    const here = await site();
    const other = await here.start('--cluster-name=other');
    await here.create('theirs');
    await here.settles('theirs');
    await other.stop();
    await postgres.sql(`CREATE ROLE "${here.role('handmade')}" PASSWORD 'theirs'`);
    const roles = () => Promise.all(['theirs', 'handmade'].map((name) => postgres.role(here.role(name))));
    const before = await roles();

    await here.start();
    await here.create('handmade');
    for (const name of ['theirs', 'handmade']) {
      await here.settles(name, 'RoleTaken');
      await here.remove(name);
    }
    await expect.poll(here.names).toEqual([]);
    expect(await roles()).toEqual(before);
  });

  test('finds its role after a restore, and stays while that owns a table', async () => {
    const here = await site();
    const role = here.role('shop');
    const first = await here.start();
    await here.create('shop');
    await here.settles('shop');
    await first.stop();
    const [{ oid }, password] = [await postgres.role(role), await here.password('shop')];
    await plane.request('PATCH', here.at('databaseusers', 'shop'), { metadata: { finalizers: null } });
    await here.remove('shop');
    await here.create('shop');
    await here.start();
    await here.settles('shop');
    expect([(await postgres.role(role)).oid, await here.password('shop')]).toEqual([oid, password]);

    await postgres.sql(`CREATE TABLE orders (); ALTER TABLE orders OWNER TO "${role}"`);
    await here.remove('shop');
    await here.settles('shop', 'RoleInUse');
    await postgres.sql('ALTER TABLE orders OWNER TO postgres');
    await notify(role);
    await expect.poll(here.names).toEqual([]);
    expect(await postgres.role(role)).toBeUndefined();
  });

  test('passes checkController, which leaves no role behind', async () => {
    vi.stubEnv('POSTGRES_URL', postgres.url);
    onTestFinished(() => void vi.unstubAllEnvs());
    const resource = manifest(DatabaseUser, 'checked');
    const { crashes, explored } = await checkController(plane, {
      operator,
      resource,
      update: { spec: { connectionLimit: 2 } },
      explore: { steps: 1 },
    });
    expect(explored!.untried).toEqual([]);
    expect(crashes).toBeGreaterThanOrEqual(5);
    expect(postgres.log).toMatch(/ALTER ROLE "check-\w+.checked" .* CONNECTION LIMIT 2 /);
    expect(await postgres.sql("SELECT rolname FROM pg_roles WHERE rolname LIKE '%.checked'")).toEqual([]);
  });
});

test('a Server rolls out each image only after its migration', async () => {
  const here = await site();
  await here.start();
  const path = here.at('servers', 'shop');
  const image = async (plural: string) =>
    (await here.get(plural)).items[0]?.spec.template.spec.containers[0].image;
  const spec = { image: 'shop:1', migrate: ['migrate'], user: 'shop', host: 'db', database: 'shop' };
  await plane.request('POST', here.at('servers'), manifest(Server, 'shop', spec));
  await settles(plane, path, 'UserMissing');
  await here.create('shop');

  for (const [old, next] of [
    [undefined, 'shop:1'],
    ['shop:1', 'shop:2'],
  ]) {
    await plane.request('PATCH', path, { spec: { image: next } });
    await settles(plane, path, 'WaitingForStep');
    expect([await image('jobs'), await image('deployments')]).toEqual([next, old]);
    await markReady(plane, here.namespace);
    await expect.poll(() => image('deployments')).toBe(next);
    await markReady(plane, here.namespace);
    await settles(plane, path);
  }
});

// These start several processes, and sit out backoffs.
describe('the connection', { timeout: 480_000 }, () => {
  test('listens only on the leader, has its metric served, and is closed at shutdown', async () => {
    const here = await site();
    const metrics = `127.0.0.1:${await freePort()}`;
    const leader = await here.start(
      '--leader-elect',
      `--metrics-bind-address=${metrics}`,
      '--metrics-secure=false',
    );
    await expect.poll(listeners).toBe(1);
    const standby = await here.start('--leader-elect');
    await expect
      .poll(() => standby.manager.metrics.registry.metrics())
      .toContain('postgres_notifications_total');

    const heard = async () => (await notify(''), (await fetch(`http://${metrics}/metrics`)).text());
    await expect.poll(heard).toMatch(/^postgres_notifications_total [1-9]/m);
    expect(await listeners()).toBe(1);
    expect(await standby.manager.metrics.registry.metrics()).toMatch(/^postgres_notifications_total 0/m);

    await leader.stop();
    const taken = async () => (await notify(''), standby.manager.metrics.registry.metrics());
    await expect.poll(taken).toMatch(/^postgres_notifications_total [1-9]/m);
    await standby.stop();
    // Sooner than the pool would drop an idle connection by itself.
    await expect
      .poll(async () => (await listeners()) + (await sessions('postgres-example')), { timeout: 8000 })
      .toBe(0);
    expect(
      [...leader.logs, ...standby.logs].filter((line) => line.connection && line.level !== 'info'),
    ).toEqual([]);
  });

  test('as a process: the database is down at the start, restarts later, and kill -9 comes within a CREATE', async () => {
    const here = await site();
    const [program] = await bundle(project, scratch());
    const health = `127.0.0.1:${await freePort()}`;
    const args = [`--namespace=${here.namespace}`, `--health-probe-bind-address=${health}`];
    // As a Secret that was made from a file has it.
    const spawn = (url = `${postgres.url}\n`) =>
      spawnOperator(plane, program, account, { args, env: { POSTGRES_URL: url } });
    const probe = (path: string) => fetch(`http://${health}/${path}`).then((answer) => answer.text());

    const unset = await spawn('');
    expect(await unset.exited).toBe(1);
    expect(unset.logs.at(-1)?.msg).toBe('--postgres-url or POSTGRES_URL: one must be set');

    await postgres.stop();
    onTestFinished(postgres.start);
    const first = await spawn();
    await here.create('early');
    const failed = await here.settles('early', 'ReconcileError');
    expect(failed.status.conditions[0].message).toMatch(/^The connection roles is not open: .*ECONNREFUSED/);
    // Until the other controller's caches are filled, it names those too.
    await expect.poll(() => probe('readyz')).toBe('the connection roles is not open');
    expect(await probe('healthz')).toBe('ok');
    await postgres.start();
    await here.settles('early');
    await expect.poll(() => probe('readyz')).toBe('ok');

    // Nobody announces this, so only the pass that follows a new LISTEN can find it.
    await expect.poll(listeners).toBe(1);
    await postgres.sql(`ALTER ROLE "${here.role('early')}" NOLOGIN`);
    await postgres.stop();
    await expect.poll(() => probe('readyz')).toBe('the check postgres fails');
    await postgres.start();
    await expect.poll(() => here.canLogIn('early')).toBe(true);
    await expect.poll(() => probe('readyz')).toBe('ok');

    // The lock holds each pass between its CREATE ROLE and its COMMENT.
    const blocker = await postgres.connect();
    await blocker.query('BEGIN; LOCK pg_shdescription IN SHARE MODE');
    for (const name of ['kept', 'dropped']) await here.create(name);
    const blocked = async () => (await postgres.sql('SELECT * FROM pg_locks WHERE NOT granted')).length;
    await expect.poll(blocked).toBe(2);
    expect(await first.kill('SIGKILL')).toBeNull();
    await blocker.end();
    const password = await here.password('kept');
    await here.remove('dropped');

    const second = await spawn();
    await here.settles('kept');
    expect(await postgres.canLogIn(here.role('kept'), password)).toBe(true);
    await expect.poll(here.names).toEqual(['early', 'kept']);
    expect(await postgres.role(here.role('dropped'))).toBeUndefined();
    expect(await second.kill('SIGTERM')).toBe(0);

    const shown = JSON.stringify([
      first.logs,
      second.logs,
      failed,
      await here.get('events'),
      await here.get('databaseusers'),
    ]);
    expect(shown).toContain('ECONNREFUSED');
    for (const secret of [postgres.password, encodeURIComponent(postgres.password), password])
      expect(shown).not.toContain(secret);
  });

  test('gets its URL from a Secret in the chart', async () => {
    const entries = await withSynth(join(root, 'examples/postgres'), {}, (folder) => readManifests(folder));
    const deployment = entries.find(({ object }) => object.kind === 'Deployment')!.object as any;
    expect(deployment.spec.template.spec.containers[0].env).toContainEqual({
      name: 'POSTGRES_URL',
      valueFrom: { secretKeyRef: { name: 'postgres', key: 'url' } },
    });
  });

  test('is left alone by render and plan, unless they are told to act', async () => {
    const here = await site();
    const running = await here.start();
    await here.create('shop');
    await here.settles('shop');
    await running.stop();
    const role = here.role('shop');
    const options = { cwd: project, env: { POSTGRES_URL: postgres.url, KUBECONFIG: plane.kubeconfig } };
    const input = JSON.stringify(manifest(DatabaseUser, 'shop'));

    for (const command of [['render', '-f', '-'], ['plan']]) {
      const run = (...more: string[]) =>
        opkit([...command, '-n', here.namespace, ...more], { ...options, input });
      await postgres.sql(`ALTER ROLE "${role}" CONNECTION LIMIT 99`);
      const connections = () => postgres.log.match(/connection authorized: user=manager/g)!.length;
      const before = connections();
      expect(await run()).toMatchObject({ code: 0 });
      expect([(await postgres.role(role)).rolconnlimit, connections()]).toEqual([99, before]);

      expect(await run('--act')).toMatchObject({ code: 0 });
      expect((await postgres.role(role)).rolconnlimit).toBe(10);
      expect(await here.canLogIn('shop')).toBe(true);
    }
  });
});
