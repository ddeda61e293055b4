// A workload says that it is not ready, and only its Pods and Events say why. Nothing here sends a request.
import type { Pod as PodBody, PodTemplateSpec } from 'kubernetes-types/core/v1.js';
import { groupKindOf } from '../../kube/groups.js';
import { createdAt, type Live } from '../../kube/kind.js';
import { isPodReady, recentlyCrashedUntil, troubleOf } from '../../kube/pod-trouble.js';
import type { Diagnosis } from '../../kube/rollout.js';
import type { Frozen } from '../../util/frozen.js';
import { dig } from '../../util/json.js';
import { clip } from '../../util/text.js';
import type { Redactor } from '../redactor.js';

type Pod = Live & Frozen<Pick<PodBody, 'status'>>;

/** What a child's health is judged by. */
export interface Evidence {
  /** What the child says itself. */
  readonly stated: Diagnosis;
  /** Undefined unless the controller has `pods`, and they were needed. */
  readonly pods?: readonly Pod[];
  /** Its Events with the reason FailedCreate. */
  readonly refusals?: readonly Live[];
  /** The Secrets that its Pods use have not changed `since`. Earlier output may hold other values. */
  readonly secrets?: { readonly since: number; readonly redactor: Pick<Redactor, 'redactOutput'> };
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
const newestFirst = (pods: readonly Pod[]): Pod[] => pods.toSorted((a, b) => createdAt(b) - createdAt(a));

/** A workload that was stuck may look ready between two crashes, so its Pods are checked then too. */
export function needsPods(workload: Live, { state }: Diagnosis, wasStalled: boolean): boolean {
  const isJob = workload.kind === 'Job';
  // Until its controller has seen the latest spec, the Pods tell of an earlier one. A Job does not say.
  const isObserved = isJob || dig(workload, 'status', 'observedGeneration') === workload.metadata.generation;
  if (!templateOf(workload) || !isObserved || workload.metadata.deletionTimestamp) return false;
  return state !== 'ready' || (wasStalled && !isJob);
}

/** What the child's own status says, with the cause where its Pods or Events give one. */
export function healthOf(workload: Live, evidence: Evidence, now: number): Diagnosis {
  const { stated, pods, secrets } = evidence;
  if (!pods) return stated;
  const isJob = workload.kind === 'Job';
  const looksReady = stated.state === 'ready';
  const listed = newestFirst(pods).filter(({ metadata }) => !metadata.deletionTimestamp);
  // An evicted Pod stays long after it has been replaced, so it counts only while there is no other.
  const alive = listed.filter(({ status }) => status?.phase !== 'Failed');
  const all = isJob || (alive.length === 0 && !looksReady) ? listed : alive;
  const rolls = dig(workload, 'spec', 'updateStrategy', 'type') !== 'OnDelete';
  const latest = (rolls && dig(workload, 'status', 'updateRevision')) || (all[0] && revisionOf(all[0]));
  const troubles = all.flatMap((pod) => {
    const recentlyCrashed = recentlyCrashedUntil(pod.status) > now;
    const trouble =
      (recentlyCrashed || !isPodReady(pod.status)) && troubleOf(pod.status, recentlyCrashed, now);
    return trouble && (revisionOf(pod) ?? latest) === latest ? [{ ...trouble, of: pod }] : [];
  });
  // By name, so that the same one is reported each time. A Job's attempts come and go.
  if (!isJob) troubles.sort((a, b) => (a.of.metadata.name < b.of.metadata.name ? -1 : 1));
  const worst = troubles.find(({ state }) => state === 'stuck') ?? troubles[0];
  if (!worst) return looksReady ? stated : withRefusal(evidence, all[0]);

  const { symptom, container, output } = worst;
  const pod = worst.of.metadata.name;
  const startedAt = Math.max(createdAt(worst.of), Date.parse(worst.startedAt ?? '') || 0);
  const line =
    output &&
    secrets &&
    startedAt >= secrets.since &&
    secrets.redactor.redactOutput(output).trim().split('\n').at(-1)?.trim();
  const cause = `Pod ${pod}: ${worst.message}${line ? `: ${clip(line, 300)}` : ''}`;
  // A Job tries again by itself, and says when it has given up.
  if (worst.state === 'stuck' && !(isJob && worst.crashed))
    return { state: 'stuck', message: cause, symptom, pod, container };
  const message = [stated.message, cause].filter(Boolean).join('; ');
  return { state: looksReady ? 'progressing' : stated.state, message, symptom, pod, container };
}

/** A Pod that a quota or a policy refuses never exists. A Deployment has that in its status, and the others do not. */
function withRefusal({ stated, refusals = [] }: Evidence, newest: Pod | undefined): Diagnosis {
  const lastAt = (event: Live): number =>
    Date.parse(dig(event, 'lastTimestamp') as string) || createdAt(event);
  const [event] = refusals.toSorted((a, b) => lastAt(b) - lastAt(a));
  if (!event || (newest && createdAt(newest) > lastAt(event))) return stated;
  // Each attempt has a new random name in it.
  const refusal = String(dig(event, 'message')).replace(/^.*?pods "[^"]*" is forbidden: /s, '');
  return { ...stated, message: `${stated.message}; a Pod is refused: ${refusal}`, symptom: 'PodRefused' };
}

/**
 * The Pod to delete so that a StatefulSet's corrected spec can roll out, and how soon. Its controller waits for an
 * old Pod to be ready before it replaces any, and that may be never.
 */
export function stuckPodOf(
  set: Live,
  { stated, pods }: Evidence,
  now: number,
): { pod: Pod; inMs: number } | undefined {
  const update = dig(set, 'status', 'updateRevision');
  if (!pods || stated.state === 'ready' || set.kind !== 'StatefulSet' || !update) return undefined;
  if (dig(set, 'spec', 'updateStrategy', 'type') === 'OnDelete') return undefined;
  const all = newestFirst(pods).filter(({ metadata }) =>
    metadata.ownerReferences?.some(({ uid }) => uid === set.metadata.uid),
  );
  const unready = all.filter(({ status }) => !isPodReady(status));
  // One at a time, and no more once the new revision proves no better.
  if (all.some((pod) => pod.metadata.deletionTimestamp) || unready.some((pod) => revisionOf(pod) === update))
    return undefined;

  const first =
    Number(dig(set, 'spec', 'ordinals', 'start') ?? 0) +
    Number(dig(set, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0);
  const candidates = unready
    .filter((pod) => Number(pod.metadata.name.split('-').at(-1)) >= first)
    .map((pod) => {
      const since = pod.status?.conditions?.find(({ type }) => type === 'Ready')?.lastTransitionTime;
      const startingUntil = (since ? Date.parse(since) : createdAt(pod)) + startingMs;
      return { pod, inMs: troubleOf(pod.status, false, now) ? 0 : Math.max(0, startingUntil - now) };
    });
  return candidates.sort((a, b) => a.inMs - b.inMs)[0];
}

/** When the same evidence will be judged differently, in milliseconds from `now`. */
export function rechecksOf(workload: Live, evidence: Evidence, now: number): number[] {
  const crashes = (evidence.pods ?? []).map(({ status }) => recentlyCrashedUntil(status) - now);
  return [...crashes, stuckPodOf(workload, evidence, now)?.inMs ?? 0].filter((ms) => ms > 0);
}
