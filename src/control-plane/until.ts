import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../util/errors.js';

/** Repeats `probe` until it gives something truthy. An error counts as "not yet". */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  timeoutMs = 120_000,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let cause: unknown;
    try {
      const result = await probe();
      if (result) return result as Exclude<NonNullable<T>, false>;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) {
      const why = cause ? `: ${messageOf(cause)}` : '';
      throw new Error(`Waited ${timeoutMs / 1000} s for ${what}${why}`, { cause });
    }
    await sleep(50);
  }
}
