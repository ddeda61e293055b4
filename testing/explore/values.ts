// The values that are tried for one field: plain ones first, then bounds and awkward ones.
import fc from 'fast-check';
import { canonical, childPath, NOTES, type Schema } from '../../src/kind/openapi.js';
import { withDefaults } from '../../src/kind/validate/defaults.js';
import { validate } from '../../src/kind/validate/validate.js';
import { isRecord } from '../../src/util/json.js';
import { arbitraryOf, type Samples } from '../arbitrary.js';

export interface ValueSource {
  /** The author's, which replace all others. */
  readonly values: Samples;
  readonly seed: number;
}

/** By a field's name. A controller that refused `a` there would never show what the fields beside it do. */
const likelyStrings: [RegExp, string[]][] = [
  [/(url|uri|endpoint)s?(\[\])?$/i, ['http://a.invalid', 'https://b.invalid:8443/b']],
  [/(schedule|cron)$/i, ['0 3 1 1 *', '30 4 2 1 *']],
  [/timezone$/i, ['Europe/Oslo', 'Etc/UTC']],
  [/image$/i, ['registry.invalid/a:1', 'registry.invalid/b:2']],
  [/(path|dir)$/i, ['/a', '/b']],
];
const plainStrings = ['a', 'b', 'c', '1Gi', '2Gi', '3Gi', '1h', '2h', '1.2.3', '1.3.0', 'YQ==', 'Yg=='];
/** A plain object that serves as a lookup table has these already. Most patterns allow the first. */
const inheritedKeys = ['constructor', 'toString'];
const awkwardStrings = ['', 'a.b', '0a', 'A_b', 'true', '10', 'a: "b" #$(c)\né', '500m', '1.5Gi'];
/** What a format allows beside its usual form. Random values have only that. */
const awkwardForms: Record<string, string[]> = {
  cidr: ['0.0.0.0/0', 'fd00::/8'],
  'date-time': ['1970-01-01T00:00:00Z', '2001-02-03T04:05:06.789+01:00'],
  duration: ['0s', '1h0.5m'],
  uri: ['/a', 'https://a:b@[::1]:8443/c?d=e#f'],
};
const awkwardKeys = ['a.b-c', ...inheritedKeys, 'a/b c', 'a.b/c', 'k'.repeat(63)];
// No label, and no name of an object, may be this long.
const unboundedLength = 254;
const maxLength = 65_536;
const maxItems = 16;
/** In steps, so that output which grows with a number shows before it fills the memory. Odd, as a quorum must be. */
const largeNumbers = [11, 101, 1001, 65_535, 1_000_001, 2 ** 31 - 1];

/** A bound this wide comes from the type, and not from the author. */
function declared(bound: number | undefined): number[] {
  return bound !== undefined && Math.abs(bound) < 2 ** 31 - 1 ? [bound] : [];
}

export function isUnion({ properties, oneOf, anyOf }: Schema): boolean {
  return !!properties && !!(oneOf ?? anyOf);
}

export function isValid(schema: Schema, value: unknown): boolean {
  return validate(schema, withDefaults(schema, value, ''), '').length === 0;
}

export function distinct<T>(values: readonly T[]): T[] {
  return [...new Map(values.map((value) => [canonical({ value }), value])).values()];
}

/** Random values, where the schema says enough for any of them to be fair. */
export function randomValues(schema: Schema, name: string, count: number, seed: number): unknown[] {
  const isBounded = declared(schema.minimum).length + declared(schema.maximum).length === 2;
  if (!isBounded && !(schema.type === 'string' && (schema.pattern ?? schema.format))) return [];
  try {
    return fc.sample(arbitraryOf(schema, name, {}), { numRuns: count, seed });
  } catch {
    // The field is then reported as not tried.
    return [];
  }
}

/** Where the author has not bounded a number on this side: ever wider values, up to its type's own limit. */
export function extremesOf(schema: Schema, side: 'minimum' | 'maximum'): number[] {
  const isNumber = schema.type === 'integer' || schema.type === 'number';
  if (!isNumber || declared(schema[side]).length > 0) return [];
  const sign = side === 'minimum' ? -1 : 1;
  const values = [...largeNumbers.map((size) => sign * size), schema[side] ?? sign * Number.MAX_SAFE_INTEGER];
  return values.filter((value) => isValid(schema, value));
}

function plainNumbers(schema: Schema): number[] {
  const step = schema.multipleOf ?? 1;
  const least = Math.ceil(Math.max(schema.minimum ?? 1, 1) / step) * step;
  const most = schema.maximum ?? 0;
  return [least + step, least + 2 * step, least, 0.5, most, most - step];
}

/** One for each branch of a union, and for each member of a group of which one must be set. */
function plainObjects(schema: Schema, name: string, source: ValueSource, index: number): object[] {
  const { properties = {}, required = [] } = schema;
  const groups = (schema[NOTES]?.groups ?? []).filter(({ min }) => min > 0);
  const choices = groups.flatMap(({ fields }) => fields.map((field): Schema => ({ required: [field] })));
  const branches = [...(schema.oneOf ?? schema.anyOf ?? []), ...choices];
  return (branches.length > 0 ? branches : [{}]).map((branch) => {
    const keys = [...required, ...(branch.required ?? [])];
    const entries = keys.map((key) => {
      const values = plainValues(
        { ...properties[key], ...branch.properties?.[key] },
        childPath(name, key),
        source,
      );
      return [key, values[index % values.length]] as const;
    });
    return Object.fromEntries(entries);
  });
}

function plainCandidates(schema: Schema, name: string, source: ValueSource): unknown[] {
  if (schema['x-kubernetes-int-or-string']) return [...(schema.pattern ? plainStrings : []), 2, 3];
  if (schema['x-kubernetes-embedded-resource'])
    return ['a', 'b'].map((a) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'a' },
      data: { a },
    }));
  switch (schema.type) {
    case 'boolean':
      return [true, false];
    case 'integer':
    case 'number':
      return plainNumbers(schema);
    case 'array': {
      const items = plainValues(schema.items ?? {}, `${name}[]`, source);
      const length = Math.max(schema.minItems ?? 1, 1);
      return items.map((_, start) => Array.from({ length }, (_, at) => items[(start + at) % items.length]));
    }
    case 'object': {
      if (schema.properties) return [0, 1, 2].flatMap((index) => plainObjects(schema, name, source, index));
      const keys = /\.(requests|limits)$/.test(name) ? ['memory', 'cpu'] : ['a', 'b', 'c'];
      const used = keys.slice(0, Math.max(schema.minProperties ?? 1, 1));
      const values = plainValues(schema.additionalProperties ?? {}, `${name}.*`, source);
      return values.map((value) => Object.fromEntries(used.map((key) => [key, value])));
    }
    default: {
      const likely = likelyStrings.find(([pattern]) => pattern.test(name))?.[1] ?? [];
      return [...likely, ...plainStrings].map((text) => text.padEnd(schema.minLength ?? 0, 'x'));
    }
  }
}

/** A few small values that differ from each other. */
export function plainValues(schema: Schema, name: string, source: ValueSource): readonly unknown[] {
  const listed = source.values[name] ?? schema.enum;
  if (listed) return listed;
  const valid = distinct(plainCandidates(schema, name, source).filter((value) => isValid(schema, value)));
  if (valid.length < 2) return distinct([...valid, ...randomValues(schema, name, 2, source.seed)]);
  return schema.properties ? valid : valid.slice(0, 3);
}

function longestText({ maxLength: most = unboundedLength }: Schema): string {
  return 'a'.repeat(Math.min(most, maxLength));
}

/** Pairs of items that become one name if that is cut short, put in lower case, or cleaned of dots. */
function lookalikes(schema: Schema, name: string, source: ValueSource): unknown[][] {
  if (source.values[name]) return [];
  const [item] = plainValues(schema, name, source);
  if (isRecord(item))
    return Object.keys(item).flatMap((key) =>
      lookalikes(schema.properties?.[key] ?? {}, childPath(name, key), source).map((pair) =>
        pair.map((value) => ({ ...item, [key]: value })),
      ),
    );
  if (schema.type !== 'string') return [];
  const long = longestText(schema);
  return [
    [long, `${long.slice(1)}b`],
    ['a', 'A'],
    ['a.b', 'a-b'],
  ];
}

function awkwardCandidates(schema: Schema, name: string, source: ValueSource): unknown[] {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = schema;
  const numbers = [
    0,
    ...declared(minimum).map((bound) => bound + Number(!!exclusiveMinimum)),
    ...declared(maximum).map((bound) => bound - Number(!!exclusiveMaximum)),
    ...[1, -1, 0.5, ...(declared(maximum).length > 0 ? [] : [10])],
  ];
  if (schema['x-kubernetes-int-or-string']) return [0, 1, '500m', '1.5Gi', '1e3', '10T', '50%'];
  switch (schema.type) {
    case 'integer':
    case 'number':
      return numbers;
    case 'string': {
      const long = ['a'.repeat(63), longestText(schema)];
      const forms = awkwardForms[schema.format ?? '']?.filter((form) => isValid(schema, form)) ?? [];
      const random = randomValues(schema, name, 2 - forms.length, source.seed);
      return [...awkwardStrings, inheritedKeys[0], ...long, ...forms, ...random];
    }
    case 'array': {
      const items = plainValues(schema.items ?? {}, `${name}[]`, source);
      const [first, second = first] = items;
      const length = Math.min(schema.maxItems ?? 3, maxItems);
      const full = Array.from({ length }, (_, at) => items[at % items.length]);
      const alike = lookalikes(schema.items ?? {}, `${name}[]`, source);
      return [[], [first, second], [second, first], [first, first], items.slice(0, length), full, ...alike];
    }
    case 'object': {
      if (!schema.additionalProperties) return [{}];
      const [first, second = first] = plainValues(schema.additionalProperties, `${name}.*`, source);
      return [{}, { a: first, b: second }, { b: first }, ...awkwardKeys.map((key) => ({ [key]: first }))];
    }
    default:
      return [];
  }
}

/** All that are tried. */
export function valuesOf(schema: Schema, name: string, source: ValueSource): readonly unknown[] {
  const plain = plainValues(schema, name, source);
  if (source.values[name]) return plain;
  const awkward = [
    ...(schema.enum ?? awkwardCandidates(schema, name, source)),
    ...(schema.nullable ? [null] : []),
  ];
  return distinct([
    ...(isUnion(schema) ? plain : plain.slice(0, 2)),
    ...awkward.filter((value) => isValid(schema, value)),
  ]);
}
