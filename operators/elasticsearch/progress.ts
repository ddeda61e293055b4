import { Pod, rolloutOf, type Frozen, type Stored } from 'cdk8s-operator-kit';
import { shorten } from './denial.js';
import { clusterRollout, unfinished, type Cluster } from './eck.js';

export interface Delay {
  readonly reason: 'Progressing' | 'RolloutStuck' | 'Unschedulable';
  readonly message: string;
  /** Whether it says more than that time is needed. */
  readonly hasCause: boolean;
}

/** Why a cluster is not ready, if it is not. A Pod's own cause comes first: ECK says only that it waits for one. */
export function delayOf(cluster: Cluster, pods: readonly Frozen<Stored<typeof Pod>>[]): Delay | undefined {
  const { state, message } = clusterRollout(cluster);
  if (state === 'ready') return undefined;
  const account = `Elasticsearch ${cluster.metadata.name}: ${message}`;
  for (const pod of pods) {
    const rollout = rolloutOf(Pod, pod);
    const unschedulable = pod.status?.conditions?.some(
      ({ type, reason }) => type === 'PodScheduled' && reason === 'Unschedulable',
    );
    if (pod.metadata.deletionTimestamp || !(unschedulable || rollout.state === 'stuck')) continue;
    return {
      reason: unschedulable ? 'Unschedulable' : 'RolloutStuck',
      message: `Pod ${pod.metadata.name}: ${shorten(rollout.message ?? '').replace(/\.$/, '')}. ${account}`,
      hasCause: true,
    };
  }
  const stuck = state === 'stuck';
  return {
    reason: stuck ? 'RolloutStuck' : 'Progressing',
    message: account,
    hasCause: stuck || !!unfinished(cluster),
  };
}
