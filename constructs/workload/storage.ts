import type { Construct } from 'constructs';
import type { PodSpec, Volume } from 'kubernetes-types/core/v1.js';
import { keepAnnotation } from '../../src/kube/marks.js';
import { PersistentVolumeClaim, StatefulSet } from '../../src/kube/built-in.js';
import type { Frozen } from '../../src/util/frozen.js';
import { Manifest } from '../manifest.js';
import { podTemplate, type PodSettings } from './pod-settings.js';
import type { Problem } from './problems.js';
import { imageOf, type ContainerProps, type Labels, type WorkloadNames } from './workload.js';

/** Where a server keeps its data. */
export interface StorageProps {
  /** It can grow but not shrink. @default - 10Gi for Prometheus, else 1Gi */
  readonly size?: string | number;
  /** @default - the cluster's default class */
  readonly storageClass?: string;
  /** Whether a controller leaves the volume when the workload goes. @default true */
  readonly retain?: boolean;
  /** No volume: the data is lost whenever the Pod is replaced. @default false */
  readonly ephemeral?: boolean;
  /** For a controller: the live Pod spec of an ephemeral server, so that a new release does not restart it. @default - none */
  readonly running?: Frozen<PodSpec>;
}

export function storageProblems(prefix: string, storage: StorageProps = {}): Problem[] {
  const field = storage.size ? 'size' : storage.storageClass && 'storageClass';
  if (!storage.ephemeral || !field) return [];
  return [
    { path: `${prefix}storage.${field}`, message: 'is set beside ephemeral: true; remove one of them' },
  ];
}

/** The image of a server. An ephemeral one stays on the default of an earlier release, as a restart would empty it. */
export function serverImage(
  props: ContainerProps & { readonly storage?: StorageProps },
  { image, tag, earlierTags }: { image: string; tag: string; earlierTags: readonly string[] },
): string {
  const running = props.storage?.running?.containers[0]?.image;
  const earlier = earlierTags.map((tag) => imageOf(props, { image, tag }));
  return earlier.find((each) => each === running) ?? imageOf(props, { image, tag });
}

interface VolumeProps {
  readonly names: WorkloadNames;
  readonly storage?: StorageProps;
  /** @default '1Gi' */
  readonly defaultSize?: string;
}

/** The Pod's volume `data`, and its claim: a separate object, because a claim template cannot grow. */
export function addDataVolume(scope: Construct, props: VolumeProps): Volume {
  const { names, storage = {}, defaultSize = '1Gi' } = props;
  if (storage.ephemeral) return { name: 'data', emptyDir: {} };
  new Manifest(scope, 'claim', PersistentVolumeClaim, {
    metadata: {
      name: names.claim,
      labels: names.labels,
      annotations: { [keepAnnotation]: String(storage.retain ?? true) },
    },
    spec: {
      accessModes: ['ReadWriteOnce'],
      storageClassName: storage.storageClass || undefined,
      resources: { requests: { storage: String(storage.size || defaultSize) } },
    },
  });
  return { name: 'data', persistentVolumeClaim: { claimName: names.claim } };
}

interface StatefulProps extends VolumeProps {
  readonly annotations?: Labels;
  readonly settings: PodSettings;
  /** It gains the volume `data`. */
  readonly pod: PodSpec;
}

/** A StatefulSet of one Pod, and its claim. */
export function addStatefulWorkload(scope: Construct, props: StatefulProps): void {
  const { names, annotations, settings, pod } = props;
  const { labels, selector } = names;
  const data = addDataVolume(scope, props);
  // Only a restore reads them, so new credentials need not restart the server.
  const credentials = pod.volumes
    ?.map(({ name }) => name)
    .filter((name) => /^(backup|restore|restic)-secret$/.test(name));
  new Manifest(scope, 'workload', StatefulSet, {
    metadata: {
      name: names.workload,
      labels,
      annotations: credentials?.length ? { 'opkit.dev/roll-ignore': credentials.join() } : undefined,
    },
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
