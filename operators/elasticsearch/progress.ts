import { Pod, rolloutOf, type Event, type Frozen, type Stored } from 'cdk8s-operator-kit';
import { shorten } from './denial.js';
import { clusterRollout, currentStatus, splitOrdinal, unfinished, type Cluster } from './eck.js';
import { podsOf, statefulSetsOf, type Handles } from './uses.js';

export interface Delay {
  readonly reason: 'Progressing' | 'RolloutStuck' | 'Unschedulable';
  readonly message: string;
  /** Whether it says more than that time is needed. */
  readonly hasCause: boolean;
  /** Waiting will not mend it. */
  readonly stalled: boolean;
}

type Cause = Pick<Delay, 'reason' | 'message' | 'stalled'>;
type Pods = readonly Frozen<Stored<typeof Pod>>[];
type KubeEvent = Frozen<Stored<typeof Event>>;

/** Why a cluster is not ready, if it is not. A Pod's own cause comes first: ECK says only that it waits for one. */
export function delayOf(cluster: Cluster, handles: Handles): Delay | undefined {
  const { state, message } = clusterRollout(cluster);
  if (state === 'ready') return undefined;
  const summary = `Elasticsearch ${cluster.metadata.name}: ${message}`;
  const pods = podsOf(cluster.metadata.name, handles);
  const cause = invalidSpec(cluster, handles) ?? stuckPod(pods) ?? refusedPod(cluster, pods, handles);
  if (cause)
    return {
      reason: cause.reason,
      message: `${cause.message.replace(/\.$/, '')}. ${summary}`,
      hasCause: true,
      stalled: cause.stalled,
    };
  const stuck = state === 'stuck';
  return {
    reason: stuck ? 'RolloutStuck' : 'Progressing',
    message: summary,
    hasCause: stuck || !!unfinished(cluster),
    stalled: stuck,
  };
}

/** ECK tells only in an Event why it finds a spec invalid. */
function invalidSpec(cluster: Cluster, { validations }: Handles): Cause | undefined {
  if (currentStatus(cluster)?.phase !== 'Invalid') return undefined;
  const event = latest(
    validations.list({ where: (each) => each.involvedObject.uid === cluster.metadata.uid }),
  );
  return event?.message
    ? { reason: 'RolloutStuck', message: shorten(event.message), stalled: true }
    : undefined;
}

function stuckPod(pods: Pods): Cause | undefined {
  for (const pod of pods) {
    const rollout = rolloutOf(Pod, pod);
    const unschedulable = pod.status?.conditions?.some(
      ({ type, reason }) => type === 'PodScheduled' && reason === 'Unschedulable',
    );
    if (pod.metadata.deletionTimestamp || !(unschedulable || rollout.state === 'stuck')) continue;
    return {
      reason: unschedulable ? 'Unschedulable' : 'RolloutStuck',
      message: `Pod ${pod.metadata.name}: ${shorten(rollout.message ?? '')}`,
      stalled: !unschedulable,
    };
  }
  return undefined;
}

/** A Pod or claim that a quota or a policy refuses never exists, so only its StatefulSet's Event tells of it. */
function refusedPod(cluster: Cluster, pods: Pods, handles: Handles): Cause | undefined {
  for (const { metadata, spec } of statefulSetsOf(cluster.metadata.name, handles)) {
    const own = pods.filter((pod) => splitOrdinal(pod.metadata.name).stem === `${metadata.name}-`);
    if (own.length >= (spec?.replicas ?? 1)) continue;
    const event = latest(
      handles.failedCreates.list({ where: (each) => each.involvedObject.uid === metadata.uid }),
    );
    if (!event?.message || own.some((pod) => (pod.metadata.creationTimestamp ?? '') > timeOf(event)))
      continue;
    return { reason: 'RolloutStuck', message: shorten(event.message), stalled: true };
  }
  return undefined;
}

function timeOf({ lastTimestamp, metadata }: KubeEvent): string {
  return lastTimestamp ?? metadata.creationTimestamp ?? '';
}

function latest(events: readonly KubeEvent[]): KubeEvent | undefined {
  return [...events].sort((a, b) => timeOf(a).localeCompare(timeOf(b))).at(-1);
}
