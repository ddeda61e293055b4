import pLimit from 'p-limit';
import type { StoredObject } from '../kube/kind.js';
import { wait } from '../util/wait.js';
import { newer, type Collection, type WatchEvent } from './collection.js';
import { ConnectionError, hasCause, isApiError, type ApiError } from './errors.js';

/** What a reflector reads from. */
export type ListWatch<T extends StoredObject> = Pick<
  Collection<T>,
  'pages' | 'watch' | 'latestVersion' | 'timing'
>;

/** Where a reflector puts what it learns. */
export interface Sink<T> {
  onListStart?(): void;
  /** Turns a listed object into the form to keep, page by page, so that no whole list is held raw. */
  transform(object: T): T;
  /** Everything that exists. A list that fails, even on its last page, is never passed on. */
  onList(objects: T[], resourceVersion: string): void;
  onEvent(event: WatchEvent<T>): void;
  /** The server's 404 or 403, at each attempt. Undefined once both a list and a watch have been let through. */
  onRefusal(error: ApiError | undefined): void;
  /** Any other failure. It is retried. */
  onError(error: Error): void;
}

interface Listing {
  readonly step: 'list';
  /** Lists in a row that expired before their last page. */
  readonly expiries: number;
}

interface Watching {
  /** `check` first asks whether the server has reached `position`. If not, it would accept the watch and stay silent. */
  readonly step: 'watch' | 'check';
  /** Moves on with each event and bookmark. */
  readonly position: { resourceVersion: string };
  openedAt?: number;
}

interface BackingOff {
  readonly step: 'backoff';
  readonly next: Listing | Watching;
}

type State = Listing | Watching | BackingOff;

/** A 403 or 404 is `refused` and not `down`, so it does not fail the liveness probe: a restart would not help. */
type Health =
  | { readonly is: 'up' }
  | { readonly is: 'down'; readonly since: number }
  | { readonly is: 'refused'; readonly missing: boolean };

const relist: Listing = { step: 'list', expiries: 0 };

/**
 * Mirrors a collection into a sink for as long as it runs.
 *
 *     list     done                           -> watch
 *              failed                         -> backoff -> list
 *     watch    timed out as asked             -> watch, or check if it has long been quiet
 *              cut short, or failed           -> backoff -> check
 *              refused, expired or hung       -> backoff -> list
 *              asked to catch up              -> short watches -> watch
 *     check    the server has our version     -> watch
 *              it is behind                   -> list
 *              it is down                     -> backoff -> list
 *
 * A restore of etcd takes versions back, and new writes soon hide that. So an outage, which every restore is, ends
 * with a list. A proxy can hide the outage, but not that the watch was cut short. So that is followed by a list as
 * well, though only after one more watch: it is mostly harmless, and then all clients would list at once.
 */
export class Reflector<T extends StoredObject> {
  private state: State = relist;
  private health: Health = { is: 'up' };
  /** Set from a refusal until a watch opens again, whatever else fails between. */
  private refused = false;
  private backoffs = 0;
  private running = false;
  /** When the server last showed that it has reached our version. */
  private confirmedAt = 0;
  /** When a list is due for a watch that was cut short, and when one was last. */
  private verifyAt = Infinity;
  private verifiedAt = -Infinity;
  /** The callers of `catchUp`. */
  private readonly waiters = new Set<() => void>();
  /** Ends the step under way, unless that is already on the way to catching up. */
  private interrupt?: () => void;

  constructor(
    private readonly source: ListWatch<T>,
    private readonly sink: Sink<T>,
    /** Shared by reflectors that must not all list at once. */
    private readonly lists = pLimit(1),
  ) {}

  /** For how long the sink may have been missing changes without being told. Zero while all is well. */
  get downMs(): number {
    const { state, health } = this;
    if (health.is !== 'down' || (state.step === 'watch' && this.isHealthy(state))) return 0;
    return Math.max(1, performance.now() - health.since);
  }

  /** Never rejects; resolves once `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    let step: AbortController;
    const endStep = (): void => step.abort();
    signal.addEventListener('abort', endStep);
    this.running = true;
    while (!signal.aborted) {
      const { state } = this;
      // Only a step that begins after `catchUp` is sure to see what was written before that call.
      const asked = [...this.waiters];
      step = new AbortController();
      this.interrupt = state.step !== 'list' && asked.length === 0 ? endStep : undefined;
      try {
        if (state.step === 'backoff') this.state = await this.backOff(state, step.signal);
        else if (state.step === 'list') {
          this.state = await this.list(state, step.signal);
          this.release(asked);
        } else if (asked.length > 0) this.state = await this.replay(state, asked, step.signal);
        else if (state.step === 'check') this.state = await this.check(state, step.signal);
        else this.state = await this.watch(state, step.signal);
      } catch (error) {
        if (state.step === 'backoff') this.state = state.next;
        else if (!step.signal.aborted)
          this.state = { step: 'backoff', next: this.recover(state, error as Error) };
      }
      if (this.refused) this.release([...this.waiters]);
    }
    this.running = false;
    this.release([...this.waiters]);
  }

  /**
   * Resolves once the sink has all that was written before this call, with no new list unless the watch cannot be
   * resumed. There is nothing to wait for before the first list, after the end, or while the server refuses.
   */
  catchUp(): Promise<void> {
    if (!this.running || this.refused) return Promise.resolve();
    return new Promise((resolve) => {
      this.waiters.add(resolve);
      this.interrupt?.();
    });
  }

  private release(waiters: readonly (() => void)[]): void {
    for (const waiter of waiters) if (this.waiters.delete(waiter)) waiter();
  }

  /**
   * An open watch may lag, and that of a quiet kind never reaches the server's latest version. But a new watch
   * begins with the events that were missed, so one that times out with no event has caught up.
   */
  private async replay(
    { position }: Watching,
    asked: readonly (() => void)[],
    signal: AbortSignal,
  ): Promise<State> {
    const latest = await this.source.latestVersion(signal);
    if (newer(position.resourceVersion, latest)) return relist;
    for (let from; from !== position.resourceVersion && newer(latest, position.resourceVersion);) {
      from = position.resourceVersion;
      const started = performance.now();
      await this.source.watch(position, { signal, seconds: 1, onEvent: (e) => this.sink.onEvent(e) });
      // A proxy has ended it early, so events may be missing.
      if (performance.now() - started < 950) return relist;
    }
    this.health = { is: 'up' };
    this.release(asked);
    return { step: 'watch', position };
  }

  private async list({ expiries }: Listing, signal: AbortSignal): Promise<State> {
    const objects: T[] = [];
    let resourceVersion = '';
    await this.lists(async () => {
      this.sink.onListStart?.();
      // One that keeps expiring between its pages would never end, so it is fetched without a limit.
      for await (const page of this.source.pages(signal, expiries > 1 ? 0 : undefined)) {
        for (const item of page.items) objects.push(this.sink.transform(item));
        resourceVersion = page.resourceVersion;
      }
    });
    signal.throwIfAborted();
    this.sink.onList(objects, resourceVersion);
    this.verifyAt = Infinity;
    this.confirmedAt = performance.now();
    return { step: 'watch', position: { resourceVersion } };
  }

  private async check({ position }: Watching, signal: AbortSignal): Promise<State> {
    if (newer(position.resourceVersion, await this.source.latestVersion(signal))) return relist;
    this.confirmedAt = performance.now();
    return { step: 'watch', position };
  }

  private async watch(state: Watching, signal: AbortSignal): Promise<State> {
    const { watchSeconds, watchStableMs, versionCheckMs } = this.source.timing;
    const { position } = state;
    const from = position.resourceVersion;
    const onOpen = (): void => {
      state.openedAt = performance.now();
      if (!this.refused) return;
      this.refused = false;
      this.health = { is: 'up' };
      this.backoffs = 0;
      this.sink.onRefusal(undefined);
    };
    let wasCut: boolean;
    try {
      wasCut = await this.source.watch(position, { signal, onOpen, onEvent: (e) => this.sink.onEvent(e) });
    } finally {
      if (this.isHealthy(state)) this.health = { is: 'up' };
      if (openMs(state) > watchStableMs) this.backoffs = 0;
    }
    // A proxy that ends each watch at once reports no error, and yet changes come late.
    if (!this.isHealthy(state)) this.markDown();
    if (performance.now() > this.verifyAt) {
      this.verifiedAt = performance.now();
      return relist;
    }
    // One that ended before its time probably ended for everyone, so the reconnects are spread out.
    if (wasCut || openMs(state) < watchSeconds * 950) return { step: 'backoff', next: this.resume(position) };
    if (position.resourceVersion !== from) this.confirmedAt = performance.now();
    return { step: performance.now() - this.confirmedAt > versionCheckMs ? 'check' : 'watch', position };
  }

  private async backOff({ next }: BackingOff, signal: AbortSignal): Promise<State> {
    const { firstBackoffMs, maxBackoffMs, maxMissingBackoffMs } = this.source.timing;
    const most = this.health.is === 'refused' && this.health.missing ? maxMissingBackoffMs : maxBackoffMs;
    const least = Math.min(firstBackoffMs * 2 ** this.backoffs++, most / 2);
    await wait(least * (1 + Math.random()), signal);
    return next;
  }

  private recover(state: Listing | Watching, error: Error): Listing | Watching {
    if (isApiError(error) && (error.code === 403 || error.code === 404)) {
      this.refused = true;
      this.health = { is: 'refused', missing: error.code === 404 };
      this.sink.onRefusal(error);
      return relist;
    }
    this.markDown();
    if (isApiError(error) && error.code === 410)
      return state.step === 'list' ? { step: 'list', expiries: state.expiries + 1 } : relist;
    this.sink.onError(error);
    if (state.step === 'list') return state;
    const isDown = error instanceof ConnectionError || (isApiError(error) && error.code >= 500);
    const { watchSeconds, watchGraceMs } = this.source.timing;
    const hung = openMs(state) > watchSeconds * 1000 + watchGraceMs / 2;
    const mayBeRestored =
      (isDown && (state.step === 'check' || hung)) || hasCause(error, 'ResourceVersionTooLarge');
    return mayBeRestored ? relist : this.resume(state.position);
  }

  private resume(position: Watching['position']): Watching {
    const { watchSeconds, verifyMs } = this.source.timing;
    const due = Math.max(performance.now() + watchSeconds * 950, this.verifiedAt + verifyMs);
    this.verifyAt = Math.min(this.verifyAt, due);
    return { step: 'check', position };
  }

  private markDown(): void {
    if (this.health.is !== 'down') this.health = { is: 'down', since: performance.now() };
  }

  private isHealthy(state: Watching): boolean {
    return openMs(state) > this.source.timing.watchProvenMs;
  }
}

function openMs({ openedAt }: Watching): number {
  return openedAt === undefined ? 0 : performance.now() - openedAt;
}
