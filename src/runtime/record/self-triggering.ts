import { hashAnnotation } from '../../controller/ownership.js';
import { isSameObject } from '../../kube/kind.js';
import { more } from './changes.js';
import type { PassRecord, Trigger, WriteRecord } from './types.js';

type Rewritten = NonNullable<PassRecord['selfTriggering']>;

export interface Streak {
  /** What every pass of it has written. */
  readonly rewritten: Rewritten;
  readonly echoes: number;
  readonly at: number;
}

// A rollout in steps answers its own writes too, but not this often in a row, or not this fast.
const echoesToReport = 4;
const maxGapMs = 10_000;
const hashField = `metadata.annotations[${hashAnnotation}]`;

/**
 * Notices a resource whose passes write the same field anew each time, and are woken by what that sets off. A clock in
 * `render` does it: the write changes a Deployment, whose controller then changes its status.
 * Gives what the passes keep writing, once there have been enough, and whether this pass is the one that shows it.
 */
export function selfTriggering(
  state: { rewrites?: Streak },
  { triggers, writes }: Pick<PassRecord, 'triggers' | 'writes'>,
  manager: string,
  now: number,
): { rewritten: Rewritten; isNews: boolean } | undefined {
  if (state.rewrites && now - state.rewrites.at >= maxGapMs) state.rewrites = undefined;
  if (!writes.some(isRewrite)) return undefined;
  const rewrites = writes.filter(isRewrite);
  const before = state.rewrites;
  const continues = before && !triggers.some((each) => isFresh(each, manager));
  const again = continues ? rewrittenBy(rewrites, before.rewritten) : [];
  if (!before || again.length === 0)
    return void (state.rewrites = { rewritten: rewrittenBy(rewrites), echoes: 0, at: now });

  const isEcho = triggers.some((trigger) => again.some((each) => answers(trigger, each, manager)));
  const echoes = before.echoes + Number(isEcho);
  state.rewrites = { rewritten: again, echoes, at: now };
  if (echoes < echoesToReport) return undefined;
  return { rewritten: again, isNews: before.echoes < echoesToReport };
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
  if (!isSameObject(trigger.object, object)) return false;
  return !!trigger.managers?.includes(manager) || !trigger.fields?.some((field) => fields.includes(field));
}

function rewrittenBy(writes: readonly WriteRecord[], among?: Rewritten): Rewritten {
  return writes.flatMap(({ object, fields: all = [] }) => {
    const earlier = among && (among.find((each) => isSameObject(each.object, object))?.fields ?? []);
    const fields = all.filter(
      (field) => field !== hashField && field !== more && (earlier?.includes(field) ?? true),
    );
    return fields.length > 0 ? [{ object, fields }] : [];
  });
}
