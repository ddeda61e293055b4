import type { ExecOptions, ExecOutput } from '../client/exec.js';
import type { DeleteOptions, LogOptions } from '../client/resource.js';
import {
  resourceName,
  type Input,
  type Kind,
  type Live,
  type Stored,
  type StoredObject,
} from '../kube/kind.js';
import { formatSelector, compileSelector, type Selector } from '../kube/selector.js';
import type { Frozen, MaybeFrozen } from '../util/frozen.js';
import type { Connection } from './connection.js';
import type { Settings } from './settings.js';

/** The last three are for Pods. */
export type Verb = 'read' | 'create' | 'patch' | 'delete' | 'status' | 'scale' | 'logs' | 'exec' | 'evict';

/** What a controller may do with one kind. Its RBAC and the type of its handle both come from this. */
export interface Access<K extends Kind = Kind, V extends Verb = Verb> {
  readonly kind: K;
  readonly verbs: readonly V[];
  /** @internal */
  readonly selector?: string;
  /** Reads and caches only the objects with these labels. Use it for kinds as numerous as Pods. */
  matching(selector: Selector): Access<K, V>;
  /** @internal */
  readonly fieldSelector?: string;
  /** Like `matching`, by the fields that the API server can select on, such as an Event's `reason`. */
  matchingFields(fields: Readonly<Record<string, string>>): Access<K, V>;
  /** @internal */
  readonly pick?: (object: Live) => unknown;
  /** A change to an object that was read brings a pass only if it changes what `pick` gives. */
  changes(pick: (object: Frozen<Stored<K>>) => unknown): Access<K, V>;
}

/** Declares access to `kind`, for a controller's `uses`. */
export function access<K extends Kind, V extends Verb>(kind: K, ...verbs: [V, ...V[]]): Access<K, V> {
  const forPods = verbs.find((verb) => ['logs', 'exec', 'evict'].includes(verb));
  if (forPods && resourceName(kind) !== 'pods')
    throw new Error(`access: '${forPods}' is for Pods, not for ${kind.kind}`);
  const narrowed = (to: Pick<Access, 'selector' | 'fieldSelector' | 'pick'>): Access<K, V> => ({
    kind,
    verbs,
    ...to,
    matching(selector) {
      // A typing mistake should fail here, at synth, and not in the cluster.
      compileSelector(selector);
      return narrowed({ ...to, selector: formatSelector(selector) });
    },
    matchingFields(fields) {
      const terms = Object.entries(fields).map(([path, value]) => `${path}=${value}`);
      const bad = terms.find((term) => !/^[\w.]+=[^=,\\]*$/.test(term));
      if (bad) throw new Error(`matchingFields: ${bad} must be a field's path and a value with no = , or \\`);
      return narrowed({ ...to, fieldSelector: terms.join(',') || undefined });
    },
    changes: (pick) => narrowed({ ...to, pick: pick as Access['pick'] }),
  });
  return narrowed({});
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
  /**
   * While the kind is not served, this and `get` end the pass with the reason KindMissing. A pass that has asked
   * `installed` gets an empty list instead.
   */
  list(filter?: ListFilter<T>): T[];
  /** Whether the cluster serves the kind. The pass runs again when that changes. */
  installed(): boolean;
}

/** Only the metadata of Secrets is cached, so `get` asks the server and `list` gives no data. */
interface SecretReader<T> extends Pick<Reader<Frozen<StoredObject>>, 'list' | 'installed'> {
  get(name: string, namespace?: string): Promise<T | undefined>;
}

export interface CreateOptions {
  /** Gets the controller owner reference, so that deleting it deletes the object. Usually the resource itself. */
  readonly owner?: Frozen<StoredObject>;
}

/** `propagationPolicy` is Background unless it is given. */
export type DeletePolicy = Pick<DeleteOptions, 'gracePeriodSeconds' | 'propagationPolicy'>;

interface Creator<K extends Kind> {
  /** With no `owner`, the object outlives the resource. Either way it is no child: it is never updated or pruned. */
  create(object: MaybeFrozen<Input<K>>, options?: CreateOptions): Promise<Frozen<Stored<K>>>;
}

/** A built-in object is written with numbers for quantities too. A custom kind's input type would lose its defaults. */
type Draft<K extends Kind> = K extends { crd: unknown } ? Stored<K> : StoredObject & Input<K>;

interface Editor<K extends Kind> {
  /**
   * Sends just what `change` does to a copy of `object`, and nothing if it does nothing. If someone else has
   * written meanwhile, the write is refused and the pass runs again.
   */
  edit(object: Frozen<Stored<K>>, change: (draft: Draft<K>) => unknown): Promise<Frozen<Stored<K>>>;
}

interface Deleter {
  /** Deletes this very object. If someone else has changed it meanwhile, the pass runs again. One that is gone is no error. */
  delete(object: Frozen<StoredObject>, options?: DeletePolicy): Promise<void>;
}

interface StatusEditor<K extends Kind> {
  /** Like `edit`, for `status` alone. */
  editStatus(object: Frozen<Stored<K>>, change: (draft: Draft<K>) => unknown): Promise<Frozen<Stored<K>>>;
}

interface Scaler {
  /** Sets the replicas through the scale subresource. If someone else has written meanwhile, the pass runs again. */
  scale(object: Frozen<StoredObject>, replicas: number): Promise<void>;
}

interface LogReader {
  logs(pod: Frozen<StoredObject>, options?: Omit<LogOptions, 'signal'>): Promise<string>;
}

interface Executor {
  /** Rejects with an ExecError if the command exits with anything but 0. A preview cannot call it. */
  exec(
    pod: Frozen<StoredObject>,
    command: readonly string[],
    options?: Omit<ExecOptions, 'signal'>,
  ): Promise<ExecOutput>;
}

interface Evicter {
  /** False when a disruption budget forbids it for now. */
  evict(pod: Frozen<StoredObject>): Promise<boolean>;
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
  ('delete' extends V ? Deleter : unknown) &
  ('status' extends V ? StatusEditor<K> : unknown) &
  ('scale' extends V ? Scaler : unknown) &
  ('logs' extends V ? LogReader : unknown) &
  ('exec' extends V ? Executor : unknown) &
  ('evict' extends V ? Evicter : unknown);

export type Uses = Readonly<Record<string, Access | Connection | Settings>>;

export type Handles<U extends Uses> = {
  readonly [Name in keyof U]: U[Name] extends Access
    ? Handle<U[Name]['kind'], U[Name]['verbs'][number]>
    : U[Name] extends Connection<infer Opened>
      ? Opened
      : U[Name] extends Settings<infer Values>
        ? Values
        : never;
};
