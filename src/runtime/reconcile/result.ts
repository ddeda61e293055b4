import type { Verdict } from '../../controller/define.js';

/** What a pass came to. One that has `failed` is retried with backoff. */
export interface Result extends Verdict {
  /** It failed only because another writer was quicker, which is no fault. */
  readonly raced?: boolean;
  /** Another pass is due in this many milliseconds. */
  readonly requeueMs?: number;
  /** That pass is the next of its schedule. */
  readonly scheduled?: boolean;
}

/** Ends a pass early with a result that is no failure. */
export class Halt extends Error {
  constructor(readonly result: Result) {
    super(result.message);
  }
}

/** The pass acted on a cache that has since been corrected, and should simply run again. */
export class Stale extends Error {}

/** The operator may write no more, so the pass ends where it is. */
export class Stopping extends Error {}

/** For what no watch of ours would tell of, such as the end of someone else's object. */
export const pollMs = 10_000;
