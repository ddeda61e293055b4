// CRDs that the API server accepts and a code generator trips over, each with values that are valid for it.
import fc from 'fast-check';

interface Field {
  readonly schema: Record<string, unknown>;
  readonly value: fc.Arbitrary<unknown>;
}

const freeForm = { 'x-kubernetes-preserve-unknown-fields': true };
const kinds =
  'Record Object Construct ApiObject Api Date Array meter Meter my-kind HTTPRoute HttpRoute X X1 XSpec XProps';
const plainKeys = [
  ...'a b size tls config tlsConfig retry_limit clusterIP x-mode a.b build default y value'.split(' '),
];
const oddKeys = [
  ...`@type $ref retryLimit Size build_ 0o17 1 _ é a/b/c it's */ << constructor toString __proto__`.split(
    ' ',
  ),
  ...['api_version', 'props', 'object', 'description', 'enum', 'a b', '"\\\n'],
];
const choices = [
  'keep',
  'Keep',
  '',
  '<',
  '>=',
  '=',
  'a b',
  'a-b',
  'aB',
  'a_b',
  '*/',
  '0o17',
  'no',
  '1',
  'é',
  '"\n',
];

const key = fc.oneof(
  { arbitrary: fc.constantFrom(...plainKeys), weight: 6 },
  { arbitrary: fc.constantFrom(...oddKeys), weight: 1 },
);
const text = fc.constantFrom(...choices);
const entriesOf = (keys: fc.Arbitrary<string>, value: fc.Arbitrary<unknown>) =>
  fc.array(fc.tuple(keys, value), { maxLength: 3 }).map((entries) => Object.fromEntries(entries));
const anyObject = entriesOf(
  fc.constantFrom('limits', 'constructor', '__proto__', 'snake_case'),
  fc.constantFrom(null, 1, 'a', [null], { b: null }),
);
const enumOf = (type: string, values: fc.Arbitrary<unknown>) =>
  fc
    .uniqueArray(values, { minLength: 1, maxLength: 4 })
    .map((values): Field => ({ schema: { type, enum: values }, value: fc.constantFrom(...values) }));
const intOrString = { 'x-kubernetes-int-or-string': true };

const leaf = fc.oneof(
  fc.constantFrom<Field>(
    { schema: { type: 'string', description: 'Defaults to */ @internal' }, value: text },
    { schema: { type: 'string', default: '0o17', enum: null }, value: text },
    { schema: { type: 'integer', format: 'date-time' }, value: fc.nat() },
    { schema: { type: 'boolean', enum: [true] }, value: fc.constant(true) },
    { schema: { type: 'string', format: 'date-time' }, value: fc.constant('2020-01-02T03:04:05+02:00') },
    { schema: intOrString, value: fc.constantFrom(1, '1%') },
    {
      schema: { ...intOrString, anyOf: [{ type: 'integer' }, { type: 'string' }] },
      value: fc.constantFrom(0, ''),
    },
    { schema: { type: 'array', items: { type: 'string' }, enum: [['a'], []] }, value: fc.constant(['a']) },
    { schema: { type: 'object', ...freeForm, default: { '@a': null } }, value: anyObject },
    { schema: freeForm, value: fc.oneof(anyObject, text) },
  ),
  enumOf('string', text),
  enumOf('number', fc.constantFrom(0, 1, -1, 1.5, 15, 1e-7)),
);

function objectOf(field: fc.Arbitrary<Field>): fc.Arbitrary<Field> {
  const fields = fc.uniqueArray(fc.tuple(key, field, fc.boolean()), {
    selector: ([name]) => name,
    minLength: 1,
    maxLength: 4,
  });
  return fc.tuple(fields, fc.nat(6)).map(([fields, open]) => {
    const schema = {
      type: 'object',
      properties: Object.fromEntries(fields.map(([name, { schema }]) => [name, schema])),
      required: fields.filter(([, , required]) => required).map(([name]) => name),
      ...(open === 0 && freeForm),
    };
    const values = fields.map(([name, { schema, value }, required]) =>
      (required && !schema.default ? value : fc.option(value, { nil: undefined })).map((each) =>
        each === undefined ? [] : [[name, each]],
      ),
    );
    const extra = open === 0 ? [['un_named', { a: null }]] : [];
    return {
      schema,
      value: fc.tuple(...values).map((parts) => Object.fromEntries([...parts.flat(), ...extra])),
    };
  });
}

function fieldOf(depth: number): fc.Arbitrary<Field> {
  if (depth === 0) return leaf;
  const inner = fieldOf(depth - 1);
  return fc.oneof(
    { arbitrary: leaf, weight: 3 },
    { arbitrary: objectOf(inner), weight: 3 },
    inner.map(({ schema, value }) => ({
      schema: { type: 'array', items: schema },
      value: fc.array(value, { maxLength: 2 }),
    })),
    inner.map(({ schema, value }) => ({
      schema: { type: 'object', additionalProperties: schema },
      value: entriesOf(fc.constantFrom('a_b', '@c'), value),
    })),
    inner.map(({ schema, value }) =>
      schema.enum
        ? { schema, value }
        : { schema: { ...schema, nullable: true }, value: fc.option(value, { freq: 2 }) },
    ),
  );
}

const root = fc
  .tuple(objectOf(fieldOf(2)), objectOf(fieldOf(1)), fc.boolean())
  .map(([spec, rest, more]): Field => {
    const { schema, value } = more ? rest : { schema: { type: 'object' }, value: fc.constant({}) };
    return {
      schema: { ...schema, properties: { ...(schema as any).properties, spec: spec.schema } },
      value: fc.tuple(value, spec.value).map(([rest, spec]) => ({ ...(rest as object), spec })),
    };
  });

export interface Case {
  readonly apiVersion: string;
  readonly kind: string;
  readonly body: Record<string, unknown>;
}

/** Every awkward kind in one group, so that their names meet, and each alone in a group of its own. */
export function awkwardCrds(seed: number): { crds: any[]; cases: Case[] } {
  const places = kinds
    .split(' ')
    .flatMap((kind, index) => [
      { kind, group: 'all.example.com', names: ['v1'] },
      ...(index % 3 === seed % 3
        ? [{ kind, group: `g${index}.example.com`, names: ['v1', 'v1-a', 'v1a'] }]
        : []),
    ]);
  const cases: Case[] = [];
  const crds = places.map(({ kind, group, names }, index) => {
    const [{ schema, value }] = fc.sample(root, { seed: seed * 1000 + index, numRuns: 1, unbiased: true });
    for (const [at, body] of fc.sample(value, { seed, numRuns: 3, unbiased: true }).entries())
      cases.push({ apiVersion: `${group}/${names[at % names.length]}`, kind, body: body as Case['body'] });
    const versions = names.map((name) => ({
      name,
      served: true,
      storage: name === 'v1',
      schema: { openAPIV3Schema: schema },
    }));
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `p${index}s.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind, plural: `p${index}s`, singular: `p${index}` },
        versions,
      },
    };
  });
  return { crds, cases };
}
