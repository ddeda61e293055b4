// What a workload's Pods tell, where its own status says only that some are not ready.
import type { Client } from '../../src/client/client.js';
import { isApiError } from '../../src/client/errors.js';
import { Pod, ReplicaSet } from '../../src/kube/built-in.js';
import type { Live, Stored } from '../../src/kube/kind.js';
import { troubleOf } from '../../src/kube/pod-trouble.js';
import { formatSelector, type Selector } from '../../src/kube/selector.js';
import { dig } from '../../src/util/json.js';

const revisionAnnotation = 'deployment.kubernetes.io/revision';
// A pull may fail once, and a container may crash until another object is ready.
const graceMs = 45_000;

/** The Pods of a Deployment's or StatefulSet's latest revision. None where they may not be read. */
export async function currentPods(client: Client, workload: Live): Promise<Stored<typeof Pod>[]> {
  if (!['Deployment', 'StatefulSet'].includes(workload.kind) || workload.apiVersion !== 'apps/v1') return [];
  const { namespace, annotations } = workload.metadata;
  const labelSelector = formatSelector(dig(workload, 'spec', 'selector') as Selector);
  try {
    const pods = await client.resource(Pod, namespace).list({ labelSelector });
    const sets = await client.resource(ReplicaSet, namespace).list({ labelSelector });
    const oldSets = sets
      .filter(
        ({ metadata }) => metadata.annotations?.[revisionAnnotation] !== annotations?.[revisionAnnotation],
      )
      .map(({ metadata }) => metadata.uid);
    return pods.filter(
      ({ metadata: { deletionTimestamp, labels, ownerReferences } }) =>
        !deletionTimestamp &&
        !ownerReferences?.some(({ uid }) => oldSets.includes(uid)) &&
        labels?.['controller-revision-hash'] === dig(workload, 'status', 'updateRevision'),
    );
  } catch (error) {
    if (isApiError(error, 'Forbidden')) return [];
    throw error;
  }
}

/** Gives the cause in a workload's Pods, and throws it once a Pod has been stuck for longer than the grace period. */
export function podCauses(client: Client): (workload: Live) => Promise<string | undefined> {
  const stuckSince = new Map<string, number>();
  return async (workload) => {
    const troubles = (await currentPods(client, workload)).flatMap(({ metadata, status }) => {
      const trouble = status?.phase !== 'Failed' && troubleOf(status);
      return trouble ? [{ ...trouble, pod: metadata }] : [];
    });
    const worst = troubles.find(({ state }) => state === 'stuck') ?? troubles[0];
    if (!worst) return undefined;
    const { name, namespace, uid } = worst.pod;
    // What a container has printed may hold a secret.
    const logs = worst.crashed ? ` (see "kubectl logs -n ${namespace} ${name} --previous")` : '';
    const cause = `Pod ${name}: ${worst.message}${logs}`;
    if (worst.state !== 'stuck') return cause;
    const since = stuckSince.get(uid) ?? Date.now();
    stuckSince.set(uid, since);
    if (Date.now() - since > graceMs) throw new Error(cause);
    return cause;
  };
}
