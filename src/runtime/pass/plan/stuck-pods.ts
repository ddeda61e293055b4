import { Pod } from '../../../kube/built-in.js';
import { idOf } from '../../../kube/kind.js';
import { stuckPodOf } from '../pod-health.js';
import type { Action, PlanInput } from './types.js';

/** Deletes each Pod that keeps a StatefulSet's corrected spec from rolling out. */
export function planStuckPods({ owner, observed: { objects, outcomes, now } }: PlanInput): Action[] {
  const actions: Action[] = [];
  for (const outcome of owner.preview ? [] : outcomes.values()) {
    if (outcome.is !== 'written' || !outcome.live || !outcome.evidence) continue;
    const { pod: live, inMs = 0 } = stuckPodOf(outcome.live, outcome.evidence, now) ?? {};
    const id = live && idOf({ kind: Pod, metadata: live.metadata });
    if (id && inMs <= 0 && !outcomes.has(id) && objects.get(id)?.from !== 'write')
      actions.push({ id, do: 'delete', kind: Pod, live, why: 'stuck on an old revision' });
  }
  return actions;
}
