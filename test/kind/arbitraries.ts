// Random schemas, each with values that fall on both sides of its limits.
import fc from 'fast-check';
import { schema, z } from '../../src/index.js';
import { compile } from '../../src/kind/compile/compile.js';
import { completeSchema } from '../../src/kind/compile/complete.js';
import { judge } from '../../src/kind/validate/validate.js';

export interface Case {
  type: z.ZodType;
  values: fc.Arbitrary<unknown>;
}

const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const of = (type: z.ZodType, ...values: unknown[]): Case => ({ type, values: fc.constantFrom(...values) });

const junk = fc.constantFrom(null, null, '', 'x', 0, 1.5, true, [], [null], {}, { stray: 1 });

/** Mostly the case's own values, and now and then something of another type. */
const noisy = ({ values }: Case) =>
  fc.oneof({ arbitrary: values, weight: 12 }, { arbitrary: junk, weight: 1 });

const patterns = [
  /^[a-c]+$/,
  /b/,
  /^\w*$/,
  /^\S+$/,
  /^.{0,2}$/u,
  /^A/i,
  /\u00e9|a/,
  /^(?<x>a|b)/,
  /^[^\]/]*$/,
];

const strings = fc
  .record({
    min: maybe(fc.nat(1)),
    max: maybe(fc.integer({ min: 2, max: 4 })),
    regexes: fc.subarray(patterns, { maxLength: 1 }),
    prefix: fc.constantFrom(undefined, undefined, undefined, 'a'),
  })
  .map(({ min, max, regexes, prefix }): Case => {
    let type = z.string();
    if (min !== undefined) type = type.min(min);
    if (max !== undefined) type = type.max(max);
    for (const regex of regexes) type = type.regex(regex);
    if (prefix) type = type.startsWith(prefix);
    return { type, values: fc.string({ unit: fc.constantFrom(...'aaabbbcé😀 \n/'), maxLength: 4 }) };
  });

const numbers = fc
  .record({
    whole: fc.boolean(),
    min: maybe(fc.constantFrom(-2, -1.5, 0, 0.5, 1)),
    max: maybe(fc.constantFrom(4, 4.5, 6)),
    open: fc.tuple(fc.boolean(), fc.boolean()),
    step: fc.constantFrom(undefined, undefined, undefined, 2, 3),
  })
  .map(({ whole, min, max, open, step }): Case => {
    let type = whole ? z.int() : z.number();
    if (min !== undefined) type = open[0] ? type.gt(min) : type.gte(min);
    if (max !== undefined) type = open[1] ? type.lt(max) : type.lte(max);
    if (step) type = type.multipleOf(step);
    const halves = fc.integer({ min: -5, max: 13 }).map((n) => n / 2);
    return { type, values: fc.oneof(fc.integer({ min: -2, max: 7 }), whole ? fc.nat(4) : halves) };
  });

const quantities = ['1', 2, '500m', '4Gi', '1e3', '.5', '+1.', 0, '0.0', -1, '-1m', '1 Gi', '4GB', 0.5];
const condition = {
  type: 'A',
  status: 'True',
  reason: 'R',
  message: '',
  lastTransitionTime: '2030-01-01T00:00:00Z',
};

const ready = fc.constantFrom(
  of(z.boolean(), true, false),
  of(z.enum(['a', 'b']), 'a', 'b', 'a', 'c'),
  of(z.literal([1, 2]), 1, 2, 1, 3, 1.5),
  of(z.literal([0.5, 2.5]), 0.5, 2.5, 2),
  of(z.union([z.literal('a'), z.literal('b'), z.null()]), 'a', 'b', null, 'c'),
  of(z.int32(), 0, 2 ** 31 - 1, -(2 ** 31), 2 ** 31),
  of(z.uuid(), '123e4567-e89b-42d3-a456-426614174000', '123e4567e89b42d3a456426614174000'),
  of(z.iso.datetime(), '2030-01-31T12:00:00Z', '2030-01-31T12:00:00.5+01:00', '2030-02-30T12:00:00Z'),
  of(z.templateLiteral(['v', z.int()]), 'v1', 'v22', 'v'),
  of(z.unknown(), 1, 'a', { a: null, b: [null] }, [{}]),
  of(z.union([z.int().min(1), z.enum(['a.b', 'c'])]), 1, 'c', 'a.b', 0, 'axb'),
  of(z.partialRecord(z.enum(['a', 'b']), z.int()), {}, { a: 1 }, { a: 1, b: 2 }, { c: 1 }),
  of(schema.intOrString(), 1, 'a', '', 1.5),
  of(schema.quantity(), ...quantities),
  of(schema.quantity({ positive: true }), ...quantities),
  of(schema.duration(), '30s', '1h30m', '0', '1.5ms', '1d', '5'),
  of(schema.freeForm(), {}, { a: { b: null } }, { a: null, b: [1] }),
  of(
    schema.embedded(),
    { apiVersion: 'v1', kind: 'A', x: 1 },
    { apiVersion: 'a/b', kind: 'B' },
    { kind: 'A' },
  ),
  of(
    schema.resources(),
    { limits: { cpu: 1 } },
    { requests: { a: '1Gi', b: null } },
    { limits: { cpu: 'x' } },
  ),
  of(schema.labelSelector(), {}, { matchLabels: { a: 'b' } }, { matchExpressions: [{ key: 'a' }] }),
  of(schema.tolerations(), [], [{ operator: 'Exists' }], [{ effect: 'Never' }]),
  of(schema.secretKeyRef({ key: 'k' }), { name: 'a' }, { name: 'a', key: 'b' }, { name: 'A' }),
  of(schema.conditions(), [], [condition], [condition, condition]),
);

/** A value that fits, to serve as a default. Were our validator wrong here, the server would refuse the CRD. */
function fitting({ type, values }: Case, seed: number) {
  const compiled = compile(type, '');
  completeSchema(compiled);
  return fc
    .sample(values, { seed, numRuns: 8 })
    .find((value) => value !== null && judge(compiled, value, '', true).issues.length === 0);
}

function field(cases: fc.Arbitrary<Case>) {
  const presence = fc.constantFrom('required', 'optional', 'optional', 'default', 'default');
  return fc.tuple(cases, presence, fc.nat(3), fc.nat()).map(([inner, how, nulls, seed]): Case => {
    const base = nulls === 0 ? inner.type.nullable() : inner.type;
    const fallback = how === 'default' ? fitting(inner, seed) : undefined;
    const type =
      fallback !== undefined ? base.prefault(fallback) : how === 'required' ? base : base.optional();
    return { type, values: fc.option(noisy(inner), { nil: undefined, freq: how === 'required' ? 12 : 2 }) };
  });
}

export function objectOf(fields: Record<string, Case>, make: (shape: any) => z.ZodType = z.object): Case {
  const pick = (key: keyof Case) =>
    Object.fromEntries(Object.entries(fields).map(([name, each]) => [name, each[key]]));
  const stray = fc.constantFrom(...Array(15).fill(undefined), 1);
  const values = fc
    .record({ ...pick('values'), stray } as any)
    .map((value) => JSON.parse(JSON.stringify(value)));
  return { type: make(pick('type')), values };
}

function cases(depth: number): fc.Arbitrary<Case> {
  const leaves = fc.oneof(strings, numbers, ready, ready);
  if (depth === 0) return leaves;
  const inner = cases(depth - 1);
  const size = fc.record({ min: maybe(fc.nat(1)), max: maybe(fc.integer({ min: 2, max: 3 })) });
  const list = (item: Case, { min, max }: { min?: number; max?: number }) => {
    const type = z.array(item.type).min(min ?? 0);
    return { type: max ? type.max(max) : type, values: fc.array(noisy(item), { maxLength: 3 }) };
  };
  const present = ({ values, type }: Case): Case => ({ type, values: values.map((value) => value ?? null) });
  const entry = fc.oneof(inner, field(inner).map(present));
  const tagged = (tag: string, fields: Record<string, Case>) =>
    objectOf({ tag: of(z.literal(tag), tag), ...fields });
  const mixed = (type: z.ZodType, a: Case, b: Case): Case => ({
    type,
    values: fc.oneof(
      a.values,
      b.values,
      fc.tuple(a.values, b.values).map(([x, y]) => ({ ...(x as any), ...(y as any) })),
    ),
  });
  const optional = (each: Case): Case => ({ type: each.type.optional(), values: maybe(each.values) });
  return fc.oneof(
    leaves,
    fc
      .tuple(field(inner), field(inner), fc.boolean())
      .map(([a, b, loose]) => objectOf({ a, 'b.c': b }, loose ? z.looseObject : z.object)),
    fc.tuple(entry, size).map(([item, bounds]) => list(item, bounds)),
    fc
      .tuple(
        fc.oneof(
          strings,
          numbers,
          numbers.map((n) => objectOf({ n })),
        ),
        size,
      )
      .map(([item, bounds]) => {
        const { type, values } = list(item, bounds);
        return { type: schema.set(type), values };
      }),
    fc.tuple(strings, field(inner), size).map(([name, rest, bounds]) => {
      const port = of(z.int().default(1), undefined, 1, 2);
      const { type, values } = list(objectOf({ name, port, rest }), bounds);
      return { type: schema.mapList(type as any, 'name', 'port'), values };
    }),
    fc.tuple(entry, size).map(([value, bounds]) => ({
      type: schema.size(z.record(z.string(), value.type), bounds),
      values: fc.dictionary(fc.constantFrom('a', 'b/c', 'constructor'), noisy(value), {
        noNullPrototype: true,
      }),
    })),
    fc.tuple(inner, inner).map(([x, y]) => {
      const [a, b] = [tagged('a', { x }), tagged('b', { y: optional(y) })];
      return mixed(z.discriminatedUnion('tag', [a.type as any, b.type as any]), a, b);
    }),
    fc.tuple(inner, inner, fc.boolean()).map(([x, y, exclusive]) => {
      const [a, b] = [objectOf({ x: optional(x) }), objectOf({ y: optional(y) })];
      return mixed((exclusive ? z.xor : z.union)([a.type, b.type]), a, b);
    }),
  );
}

/** One field of a spec, up to three levels deep. */
export const fields = fc.integer({ min: 0, max: 2 }).chain((depth) => field(cases(depth)));
