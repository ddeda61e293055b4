// Whether a server-side apply would change nothing, told from the stored object alone. Such an apply costs the
// server as much as any other. When in doubt the answer is no, and the server decides.
import { isDeepStrictEqual as equal } from 'node:util';
import { parse } from '../util/exact-json.js';
import { dig, isRecord, type Json } from '../util/json.js';
import type { Live, Target } from './run.js';

/** True if `manager` owns exactly the fields of `object`, and they have its values. */
export function isSettled(object: Target['object'], live: Live, manager: string): boolean {
  const { apiVersion, kind, metadata, ...rest } = object;
  const { name, namespace, ...meta } = metadata;
  const entry = live.metadata.managedFields?.find(
    (each) => each.manager === manager && each.operation === 'Apply' && !each.subresource,
  );
  const wanted = Object.keys(meta).length > 0 ? { ...rest, metadata: meta } : rest;
  return entry?.apiVersion === apiVersion && matches(entry.fieldsV1, wanted, live);
}

/** `fields` is a FieldsV1 set: `f:NAME` is a field, `k:KEY` or `v:VALUE` a list's item, and `.` the value itself. */
function matches(fields: unknown, wanted: unknown, live: unknown): boolean {
  if (!isRecord(fields)) return false;
  const owned = Object.keys(fields).filter((key) => key !== '.');
  if (owned.length === 0) return equal(wanted, live);
  if (isRecord(wanted)) {
    const names = Object.keys(wanted);
    return (
      names.length === owned.length &&
      names.every((name) => matches(fields[`f:${name}`], wanted[name], dig(live, name)))
    );
  }
  if (!Array.isArray(wanted) || !Array.isArray(live)) return false;
  if (wanted.length !== owned.length || live.length !== owned.length) return false;
  return live.every((item: unknown, index) => {
    const key = owned.find((each) => identifies(each, item));
    return key !== undefined && matches(fields[key], wanted[index], item);
  });
}

function identifies(key: string, item: unknown): boolean {
  if (key.startsWith('v:')) return equal(parse(key.slice(2)), item);
  if (!key.startsWith('k:')) return false;
  return Object.entries(parse<Json>(key.slice(2))).every(([name, value]) => dig(item, name) === value);
}
