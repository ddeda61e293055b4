import { keyOf, type StoredObject } from '../kube/kind.js';
import { compileSelector, type Selector } from '../kube/selector.js';

/** Reads an informer's cache. It sends no request. */
export interface Lister<T> {
  /** Leave `namespace` out for a cluster-scoped kind. */
  get(name: string, namespace?: string): T | undefined;
  list(filter?: { readonly namespace?: string; readonly labelSelector?: Selector }): T[];
  /** The objects that the index `name` files under `value`. */
  byIndex(name: string, value: string): T[];
}

/** The values to file an object under. */
export type Indexer<T> = (object: T) => string | readonly string[] | undefined;

interface Index<T> {
  readonly indexer: Indexer<T>;
  /** Most values have one object, which a Set would take several times the memory to hold. */
  readonly entries: Map<string, T | Set<T>>;
}

type Keyed = { readonly metadata: Readonly<Pick<StoredObject['metadata'], 'name' | 'namespace' | 'labels'>> };

const byNamespace = Symbol('namespace');

/** Objects by key, with indexes that follow them. */
export class Store<T extends Keyed> implements Lister<T> {
  readonly objects = new Map<string, T>();
  private readonly indexes = new Map<string | symbol, Index<T>>();

  addIndex(name: string | symbol, indexer: Indexer<T>): void {
    if (this.indexes.has(name)) throw new Error(`There is already an index named "${String(name)}"`);
    const index: Index<T> = { indexer, entries: new Map() };
    for (const object of this.objects.values()) file(index, object);
    this.indexes.set(name, index);
  }

  /** Puts `object` under `key`, or with undefined removes what is there. Returns what was there. */
  set(key: string, object: T | undefined): T | undefined {
    const previous = this.objects.get(key);
    for (const index of this.indexes.values()) {
      if (previous) unfile(index, previous);
      if (object) file(index, object);
    }
    if (object) this.objects.set(key, object);
    else this.objects.delete(key);
    return previous;
  }

  get(name: string, namespace?: string): T | undefined {
    return this.objects.get(keyOf({ name, namespace }));
  }

  list({ namespace, labelSelector }: Parameters<Lister<T>['list']>[0] = {}): T[] {
    if (namespace && !this.indexes.has(byNamespace))
      this.addIndex(byNamespace, ({ metadata }) => metadata.namespace);
    const objects = namespace ? this.byIndex(byNamespace, namespace) : [...this.objects.values()];
    if (!labelSelector) return objects;
    const matches = compileSelector(labelSelector);
    return objects.filter(({ metadata }) => matches(metadata.labels));
  }

  byIndex(name: string | symbol, value: string): T[] {
    const index = this.indexes.get(name);
    if (!index) throw new Error(`There is no index named "${String(name)}"; add it with addIndex`);
    const entry = index.entries.get(value);
    return entry instanceof Set ? [...entry] : entry ? [entry] : [];
  }
}

function valuesOf<T>({ indexer }: Index<T>, object: T): readonly string[] {
  const values = indexer(object) ?? [];
  return typeof values === 'string' ? [values] : values;
}

function file<T>(index: Index<T>, object: T): void {
  for (const value of valuesOf(index, object)) {
    const entry = index.entries.get(value);
    if (entry instanceof Set) entry.add(object);
    else index.entries.set(value, entry ? new Set([entry, object]) : object);
  }
}

function unfile<T>(index: Index<T>, object: T): void {
  for (const value of valuesOf(index, object)) {
    const entry = index.entries.get(value);
    if (entry instanceof Set ? entry.delete(object) && entry.size === 0 : entry === object)
      index.entries.delete(value);
  }
}
