import { expect, test } from 'vitest';
import { schema, z } from '../../src/index.js';
import { admit, admitStatus } from '../../src/kind/validate/admit.js';
import { deepFreeze } from '../../src/util/frozen.js';
import { kindWith } from './kinds.js';

function messages(field: z.ZodType, value: unknown, name = 'field') {
  const { issues } = admit(
    kindWith(z.object({ [name]: field })),
    { spec: { [name]: value } },
    { strict: true },
  );
  return issues.map(({ message }) => message);
}

const store = z.discriminatedUnion('type', [
  z.object({ type: z.literal('disk'), size: z.int() }),
  z.object({ type: z.literal('s3'), bucket: z.string() }),
]);
const either = schema.exactlyOneOf(z.object({ a: z.int(), b: z.int() }).partial(), 'a', 'b');

test.each<[z.ZodType, unknown, string]>([
  [z.int().min(6370).max(6380), 80, ' is 80; use 6370 to 6380'],
  [z.number().gt(0), 0, ' is 0; use more than 0'],
  [z.int(), '1', ' is "1"; use a whole number'],
  [z.int(), undefined, ' is missing; it is required'],
  [z.enum(['a', 'b']), 'c', ' is "c"; use "a" or "b"'],
  [z.string().max(3), 'x'.repeat(99), ' is 99 characters of text; use at most 3 characters'],
  [schema.quantity({ positive: true }), '0m', ' is "0m"; use a quantity above zero, such as 500m, 2 or 4Gi'],
  [schema.quantity(), 0.5, ' is 0.5; use a whole number, or put it in quotes'],
  [schema.set(z.array(z.int())), [1, 2, 1], '[2] repeats item 0; change or remove one'],
  [z.record(z.string(), z.int()), { 'a.b': true }, '["a.b"] is true; use a whole number'],
  [z.object({ size: z.int().optional() }), { szie: 1 }, '.szie is not a known field; use size'],
  [store, { type: 's3' }, '.bucket is missing; it is required'],
  [store, { type: 'disk', size: 1, bucket: 'b' }, '.bucket does not go with the fields beside it; remove it'],
  [store, { type: 'tape' }, '.type is "tape"; use "disk" or "s3"'],
  [either, { a: 1, b: 2 }, ' has a and b; keep only one'],
  [either, {}, ' has none of a and b; set one'],
])('a message gives the field, the cause and the remedy: %#', (type, value, message) => {
  expect(messages(type, value)).toEqual([`spec.field${message}`]);
});

test('a value that may be secret is never quoted', () => {
  const long = z.string().min(50);
  const secret = 'hunter2';
  const all = [
    ...messages(schema.sensitive(long), secret),
    ...messages(schema.sensitive(z.object({ list: z.array(long) })).optional(), { list: [secret] }),
    ...messages(z.union([z.int(), schema.sensitive(long)]), secret),
    ...messages(z.union([schema.sensitive(z.object({ a: long })), z.object({ b: long })]), { a: secret }),
    ...messages(schema.format('password').min(50), secret),
    ...messages(long, secret, 'adminPassword'),
    ...messages(long, `https://me:${secret}@example.com`),
  ];
  expect(all).toHaveLength(7);
  expect(all.join()).not.toContain(secret);
});

const kind = kindWith(
  z.object({ port: z.int().default(1), tls: z.object({ on: z.boolean().default(true) }).prefault({}) }),
  {
    status: z.object({ ready: z.int().min(0).default(0) }),
  },
);

test('defaults go into a copy, and an object that needs none is not copied', () => {
  const object = deepFreeze({ metadata: { name: 'a' }, spec: { port: null }, status: {} });
  const { value, issues } = admit(kind, object);
  expect(issues).toEqual([]);
  expect(value).toEqual({
    metadata: { name: 'a' },
    spec: { port: 1, tls: { on: true } },
    status: { ready: 0 },
  });
  expect(admit(kind, value).value).toBe(value);
  (value.spec as any).tls.on = false;
  expect(admit(kind, {}).value).toEqual({ spec: { port: 1, tls: { on: true } } });
});

test('a field from a newer CRD, or an old status, does not hold up a stored object', () => {
  const { value, issues } = admit(kind, { spec: { newer: 1 }, status: { ready: -1 } });
  expect(issues).toEqual([]);
  expect(value.spec).not.toHaveProperty('newer');
});

test('a status is refused for a bad value, and for a field that would be lost', () => {
  expect(admitStatus(kind, { observedGeneration: 2 })).toEqual({
    value: { observedGeneration: 2, ready: 0 },
    issues: [],
  });
  expect(admitStatus(kind, { ready: -1, extra: 1 }).issues.map(({ path }) => path)).toEqual([
    'status.extra',
    'status.ready',
  ]);
});

test("keys that are also Object's own are plain data", () => {
  const labelled = kindWith(z.object({ labels: z.record(z.string(), z.string()), n: z.int().default(1) }));
  const spec = JSON.parse('{"labels": {"__proto__": "a", "constructor": "b", "x": null}, "toString": 1}');
  const { value, issues } = admit(labelled, { spec }, { strict: true });
  expect(JSON.stringify(value.spec)).toBe('{"labels":{"__proto__":"a","constructor":"b"},"n":1}');
  expect(issues.map(({ path }) => path)).toEqual(['spec.toString']);
});
