// Handles on ECK's kinds. The types hold the fields that sizing reads; objects keep all their others.
import { externalKind, type Frozen, type Rollout, type Stored } from 'cdk8s-operator-kit';
import type { PersistentVolumeClaim, PodTemplateSpec } from 'kubernetes-types/core/v1.js';
import { shorten } from './denial.js';

/** ECK puts this on a cluster's Pods and claims. */
export const clusterLabel = 'elasticsearch.k8s.elastic.co/cluster-name';
/** The claim template that ECK mounts at the data path. */
export const dataVolume = 'elasticsearch-data';

type Amounts = Partial<Record<'cpu' | 'memory', string | number>>;

export interface NodeSet {
  name: string;
  count?: number;
  config?: Record<string, unknown>;
  podTemplate?: PodTemplateSpec;
  /** Since ECK 3.5. It overrides `podTemplate`. */
  resources?: { requests?: Amounts; limits?: Amounts };
  volumeClaimTemplates?: PersistentVolumeClaim[];
}

export interface ElasticsearchBody {
  spec?: {
    version: string;
    nodeSets: NodeSet[];
    volumeClaimDeletePolicy?: 'DeleteOnScaledownOnly' | 'DeleteOnScaledownAndClusterDeletion';
  };
  status?: {
    /** `phase` and `health` describe this generation, which may be an old one. */
    observedGeneration?: number;
    phase?: 'Ready' | 'ApplyingChanges' | 'MigratingData' | 'Stalled' | 'Invalid';
    health?: 'green' | 'yellow' | 'red' | 'unknown';
    availableNodes?: number;
    /** The lowest version that a node runs. */
    version?: string;
    conditions?: { type: string; status: string; message?: string }[];
  };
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
  const condition = currentStatus(cluster)?.conditions?.find(({ type }) => type === 'ReconciliationComplete');
  return condition?.status === 'False' && condition.message ? shorten(condition.message) : undefined;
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

export interface AutoscalerBody {
  spec?: { elasticsearchRef: { name?: string }; policies: { name?: string; roles?: string[] }[] };
}

/** ECK's ElasticsearchAutoscaler, which `resizeElasticsearch` must not fight. */
export const ElasticsearchAutoscaler = externalKind<AutoscalerBody>({
  group: 'autoscaling.k8s.elastic.co',
  version: 'v1alpha1',
  kind: 'ElasticsearchAutoscaler',
  plural: 'elasticsearchautoscalers',
});

/** The names of the Pods that ECK makes for a nodeSet. */
export function podNames(cluster: string, { name, count = 0 }: Frozen<NodeSet>): string[] {
  return Array.from({ length: count }, (_, ordinal) => `${cluster}-es-${name}-${ordinal}`);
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
