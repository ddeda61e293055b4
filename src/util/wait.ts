/** Waits `ms`. Like every call of the client, and unlike Node's timers, it rejects with the signal's reason. */
export function wait(ms: number, signal?: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout;
  // The global timer, which a test can pause; that of node:timers/promises it cannot.
  const elapsed = new Promise<void>((resolve) => (timer = setTimeout(resolve, Math.max(0, ms))));
  return unlessAborted(elapsed, signal).finally(() => clearTimeout(timer));
}

/** Stops waiting for `work` when `signal` aborts. The work goes on, for others may share it. */
export function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason as Error);
    if (signal.aborted) onAbort();
    else signal.addEventListener('abort', onAbort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  });
}
