import { isDeepStrictEqual } from 'node:util';
import { keyOf, resourceName, type Kind, type Live, type Stored, type StoredObject } from '../kube/kind.js';
import { messageOf } from '../util/errors.js';
import { freezeLike, type Frozen } from '../util/frozen.js';
import { isTooDeep } from '../util/json-size.js';
import type { Collection } from './collection.js';
import { ApiError, ConfigError, isApiError } from './errors.js';
import { Reflector } from './reflector.js';
import { Store, type Indexer, type Lister } from './store.js';

export interface Handlers<T> {
  /** Also called for what the cache already holds. */
  readonly add?: (object: T) => unknown;
  readonly update?: (object: T, previous: T) => unknown;
  /** Gets the last state that was seen. */
  readonly delete?: (object: T) => unknown;
  /** A failure to list or watch, which is retried, or one of a handler. @default - a process warning */
  readonly error?: (error: Error) => void;
  /** Calls `update` this often for every cached object, with itself as `previous`. @default - never */
  readonly resyncMs?: number;
}

/** A cache of one kind that keeps itself current. Its objects are frozen: `editable` gives a copy. */
export interface Informer<K extends Kind> {
  readonly lister: Lister<Frozen<Stored<K>>>;
  /** Adds handlers, and returns the function that removes them. */
  on(handlers: Handlers<Frozen<Stored<K>>>): () => void;
  addIndex(name: string, indexer: Indexer<Frozen<Stored<K>>>): void;
  /**
   * Resolves once the cache is filled. It waits out a server that is down, and rejects when the kind is not
   * installed or access is refused. The informer keeps trying even then, so it can be called again.
   */
  synced(options?: { readonly signal?: AbortSignal }): Promise<void>;
}

/** Drops `managedFields`, which is over half of an object's size, and freezes the rest, sharing what it can with `like`. */
export function cacheable<T extends StoredObject>(object: T, like?: object): T {
  const { managedFields, ...metadata } = object.metadata;
  object.metadata = metadata;
  return freezeLike(object, like) as T;
}

/** An equal version is no proof, as a restored etcd gives the same numbers out again. */
export function isUnchanged(cached: Live | undefined, listed: Live | undefined): boolean {
  if (cached?.metadata.resourceVersion !== listed?.metadata.resourceVersion) return false;
  return isTooDeep(cached) || isDeepStrictEqual(cached, listed);
}

export class SharedInformer<T extends StoredObject> {
  private readonly store = new Store<T>();
  readonly lister: Lister<T> = this.store;
  private readonly handlers = new Set<Handlers<T>>();
  private readonly waiters = new Set<(error?: Error) => void>();
  private filled = false;
  private unserved?: Error;

  constructor(
    private readonly kind: Kind,
    collection: Collection<T>,
    private readonly closed: AbortSignal,
  ) {
    const reflector = new Reflector(collection, {
      transform: cacheable,
      onList: (objects) => this.replace(objects),
      onEvent: ({ type, object }) => this.set(cacheable(object), type === 'DELETED'),
      onRefusal: (error) => {
        if (error?.code === 403) this.fail(error);
        else if (error && !this.unserved) this.markUnserved();
      },
      onError: (error) => this.fail(error),
    });
    void reflector.run(closed).then(() => this.settle(closed.reason as Error));
  }

  on(given: Handlers<T>): () => void {
    const handlers = { ...given };
    const { resyncMs = 0 } = handlers;
    // Node's timers take any other number for one millisecond.
    if (!(resyncMs >= 0 && resyncMs < 2 ** 31))
      throw new Error(`resyncMs is ${resyncMs}; use 1 to ${2 ** 31 - 1}, or leave it out`);
    const each = (call: (object: T) => unknown): void => {
      for (const object of this.store.list()) this.call(handlers, () => call(object));
    };
    const resync = (): void => each((object) => handlers.update?.(object, object));
    const timer = resyncMs ? setInterval(resync, resyncMs).unref() : undefined;
    const remove = (): void => {
      clearInterval(timer);
      this.handlers.delete(handlers);
      this.closed.removeEventListener('abort', remove);
    };
    this.closed.addEventListener('abort', remove);
    this.handlers.add(handlers);
    each((object) => handlers.add?.(object));
    return remove;
  }

  addIndex(name: string, indexer: Indexer<T>): void {
    // One odd object must not stop the cache for everyone who shares it.
    this.store.addIndex(name, (object) => {
      try {
        return indexer(object);
      } catch (cause) {
        this.report(
          new Error(`Index "${name}" failed on ${keyOf(object.metadata)}: ${messageOf(cause)}`, { cause }),
        );
        return undefined;
      }
    });
  }

  async synced({ signal }: { readonly signal?: AbortSignal } = {}): Promise<void> {
    if (this.filled) return;
    if (this.unserved) throw this.unserved;
    this.closed.throwIfAborted();
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const onAbort = (): void => waiter(signal?.reason as Error);
      const waiter = (error?: Error): void => {
        this.waiters.delete(waiter);
        signal?.removeEventListener('abort', onAbort);
        if (error) reject(error);
        else resolve();
      };
      signal?.addEventListener('abort', onAbort);
      this.waiters.add(waiter);
    });
  }

  private fail(error: Error): void {
    const isPermanent =
      isApiError(error, 'Forbidden', 'Unauthorized', 'BadRequest') || error instanceof ConfigError;
    if (isPermanent) this.settle(error);
    this.report(error);
  }

  private replace(objects: T[]): void {
    const listed = new Set(objects.map(({ metadata }) => metadata.uid));
    const gone = this.store.list().filter(({ metadata }) => !listed.has(metadata.uid));
    // Handlers run after the swap, so that a lister never shows half of a list.
    for (const object of gone) this.store.set(keyOf(object.metadata), undefined);
    const previous = objects.map((object) => this.store.set(keyOf(object.metadata), object));
    for (const object of gone) this.emit((handlers) => handlers.delete?.(object));
    objects.forEach((object, index) => this.announce(object, previous[index]));

    this.filled = true;
    this.unserved = undefined;
    this.settle();
  }

  /** The cache stays as it was: a version that is no longer served may still have its objects. */
  private markUnserved(): void {
    const message = `The cluster does not serve ${resourceName(this.kind)} ${this.kind.version}; install its CRD`;
    this.filled = false;
    this.unserved = new ApiError({ code: 404, message });
    this.settle(this.unserved);
    this.report(this.unserved);
  }

  private set(object: T, deleted: boolean): void {
    const previous = this.store.set(keyOf(object.metadata), deleted ? undefined : object);
    if (deleted) this.emit((handlers) => handlers.delete?.(object));
    else this.announce(object, previous);
  }

  private announce(object: T, previous: T | undefined): void {
    if (isUnchanged(previous, object)) return;
    this.emit((handlers) => (previous ? handlers.update?.(object, previous) : handlers.add?.(object)));
  }

  private emit(call: (handlers: Handlers<T>) => unknown): void {
    for (const handlers of [...this.handlers]) this.call(handlers, () => call(handlers));
  }

  private call(handlers: Handlers<T>, call: () => unknown): void {
    const fail = (error: unknown): void => this.report(error as Error, [handlers]);
    try {
      const result = call();
      if (result instanceof Promise) result.catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  private report(error: Error, among: Iterable<Handlers<T>> = this.handlers): void {
    const listeners = [...among].flatMap((handlers) => handlers.error ?? []);
    if (listeners.length === 0)
      process.emitWarning(`Informer of ${resourceName(this.kind)}: ${messageOf(error)}`);
    // Outside the reflector's own call, which a listener that throws would otherwise break.
    for (const listener of listeners) queueMicrotask(() => listener(error));
  }

  private settle(error?: Error): void {
    for (const waiter of this.waiters) waiter(error);
  }
}
