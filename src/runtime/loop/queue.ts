/** `fresh` keys go ahead of the `backlog`, which is what a list at start-up gives. */
export type Lane = 'fresh' | 'backlog';

/** What becomes of a key after its turn: nothing, or another turn after `afterMs` or a retry's backoff, whichever is less. */
export type Next =
  undefined | { readonly retry?: boolean; readonly afterMs?: number; readonly scheduled?: boolean };

export interface QueueObserver {
  added(): void;
  retried(): void;
  /** The delay that `next` asked for is over. */
  due?(key: string, why: 'retry' | 'schedule' | 'timer'): void;
  worked(waitedSeconds: number, tookSeconds: number): void;
}

interface Entry {
  readonly key: string;
  readonly lane: Lane;
  readonly since: number;
  next?: Entry;
}

const firstRetryMs = 5;
const maxRetryMs = 1_000_000;
/** The part of the workers that the backlog keeps while fresh keys run. */
const yieldedShare = 1 / 8;
const maxTimerMs = 2 ** 31 - 1;

export function backoffMs(failures: number): number {
  return Math.min(firstRetryMs * 2 ** failures, maxRetryMs);
}

/** Runs `work` on keys: a key waits once however often it is added, and never runs twice at a time. */
export class WorkQueue {
  private readonly waiting = new Map<string, Entry>();
  private readonly lanes: Record<Lane, { first?: Entry; last?: Entry }> = { fresh: {}, backlog: {} };
  private readonly running = new Map<string, { done: Promise<void>; again?: Lane }>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly failures = new Map<string, number>();
  private state: 'new' | 'started' | 'stopped' = 'new';
  private pumping = false;
  private freshRunning = 0;

  /** `work` never rejects. It is told how many times in a row its key has been retried. */
  constructor(
    private readonly work: (key: string, failures: number) => Promise<Next>,
    private readonly concurrency: number,
    private readonly observer: QueueObserver,
  ) {}

  get depth(): number {
    return this.waiting.size;
  }

  get active(): number {
    return this.running.size;
  }

  /** Nothing runs, waits or is due for a retry. */
  get idle(): boolean {
    return this.state === 'started' && this.depth + this.active + this.failures.size === 0;
  }

  add(key: string, lane: Lane = 'fresh'): void {
    if (this.state === 'stopped') return;
    const running = this.running.get(key);
    if (running) {
      if (running.again !== 'fresh') running.again = lane;
      return;
    }
    const before = this.waiting.get(key);
    if (before && (before.lane === 'fresh' || lane === 'backlog')) return;
    if (!before) this.observer.added();
    // A promoted key leaves its old entry behind, which `take` passes over.
    const entry: Entry = { key, lane, since: before?.since ?? performance.now() };
    const list = this.lanes[lane];
    if (list.last) list.last.next = entry;
    list.first ??= entry;
    list.last = entry;
    this.waiting.set(key, entry);
    this.schedule();
  }

  start(): void {
    if (this.state === 'new') this.state = 'started';
    this.schedule();
  }

  /** Starts nothing more, and resolves when what runs has finished. */
  async stop(): Promise<void> {
    this.state = 'stopped';
    for (const timer of this.timers.values()) clearTimeout(timer);
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  private schedule(): void {
    if (this.pumping || this.state !== 'started') return;
    this.pumping = true;
    setImmediate(() => this.pump());
  }

  private pump(): void {
    this.pumping = false;
    while (this.state === 'started' && this.running.size < this.concurrency) {
      const entry = this.take('fresh') ?? (this.backlogHasRoom() ? this.take('backlog') : undefined);
      if (!entry) return;
      this.run(entry);
      // A pass that finds nothing to do never waits, so a run of them would starve the watches.
      if (entry.lane === 'backlog') return this.schedule();
    }
  }

  /** Going first in the queue is little use if the request then waits in the server behind all the others. */
  private backlogHasRoom(): boolean {
    return this.freshRunning === 0 || this.running.size - this.freshRunning < this.concurrency * yieldedShare;
  }

  private take(lane: Lane): Entry | undefined {
    const list = this.lanes[lane];
    for (let entry = list.first; entry; entry = list.first) {
      list.first = entry.next;
      if (!list.first) list.last = undefined;
      if (this.waiting.get(entry.key) === entry) return entry;
    }
    return undefined;
  }

  private run({ key, lane, since }: Entry): void {
    if (lane === 'fresh') this.freshRunning++;
    this.waiting.delete(key);
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    const failures = this.failures.get(key) ?? 0;
    const started = performance.now();
    const done = Promise.resolve()
      .then(() => this.work(key, failures))
      .then((next) => {
        this.observer.worked((started - since) / 1000, (performance.now() - started) / 1000);
        const again = this.running.get(key)?.again;
        this.running.delete(key);
        if (lane === 'fresh') this.freshRunning--;
        if (next?.retry) {
          this.observer.retried();
          this.failures.set(key, failures + 1);
        } else this.failures.delete(key);
        if (again) this.add(key, again);
        else if (next) this.later(key, next, failures);
        this.schedule();
      });
    this.running.set(key, { done });
  }

  private later(key: string, next: NonNullable<Next>, failures: number): void {
    if (this.state === 'stopped') return;
    const { retry, afterMs = Infinity, scheduled } = next;
    const ms = Math.min(retry ? backoffMs(failures) : Infinity, afterMs);
    const due = (): void => {
      this.observer.due?.(key, ms < afterMs ? 'retry' : scheduled ? 'schedule' : 'timer');
      this.add(key);
    };
    this.timers.set(key, setTimeout(due, Math.min(ms, maxTimerMs)));
  }
}
