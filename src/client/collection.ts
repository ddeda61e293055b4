import type { Status } from 'kubernetes-types/meta/v1.js';
import type { Kind, StoredObject } from '../kube/kind.js';
import { formatSelector, type Selector } from '../kube/selector.js';
import { parse, stringify } from '../util/exact-json.js';
import { isTooDeep } from '../util/json-size.js';
import { wait } from '../util/wait.js';
import { TooLargeError } from './body.js';
import { ApiError } from './errors.js';
import { collectionPath } from './paths.js';
import type { ClientTiming } from './timing.js';
import type { Transport } from './transport.js';

/** Which objects of a kind are meant. */
export interface Filter {
  readonly labelSelector?: Selector;
  /** Such as `metadata.name=cache`. */
  readonly fieldSelector?: string;
}

export interface Page<T> {
  readonly items: T[];
  /** A watch from this version misses nothing after the list. */
  readonly resourceVersion: string;
  /** Another page follows. @internal */
  readonly more?: boolean;
}

export interface WatchEvent<T> {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  readonly object: T;
}

export interface CollectionProps extends Filter {
  /** @default - all namespaces */
  readonly namespace?: string;
  /** Asks the server for no more than each object's metadata. */
  readonly metadataOnly?: boolean;
}

export interface Watcher<T> {
  readonly onOpen?: () => void;
  readonly onEvent: (event: WatchEvent<T>) => void;
  readonly signal?: AbortSignal;
  /** When the server is to end it. @default - `watchSeconds`, and up to a fifth more */
  readonly seconds?: number;
}

interface List<T> {
  readonly items: T[] | null;
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
}

type Line<T> = WatchEvent<T> | { type: 'BOOKMARK'; object: T } | { type: 'ERROR'; object: Status };

const maxBacklog = 5000;
const maxPageItems = 500;
const maxPageBytes = 16 * 2 ** 20;

/** Versions of one resource are whole numbers that only grow, until etcd is restored from a snapshot. */
export function newer(a: string, b: string | undefined): boolean {
  return b === undefined || (a.length === b.length ? a > b : a.length > b.length);
}

export function filterQuery({ labelSelector, fieldSelector }: Filter): Record<string, string | undefined> {
  return { labelSelector: labelSelector && formatSelector(labelSelector), fieldSelector };
}

/** The list and watch requests for one set of objects. */
export class Collection<T extends StoredObject> {
  private readonly path: string;
  private readonly query: Record<string, string | undefined>;

  constructor(
    private readonly transport: Transport,
    private readonly kind: Kind,
    private readonly props: CollectionProps,
  ) {
    this.path = collectionPath(kind, props.namespace);
    this.query = filterQuery(props);
  }

  get timing(): ClientTiming {
    return this.transport.timing;
  }

  /**
   * One consistent list, a page at a time. A limit of 0 asks for all of it at once. With none, pages are cut to
   * size as well as to number, since 500 objects can be 500 MB.
   */
  async *pages(signal?: AbortSignal, fixedLimit?: number): AsyncGenerator<Page<T>> {
    let limit = fixedLimit ?? maxPageItems;
    let next: string | undefined;
    for (;;) {
      let page: List<T>;
      try {
        page = await this.transport.json<List<T>>({
          path: this.path,
          query: { ...this.query, limit, continue: next },
          accept: this.accept('PartialObjectMetadataList'),
          gzip: true,
          // A server that ignores the limit must be readable too, so the last try has no size limit.
          maxBytes: fixedLimit === undefined && limit > 1 ? maxPageBytes : undefined,
          signal,
        });
      } catch (error) {
        if (!(error instanceof TooLargeError)) throw error;
        limit = Math.ceil(limit / 10);
        continue;
      }
      const { items, metadata } = page;
      next = metadata.continue;
      yield {
        items: (items ?? []).map((item) => this.typed(item)),
        resourceVersion: metadata.resourceVersion,
        ...(next && { more: true }),
      };
      if (!next) return;
      // A few large objects must not make a long list go by fives.
      const mayGrow = fixedLimit === undefined && limit < maxPageItems && !isTooDeep(items);
      if (mayGrow && stringify(items).length < maxPageBytes / 4) limit = Math.min(limit * 2, maxPageItems);
    }
  }

  /** The version that a list would show now. With a selector the server might read every object, so there is none. */
  async latestVersion(signal?: AbortSignal): Promise<string> {
    const accept = this.accept('PartialObjectMetadataList');
    // A role with `resourceNames` allows only the list that names its object.
    const fieldSelector = /(?<=^|,)metadata\.name=[^,]+/.exec(this.props.fieldSelector ?? '')?.[0];
    const request = { path: this.path, query: { limit: 1, fieldSelector }, accept, signal };
    return (await this.transport.json<List<T>>(request)).metadata.resourceVersion;
  }

  /**
   * One watch request, which moves `position` on as it goes. The server is asked to end it soon, so one that
   * lasts longer has gone silent: that needs no heartbeat, and works through any proxy. Resolves to
   * whether it was cut short.
   */
  async watch(position: { resourceVersion: string }, watcher: Watcher<T>): Promise<boolean> {
    const { onOpen, onEvent, signal, seconds } = watcher;
    const { watchSeconds, watchGraceMs } = this.timing;
    const timeoutSeconds = seconds ?? Math.round(watchSeconds * (1 + Math.random() / 5));
    const request = {
      path: this.path,
      query: { ...this.query, ...position, watch: true, allowWatchBookmarks: true, timeoutSeconds },
      accept: this.accept('PartialObjectMetadata'),
      timeoutMs: timeoutSeconds * 1000 + watchGraceMs,
      signal,
    };
    const onLine = (line: string): void => {
      const event = parseLine<T>(line);
      if (event.type === 'ERROR') throw new ApiError(event.object);
      if (event.type !== 'BOOKMARK') onEvent({ type: event.type, object: this.typed(event.object) });
      position.resourceVersion = event.object.metadata.resourceVersion;
    };
    const sentAt = performance.now();
    await this.transport.send(request, { onOpen, onLine });
    // The server's timer starts later than ours, so this allows only for clocks that run at different rates.
    return performance.now() - sentAt < timeoutSeconds * 1000 - 50;
  }

  /** One watch after another, for a reader that pulls. */
  async *events(position: { resourceVersion: string }, signal?: AbortSignal): AsyncGenerator<WatchEvent<T>> {
    for (;;) {
      const backlog: WatchEvent<T>[] = [];
      const request = new AbortController();
      const onAbort = (): void => request.abort();
      const started = performance.now();
      let wake = (): void => undefined;
      let outcome: { error?: Error } | undefined;
      signal?.throwIfAborted();
      signal?.addEventListener('abort', onAbort);
      const onEvent = (event: WatchEvent<T>): void => {
        // A slow reader must not fill memory: drop the request, and go on from here once it has caught up.
        if (backlog.push(event) === maxBacklog) request.abort();
        wake();
      };
      void this.watch(position, { onEvent, signal: request.signal })
        .then(
          () => (outcome = {}),
          (error: Error) => (outcome = request.signal.aborted ? {} : { error }),
        )
        .then(() => wake());
      try {
        while (backlog.length > 0 || !outcome) {
          signal?.throwIfAborted();
          const event = backlog.shift();
          if (event) yield event;
          else await new Promise<void>((resolve) => (wake = resolve));
        }
      } finally {
        signal?.removeEventListener('abort', onAbort);
        request.abort();
      }
      if (outcome.error) throw outcome.error;
      await wait(started + 1000 - performance.now(), signal);
    }
  }

  private accept(as: string): string | undefined {
    return this.props.metadataOnly ? `application/json;as=${as};g=meta.k8s.io;v=v1` : undefined;
  }

  // The items of a built-in kind's list do not say what they are.
  private typed(object: T): T {
    object.apiVersion = this.kind.apiVersion;
    object.kind = this.kind.kind;
    return object;
  }
}

function parseLine<T>(line: string): Line<T> {
  try {
    return parse<Line<T>>(line);
  } catch {
    // The parser's message quotes the text, which may be a Secret's.
    throw new Error('A watch sent a line that is not JSON');
  }
}
