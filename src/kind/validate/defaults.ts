import { editable } from '../../util/frozen.js';
import { isRecord } from '../../util/json.js';
import { childPath, propertyOf, type Schema } from '../openapi.js';

const RESOURCE_FIELDS = ['apiVersion', 'kind', 'metadata'];

/** Told of each field that the schema lacks: its path, and the schema of the object that held it. */
export type OnUnknown = (path: string, parent: Schema) => void;

function isUnset(schema: Schema, value: unknown): boolean {
  return value === undefined || (value === null && !schema.nullable);
}

function fields(
  schema: Schema,
  value: Record<string, unknown>,
  path: string,
  onUnknown?: OnUnknown,
): unknown {
  const entries: [string, unknown][] = [];
  let changed = false;
  for (const [key, old] of Object.entries(value)) {
    const field = propertyOf(schema, key) ?? schema.additionalProperties;
    let next = old;
    if (field) {
      next = withDefaults(field, old, onUnknown ? childPath(path, key) : path, onUnknown);
      if (isUnset(field, next)) next = undefined;
    } else if (
      !schema['x-kubernetes-preserve-unknown-fields'] &&
      !(schema['x-kubernetes-embedded-resource'] && RESOURCE_FIELDS.includes(key))
    ) {
      if (old !== undefined) onUnknown?.(childPath(path, key), schema);
      next = undefined;
    }
    if (next !== undefined) entries.push([key, next]);
    changed ||= next !== old || next === undefined;
  }
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    if (field.default === undefined || Object.hasOwn(value, key)) continue;
    entries.push([key, withDefaults(field, undefined, path)]);
    changed = true;
  }
  return changed ? Object.fromEntries(entries) : value;
}

/**
 * What the API server would store: unknown fields and stray nulls dropped, defaults filled in. `value` is
 * left alone, and each part of it that needs no change is shared with the result.
 */
export function withDefaults(schema: Schema, value: unknown, path: string, onUnknown?: OnUnknown): unknown {
  if (schema.default !== undefined && isUnset(schema, value)) value = editable(schema.default);
  if (schema.type === 'object' && isRecord(value)) return fields(schema, value, path, onUnknown);
  const { items } = schema;
  if (!items || !Array.isArray(value)) return value;
  const old: unknown[] = value;
  const next = old.map((item, index) => withDefaults(items, item, `${path}[${index}]`, onUnknown));
  return next.some((item, index) => item !== old[index]) ? next : old;
}
