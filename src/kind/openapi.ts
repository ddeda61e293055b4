import type { CustomResourceDefinitionVersion } from 'kubernetes-types/apiextensions/v1.js';
import type { Kind } from '../kube/kind.js';
import { stringify } from '../util/exact-json.js';
import { isRecord } from '../util/json.js';

/** A CEL rule, as a CRD spells it. */
export interface Rule {
  readonly rule: string;
  readonly message?: string;
  readonly messageExpression?: string;
  readonly reason?:
    'FieldValueInvalid' | 'FieldValueForbidden' | 'FieldValueRequired' | 'FieldValueDuplicate';
  /** The field to blame, such as `.min`. */
  readonly fieldPath?: string;
  /** Runs a rule that uses `oldSelf` on create too. It needs Kubernetes 1.30 or later. */
  readonly optionalOldSelf?: boolean;
}

/** How many of an object's `fields` may be set together. */
export interface FieldGroup {
  readonly fields: readonly string[];
  readonly min: number;
  readonly max: number;
}

/** Which part of a field a right is for, and which object. */
export interface RightTarget {
  /** A path inside the field, such as `realms[*]`. It may lead into a free-form one. @default - the field itself */
  readonly at?: string;
  /** The key there that holds the object's name, or `.` if the value is the name. @default - all objects of the kind */
  readonly name?: string;
  /** The key that holds the object's namespace. @default - the resource's own */
  readonly namespace?: string;
  /** For an object or a map: keys that are harmless. It then demands the right only if it has some other key. */
  readonly except?: readonly string[];
}

/** An RBAC right that a field's writer must hold. */
export interface FieldRight extends RightTarget {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly namespaced: boolean;
  /** The value is a whole object, and the same verb on just its kind will do. Only the operator can look that up. */
  readonly embedded?: boolean;
}

export type Resource = Pick<Kind, 'group' | 'plural' | 'namespaced'>;

export function rightTo(
  verb: string,
  { group, plural, namespaced }: Resource,
  target?: RightTarget,
): FieldRight {
  return { verb, group, resource: plural, namespaced, ...target };
}

/** What only the kit reads. The key is a symbol, so it never reaches a CRD's JSON. */
export const NOTES = Symbol.for('opkit.dev/notes');

export interface Notes {
  /** Messages never quote this value, or one inside it. */
  readonly sensitive?: boolean;
  /** What to write instead, by pattern: 'a quantity such as 500m'. */
  readonly expected?: string;
  readonly groups?: readonly FieldGroup[];
  /** The field whose value picks a union's branch. */
  readonly discriminator?: string;
  readonly immutable?: 'always' | 'onceSet';
  readonly rights?: readonly FieldRight[];
  /** Whether it decides who receives the objects that are named beside it, and in these fields further out. */
  readonly destination?: boolean | readonly string[];
  /** The type of Kubernetes' own that it is, such as `PodTemplateSpec`. */
  readonly builtIn?: string;
}

/** The part of OpenAPI v3 that a CRD may use. */
export interface Schema {
  type?: 'object' | 'array' | 'string' | 'integer' | 'number' | 'boolean';
  title?: string;
  description?: string;
  example?: unknown;
  externalDocs?: unknown;
  default?: unknown;
  nullable?: boolean;
  enum?: unknown[];
  format?: string;
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  multipleOf?: number;
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema;
  minProperties?: number;
  maxProperties?: number;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-embedded-resource'?: boolean;
  'x-kubernetes-list-type'?: 'atomic' | 'set' | 'map';
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-map-type'?: 'atomic' | 'granular';
  'x-kubernetes-validations'?: Rule[];
  [NOTES]?: Notes;
}

/** A schema that no CRD can express. The message is the field's path, the cause and the remedy. */
export class SchemaError extends Error {
  constructor(path: string, problem: string) {
    super(`${path} ${problem}`);
  }
}

/** `spec.port`, or `spec.labels["app.kubernetes.io/name"]` where a dot would mislead. */
export function childPath(path: string, key: string): string {
  if (!/^[\w$-]+$/.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path ? `${path}.${key}` : key;
}

/** The schema of one version of a CRD. */
export function rootOf({ schema }: CustomResourceDefinitionVersion): Schema {
  return (schema?.openAPIV3Schema ?? {}) as Schema;
}

/** The schema of a declared field. Users choose the keys, so `constructor` must not find Object's. */
export function propertyOf(schema: Schema, key: string): Schema | undefined {
  return schema.properties && Object.hasOwn(schema.properties, key) ? schema.properties[key] : undefined;
}

/** `schema`, and then that of each field, item and value inside it, with how deep it lies. */
export function* schemasIn(schema: Schema, depth = 0): Generator<[Schema, number]> {
  yield [schema, depth];
  for (const inner of [...Object.values(schema.properties ?? {}), schema.items, schema.additionalProperties])
    if (isRecord(inner)) yield* schemasIn(inner, depth + 1);
}

/** JSON with sorted keys: equal for equal values. */
export function canonical(value: unknown): string {
  return stringify(value, {
    replacer: (_key, item) =>
      isRecord(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  });
}

/** `a, b or c`. */
export function listed(items: readonly string[], last = 'or'): string {
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} ${last} ${items.at(-1)}`;
}
