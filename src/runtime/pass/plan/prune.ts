// What becomes of the resource's children that are no longer rendered.
import { ownerAnnotation } from '../../../controller/ownership.js';
import { decideRemoval, isContainer } from '../../../converge/removal.js';
import { groupKindOf } from '../../../kube/groups.js';
import type { Live } from '../../../kube/kind.js';
import { keepAnnotation } from '../../../kube/marks.js';
import type { Rendering } from '../render/child.js';
import { withKeepMarks } from './keep.js';
import { isControlled, isOriginal } from './ownership.js';
import type { Action, ChildOutcome, Observation, PlanInput } from './types.js';

type Unrendered = Observation & { readonly id: string; readonly live: Live };

export function unrenderedChildren({ children }: Rendering, { owner, observed }: PlanInput): Unrendered[] {
  const found: Unrendered[] = [];
  for (const [id, observation] of observed.objects) {
    const { live, entries, unknown } = observation;
    if (
      !children.has(id) &&
      live &&
      !unknown &&
      !live.metadata.deletionTimestamp &&
      isOriginal(live, entries, owner)
    )
      found.push({ ...observation, id, live });
  }
  return found;
}

export function planPruning(rendering: Rendering, input: PlanInput): Action[] {
  const { outcomes } = input.observed;
  const all = unrenderedChildren(rendering, input);
  const open = all.filter(({ id }) => !outcomes.has(id));
  if (open.length === 0) return [];
  const staying = [
    ...[...rendering.children.values()].map(({ object }) => object),
    ...all.filter(({ id }) => outcomes.has(id)).map(({ live }) => live),
  ];
  const contents = open.filter(({ live }) => !isContainer(live));
  return (contents.length > 0 ? contents : open).map((each) => planRemoval(each, staying as Live[], input));
}

function planRemoval(unrendered: Unrendered, staying: readonly Live[], input: PlanInput): Action {
  const { id, kind, live } = unrendered;
  const { owner, observed } = input;
  const { annotations } = live.metadata;
  if (annotations?.[ownerAnnotation] && annotations[keepAnnotation] !== 'false')
    return planKeeping(unrendered, { is: 'kept' }, input);

  // To stop rendering a Namespace is the way to remove it.
  const removal = decideRemoval(live, { staying, allow: ['namespaces'], volumes: observed.volumes.get(id) });
  switch (removal.action) {
    case 'find volumes':
      return { id, do: 'find volumes', live };
    case 'delete':
      if (!isControlled(live, owner) && !unrendered.ownerConfirmed) return { id, do: 'confirm owner' };
      return { id, do: 'delete', kind, live, why: 'no longer rendered' };
    case 'spare': {
      if (removal.because === 'kept') return planKeeping(unrendered, { is: 'kept' }, input);
      const outcome = { is: 'spared', live, message: removal.message } as const;
      // Otherwise it would be deleted with the resource, and take along the claims that are meant to outlive that.
      return groupKindOf(live) === 'Namespace'
        ? planKeeping(unrendered, outcome, input)
        : { id, do: 'conclude', outcome };
    }
  }
}

function planKeeping({ id, kind, live }: Unrendered, outcome: ChildOutcome, { owner }: PlanInput): Action {
  const { annotations: stored, ownerReferences } = live.metadata;
  const annotations = withKeepMarks({ ...stored, [ownerAnnotation]: owner.parent.id });
  const isMarked =
    !ownerReferences && Object.entries(annotations).every(([name, text]) => stored?.[name] === text);
  return isMarked ? { id, do: 'conclude', outcome } : { id, do: 'keep', kind, live, annotations, outcome };
}
