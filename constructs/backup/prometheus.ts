import type { Construct } from 'constructs';
import { restrictedPod } from '../workload/pod-security.js';
import type { PodSettings } from '../workload/pod-settings.js';
import type { Problem } from '../workload/problems.js';
import { storageProblems, type StorageProps } from '../workload/storage.js';
import { workloadNames, type IdentityProps } from '../workload/workload.js';
import { dataProblems, type BackupProps, type DataProps } from './props.js';
import { addBackup } from './restic.js';

export function prometheusDataProblems(props: DataProps & { readonly storage?: StorageProps }): Problem[] {
  return [...storageProblems('prometheus.', props.storage), ...dataProblems('prometheus.', props)];
}

/** Reads the volume beside the running server, as its own snapshots would need the admin API. */
export function addPrometheusBackup(
  scope: Construct,
  props: BackupProps,
  identity: IdentityProps,
  settings: PodSettings,
): void {
  const { claim, selector } = workloadNames('prometheus', identity);
  // A ReadWriteOnce volume can be mounted twice only on one node.
  const beside = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: selector } };
  addBackup(scope, props, {
    program: 'prometheus',
    identity,
    settings: {
      ...settings,
      affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [beside] } },
    },
    pod: {
      securityContext: restrictedPod(65534),
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: claim } }],
    },
  });
}
