// The last pass over a compiled schema: it refuses what the API server would, in the author's terms, and
// adds the keywords that depend on a field's surroundings.
import { celName } from '../cel.js';
import { addKeywords } from '../mark.js';
import { canonical, childPath, NOTES, propertyOf, SchemaError, type Schema } from '../openapi.js';
import { judge } from '../validate/validate.js';
import { boundOf, checkRule, isCollection, isTransition } from './cel-check.js';

interface Place {
  readonly schema: Schema;
  readonly path: string;
}

/** An immutable field, by its path from some object above it. */
interface ImmutableField {
  readonly fields: readonly string[];
  readonly mode: 'always' | 'onceSet';
}

function isScalar(schema: Schema): boolean {
  return schema['x-kubernetes-int-or-string'] ?? !['object', 'array', undefined].includes(schema.type);
}

function completeList({ schema, path }: Place): void {
  const { items } = schema;
  if (items && (schema.minProperties ?? schema.maxProperties) !== undefined) {
    throw new SchemaError(path, 'is a list, which schema.size() does not bound; use .min(n) and .max(n)');
  }
  if (items && schema['x-kubernetes-map-type']) {
    // schema.atomic() cannot see through .default() to tell a list from an object.
    delete schema['x-kubernetes-map-type'];
    schema['x-kubernetes-list-type'] ??= 'atomic';
  }
  const listType = schema['x-kubernetes-list-type'];
  if (!listType || listType === 'atomic') return;
  if (!items)
    throw new SchemaError(path, `is marked as a ${listType} list, but is not a list; use z.array()`);
  if (items.nullable)
    throw new SchemaError(path, `is a ${listType} list, whose items cannot be null; remove .nullable()`);
  if (listType === 'set') {
    if (items.type === 'object') items['x-kubernetes-map-type'] = 'atomic';
    if ((items['x-kubernetes-list-type'] ?? 'atomic') === 'atomic') return;
    throw new SchemaError(
      path,
      'is a set of lists that are not atomic; remove the marker from the inner list',
    );
  }
  for (const key of schema['x-kubernetes-list-map-keys'] ?? []) {
    const field = propertyOf(items, key);
    if (
      !field ||
      !isScalar(field) ||
      field.nullable ||
      !(items.required?.includes(key) || field.default !== undefined)
    ) {
      throw new SchemaError(
        childPath(`${path}[*]`, key),
        'is a key of its list; make it a string, number or boolean that is required or has a default',
      );
    }
  }
}

function checkBounds({ schema, path }: Place): void {
  for (const [low, high] of [
    ['minimum', 'maximum'],
    ['minLength', 'maxLength'],
    ['minItems', 'maxItems'],
    ['minProperties', 'maxProperties'],
  ] as const) {
    if ((schema[low] ?? -Infinity) > (schema[high] ?? Infinity)) {
      throw new SchemaError(
        path,
        `has ${low} ${schema[low]} above ${high} ${schema[high]}, so nothing fits; swap them`,
      );
    }
  }
  for (const field of schema[NOTES]?.groups?.flatMap(({ fields }) => fields) ?? []) {
    if (celName(field) === undefined) {
      throw new SchemaError(
        childPath(path, field),
        'has a name that CEL cannot spell; rename it, or use z.union()',
      );
    }
  }
}

/**
 * To judge a whole number, the API server cuts the fraction off a limit: `minimum: 0.5` lets 0 in, and
 * `exclusiveMaximum` at 0.5 keeps it out. This restates such a limit so that it means what it says.
 */
function completeNumber({ schema, path }: Place): void {
  for (const { multipleOf = 1 } of [schema, ...(schema.allOf ?? [])]) {
    if (Number.isInteger(multipleOf) && multipleOf > 0) continue;
    throw new SchemaError(
      path,
      `is a multiple of ${multipleOf}, which the API server misjudges; count in a smaller unit, with a whole step`,
    );
  }
  for (const [side, exclusive, inward] of [
    ['minimum', 'exclusiveMinimum', 1],
    ['maximum', 'exclusiveMaximum', -1],
  ] as const) {
    const limit = schema[side];
    if (limit === undefined || Number.isInteger(limit)) continue;
    const cut = Math.trunc(limit) || 0;
    const cutIsOutside = (cut - limit) * inward < 0;
    if (schema.type !== 'number') {
      schema[side] = cutIsOutside ? cut + inward : cut;
      delete schema[exclusive];
    } else if (cutIsOutside && !schema[exclusive]) {
      (schema.allOf ??= []).push({ not: { minimum: cut, maximum: cut } });
    } else if (!cutIsOutside && schema[exclusive]) {
      schema[side] = limit * (1 - Number.EPSILON);
      delete schema[exclusive];
    }
  }
}

function checkRules(place: Place, collections: readonly Place[]): void {
  const { schema, path } = place;
  for (const { rule, message, messageExpression } of schema['x-kubernetes-validations'] ?? []) {
    if (!schema.type && !schema['x-kubernetes-int-or-string']) {
      throw new SchemaError(path, 'has a rule but no type, so CEL cannot read it; give it a type');
    }
    if (message === undefined ? rule.trim().includes('\n') : /^\s*$|[\r\n]/.test(message)) {
      throw new SchemaError(path, `has the rule "${rule}" with no one-line message; give it one`);
    }
    const count = collections.reduce(
      (total, each) => total * boundOf(each, `${path} has the rule "${rule}"`),
      1,
    );
    const unkeyed = collections.find(
      (each) => each.schema.items && each.schema['x-kubernetes-list-type'] !== 'map',
    );
    if (unkeyed && isTransition(rule)) {
      throw new SchemaError(
        path,
        `is compared with its old value, but the items of ${unkeyed.path} have no identity; use schema.mapList()`,
      );
    }
    checkRule(rule, { ...place, count });
    if (messageExpression) checkRule(messageExpression, { ...place, count });
  }
}

function completeDefault({ schema, path }: Place): void {
  if (schema.default === undefined) return;
  const { value, issues } = judge(schema, schema.default, path, true);
  if (issues[0])
    throw new SchemaError(path, `has a default that breaks its own schema: ${issues[0].message}`);
  // The API server judges a default as it is written, before it fills in the defaults inside it.
  const fine =
    canonical(schema.default) === '{}' &&
    !/"(x-kubernetes-validations|minProperties|oneOf)"/.test(canonical(schema));
  if (!fine) schema.default = value;
}

/** `self == oldSelf` runs only while a field is there both before and after, so its presence needs a rule too. */
function guardPresence({ schema, path }: Place, { fields, mode }: ImmutableField): void {
  const names = fields.map(celName);
  const name = fields.join('.');
  if (names.includes(undefined)) {
    throw new SchemaError(
      childPath(path, name),
      'is immutable and optional, with a name that CEL cannot spell; rename it',
    );
  }
  const has = (root: string): string =>
    `(${names.map((_, index) => `has(${[root, ...names.slice(0, index + 1)].join('.')})`).join(' && ')})`;
  const rule =
    mode === 'always'
      ? {
          rule: `${has('self')} == ${has('oldSelf')}`,
          message: `${name} is immutable: it cannot be added or removed`,
        }
      : { rule: `${has('self')} || !${has('oldSelf')}`, message: `${name} cannot be removed once it is set` };
  addKeywords(schema, { 'x-kubernetes-validations': [rule] });
}

/** Gives the immutable fields at or under `place`, short of any inside a list or map. */
function complete(place: Place, collections: readonly Place[]): ImmutableField[] {
  const { schema, path } = place;
  // A status is filled in bit by bit, so its fields must be free to appear.
  const mode = schema[NOTES]?.immutable && (/^status\b/.test(path) ? 'onceSet' : schema[NOTES].immutable);
  const immutables: ImmutableField[] = [];
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    const alwaysThere =
      !field.nullable && (schema.required?.includes(name) === true || field.default !== undefined);
    for (const inner of complete({ schema: field, path: childPath(path, name) }, collections)) {
      const here = { ...inner, fields: [name, ...inner.fields] };
      if (!alwaysThere && path !== '') guardPresence(place, here);
      immutables.push(here);
    }
  }
  if (isCollection(schema)) {
    const entry = schema.items ?? schema.additionalProperties ?? {};
    complete({ schema: entry, path: `${path}[*]` }, [...collections, place]);
  }
  if (schema.nullable && schema.enum) {
    // The API server lets no null past an enum, but skips allOf for one.
    (schema.allOf ??= []).push({ enum: schema.enum });
    delete schema.enum;
  }
  completeList(place);
  checkBounds(place);
  completeNumber(place);
  checkRules(place, collections);
  completeDefault(place);
  return mode ? [{ fields: [], mode }] : immutables;
}

/** Checks and completes, in place, the schema of a whole object. */
export function completeSchema(root: Schema): void {
  complete({ schema: root, path: '' }, []);
}
