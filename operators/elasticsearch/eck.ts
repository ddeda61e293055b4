// Descriptors of ECK's kinds. Their types are generated from its CRDs, and narrowed where those say less than is known.
import { externalKind, type Frozen, type Rollout, type Stored } from 'cdk8s-operator-kit';
import type { PersistentVolumeClaim, PodTemplateSpec } from 'kubernetes-types/core/v1.js';
import type * as crd from '../../imports/eck-types.js';
import { shorten } from './denial.js';

/** ECK puts this on a cluster's Pods and claims. */
export const clusterLabel = 'elasticsearch.k8s.elastic.co/cluster-name';
/** The claim template that ECK mounts at the data path. */
export const dataVolume = 'elasticsearch-data';

/** `T`, with the fields of `Narrower` in place of its own. */
type With<T, Narrower> = Omit<NonNullable<T>, keyof Narrower> & Narrower;
type Spec = NonNullable<crd.Elasticsearch['spec']>;

export type NodeSet = With<
  Spec['nodeSets'][number],
  { podTemplate?: PodTemplateSpec; volumeClaimTemplates?: PersistentVolumeClaim[] }
>;

export interface ElasticsearchBody {
  spec?: With<Spec, { nodeSets: NodeSet[] }>;
  /** `phase` and `health` describe `observedGeneration`, which may be an old one. */
  status?: With<
    crd.Elasticsearch['status'],
    {
      phase?: 'Ready' | 'ApplyingChanges' | 'MigratingData' | 'Stalled' | 'Invalid';
      health?: 'green' | 'yellow' | 'red' | 'unknown';
    }
  >;
}

export type Cluster = Frozen<Stored<typeof Elasticsearch>>;
export type ClusterSpec = Frozen<NonNullable<ElasticsearchBody['spec']>>;

interface Observed {
  readonly metadata: { readonly generation?: number };
  readonly status?: Frozen<ElasticsearchBody['status']>;
}

/** ECK's status, if it describes the latest spec. */
export function currentStatus({ metadata, status }: Observed): Observed['status'] {
  return status?.observedGeneration === metadata.generation ? status : undefined;
}

/** What ECK says that it has yet to do for the latest spec, or cannot do. */
export function unfinished(cluster: Observed): string | undefined {
  const { conditions, inProgressOperations: operations } = currentStatus(cluster) ?? {};
  const condition = conditions?.find(({ type }) => type === 'ReconciliationComplete');
  // The condition says only "Downscale in progress". The reason is with the node.
  const leaving = operations?.downscale?.nodes?.find(({ explanation }) => explanation);
  const delayed = operations?.upgrade?.nodes?.find(({ predicate }) => predicate);
  const causes = [
    leaving && `node ${leaving.name} cannot leave yet: ${leaving.explanation}`,
    delayed && `node ${delayed.name} cannot restart yet: ${delayed.predicate}`,
    condition?.status === 'False' && condition.message,
  ];
  return causes.flatMap((cause) => (cause ? shorten(cause) : [])).join('; ') || undefined;
}

/** Yellow counts as ready: every shard is served, and a one-node cluster with replicas is never green. */
export function clusterRollout(cluster: Observed): Rollout {
  const { phase, health = 'unknown' } = currentStatus(cluster) ?? {};
  if (!phase) return { state: 'progressing', message: 'ECK has not seen the latest change yet' };
  const cause = unfinished(cluster);
  const message = `${cause ? `${cause}; ` : ''}phase is ${phase} and health is ${health}`;
  if (phase === 'Invalid' || phase === 'Stalled')
    return { state: 'stuck', message: `${message}; see its Events` };
  const serving = phase === 'Ready' && (health === 'green' || health === 'yellow');
  return { state: serving ? 'ready' : 'progressing', message };
}

/** ECK's Elasticsearch. As a child, it is ready once ECK reports the latest spec Ready, and green or yellow. */
export const Elasticsearch = externalKind<ElasticsearchBody>({
  group: 'elasticsearch.k8s.elastic.co',
  version: 'v1',
  kind: 'Elasticsearch',
  plural: 'elasticsearches',
  rollout: clusterRollout,
});

type AutoscalerSpec = NonNullable<crd.ElasticsearchAutoscaler['spec']>;

export interface AutoscalerBody extends Omit<crd.ElasticsearchAutoscaler, 'spec'> {
  spec?: With<AutoscalerSpec, { policies: Partial<AutoscalerSpec['policies'][number]>[] }>;
}

/** ECK's ElasticsearchAutoscaler, which `resizeElasticsearch` must not fight. */
export const ElasticsearchAutoscaler = externalKind<AutoscalerBody>({
  group: 'autoscaling.k8s.elastic.co',
  version: 'v1alpha1',
  kind: 'ElasticsearchAutoscaler',
  plural: 'elasticsearchautoscalers',
});

/** The names of the Pods that ECK makes for a nodeSet, less their ordinals. A count can be too large to list them. */
export function podStem(cluster: string, { name }: Frozen<NodeSet>): string {
  return `${cluster}-es-${name}-`;
}

/** The name of a StatefulSet's Pod or claim, in its two parts. Any other has an empty stem. */
export function splitOrdinal(name = ''): { stem: string; ordinal: number } {
  const [, stem = '', ordinal] = /^(.*-)(0|[1-9][0-9]*)$/.exec(name) ?? [];
  return { stem, ordinal: Number(ordinal) };
}

/** The claim templates of a nodeSet's StatefulSet: its own, or else ECK's default. */
export function claimTemplates(nodeSet: Frozen<NodeSet>): Frozen<PersistentVolumeClaim[]> {
  if (nodeSet.volumeClaimTemplates?.length) return nodeSet.volumeClaimTemplates;
  const mounted = nodeSet.podTemplate?.spec?.volumes?.some(({ name }) => name === dataVolume);
  return mounted ? [] : [dataClaim('1Gi')];
}

export function dataClaim(storage: string, storageClassName?: string): PersistentVolumeClaim {
  return {
    metadata: { name: dataVolume },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } }, storageClassName },
  };
}
