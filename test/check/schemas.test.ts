import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pins, readPinned, UnreachableError } from '../../scripts/foreign-crds.js';
import { readObjects } from '../../src/check/baseline.js';
import { compareManifests } from '../../src/check/compare.js';
import { narrowings } from '../../src/check/limits.js';
import { schema, withVersion, z } from '../../src/index.js';
import { admit } from '../../src/kind/validate/admit.js';
import { fields } from '../kind/arbitraries.js';
import { kindWith } from '../kind/kinds.js';
import { need } from '../support/needs.js';

const lines = (before: any[], after: any[]) =>
  compareManifests(before, after).map(({ level, message }) => `${level}: ${message}`);
const withField = (f: z.ZodType) => kindWith(z.object({ id: z.string(), f }));
const changes = (before: z.ZodType, after: z.ZodType) =>
  lines([withField(before).crd()], [withField(after).crd()]);

const text = z.string();
const named = z.object({ name: text });
const disk = z.object({ type: z.literal('disk'), size: z.int().optional() });
const memory = z.object({ type: z.literal('memory') });
const s3 = z.object({ type: z.literal('s3'), bucket: text });
const union = (...options: any) => z.discriminatedUnion('type', options);

test.each<[z.ZodType, z.ZodType, string]>([
  [named.extend({ age: text.optional() }), named, '.age was removed'],
  [named, named.extend({ age: text }), '.age is new and required'],
  [text.optional(), text, ' is now required'],
  [z.int(), z.int().min(0), ' gained minimum 0'],
  [z.int().max(9), z.int().max(8), ' narrowed its maximum from 9 to 8'],
  [z.number().min(0), z.number().gt(0), ' narrowed its minimum from 0 to 0 (exclusive)'],
  [z.array(text.max(9)), z.array(text.max(8)), '[*] narrowed its maxLength from 9 to 8'],
  [z.record(text, z.int()), z.record(text, z.int().multipleOf(2)), '[*] must now be a multiple of 2'],
  [z.enum(['a', 'b']), z.enum(['a']), ' no longer allows "b"'],
  [z.enum(['a', 'b']).nullable(), z.enum(['a']).nullable(), ' no longer allows "b"'],
  [text, z.enum(['a']), ' now allows only "a"'],
  [text, text.regex(/a/), ' must now match a'],
  [text, z.email(), ' now has the format email'],
  [text.nullable(), text, ' can no longer be null'],
  [text, z.int(), ' changed type from string to integer'],
  [z.int(), schema.intOrString(), ' changed type from integer to int-or-string'],
  [z.array(text), schema.set(z.array(text)), ' changed from list type atomic to list type set'],
  [named, schema.atomic(named), ' changed from map type granular to map type atomic'],
  [named.loose(), named, ' no longer keeps fields that it does not name'],
  [named.loose(), named.extend({ age: z.int().optional() }).loose(), '.age changed type from any to integer'],
  [schema.freeForm(), schema.embedded(), ' must now be a whole Kubernetes object'],
  [text, schema.immutable(text), ' has a new rule: self == oldSelf'],
  [union(disk, memory), union(disk.required(), memory), ' no longer takes every form that it did (oneOf)'],
])('breaks: %#', (before, after, message) =>
  expect(changes(before, after)).toEqual([`breaking: spec.f${message}`]),
);

test.each<[string, z.ZodType, z.ZodType]>([
  ['a new optional field, with required ones inside', named, named.extend({ more: named.optional() })],
  ['a new field with a default', named, named.extend({ age: z.int().default(1) })],
  ['a field no longer required', text, text.optional()],
  ['wider bounds', z.int().min(1).max(5).multipleOf(4), z.int().min(0).multipleOf(2)],
  ['the same bound, spelled another way', z.int().min(1), z.int().gt(0)],
  ['a minimum that cannot bind', z.array(text), z.array(text).min(0)],
  ['a narrower format that its bounds fit', z.int().min(1).max(100), z.int32()],
  ['a longer enum', z.enum(['a']), z.enum(['b', 'a']).nullable()],
  ['a list type spelled out', z.array(text), schema.atomic(z.array(text))],
  ['another way to merge inside an atomic list', z.array(named), z.array(schema.atomic(named))],
  [
    'an object of one atomic list made atomic',
    z.object({ a: z.array(text) }),
    schema.atomic(z.object({ a: z.array(text) })),
  ],
  [
    'other words',
    schema.rule(text, "self != ''", 'a'),
    schema.rule(text, "self  != ''", 'b').describe('New.'),
  ],
  ['a new branch', union(disk, memory), union(disk, s3, memory)],
])('is safe: %s', (_, before, after) => expect(changes(before, after)).toEqual([]));

const needs = (...required: string[]) => ({ required });
const most = (name: string, maximum: number) => ({ allOf: [{ properties: { [name]: { maximum } } }] });
const either = { oneOf: [needs('a'), needs('b')] };
const lostForm = 'no longer takes every form that it did (oneOf)';

// The field `fresh` is only in the later schema.
test.each<[object, object, string?]>([
  [either, { oneOf: [...either.oneOf, needs('c')] }, lostForm],
  [either, { oneOf: [...either.oneOf, needs('fresh')] }],
  [{}, { allOf: [either] }, lostForm],
  [either, { allOf: [either] }],
  [{}, most('a', 5), 'has a new limit on a (allOf)'],
  [most('a', 5), most('a', 6)],
  [{}, most('fresh', 5)],
  [{}, { not: needs('a', 'b') }, 'now refuses {"required":["a","b"]}'],
  [{}, { not: needs('a', 'fresh') }],
])('unions as other projects write them: %j to %j', (before, after, message) => {
  const object = (names: string[], more: object) => ({
    type: 'object',
    properties: Object.fromEntries(names.map((name) => [name, { type: 'integer' }])),
    ...more,
  });
  const [old, next] = [object(['a', 'b', 'c'], before), object(['a', 'b', 'c', 'fresh'], after)];
  expect(narrowings(old as any, next as any)).toEqual(message ? [message] : []);
});

test('another default is a warning, and none at all can make a field required', () => {
  expect(changes(z.int().default(1), z.int().default(2))).toEqual([
    'warning: spec.f changed its default from 1 to 2',
  ]);
  expect(changes(z.int().default(1), z.int())).toContain('breaking: spec.f is now required');
});

test('when no break is reported, every value that was taken is still taken', () => {
  const cases = fc.sample(fields, { seed: 1, numRuns: 250 }).map(({ type, values }) => {
    const kind = withField(type);
    const specs = fc.sample(values, { seed: 1, numRuns: 20 }).map((f) => ({ spec: { id: 'a', f } }));
    const takes = (object: object) => admit(kind, object, { strict: true }).issues.length === 0;
    const crd = kind.crd();
    const { type: group } = crd.spec.versions[0]!.schema!.openAPIV3Schema!.properties!.spec!.properties!.f!;
    // An explicit null stands for "use the default", which is not a value that a cluster stores.
    const stored = specs.filter(takes).map((object) => admit(kind, object).value);
    return { crd, group, takes, stored };
  });
  let safe = 0;
  for (const before of cases) {
    expect(lines([before.crd], [before.crd])).toEqual([]);
    for (const after of cases.filter((each) => each !== before && each.group === before.group).slice(0, 20)) {
      if (lines([before.crd], [after.crd]).some((line) => line.startsWith('breaking'))) continue;
      safe++;
      expect(
        before.stored.filter((object) => !after.takes(object)),
        JSON.stringify([before.crd, after.crd]),
      ).toEqual([]);
    }
  }
  expect(safe).toBeGreaterThan(100);
});

const counted = { status: z.object({ n: z.int().optional() }) };
const base = (more = {}) => kindWith(z.object({ n: z.int() }), { ...counted, ...more });
const beta = (more = {}) =>
  withVersion(base(), {
    version: 'v1beta1',
    spec: z.object({}),
    toHub: () => ({}),
    fromHub: () => ({}),
    ...more,
  }).crd();

test.each<[object, object | undefined, string[]]>([
  [base().crd(), undefined, ['breaking: the kind Widget was removed']],
  [
    base().crd(),
    base({ scope: 'Cluster' }).crd(),
    ['breaking: the scope changed from Namespaced to Cluster'],
  ],
  [base({ shortNames: ['w'] }).crd(), base().crd(), ['breaking: "kubectl get w" no longer finds it']],
  [
    base({ scale: { spec: 'spec.n', status: 'status.n' } }).crd(),
    base().crd(),
    ['breaking: the scale subresource was removed'],
  ],
  [
    base({ selectableFields: ['spec.n'] }).crd(),
    base().crd(),
    ['breaking: spec.n can no longer be used in a field selector'],
  ],
  [beta(), base().crd(), ['breaking: the version was removed']],
  [beta(), beta({ served: false }), ['breaking: the version is no longer served']],
  [beta(), beta({ deprecated: true }), ['warning: the version is now deprecated']],
  [
    beta({ storage: true }),
    beta(),
    ['warning: this is no longer the stored version; run "opkit migrate" after the upgrade'],
  ],
  [
    { ...beta({ served: false }), status: { storedVersions: ['v1beta1', 'v1'] } },
    base().crd(),
    ['breaking: objects are stored in this version; keep it in the CRD until "opkit migrate" has run'],
  ],
  [base().crd(), beta(), []],
])('a change to the kind itself: %#', (before, after, expected) => {
  expect(lines([before], after ? [after] : [])).toEqual(expected);
});

test('a malformed CRD is refused by name', () => {
  const crd = base().crd();
  expect(() => lines([], [{ ...crd, spec: { ...crd.spec, versions: 'v1' } }])).toThrow(
    'CustomResourceDefinition widgets.test.example.com: spec.versions is "v1"; use a list',
  );
});

test('ECK 3.5.0 breaks 2.13.0 in three places, and going back loses kinds and fields', async (context) => {
  const read = async (name: 'eck-2.13.0' | 'eck-3.5.0') => {
    const content = await readPinned(pins[name]).catch((error) => {
      if (!(error instanceof UnreachableError)) throw error;
      need(context, false, `the CRDs of ${name}`);
    });
    return readObjects({ name, content: content! }, false);
  };
  const [old, next] = [await read('eck-2.13.0'), await read('eck-3.5.0')];
  // Its other changes are new fields, new kinds, a column, and lists that now spell out that they are atomic.
  expect(
    compareManifests(old, next).map(
      ({ level, subject, message }) => `${level} ${subject.split('.')[0]}: ${message}`,
    ),
  ).toEqual([
    'breaking elasticsearchautoscalers: spec.elasticsearchRef is now required',
    'breaking logstashes: spec.elasticsearchRefs[*].clusterName is now required',
    'breaking logstashes: spec.volumeClaimTemplates[*].status.conditions changed from list type atomic to list type map by type',
  ]);
  const back = lines(next, old);
  expect(back).toContain('breaking: spec.nodeSets[*].resources was removed');
  expect(back.filter((line) => /the kind \w+ was removed/.test(line))).toHaveLength(2);
  expect(back.filter((line) => /: (spec|status)\S+ was removed/.test(line))).toHaveLength(48);
});
