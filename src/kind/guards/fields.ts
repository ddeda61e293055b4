// The fields of a schema, each with the steps that lead to it from the whole object.
import { dig, isRecord } from '../../util/json.js';
import { childPath, propertyOf, SchemaError, type Schema } from '../openapi.js';
import { withDefaults } from '../validate/defaults.js';

export type Step = (
  | { readonly to: 'field'; readonly name: string; readonly defaulted: boolean }
  /** The `keys` pair an item with its stored self. With none, an item that changes at all is a new one. */
  | { readonly to: 'items'; readonly keys: readonly string[] }
  | { readonly to: 'values' }
) & {
  /** What it starts from is nullable or free-form, and so may not be an object or a list. */
  readonly untyped: boolean;
};

export interface Field {
  /** Such as `spec.nodeSets[*].podTemplate`. */
  readonly path: string;
  /** Two fields have the very same step objects for as long as their paths agree. */
  readonly steps: readonly Step[];
  readonly schema: Schema;
  /** What its own default, or that of a field above it, can put there. */
  readonly defaults: readonly unknown[];
}

const anything: Schema = { 'x-kubernetes-preserve-unknown-fields': true };

export function isUntyped({ type, nullable }: Schema): boolean {
  return !type || nullable === true;
}

/** What `step` finds in `value`, each with its name, index or key. */
export function entriesAt(step: Step, value: unknown): [key: string | number, value: unknown][] {
  if (step.to === 'items') return Array.isArray(value) ? [...value.entries()] : [];
  if (step.to === 'values') return isRecord(value) ? Object.entries(value) : [];
  const found = dig(value, step.name);
  return found === undefined ? [] : [[step.name, found]];
}

function pathAfter(path: string, step: Step): string {
  return step.to === 'field' ? childPath(path, step.name) : `${path}[*]`;
}

function below(parent: Field, step: Step, schema: Schema): Field {
  const inherited = parent.defaults.flatMap((value) => entriesAt(step, value).map(([, inner]) => inner));
  const own = schema.default === undefined ? [] : [withDefaults(schema, undefined, '')];
  return {
    path: pathAfter(parent.path, step),
    steps: [...parent.steps, step],
    schema,
    defaults: [...inherited, ...own],
  };
}

function property(parent: Field, name: string): Field {
  const isOpen = parent.schema['x-kubernetes-preserve-unknown-fields'];
  const schema = propertyOf(parent.schema, name) ?? (isOpen ? anything : undefined);
  if (!schema)
    throw new SchemaError(childPath(parent.path, name), 'is named by schema.requires(), but is no field');
  const defaulted = schema.default !== undefined;
  return below(parent, { to: 'field', name, defaulted, untyped: isUntyped(parent.schema) }, schema);
}

function entry(parent: Field): Field {
  const { type, items, additionalProperties, 'x-kubernetes-list-map-keys': keys = [] } = parent.schema;
  const untyped = isUntyped(parent.schema);
  if (additionalProperties) return below(parent, { to: 'values', untyped }, additionalProperties);
  if (type && !items)
    throw new SchemaError(parent.path, 'has [*] in schema.requires(), but is no list or map');
  return below(parent, { to: 'items', keys, untyped }, items ?? anything);
}

/** The field at a path such as `realms[*].secret`, from `start`. It may lie inside a free-form one. */
export function fieldAt(start: Field, path: string): Field {
  const parts = path.match(/\[\*\]|[^.[]+/g) ?? [];
  return parts.reduce((parent, part) => (part === '[*]' ? entry(parent) : property(parent, part)), start);
}

function withAllInside(field: Field): Field[] {
  const { properties = {}, items, additionalProperties } = field.schema;
  const children =
    (items ?? additionalProperties)
      ? [entry(field)]
      : Object.keys(properties).map((name) => property(field, name));
  return [field, ...children.flatMap(withAllInside)];
}

/** `spec`, and then each field that it declares, at any depth. */
export function specFields(root: Schema): Field[] {
  return withAllInside(property({ path: '', steps: [], schema: root, defaults: [] }, 'spec'));
}

/** How many steps the paths of two fields have in common. */
export function sharedDepth(a: Field, b: Field): number {
  return a.steps.filter((step, index) => step === b.steps[index]).length;
}

/** The path of the nearest field that holds both. */
export function sharedPath(a: Field, b: Field): string {
  return a.steps.slice(0, sharedDepth(a, b)).reduce(pathAfter, '');
}
