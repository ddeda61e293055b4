import { setTimeout as sleep } from 'node:timers/promises';

/** Waits `ms`. Like every call of the client, and unlike Node's timers, it rejects with the signal's reason. */
export async function wait(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(Math.max(0, ms), null, { signal }).catch(() => signal?.throwIfAborted());
}

/** Stops waiting for `work` when `signal` aborts. The work goes on, for others may share it. */
export function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason as Error);
    if (signal.aborted) onAbort();
    signal.addEventListener('abort', onAbort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  });
}
