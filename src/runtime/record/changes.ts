// Which fields differ between two states of an object, and who wrote them. Names only: no value leaves this file.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import type { Live } from '../../kube/kind.js';
import { fieldsOf, itemTest, type Fields } from '../../kube/managed-fields.js';
import { isRecord, type Json } from '../../util/json.js';
import { clip } from '../../util/text.js';

/** A field's name, or a list's item. */
type Step = string | { readonly index: number; readonly item: unknown };
export type Path = readonly Step[];

export const maxFields = 10;
/** Stands last in a list of fields that was cut. */
export const more = '…';
const maxDepth = 32;
const maxLength = 200;
/** They change with every write, and so say nothing of this one. */
const noise = new Set(['resourceVersion', 'generation', 'managedFields']);
const nothing: Json = Object.freeze({});

/** It stops at one more than `maxFields`. With `only`, it looks at just that top-level field. */
export function changedPaths(before: Live, after: Live, only?: string): Path[] {
  const found: Path[] = [];
  const path: Step[] = [];

  function step(at: Step, a: unknown, b: unknown): void {
    if (a === b || found.length > maxFields) return;
    path.push(at);
    const count = found.length;
    if (path.length >= maxDepth) found.push([...path]);
    else if (Array.isArray(a) && Array.isArray(b)) {
      for (let index = 0; index < Math.max(a.length, b.length); index++) {
        const at = { index, item: (b[index] ?? a[index]) as unknown };
        if (index < a.length && index < b.length) step(at, a[index], b[index]);
        else if (found.length <= maxFields) found.push([...path, at]);
      }
    } else if (isRecord(a ?? nothing) && isRecord(b ?? nothing)) {
      members((a ?? nothing) as Json, (b ?? nothing) as Json);
      if (found.length === count && !(a && b)) found.push([...path]);
    } else found.push([...path]);
    path.pop();
  }

  function members(a: Json, b: Json): void {
    const inMetadata = path.length === 1 && path[0] === 'metadata';
    for (const key in b)
      if (!(inMetadata && noise.has(key))) step(key, Object.hasOwn(a, key) ? a[key] : undefined, b[key]);
    for (const key in a)
      if (!Object.hasOwn(b, key) && !(inMetadata && noise.has(key))) step(key, a[key], undefined);
  }

  const [a, b] = [before, after] as unknown as [Json, Json];
  if (only) step(only, a[only], b[only]);
  else members(a, b);
  return found;
}

/** Such as `spec.containers[name=app].image` and `metadata.labels[app.kubernetes.io/name]`. */
export function fieldNames(paths: readonly Path[]): string[] {
  return paths.map((path, index) => (index < maxFields ? clip(path.reduce(extend, ''), maxLength) : more));
}

function extend(text: string, step: Step): string {
  if (typeof step === 'string')
    return /^[\w-]+$/.test(step) ? (text ? `${text}.${step}` : step) : `${text}[${step}]`;
  const { index, item } = step;
  if (isRecord(item) && typeof item.name === 'string') return `${text}[name=${item.name}]`;
  if (isRecord(item) && typeof item.type === 'string' && text.endsWith('conditions'))
    return `${text}[type=${item.type}]`;
  return `${text}[${index}]`;
}

/** Whoever changes a field becomes its owner. Of several owners, it is the one that wrote last. */
export function managersOf(paths: readonly Path[], entries: readonly ManagedFieldsEntry[]): string[] {
  const names = new Set<string>();
  for (const path of paths) {
    const name = lastWriter(entries.filter((entry) => owns(fieldsOf(entry), path)));
    if (name) names.add(name);
  }
  return [...names];
}

export function lastWriter(entries: readonly ManagedFieldsEntry[]): string | undefined {
  let last: ManagedFieldsEntry | undefined;
  for (const entry of entries) if (!last || (entry.time ?? '') >= (last.time ?? '')) last = entry;
  return last?.manager;
}

function owns(fields: Fields | undefined, path: Path): boolean {
  for (const step of path) {
    if (!fields) return false;
    const member =
      typeof step === 'string' ? `f:${step}` : Object.keys(fields).find((each) => itemTest(each)(step.item));
    const inner: Fields | undefined = member === undefined ? undefined : fields[member];
    // A set with no members is a value that is owned as a whole.
    if (!inner) return step !== path[0] && Object.keys(fields).length === 0;
    fields = inner;
  }
  return true;
}
