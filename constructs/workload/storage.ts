import type { Construct } from 'constructs';
import type { PodSpec, Volume } from 'kubernetes-types/core/v1.js';
import { keepAnnotation } from '../../src/kube/marks.js';
import { PersistentVolumeClaim, StatefulSet } from '../../src/kube/built-in.js';
import { Manifest } from '../manifest.js';
import { podTemplate, type PodSettings } from './pod-settings.js';
import type { Labels, WorkloadNames } from './workload.js';

/** Where a workload keeps its data. */
export interface StorageProps {
  /** It can grow but not shrink. @default - no volume: the data goes with the Pod */
  readonly size?: string | number;
  /** @default - the cluster's default class */
  readonly storageClass?: string;
  /** Whether a controller leaves the volume when the workload goes. @default true */
  readonly retain?: boolean;
}

interface StatefulProps {
  readonly names: WorkloadNames;
  readonly storage?: StorageProps;
  readonly annotations?: Labels;
  readonly settings: PodSettings;
  /** It gains the volume `data`. */
  readonly pod: PodSpec;
}

/** A StatefulSet of one Pod, and its claim: a separate object, because a claim template cannot grow. */
export function addStatefulWorkload(scope: Construct, props: StatefulProps): void {
  const { names, storage = {}, annotations, settings, pod } = props;
  const { labels, selector } = names;
  let data: Volume = { name: 'data', emptyDir: {} };
  if (storage.size) {
    data = { name: 'data', persistentVolumeClaim: { claimName: names.claim } };
    new Manifest(scope, 'claim', PersistentVolumeClaim, {
      metadata: {
        name: names.claim,
        labels,
        annotations: { [keepAnnotation]: String(storage.retain ?? true) },
      },
      spec: {
        accessModes: ['ReadWriteOnce'],
        storageClassName: storage.storageClass || undefined,
        resources: { requests: { storage: String(storage.size) } },
      },
    });
  }
  new Manifest(scope, 'workload', StatefulSet, {
    metadata: { name: names.workload, labels },
    spec: {
      replicas: 1,
      serviceName: names.service,
      // Under OrderedReady, a Pod that never becomes ready is not replaced even by a mended template.
      podManagementPolicy: 'Parallel',
      selector: { matchLabels: selector },
      template: podTemplate(settings, {
        metadata: { labels, annotations },
        spec: { ...pod, volumes: [data, ...(pod.volumes ?? [])] },
      }),
    },
  });
}
