import { hashAnnotation } from '../../controller/ownership.js';
import { more } from './changes.js';
import { sameObject } from './triggers.js';
import type { PassRecord, Trigger, WriteRecord } from './types.js';

type Rewritten = NonNullable<PassRecord['selfTriggering']>;

interface Streak {
  /** What every pass of it has written. */
  readonly rewritten: Rewritten;
  readonly echoes: number;
  readonly at: number;
}

// A rollout in steps answers its own writes too, but not this often in a row, or not this fast.
const echoesToReport = 4;
const maxGapMs = 10_000;
const maxStreaks = 2000;
const hashField = `metadata.annotations[${hashAnnotation}]`;

/**
 * Notices a resource whose passes write the same field anew each time, and are woken by what that sets off. A clock in
 * `render` does it: the write changes a Deployment, whose controller then changes its status.
 */
export class SelfTriggering {
  private readonly streaks = new Map<string, Streak>();

  /** Gives what the passes keep writing, once there have been enough, and whether this pass is the one that shows it. */
  after(
    key: string,
    { triggers, writes }: Pick<PassRecord, 'triggers' | 'writes'>,
    manager: string,
    now: number,
  ): { rewritten: Rewritten; isNews: boolean } | undefined {
    if (!writes.some(isRewrite)) return undefined;
    const rewrites = writes.filter(isRewrite);
    const before = this.streaks.get(key);
    const continues =
      before && now - before.at < maxGapMs && !triggers.some((each) => isFresh(each, manager));
    const again = continues ? rewrittenBy(rewrites, before.rewritten) : [];
    if (!before && this.streaks.size >= maxStreaks) this.streaks.clear();
    if (!before || again.length === 0)
      return void this.streaks.set(key, { rewritten: rewrittenBy(rewrites), echoes: 0, at: now });

    const isEcho = triggers.some((trigger) => again.some((each) => answers(trigger, each, manager)));
    const echoes = before.echoes + Number(isEcho);
    this.streaks.set(key, { rewritten: again, echoes, at: now });
    if (echoes < echoesToReport) return undefined;
    return { rewritten: again, isNews: before.echoes < echoesToReport };
  }

  forget(key: string): void {
    this.streaks.delete(key);
  }
}

function isRewrite({ why, fields }: WriteRecord): boolean {
  return !!fields?.length && (why === 'rendering changed' || why === 'controller code');
}

/** A reason of its own to write something else. */
function isFresh({ type, managers }: Trigger, manager: string): boolean {
  return type === 'resource'
    ? !managers?.includes(manager)
    : !['child', 'dependency', 'retry'].includes(type);
}

/** Someone who changes the very field that we write is a rival, which is reported as such. */
function answers(trigger: Trigger, { object, fields }: Rewritten[number], manager: string): boolean {
  if (!sameObject(trigger.object, object)) return false;
  return !!trigger.managers?.includes(manager) || !trigger.fields?.some((field) => fields.includes(field));
}

function rewrittenBy(writes: readonly WriteRecord[], among?: Rewritten): Rewritten {
  return writes.flatMap(({ object, fields: all = [] }) => {
    const earlier = among && (among.find((each) => sameObject(each.object, object))?.fields ?? []);
    const fields = all.filter(
      (field) => field !== hashField && field !== more && (earlier?.includes(field) ?? true),
    );
    return fields.length > 0 ? [{ object, fields }] : [];
  });
}
