import { describeObject, keyOf, resourceName, type Live } from '../../kube/kind.js';
import type { Ref } from '../../converge/writer.js';
import { Halt } from './result.js';

interface Streak {
  readonly signature: string;
  readonly count: number;
  readonly at: number;
  /** When it is forgotten. */
  readonly until: number;
}

/** A write that someone may keep undoing. */
export interface Correction {
  readonly ref: Ref;
  /** The same for each repeat of this very write. */
  readonly change: string;
  /** The object before it. A write that leaves it as it was is not counted. */
  readonly before?: Live;
  /** As far as can be told it is a change of our own, so it only counts if it has been made before. */
  readonly isNew?: boolean;
  /** Authors also do this on a timer, so it only counts when it comes back at once. */
  readonly mayRecur?: boolean;
  /** What the other writer does, such as `deleted`. */
  readonly undone: string;
  /** The managers that have undone it, where the object says. */
  readonly rivals?: () => Promise<string[]>;
}

// A person who edits a child by hand a few times sees it put back at once.
const freeCorrections = 3;
const firstDelayMs = 5000;
const maxDelayMs = 15 * 60_000;
const forgetMs = 60 * 60_000;
const atOnceMs = 3000;

const delayAfter = (count: number): number =>
  count < freeCorrections ? 0 : Math.min(firstDelayMs * 2 ** (count - freeCorrections), maxDelayMs);

/**
 * Notices that the same correction is needed over and over, which means that another writer keeps undoing it.
 * Two controllers that both answer at once would flood the server and restart Pods without end.
 */
export class Contention {
  private readonly streaks = new Map<string, Streak>();
  private sweptAt = 0;

  /** Runs `write` for the resource `self`, or ends the pass if it is too soon to do that again. */
  async correct<T extends Live | undefined>(
    self: Live,
    correction: Correction,
    write: () => Promise<T>,
  ): Promise<T> {
    const { ref, before, isNew, mayRecur } = correction;
    const id = `${self.metadata.uid} ${resourceName(ref.kind)} ${keyOf(ref.metadata)} ${correction.undone}`;
    const signature = `${self.metadata.generation} ${correction.change}`;
    let streak = this.streaks.get(id);
    const dueInMs = streak ? streak.at + delayAfter(streak.count) - performance.now() : 0;
    if (streak?.signature !== signature || streak.until < performance.now()) streak = undefined;
    if (streak && dueInMs > 0) throw await contested(correction, Math.ceil(dueInMs));

    const written = await write();
    if (before && written?.metadata.resourceVersion === before.metadata.resourceVersion) return written;
    const now = performance.now();
    const count = streak ? streak.count + 1 : Number(!isNew);
    this.streaks.set(id, {
      signature,
      count,
      at: now,
      until: now + delayAfter(count) + (mayRecur ? atOnceMs : forgetMs),
    });
    if (now > this.sweptAt + atOnceMs) {
      this.sweptAt = now;
      for (const [key, { until }] of this.streaks) if (until < now) this.streaks.delete(key);
    }
    return written;
  }
}

async function contested({ ref, undone, rivals }: Correction, requeueMs: number): Promise<Halt> {
  // Whoever only removes something leaves no name in the object, and the latest name there may be anyone's.
  const rival = (await rivals?.())?.join(' and ') || 'a writer that only the audit log can name';
  const what = describeObject({ kind: ref.kind.kind, metadata: ref.metadata });
  const message = `${what} keeps being ${undone} by ${rival}, so it is corrected less and less often; make the two agree`;
  return new Halt({ state: 'refused', reason: 'Contested', message, requeueMs });
}
