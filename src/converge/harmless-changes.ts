// A new release of an operator makes the same change to thousands of children. One dry run covers them all.
import { LRUCache } from 'lru-cache';
import { fieldsOf, type FieldPath } from '../kube/managed-fields.js';
import { checksumAnnotation } from '../kube/marks.js';
import { digest } from '../util/digest.js';
import { stringify } from '../util/exact-json.js';
import { dig, isRecord, type Json } from '../util/json.js';
import { isSpecField, valueAtPath, type Comparison } from './fields.js';

/** The changes that a dry run has shown to leave every default as it is. */
export class HarmlessChanges {
  // They expire, as the server or a webhook may be upgraded and then default otherwise.
  private readonly known = new LRUCache<string, true>({ max: 1000, ttl: 60_000 });

  has(change: string): boolean {
    return this.known.has(change);
  }

  add(change: string): void {
    this.known.set(change, true);
  }
}

/**
 * Equal for two objects of one kind and namespace that have the same fields set and the same defaults, and in which
 * the same old values change to the same new ones.
 */
export function describeChange(
  { desired, live, entries }: Comparison,
  applied: Json,
  defaults: readonly FieldPath[],
): string {
  const spec = Object.keys({ ...live, ...applied }).filter((name) => isSpecField([`f:${name}`]));
  return digest(
    stringify([
      [desired.apiVersion, desired.kind, desired.metadata.namespace],
      entries.map((entry) => spec.map((name) => fieldsOf(entry)?.[`f:${name}`])),
      defaults.map((path) => [path, valueAtPath(live, path)]),
      spec.flatMap((name) => differences(dig(live, name), applied[name], name)),
    ]),
  );
}

function differences(before: unknown, after: unknown, path: string): unknown[] {
  if (before === after) return [];
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length)
    return before.flatMap((item, index) => differences(item, after[index], `${path}/${index}`));
  if (!isRecord(before) || !isRecord(after)) return [{ path, before, after }];
  // The checksum differs in each workload, and no default depends on it.
  return Object.keys({ ...before, ...after })
    .filter((name) => name !== checksumAnnotation)
    .flatMap((name) => differences(before[name], after[name], `${path}/${name}`));
}
