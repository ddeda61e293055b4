import { z } from 'zod';
import { celName } from './cel.js';
import { mark } from './mark.js';
import { listed, NOTES, type Rule } from './openapi.js';
import type { Format } from './validate/formats.js';

type Field<T extends z.ZodType> = keyof NonNullable<z.output<T>> & string;
type List = z.ZodType<readonly unknown[]>;

/**
 * Adds a CEL rule, which the API server judges. Every list or map that the rule walks, or sits in, needs a
 * maximum size.
 * @example schema.rule(range, 'self.min <= self.max', 'min may not be above max')
 */
export function rule<T extends z.ZodType>(type: T, cel: string, message?: string | Omit<Rule, 'rule'>): T {
  const details = typeof message === 'string' ? { message } : message;
  return mark(type, { 'x-kubernetes-validations': [{ rule: cel, ...details }] });
}

/**
 * Makes the API server refuse a change to this field. An optional field can then be neither added nor
 * removed; with `onceSet` it can be added.
 */
export function immutable<T extends z.ZodType>(
  type: T,
  options: { readonly onceSet?: boolean; readonly message?: string } = {},
): T {
  const marked = mark(type, { [NOTES]: { immutable: options.onceSet ? 'onceSet' : 'always' } });
  return rule(marked, 'self == oldSelf', options.message ?? 'is immutable');
}

/** Keeps this value, and all inside it, out of our validation messages. */
export function sensitive<T extends z.ZodType>(type: T): T {
  return mark(type, { [NOTES]: { sensitive: true } });
}

/** A list with no repeated item. Server-side apply merges it item by item. */
export function set<T extends List>(list: T): T {
  return mark(list, { 'x-kubernetes-list-type': 'set' });
}

/** A list of objects that `keys` tell apart. Server-side apply merges it by those keys. */
export function mapList<T extends List>(
  list: T,
  ...keys: [keyof z.output<T>[number] & string, ...(keyof z.output<T>[number] & string)[]]
): T {
  return mark(list, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys });
}

/** An object, map or list that server-side apply replaces whole. */
export function atomic<T extends z.ZodType<object>>(type: T): T {
  return mark(type, { 'x-kubernetes-map-type': 'atomic' });
}

/** Bounds the number of keys in a map or an object. */
export function size<T extends z.ZodType<object>>(
  type: T,
  { min, max }: { readonly min?: number; readonly max?: number },
): T {
  return mark(type, {
    ...(min !== undefined && { minProperties: min }),
    ...(max !== undefined && { maxProperties: max }),
  });
}

/** A string in one of the formats that the API server knows. */
export function format(name: Format): z.ZodString {
  return mark(z.string(), { format: name });
}

function group<T extends z.ZodType>(type: T, fields: string[], min: number, max: number, words: string): T {
  const count = fields.map((field) => `(has(self.${celName(field) ?? field}) ? 1 : 0)`).join(' + ');
  const test = min === max ? '== 1' : min === 0 ? '<= 1' : '>= 1';
  const marked = mark(type, { [NOTES]: { groups: [{ fields, min, max }] } });
  return rule(marked, `${count} ${test}`, `set ${words} of ${listed(fields, 'and')}`);
}

/** An object in which exactly one of `fields` is set. */
export function exactlyOneOf<T extends z.ZodType<object>>(type: T, ...fields: [Field<T>, ...Field<T>[]]): T {
  return group(type, fields, 1, 1, 'exactly one');
}

/** An object in which no two of `fields` are set. */
export function atMostOneOf<T extends z.ZodType<object>>(type: T, ...fields: [Field<T>, ...Field<T>[]]): T {
  return group(type, fields, 0, 1, 'at most one');
}

/** An object in which one or more of `fields` are set. */
export function atLeastOneOf<T extends z.ZodType<object>>(type: T, ...fields: [Field<T>, ...Field<T>[]]): T {
  return group(type, fields, 1, Infinity, 'at least one');
}
