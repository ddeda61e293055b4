import type { StoredObject } from '../kube/kind.js';
import { wait } from '../util/wait.js';
import { watchSeconds, type Collection, type WatchEvent } from './collection.js';
import { isApiError } from './errors.js';

/** Where a reflector puts what it learns. */
export interface Sink<T> {
  /** A list is about to be read. */
  listing?(): void;
  /** Turns a listed object into the form to keep, page by page, so that no whole list is held raw. */
  prepare(object: T): T;
  /** Everything that exists. The version is undefined when the kind itself is not installed. */
  replace(objects: T[], resourceVersion: string | undefined): void;
  change(event: WatchEvent<T>): void;
  failed(error: Error): void;
}

const firstDelayMs = 800;
const maxDelayMs = 30_000;
// Someone is likely installing the CRD right now, and asking costs the server next to nothing.
const maxMissingDelayMs = 5000;
// A watch that lasted this long counts as having worked.
const stableMs = 10_000;
const provenMs = 1000;

/** Mirrors a collection into a sink for as long as it runs: list, watch, and list again when it must. */
export class Reflector<T extends StoredObject> {
  /** Undefined whenever the next step is a list. */
  private position?: { resourceVersion: string };
  private missing = false;
  private failures = 0;
  /** Lists in a row that expired before their last page. */
  private expiredLists = 0;
  private failedAt?: number;
  private openedAt?: number;

  constructor(
    private readonly collection: Collection<T>,
    private readonly sink: Sink<T>,
  ) {}

  /** For how long the sink may have been missing changes. Zero while all is well. */
  get downMs(): number {
    // The server opens a watch before it finds fault with it, so one must stand a moment to count.
    const proven = this.openedAt !== undefined && performance.now() - this.openedAt > provenMs;
    return this.failedAt === undefined || proven ? 0 : Math.max(1, performance.now() - this.failedAt);
  }

  /** Never rejects; resolves once `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      let failure: Error | undefined;
      try {
        this.position ??= await this.list(signal);
        await this.collection.watch(this.position, {
          signal,
          onOpen: () => (this.openedAt = performance.now()),
          onEvent: (event) => this.sink.change(event),
        });
      } catch (error) {
        if (signal.aborted) return;
        failure = error as Error;
      }
      const lasted = this.openedAt === undefined ? 0 : performance.now() - this.openedAt;
      this.openedAt = undefined;
      if (lasted > provenMs) this.failedAt = undefined;
      if (lasted > stableMs) this.failures = 0;
      if (failure) this.recover(failure);
      // A proxy that ends each watch at once reports no error, and yet changes come late.
      else if (lasted <= provenMs) this.failedAt ??= performance.now();
      // One that ended before its time probably ended for everyone, so the reconnects are spread out.
      if (lasted < (watchSeconds - 1) * 1000) await this.pause(signal);
    }
  }

  private async list(signal: AbortSignal): Promise<{ resourceVersion: string }> {
    this.sink.listing?.();
    const objects: T[] = [];
    let resourceVersion = '';
    // One that keeps expiring between its pages would never end, so it is asked for whole.
    for await (const page of this.collection.pages(signal, this.expiredLists > 1 ? 0 : undefined)) {
      for (const item of page.items) objects.push(this.sink.prepare(item));
      resourceVersion = page.resourceVersion;
    }
    if (this.missing) this.failures = 0;
    this.missing = false;
    this.expiredLists = 0;
    this.sink.replace(objects, resourceVersion);
    return { resourceVersion };
  }

  private recover(error: Error): void {
    if (isApiError(error, 'NotFound')) {
      this.position = this.failedAt = undefined;
      if (this.missing) return;
      this.missing = true;
      this.sink.listing?.();
      this.sink.replace([], undefined);
      return;
    }
    this.failedAt ??= performance.now();
    const expired = isApiError(error) && error.code === 410;
    // A version from the future means that etcd was restored from a backup.
    const ahead =
      isApiError(error) &&
      error.status.details?.causes?.some(({ reason }) => reason === 'ResourceVersionTooLarge');
    if (expired && !this.position) this.expiredLists++;
    if (expired || ahead) this.position = undefined;
    if (!expired) this.sink.failed(error);
  }

  private async pause(signal: AbortSignal): Promise<void> {
    const least = Math.min(
      firstDelayMs * 2 ** this.failures++,
      (this.missing ? maxMissingDelayMs : maxDelayMs) / 2,
    );
    await wait(least * (1 + Math.random()), signal).catch(() => undefined);
  }
}
