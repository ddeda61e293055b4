// What is wrong in a tree, and which of it matters most.
import { annotatedVerdict } from '../../src/controller/cause.js';
import { isPaused, pausedAnnotation, readyAnnotation } from '../../src/controller/ownership.js';
import { readyCondition } from '../../src/controller/status.js';
import { isBuiltInGroup } from '../../src/kube/groups.js';
import { dig } from '../../src/util/json.js';
import { symptomOf } from './advice.js';
import { hasStaleStatus } from './status.js';
import type { Branch } from './tree.js';

/** What keeps anything from being done comes before what is broken, and that before what only takes time. */
const ranks = [
  'paused',
  'operator',
  'refused',
  'stuck',
  'explained',
  'follows',
  'unseen',
  'stated',
  'slow',
] as const;

export interface Finding {
  readonly rank: (typeof ranks)[number];
  readonly at: Branch;
  readonly reason: string;
  readonly message: string;
  readonly advice?: string;
}

/** The runtime's reasons that only repeat what a child says. */
const relayed = ['Progressing', 'RolloutStuck', 'WaitingForStep', 'StepFailed'];
const blocking = [
  'ReconcileError',
  'Forbidden',
  'KindMissing',
  'NamespaceNotWatched',
  'SecretMissing',
  'ConfigMapMissing',
];

/** By rank, and one of those that say the same, as a workload's Pods do. */
export function inOrder(findings: readonly Finding[]): Finding[] {
  const distinct = new Map<string, Finding>();
  for (const finding of findings.toSorted((a, b) => ranks.indexOf(a.rank) - ranks.indexOf(b.rank))) {
    if (!distinct.has(finding.message)) distinct.set(finding.message, finding);
  }
  return [...distinct.values()];
}

/**
 * What is wrong at and below `at`. Unless `distrust` is set, nothing counts below what is ready, such as a Job that
 * failed long ago.
 */
export function blame(at: Branch, distrust = false): Finding[] {
  const { live, kind, state, message = 'it is not ready' } = at;
  const isCustom = !isBuiltInGroup(kind.group);
  // A resource with no Ready condition passes for ready, and vouches for nothing.
  const vouches = state === 'ready' && !distrust && (!isCustom || !!readyCondition(live.status));
  const below = at.children
    .filter((child) => child.live.metadata.annotations?.[readyAnnotation] !== 'ignore')
    .flatMap((child) => blame(child))
    .map((each): Finding => (isReplaced(each.at, at) ? { ...each, rank: 'stated' } : each))
    .filter((each) => !vouches || each.at.flapping || each.rank === 'paused');
  const own = (rank: Finding['rank'], reason: string, text = message): Finding => ({
    rank,
    at,
    reason,
    message: text,
  });

  const { deletionTimestamp, finalizers = [] } = live.metadata;
  if (isPaused(live))
    return [
      own(
        'paused',
        'Paused',
        `it is paused: nothing is done, also on deletion, while the annotation ${pausedAnnotation} is "true"`,
      ),
      ...below,
    ];
  // The main controller's trouble must not hide that of another.
  const beside = annotatedVerdict(live);
  const ready = readyCondition(live.status);
  if (beside && ready && !ready.message?.startsWith(beside.message.slice(0, 100)))
    below.push(own('stated', beside.reason, beside.message));
  const verdict = isCustom && !hasStaleStatus(live) ? ready : undefined;
  const stated =
    verdict && verdict.status !== 'True' && !relayed.includes(verdict.reason) ? verdict : undefined;
  const said =
    stated &&
    own(
      state === 'stuck' || blocking.includes(stated.reason) ? 'refused' : 'stated',
      (stated.reason === 'ReconcileError' && symptomOf(stated)) || stated.reason || 'NotReady',
      stated.message || stated.reason || message,
    );
  if (deletionTimestamp && finalizers.length > 0) {
    const waits = own(
      'stated',
      'Deleting',
      `it is being deleted, and waits for the finalizers ${finalizers.join(', ')}`,
    );
    return [...(said ? [said] : []), waits, ...below];
  }
  if (state === 'ready') return below;
  if (said) return [said, ...below];
  if (isCustom && hasStaleStatus(live)) return [own('unseen', 'Unseen'), ...below];

  const symptom = symptomOf(at);
  // A Pod that waits for a claim comes after the claim, which may say why.
  const follows = symptom === 'VolumeUnbound' && live.kind !== 'PersistentVolumeClaim';
  const isKnown = at.explained || (isCustom && !!symptom);
  const rank = state === 'stuck' ? 'stuck' : follows ? 'follows' : isKnown ? 'explained' : 'slow';
  // What is nearest to the Pod knows best. But the status may know more than can be read, or is to be seen just now.
  const addsNothing = !at.explained && below.some((each) => rank === 'slow' || each.rank !== 'slow');
  return addsNothing
    ? below
    : [...below, own(rank, symptom ?? (rank === 'slow' ? 'Progressing' : 'NotReady'))];
}

/** A ReplicaSet keeps a Pod that was evicted, however long ago, and makes another. */
function isReplaced({ live }: Branch, owner: Branch): boolean {
  return owner.live.kind === 'ReplicaSet' && live.kind === 'Pod' && dig(live, 'status', 'phase') === 'Failed';
}
