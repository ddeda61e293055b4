import type { Input, Kind, Stored, StoredObject } from '../kube/kind.js';
import { formatSelector, compileSelector, type Selector } from '../kube/selector.js';
import type { Frozen } from '../util/frozen.js';

export type Verb = 'read' | 'create' | 'patch' | 'delete';

/** What a controller may do with one kind. Its RBAC and the type of its handle both come from this. */
export interface Access<K extends Kind = Kind, V extends Verb = Verb> {
  readonly kind: K;
  readonly verbs: readonly V[];
  /** @internal */
  readonly selector?: string;
  /** Reads and caches only the objects with these labels. Use it for kinds as numerous as Pods. */
  matching(selector: Selector): Access<K, V>;
}

/** Declares access to `kind`, for a controller's `uses`. */
export function access<K extends Kind, V extends Verb>(kind: K, ...verbs: [V, ...V[]]): Access<K, V> {
  const declared: Access<K, V> = {
    kind,
    verbs,
    matching(selector) {
      // A typing mistake should fail here, at synth, and not in the cluster.
      compileSelector(selector);
      return { ...declared, selector: formatSelector(selector) };
    },
  };
  return declared;
}

export interface ListFilter<T> {
  /** @default - the resource's own; every watched one for a cluster-scoped resource */
  readonly namespace?: string;
  /** Lists in every watched namespace. @default false */
  readonly allNamespaces?: boolean;
  readonly labelSelector?: Selector;
  /** Narrows the list, and with it the changes that bring another pass. */
  readonly where?: (object: T) => boolean;
}

/** Whatever a pass reads is watched: when it changes, appears or goes, the pass runs again. */
interface Reader<T> {
  /** From the cache. `namespace` defaults to the resource's own. */
  get(name: string, namespace?: string): T | undefined;
  /** Empty when the kind is not installed, whereas `get` then ends the pass with the reason KindMissing. */
  list(filter?: ListFilter<T>): T[];
}

/** Only the metadata of Secrets is cached, so `get` asks the server and `list` gives no data. */
interface SecretReader<T> extends Pick<Reader<Frozen<StoredObject>>, 'list'> {
  get(name: string, namespace?: string): Promise<T | undefined>;
}

interface Creator<K extends Kind> {
  /** Sets no owner: the object outlives the resource. Render it to have it owned. */
  create(object: Input<K>): Promise<Frozen<Stored<K>>>;
}

interface Editor<K extends Kind> {
  /**
   * Sends just what `change` does to a copy of `object`, and nothing if it does nothing. If someone else has
   * written meanwhile, the write is refused and the pass runs again.
   */
  edit(object: Frozen<Stored<K>>, change: (draft: Stored<K>) => unknown): Promise<Frozen<Stored<K>>>;
}

interface Deleter {
  /** Deletes this very object, never a newer one of its name. One that is already gone is no error. */
  delete(object: Frozen<StoredObject>): Promise<void>;
}

type IsSecret<K extends Kind> = string extends keyof Stored<K>
  ? false
  : 'stringData' extends keyof Stored<K>
    ? true
    : false;

type ReaderOf<K extends Kind> =
  IsSecret<K> extends true ? SecretReader<Frozen<Stored<K>>> : Reader<Frozen<Stored<K>>>;

/** The calls that the verbs `V` allow on kind `K`, and no others. */
export type Handle<K extends Kind, V extends Verb> = ('read' extends V ? ReaderOf<K> : unknown) &
  ('create' extends V ? Creator<K> : unknown) &
  ('patch' extends V ? Editor<K> : unknown) &
  ('delete' extends V ? Deleter : unknown);

export type Uses = Readonly<Record<string, Access>>;

export type Handles<U extends Uses> = {
  readonly [Name in keyof U]: Handle<U[Name]['kind'], U[Name]['verbs'][number]>;
};
