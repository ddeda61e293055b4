import { ignoring } from '../client/errors.js';
import { PersistentVolumeClaim, StorageClass } from '../kube/built-in.js';
import { resourceName, type Kind, type Live } from '../kube/kind.js';
import { diagnose, type Diagnosis } from '../kube/rollout.js';
import { dig } from '../util/json.js';
import type { Writer } from './writer.js';

/** `rolloutOf`, but a claim that only waits for a Pod to use it is ready. That takes a look at its class. */
export async function readinessOf(
  kind: Kind,
  live: Live,
  reader: Pick<Writer, 'find'>,
  signal?: AbortSignal,
): Promise<Diagnosis> {
  const rollout = diagnose(kind, live);
  if (rollout.state !== 'progressing' || resourceName(kind) !== resourceName(PersistentVolumeClaim))
    return rollout;
  const { deletionTimestamp, annotations } = live.metadata;
  const name = dig(live, 'spec', 'storageClassName') as string | undefined;
  const underWay = annotations?.['volume.kubernetes.io/selected-node'] ?? dig(live, 'spec', 'volumeName');
  if (!name || deletionTimestamp || underWay) return rollout;
  // An account that is confined to namespaces cannot tell.
  const storageClass = await reader
    .find({ kind: StorageClass, metadata: { name } }, signal)
    .catch(ignoring('Forbidden'));
  return dig(storageClass, 'volumeBindingMode') === 'WaitForFirstConsumer' ? { state: 'ready' } : rollout;
}
