// From the rendering and what is observed to the next actions. Nothing in this folder sends a request or keeps state.
import { isDeepStrictEqual } from 'node:util';
import { isPaused } from '../../../controller/ownership.js';
import { withoutRecords } from '../../../controller/records.js';
import { undesiredKeys } from '../../../converge/fields.js';
import { groupKindOf } from '../../../kube/groups.js';
import { describeObject, nameOf, type Live } from '../../../kube/kind.js';
import { recreateAnnotation } from '../../../kube/marks.js';
import { dig } from '../../../util/json.js';
import { hasNewValue, invalidChild, type Child, type Rendering } from '../render/child.js';
import { namespaceTerminating, resultOf, resultOfError, stale } from '../result.js';
import { planChild } from './child.js';
import { planMissingConfig } from './checksum.js';
import { endOf, isJob, planForgetting } from './jobs.js';
import { needs } from './needs.js';
import { childIn } from './ownership.js';
import { planPruning } from './prune.js';
import { planStuckPods } from './stuck-pods.js';
import {
  blocked,
  type Action,
  type Observed,
  type ChildOutcome,
  type Owner,
  type PlanInput,
} from './types.js';

/** The actions can run side by side. With none, the children are as far as this pass can take them. */
export function plan(rendering: Rendering, input: PlanInput): Action[] {
  const actions = planNext(rendering, input);
  const outdated = actions.find((action) => isOutdated(action, input));
  if (!outdated) return actions;
  const result = stale(`${describeObject(input.owner.self)} changed during the pass`);
  return [{ id: outdated.id, do: 'stop', result }];
}

/**
 * A pause stops every write. Another change stops only what the next pass could not undo, so that a resource which
 * keeps changing still gets its children.
 */
function isOutdated(action: Action, { owner, observed: { latest, objects } }: PlanInput): boolean {
  if (!latest || !['apply', 'keep', 'delete'].includes(action.do)) return false;
  if (isPaused(latest)) return true;
  if (rendersAlike(owner, latest)) return false;
  if (action.do !== 'apply') return action.do === 'delete';
  const { child } = action;
  const live = objects.get(child.id)?.live;
  const mayBeRecreated = /^(true|orphan)$/.test(
    child.object.metadata.annotations?.[recreateAnnotation] ?? '',
  );
  return isJob(child) || (!!live && (mayBeRecreated || undesiredKeys(child.object, live).length > 0));
}

/** Where a kind has no generation, any change may be to what is rendered. */
function rendersAlike({ operatorName, self }: Owner, latest: Live): boolean {
  const [before, after] = [self, latest].map((each) => {
    const { generation, labels = {}, annotations = {} } = withoutRecords(operatorName, each).metadata;
    return { generation, labels, annotations };
  });
  return self.metadata.generation !== undefined && isDeepStrictEqual(before, after);
}

function planNext(rendering: Rendering, input: PlanInput): Action[] {
  const { outcomes } = input.observed;
  const index = rendering.waves.findIndex((wave) => wave.some(({ id }) => !outcomes.has(id)));
  if (index < 0) return planRemovals(rendering, input);

  const first = planPreconditions(rendering, input);
  if (first.length > 0) return first;
  const unwritten = rendering.waves
    .slice(0, index)
    .flatMap((wave) => wave.filter((child) => obstacleOf(child, input.observed)));
  return (rendering.waves[index] as Child[])
    .filter(({ id }) => !outcomes.has(id))
    .map((child) => planWaiting(child, unwritten, rendering, input) ?? planChild(child, rendering, input));
}

export function allWritten({ children }: Rendering, { outcomes }: Observed): boolean {
  return [...children.keys()].every((id) => outcomes.get(id)?.is === 'written');
}

/** Whether a child waits for a ConfigMap or Secret that is no child, and so may be for `reconcile` to create. */
export function lacksConfig({ outcomes }: Observed): boolean {
  const codes = [...outcomes.values()].map((each) => each.is === 'blocked' && each.result.cause?.code);
  return codes.includes('ConfigMapMissing') || codes.includes('SecretMissing');
}

function planRemovals(rendering: Rendering, input: PlanInput): Action[] {
  const pods = planStuckPods(input);
  // A workload that is not written still runs on what the last rendering gave it.
  if (pods.length > 0 || !allWritten(rendering, input.observed)) return pods;
  const pruning = planPruning(rendering, input);
  return pruning.length > 0 ? pruning : planForgetting(rendering, input);
}

/** No child is written from a rendering that cannot work, or that rests on a child which has changed since. */
function planPreconditions({ children, seen }: Rendering, { owner, observed }: PlanInput): Action[] {
  const { objects, outcomes } = observed;
  if (outcomes.size === 0) {
    for (const child of children.values()) {
      const problem = !objects.get(child.id)?.live && problemWithName(child);
      if (problem)
        return [{ id: child.id, do: 'stop', result: resultOfError(invalidChild(child.object, problem)) }];
    }
  }
  if (seen.size === 0) return [];

  // Where the cache has missed one child it has usually missed more, and each would cost a pass of its own.
  const hasMissed = [...objects.values()].some(({ discovered }) => discovered);
  const reads: Action[] = [];
  let changed: Child | undefined;
  for (const [id, before] of seen) {
    const [child, observation] = [children.get(id), objects.get(id)];
    if (!child || !observation || observation.unknown || observation.from === 'write' || outcomes.has(id))
      continue;
    if (observation.from === 'cache' && (hasNewValue(child) || (hasMissed && !observation.live)))
      reads.push({ id, do: 'read', kind: child.kind, metadata: child.object.metadata });
    if (!isSameButForStatus(before, childIn(observation, owner))) changed ??= child;
  }
  if (reads.length > 0 || !changed) return reads;
  return [
    {
      id: changed.id,
      do: 'stop',
      result: stale(`${describeObject(changed.object)} changed during the pass`),
    },
  ];
}

function isSameButForStatus(a: Live | undefined, b: Live | undefined): boolean {
  if (a === b || !a || !b) return a === b;
  const essence = ({ metadata: { uid, labels, annotations }, ...rest }: Live): object => ({
    ...rest,
    uid,
    labels,
    annotations,
    status: undefined,
  });
  return isDeepStrictEqual(essence(a), essence(b));
}

/** A child waits for its earlier steps to be ready, and for what it needs to be written. Nothing else holds it up. */
function planWaiting(
  child: Child,
  unwritten: readonly Child[],
  rendering: Rendering,
  { owner, observed }: PlanInput,
): Action | undefined {
  const [{ id }, { children }] = [child, rendering];
  const conclude = (outcome: ChildOutcome): Action => ({ id, do: 'conclude', outcome });
  const obstacles = (owner.preview ? [] : child.after).flatMap((each): ChildOutcome[] => {
    const [step, outcome] = [children.get(each) as Child, observed.outcomes.get(each) as ChildOutcome];
    if (outcome.is !== 'written') return [outcome];
    return isFinished(step, outcome) ? [] : [{ is: 'held', step }];
  });
  const hasFailed = (obstacle: ChildOutcome): boolean => {
    const outcome = obstacle.is === 'held' && observed.outcomes.get(obstacle.step.id);
    return !!outcome && outcome.is === 'written' && outcome.health.state === 'stuck';
  };
  for (const step of obstacles.flatMap((each) => (each.is === 'held' ? [each.step] : []))) {
    const { live } = observed.outcomes.get(step.id) as Extract<ChildOutcome, { is: 'written' }>;
    const action = live && !endOf(live) && planMissingConfig(child, step, rendering, observed);
    if (action) return action;
  }
  if (obstacles[0]) return conclude(obstacles.find(hasFailed) ?? obstacles[0]);

  const needed = unwritten.find((other) => needs(child, other));
  if (needed) return conclude(obstacleOf(needed, observed) as ChildOutcome);
  const { namespace = '' } = child.object.metadata;
  return observed.terminating.has(namespace) ? blocked(id, namespaceTerminating(namespace)) : undefined;
}

/** What holds up those that need this child. A ConfigMap or Secret that is being deleted still has its old data. */
function obstacleOf({ id, object }: Child, { outcomes }: Observed): ChildOutcome | undefined {
  const outcome = outcomes.get(id);
  if (outcome?.is !== 'written') return outcome;
  if (!outcome.live?.metadata.deletionTimestamp || !['ConfigMap', 'Secret'].includes(groupKindOf(object)))
    return undefined;
  const message = `${describeObject(object)}: it is being deleted`;
  return {
    is: 'blocked',
    result: resultOf('waiting', { code: 'Progressing', object: nameOf(object) }, message),
  };
}

/** A suspended Job counts as ready, but still blocks later steps. */
function isFinished(step: Child, { live, health }: Extract<ChildOutcome, { is: 'written' }>): boolean {
  const isSuspended = isJob(step) && dig(live, 'spec', 'suspend') && !dig(live, 'status', 'completionTime');
  return health.state === 'ready' && !isSuspended;
}

/** The server takes longer names than these, but the kind's own controller then cannot label what it makes. */
const longestNames: Readonly<Record<string, number>> = {
  'StatefulSet.apps': 52,
  'CronJob.batch': 52,
  'Job.batch': 63,
  'Deployment.apps': 242,
  'DaemonSet.apps': 242,
};

function problemWithName({ object }: Child): string | undefined {
  const { name } = object.metadata;
  const longest = longestNames[groupKindOf(object)] ?? Infinity;
  if (name.length > longest)
    return `has a name of ${name.length} characters, and can work with at most ${longest}; use a shorter one`;
  const hasDot = groupKindOf(object) === 'StatefulSet.apps' && name.includes('.');
  return hasDot ? "has a dot in its name, which its Pods' host names cannot have" : undefined;
}
