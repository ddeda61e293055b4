// What a server's Pod, and the server in it, say of themselves.
import { isIP } from 'node:net';
import { StatefulSet, type Frozen, type Handle, type Pass, type Pod, type Stored } from 'cdk8s-operator-kit';
import type { WorkloadNames } from 'cdk8s-operator-kit/constructs';
import type { ContainerStateTerminated } from 'kubernetes-types/core/v1.js';
import type { Target } from './autoscaling/metrics.js';

export type StoredPod = Frozen<Stored<typeof Pod>>;

/** Anyone can copy labels, so only the one Pod that our StatefulSet controls counts. */
export function serverPod(
  names: WorkloadNames,
  pods: Handle<typeof Pod, 'read'>,
  pass: Pick<Pass<typeof StatefulSet>, 'child'>,
): StoredPod | undefined {
  const owner = pass.child(StatefulSet, names.workload)?.metadata.uid;
  const pod = pods.get(`${names.workload}-0`);
  return pod?.metadata.ownerReferences?.some(({ uid, controller }) => controller && uid === owner)
    ? pod
    : undefined;
}

export function isReady(pod: StoredPod | undefined): boolean {
  return !!pod?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
}

/** Where to ask, or why there is nowhere. The address of a Pod that is not running may be another's by now. */
export function targetOf(pod: StoredPod | undefined): Omit<Target, 'signal'> | string {
  const [container] = pod?.spec?.containers ?? [];
  const port = container?.ports?.[0]?.containerPort;
  if (!pod || !port) return 'it has no Pod';
  const { podIP: host = '', containerStatuses } = pod.status ?? {};
  const status = containerStatuses?.find(({ name }) => name === container.name);
  // On a lost node the Pod turns unready while its container still seems ready.
  const failsProbe = status?.state?.running && !status.ready;
  if (!(isReady(pod) || failsProbe) || pod.metadata.deletionTimestamp || !isIP(host))
    return 'its Pod is not ready';
  return pod.spec?.hostNetwork ? "its Pod is on the node's network" : { host, port };
}

/** How each container that has ended last did so, the init containers first. */
export function lastEnds(
  pod: StoredPod | undefined,
): (Frozen<ContainerStateTerminated> & { name: string })[] {
  const { initContainerStatuses = [], containerStatuses = [] } = pod?.status ?? {};
  return [...initContainerStatuses, ...containerStatuses].flatMap(({ name, state, lastState }) => {
    const end = state?.terminated ?? lastState?.terminated;
    return end ? { ...end, name } : [];
  });
}
