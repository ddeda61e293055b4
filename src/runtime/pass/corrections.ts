// A correction that is needed over and over means that another writer keeps undoing it. Two controllers that both
// answer at once would flood the server and restart Pods without end.
import type { Ref } from '../../converge/writer.js';
import { describeObject, idOf, nameOf, type Live } from '../../kube/kind.js';
import { resultOf, type PassResult } from './result.js';

export interface Streak {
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
  /** What the other writer does to it. */
  readonly undone:
    'changed back' | 'deleted' | 'created again' | 'given another status' | 'stripped of its finalizer';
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

function streakKey(id: string, undone: Correction['undone']): string {
  return `${id} ${undone}`;
}

/** For the object with this `idOf`, which keeps being changed back: whether the correction after the next would be delayed. */
export function isLastBeforeBackoff(streaks: ReadonlyMap<string, Streak> | undefined, id: string): boolean {
  const streak = streaks?.get(streakKey(id, 'changed back'));
  return !!streak && delayAfter(streak.count + 1) > 0;
}

/** Spaces out one resource's corrections. */
export class Corrections {
  /** @param generation of the resource, as a new spec starts each count again */
  constructor(
    private readonly memory: { corrections?: Map<string, Streak> },
    private readonly generation: number | undefined,
  ) {
    if (!memory.corrections) return;
    const now = performance.now();
    for (const [id, { until }] of memory.corrections) if (until < now) memory.corrections.delete(id);
  }

  /** Runs `write`. If it is too soon to do that again, it gives the result `Contested` instead. */
  async attempt(
    correction: Correction,
    write: () => Promise<Live | undefined>,
  ): Promise<PassResult | undefined> {
    const { ref, before, isNew, mayRecur } = correction;
    const id = streakKey(idOf(ref), correction.undone);
    // A Pod that has been replaced needs its label again, though nobody has undone anything.
    const signature = `${this.generation} ${before?.metadata.uid} ${correction.change}`;
    let streak = this.memory.corrections?.get(id);
    if (streak?.signature !== signature || streak.until < performance.now()) streak = undefined;
    const dueInMs = streak ? streak.at + delayAfter(streak.count) - performance.now() : 0;
    if (dueInMs > 0) return contested(correction, Math.ceil(dueInMs));

    const written = await write();
    if (before && written?.metadata.resourceVersion === before.metadata.resourceVersion) return undefined;
    const at = performance.now();
    const count = streak ? streak.count + 1 : Number(!isNew);
    const until = at + delayAfter(count) + (mayRecur ? atOnceMs : forgetMs);
    (this.memory.corrections ??= new Map()).set(id, { signature, count, at, until });
    return undefined;
  }
}

async function contested({ ref, undone, rivals }: Correction, requeueMs: number): Promise<PassResult> {
  const managers = await rivals?.();
  // Whoever only removes something leaves no name in the object, and the latest name there may be anyone's.
  const rival = managers?.join(' and ') || 'a writer that only the audit log can name';
  const object = { kind: ref.kind.kind, metadata: ref.metadata };
  const message = `${describeObject(object)} keeps being ${undone} by ${rival}, so it is corrected less and less often; make the two agree`;
  return resultOf('refused', { code: 'Contested', object: nameOf(object), managers }, message, requeueMs);
}
