import { isDeepStrictEqual } from 'node:util';
import { collectionPath, objectPath } from '../src/client/paths.js';
import { allow, type Api } from '../src/control-plane/fixtures.js';
import { timestamp } from '../src/controller/status.js';
import { mergePatched } from '../src/converge/offline.js';
import * as builtIn from '../src/kube/built-in.js';
import type { Kind, StoredObject } from '../src/kube/kind.js';
import { rolloutOf } from '../src/kube/rollout.js';
import { editable } from '../src/util/frozen.js';

type Workload = StoredObject & {
  readonly spec: { readonly replicas?: number; readonly completions?: number };
  readonly status?: { readonly startTime?: string };
};

function replicated({ metadata, spec: { replicas = 1 } }: Workload): object {
  const counts = { replicas, readyReplicas: replicas, availableReplicas: replicas };
  return { observedGeneration: metadata.generation, ...counts, conditions: null };
}

function rolledOut(workload: Workload): object {
  return { ...replicated(workload), updatedReplicas: workload.spec.replicas ?? 1 };
}

function holding(...types: string[]): object[] {
  return types.map((type) => ({ type, status: 'True', lastTransitionTime: timestamp() }));
}

const finished = new Map<Kind, (workload: Workload) => object>([
  [builtIn.Deployment, rolledOut],
  [builtIn.StatefulSet, rolledOut],
  [builtIn.ReplicaSet, replicated],
  // With no node, it has no Pod to wait for.
  [builtIn.DaemonSet, ({ metadata }) => ({ observedGeneration: metadata.generation })],
  [
    builtIn.Job,
    ({ spec, status }) => ({
      succeeded: spec.completions ?? 1,
      startTime: status?.startTime ?? timestamp(),
      completionTime: timestamp(),
      conditions: holding('SuccessCriteriaMet', 'Complete'),
    }),
  ],
  [builtIn.Pod, () => ({ phase: 'Running', conditions: holding('Ready') })],
  [builtIn.PersistentVolumeClaim, () => ({ phase: 'Bound' })],
  [builtIn.Service, () => ({ loadBalancer: { ingress: [{ ip: '127.0.0.1' }] } })],
]);

/**
 * Gives the workloads, volume claims and load balancers that are now in `namespace`, or without one anywhere,
 * the status that they would have once rolled out. Nothing else does, as no kubelet runs.
 */
export async function markReady(plane: Api, namespace?: string): Promise<void> {
  await Promise.all(
    [...finished.keys()].map(async (kind) => {
      const { items } = await plane.request<{ items: StoredObject[] }>(
        'GET',
        collectionPath(kind, namespace),
      );
      for (const item of items)
        await finish(plane, { ...item, apiVersion: kind.apiVersion, kind: kind.kind });
    }),
  );
}

/** The merge patch to the status of `object` that makes it ready. Undefined if it needs none. */
function readyStatus(object: StoredObject): object | undefined {
  for (const [kind, statusOf] of finished) {
    if (kind.kind !== object.kind || kind.apiVersion !== object.apiVersion) continue;
    const { state } = rolloutOf(kind, object);
    // A Job or a Pod that has failed stays so.
    const isFinal = state === 'ready' || (state === 'stuck' && ['Job', 'Pod'].includes(kind.kind));
    if (!isFinal && !object.metadata.deletionTimestamp) return statusOf(object as Workload);
  }
  return undefined;
}

/** `object` as `markReady` would leave it. Undefined if that is as it is. */
export function asReady(object: StoredObject): StoredObject | undefined {
  const status = readyStatus(object);
  const ready = status && (editable(mergePatched(object, { status })) as StoredObject);
  return isDeepStrictEqual(ready, object) ? undefined : ready;
}

/** `markReady` for one object, of any kind. Says whether the object has changed since it was read. */
export async function finish(plane: Api, object: StoredObject): Promise<boolean> {
  const status = readyStatus(object);
  const kind = [...finished.keys()].find((each) => each.kind === object.kind);
  if (!status || !kind) return false;
  const { name, namespace, resourceVersion } = object.metadata;
  const path = objectPath(kind, namespace, name);
  const written = await plane
    .request<StoredObject>('PATCH', `${path}/status`, { metadata: { resourceVersion }, status })
    .catch(allow(404, 409));
  const latest = written ?? (await plane.request<StoredObject>('GET', path).catch(allow(404)));
  if (latest && !written) await finish(plane, latest);
  return latest?.metadata.resourceVersion !== resourceVersion;
}
