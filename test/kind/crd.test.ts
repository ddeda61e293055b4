import { describe, expect, test } from 'vitest';
import { schema, z } from '../../src/index.js';
import { isCustomKind } from '../../src/kind/define.js';
import { ConfigMap } from '../../src/kube/built-in.js';
import { kindWith } from './kinds.js';

const versionOf = (kind: ReturnType<typeof kindWith>): any => kind.crd().spec.versions[0];
const rootOf = (spec: z.ZodType, more = {}) => versionOf(kindWith(spec, more)).schema.openAPIV3Schema;
const compiled = (field: z.ZodType) => rootOf(z.object({ field })).properties.spec.properties.field;
const int = { type: 'integer', format: 'int64' };
const text = { type: 'string' };
const named = z.object({ name: z.string() });

describe('a field', () => {
  test.each<[string, z.ZodType, object]>([
    ['lengths', z.string().min(1).max(9).max(5), { ...text, minLength: 1, maxLength: 5 }],
    ['an exact length', z.array(z.int()).length(2), { type: 'array', items: int, minItems: 2, maxItems: 2 }],
    [
      'two patterns',
      z.string().regex(/a/i).endsWith('.x'),
      { ...text, pattern: '(?i)a', allOf: [{ pattern: '\\.x$' }] },
    ],
    [
      'JavaScript escapes',
      z.string().regex(/^(?<n>\u00e9)\/[[?=]$/),
      { ...text, pattern: '^(\\x{00e9})/[\\[?=]$' },
    ],
    ['a format', z.email(), { ...text, format: 'email' }],
    [
      'open bounds',
      z.int().gt(0).lt(9),
      { ...int, minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: true },
    ],
    ['fractional bounds on whole numbers', z.int().gt(0.5).max(4.5), { ...int, minimum: 1, maximum: 4 }],
    ['a step', z.int().multipleOf(5), { ...int, multipleOf: 5 }],
    ['a numeric enum', z.enum({ A: 1, B: 2 }), { type: 'integer', enum: [1, 2] }],
    ['a nullable enum', z.enum(['a']).nullable(), { ...text, nullable: true, allOf: [{ enum: ['a'] }] }],
    [
      'documentation',
      z
        .string()
        .meta({ title: 'T', examples: ['e'] })
        .describe('D')
        .optional(),
      { ...text, title: 'T', example: 'e', description: 'D' },
    ],
    [
      'a sized map',
      schema.size(z.record(z.string(), z.int()), { max: 3 }),
      { type: 'object', additionalProperties: int, maxProperties: 3 },
    ],
    [
      'a map of anything',
      z.record(z.string(), z.unknown()),
      { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    ],
    [
      'an atomic list',
      schema.atomic(z.array(z.string()).default([])),
      { type: 'array', items: text, default: [], 'x-kubernetes-list-type': 'atomic' },
    ],
    [
      'a set',
      schema.set(z.array(z.string())).max(2),
      { type: 'array', items: text, maxItems: 2, 'x-kubernetes-list-type': 'set' },
    ],
  ])('keeps %s', (_, type, expected) => expect(compiled(type)).toEqual(expected));

  test('keeps its rules, in order, through extend and further checks', () => {
    const base = schema.rule(named, "self.name != ''", 'needs a name');
    const type = schema.rule(base.extend({ age: z.int() }), 'self.age > 0', {
      reason: 'FieldValueForbidden',
    });
    expect(compiled(type.optional())['x-kubernetes-validations']).toEqual([
      { rule: "self.name != ''", message: 'needs a name' },
      { rule: 'self.age > 0', reason: 'FieldValueForbidden' },
    ]);
    expect(compiled(named)).not.toHaveProperty('x-kubernetes-validations');
  });
});

describe('what a CRD cannot express', () => {
  const tree: z.ZodType = z.object({ children: z.array(z.lazy(() => tree)) });
  const endless = (): z.ZodType => z.object({ next: z.lazy(endless) });
  const words = z.array(z.string());
  let counter = 0;

  test.each<[z.ZodType, RegExp]>([
    [z.string().refine(Boolean), /field has a zod refinement.*schema\.rule/],
    [named.superRefine(() => {}), /field has a zod refinement/],
    [z.string().optional().refine(Boolean), /field has a zod refinement/],
    [z.array(z.string().transform(Number)), /field\[\*\] is a zod transform.*in the controller/],
    [z.string().trim(), /field rewrites its value.*pattern/],
    [z.coerce.number(), /field coerces/],
    [z.string().catch(''), /field is a zod catch.*\.default/],
    [z.date(), /field is a zod date.*z\.iso\.datetime/],
    [z.tuple([z.string()]), /field is a zod tuple/],
    [named.and(named), /field is a zod intersection.*extend/],
    [tree, /field\.children\[\*\] is recursive.*freeForm/],
    [endless(), /is recursive/],
    [z.string().regex(/^(?!x)/), /field has the pattern.*lookahead.*rewrite it/],
    [z.string().regex(/(?<=x)y/), /lookbehind/],
    [z.string().regex(/(a)\1/), /back references/],
    [z.string().regex(/a{1001}/), /RE2\) lacks some of it/],
    [z.httpUrl(), /field has URL options/],
    [z.jwt(), /field has the format jwt/],
    [
      z.int().min(5).default(1),
      /field has a default that breaks its own schema: spec\.field is 1; use at least 5/,
    ],
    [named.prefault({} as never), /spec\.field\.name is missing/],
    [z.int().default(() => counter++), /not constant/],
    [z.int().min(5).max(1), /nothing fits/],
    [z.number().multipleOf(0.5), /multiple of 0\.5.*smaller unit/],
    [z.record(z.string().max(3), z.int()), /field restricts its keys/],
    [schema.size(words, { max: 1 }), /field is a list.*\.max\(n\)/],
    [named.catchall(z.int()), /both named fields and a catchall/],
    [z.union([z.boolean(), z.string()]), /field is a union that a CRD cannot hold/],
    [z.union([z.number(), z.string()]), /z\.int\(\) with z\.string\(\)/],
    [z.union([named, z.object({ name: z.int() })]), /field\.name differs between the branches/],
    [z.union([named, z.object({ n: z.int().default(1) })]), /field\.n has a default in only some branches/],
    [z.union([schema.rule(named, 'true'), z.object({})]), /marker.*on a branch/],
    [z.union([schema.immutable(z.literal('a')), z.literal('b')]), /field is a union that/],
    [schema.mapList(z.array(named.partial()), 'name'), /field\[\*\]\.name is a key of its list/],
    [
      schema.rule(words, "self.all(w, w != '')"),
      /field is an unbounded list, and the rule .* walks it.*\.max\(n\)/,
    ],
    [schema.rule(z.object({ words }), "'a' in self.words"), /field\.words is an unbounded list/],
    [
      z.array(schema.rule(z.int(), 'self > 0')),
      /field is an unbounded list, and spec\.field\[\*\] has the rule/,
    ],
    [schema.rule(z.record(z.string(), z.int()), 'self.all(k, true)'), /unbounded map.*schema\.size/],
    [
      schema.rule(z.array(z.object({ words })).max(2), 'self.all(x, x.words.all(w, true))'),
      /field\[\*\]\.words is an unbounded list/,
    ],
    [schema.rule(words.max(99), "self.all(w, w.contains('a'))"), /field\[\*\] is an unbounded string/],
    [schema.rule(named, "self.nmae == ''"), /has no field nmae; use name/],
    [schema.rule(named, 'true &&\ntrue'), /no one-line message/],
    [z.array(schema.immutable(z.int())).max(2), /have no identity; use schema\.mapList/],
  ])('is refused with the path and the remedy: %#', (type, message) => {
    expect(() => compiled(type)).toThrow(message);
    expect(() => compiled(type)).toThrow(/^Kind Widget v1: spec\.field/);
  });

  test('a rule is read as CEL, not as text', () => {
    const type = z.object({ words, 'a-b': z.int(), short: z.array(named).max(2) });
    for (const rule of [
      "size(self.words) > 0 && 'self.words.all(' != ''",
      'self.a__dash__b > 0 // self.missing',
      'self.short.all(x, has(x.name)) && [{"k": 1}].all(x, x.k == 1)',
    ]) {
      expect(compiled(schema.rule(type, rule))['x-kubernetes-validations']).toEqual([{ rule }]);
    }
  });
});

describe('a kind', () => {
  test('reads its schema only when the CRD is wanted, and gives a fresh copy', () => {
    const broken = kindWith(z.object({ at: z.date() }));
    expect(isCustomKind(broken)).toBe(true);
    expect(isCustomKind(ConfigMap)).toBe(false);
    expect(() => broken.crd()).toThrow('spec.at');
    const kind = kindWith(named);
    versionOf(kind).schema.openAPIV3Schema.required.push('x');
    expect(versionOf(kind).schema.openAPIV3Schema.required).toEqual(['spec']);
  });

  test.each([
    ['Policy', 'policies'],
    ['Gateway', 'gateways'],
    ['Class', 'classes'],
    ['Patch', 'patches'],
  ])('%s has the plural %s', (kind, plural) => {
    expect(kindWith(named, { kind }).crd().metadata.name).toBe(`${plural}.test.example.com`);
  });

  test('defaults a spec that may be empty, unless a rule has a say', () => {
    const loose = named.partial();
    expect(rootOf(loose).properties.spec.default).toEqual({});
    expect(rootOf(schema.atLeastOneOf(loose, 'name')).required).toEqual(['spec']);
  });

  test('has just the columns it lists, then Age', () => {
    const spec = z.object({ n: z.int(), at: z.iso.datetime() });
    const columns = {
      N: 'spec.n',
      At: { path: 'spec.at', wide: true },
      Why: { condition: 'Ready', field: 'reason' },
    };
    expect(versionOf(kindWith(spec, { columns })).additionalPrinterColumns).toEqual([
      { name: 'N', type: 'integer', jsonPath: '.spec.n' },
      { name: 'At', type: 'date', jsonPath: '.spec.at', priority: 1 },
      { name: 'Why', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].reason' },
      { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    ]);
    expect(versionOf(kindWith(spec)).additionalPrinterColumns.map(({ name }: any) => name)).toEqual([
      'Ready',
      'Age',
    ]);
  });

  test.each([
    [{ group: 'nodots' }, 'group is "nodots"'],
    [{ group: 'x.k8s.io' }, 'which Kubernetes reserves'],
    [{ kind: 'widget' }, 'starting with a capital'],
    [{ version: '1.0' }, 'version is "1.0"'],
    [{ shortNames: ['W'] }, 'a short name is "W"'],
    [{ columns: { X: 'spec.x' } }, 'the column X names spec.x, which is not a field'],
    [{ scale: { spec: 'spec.name', status: 'status.n' } }, 'scale.spec names spec.name'],
    [{ status: named }, 'status.name is required'],
    [
      { status: z.object({ conditions: z.string().optional() }) },
      'status.conditions is one that every kind has',
    ],
  ])('is refused for %j', (props, message) => expect(() => kindWith(named, props).crd()).toThrow(message));
});
