// Which fields differ between two states of an object, and who wrote them. Names only: no value leaves this file.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import type { Live } from '../../kube/kind.js';
import { fieldsOf, itemTest, type Fields } from '../../kube/managed-fields.js';
import { isRecord, type Json } from '../../util/json.js';
import { clip } from '../../util/text.js';

/** A field's name, or a list's item. */
type Step = string | { readonly index: number; readonly item: unknown };

export interface Path {
  readonly steps: readonly Step[];
  readonly removed: boolean;
}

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
  const comparison = new Comparison();
  const [a, b] = [before, after] as unknown as [Json, Json];
  if (only) comparison.step(only, a[only], b[only]);
  else comparison.members(a, b);
  return comparison.found;
}

// A class, as a bundle names each closure anew whenever it is made, and this runs for every change.
class Comparison {
  readonly found: Path[] = [];
  private readonly path: Step[] = [];

  step(at: Step, a: unknown, b: unknown): void {
    const { found, path } = this;
    if (a === b || found.length > maxFields) return;
    path.push(at);
    const count = found.length;
    let same = false;
    if (path.length < maxDepth) {
      if (Array.isArray(a) && Array.isArray(b)) same = this.items(a, b);
      // A new map is told by its keys, and a new item as a whole.
      else if (isRecord(a ?? nothing) && isRecord(b ?? nothing) && (typeof at === 'string' || (a && b))) {
        this.members((a ?? nothing) as Json, (b ?? nothing) as Json);
        same = !!a && !!b;
      }
    }
    if (!same && found.length === count) found.push({ steps: path.slice(), removed: b === undefined });
    path.pop();
  }

  members(a: Json, b: Json): void {
    const inMetadata = this.path.length === 1 && this.path[0] === 'metadata';
    for (const key in b) {
      const before = Object.hasOwn(a, key) ? a[key] : undefined;
      if (before !== b[key] && !(inMetadata && noise.has(key))) this.step(key, before, b[key]);
    }
    for (const key in a)
      if (!Object.hasOwn(b, key) && !(inMetadata && noise.has(key))) this.step(key, a[key], undefined);
  }

  /** Pairs items by name where they have one, or one more at the front would change them all. False if any has moved. */
  private items(a: readonly unknown[], b: readonly unknown[]): boolean {
    if (
      a.length === b.length &&
      a.every((item, index) => itemKey(item, index) === itemKey(b[index], index))
    ) {
      b.forEach((item, index) => this.step({ index, item }, a[index], item));
      return true;
    }
    const left = new Map(a.map((item, index) => [itemKey(item, index), { index, item }]));
    b.forEach((item, index) => {
      this.step({ index, item }, left.get(itemKey(item, index))?.item, item);
      left.delete(itemKey(item, index));
    });
    for (const at of left.values()) this.step(at, at.item, undefined);
    return false;
  }
}

function itemKey(item: unknown, index: number): string | number {
  return (isRecord(item) && typeof item.name === 'string' && item.name) || index;
}

/** Such as `spec.containers[name=app].image` and `metadata.labels[app.kubernetes.io/name]`. */
export function fieldNames(paths: readonly Path[]): string[] {
  return paths.map((path, index) =>
    index < maxFields ? clip(path.steps.reduce(extend, ''), maxLength) : more,
  );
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
    const depths = entries.map((entry) => ownedDepth(fieldsOf(entry), path));
    // Who made a map still owns it when others have taken all its keys, and that reads like owning it as a whole.
    const deepest = Math.max(1, ...depths);
    const name = lastWriter(entries.filter((_entry, index) => depths[index] === deepest));
    if (name) names.add(name);
  }
  return [...names];
}

export function lastWriter(entries: readonly ManagedFieldsEntry[]): string | undefined {
  let last: ManagedFieldsEntry | undefined;
  for (const entry of entries) if (!last || (entry.time ?? '') >= (last.time ?? '')) last = entry;
  return last?.manager;
}

/** How many steps lead to what `fields` owns of this path: the field, or a value that holds it. 0 if neither. */
function ownedDepth(fields: Fields | undefined, { steps, removed }: Path): number {
  for (const [depth, step] of steps.entries()) {
    if (!fields) return 0;
    const isField = typeof step === 'string';
    const member = isField ? `f:${step}` : Object.keys(fields).find((each) => itemTest(each)(step.item));
    const inner: Fields | undefined = member === undefined ? undefined : fields[member];
    if (!inner) return Object.keys(fields).length === 0 && !(removed && isField) ? depth : 0;
    fields = inner;
  }
  return steps.length;
}
