// The volumes outlive the cluster, so a new cluster may find an old one's data.
import { TerminalError, type Frozen, type PersistentVolumeClaim, type Stored } from 'cdk8s-operator-kit';
import {
  claimTemplates,
  clusterLabel,
  podStem,
  splitOrdinal,
  type Cluster,
  type ClusterSpec,
} from './eck.js';

export type Claim = Frozen<Stored<typeof PersistentVolumeClaim>>;

const maxNamed = 6;

/**
 * Refuses a spec for which ECK would delete claims and not first move their data. It deletes each claim with the
 * cluster's label that no StatefulSet covers, and it can move data only off a node that runs.
 */
export function guardClaims(
  name: string,
  spec: ClusterSpec,
  live: Cluster | undefined,
  claims: readonly Claim[],
): void {
  const { phase = 'Invalid', version } = live?.status ?? {};
  const started = version ?? phase !== 'Invalid';
  if (started) return;
  const wanted = coverage(name, spec);
  const before = live?.spec && coverage(name, live.spec);
  const lost = claims
    .map(({ metadata }) => metadata.name)
    .filter((claim) => !wanted(claim) && (before?.(claim) ?? true));
  if (lost.length === 0) return;

  const more = lost.length > maxNamed ? ` and ${lost.length - maxNamed} more` : '';
  throw new TerminalError(
    'VolumesAtRisk',
    `ECK would delete the data in PersistentVolumeClaims ${lost.slice(0, maxNamed).join(', ')}${more}, which spec.nodeSets does not cover. ` +
      `To keep it, start with the nodeSets that it had (${formerNodeSets(name, claims)}) and change them once the cluster is Ready. ` +
      `To go on without it, delete those claims, or set them aside by removing their label ${clusterLabel}`,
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
