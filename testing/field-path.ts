// Places in a JSON value.
import { isDeepStrictEqual } from 'node:util';
import { childPath } from '../src/kind/openapi.js';
import { isRecord } from '../src/util/json.js';

export type FieldPath = readonly (string | number)[];

type Container = Record<string | number, unknown>;

function isContainer(value: unknown): value is Container {
  return typeof value === 'object' && value !== null;
}

export function valueAt(object: unknown, path: FieldPath): unknown {
  return path.reduce<unknown>(
    (value, key) => (isContainer(value) && Object.hasOwn(value, key) ? value[key] : undefined),
    object,
  );
}

/** A copy of `object` with `value` at `path`, or with nothing there if that is undefined. */
export function withValue<T>(object: T, [key, ...rest]: FieldPath, value: unknown): T {
  if (key === undefined) return value as T;
  const inner = withValue(valueAt(object, [key]), rest, value);
  if (Array.isArray(object))
    return object.toSpliced(Number(key), 1, ...(inner === undefined ? [] : [inner])) as T;
  const copy: Container = { ...object, [key]: inner };
  if (inner === undefined) delete copy[key];
  return copy as T;
}

/** Every string, number and boolean in `value`, and where it is. */
export function leavesOf(value: unknown, path: FieldPath = []): [FieldPath, unknown][] {
  if (Array.isArray(value)) return value.flatMap((item, index) => leavesOf(item, [...path, index]));
  if (isRecord(value)) return Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key]));
  return value === undefined || value === null ? [] : [[path, value]];
}

/** The innermost places at which two values differ. */
export function differingPaths(a: unknown, b: unknown, path: FieldPath = []): FieldPath[] {
  if (isDeepStrictEqual(a, b)) return [];
  if (!isContainer(a) || !isContainer(b)) return [path];
  return Object.keys({ ...a, ...b }).flatMap((name) => {
    const key = Array.isArray(a) ? Number(name) : name;
    return differingPaths(valueAt(a, [key]), valueAt(b, [key]), [...path, key]);
  });
}

/** Such as `spec.rules[0].host`. */
export function nameOfPath(path: FieldPath): string {
  return path.reduce<string>(
    (name, key) => (typeof key === 'number' ? `${name}[${key}]` : childPath(name, key)),
    '',
  );
}

/** As a JSON Patch spells it. */
export function pointerTo(path: FieldPath): string {
  return path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
