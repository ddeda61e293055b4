import type { ObjectMeta } from 'kubernetes-types/meta/v1.js';
import type { Input, Kind, Stored } from '../kube/kind.js';
import type { Frozen } from '../util/frozen.js';
import { escapeForGo } from '../util/go-yaml.js';
import { wait } from '../util/wait.js';
import { Collection, filterQuery, type Filter, type Page, type WatchEvent } from './collection.js';
import { isApiError } from './errors.js';
import { collectionPath, objectPath } from './paths.js';
import type { ApiRequest, Transport } from './transport.js';

export interface CallOptions {
  readonly signal?: AbortSignal;
}

export interface ListOptions extends Filter, CallOptions {
  /** @default false */
  readonly allNamespaces?: boolean;
  /** @default 500 */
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

  /** Like `get`, but undefined when there is none. */
  async find(name: string, options?: CallOptions): Promise<Stored<K> | undefined> {
    try {
      return await this.get(name, options);
    } catch (error) {
      if (isApiError(error, 'NotFound')) return undefined;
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

  async create(object: Input<K>, options: WriteOptions = {}): Promise<Stored<K>> {
    const path = collectionPath(this.kind, object.metadata.namespace ?? this.namespace);
    return this.write({ method: 'POST', path, body: this.whole(object) }, options);
  }

  /** Replaces the object. It fails as a Conflict when its `resourceVersion` is no longer the latest. */
  async update(object: Input<K>, options: WriteOptions = {}): Promise<Stored<K>> {
    return this.write(
      { method: 'PUT', path: this.pathOf(object.metadata), body: this.whole(object) },
      options,
    );
  }

  async updateStatus(object: Stored<K>, options: WriteOptions = {}): Promise<Stored<K>> {
    const path = this.pathOf(object.metadata, 'status');
    return this.write({ method: 'PUT', path, body: this.whole(object) }, options);
  }

  async patch(name: string, patch: Patch<Stored<K>>, options: PatchOptions = {}): Promise<Stored<K>> {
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
    object: { metadata: ObjectMeta } & Changes<Input<K> | Stored<K>>,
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

  private collection(options: ListOptions): Collection<Stored<K>> {
    const namespace = options.allNamespaces ? undefined : this.namespace;
    return new Collection(this.transport, this.kind, { ...options, namespace });
  }

  private pathOf({ name, namespace = this.namespace }: ObjectMeta, subresource?: string): string {
    return objectPath(this.kind, namespace, name) + (subresource ? `/${subresource}` : '');
  }

  private whole(object: object): object {
    return { apiVersion: this.kind.apiVersion, kind: this.kind.kind, ...object };
  }

  private write(request: ApiRequest, options: WriteOptions): Promise<Stored<K>> {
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
export function applyBody(object: object | string): string {
  return escapeForGo(typeof object === 'string' ? object : JSON.stringify(object));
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
