// One run at a time prunes an ApplySet, or each would delete the other's objects. The lock is an annotation on the
// set's parent, so it needs no further rights.
import { randomUUID } from 'node:crypto';
import { isApiError } from '../client/errors.js';
import { wait } from '../util/wait.js';
import type { ApplyOptions } from './options.js';

/** Where the lock is stored. */
export interface LockRecord {
  /** As last read or written: a run's id, then a count while it lasts or `done` after. */
  readonly lock: string | undefined;
  reload(): Promise<void>;
  /** Fails as a Conflict if the record has changed since it was read. */
  setLock(value: string): Promise<void>;
}

export function isHeld(lock: string | undefined): boolean {
  return lock !== undefined && !lock.endsWith(' done');
}

/** Runs `work` once this run holds the lock. `guard` throws when the lock may have passed to another. */
export async function withLock<T>(
  record: LockRecord,
  { lockMs = 10_000, timeoutMs = 300_000, signal, onProgress }: ApplyOptions,
  work: (guard: () => void) => Promise<T>,
): Promise<T> {
  const id = randomUUID();
  let count = 0;
  let renewedAt = 0;
  /** False if someone else wrote first. */
  const write = async (state: string | number): Promise<boolean> => {
    const sentAt = performance.now();
    try {
      await record.setLock(`${id} ${state}`);
    } catch (error) {
      if (!isApiError(error, 'Conflict')) throw error;
      await record.reload();
      return false;
    }
    renewedAt = sentAt;
    return true;
  };

  // As with a Lease, expiry counts from when this process saw the last change, so clocks need not agree.
  const started = performance.now();
  for (let seen = record.lock, seenAt = started; ; await record.reload()) {
    if (record.lock !== seen) [seen, seenAt] = [record.lock, performance.now()];
    if ((!isHeld(seen) || performance.now() - seenAt > lockMs) && (await write(count))) break;
    if (performance.now() - started > Math.max(timeoutMs, 2 * lockMs))
      throw new Error('timed out: another run is pruning this ApplySet');
    onProgress?.('Waiting for another run to finish pruning');
    await wait(lockMs / 40, signal);
  }

  const isOurs = (): boolean => !!record.lock?.startsWith(id);
  const done = new AbortController();
  const renewing = (async () => {
    while (isOurs() && !done.signal.aborted) {
      // A renewal that fails is made up for by the next, or else by `guard`.
      await wait(lockMs / 5, done.signal)
        .then(() => write(++count))
        .catch(() => undefined);
    }
  })();
  try {
    return await work(() => {
      if (!isOurs() || performance.now() - renewedAt > lockMs * 0.7)
        throw new Error('not deleted, because this run has lost its lock on the ApplySet; run it again');
    });
  } finally {
    done.abort();
    await renewing;
    // A lock that is not released expires.
    if (isOurs())
      await write('done')
        .then((written) => written || (isOurs() && write('done')))
        .catch(() => undefined);
  }
}
