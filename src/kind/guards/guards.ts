// Which right each field demands of its writer, and which other changes demand it again.
import { NOTES, SchemaError, type FieldRight, type Schema } from '../openapi.js';
import { fieldAt, sharedDepth, specFields, type Field } from './fields.js';

export interface Guard {
  /** The path of the field that declares it, which is `field` or a free-form one around that. */
  readonly declaredAt: string;
  readonly field: Field;
  readonly right: FieldRight;
  /** For a right to one object: where the field holds its name, and its namespace. */
  readonly name?: Field;
  readonly namespace?: Field;
  /** While the field names an object, these decide what is done with it, and so demand the right too. */
  readonly usedWith: readonly Field[];
}

const READ_VERBS = ['get', 'list', 'watch', 'use'];
const ADDRESS_FORMATS = ['uri', 'hostname', 'ipv4', 'ipv6'];
const DESTINATION_NAME =
  /(url|uri|host|hostname|endpoint|addr|address|server|repo|repository|image|command)(e?s)?$/i;

/** `create pods`, or `patch elasticsearches.elasticsearch.k8s.elastic.co`. */
export function describeRight({ verb, resource, group, embedded }: FieldRight): string {
  if (embedded) return `${verb} the object`;
  return `${verb} ${resource}${group && `.${group}`}`;
}

function isDestination({ schema, steps }: Field): boolean {
  const name = steps.findLast((step) => step.to === 'field')?.name ?? '';
  const isText = schema.type === 'string' && !schema.enum;
  const isAddress = ADDRESS_FORMATS.includes(schema.format ?? '') || DESTINATION_NAME.test(name);
  const { destination = isText && isAddress && !schema[NOTES]?.rights } = schema[NOTES] ?? {};
  return destination !== false;
}

function isWithin(inner: Field, outer: Field): boolean {
  return sharedDepth(inner, outer) === outer.steps.length;
}

function guardOf(declared: Field, right: FieldRight): Guard {
  const field = fieldAt(declared, right.at ?? '');
  const [name, namespace] = [right.name, right.namespace].map((path) => {
    const text = path === undefined ? undefined : fieldAt(field, path);
    if (text && ((text.schema.type ?? 'string') !== 'string' || path?.includes('[')))
      throw new SchemaError(text.path, 'is a name in schema.requires(), but is not one string');
    return text;
  });
  if (namespace && !name)
    throw new SchemaError(field.path, 'has a namespace in schema.requires(), but no name');
  return { declaredAt: declared.path, field, right, name, namespace, usedWith: [] };
}

/** The guards of one version of a kind. Status has none: RBAC alone says who may write that. */
export function guardsOf(root: Schema): Guard[] {
  const fields = specFields(root);
  const guards = fields.flatMap(
    (field) => field.schema[NOTES]?.rights?.map((right) => guardOf(field, right)) ?? [],
  );
  const readers = guards.filter(({ name, right }) => name && READ_VERBS.includes(right.verb));
  // A marker speaks for all that is inside its field.
  const marked = fields.filter(({ schema }) => schema[NOTES]?.destination !== undefined);
  const destinations = fields.filter(
    (field) => isDestination(field) && !marked.some((outer) => outer !== field && isWithin(field, outer)),
  );
  // A destination receives what is named in the nearest object around it that names anything.
  const receives = (destination: Field, { field }: Guard): boolean => {
    const others = readers.filter((other) => !isWithin(other.field, destination));
    const nearest = Math.max(...others.map((other) => sharedDepth(other.field, destination)));
    const depth = sharedDepth(field, destination);
    const [branch, further] = [field.steps[depth], destination.schema[NOTES]?.destination];
    const isListed = typeof further === 'object' && branch?.to === 'field' && further.includes(branch.name);
    return depth >= nearest || isListed;
  };
  return guards.map((guard) => {
    if (readers.includes(guard))
      return { ...guard, usedWith: destinations.filter((each) => receives(each, guard)) };
    // Any part of the spec may be what the operator writes to the object.
    return guard.name ? { ...guard, usedWith: fields.slice(0, 1) } : guard;
  });
}

/** The guards that a change of the replica count at `path`, by the scale subresource, may concern. */
export function guardsOnScale(guards: readonly Guard[], path = 'spec'): Guard[] {
  return guards.filter(({ field, usedWith }) =>
    [field, ...usedWith].some((each) => `${path}.`.startsWith(`${each.path}.`)),
  );
}

/** The rights that a change may demand, in words, by the path of the field that changes. */
export function rightsByField(guards: readonly Guard[]): Record<string, string[]> {
  const rights: Record<string, string[]> = {};
  for (const { field, right, name, usedWith } of guards) {
    const text = `${describeRight(right)}${name ? ` named in ${field.path}` : ''}`;
    for (const { path } of [field, ...usedWith]) (rights[path] ??= []).push(text);
  }
  return rights;
}
