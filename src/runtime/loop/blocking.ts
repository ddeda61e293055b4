import { promiseHooks } from 'node:v8';

type OnBlocked = (ms: number) => void;

interface Meter {
  readonly limitMs: number;
  readonly onBlocked: OnBlocked;
}

const meterOf = Symbol('meter');
type Metered = Promise<unknown> & { [meterOf]?: Meter };

/** For how long each has held the thread in this turn of the event loop. */
let spent = new Map<Meter, number>();
let current: Meter | undefined;
let since = 0;
let hooked = false;

/**
 * Runs `work`, and calls `onBlocked` whenever it has held the thread for `limitMs` on end, before or after any
 * await. A timer could tell that the thread was blocked, but not by which of the passes under way.
 */
export function meterBlocking<T>(work: () => Promise<T>, limitMs: number, onBlocked: OnBlocked): Promise<T> {
  if (!hooked) {
    hooked = true;
    promiseHooks.createHook({
      init: (promise: Metered) => current && (promise[meterOf] = current),
      before: (promise: Metered) => switchTo(promise[meterOf]),
      after: () => switchTo(undefined),
    });
  }
  const outer = current;
  switchTo({ limitMs, onBlocked });
  try {
    return work();
  } finally {
    switchTo(outer);
  }
}

function switchTo(next: Meter | undefined): void {
  if (next === current) return;
  const now = performance.now();
  const previous = current;
  const ms = now - since;
  [current, since] = [next, now];
  if (!previous) return;
  if (spent.size === 0) setImmediate(report);
  spent.set(previous, (spent.get(previous) ?? 0) + ms);
}

function report(): void {
  const turn = spent;
  // `clear` would leave each pass in a discarded table, where it stays until a full GC.
  spent = new Map();
  for (const [{ limitMs, onBlocked }, ms] of turn) if (ms >= limitMs) onBlocked(ms);
}
