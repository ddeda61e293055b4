import { editable, TerminalError, type Frozen, type Stored } from 'cdk8s-operator-kit';
import { shortest } from '../shared/quantity.js';
import type { Autoscaler } from './autoscaling.js';
import {
  claimTemplates,
  dataClaim,
  type Cluster,
  type ClusterSpec,
  type Elasticsearch,
  type NodeSet,
} from './eck.js';
import { eckFields } from './eck-fields.js';
import type { Resource } from './kind.js';
import { nameProblem } from './names.js';
import { setting } from './settings.js';
import { resizeElasticsearch } from './sizing.js';

type NodeSetSpec = NonNullable<Resource['spec']['nodeSets']>[number];

/** The spec of the Elasticsearch of a resource that has no `elasticsearchRef`. `live` is that cluster, if it exists. */
export function ownClusterSpec(
  self: Resource,
  version: string,
  live: Cluster | undefined,
  autoscalers: readonly Autoscaler[],
): ClusterSpec {
  const { metadata, spec } = self;
  const wanted = spec.nodeSets ?? [{ name: 'default', count: 1 }];
  const problem = nameProblem(metadata.name, wanted);
  if (problem) throw new TerminalError(problem.reason, problem.message);

  const fixed = fixedNodeSets(self, live);
  const body = editable({
    ...Object.fromEntries(Object.entries(spec).filter(([field]) => field in eckFields)),
    version,
    nodeSets: wanted.map((nodeSet) => toNodeSet(nodeSet, spec.allowMmap, fixed.includes(nodeSet.name))),
    // ECK's own default deletes the volumes with the cluster.
    volumeClaimDeletePolicy: spec.volumeClaimDeletePolicy ?? 'DeleteOnScaledownOnly',
  });
  const draft = { metadata: { name: metadata.name, namespace: metadata.namespace }, spec: body };
  for (const {
    name,
    cpu = spec.elastic_configuration.cpu,
    memory = spec.elastic_configuration.memory,
  } of wanted) {
    const size = { cpu: shortest(cpu), memory: shortest(memory), nodeSets: [name] };
    const refusal = resizeElasticsearch(draft as Stored<typeof Elasticsearch>, size, autoscalers);
    if (refusal) throw new TerminalError(refusal.reason, refusal.message);
  }
  return body;
}

function toNodeSet(nodeSet: NodeSetSpec, allowMmap: boolean | undefined, fixed: boolean): NodeSet {
  const { roles, storage = '1Gi', storageClassName, cpu, memory, ...rest } = nodeSet;
  const given = rest as NodeSet;
  const config = { ...given.config, ...(roles && { 'node.roles': roles }) };
  // With mmap on, Elasticsearch refuses to start on a host whose vm.max_map_count was left at its default.
  const mmap = 'node.store.allow_mmap';
  const result = {
    ...given,
    config: setting(config, mmap) === undefined ? { ...config, [mmap]: allowMmap ?? false } : config,
  };

  const size = shortest(storage);
  const ownTemplates = !!given.volumeClaimTemplates?.length;
  if (fixed && (size !== '1Gi' || storageClassName || ownTemplates))
    throw new TerminalError('VolumeFixed', fixedVolumeAdvice(given.name));
  if (fixed || ownTemplates || claimTemplates(given).length === 0) return result;
  // Even ECK's default is spelled out, as a nodeSet that begins with no template can never be given one.
  return { ...result, volumeClaimTemplates: [dataClaim(size, storageClassName)] };
}

/** The nodeSets of `live` that have a claim template. Status remembers them, in case an edit removes one. */
export function growableNodeSets({ status }: Resource, live: Cluster | undefined): string[] {
  const growable = ({ name, volumeClaimTemplates }: Frozen<NodeSet>): boolean =>
    !!volumeClaimTemplates?.length || !!status?.growable?.includes(name);
  return live?.spec?.nodeSets.filter(growable).map(({ name }) => name) ?? [];
}

/** The nodeSets of `live` that run on ECK's default claim, with no template of their own. */
export function fixedNodeSets(self: Resource, live: Cluster | undefined): string[] {
  const growable = growableNodeSets(self, live);
  return (live?.spec?.nodeSets ?? [])
    .filter((nodeSet) => !growable.includes(nodeSet.name) && claimTemplates(nodeSet).length > 0)
    .map(({ name }) => name);
}

export function fixedVolumeAdvice(nodeSet: string): string {
  return (
    `The 1Gi volumes of nodeSet ${nodeSet} cannot change, as ECK takes no claim template on a nodeSet that began ` +
    'without one; for more room, give it a new name and its storage in spec.nodeSets, and ECK moves the data'
  );
}
