// One child that nothing holds up: whose its name is, the marks that it gets, and whether it must be written.
import { childLabel, creatorOf, hashAnnotation } from '../../../controller/ownership.js';
import { runAnnotation } from '../../../controller/records.js';
import { withGrownSize } from '../../../converge/claim-size.js';
import { decide, type Policy, type Refuse } from '../../../converge/decide.js';
import type { Desired } from '../../../converge/desired.js';
import { within } from '../../../converge/drift.js';
import { describeObject, nameOf, type Live } from '../../../kube/kind.js';
import { digest } from '../../../util/digest.js';
import { stringify } from '../../../util/exact-json.js';
import type { WriteReason } from '../../record/types.js';
import { isLastBeforeBackoff } from '../corrections.js';
import type { Child, Rendering } from '../render/child.js';
import { resultOf, type PassResult } from '../result.js';
import { withChecksum } from './checksum.js';
import { isJob, planJob, runOf, untilRecorded } from './jobs.js';
import { isToBeKept, keptValues, withKeepMarks, withOwner } from './keep.js';
import { isControlled, isMadeByAnother, nameTaken, ownershipOf } from './ownership.js';
import { blocked, type Action, type Observation, type PlanInput } from './types.js';

/** The value of `hashAnnotation` for a child. One of format 1 stays for as long as it is right. */
function hashOf(object: Desired, live: Live | undefined): string {
  const stored = live?.metadata.annotations?.[hashAnnotation];
  if (stored?.includes('.') && stored.startsWith(digest(stringify(object)))) return stored;
  // Without the owner's UID, which a restore changes.
  const ownerReferences = object.metadata.ownerReferences?.filter(({ controller }) => !controller);
  return digest(stringify({ ...object, metadata: { ...object.metadata, ownerReferences } }));
}

export function planChild(child: Child, rendering: Rendering, input: PlanInput): Action {
  const { id, kind } = child;
  const { owner, observed, memory } = input;
  const { parent, manager } = owner;
  const observation = observed.objects.get(id) as Observation;
  const { live, entries, from } = observation;
  if (observation.unknown) return blocked(id, observation.unknown);
  if (live && from === 'write' && !isJob(child)) return { id, do: 'none', kind, live };

  const kept = isToBeKept(child, rendering, input);
  const isHeld = !!live && (kept || isControlled(live, owner));
  // Only a child with all its marks is taken from the cache. A create is refused if the name is not free.
  const isPlain = live ? isHeld && parent.isOperators(live) && parent.claims(live) : !owner.nameWasTaken;
  if (!isPlain && from === 'cache') return { id, do: 'read', kind, metadata: child.object.metadata };
  if (live && from !== 'write') {
    const ownership = ownershipOf(live, observation.hasOtherOwner, owner);
    if (ownership === 'sibling' || ownership === 'foreign')
      return blocked(id, nameTaken(kind, live, ownership, owner));
    if (!isHeld && !observation.ownerConfirmed) return { id, do: 'confirm owner' };
  }

  const stamped = withChecksum(child, rendering, observed);
  if ('action' in stamped) return stamped.action;
  const object = withOwner(stamped.object, kept, owner);
  const hash = hashOf(object, live);
  const wasApplied = live?.metadata.annotations?.[hashAnnotation] === hash;
  const forJob = isJob(child) ? planJob(child, wasApplied, input) : undefined;
  if (forJob) return forJob;
  if (live && wasApplied && memory.unchanged?.get(id) === live.metadata.resourceVersion && !isJob(child))
    return { id, do: 'none', kind, live };

  const generated = keptValues(child, kept, wasApplied, live);
  const requiredLabels = owner.requiredLabels(kind) ?? {};
  const metadata = {
    ...object.metadata,
    labels: { ...object.metadata.labels, ...requiredLabels, [childLabel]: parent.labelOf(object) },
    annotations: {
      ...(kept ? withKeepMarks(object.metadata.annotations) : object.metadata.annotations),
      ...generated.annotations,
      [hashAnnotation]: hash,
      ...(isJob(child) && { [runAnnotation]: runOf(child) }),
    },
  };
  const isPredecessor: Policy['isPredecessor'] = (entry) => entry.manager === creatorOf(manager);
  const others = entries.filter((entry) => entry.manager !== manager && !isPredecessor(entry));
  const sent = isJob(child) ? untilRecorded({ ...child, object }, input) : object;
  const wanted = new Set(metadata.ownerReferences?.map(({ uid }) => uid));
  const policy: Policy = {
    manager,
    force: true,
    isPredecessor,
    wasApplied,
    isContested: isLastBeforeBackoff(memory.corrections, id),
    retain: generated.dropped.map((key) => ['f:data', `f:${key}`]),
    adopt: live && isMadeByAnother(live, entries, owner),
    // An object can have only one controller, and a kept one would be collected with any owner.
    disown: live?.metadata.ownerReferences?.flatMap(({ uid, controller }) =>
      (kept || controller) && !wanted.has(uid) ? [uid] : [],
    ),
    mustApply: live && (!isHeld || !within(requiredLabels, live.metadata.labels ?? {})),
  };
  const step = decide(withGrownSize({ ...sent, metadata }, live, others), live, entries, policy);
  switch (step.action) {
    case 'refuse':
      return blocked(id, refused(object, step));
    case 'apply':
      return { id, do: 'apply', child, step, policy, why: reasonFor(live, policy) };
    default:
      return { id, do: 'none', kind, live: live as Live };
  }
}

function reasonFor(live: Live | undefined, { adopt, wasApplied }: Policy): WriteReason {
  if (!live) return 'missing';
  return adopt ? 'adopted' : wasApplied ? 'drift' : 'rendering changed';
}

export function refused(object: Desired, { reason, message }: Refuse, requeueMs?: number): PassResult {
  return resultOf(
    'refused',
    { code: reason, object: nameOf(object) },
    `${describeObject(object)}: ${message}`,
    requeueMs,
  );
}
