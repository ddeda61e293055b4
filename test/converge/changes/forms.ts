// The forms that an object can take, and the changes between them, drawn from its kind's OpenAPI schema.
import { isDeepStrictEqual } from 'node:util';
import { valueAt, withValue, type FieldPath } from '../../../testing/field-path.js';

export interface Change {
  /** Where the two forms differ. */
  readonly path: FieldPath;
  readonly from: any;
  readonly to: any;
}

export interface HandEdit {
  /** A JSON pointer. */
  readonly path: string;
  readonly value: unknown;
}

/** Values for a field of this name, where its type alone gives none that the server takes. */
export type Samples = Readonly<Record<string, readonly unknown[]>>;

/** The schema of a kind in one of the server's OpenAPI documents, with references resolved on demand. */
export function schemaIn(document: any, { group, version, kind }: Record<string, any>) {
  const { schemas } = document.components;
  const resolve = (schema: any): any => {
    const name = (schema.$ref ?? schema.allOf?.[0].$ref)?.split('/').pop();
    const { properties, items, additionalProperties, ...rest } = name ? schemas[name] : schema;
    return {
      ...rest,
      name,
      fields: () => Object.entries(properties ?? {}).map(([key, each]) => [key, resolve(each)]),
      item: () => resolve(items),
      entry: () => (typeof additionalProperties === 'object' ? resolve(additionalProperties) : undefined),
    };
  };
  const isIt = (id: any) => id.group === group && id.version === version && id.kind === kind;
  return resolve(
    Object.values<any>(schemas).find((each) => each['x-kubernetes-group-version-kind']?.some(isIt)),
  );
}

/** A few values, each as small as the schema allows. */
function valuesOf(schema: any, name: string, samples: Samples): readonly unknown[] {
  // A volume's `image` is an object.
  if (samples[name] && !(name === 'image' && schema.type === 'object')) return samples[name];
  if (schema.enum) return schema.enum;
  if (schema.name?.endsWith('Quantity')) return ['0.5', '2'];
  if (/Time$/.test(schema.name)) return ['2030-01-01T00:00:00.000000Z'];
  if (schema.format === 'byte') return ['YQ==', 'Yg=='];
  switch (schema.type) {
    case 'boolean':
      return [true, false];
    case 'string':
      return ['a', 'b'];
    case 'array':
      return [...valuesOf(schema.item(), `${name}[]`, samples).map((item) => [item]), []];
    case 'object': {
      if (schema.entry()) return [...valuesOf(schema.entry(), '', samples).map((cpu) => ({ cpu })), {}];
      if (schema.fields().length === 0) return [{ a: { b: 1 } }, { a: {} }, {}];
      const required = schema.fields().filter(([key]: any) => schema.required?.includes(key));
      return [Object.fromEntries(required.map(([key, each]: any) => [key, valuesOf(each, key, samples)[0]]))];
    }
    default:
      return [2, 3, 0];
  }
}

const ignored = /^(apiVersion|kind|status|metadata)$/;
const isChoice = (schema: any) => schema.type === 'object' || schema.enum;

/**
 * From `base`: each field added and removed, alone and with all that leads to it; each of its values changed to each
 * other; and each object or enum swapped for the next beside it, as an exclusive choice is. Many forms are invalid,
 * which only the server can tell.
 */
export function changesOf(schema: any, base: object, samples: Samples): Change[] {
  const changes: Change[] = [];
  const bothWays = (path: FieldPath, one: object, other: object) => {
    if (!isDeepStrictEqual(one, other))
      changes.push({ path, from: one, to: other }, { path, from: other, to: one });
  };

  function visit(parent: any, form: object, place: FieldPath, above: readonly string[]) {
    if (parent.type === 'array' && valueAt(form, [...place, 0]) !== undefined)
      visit(parent.item(), form, [...place, 0], above);
    // A CRD's schema holds schemas.
    if (parent.name && above.includes(parent.name)) return;
    let previous: { path: FieldPath; form: object } | undefined;
    for (const [name, field] of parent.fields()) {
      if (place.length === 0 && ignored.test(name)) continue;
      if (place.at(-1) === 'metadata' && !/^(labels|annotations)$/.test(name)) continue;
      const path = [...place, name];
      const given = valueAt(form, path);
      const values = [...(given === undefined ? [] : [given]), ...valuesOf(field, name, samples)];
      const forms = values.map((value) => withValue(form, path, value));
      const absent = withValue(form, path, undefined);
      forms.forEach((each, index) => {
        if (!parent.required?.includes(name)) bothWays(path, absent, each);
        for (const other of forms.slice(index + 1)) bothWays(path, each, other);
      });
      if (form !== base && given === undefined) bothWays(path, base, forms[0]);
      if (isChoice(field)) {
        if (previous) bothWays(path, previous.form, withValue(forms[0], previous.path, undefined));
        previous = { path, form: forms[0] };
      }
      visit(field, given === undefined ? forms[0] : form, path, [...above, parent.name]);
    }
  }

  visit(schema, base, [], []);
  return changes;
}

/** An edit of the scalar that `change` drops. Never of a list item's merge key, which would make it the editor's item. */
export function handEditFor({ path, from, to }: Change, changes: readonly Change[]): HandEdit | undefined {
  if (valueAt(to, path) !== undefined || /\d,(name|key|protocol)$/.test(path.join())) return undefined;
  const value = changes
    .filter((each) => each.from === from && each.path === path)
    .map((each) => valueAt(each.to, path))
    .find((each) => each !== undefined && typeof each !== 'object');
  return value === undefined ? undefined : { path: `/${path.join('/')}`, value };
}
