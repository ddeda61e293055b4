import type { ApiObjectMetadata } from 'cdk8s';
import { Construct } from 'constructs';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1.js';
import {
  Elasticsearch,
  ElasticsearchSpecNodeSetsVolumeClaimTemplatesSpecResourcesRequests as Amount,
  ElasticsearchSpecVolumeClaimDeletePolicy,
  type ElasticsearchProps,
  type ElasticsearchSpec,
  type ElasticsearchSpecNodeSets,
} from '../imports/elasticsearch.k8s.elastic.co.js';
import { lossless } from './lossless.js';

export interface ElasticsearchNodeSet {
  readonly name: string;
  /** @default 1 */
  readonly count?: number;
  /**
   * Settings for elasticsearch.yml, such as `node.roles`.
   * @default - none
   */
  readonly config?: Readonly<Record<string, unknown>>;
  /**
   * What ECK merges into its own Pod. The main container is the one named `elasticsearch`.
   * @default - ECK's Pod, with 2Gi of memory
   */
  readonly podTemplate?: PodTemplateSpec;
  /**
   * Each node's data volume.
   * @default - ECK's: 1Gi of the default StorageClass
   */
  readonly storage?: { readonly size: string | number; readonly className?: string };
}

/** The rest of ECK's spec (`http`, `image`, `secureSettings` and so on) passes through as it is. */
export interface ElasticsearchClusterProps extends Omit<
  ElasticsearchSpec,
  'nodeSets' | 'volumeClaimDeletePolicy'
> {
  /** ECK names the volumes after it, so it is never derived from the construct's path. */
  readonly name: string;
  /** @default - the chart's namespace and labels */
  readonly metadata?: Omit<ApiObjectMetadata, 'name'>;
  readonly nodeSets: readonly ElasticsearchNodeSet[];
  /** @default 'DeleteOnScaledownOnly', which keeps the volumes of a deleted cluster; ECK's own default does not */
  readonly volumeClaimDeletePolicy?: `${ElasticsearchSpecVolumeClaimDeletePolicy}`;
}

/** An ECK Elasticsearch with a typed `podTemplate`. */
export class ElasticsearchCluster extends Construct {
  /** The name of the Service that ECK makes for HTTP, on port 9200. */
  readonly serviceName: string;

  constructor(scope: Construct, id: string, props: ElasticsearchClusterProps) {
    super(scope, id);
    const { name, metadata, nodeSets, volumeClaimDeletePolicy, ...spec } = props;
    const names = nodeSets.map((nodeSet) => nodeSet.name);
    const repeated = names.find((each, index) => names.indexOf(each) !== index);
    if (names.length === 0) throw new Error(`Elasticsearch ${name}: nodeSets is empty; give at least one`);
    if (repeated) throw new Error(`Elasticsearch ${name}: two nodeSets are named ${repeated}; rename one`);

    // `config` and `podTemplate` are free-form, so a null in them is a value.
    const Resource = lossless<ElasticsearchProps>(Elasticsearch, ['spec']);
    new Resource(this, 'Resource', {
      metadata: { ...metadata, name },
      spec: {
        ...spec,
        nodeSets: nodeSets.map(toNodeSet),
        volumeClaimDeletePolicy:
          (volumeClaimDeletePolicy as ElasticsearchSpecVolumeClaimDeletePolicy | undefined) ??
          ElasticsearchSpecVolumeClaimDeletePolicy.DELETE_ON_SCALEDOWN_ONLY,
      },
    });
    this.serviceName = `${name}-es-http`;
  }
}

function toNodeSet({ count = 1, storage, ...rest }: ElasticsearchNodeSet): ElasticsearchSpecNodeSets {
  const claim = storage && {
    // ECK mounts the claim of just this name at the data path.
    metadata: { name: 'elasticsearch-data' },
    spec: {
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: Amount.fromString(String(storage.size)) } },
      storageClassName: storage.className,
    },
  };
  return { ...rest, count, volumeClaimTemplates: claim && [claim] };
}
