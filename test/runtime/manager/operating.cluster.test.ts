import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import {
  ConfigMap,
  defineController,
  defineKind,
  defineOperator,
  TerminalError,
  z,
} from 'cdk8s-operator-kit';
import { Agent, request } from 'undici';
import { describe, expect, onTestFinished, test } from 'vitest';
import { needProgram } from '../../support/needs.js';
import { installOperator, startOperator, type Account } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { group, Site, siteController, workspace } from '../fixtures.js';

const Chore = defineKind({
  group,
  version: 'v1',
  kind: 'Chore',
  spec: z.object({ fail: z.boolean().optional() }),
});
let gate = Promise.resolve();
let active = 0;
const operator = defineOperator({
  name: 'both',
  controllers: [
    siteController,
    defineController(Chore, {
      async reconcile({ spec }) {
        if (spec.fail) throw new TerminalError('Failed', 'as asked');
        active++;
        await gate;
        active--;
      },
    }),
  ],
});

const plane = usePlane();
let account: Account;
plane.beforeAll(async () => (account = await installOperator(plane, operator)));

async function start(args: string[], as = account) {
  // A pause of this process would be reported as a pass that blocks, among the warnings that the tests count.
  const running = await startOperator(plane, operator, as, { args, timing: { blockingMs: Infinity } });
  onTestFinished(async () => void (await running.stop()));
  return running;
}

test('--namespace works in just those, with only their Roles', async () => {
  const [a, b, outside] = [await workspace(plane), await workspace(plane), await workspace(plane)];
  const watchNamespaces = [a.namespace, b.namespace];
  const narrow = await installOperator(plane, operator, { name: 'narrow', watchNamespaces });
  for (const space of [outside, a, b]) await space.create(Site, 'web', { spec: {} });
  const running = await start(
    watchNamespaces.map((name) => `--namespace=${name}`),
    narrow,
  );
  for (const space of [a, b]) await space.settles(Site, 'web', 'Progressing');
  await running.settled();
  expect((await outside.get(Site, 'web')).status).toEqual({ observedGeneration: -1 });
  expect(running.logs.filter(({ level }) => level === 'warn' || level === 'error')).toEqual([]);
});

test('--selector takes only its share, and a resource that moves keeps its children', async () => {
  const { namespace, create, get, patch, settles } = await workspace(plane);
  const shard = (name: string) => start([`--namespace=${namespace}`, `--selector=shard=${name}`]);
  for (const name of ['a', 'b'])
    await create(Site, name, { metadata: { labels: { shard: name } }, spec: {} });
  const first = await shard('a');
  await settles(Site, 'a', 'Progressing');
  await first.settled();
  expect((await get(Site, 'b')).status).toEqual({ observedGeneration: -1 });

  const { uid } = (await get(ConfigMap, 'a')).metadata;
  await shard('b');
  await patch(Site, 'a', { metadata: { labels: { shard: 'b' } }, spec: { text: 'moved' } });
  await settles(Site, 'a', 'Progressing');
  expect(await get(ConfigMap, 'a')).toMatchObject({ metadata: { uid }, data: { text: 'moved' } });
});

test('--controllers picks the controllers, and --concurrency bounds their passes', async () => {
  const { namespace, create, get, settles } = await workspace(plane);
  let open!: () => void;
  gate = new Promise((resolve) => (open = resolve));
  await create(Site, 'web', { spec: {} });
  for (const name of ['a', 'b', 'c', 'd', 'e']) await create(Chore, name, { spec: {} });
  const running = await start([`--namespace=${namespace}`, '--controllers=chore', '--concurrency=3']);
  await expect.poll(() => running.manager.metrics.text()).toMatch(/^workqueue_depth\{.*\} 2$/m);
  expect(active).toBe(3);
  open();
  await settles(Chore, 'e');
  await running.settled();
  expect((await get(Site, 'web')).status).toEqual({ observedGeneration: -1 });
});

test('a log line names the controller, the object and the pass, and --log-level filters them', async () => {
  const { namespace, create, settles } = await workspace(plane);
  const running = await start([`--namespace=${namespace}`, '--log-level=warn']);
  await create(Site, 'web', { spec: {} });
  await settles(Site, 'web', 'Progressing');
  await create(Chore, 'bad', { spec: { fail: true } });
  await expect
    .poll(() => running.logs)
    .toMatchObject([
      {
        level: 'warn',
        controller: 'chore',
        namespace,
        name: 'bad',
        reconcileID: expect.stringMatching(/^[-\da-f]{36}$/),
      },
    ]);
});

describe('metrics', () => {
  const dispatcher = new Agent({ connect: { rejectUnauthorized: false } });
  async function scrape(url: string, token?: string) {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const { statusCode, body, headers: received } = await request(`${url}/metrics`, { dispatcher, headers });
    return { code: statusCode, text: await body.text(), type: received['content-type'] };
  }

  test("have controller-runtime's names and count what happened", async (context) => {
    const promtool = needProgram(context, 'promtool');
    const { namespace, create, settles } = await workspace(plane);
    const args = [`--namespace=${namespace}`, '--metrics-bind-address=:0', '--metrics-secure=false'];
    const running = await start([...args, '--leader-elect']);
    await create(Chore, 'good', { spec: {} });
    await create(Chore, 'bad', { spec: { fail: true } });
    await settles(Chore, 'good');
    await settles(Chore, 'bad', 'Failed');
    await running.settled();

    const { url } = running.manager.endpoints.metrics!;
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    const { text, type } = await scrape(url);
    expect(type).toContain('version=0.0.4');
    const [own, queue] = ['controller="chore"', 'name="chore",controller="chore"'];
    expect(text.split('\n')).toEqual(
      expect.arrayContaining([
        `controller_runtime_reconcile_total{${own},result="success"} 1`,
        `controller_runtime_reconcile_total{${own},result="error"} 1`,
        `controller_runtime_reconcile_errors_total{${own}} 1`,
        `controller_runtime_terminal_reconcile_errors_total{${own}} 1`,
        `controller_runtime_reconcile_time_seconds_count{${own}} 2`,
        `controller_runtime_max_concurrent_reconciles{${own}} 16`,
        `controller_runtime_active_workers{${own}} 0`,
        `workqueue_depth{${queue}} 0`,
        `workqueue_adds_total{${queue}} 2`,
        `workqueue_retries_total{${queue}} 0`,
        `workqueue_queue_duration_seconds_count{${queue}} 2`,
        `workqueue_work_duration_seconds_count{${queue}} 2`,
        'leader_election_master_status{name="both-leader"} 1',
        expect.stringContaining(
          `rest_client_requests_total{code="200",method="PUT",host="${new URL(plane.url).host}"}`,
        ),
        expect.stringMatching(/^process_resident_memory_bytes \d+/),
      ]),
    );

    // promtool exits with 1 for text that does not parse, and with 3 for mere advice on names.
    const check = promisify(execFile)(promtool, ['check', 'metrics']);
    check.child.stdin!.end(text);
    expect([0, 3]).toContain(
      await check.then(
        () => 0,
        (error) => error.code,
      ),
    );
  });

  test('are served over HTTPS, and only to a holder of the metrics-reader role', async () => {
    const { namespace } = await workspace(plane);
    const { url } = (await start([`--namespace=${namespace}`, '--metrics-bind-address=:0'])).manager.endpoints
      .metrics!;
    expect(url).toMatch(/^https:/);
    const token = (await plane.kubectl(['-n', namespace, 'create', 'token', 'default'])).trim();
    expect((await scrape(url)).code).toBe(401);
    expect((await scrape(url, 'made-up')).code).toBe(401);
    expect(await scrape(url, token)).toMatchObject({ code: 403, text: 'Forbidden' });

    const binding = ['--clusterrole=both-metrics-reader', `--serviceaccount=${namespace}:default`];
    await plane.kubectl(['create', 'clusterrolebinding', namespace, ...binding]);
    await expect
      .poll(() => scrape(url, token))
      .toMatchObject({ code: 200, text: expect.stringContaining('workqueue_depth') });
  });

  test('are off unless asked for, and a port that is taken is a clear error', async () => {
    const { namespace } = await workspace(plane);
    const { endpoints } = (await start([`--namespace=${namespace}`])).manager;
    expect(endpoints.metrics).toBeUndefined();
    await expect(start([`--metrics-bind-address=${new URL(endpoints.health!.url).host}`])).rejects.toThrow(
      /Cannot serve metrics: .*EADDRINUSE.*Choose another address/,
    );
  });
});
