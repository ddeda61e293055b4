import { randomUUID } from 'node:crypto';
import { defineController, defineKind, Deployment, Job, ready, schema, z } from 'cdk8s-operator-kit';
import { runPass, variantsOf } from 'cdk8s-operator-kit/testing';
import { expect, test } from 'vitest';
import { add, Gadget, gadget, podTemplate, workloadSpec } from './gadget.js';

const kindOf = (shape: any) =>
  defineKind({ group: Gadget.group, version: 'v1', kind: 'Thing', spec: z.object(shape) });
const specsOf = (shape: any, spec = {}, options = {}) =>
  variantsOf(
    kindOf(shape),
    { metadata: { name: 'a' }, spec },
    { combinations: 0, skip: ['metadata.name'], ...options },
  ).map(({ spec }: any) => spec);
const valuesOf = (type: any, sample?: unknown) => specsOf({ a: type }, { a: sample }).map(({ a }) => a);

test.each([
  ['a number gets its bounds', z.int().min(-4).max(90), 7, [-4, 90, 0, 1, -1]],
  ['an enum gets each value', z.enum(['a', 'b', 'c']), 'a', ['b', 'c']],
  ['an optional field is removed', z.boolean().optional(), true, [false, undefined]],
  ['a text is empty, long and no DNS label', z.string().max(70), 'x', ['', 'a'.repeat(70), 'a.b', 'A_b']],
  ['a list is empty, longer and reordered', z.array(z.enum(['a', 'b'])), ['a'], [[], ['a', 'b'], ['b', 'a']]],
  [
    'a map gains and loses keys',
    z.record(z.string(), z.boolean()),
    { a: true },
    [{}, { b: true }, { a: false }],
  ],
  ['a text is a key that every object inherits', z.string(), 'x', ['constructor']],
  [
    'so is the key of a map',
    z.record(z.string(), z.boolean()),
    {},
    [{ constructor: true }, { toString: true }],
  ],
  [
    'a list has items whose names are easily made one',
    z.array(z.object({ name: z.string().max(3) })),
    [],
    [
      ['aaa', 'aab'],
      ['a', 'A'],
      ['a.b', 'a-b'],
    ].map((names) => names.map((name) => ({ name }))),
  ],
  ['a key has a prefix, as a label may', z.record(z.string(), z.boolean()), {}, [{ 'a.b/c': true }]],
  ['a nullable field is null, and also removed', z.enum(['a', 'b']).nullish(), 'a', ['b', null, undefined]],
  ['a duration is zero, and has several parts', schema.duration(), '5m', ['0s', '1h0.5m']],
  ['a URL has no host', z.url(), 'http://a', ['/a']],
  ['a network is IPv6', schema.format('cidr'), '10.0.0.0/8', ['fd00::/8']],
  ['a quantity has units, and none', schema.quantity(), '5Gi', ['1Gi', '500m', 0]],
])('%s', (_, type, sample, wanted) => expect(valuesOf(type, sample)).toEqual(expect.arrayContaining(wanted)));

test('a pattern that no usual text matches gets texts made from it', () => {
  const values = valuesOf(z.string().regex(/^[A-F]{3}-\d$/), 'AAA-0');
  expect(values.length).toBeGreaterThan(1);
  for (const value of values) expect(value).toMatch(/^[A-F]{3}-\d$/);
});

test('each branch of a union is tried with its own fields, and each member of a group alone', () => {
  const union = z.discriminatedUnion('type', [
    z.object({ type: z.literal('disk'), size: z.int().min(1).max(8) }),
    z.object({ type: z.literal('bucket'), region: z.enum(['north', 'south']).optional() }),
  ]);
  expect(valuesOf(union, { type: 'disk', size: 2 })).toEqual(
    expect.arrayContaining([
      { type: 'disk', size: 8 },
      { type: 'bucket', region: 'south' },
    ]),
  );
  const group = schema.exactlyOneOf(
    z.object({ x: z.boolean().optional(), y: z.boolean().optional() }),
    'x',
    'y',
  );
  expect(valuesOf(group, { x: true })).toContainEqual({ y: false });
});

test("the author's values replace all others, and a skipped field keeps the sample's", () => {
  const shape = {
    rules: z.array(z.object({ host: z.string(), secret: z.string(), port: z.int().optional() })),
  };
  const options = {
    values: { 'spec.rules[].host': ['b.example'] },
    skip: ['spec.rules[].secret'],
    combinations: 50,
  };
  const rules = specsOf(shape, { rules: [{ host: 'a.example', secret: 'tls' }] }, options).flatMap(
    ({ rules }) => rules,
  );
  expect(new Set(rules.map(({ host }) => host))).toEqual(new Set(['a.example', 'b.example']));
  expect(new Set(rules.map(({ secret }) => secret))).toEqual(new Set(['tls']));
  expect(rules.map(({ port }) => port)).toContain(0);
});

test("only the top of Kubernetes' own types is walked, but any field there can be given values", () => {
  const values = { 'spec.pod.spec.tolerations': [[{ operator: 'Exists' }]] };
  const specs = specsOf({ pod: schema.k8s('PodTemplateSpec').optional() }, {}, { values });
  expect(specs.length).toBeLessThan(100);
  expect(specs.map(({ pod }) => pod?.spec?.tolerations)).toContainEqual([{ operator: 'Exists' }]);
});

test('a seed always gives the same combinations, and another gives others', () => {
  const shape = { a: z.string().optional(), b: z.int().optional(), c: z.boolean().optional() };
  const [first, again, other] = [1, 1, 2].map((seed) => specsOf(shape, {}, { seed, combinations: 30 }));
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
  expect(first.some((spec) => Object.keys(spec).length === 3)).toBe(true);
});

test('runPass with settle takes each variant through its steps', async () => {
  const controller = defineController(Gadget, {
    owns: [Job, Deployment],
    render(scope, _self, _uses, pass) {
      add(scope, Job, 'g', { spec: { template: podTemplate() } });
      add(scope, Deployment, 'g', { spec: workloadSpec() });
      pass.order(...scope.node.children);
    },
  });
  const variants = variantsOf(Gadget, gadget);
  expect(variants.length).toBeGreaterThan(40);
  for (const resource of variants) {
    const { state, writes } = await runPass(controller, { resource, settle: true });
    expect([state, ...writes.filter((write) => write.startsWith('create'))]).toEqual([
      'ready',
      'create Job default/g',
      'create Deployment default/g',
    ]);
  }
});

test('runPass with settle rejects a controller that never comes to rest', async () => {
  const controller = defineController(Gadget, { reconcile: () => ready({ note: randomUUID() }) });
  await expect(runPass(controller, { resource: gadget, settle: true })).rejects.toThrow(
    'not at rest after 100 passes; the last wrote: update status of Gadget default/g',
  );
});
