// From what was read to what is wrong, the first cause first.
import { controllerOf, pausedAnnotation, readyAnnotation } from '../../src/controller/ownership.js';
import { conditionsOf, readyCondition } from '../../src/controller/status.js';
import { isBuiltInGroup } from '../../src/kube/groups.js';
import type { PassRecord } from '../../src/runtime/record/types.js';
import { adviceFor, kubectl, symptomOf, type Scene } from './advice.js';
import { nameOf } from './events.js';
import type { OperatorFacts } from './operator.js';
import type { Cause } from './report.js';
import { isUnseen, type Contest } from './status.js';
import type { Branch } from './tree.js';

export interface Evidence {
  readonly root: Branch;
  /** Some of it could not be read. */
  readonly partial: boolean;
  readonly operator?: OperatorFacts;
  /** The operator has not answered the latest spec. */
  readonly unseen: boolean;
  /** Such as `list redis.example.com`. */
  readonly missingRights: readonly string[];
  readonly contest?: Contest;
  readonly passes?: readonly PassRecord[];
  /** The flags that choose the cluster. */
  readonly cluster: readonly string[];
}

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

interface Finding {
  readonly rank: (typeof ranks)[number];
  readonly at: Branch;
  /** The nearest custom resource above, whose spec it comes from. */
  readonly owner: Branch;
  readonly reason: string;
  readonly message: string;
  readonly advice?: string;
}

/** The runtime's reasons that only repeat what a child says. */
const relayed = ['Progressing', 'RolloutStuck', 'WaitingForStep', 'StepFailed'];
const blocking = ['ReconcileError', 'Forbidden', 'KindMissing', 'SecretMissing', 'ConfigMapMissing'];

export function causesOf(evidence: Evidence): Cause[] {
  const { root, operator, cluster, contest, unseen, partial } = evidence;
  const selector = `app.kubernetes.io/name=${operator?.name},control-plane=controller-manager`;
  const pods = operator?.pod ? [operator.pod.metadata.name] : ['-l', selector, '--tail=100'];
  const operatorLog = operator?.deployment
    ? kubectl(cluster, operator.namespace, 'logs', ...pods)
    : undefined;
  const toCause = ({ at, owner, reason, message, advice }: Finding): Cause => {
    const object = nameOf(at.live);
    const source = (isBuiltInGroup(owner.kind.group) && controllerOf(owner.live)) || nameOf(owner.live);
    const spec = `the spec of ${source.kind} ${source.name}`;
    const stalled = conditionsOf(at.live.status).some(
      ({ type, status }) => type === 'Stalled' && status === 'True',
    );
    const scene: Scene = { kind: at.kind, object, spec, cluster, operatorLog, stalled, partial };
    return { reason, object, message, advice: advice ?? adviceFor(reason, message, scene) };
  };

  const ofOperator = aboutOperator(evidence, toCause, operatorLog);
  // With nobody at work, the resource's own word that all is well may be old.
  const inTree = blame(root, root, ofOperator.length > 0 || unseen).filter(
    ({ at, rank, reason }) =>
      at !== root ||
      !((unseen && (rank === 'unseen' || rank === 'slow')) || (contest && reason === 'Contested')),
  );
  const found = [...ofOperator, ...inTree];
  const add = (rank: Finding['rank'], reason: string, message: string): void =>
    void found.push({ rank, at: root, owner: root, reason, message });
  if (contest) {
    const fields =
      contest.fields.length > 0 ? `. Its fields there: ${contest.fields.slice(0, 8).join(', ')}` : '';
    add('refused', 'Contested', contest.message + fields);
  }
  if (unseen && !found.some(({ rank }) => rank === 'paused' || rank === 'operator'))
    add('unseen', 'Unseen', unseenMessage(root));

  const last = evidence.passes?.at(-1);
  // A pass that cannot write the status has no other way to be heard.
  if (unseen && last?.result.state === 'failed')
    add(
      'refused',
      symptomOf(last.result.message) ?? last.result.reason,
      `its last pass failed: ${last.result.message}`,
    );
  for (const { object, fields } of last?.selfTriggering ?? [])
    add(
      'stated',
      'SelfTriggering',
      `it keeps triggering itself, by ${fields.join(', ')} of ${object.kind} ${object.name}`,
    );
  return inOrder(found).map(toCause);
}

function unseenMessage({ live: { metadata, status } }: Branch): string {
  const seen = status?.observedGeneration ?? readyCondition(status)?.observedGeneration ?? -1;
  return seen < 0
    ? 'no operator has answered it yet'
    : `its controller has not seen the latest spec: that is generation ${metadata.generation}, and the status is of ${seen}`;
}

/** One of those that say the same, as a workload's Pods do. */
function inOrder(findings: readonly Finding[]): Finding[] {
  const distinct = new Map<string, Finding>();
  for (const finding of findings.toSorted((a, b) => ranks.indexOf(a.rank) - ranks.indexOf(b.rank))) {
    const key = `${finding.owner.live.metadata.uid} ${finding.message}`;
    if (!distinct.has(key)) distinct.set(key, finding);
  }
  return [...distinct.values()];
}

function aboutOperator(
  evidence: Evidence,
  toCause: (finding: Finding) => Cause,
  log: string | undefined,
): Finding[] {
  const { root, operator, missingRights, cluster } = evidence;
  if (!operator) return [];
  const { name, namespace, status, tree, ignores } = operator;
  const finding = (reason: string, message: string, advice?: string): Finding[] => [
    { rank: 'operator', at: root, owner: root, reason, message, advice },
  ];
  if (ignores?.reason === 'NotWatched')
    return finding(
      ignores.reason,
      `the operator ${name} leaves it alone: ${ignores.message}`,
      "Move or label the resource, or widen the operator's watchNamespaces, watchNamespaceSelector or --selector",
    );
  // Without them it may never take its Lease, and so seem to be down.
  if (missingRights.length > 0)
    return finding('Forbidden', `the operator ${name} may not ${missingRights.join(', or ')}`);
  if (status.state === 'down') {
    const [inner] = tree
      ? inOrder(blame(tree, tree, true)).filter(({ rank }) => rank !== 'slow' && rank !== 'unseen')
      : [];
    const cause = inner && toCause(inner);
    const idle = tree && operator.deployment?.spec?.replicas === 0;
    const detail =
      cause && !idle ? `${cause.object.kind} ${cause.object.name}: ${cause.message}` : status.message;
    const advice = idle
      ? `Start it: ${kubectl(cluster, namespace, 'scale', `deployment/${tree.live.metadata.name}`, '--replicas=1')}`
      : (cause?.advice ?? (log ? `Unless it is only starting, read its log: ${log}` : 'Deploy it again'));
    return finding('OperatorDown', `the operator ${name} in ${namespace} is down: ${detail}`, advice);
  }
  if (ignores)
    return finding(
      ignores.reason,
      ignores.message,
      'Check that the sharder runs, and that its ControllerRing lists this kind',
    );
  return [];
}

/** What is wrong at and below `at`. Below what is ready nothing counts, such as a Job that failed long ago. */
function blame(at: Branch, above: Branch, distrust = false): Finding[] {
  const { live, kind, state, message = 'it is not ready' } = at;
  if (at !== above && live.metadata.annotations?.[readyAnnotation] === 'ignore') return [];
  const isCustom = !isBuiltInGroup(kind.group);
  const owner = isCustom ? at : above;
  // A resource with no Ready condition passes for ready, and vouches for nothing.
  const vouches = state === 'ready' && !distrust && (!isCustom || !!readyCondition(live.status));
  const below = at.children
    .flatMap((child) => blame(child, owner))
    .filter((each) => !vouches || each.at.flapping || each.rank === 'paused');
  const own = (rank: Finding['rank'], reason: string, text = message): Finding => ({
    rank,
    at,
    owner,
    reason,
    message: text,
  });

  const { annotations, deletionTimestamp, finalizers = [] } = live.metadata;
  if (annotations?.[pausedAnnotation] === 'true')
    return [
      own(
        'paused',
        'Paused',
        `it is paused: nothing is done, also on deletion, while the annotation ${pausedAnnotation} is "true"`,
      ),
      ...below,
    ];
  const verdict = isCustom && !isUnseen(live) ? readyCondition(live.status) : undefined;
  const stated =
    verdict && verdict.status !== 'True' && !relayed.includes(verdict.reason) ? verdict : undefined;
  const said =
    stated &&
    own(
      state === 'stuck' || blocking.includes(stated.reason) ? 'refused' : 'stated',
      (stated.reason === 'ReconcileError' && symptomOf(stated.message ?? '')) || stated.reason || 'NotReady',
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
  if (isCustom && isUnseen(live)) return [own('unseen', 'Unseen'), ...below];

  const symptom = symptomOf(message);
  // A Pod that waits for a claim comes after the claim, which may say why.
  const follows = symptom === 'VolumeUnbound' && live.kind !== 'PersistentVolumeClaim';
  const isKnown = at.explained || (isCustom && !!symptom);
  const rank = state === 'stuck' ? 'stuck' : follows ? 'follows' : isKnown ? 'explained' : 'slow';
  // What is nearest to the Pod knows best. But the status may know more than can be read, or is to be seen just now.
  const addsNothing = at.explained
    ? false
    : rank === 'slow'
      ? below.length > 0
      : below.some((each) => each.rank !== 'slow');
  return addsNothing
    ? below
    : [...below, own(rank, symptom ?? (rank === 'slow' ? 'Progressing' : 'NotReady'))];
}
