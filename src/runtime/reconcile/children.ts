// All the children of one resource: written in order, pruned, and judged.
import type { Verdict } from '../../controller/define.js';
import { readyAnnotation } from '../../controller/ownership.js';
import { describeObject, type Live, type Rollout } from '../../kube/kind.js';
import { dig } from '../../util/json.js';
import { stampChecksum, type ConfigSource } from './checksum.js';
import { Found, keepIfAsked, namespaceTerminating, syncChild, type ChildContext } from './child.js';
import { isJob, type JobRecords } from './jobs.js';
import { checkName, type Child } from './render.js';
import { Halt } from './result.js';
import { inWaves } from './steps.js';

const childrenAtOnce = 8;

export interface ChildrenContext extends ChildContext {
  readonly jobs: JobRecords;
  readonly config: ConfigSource;
  /** A preview shows every step, as it cannot wait for any. */
  readonly preview: boolean;
  /** Ends the pass unless the child's kind can be listed. */
  require(child: Child): void;
  /** `live` is a rollout already for a Job that has ended and gone. */
  judge(child: Child, live: Live | Rollout): Promise<Rollout>;
}

export interface Written {
  /** Why the children are not ready, if they are not. */
  readonly verdict?: Verdict;
  /** False while a child waits for an earlier step. */
  readonly complete: boolean;
}

/** Writes each child whose earlier steps are ready, and judges the result. */
export async function syncChildren(children: readonly Child[], context: ChildrenContext): Promise<Written> {
  const { family } = context;
  const refOf = ({ kind, object }: Child): Parameters<typeof family.cached>[0] => ({
    kind,
    metadata: object.metadata,
  });
  const waves = inWaves(children);
  for (const child of children) {
    context.require(child);
    if (!family.cached(refOf(child))) checkName(child);
  }

  const applied = new Map<Child, Live>();
  const rollouts = new Map<Child, Rollout>();
  /** Each held child, and the first step in its way. */
  const held = new Map<Child, Child>();
  const terminating = new Set<string>();
  // A suspended Job keeps no resource from being ready, but what was to follow it has no leave to go ahead.
  const isDone = (step: Child): boolean =>
    rollouts.get(step)?.state === 'ready' &&
    !(
      isJob(step) &&
      dig(applied.get(step), 'spec', 'suspend') &&
      !dig(applied.get(step), 'status', 'completionTime')
    );

  const sync = async (child: Child): Promise<void> => {
    const { namespace, name } = child.object.metadata;
    const unfinished = context.preview ? [] : [...child.after].filter((step) => !isDone(step));
    const obstacles = unfinished.map((step) => held.get(step) ?? step);
    const obstacle = obstacles.find((step) => rollouts.get(step)?.state === 'stuck') ?? obstacles[0];
    if (obstacle) return void held.set(child, obstacle);
    if (terminating.has(namespace ?? '')) throw namespaceTerminating(namespace);
    keepIfAsked(child, context);
    await stampChecksum(child, applied, context.config);
    const live = isJob(child) ? await context.jobs.sync(child, context) : await syncChild(child, context);
    if ('metadata' in live) {
      applied.set(child, live);
      if (live.kind === 'Namespace' && live.metadata.deletionTimestamp) terminating.add(name);
    }
    rollouts.set(child, await context.judge(child, live));
  };

  for (const wave of waves) {
    const errors: unknown[] = [];
    for (let start = 0; start < wave.length && errors.every(isLocal); start += childrenAtOnce) {
      for (const result of await Promise.allSettled(wave.slice(start, start + childrenAtOnce).map(sync)))
        if (result.status === 'rejected') errors.push(result.reason);
    }
    if (errors.some((error) => error instanceof Found)) {
      // Where there is one there are usually more, and each would cost a pass of its own.
      for (const ref of children.map(refOf)) if (!family.cached(ref)) await family.lookUp(ref);
    }
    // A workload must not start on configuration that is someone else's, or not as rendered.
    if (errors.length > 0) throw errors.find((error) => !(error instanceof Halt)) ?? errors[0];
  }
  return { verdict: verdictOn(children, rollouts, held), complete: held.size === 0 };
}

/** Whether an error is about one child, so that the others of its wave can still be written. */
function isLocal(error: unknown): boolean {
  return error instanceof Halt && error.result.reason !== 'NamespaceTerminating';
}

function verdictOn(
  children: readonly Child[],
  rollouts: ReadonlyMap<Child, Rollout>,
  held: ReadonlyMap<Child, Child>,
): Verdict | undefined {
  const isStuck = (child: Child): boolean => rollouts.get(child)?.state === 'stuck';
  const account = (child: Child): string => {
    const { state, message = state === 'ready' ? 'it is suspended' : 'it is not ready' } = rollouts.get(
      child,
    ) as Rollout;
    return `${describeObject(child.object)}: ${message}`;
  };
  const unready = children.filter(
    (child) =>
      (rollouts.get(child)?.state ?? 'ready') !== 'ready' &&
      child.object.metadata.annotations?.[readyAnnotation] !== 'ignore',
  );

  const [waiter, step] = [...held].find(([, each]) => isStuck(each)) ?? [...held][0] ?? [];
  const stuck = unready.find(isStuck);
  if (waiter && step && (isStuck(step) || !stuck)) {
    const message = `${describeObject(waiter.object)} waits for ${account(step)}`;
    return isStuck(step)
      ? { state: 'stuck', reason: 'StepFailed', message }
      : { state: 'waiting', reason: 'WaitingForStep', message };
  }
  if (stuck) return { state: 'stuck', reason: 'RolloutStuck', message: account(stuck) };
  return unready[0] && { state: 'waiting', reason: 'Progressing', message: account(unready[0]) };
}
