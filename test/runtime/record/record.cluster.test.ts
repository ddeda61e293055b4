import { once } from 'node:events';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ConfigMap, Secret } from 'cdk8s-operator-kit';
import { Agent, request } from 'undici';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { bundle } from '../../../cli/bundle.js';
import type { PassRecord } from '../../../src/runtime/record/types.js';
import { scratch } from '../../cli/support.js';
import { readyOf, workspace } from '../fixtures.js';
import { installOperator, spawnOperator, startOperator, type Account } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { bell, Note, operator } from './project/operators/operator.js';

const plane = usePlane({ controllerManager: false });
let account: Account;
plane.beforeAll(async () => (account = await installOperator(plane, operator)));

const password = 'hunter"2-secret';
const resource = 'notes.record.opkit.dev';

async function site(space?: Awaited<ReturnType<typeof workspace>>, secure = false) {
  space ??= await workspace(plane);
  const { namespace, path } = space;
  const args = [
    `--namespace=${namespace}`,
    '--metrics-bind-address=127.0.0.1:0',
    `--metrics-secure=${secure}`,
  ];
  // A pause of this process would be reported as a pass that blocks, among the warnings that the tests count.
  const running = await startOperator(plane, operator, account, { args, timing: { blockingMs: Infinity } });
  onTestFinished(async () => void (await running.stop()));
  await running.settled();
  const { url } = running.manager.endpoints.metrics!;
  const route = `${url}/passes?resource=${resource}&namespace=${namespace}&name=a`;
  const passes = async (): Promise<PassRecord[]> => ((await (await fetch(route)).json()) as any).passes;
  return {
    ...space,
    ...running,
    url,
    route,
    passes,
    last: async () => (await passes()).at(-1),
    edit: (kind: any, name: string, manager: string, patch: object) =>
      plane.request('PATCH', `${path(kind, name)}?fieldManager=${manager}`, patch),
  };
}

test('a pass says which object, which fields and whose, and what it wrote and why', async () => {
  const { namespace, create, edit, last, passes, logs, manager, delete: remove } = await site();
  const began = new Date(Date.now() - 1000).toISOString();
  const map = { kind: 'ConfigMap', namespace, name: 'a' };
  const self = { kind: 'Note', namespace, name: 'a' };
  await create(Note, 'a', { spec: { extra: true } });
  await expect.poll(last).toMatchObject({
    object: self,
    generation: 1,
    triggers: [{ type: 'resource', change: 'created' }],
    writes: [
      { verb: 'apply', why: 'missing' },
      { verb: 'apply', why: 'missing' },
      { verb: 'status', object: self },
    ],
    result: { state: 'ready' },
  });

  await edit(Note, 'a', 'alice', { spec: { text: 'new', extra: false } });
  await expect.poll(last).toMatchObject({
    triggers: [{ type: 'resource', fields: ['spec.extra', 'spec.text'], managers: ['alice'] }],
    writes: [
      { verb: 'apply', object: map, why: 'rendering changed', fields: expect.arrayContaining(['data.text']) },
      { verb: 'delete', object: { name: 'a-extra' }, why: 'no longer rendered' },
      { verb: 'status', fields: expect.arrayContaining(['status.observedGeneration']) },
    ],
  });

  await edit(ConfigMap, 'a', 'bob', { data: { text: 'mine' } });
  await expect.poll(last).toMatchObject({
    triggers: [{ type: 'child', object: map, change: 'updated', fields: ['data.text'], managers: ['bob'] }],
    writes: [{ why: 'drift', fields: ['data.text'] }],
  });

  await remove(ConfigMap, 'a');
  await expect.poll(last).toMatchObject({
    triggers: [{ type: 'child', object: map, change: 'deleted' }],
    writes: [{ object: map, why: 'missing' }],
  });

  bell.ring!({ namespace, name: 'a' });
  await expect.poll(last).toMatchObject({ triggers: [{ type: 'outside' }], writes: [] });

  const all = await passes();
  expect(new Set(all.map(({ id }) => id)).size).toBe(5);
  const times = [began, ...all.map(({ started }) => started), new Date().toISOString()];
  expect(times.map((time) => new Date(time).toISOString()).sort()).toEqual(times);
  expect(logs.filter(({ msg }) => msg === 'Pass finished')).toMatchObject(
    all.map(({ id, triggers, writes, durationMs }) => ({
      level: 'debug',
      reconcileID: id,
      triggers,
      writes,
      durationMs,
    })),
  );
  // Twice, as a scrape must not add to the counts.
  await manager.metrics.text();
  expect((await manager.metrics.text()).split('\n')).toEqual(
    expect.arrayContaining(
      Object.entries({ resource: 2, child: 2, outside: 1, timer: 0 }).map(
        ([trigger, count]) =>
          `opkit_reconcile_triggers_total{controller="note",trigger="${trigger}"} ${count}`,
      ),
    ),
  );

  await remove(Note, 'a');
  await expect.poll(passes).toEqual([]);
});

test('start-up, a timer and a schedule are told apart', async () => {
  const space = await workspace(plane);
  await space.create(Note, 'a', { spec: {} });
  const { passes, last, patch } = await site(space);
  expect((await passes()).map(({ triggers }) => triggers)).toEqual([[{ type: 'start' }]]);

  await patch(Note, 'a', { spec: { mode: 'timer' } });
  await expect.poll(last).toMatchObject({ triggers: [{ type: 'timer' }], result: { requeueMs: 50 } });

  // The clock stands just before the next minute. With fake timers, each poll would move it on.
  vi.setSystemTime(Math.ceil(Date.now() / 60_000) * 60_000 - 100);
  onTestFinished(() => void vi.useRealTimers());
  await patch(Note, 'a', { spec: { mode: 'schedule' } });
  await expect.poll(last).toMatchObject({ triggers: [{ type: 'schedule' }] });
});

test("an error keeps its causes, and no record has a Secret's value", async () => {
  // Before the operator starts, or its creation could be a trigger beside the edit.
  const space = await workspace(plane);
  await space.create(Secret, 'login', { stringData: { password: 'first-secret' } });
  const {
    namespace,
    create,
    edit,
    patch,
    settles,
    last,
    passes,
    logs,
    manager,
    events,
    delete: remove,
  } = await site(space);
  await create(Note, 'a', { spec: { secret: 'login' } });
  await settles(Note, 'a');
  await edit(Secret, 'login', 'vault', { stringData: { password } });
  await expect.poll(last).toMatchObject({
    triggers: [
      { type: 'dependency', object: { kind: 'Secret', namespace, name: 'login' }, managers: ['vault'] },
    ],
  });
  const told = 'connect ECONNREFUSED ::1; bad password "[redacted]"';
  const notReady = async () =>
    (await manager.metrics.text()).match(/^opkit_resources_not_ready.* [^0]\d*$/gm);

  await patch(Note, 'a', { spec: { mode: 'throw' } });
  expect(readyOf(await settles(Note, 'a', 'ReconcileError')).message).toBe(`Cannot sign in: ${told}`);
  await expect.poll(last).toMatchObject({ triggers: [{ type: 'retry' }], result: { state: 'failed' } });
  expect(logs.find(({ level }) => level === 'error')).toMatchObject({
    error: `Cannot sign in: ${told}`,
    stack: expect.stringMatching(/Caused by: Error: connect ECONNREFUSED ::1\n +at connect /),
  });

  await patch(Note, 'a', { spec: { mode: 'terminal' } });
  expect(readyOf(await settles(Note, 'a', 'Refused')).message).toBe(`It will not do: ${told}`);
  await expect.poll(notReady).toEqual(['opkit_resources_not_ready{controller="note",reason="Refused"} 1']);
  expect(await manager.metrics.text()).toMatch(
    /^opkit_resource_not_ready\{controller="note",namespace=".+",name=".+"\} 1$/m,
  );
  expect(JSON.stringify([logs, await passes(), await events()])).not.toMatch(
    new RegExp(`hunter|first-secret|${btoa(password)}`),
  );

  await remove(Note, 'a');
  await expect.poll(notReady).toBeNull();
});

test('a resource that keeps triggering itself is reported once, with the field', async () => {
  const { namespace, create, edit, get, settles, last, logs } = await site();
  await create(Note, 'a', { spec: { mode: 'clock' } });
  await settles(Note, 'a');
  // As a controller would that notes each version of the object.
  for (let round = 0; round < 7; round++) {
    const { at } = (await get(ConfigMap, 'a')).data;
    await edit(ConfigMap, 'a', 'reloader', { metadata: { annotations: { seen: at } } });
    await expect.poll(async () => (await get(ConfigMap, 'a')).data.at).not.toBe(at);
  }
  await expect
    .poll(last)
    .toMatchObject({ selfTriggering: [{ object: { kind: 'ConfigMap' }, fields: ['data.at'] }] });
  expect(logs.filter(({ level }) => level === 'warn').map(({ msg }) => msg)).toEqual([
    expect.stringContaining(
      `Note ${namespace}/a keeps triggering itself: each pass writes another value to data.at of ConfigMap a.`,
    ),
  ]);
});

test('the passes are served only to those who may read the metrics', async () => {
  const { namespace, create, settles, route, url } = await site(undefined, true);
  await create(Note, 'a', { spec: {} });
  await settles(Note, 'a');
  const dispatcher = new Agent({ connect: { rejectUnauthorized: false } });
  onTestFinished(() => dispatcher.close());
  const ask = async (token?: string, address = route) => {
    const { statusCode, body } = await request(address, {
      dispatcher,
      headers: token ? { authorization: `Bearer ${token}` } : {},
    });
    return `${statusCode} ${await body.text()}`;
  };
  const token = async () => (await plane.kubectl(['-n', namespace, 'create', 'token', 'default'])).trim();
  expect(await ask()).toBe('401 Unauthorized');
  expect(await ask(await token())).toBe('403 Forbidden');

  await plane.kubectl([
    'create',
    'clusterrolebinding',
    namespace,
    '--clusterrole=notes-metrics-reader',
    `--serviceaccount=${namespace}:default`,
  ]);
  const allowed = await token();
  await expect.poll(() => ask(allowed)).toMatch(/^200 \{"passes":\[\{"id"/);
  expect(await ask(allowed, `${route}nother`)).toBe('200 {"passes":[]}');
  expect(await ask(allowed, `${url}/passes?name=%`)).toMatch(/^400 Ask for \/passes\?resource=/);
});

describe('the built operator', () => {
  const project = join(import.meta.dirname, 'project');
  let built: Promise<string[]> | undefined;
  const noVariables = Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (name.startsWith('OTEL_') ? [[name, '']] : [])),
  );

  async function start(env: Record<string, string>, prepare?: (folder: string) => void) {
    const [program] = await (built ??= bundle(project, scratch()));
    const folder = scratch();
    cpSync(join(program!, '..'), folder, { recursive: true });
    prepare?.(folder);
    const space = await workspace(plane);
    await space.create(Secret, 'login', { stringData: { password } });
    const options = { args: [`--namespace=${space.namespace}`], env: { ...noVariables, ...env } };
    const running = await spawnOperator(plane, join(folder, 'manager.js'), account, options);
    onTestFinished(async () => void (await running.kill()));
    return { ...space, ...running, folder };
  }

  async function receiver(code = 200) {
    const received: { path?: string; headers: any; body: Buffer }[] = [];
    const server = createServer(async (incoming, response) => {
      received.push({ path: incoming.url, headers: incoming.headers, body: await buffer(incoming) });
      response.writeHead(code).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    return { received, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  }

  test("sends a trace for each pass, with the author's spans in it, and the last ones as it stops", async () => {
    const { received, url } = await receiver();
    const { create, settles, logs, kill } = await start({
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
      OTEL_EXPORTER_OTLP_HEADERS: 'x-team=blue',
      OTEL_RESOURCE_ATTRIBUTES: 'stage=test',
      OTEL_BSP_SCHEDULE_DELAY: '600000',
    });
    await create(Note, 'a', { spec: { secret: 'login' } });
    await create(Note, 'b', { spec: { secret: 'login', mode: 'terminal' } });
    await settles(Note, 'a');
    await settles(Note, 'b', 'Refused');
    expect(await kill('SIGTERM')).toBe(0);

    expect(received).toMatchObject([{ path: '/v1/traces', headers: { 'x-team': 'blue' } }]);
    const text = received[0]!.body.toString();
    expect(text).not.toContain('hunter');
    const [{ resource, scopeSpans }] = JSON.parse(text).resourceSpans;
    const attributes = (of: any) =>
      Object.fromEntries(of.attributes.map(({ key, value }: any) => [key, Object.values(value)[0]]));
    expect(attributes(resource)).toMatchObject({ 'service.name': 'notes', stage: 'test' });
    const spans = scopeSpans.flatMap((scope: any) => scope.spans);
    const lineage = (span: any): string =>
      span.parentSpanId
        ? `${lineage(spans.find(({ spanId }: any) => spanId === span.parentSpanId))} > ${span.name}`
        : span.name;
    const traceOf = (name: string) => {
      const { trace_id } = logs.find((line) => line.msg === 'Pass finished' && line.name === name)!;
      return spans.filter(({ traceId }: any) => traceId === trace_id);
    };
    expect(traceOf('a').map(lineage).sort()).toEqual([
      'pass note',
      'pass note > PUT',
      'pass note > reconcile',
      'pass note > reconcile > look up',
      'pass note > reconcile > look up > GET',
      'pass note > render',
      'pass note > synthesize',
      'pass note > write children',
      'pass note > write children > PATCH',
    ]);
    expect(attributes(traceOf('a').find(({ name }: any) => name === 'PATCH'))).toMatchObject({
      'url.path': expect.stringMatching(/\/configmaps\/a$/),
      'http.response.status_code': 201,
    });
    const failed = traceOf('b').find(({ parentSpanId }: any) => !parentSpanId);
    expect(failed.status).toEqual({ code: 2, message: expect.stringContaining('bad password "[redacted]"') });
    expect(attributes(failed)).toMatchObject({ 'opkit.name': 'b', 'opkit.reason': 'Refused' });
  });

  test('sends protobuf unless told otherwise, and works on while the receiver refuses', async () => {
    const { received, url } = await receiver(400);
    const { create, settles, logs } = await start({
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/own`,
      OTEL_BSP_SCHEDULE_DELAY: '50',
    });
    await create(Note, 'a', { spec: {} });
    await expect.poll(() => logs.map(({ msg }) => msg)).toContain('Cannot send traces');
    await settles(Note, 'a');
    expect(received[0]).toMatchObject({
      path: '/own',
      headers: { 'content-type': 'application/x-protobuf' },
    });
    expect(received[0]!.body.toString('hex')).toContain(logs.find(({ trace_id }) => trace_id)!.trace_id);
  });

  test('needs none of the SDK without the variables, and its stacks name the source', async () => {
    const { create, settles, logs, folder } = await start({}, (copy) =>
      rmSync(join(copy, 'open-telemetry.js')),
    );
    expect(readFileSync(join(folder, 'manager.js'), 'utf8')).not.toContain('OTEL_BSP_');
    await create(Note, 'a', { spec: { secret: 'login', mode: 'throw' } });
    await settles(Note, 'a', 'ReconcileError');
    const lines = readFileSync(join(project, 'operators/operator.ts'), 'utf8').split('\n');
    const placeOf = (code: string) => {
      const index = lines.findIndex((line) => line.includes(code));
      return `(operators/operator.ts:${index + 1}:${lines[index]!.indexOf(code) + 1})`;
    };
    await expect.poll(() => logs.find(({ level }) => level === 'error')).toBeDefined();
    const { stack } = logs.find(({ level }) => level === 'error')!;
    expect(stack).toContain(placeOf("new Error('Cannot sign in'"));
    expect(stack).toContain(placeOf('new AggregateError'));
    expect(JSON.stringify(logs)).not.toMatch(/trace_id|Tracing|manager\.js:/);
  });
});
