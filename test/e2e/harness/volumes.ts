import { mkdirSync, rmSync } from 'node:fs';
import { connect } from '../../../src/client/client.js';
import { isApiError } from '../../../src/client/errors.js';
import { PersistentVolume, PersistentVolumeClaim, StorageClass } from '../../../src/kube/built-in.js';
import { parseQuantity } from '../../../src/kube/quantity.js';
import { output, root } from './programs.js';

const provisioner = 'opkit.dev/local';
const classes = ['standard', 'sized'];

/**
 * The sealed node's StorageClasses. A volume is made when a Pod needs it, can grow, and is deleted with its claim. In
 * `standard`, the default, it is a folder whose size is only a number. In `sized` it is a tmpfs, which does fill up.
 * Gives the function that stops it.
 */
export async function provisionVolumes(kubeconfig: string, state: string) {
  const client = connect({ kubeconfig });
  const volumes = client.resource(PersistentVolume);
  for (const name of classes) {
    await client.resource(StorageClass).apply({
      metadata: {
        name,
        annotations: { 'storageclass.kubernetes.io/is-default-class': String(name === 'standard') },
      },
      provisioner,
      allowVolumeExpansion: true,
      volumeBindingMode: 'WaitForFirstConsumer',
    });
  }
  const inNode = (script: string, ...args: string[]) =>
    output(`${root}test/e2e/harness/node.sh`, ['mounts', 'flock', '/run', 'sh', '-c', script, ...args]);
  const sizeTmpfs = `if mountpoint -q "$0"; then mount -o "remount,size=$1" "$0"; else mount -t tmpfs -o "size=$1" volume "$0"; fi`;

  async function provide({
    metadata: { name, namespace, uid, annotations, deletionTimestamp },
    spec,
    status,
  }: any) {
    const node = annotations?.['volume.kubernetes.io/selected-node'];
    const capacity = spec.resources.requests;
    const { storageClassName } = spec;
    if (!classes.includes(storageClassName) || deletionTimestamp) return;
    const path = `/var/lib/volumes/pvc-${uid}`;
    const enforceSize = async () =>
      storageClassName === 'sized' && inNode(sizeTmpfs, path, String(parseQuantity(capacity.storage)));
    if (node && !spec.volumeName) {
      mkdirSync(`${state}/lib/volumes/pvc-${uid}`, { recursive: true });
      await enforceSize();
      const here = { key: 'kubernetes.io/hostname', operator: 'In', values: [node] };
      await volumes.apply({
        metadata: { name: `pvc-${uid}`, annotations: { 'pv.kubernetes.io/provisioned-by': provisioner } },
        spec: {
          capacity,
          accessModes: spec.accessModes,
          storageClassName,
          persistentVolumeReclaimPolicy: 'Delete',
          claimRef: { name, namespace, uid },
          local: { path },
          nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [here] }] } },
        },
      });
    } else if (status.phase === 'Bound' && status.capacity.storage !== capacity.storage) {
      await enforceSize();
      await volumes.patch(spec.volumeName, { merge: { spec: { capacity } } });
      const claims = client.resource(PersistentVolumeClaim, namespace);
      await claims.patch(name, { merge: { status: { capacity } } }, { subresource: 'status' });
    }
  }

  async function reclaim({ metadata: { name }, spec, status }: any) {
    const { storageClassName, persistentVolumeReclaimPolicy: policy } = spec;
    if (status.phase !== 'Released' || !classes.includes(storageClassName) || policy !== 'Delete') return;
    // Removing the folder from outside the node also unmounts what the node has on it.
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
