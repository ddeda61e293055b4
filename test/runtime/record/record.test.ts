import fc from 'fast-check';
import { isDeepStrictEqual } from 'node:util';
import { describe, expect, test } from 'vitest';
import { Metrics } from '../../../src/runtime/manager/metrics.js';
import { changedPaths, fieldNames, managersOf } from '../../../src/runtime/record/changes.js';
import { describePass } from '../../../src/runtime/record/describe.js';
import { History } from '../../../src/runtime/record/history.js';
import { selfTriggering } from '../../../src/runtime/record/self-triggering.js';
import { tracingSettings } from '../../../src/runtime/record/start-tracing.js';
import { plain, withTrigger } from '../../../src/runtime/record/triggers.js';

const fields = (before: any, after: any) => fieldNames(changedPaths(before, after));
const web = { kind: 'Deployment', namespace: 'shop', name: 'web' };

describe('changed fields', () => {
  const pod = (image: string, cpu: string) => ({
    spec: { containers: [{ name: 'app', image, cpu }], args: [image] },
  });

  test('are named as people name them, without those that always change', () => {
    const before = { ...pod('a', '1'), metadata: { resourceVersion: '1', generation: 1 }, gone: {} };
    const after = {
      ...pod('b', '1'),
      metadata: { resourceVersion: '2', generation: 2, labels: { 'a.io/b': 'c' } },
    };
    expect(fields(before, after)).toEqual([
      'spec.containers[name=app].image',
      'spec.args[0]',
      'metadata.labels[a.io/b]',
      'gone',
    ]);
  });

  test('follow an item that has moved', () => {
    const env = (...names: string[]) => ({ env: names.map((name) => ({ name, value: name })) });
    expect(fields(env('a', 'b'), env('new', 'a', 'b'))).toEqual(['env[name=new]']);
    expect(fields(env('a', 'b'), env('b'))).toEqual(['env[name=a]']);
    expect(fields(env('a', 'b'), env('b', 'a'))).toEqual(['env']);
  });

  test('there are some exactly when the objects differ', () => {
    const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)));
    fc.assert(
      fc.property(json, json, (a, b) => {
        expect(fields({ spec: a }, { spec: b }).length > 0).toBe(!isDeepStrictEqual(a, b));
        expect(fields({ spec: a }, { spec: structuredClone(a) })).toEqual([]);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test('are few and short, whatever the object', () => {
    const wide = Object.fromEntries(
      Array.from({ length: 1000 }, (_, index) => [`${'k'.repeat(300)}${index}`, 1]),
    );
    expect(fields({}, wide).map((field) => field.length)).toEqual([...Array(10).fill(200), 1]);
    const deep = (leaf: number) => JSON.parse(`${'{"a":'.repeat(5000)}${leaf}${'}'.repeat(5000)}`);
    expect(fields(deep(1), deep(2))).toHaveLength(1);
  });

  test('are put down to their owner, and a removal to nobody', () => {
    const owning = (manager: string, time: string, field: string) => ({
      manager,
      time,
      fieldsV1: { 'f:spec': { 'f:containers': { 'k:{"name":"app"}': { [`f:${field}`]: {} } } } },
    });
    const maker = { manager: 'maker', time: '2040', fieldsV1: { 'f:spec': {} } };
    const entries = [maker, owning('helm', '2020', 'cpu'), owning('latest', '2030', 'image')];
    const by = (after: any) => managersOf(changedPaths(pod('a', '1') as any, after), entries);
    expect(by(pod('a', '2'))).toEqual(['helm']);
    expect(by({ spec: { ...pod('a', '1').spec, args: undefined } })).toEqual([]);
  });
});

test('triggers that wait together are merged by object, and a crowd hides no other type', () => {
  let pending = plain.start;
  const change = (name: string, field: string, manager: string) =>
    (pending = withTrigger(pending, {
      type: 'child',
      object: { ...web, name },
      change: 'updated',
      fields: [field],
      managers: [manager],
    }));
  change('web', 'spec.a', 'x');
  change('web', 'spec.b', 'y');
  expect(pending.triggers).toMatchObject([
    { type: 'start' },
    { fields: ['spec.a', 'spec.b'], managers: ['x', 'y'] },
  ]);
  for (let index = 0; index < 100; index++) change(`other-${index}`, 'status', 'x');
  pending = withTrigger(pending, { type: 'timer' });
  expect([pending.triggers.length, pending.moreTriggers, pending.triggers.at(-1)]).toEqual([
    21,
    82,
    { type: 'timer' },
  ]);
  expect(plain.start.triggers).toHaveLength(1);
});

test('the history stays small with 100,000 resources, and keeps those that are not ready', () => {
  const history = new History();
  for (let index = 0; index < 15; index++) history.add('broken', String(index), false);
  const keys = Array.from({ length: 100_000 }, (_, index) => `shop/web-${index}`);
  const held = () => keys.reduce((sum, key) => sum + history.of(key).join('').length, 0);
  const pass = 'x'.repeat(500);
  for (const key of keys) history.add(key, pass, true);
  expect(history.of('broken').join()).toBe('5,6,7,8,9,10,11,12,13,14');
  expect(history.of(keys.at(-1000)!)).toEqual([pass]);
  expect(held()).toBeLessThan(2 * 2 ** 20);
  for (const [index, key] of keys.entries()) history.add(key, pass, index % 2 === 0);
  expect(held()).toBeLessThan(4 * 2 ** 20);
});

describe('a resource is taken to trigger itself', () => {
  const echo = { type: 'child', object: web, fields: ['status.observedGeneration'], managers: ['kube'] };
  const self = { kind: 'Site', name: 'a' };
  function reported(triggers: object[], write: object = {}, gapMs = 1000) {
    const state = {};
    const writes = [{ verb: 'apply', object: web, why: 'rendering changed', fields: ['spec.at'], ...write }];
    const pass: any = { triggers, writes };
    return Array.from({ length: 8 }, (_, index) => selfTriggering(state, pass, 'us', index * gapMs)).some(
      Boolean,
    );
  }

  test("when a child's controller answers each write, or it keeps editing its own spec", () => {
    expect(reported([echo])).toBe(true);
    const own = { type: 'resource', object: self, fields: ['spec.at'], managers: ['us'] };
    expect(reported([own], { object: self, why: 'controller code' })).toBe(true);
  });

  test('but not when each write has a reason of its own', () => {
    expect(reported([echo, { type: 'resource', managers: ['kubectl'] }])).toBe(false);
    expect(reported([echo, { type: 'timer' }])).toBe(false);
    expect(reported([{ ...echo, type: 'dependency', object: { ...web, name: 'other' } }])).toBe(false);
    expect(reported([{ ...echo, fields: ['spec.at'] }], { why: 'controller code' })).toBe(false);
    expect(reported([echo], { why: 'drift' })).toBe(false);
    expect(reported([echo], {}, 60_000)).toBe(false);
  });
});

test('a pass is one line, whatever its message holds', () => {
  const pass: any = {
    object: { kind: 'Site', namespace: 'shop', name: 'a' },
    durationMs: 3.4,
    triggers: [{ type: 'child', object: web, change: 'deleted' }, { type: 'retry' }],
    writes: [{ verb: 'apply', object: web, why: 'missing', error: 'Forbidden' }],
    result: { state: 'failed', reason: 'ReconcileError', message: 'no\n\x1b[2Jway' },
  };
  expect(describePass(pass)).toBe(
    'Site shop/a: Deployment web deleted; retry -> apply Deployment web (missing) failed with Forbidden -> failed, ReconcileError: no [2Jway (3 ms)',
  );
});

test('reasons that are made from data give a bounded set of series', async () => {
  const metrics = new Metrics();
  const states = new Map<string, object>();
  const sample: any = { queue: { depth: 0, active: 0 }, triggers: {}, states };
  metrics.forController({ name: 'c', definition: {} } as any, 1, () => sample);
  for (const round of ['A', 'B']) {
    for (let index = 0; index < 200; index++) states.set(String(index), { unready: `${round}${index}` });
    const series = (await metrics.text()).match(/^opkit_resources_not_ready.*/gm)!;
    expect(series).toHaveLength(51);
    expect(series.reduce((sum, line) => sum + Number(line.split(' ')[1]), 0)).toBe(200);
  }
});

describe('the OTEL_ variables', () => {
  const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://collector:4318' };

  test.each([
    [{}, undefined],
    [{ OTEL_SERVICE_NAME: 'a', OTEL_EXPORTER_OTLP_ENDPOINT: ' ' }, undefined],
    [{ ...endpoint, OTEL_SDK_DISABLED: 'TRUE' }, undefined],
    [{ ...endpoint, OTEL_TRACES_EXPORTER: 'none' }, undefined],
    [endpoint, ['http/protobuf']],
    [
      { ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc', OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: 'http/json' },
      ['http/json'],
    ],
    [{ ...endpoint, OTEL_TRACES_EXPORTER: 'console, otlp' }, ['console', 'http/protobuf']],
  ])('%j give %j', (env, exporters) => expect(tracingSettings(env)?.exporters).toEqual(exporters));

  test.each([
    [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'collector:4318' }, 'OTEL_EXPORTER_OTLP_ENDPOINT is no URL'],
    [
      { ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' },
      'OTEL_EXPORTER_OTLP_PROTOCOL is "grpc"; use http/protobuf',
    ],
    [{ OTEL_TRACES_EXPORTER: 'zipkin' }, 'OTEL_TRACES_EXPORTER has "zipkin"'],
  ])('%j are refused', (env, message) => expect(() => tracingSettings(env)).toThrow(message));
});
