interface Streak {
  readonly signature: string;
  readonly count: number;
  readonly at: number;
}

// A person who edits a child by hand a few times sees it put back at once.
const freeCorrections = 3;
const firstDelayMs = 5000;
const maxDelayMs = 15 * 60_000;
const forgetMs = 60 * 60_000;

/**
 * Notices that the same correction is needed over and over, which means that another writer keeps undoing it.
 * Two controllers that both answer at once would flood the server and restart Pods without end.
 */
export class Contention {
  /** In the order of their last correction. */
  private readonly streaks = new Map<string, Streak>();

  /** How long to wait before making the correction that `signature` describes to `target`. */
  delayMs(target: string, signature: string): number {
    const streak = this.streaks.get(target);
    if (streak?.signature !== signature || streak.count < freeCorrections) return 0;
    const delay = Math.min(firstDelayMs * 2 ** (streak.count - freeCorrections), maxDelayMs);
    return Math.max(0, Math.ceil(streak.at + delay - performance.now()));
  }

  corrected(target: string, signature: string): void {
    const now = performance.now();
    for (const [key, { at }] of this.streaks) {
      if (now - at < forgetMs) break;
      this.streaks.delete(key);
    }
    const before = this.streaks.get(target);
    this.streaks.delete(target);
    this.streaks.set(target, {
      signature,
      count: before?.signature === signature ? before.count + 1 : 1,
      at: now,
    });
  }
}
