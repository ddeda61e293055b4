// The volumes outlive the cluster, so a new cluster may find an old one's data.
import {
  TerminalError,
  type Frozen,
  type PersistentVolumeClaim,
  type StatefulSet,
  type Stored,
} from 'cdk8s-operator-kit';
import {
  claimTemplates,
  clusterLabel,
  podStem,
  splitOrdinal,
  type Cluster,
  type ClusterSpec,
} from './eck.js';
import { recordedVersion } from './version.js';

export type Claim = Frozen<Stored<typeof PersistentVolumeClaim>>;
type NodeGroup = Frozen<Stored<typeof StatefulSet>>;

const maxNamed = 6;
const clusterUuid = 'elasticsearch.k8s.elastic.co/cluster-uuid';

/**
 * Refuses a spec for which ECK would delete claims and not first move their data. It deletes each claim with the
 * cluster's label that is covered neither by the spec nor by an existing StatefulSet.
 */
export function guardClaims(
  name: string,
  spec: ClusterSpec,
  live: Cluster | undefined,
  claims: readonly Claim[],
  statefulSets: readonly NodeGroup[],
): void {
  const wanted = coverage(name, spec);
  // A claim that the live spec leaves out already is one that ECK has been told to remove.
  const before = live?.spec && coverage(name, live.spec);
  const lost = claims
    .filter(({ metadata }) => !wanted(metadata.name) && (before?.(metadata.name) ?? true))
    .filter((claim) => !live || !isDrainedFirst(claim, live, statefulSets))
    .map(({ metadata }) => metadata.name);
  if (lost.length === 0) return;

  const more = lost.length > maxNamed ? ` and ${lost.length - maxNamed} more` : '';
  throw new TerminalError(
    'VolumesAtRisk',
    `ECK cannot move the data in PersistentVolumeClaims ${lost.slice(0, maxNamed).join(', ')}${more}, which spec.nodeSets does not cover, and would delete them. ` +
      `Start with the nodeSets that it had (${formerNodeSets(name, claims)}) and change them once the cluster is Ready. ` +
      `To go on without that data, set the claims aside by removing their label ${clusterLabel}`,
  );
}

/** Whether ECK would move the data off `claim` before it deletes it. */
function isDrainedFirst(
  claim: Claim,
  { metadata, status }: Cluster,
  statefulSets: readonly NodeGroup[],
): boolean {
  // ECK deletes a StatefulSet to grow its volumes, and restores it before it looks at any claim.
  if (statefulSets.length === 0)
    return status?.phase === 'Ready' || (!!status?.version && status.phase !== 'Invalid');
  // Until the nodes have formed a cluster on kept data, new nodes would form an empty one.
  const formed = !!metadata.annotations?.[clusterUuid] || (status?.health ?? 'unknown') !== 'unknown';
  if (!formed && recordedVersion(claim)) return false;
  const { stem, ordinal } = splitOrdinal(claim.metadata.name);
  return statefulSets.some(
    ({ metadata: set, spec }) =>
      !set.deletionTimestamp &&
      // One that is left of a deleted cluster is about to be garbage collected.
      !set.ownerReferences?.some(({ controller, uid }) => controller && uid !== metadata.uid) &&
      stem.endsWith(`-${set.name}-`) &&
      ordinal < (spec?.replicas ?? 1),
  );
}

/** Tells whether `spec` has a claim of some name. */
function coverage(cluster: string, spec: ClusterSpec): (claim: string) => boolean {
  const counts = new Map<string, number>();
  for (const nodeSet of spec.nodeSets) {
    for (const { metadata } of claimTemplates(nodeSet)) {
      const stem = `${metadata?.name}-${podStem(cluster, nodeSet)}`;
      counts.set(stem, Math.max(counts.get(stem) ?? 0, nodeSet.count ?? 0));
    }
  }
  return (claim) => {
    const { stem, ordinal } = splitOrdinal(claim);
    return ordinal < (counts.get(stem) ?? 0);
  };
}

function formerNodeSets(cluster: string, claims: readonly Claim[]): string {
  const counts = new Map<string, number>();
  for (const { metadata } of claims) {
    const [, nodeSet, ordinal] = new RegExp(`-${cluster}-es-(.+)-([0-9]+)$`).exec(metadata.name) ?? [];
    if (nodeSet) counts.set(nodeSet, Math.max(counts.get(nodeSet) ?? 0, Number(ordinal) + 1));
  }
  return [...counts].map(([nodeSet, count]) => `${nodeSet} with count ${count}`).join(', ');
}
