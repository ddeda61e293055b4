// For `pods` in a controller: a workload says that it is not ready, and only its Pods and Events say why.
import type { Pod as PodBody, PodTemplateSpec } from 'kubernetes-types/core/v1.js';
import { groupKindOf } from '../../kube/groups.js';
import type { Live, Rollout } from '../../kube/kind.js';
import { isPodReady, probationEndOf, troubleOf } from '../../kube/pod-trouble.js';
import { compileSelector, type Selector } from '../../kube/selector.js';
import type { Frozen } from '../../util/frozen.js';
import { dig } from '../../util/json.js';
import { clip } from '../../util/text.js';
import type { Cache } from '../cache/cache.js';
import type { Reads } from './reads.js';

type Pod = Live & Frozen<Pick<PodBody, 'status'>>;

export interface PodSources {
  readonly pods: Cache;
  /** Those with the reason FailedCreate. */
  readonly refusals: Cache;
  readonly reads: Reads;
  /** The resource was stuck before this pass. */
  readonly wasStuck: boolean;
  requeueAfter(ms: number): void;
  /** Blanks the Secrets that the workload's Pods use. Undefined if they are not all known as they were at `since`. */
  redact(workload: Live, text: string, since: number): string | undefined;
}

const workloads = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'ReplicaSet.apps', 'Job.batch'];
// How long a Pod that runs, but is not ready, is taken to be starting.
const startingMs = 30_000;

export function templateOf(workload: Live): PodTemplateSpec | undefined {
  return workloads.includes(groupKindOf(workload))
    ? (dig(workload, 'spec', 'template') as PodTemplateSpec)
    : undefined;
}

const revisionOf = ({ metadata: { labels } }: Live): string | undefined =>
  labels?.['controller-revision-hash'] ?? labels?.['pod-template-hash'];
const createdAt = ({ metadata }: Live): number => Date.parse(metadata.creationTimestamp ?? '');

/** Until its controller has seen the latest spec, the Pods tell of an earlier one. A Job does not say. */
function isObserved(workload: Live): boolean {
  return (
    workload.kind === 'Job' || dig(workload, 'status', 'observedGeneration') === workload.metadata.generation
  );
}

/** Newest first. */
function podsOf(workload: Live, { pods, reads }: Pick<PodSources, 'pods' | 'reads'>): Pod[] {
  const selector = dig(workload, 'spec', 'selector') as Selector | undefined;
  // This only explains, so it never stands in the way of a pass.
  if (!selector || pods.problem(workload.metadata.namespace)) return [];
  const selects = compileSelector(selector);
  const isOwn = ({ metadata }: Live): boolean => {
    const owner = metadata.ownerReferences?.find(({ controller }) => controller);
    return (
      !owner ||
      owner.uid === workload.metadata.uid ||
      (workload.kind === 'Deployment' && owner.kind === 'ReplicaSet')
    );
  };
  const test = (pod: Live): boolean => selects(pod.metadata.labels) && isOwn(pod);
  return reads.list(pods, workload.metadata.namespace, { test }).sort((a, b) => createdAt(b) - createdAt(a));
}

/** `rollout`, with its cause where the workload's Pods or Events give one. */
export function explained(workload: Live, rollout: Rollout, sources: PodSources): Rollout {
  const isJob = workload.kind === 'Job';
  const onProbation = rollout.state === 'ready';
  if (!templateOf(workload) || !isObserved(workload) || workload.metadata.deletionTimestamp) return rollout;
  if (onProbation && (isJob || !sources.wasStuck)) return rollout;

  const listed = podsOf(workload, sources).filter(({ metadata }) => !metadata.deletionTimestamp);
  // An evicted Pod stays long after it has been replaced, so it counts only while there is no other.
  const alive = listed.filter(({ status }) => status?.phase !== 'Failed');
  const all = isJob || (alive.length === 0 && !onProbation) ? listed : alive;
  const rolls = dig(workload, 'spec', 'updateStrategy', 'type') !== 'OnDelete';
  const latest = (rolls && dig(workload, 'status', 'updateRevision')) || (all[0] && revisionOf(all[0]));
  const troubles = all.flatMap((pod) => {
    const leftMs = probationEndOf(pod.status) - Date.now();
    if (leftMs > 0) sources.requeueAfter(leftMs);
    const trouble = (leftMs > 0 || !isPodReady(pod.status)) && troubleOf(pod.status, leftMs > 0);
    return trouble && (revisionOf(pod) ?? latest) === latest ? [{ pod, ...trouble }] : [];
  });
  // By name, so that the same one is told of each time. A Job's attempts come and go.
  if (!isJob) troubles.sort((a, b) => (a.pod.metadata.name < b.pod.metadata.name ? -1 : 1));
  const worst = troubles.find(({ state }) => state === 'stuck') ?? troubles[0];
  if (!worst) return onProbation ? rollout : withRefusal(workload, rollout, all[0], sources);

  const since = Math.max(createdAt(worst.pod), Date.parse(worst.startedAt ?? '') || 0);
  const line =
    worst.output && sources.redact(workload, worst.output, since)?.trim().split('\n').at(-1)?.trim();
  const cause = `Pod ${worst.pod.metadata.name}: ${worst.message}${line ? `: ${clip(line, 300)}` : ''}`;
  // A Job tries again by itself, and says when it has given up.
  if (worst.state === 'stuck' && !(isJob && worst.crashed)) return { state: 'stuck', message: cause };
  return {
    state: onProbation ? 'progressing' : rollout.state,
    message: [rollout.message, cause].filter(Boolean).join('; '),
  };
}

/** A Pod that a quota or a policy refuses never exists. A Deployment has that in its status, and the others do not. */
function withRefusal(
  workload: Live,
  rollout: Rollout,
  newest: Pod | undefined,
  { refusals, reads }: PodSources,
): Rollout {
  const { uid, namespace } = workload.metadata;
  if (refusals.problem(namespace)) return rollout;
  const test = (event: Live): boolean => dig(event, 'involvedObject', 'uid') === uid;
  const lastAt = (event: Live): number =>
    Date.parse(dig(event, 'lastTimestamp') as string) || createdAt(event);
  const [event] = reads.list(refusals, namespace, { test }).sort((a, b) => lastAt(b) - lastAt(a));
  if (!event || (newest && createdAt(newest) > lastAt(event))) return rollout;
  // Each attempt has a new random name in it.
  const refusal = String(dig(event, 'message')).replace(/^.*?pods "[^"]*" is forbidden: /s, '');
  return { ...rollout, message: `${rollout.message}; a Pod is refused: ${refusal}` };
}

/**
 * The Pod to delete so that a StatefulSet's corrected spec can roll out, if there is one. Its controller waits for an
 * old Pod to be ready before it replaces any, and that may be never.
 */
export function stuckPodOf(set: Live, sources: PodSources): Pod | undefined {
  const update = dig(set, 'status', 'updateRevision');
  if (set.kind !== 'StatefulSet' || !update || !isObserved(set) || set.metadata.deletionTimestamp)
    return undefined;
  if (dig(set, 'spec', 'updateStrategy', 'type') === 'OnDelete') return undefined;
  const all = podsOf(set, sources).filter(({ metadata }) =>
    metadata.ownerReferences?.some(({ uid }) => uid === set.metadata.uid),
  );
  const unready = all.filter(({ status }) => !isPodReady(status));
  // One at a time, and no more once the new revision proves no better.
  if (all.some((pod) => pod.metadata.deletionTimestamp) || unready.some((pod) => revisionOf(pod) === update))
    return undefined;

  const first =
    Number(dig(set, 'spec', 'ordinals', 'start') ?? 0) +
    Number(dig(set, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0);
  return unready.find((pod) => {
    if (Number(pod.metadata.name.split('-').at(-1)) < first) return false;
    if (troubleOf(pod.status)) return true;
    const since = pod.status?.conditions?.find(({ type }) => type === 'Ready')?.lastTransitionTime;
    const leftMs = (since ? Date.parse(since) : createdAt(pod)) + startingMs - Date.now();
    if (leftMs > 0) sources.requeueAfter(leftMs);
    return leftMs <= 0;
  });
}
