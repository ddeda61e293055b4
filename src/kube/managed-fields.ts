import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { isRecord } from '../util/json.js';

/** Every field that is in either of two `fieldsV1` records. */
export function unionOfFields(a: unknown, b: unknown): Record<string, unknown> {
  const all = { ...(a as Record<string, unknown>) };
  for (const [key, value] of Object.entries(isRecord(b) ? b : {})) all[key] = unionOfFields(all[key], value);
  // An empty set owns the field itself. Beside children, that is written ".".
  const leaf = [a, b].some((each) => isRecord(each) && Object.keys(each).length === 0);
  return leaf && Object.keys(all).length > 0 ? { ...all, '.': {} } : all;
}

/** One entry in place of `joined`, as if `manager` had applied it all: its next apply removes what it omits. */
export function asApplied(joined: readonly ManagedFieldsEntry[], manager: string): ManagedFieldsEntry {
  // Field paths of different API versions cannot be joined; the next apply claims those that it sets.
  const fieldsV1 = joined
    .filter(({ apiVersion }) => apiVersion === joined[0]?.apiVersion)
    .reduce<object | undefined>((all, entry) => unionOfFields(all, entry.fieldsV1), undefined);
  return { ...joined[0], manager, operation: 'Apply', fieldsV1 };
}
