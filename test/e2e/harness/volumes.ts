import { mkdirSync, rmSync } from 'node:fs';
import { connect } from '../../../src/client/client.js';
import { isApiError } from '../../../src/client/errors.js';
import { PersistentVolume, PersistentVolumeClaim, StorageClass } from '../../../src/kube/built-in.js';

const provisioner = 'opkit.dev/local';

/**
 * The sealed node's default StorageClass. A volume is a folder, made when a Pod needs it and deleted with its
 * claim. It can grow, but its size is only a number. Gives the function that stops it.
 */
export async function provisionVolumes(kubeconfig: string, state: string) {
  const client = connect({ kubeconfig });
  const volumes = client.resource(PersistentVolume);
  await client.resource(StorageClass).apply({
    metadata: { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner,
    allowVolumeExpansion: true,
    volumeBindingMode: 'WaitForFirstConsumer',
  });

  async function provide({
    metadata: { name, namespace, uid, annotations, deletionTimestamp },
    spec,
    status,
  }: any) {
    const node = annotations?.['volume.kubernetes.io/selected-node'];
    const capacity = spec.resources.requests;
    if (spec.storageClassName !== 'standard' || deletionTimestamp) return;
    if (node && !spec.volumeName) {
      mkdirSync(`${state}/lib/volumes/pvc-${uid}`, { recursive: true });
      const here = { key: 'kubernetes.io/hostname', operator: 'In', values: [node] };
      await volumes.apply({
        metadata: { name: `pvc-${uid}`, annotations: { 'pv.kubernetes.io/provisioned-by': provisioner } },
        spec: {
          capacity,
          accessModes: spec.accessModes,
          storageClassName: 'standard',
          persistentVolumeReclaimPolicy: 'Delete',
          claimRef: { name, namespace, uid },
          local: { path: `/var/lib/volumes/pvc-${uid}` },
          nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [here] }] } },
        },
      });
    } else if (status.phase === 'Bound' && status.capacity.storage !== capacity.storage) {
      await volumes.patch(spec.volumeName, { merge: { spec: { capacity } } });
      const claims = client.resource(PersistentVolumeClaim, namespace);
      await claims.patch(name, { merge: { status: { capacity } } }, { subresource: 'status' });
    }
  }

  async function reclaim({ metadata: { name }, spec, status }: any) {
    const { storageClassName, persistentVolumeReclaimPolicy: policy } = spec;
    if (status.phase !== 'Released' || storageClassName !== 'standard' || policy !== 'Delete') return;
    rmSync(`${state}/lib/volumes/${name}`, { recursive: true, force: true });
    await volumes.delete(name);
  }

  const report = (error: unknown) =>
    isApiError(error, 'NotFound') || console.error('Volume provisioner:', error);
  for (const [kind, act] of [
    [PersistentVolumeClaim, provide],
    [PersistentVolume, reclaim],
  ] as const) {
    const handle = (object: unknown) => void act(object).catch(report);
    client.informer(kind).on({ add: handle, update: handle });
  }
  return () => client.close();
}
