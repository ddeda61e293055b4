// Judges a defaulted value as the API server would, CEL aside.
import { isRecord } from '../../util/json.js';
import { canonical, childPath, listed, NOTES, propertyOf, type Schema } from '../openapi.js';
import { withDefaults } from './defaults.js';
import { numberRemedy, outside, range, stringRemedy } from './scalar.js';

/** One thing wrong with an object. The message starts with the path. */
export interface Issue {
  readonly path: string;
  readonly message: string;
}

/** Where a value stands, and whether messages may quote it. */
interface Place {
  readonly path: string;
  readonly secret: boolean;
  readonly issues: Issue[];
}

const MAX_QUOTED = 60;
// A second guard, for authors who forget schema.sensitive().
const SECRET_NAME =
  /(password|passwd|passphrase|secret|token|credentials?|(api|access|private|secret)[-_]?key)$/i;
const URL_WITH_SECRET = /\/\/.*[@?]|:.*@/s;

const TYPES = {
  string: [(value) => typeof value === 'string', 'a string'],
  integer: [Number.isInteger, 'a whole number'],
  number: [Number.isFinite, 'a number'],
  boolean: [(value) => typeof value === 'boolean', 'true or false'],
  array: [Array.isArray, 'a list'],
  object: [isRecord, 'an object'],
} satisfies Record<string, [(value: unknown) => boolean, string]>;

function report({ path, issues }: Place, problem: string): void {
  issues.push({ path, message: `${path || 'the object'} ${problem}` });
}

function shown(value: unknown, secret: boolean): string {
  if (value === null) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'an object';
  if (secret) return 'not valid';
  if (typeof value !== 'string')
    return typeof value === 'bigint' || typeof value === 'number' ? String(value) : JSON.stringify(value);
  if (value.length > MAX_QUOTED) return `${[...value].length} characters of text`;
  return URL_WITH_SECRET.test(value) ? 'not valid' : JSON.stringify(value);
}

function inside(place: Place, key: string): Place {
  return { ...place, path: childPath(place.path, key), secret: place.secret || SECRET_NAME.test(key) };
}

function typeRemedy(schema: Schema, value: unknown): string | undefined {
  if (value === null && schema.nullable) return undefined;
  if (schema['x-kubernetes-int-or-string']) {
    if (typeof value === 'string' || Number.isInteger(value)) return undefined;
    return typeof value === 'number' ? 'a whole number, or put it in quotes' : 'a whole number or a string';
  }
  if (!schema.type) return undefined;
  const [test, expected] = TYPES[schema.type];
  return test(value) ? undefined : expected;
}

function remedy(schema: Schema, value: unknown): string | undefined {
  if (typeof value === 'bigint') return remedy(schema, Number(value));
  const wrongType = typeRemedy(schema, value);
  if (wrongType) return wrongType;
  if (schema.enum && !schema.enum.includes(value))
    return listed(schema.enum.map((item) => JSON.stringify(item)));
  if (typeof value === 'string') return stringRemedy(schema, value);
  return typeof value === 'number' ? numberRemedy(schema, value) : undefined;
}

function checkList(schema: Schema, list: unknown[], place: Place): void {
  if (outside(list.length, schema.minItems, schema.maxItems)) {
    report(
      place,
      `has ${list.length} item${list.length === 1 ? '' : 's'}; use ${range(schema.minItems, schema.maxItems)}`,
    );
  }
  const keys = schema['x-kubernetes-list-map-keys'];
  const unique = keys !== undefined || schema['x-kubernetes-list-type'] === 'set';
  const seen = new Map<string, number>();
  list.forEach((item, index) => {
    const here = { ...place, path: `${place.path}[${index}]` };
    if (schema.items) check(schema.items, item, here);
    if (!unique) return;
    const identity = canonical(keys && isRecord(item) ? keys.map((key) => item[key]) : item);
    const first = seen.get(identity);
    if (first === undefined) seen.set(identity, index);
    else
      report(
        here,
        `repeats ${keys ? `the ${listed(keys, 'and')} of ` : ''}item ${first}; change or remove one`,
      );
  });
}

function checkEmbedded({ apiVersion, kind, metadata }: Record<string, unknown>, place: Place): void {
  if (typeof apiVersion !== 'string' || !/^(?!$)[^/]*(\/[^/]*)?$/.test(apiVersion)) {
    report(inside(place, 'apiVersion'), 'is missing or malformed; use a version such as v1 or apps/v1');
  }
  if (typeof kind !== 'string' || !/^[a-z]([-a-z\d]{0,61}[a-z\d])?$/i.test(kind)) {
    report(inside(place, 'kind'), 'is missing or malformed; use a kind such as ConfigMap');
  }
  if (metadata !== undefined && metadata !== null && !isRecord(metadata)) {
    report(inside(place, 'metadata'), 'is not an object; use one with a name, labels and so on');
  }
}

function checkObject(schema: Schema, object: Record<string, unknown>, place: Place): void {
  const keys = Object.keys(object);
  if (outside(keys.length, schema.minProperties, schema.maxProperties)) {
    report(
      place,
      `has ${keys.length} key${keys.length === 1 ? '' : 's'}; use ${range(schema.minProperties, schema.maxProperties)}`,
    );
  }
  for (const key of schema.required ?? []) {
    if (!Object.hasOwn(object, key)) report(inside(place, key), 'is missing; it is required');
  }
  for (const key of keys) {
    const field = propertyOf(schema, key) ?? schema.additionalProperties;
    if (field) check(field, object[key], inside(place, key));
  }
  for (const { fields, min, max } of schema[NOTES]?.groups ?? []) {
    // CEL takes a null field as absent.
    const set = fields.filter((field) => Object.hasOwn(object, field) && object[field] !== null);
    if (set.length < min) report(place, `has none of ${listed(fields, 'and')}; set one`);
    if (set.length > max) report(place, `has ${listed(set, 'and')}; keep only one`);
  }
  // Only a union's branch has `not`, and it lists the fields of the other branches.
  for (const key of schema.not?.anyOf?.flatMap(({ required }) => required ?? []) ?? []) {
    if (Object.hasOwn(object, key))
      report(inside(place, key), 'does not go with the fields beside it; remove it');
  }
  if (schema['x-kubernetes-embedded-resource']) checkEmbedded(object, place);
}

function checkUnion(schema: Schema, object: Record<string, unknown>, place: Place): void {
  const branches = schema.oneOf ?? schema.anyOf;
  if (!branches) return;
  const results = branches.map((branch) => validate(branch, object, place.path, place.secret));
  const passed = results.filter((issues) => issues.length === 0).length;
  if (passed > 1 && schema.oneOf)
    report(place, 'fits more than one of its forms; set the fields of just one');
  if (passed > 0) return;
  // The author most likely meant the branch that the discriminator names, or else the nearest one.
  const tag = childPath(place.path, schema[NOTES]?.discriminator ?? '');
  const named = results.filter((issues) => issues.every(({ path }) => path !== tag));
  place.issues.push(...(named.sort((a, b) => a.length - b.length)[0] ?? []));
}

function check(schema: Schema, value: unknown, place: Place): void {
  if (schema[NOTES]?.sensitive || schema.format === 'password') place = { ...place, secret: true };
  const instead = remedy(schema, value);
  if (instead) return report(place, `is ${shown(value, place.secret)}; use ${instead}`);
  if (value === null) return;
  for (const part of schema.allOf ?? []) check(part, value, place);
  if (Array.isArray(value)) checkList(schema, value, place);
  if (isRecord(value)) {
    checkObject(schema, value, place);
    checkUnion(schema, value, place);
  }
}

/** All that is wrong with `value`, which must already have its defaults. */
export function validate(schema: Schema, value: unknown, path: string, secret = false): Issue[] {
  const issues: Issue[] = [];
  check(schema, value, { path, secret, issues });
  return issues;
}

/** `value` as the API server would store it, and why it would not. Unknown fields count if `strict`. */
export function judge(
  schema: Schema,
  input: unknown,
  path: string,
  strict: boolean,
): { value: unknown; issues: Issue[] } {
  const issues: Issue[] = [];
  const onUnknown = (field: string, parent: Schema): void => {
    const known = Object.keys(parent.properties ?? {});
    const advice = known.length > 0 ? `use ${listed(known)}` : 'remove it';
    issues.push({ path: field, message: `${field} is not a known field; ${advice}` });
  };
  const value = withDefaults(schema, input, path, strict ? onUnknown : undefined);
  return { value, issues: [...issues, ...validate(schema, value, path)] };
}
