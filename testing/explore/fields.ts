// The fields of a resource, each with the edits that are tried on it.
import { isDeepStrictEqual } from 'node:util';
import fc, { type Arbitrary } from 'fast-check';
import { childPath, NOTES, type Schema } from '../../src/kind/openapi.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { compareQuantities, isQuantity } from '../../src/kube/quantity.js';
import { leavesOf, nameOfPath, valueAt, withValue, type FieldPath } from '../field-path.js';
import { distinct, isUnion, isValid, plainValues, valuesOf, type ValueSource } from './values.js';

/** A resource as a user would write it, with no namespace. */
export type Resource = KubeObject;

/** The resource is created as the first, and updated to each of the others. */
export type History = readonly Resource[];

export const nameField = 'metadata.name';

export interface Field {
  /** Such as `spec.rules[].host`. */
  readonly name: string;
  readonly path: FieldPath;
  readonly schema: Schema;
  /** The sample, with the objects and lists that lead to this field. */
  readonly base: Resource;
  /** Those that `base` does not have. Undefined removes the field. */
  readonly values: readonly unknown[];
  /** The fields beside it that may not be set with it. */
  readonly excludes: readonly string[];
  /** It holds part of a Kubernetes object, which only the API server can validate. */
  readonly isPassedOn: boolean;
  /** Its values are the author's. */
  readonly isGiven: boolean;
}

export interface Edit {
  readonly field: Field;
  readonly value: unknown;
}

export interface FieldOptions extends ValueSource {
  readonly skip: readonly string[];
}

/** `schema.resources()`, `schema.labelSelector()` and an item of `schema.tolerations()`. */
const kitTypes = [
  'requests,limits',
  'matchLabels,matchExpressions',
  'key,operator,value,effect,tolerationSeconds',
];
// A Pod template has over a thousand fields, which a controller passes on unread.
const maxPassedOnDepth = 2;
const maxPassedOnWidth = 8;

const awkwardNames = ['a.b', '0a', 'a'.repeat(63), 'a'.repeat(253)];

function isKubernetesType(schema: Schema): boolean {
  if (schema.items) return isKubernetesType(schema.items);
  const keys = Object.keys(schema.properties ?? {}).join();
  return (
    !!schema[NOTES]?.builtIn || !!schema['x-kubernetes-preserve-unknown-fields'] || kitTypes.includes(keys)
  );
}

export function isWithin(name: string, outer: string): boolean {
  return name === outer || name.startsWith(`${outer}.`) || name.startsWith(`${outer}[`);
}

/** `resource` with the edit made. What leads to the field is added where it is missing. */
export function edited(resource: Resource, { field, value }: Edit): Resource {
  const { path, base, excludes } = field;
  if (value === undefined && valueAt(resource, path) === undefined) return resource;
  const parents = path.slice(1).map((_, end) => path.slice(0, end + 1));
  const missing = parents.find((parent) => valueAt(resource, parent) === undefined);
  let result = missing ? withValue(resource, missing, valueAt(base, missing)) : resource;
  if (value !== undefined)
    for (const other of excludes) result = withValue(result, [...path.slice(0, -1), other], undefined);
  return withValue(result, path, value);
}

/** Every field of `root` that is not skipped, outer ones first. */
export function fieldsOf(root: Schema, sample: Resource, options: FieldOptions): Field[] {
  if (!Number.isSafeInteger(options.seed))
    throw new Error(`explore: seed is ${options.seed}; use a whole number`);
  const [empty] =
    Object.entries(options.values).find(([, list]) => !Array.isArray(list) || list.length === 0) ?? [];
  if (empty) throw new Error(`explore: give ${empty} a list of one or more values, or put it in "skip"`);
  const fields: Field[] = [];
  const named = [...Object.keys(options.values), ...options.skip];
  const met = new Set<string>();

  /** `depth` counts from the start of what is passed on. */
  function visit(
    place: Omit<Field, 'values' | 'isPassedOn' | 'isGiven'>,
    isRequired: boolean,
    depth?: number,
  ): void {
    const { name, path, schema, base } = place;
    met.add(name);
    if (options.skip.some((each) => isWithin(name, each))) {
      for (const each of named) if (isWithin(each, name)) met.add(each);
      return;
    }
    depth ??= isKubernetesType(schema) ? 0 : undefined;
    const current = valueAt(base, path);
    const all = depth === undefined ? valuesOf(schema, name, options) : plainValues(schema, name, options);
    const values = distinct([...all, ...(isRequired ? [] : [undefined])]).filter(
      (value) => !isDeepStrictEqual(value, current),
    );
    const field = { ...place, values, isPassedOn: depth !== undefined, isGiven: !!options.values[name] };
    // Its own fields say all that there is to say of an object that is always there.
    if (!(schema.properties && isRequired) || isUnion(schema) || options.values[name]) fields.push(field);
    if (options.values[name]) return;

    const forms = [current, ...plainValues(schema, name, options)].filter((form) => form !== undefined);
    const inside = (form: unknown): Resource =>
      form === current ? base : edited(base, { field, value: form });
    const isAsked = (inner: string): boolean => named.some((each) => isWithin(each, inner));
    const deeper = depth === undefined ? undefined : depth + 1;
    const element = schema.items ?? schema.additionalProperties;
    if (element) {
      const form = forms.find((each) => Object.keys(each ?? {}).length > 0);
      if (!form) return;
      const [inner, key] = schema.items ? [`${name}[]`, 0] : [`${name}.*`, Object.keys(form)[0] as string];
      visit(
        { name: inner, path: [...path, key], schema: element, base: inside(form), excludes: [] },
        true,
        depth,
      );
    }
    Object.entries(schema.properties ?? {}).forEach(([key, inner], index) => {
      const innerName = childPath(name, key);
      const isNeeded = !!schema.required?.includes(key);
      const isCutOff = depth !== undefined && (depth >= maxPassedOnDepth || index >= maxPassedOnWidth);
      if (forms.length === 0 || (isCutOff && !isAsked(innerName))) return;
      const groups = (schema[NOTES]?.groups ?? []).filter(
        ({ max, fields }) => max === 1 && fields.includes(key),
      );
      const excludes = groups.flatMap(({ fields }) => fields.filter((other) => other !== key));
      // In a union, a field belongs to one of the branches.
      const fits = (form: unknown): boolean =>
        isValid(
          schema,
          withValue(form, [key], valueAt(form, [key]) ?? plainValues(inner, innerName, options)[0]),
        );
      const form = (isUnion(schema) ? forms.find(fits) : undefined) ?? forms[0];
      visit(
        { name: innerName, path: [...path, key], schema: inner, base: inside(form), excludes },
        isNeeded,
        deeper,
      );
    });
  }

  const top = (path: FieldPath, name: string, schema: Schema, isRequired: boolean): void =>
    visit({ name, path, schema, base: sample, excludes: [] }, isRequired);
  for (const [key, schema] of Object.entries(root.properties ?? {})) {
    const isRequired = key === 'spec' || !!root.required?.includes(key);
    if (!['apiVersion', 'kind', 'metadata', 'status'].includes(key)) top([key], key, schema, isRequired);
  }
  top(['metadata', 'name'], nameField, { type: 'string', enum: awkwardNames }, true);
  // Labels and annotations mean nothing until an author says which.
  for (const name of Object.keys(options.values)) {
    const [, map, plain, quoted] =
      /^metadata\.(labels|annotations)(?:\.([\w$-]+)|\["(.+)"\])$/.exec(name) ?? [];
    if (map) top(['metadata', map, plain ?? quoted ?? ''], name, { type: 'string' }, false);
  }

  const unknown = named.find((name) => !met.has(name));
  if (unknown)
    throw new Error(
      `explore: ${sample.kind} has no field ${unknown}; spell one as in spec.rules[].host or spec.hosts.*`,
    );
  return fields;
}

/** A test for whether a resource has nothing in the fields of `skip` but what `sample` has there. */
export function skipping(sample: Resource, skip: readonly string[]): (resource: Resource) => boolean {
  const patterns = skip.map((name) => {
    const escaped = name.replace(/[$()+.?[\\\]^{|}]/g, '\\$&');
    return new RegExp(
      `^${escaped.replaceAll('\\[\\]', '\\[\\d+\\]').replaceAll('\\.*', '(\\.[^.[]+|\\[".*"\\])')}($|[.[])`,
    );
  });
  const skipped = (resource: Resource): string[] =>
    leavesOf(resource).flatMap(([path, value]) =>
      patterns.flatMap((pattern, index) =>
        pattern.test(nameOfPath(path)) ? [`${index} ${String(value)}`] : [],
      ),
    );
  const own = new Set(skipped(sample));
  return (resource) => skipped(resource).every((leaf) => own.has(leaf));
}

/** `from` with one to `most` of the edits made. It shrinks to fewer. */
export function combinations(from: Resource, edits: Arbitrary<Edit>, most: number): Arbitrary<Resource> {
  return fc
    .array(edits, { minLength: 1, maxLength: most, size: 'max' })
    .map((chosen) => chosen.reduce(edited, from));
}

/**
 * What to try `field` in if its base is refused, as the part that was made up for it may need more than the schema
 * says: the author's values for other fields of that part, or a value that has worked for one of them.
 */
export function otherBases(
  field: Field,
  sample: Resource,
  fields: readonly Field[],
  taken: readonly Edit[],
): Resource[] {
  const { path, base } = field;
  const depth = path.findIndex((_, end) => valueAt(sample, path.slice(0, end + 1)) === undefined);
  if (depth < 0 || depth === path.length - 1) return [];
  const isInPart = (other: Field): boolean =>
    isDeepStrictEqual(other.path.slice(0, depth + 1), path.slice(0, depth + 1)) &&
    !isWithin(field.name, other.name) &&
    valueAt(base, other.path.slice(0, -1)) !== undefined;
  const given = fields
    .filter((other) => other.isGiven && other.values[0] !== undefined && (other === field || isInPart(other)))
    .map((other) => ({ field: other, value: other.values[0] }));
  const worked = taken.filter((edit) => isInPart(edit.field)).slice(0, 1);
  return [given, worked].filter((edits) => edits.length > 0).map((edits) => edits.reduce(edited, base));
}

function isChoice({ field, value }: Edit): boolean {
  return value !== undefined && (!!field.schema.enum || field.schema.type === 'boolean');
}

/** The edits that may turn `field` on: choices, and then one value of each other field, the nearest first. */
export function switchesFor(field: Field, edits: readonly Edit[]): Edit[] {
  const others = edits.filter(
    (edit, index) =>
      !isWithin(field.name, edit.field.name) &&
      !isWithin(edit.field.name, field.name) &&
      (isChoice(edit) || edits[index - 1]?.field !== edit.field),
  );
  const nearness = ({ field: { path } }: Edit): number => path.findIndex((key, at) => key !== field.path[at]);
  return others.toSorted((a, b) => Number(isChoice(b)) - Number(isChoice(a)) || nearness(b) - nearness(a));
}

/**
 * `sample` with all its numbers at their least, and at their greatest, and the same under each choice that an enum or
 * a boolean offers. Chance seldom sets three fields so at once.
 */
export function corners(sample: Resource, edits: readonly Edit[]): Resource[] {
  const numeric = edits
    .filter(({ field: { schema }, value }) => schema.type !== 'string' && isQuantity(value))
    .toSorted((a, b) => compareQuantities(a.value as string, b.value as string));
  const starts = [sample, ...edits.filter(isChoice).map((edit) => edited(edit.field.base, edit))];
  const all = starts.flatMap((start) => {
    const present = numeric.filter(({ field }) => valueAt(start, field.path.slice(0, -1)) !== undefined);
    // The last edit of each field wins.
    return present.length > 0
      ? [present.toReversed(), present].map((each) => each.reduce(edited, start))
      : [];
  });
  return distinct(all);
}

/** Each field is as likely as any other, however many values it has. */
export function anyEdit(edits: readonly Edit[]): Arbitrary<Edit> {
  const fields = [...new Set(edits.map(({ field }) => field))];
  const byField = fields.map((field) => fc.constantFrom(...edits.filter((edit) => edit.field === field)));
  return fc.noBias(fc.oneof(...byField));
}
