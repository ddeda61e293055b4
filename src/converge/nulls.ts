// A key with no value, as YAML allows, is null. Other requests drop one that a custom resource's schema does not allow,
// but an apply is refused for it. Where null is allowed it is a value, so only the server can say which to drop.
import { isApiError } from '../client/errors.js';
import { isRecord } from '../util/json.js';

/** `object` without the nulls that `error` refuses. Undefined if there is none such. */
export function withoutRefusedNulls<T>(object: T, error: unknown): T | undefined {
  if (!isApiError(error, 'Invalid')) return undefined;
  // The index is that in the stored list, which may have others' items too.
  const refused = new Set(
    error.status.details?.causes?.map(({ field = '' }) => field.replace(/\[\d+\]/g, '')),
  );
  let found = false;
  const prune = (value: unknown, prefix: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => prune(item, prefix));
    if (!isRecord(value)) return value;
    const kept = Object.entries(value).filter(
      ([name, field]) => field !== null || !refused.has(prefix + name),
    );
    found ||= kept.length < Object.keys(value).length;
    return Object.fromEntries(kept.map(([name, field]) => [name, prune(field, `${prefix}${name}.`)]));
  };
  const pruned = prune(object, '') as T;
  return found ? pruned : undefined;
}
