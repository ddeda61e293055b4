import type { Scale } from 'kubernetes-types/autoscaling/v1.js';
import type { ObjectMeta } from 'kubernetes-types/meta/v1.js';
import { resourceName, type Input, type Kind, type Stored } from '../kube/kind.js';
import { stringify } from '../util/exact-json.js';
import type { Frozen, MaybeFrozen } from '../util/frozen.js';
import { escapeForGo } from '../util/go-yaml.js';
import { wait } from '../util/wait.js';
import { maxOutputBytes, TooLargeError } from './body.js';
import { Collection, filterQuery, type Filter, type Page, type WatchEvent } from './collection.js';
import { isAbsent, isApiError } from './errors.js';
import type { ExecOptions, ExecOutput } from './exec.js';
import { collectionPath, objectPath } from './paths.js';
import type { ApiRequest, Transport } from './transport.js';

export interface CallOptions {
  readonly signal?: AbortSignal;
}

export interface ListOptions extends Filter, CallOptions {
  /** @default false */
  readonly allNamespaces?: boolean;
  /** @default - 500, or fewer where they would exceed 16 MiB */
  readonly pageSize?: number;
}

export interface WatchOptions extends ListOptions {
  /** @default - what exists now comes first, as ADDED */
  readonly resourceVersion?: string;
}

export interface WriteOptions extends CallOptions {
  /** The server checks and answers as usual, and stores nothing. @default false */
  readonly dryRun?: boolean;
  /** @default - the client's */
  readonly fieldManager?: string;
  /** Refuses an unknown field, which is otherwise dropped with a warning. An apply always does. @default false */
  readonly strict?: boolean;
}

export interface PatchOptions extends WriteOptions {
  /** @default - the object itself */
  readonly subresource?: 'status';
}

export interface ApplyOptions extends PatchOptions {
  /** Takes over fields that others manage. @default false */
  readonly force?: boolean;
}

export interface DeleteOptions extends CallOptions {
  /** @default false */
  readonly dryRun?: boolean;
  /** @default 'Background' */
  readonly propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
  readonly gracePeriodSeconds?: number;
  /** The delete fails as a Conflict unless the object still has these. */
  readonly preconditions?: { readonly uid?: string; readonly resourceVersion?: string };
}

export interface ScaleOptions extends WriteOptions {
  /** It fails as a Conflict unless the object still has this version. */
  readonly resourceVersion?: string;
}

export interface LogOptions extends CallOptions {
  /** @default - the Pod's only container */
  readonly container?: string;
  /** The log of the container's last run, as after a crash. @default false */
  readonly previous?: boolean;
  readonly tailLines?: number;
  readonly sinceSeconds?: number;
  /** @default false */
  readonly timestamps?: boolean;
  /** Cuts the log off after this many bytes. @default - a log over 8 MiB is refused, and never cut */
  readonly limitBytes?: number;
}

export type EvictOptions = Omit<DeleteOptions, 'propagationPolicy'>;

/** As the type of `this`, it makes a call on any kind but Pod a compile error. */
type PodsOnly<K extends Kind> = 'ephemeralContainers' extends keyof SpecOf<K>
  ? string extends keyof SpecOf<K>
    ? never
    : Resource<K>
  : never;

type SpecOf<K extends Kind> = 'spec' extends keyof Stored<K> ? NonNullable<Stored<K>['spec']> : unknown;

/** Any part of `T`, but for a list, which is replaced whole. Null removes a field. */
type Merge<T> = T extends readonly unknown[]
  ? Frozen<T>
  : T extends object
    ? { [Key in keyof T]?: Merge<T[Key]> | null }
    : T;

/** Any part of `T`, down to the items of its lists. */
type Changes<T> = T extends object ? { [Key in keyof T]?: Changes<T[Key]> | null } : T;

export type JsonPatchOperation =
  | { readonly op: 'add' | 'replace' | 'test'; readonly path: string; readonly value: unknown }
  | { readonly op: 'remove'; readonly path: string }
  | { readonly op: 'move' | 'copy'; readonly path: string; readonly from: string };

/** A patch, named by its type. Only built-in kinds take a strategic one. */
export type Patch<T> =
  | { readonly merge: Merge<T> }
  | { readonly strategic: Changes<T> }
  | { readonly json: readonly JsonPatchOperation[] };

const conflictAttempts = 8;

/** The typed calls for one kind. A write goes to its object's own namespace, if that names one. */
export class Resource<K extends Kind> {
  /** @internal */
  constructor(
    private readonly transport: Transport,
    private readonly kind: K,
    private readonly namespace: string,
    private readonly fieldManager: string,
  ) {}

  /** Rejects with NotFound when there is none. */
  async get(name: string, { signal }: CallOptions = {}): Promise<Stored<K>> {
    return this.transport.json({ path: objectPath(this.kind, this.namespace, name), signal });
  }

  /** Like `get`, but undefined when there is none. It still rejects if the kind is not served. */
  async find(name: string, options?: CallOptions): Promise<Stored<K> | undefined> {
    try {
      return await this.get(name, options);
    } catch (error) {
      if (isAbsent(error)) return undefined;
      throw error;
    }
  }

  /** Every object that matches. */
  async list(options?: ListOptions): Promise<Stored<K>[]> {
    const all: Stored<K>[] = [];
    for await (const { items } of this.pages(options)) for (const item of items) all.push(item);
    return all;
  }

  /** The same list, fetched a page at a time as it is read. */
  async *pages(options: ListOptions = {}): AsyncGenerator<Page<Stored<K>>> {
    yield* this.collection(options).pages(options.signal, options.pageSize);
  }

  /**
   * Changes as they happen, until the loop is left or the signal aborts. It rejects when the connection breaks
   * or the version has expired; an informer recovers from both.
   */
  async *watch(options: WatchOptions = {}): AsyncGenerator<WatchEvent<Stored<K>>> {
    const collection = this.collection(options);
    const position = { resourceVersion: options.resourceVersion ?? '' };
    if (!position.resourceVersion) {
      for await (const { items, resourceVersion } of this.pages(options)) {
        position.resourceVersion = resourceVersion;
        for (const object of items) yield { type: 'ADDED', object };
      }
    }
    yield* collection.events(position, options.signal);
  }

  async create(object: MaybeFrozen<Input<K>>, options: WriteOptions = {}): Promise<Stored<K>> {
    const path = collectionPath(this.kind, object.metadata.namespace ?? this.namespace);
    return this.write({ method: 'POST', path, body: this.whole(object) }, options);
  }

  /** Replaces the object. It fails as a Conflict when its `resourceVersion` is no longer the latest. */
  async update(object: MaybeFrozen<Input<K>>, options: WriteOptions = {}): Promise<Stored<K>> {
    return this.write(
      { method: 'PUT', path: this.pathOf(object.metadata), body: this.whole(object) },
      options,
    );
  }

  async updateStatus(object: MaybeFrozen<Stored<K>>, options: WriteOptions = {}): Promise<Stored<K>> {
    const path = this.pathOf(object.metadata, 'status');
    return this.write({ method: 'PUT', path, body: this.whole(object) }, options);
  }

  async patch(
    name: string,
    patch: Patch<Stored<K> | Input<K>>,
    options: PatchOptions = {},
  ): Promise<Stored<K>> {
    const [type, body] =
      'json' in patch
        ? ['json', patch.json]
        : 'merge' in patch
          ? ['merge', patch.merge]
          : ['strategic-merge', patch.strategic];
    const path = this.pathOf({ name }, options.subresource);
    return this.write(
      { method: 'PATCH', path, body, contentType: `application/${type}-patch+json` },
      options,
    );
  }

  /** Server-side apply: `object` holds every field that this manager cares about, and no other. */
  async apply(
    object: MaybeFrozen<{ metadata: ObjectMeta } & Changes<Input<K> | Stored<K>>>,
    options: ApplyOptions = {},
  ): Promise<Stored<K>> {
    const request: ApiRequest = {
      method: 'PATCH',
      path: this.pathOf(object.metadata, options.subresource),
      // Validation would parse it a second time, to look for repeated keys. Unknown ones fail all the same.
      query: { force: options.force, fieldValidation: 'Ignore' },
      body: applyBody(this.whole(object)),
      contentType: 'application/apply-patch+yaml',
    };
    return this.write(request, options);
  }

  /** Resolves to the object while finalizers or a grace period keep it, else to undefined. */
  async delete(name: string, options: DeleteOptions = {}): Promise<Stored<K> | undefined> {
    const answer = await this.remove({ path: this.pathOf({ name }) }, options);
    const { deletionTimestamp, deletionGracePeriodSeconds, finalizers = [] } = answer.metadata;
    // A Pod that went at once still comes back with a timestamp.
    return deletionTimestamp && (deletionGracePeriodSeconds !== 0 || finalizers.length > 0)
      ? answer
      : undefined;
  }

  /** Deletes what matches in this namespace: everything, when there is no selector. */
  async deleteCollection(options: Filter & Omit<DeleteOptions, 'preconditions'> = {}): Promise<void> {
    const { labelSelector, fieldSelector, ...rest } = options;
    const query = filterQuery({ labelSelector, fieldSelector });
    await this.remove({ path: collectionPath(this.kind, this.namespace), query }, rest);
  }

  /** The `scale` subresource, of any kind that has one. */
  async getScale(name: string, { signal }: CallOptions = {}): Promise<Scale> {
    return this.transport.json({ path: this.pathOf({ name }, 'scale'), signal });
  }

  /** Sets the number of replicas. It needs no right to the object itself. */
  async scale(name: string, replicas: number, options: ScaleOptions = {}): Promise<Scale> {
    // JSON would turn NaN into null, which a merge patch takes for "remove", and so for 0.
    if (!Number.isInteger(replicas) || replicas < 0)
      throw new Error(`replicas is ${replicas}; use a whole number, 0 or more`);
    const body = { metadata: { resourceVersion: options.resourceVersion }, spec: { replicas } };
    const path = this.pathOf({ name }, 'scale');
    return this.write({ method: 'PATCH', path, body, contentType: 'application/merge-patch+json' }, options);
  }

  /** What a container has logged so far. */
  async logs(this: PodsOnly<K>, name: string, options: LogOptions = {}): Promise<string> {
    const { container, previous, tailLines, sinceSeconds, timestamps, limitBytes, signal } = options;
    const request = {
      path: `${this.podPath(name)}/log`,
      query: { container, previous, tailLines, sinceSeconds, timestamps, limitBytes },
      maxBytes: Math.max(limitBytes ?? 0, maxOutputBytes),
      signal,
    };
    try {
      return (await this.transport.send(request)).text;
    } catch (cause) {
      if (!(cause instanceof TooLargeError)) throw cause;
      const advice = 'narrow it with tailLines or sinceSeconds, or cut it with limitBytes';
      throw new Error(`The log of Pod ${name} is over ${request.maxBytes} bytes; ${advice}`, { cause });
    }
  }

  /** Runs a program in a container, with no shell. Any exit code but 0 rejects with an ExecError. */
  async exec(
    this: PodsOnly<K>,
    name: string,
    command: readonly string[],
    options: ExecOptions = {},
  ): Promise<ExecOutput> {
    // It needs all of undici, and few programs need it.
    const { exec } = await import('./exec.js');
    return exec(this.transport, this.podPath(name), command, options);
  }

  /** Deletes a Pod if its PodDisruptionBudgets allow it, and else rejects at once with TooManyRequests. */
  async evict(this: PodsOnly<K>, name: string, options: EvictOptions = {}): Promise<void> {
    const { signal, dryRun, gracePeriodSeconds, preconditions } = options;
    const deleteOptions = { gracePeriodSeconds, preconditions, dryRun: dryRun ? ['All'] : undefined };
    const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name }, deleteOptions };
    await this.transport.json({ method: 'POST', path: `${this.podPath(name)}/eviction`, body, signal });
  }

  private podPath(name: string): string {
    if (resourceName(this.kind) !== 'pods')
      throw new Error(`Only Pods have logs, exec and eviction, and this is for ${resourceName(this.kind)}`);
    return this.pathOf({ name });
  }

  private collection(options: ListOptions): Collection<Stored<K>> {
    const namespace = options.allNamespaces ? undefined : this.namespace;
    return new Collection(this.transport, this.kind, { ...options, namespace });
  }

  private pathOf({ name, namespace = this.namespace }: Frozen<ObjectMeta>, subresource?: string): string {
    return objectPath(this.kind, namespace, name) + (subresource ? `/${subresource}` : '');
  }

  private whole(object: object): object {
    return { apiVersion: this.kind.apiVersion, kind: this.kind.kind, ...object };
  }

  private write<T = Stored<K>>(request: ApiRequest, options: WriteOptions): Promise<T> {
    const { dryRun, fieldManager = this.fieldManager, signal, strict } = options;
    const query = {
      fieldValidation: strict ? 'Strict' : undefined,
      ...request.query,
      fieldManager,
      dryRun: dryRun ? 'All' : undefined,
    };
    return this.transport.json({ ...request, query, signal });
  }

  private remove(request: ApiRequest, { signal, dryRun, ...options }: DeleteOptions): Promise<Stored<K>> {
    // The server's own default orphans the Pods of a Job.
    const propagationPolicy = options.propagationPolicy ?? 'Background';
    const body = { ...options, propagationPolicy, dryRun: dryRun ? ['All'] : undefined };
    return this.transport.json({ ...request, method: 'DELETE', body, signal });
  }
}

/** The server reads an apply as YAML, which refuses or folds some characters that JSON leaves bare. */
function applyBody(object: object): string {
  return escapeForGo(stringify(object));
}

/** Runs `attempt` again, up to eight times in all, while it fails as a Conflict. It should read, then write. */
export async function retryOnConflict<T>(
  attempt: () => Promise<T>,
  { signal }: CallOptions = {},
): Promise<T> {
  for (let count = 1; ; count++) {
    try {
      return await attempt();
    } catch (error) {
      if (!isApiError(error, 'Conflict') || count === conflictAttempts) throw error;
      await wait(Math.random() * 10 * 2 ** count, signal);
    }
  }
}
