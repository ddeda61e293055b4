import { afterEach, beforeEach, vi } from 'vitest';
import { ApiError } from '../../src/client/errors.js';
import { clientTiming } from '../../src/client/timing.js';
import { unlessAborted } from '../../src/util/wait.js';

/** Pauses the clock for each test, and makes every jitter its least. */
export function usePausedClock() {
  beforeEach(() => {
    vi.useFakeTimers();
    vi.spyOn(Math, 'random').mockReturnValue(0);
  });
  afterEach(() => {
    vi.useRealTimers();
    vi.restoreAllMocks();
  });
}

export const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

export const refusal = (code: number, details?: object) =>
  new ApiError({ code, message: `refused with ${code}`, details });

export function object(name: string, version: number, metadata: object = {}): any {
  const own = { name, namespace: 'a', uid: `uid-${name}`, resourceVersion: String(version) };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...own, ...metadata } };
}

/** A list and watch source whose every call waits for the test to answer it. */
export function scriptedSource() {
  const calls: string[] = [];
  let current: { resolve(value?: any): void; reject(error: Error): void };
  let watch: any;
  const answer = (signal?: AbortSignal) =>
    unlessAborted(new Promise<any>((resolve, reject) => (current = { resolve, reject })), signal);
  return {
    calls,
    timing: clientTiming,
    async *pages(signal?: AbortSignal, limit?: number) {
      calls.push(limit === 0 ? 'list whole' : 'list');
      for (let more = true; more;) {
        const page = await answer(signal);
        yield page;
        more = page.more;
      }
    },
    latestVersion(signal?: AbortSignal) {
      calls.push('version');
      return answer(signal);
    },
    async version(version: number) {
      await pass();
      current.resolve(String(version));
      await pass();
    },
    watch(position: { resourceVersion: string }, watcher: any) {
      calls.push(`watch ${position.resourceVersion}${watcher.seconds ? ' briefly' : ''}`);
      watch = { position, ...watcher };
      return answer(watcher.signal);
    },
    async page(items: object[], version: number, more = false) {
      await pass();
      current.resolve({ items, resourceVersion: String(version), more });
      await pass();
    },
    open: () => watch.onOpen(),
    event(type: string, object: any) {
      watch.onEvent({ type, object });
      watch.position.resourceVersion = object.metadata.resourceVersion;
    },
    async end(error?: Error) {
      await pass();
      if (error) current.reject(error);
      else current.resolve();
      await pass();
    },
    /** Lets time go by until the next call, and says how much that took. */
    async backoff() {
      const [count, from] = [calls.length, performance.now()];
      while (calls.length === count) await pass(100);
      return performance.now() - from;
    },
  };
}
