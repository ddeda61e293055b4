// From how the pass has left each child to one result for them all. Nothing here sends a request.
import { readyAnnotation } from '../../controller/ownership.js';
import { describeObject, nameOf } from '../../kube/kind.js';
import type { Diagnosis } from '../../kube/rollout.js';
import type { Observed } from './plan/types.js';
import { rechecksOf } from './pod-health.js';
import type { Child, Rendering } from './render/child.js';
import { reconciled, resultOf, type PassResult } from './result.js';

// The claims that a child is spared for are not watched.
const recheckSparedMs = 5 * 60_000;
/** The worst first. */
const severity: readonly PassResult['state'][] = ['failed', 'refused', 'stuck', 'waiting'];

export function healthOfChildren(
  rendering: Rendering,
  { outcomes, now }: Pick<Observed, 'outcomes' | 'now'>,
): PassResult {
  const blocks: PassResult[] = [];
  const delays: number[] = [];
  for (const outcome of outcomes.values()) {
    if (outcome.is === 'written' && outcome.live && outcome.evidence)
      delays.push(...rechecksOf(outcome.live, outcome.evidence, now));
    if (outcome.is === 'spared') delays.push(recheckSparedMs);
    if (outcome.is === 'blocked') blocks.push(outcome.result);
  }
  delays.push(...blocks.flatMap(({ requeueMs }) => requeueMs ?? []));
  // Writes end in any order, and the message must not depend on that.
  blocks.sort(
    (a, b) => severity.indexOf(a.state) - severity.indexOf(b.state) || (a.message < b.message ? -1 : 1),
  );
  const result = blocks[0] ?? rolloutsOf(rendering, outcomes);
  return delays.length > 0 ? { ...result, requeueMs: delays.reduce((a, b) => Math.min(a, b)) } : result;
}

function rolloutsOf({ children, waves }: Rendering, outcomes: Observed['outcomes']): PassResult {
  const healthOf = ({ id }: Child): Diagnosis => {
    const outcome = outcomes.get(id);
    return outcome?.is === 'written' ? outcome.health : { state: 'ready' };
  };
  const isStuck = (child: Child): boolean => healthOf(child).state === 'stuck';
  const account = (child: Child): string => {
    const { state, message = state === 'ready' ? 'it is suspended' : 'it is not ready' } = healthOf(child);
    return `${describeObject(child.object)}: ${message}`;
  };
  const detailsOf = (child: Child): Pick<Diagnosis, 'symptom' | 'pod' | 'container'> => {
    const { symptom, pod, container } = healthOf(child);
    return { symptom, pod, container };
  };

  const held = waves.flat().flatMap((waiter) => {
    const outcome = outcomes.get(waiter.id);
    return outcome?.is === 'held' ? [{ waiter, step: outcome.step }] : [];
  });
  const unready = [...children.values()].filter(
    (child) =>
      healthOf(child).state !== 'ready' && child.object.metadata.annotations?.[readyAnnotation] !== 'ignore',
  );
  const { waiter, step } = held.find((each) => isStuck(each.step)) ?? held[0] ?? {};
  const stuck = unready.find(isStuck);
  if (waiter && step && (isStuck(step) || !stuck)) {
    const cause = { object: nameOf(waiter.object), step: nameOf(step.object), ...detailsOf(step) };
    const message = `${describeObject(waiter.object)} waits for ${account(step)}`;
    return isStuck(step)
      ? resultOf('stuck', { code: 'StepFailed', ...cause }, message)
      : resultOf('waiting', { code: 'WaitingForStep', ...cause }, message);
  }
  const child = stuck ?? unready[0];
  if (!child) return reconciled;
  const cause = { object: nameOf(child.object), ...detailsOf(child) };
  return stuck
    ? resultOf('stuck', { code: 'RolloutStuck', ...cause }, account(child))
    : resultOf('waiting', { code: 'Progressing', ...cause }, account(child));
}
