// Runs that prune one ApplySet take turns, or each would delete the other's objects. The turn is kept on the set's
// own record, so it needs no further rights.
import { randomUUID } from 'node:crypto';
import { isApiError } from '../client/errors.js';
import { wait } from '../util/wait.js';
import type { ApplyOptions } from './options.js';

/** Where the turn is written down. */
export interface Ledger {
  /** As last read or written: a run's id, then a count while it lasts or `done` after. */
  readonly turn: string | undefined;
  reload(): Promise<void>;
  /** Fails as a Conflict if the record has changed since it was read. */
  setTurn(turn: string): Promise<void>;
}

export function isTaken(turn: string | undefined): boolean {
  return turn !== undefined && !turn.endsWith(' done');
}

/** Runs `work` once it is this run's turn. `guard` throws when the turn may have passed to another. */
export async function inTurn<T>(
  ledger: Ledger,
  { turnMs = 10_000, timeoutMs = 300_000, signal, onProgress }: ApplyOptions,
  work: (guard: () => void) => Promise<T>,
): Promise<T> {
  const id = randomUUID();
  let count = 0;
  let renewedAt = 0;
  /** False if someone else wrote first. */
  const write = async (state: string | number): Promise<boolean> => {
    const sentAt = performance.now();
    try {
      await ledger.setTurn(`${id} ${state}`);
    } catch (error) {
      if (!isApiError(error, 'Conflict')) throw error;
      await ledger.reload();
      return false;
    }
    renewedAt = sentAt;
    return true;
  };

  // As with a Lease, expiry counts from when this process saw the last change, so clocks need not agree.
  const started = performance.now();
  for (let seen = ledger.turn, seenAt = started; ; await ledger.reload()) {
    if (ledger.turn !== seen) [seen, seenAt] = [ledger.turn, performance.now()];
    if ((!isTaken(seen) || performance.now() - seenAt > turnMs) && (await write(count))) break;
    if (performance.now() - started > Math.max(timeoutMs, 2 * turnMs))
      throw new Error('timed out: another run is pruning this ApplySet');
    onProgress?.('Waiting for another run to finish pruning');
    await wait(turnMs / 40, signal);
  }

  const isOurs = (): boolean => !!ledger.turn?.startsWith(id);
  const done = new AbortController();
  const renewing = (async () => {
    while (isOurs() && !done.signal.aborted) {
      // A renewal that fails is made up for by the next, or else by `guard`.
      await wait(turnMs / 5, done.signal)
        .then(() => write(++count))
        .catch(() => undefined);
    }
  })();
  try {
    return await work(() => {
      if (!isOurs() || performance.now() - renewedAt > turnMs * 0.7)
        throw new Error('not deleted, because this run has lost its turn to prune; run it again');
    });
  } finally {
    done.abort();
    await renewing;
    // One that is not handed back runs out.
    if (isOurs())
      await write('done')
        .then((written) => written || (isOurs() && write('done')))
        .catch(() => undefined);
  }
}
