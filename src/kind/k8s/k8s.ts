// Kubernetes' own types as schemas. `opkit build` leaves this folder out of an operator that uses none.
import { z } from 'zod';
import type { WithNumbers } from '../../kube/quantity.js';
import type { BuiltInTypes } from '../../kube/type-names.js';
import { freeForm, intOrString, quantity } from '../common-types.js';
import { mark } from '../mark.js';
import { atomic, format, sensitive, set } from '../markers.js';
import { NOTES, type Resource } from '../openapi.js';
import { definitions } from './definitions.js';
import { rightsOf } from './rights.js';

/** The name of a definition or of a scalar, or else a list, a map or a string with more to it. */
export type FieldType =
  | string
  | { readonly list: FieldType; readonly keys?: string[]; readonly set?: true }
  | { readonly map: FieldType; readonly atomic?: true }
  | { readonly enum?: string[]; readonly default?: string };

export interface Definition {
  readonly fields: Readonly<Record<string, FieldType>>;
  readonly required?: readonly string[];
  readonly atomic?: true;
  /** For a kind, and for its spec. */
  readonly resource?: Resource;
}

type Types = BuiltInTypes & {
  Quantity: string | number;
  IntOrString: string | number;
  Time: string;
  RawExtension: Record<string, unknown>;
};

/** The type of `schema.k8s(name)`: that of `kubernetes-types`, except that a quantity may be a number. */
export type K8s<Name extends keyof Types> = WithNumbers<Types[Name]>;

const scalars: Record<string, () => z.ZodType> = {
  string: z.string,
  boolean: z.boolean,
  number: z.number,
  // z.int32() would add two bounds to each of a Pod template's many numbers, and a CRD's size is limited.
  int32: () => mark(z.int(), { format: 'int32' }),
  int64: z.int,
  byte: () => format('byte'),
  any: z.unknown,
  Quantity: quantity,
  IntOrString: intOrString,
  Time: () => format('date-time'),
  RawExtension: freeForm,
};

let known: Record<string, Definition> | undefined;
const built = new Map<string, z.ZodType>();
const building = new Set<string>();

function definitionOf(name: string): Definition | undefined {
  known ??= definitions();
  return Object.hasOwn(known, name) ? known[name] : undefined;
}

/** @param covered - whether a right on something around it stands for all that is inside. */
function fieldType(type: FieldType, covered: boolean, optional = false): z.ZodType {
  if (typeof type === 'string') return named(type, covered);
  if ('list' in type) {
    const list = z.array(fieldType(type.list, covered));
    if (!type.keys) return type.set ? set(list) : list;
    return mark(list, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': type.keys });
  }
  if ('map' in type) {
    const map = z.record(z.string(), fieldType(type.map, covered));
    return type.atomic ? atomic(map) : map;
  }
  // Kubernetes reads an empty string as unset, and Helm charts often write one.
  const unset = optional && type.default === undefined ? [''] : [];
  const text: z.ZodType<string> = type.enum ? z.enum([...type.enum, ...unset]) : z.string();
  return type.default === undefined ? text : text.default(type.default);
}

function object(name: string, covered: boolean): z.ZodType {
  const definition = definitionOf(name)!;
  const { rights = [], covers = false, destination } = covered ? {} : rightsOf(name, definitionOf);
  const shape = Object.entries(definition.fields).map(([key, type]): [string, z.ZodType] => {
    const optional = !definition.required?.includes(key);
    const field = fieldType(type, covered || covers, optional);
    return [key, optional ? field.optional() : field];
  });
  const whole = mark(z.object(Object.fromEntries(shape)), {
    ...(definition.atomic && { 'x-kubernetes-map-type': 'atomic' }),
    [NOTES]: { rights, ...(destination && { destination }) },
  });
  return name === 'Secret' ? sensitive(whole) : whole;
}

function named(name: string, covered: boolean): z.ZodType {
  // A CRD cannot be recursive, and JSONSchemaProps is.
  if (building.has(name)) return freeForm();
  const key = `${name} ${covered}`;
  if (!built.has(key)) {
    building.add(name);
    built.set(key, scalars[name]?.() ?? object(name, covered));
    building.delete(name);
  }
  return built.get(key)!;
}

/**
 * A type of Kubernetes' own, with its schema, its list keys and the rights that its writer needs. Where groups share a
 * name, the less usual one is written as in `events/v1.Event`.
 * @example schema.k8s('PodTemplateSpec').optional()
 */
export function k8s<Name extends keyof Types>(name: Name): z.ZodType<K8s<Name>, K8s<Name>> {
  // Neither synth nor a bundle checks types.
  if (!definitionOf(name) && !(/^[A-Z]/.test(name) && Object.hasOwn(scalars, name)))
    throw new Error(
      `schema.k8s: Kubernetes has no type "${name}"; use a name such as PodTemplateSpec or EnvVar`,
    );
  const lazy = z.lazy(() => named(name, false));
  const description = `A Kubernetes ${name}.`;
  return mark(lazy, { description, [NOTES]: { builtIn: name } }) as z.ZodType<K8s<Name>, K8s<Name>>;
}
