import type { Cluster } from './eck.js';
import { MyCustomResource1, type Resource } from './kind.js';

/**
 * Says which other resource has the better claim to one of `nodeSets`, if any has. The one that already sizes a
 * nodeSet keeps it; otherwise the oldest gets it. Every resource reaches the same answer, so two never fight.
 * @param others The other resources whose `elasticsearchRef` names this cluster.
 */
export function rivalProblem(
  self: Resource,
  others: readonly Resource[],
  cluster: Cluster,
  nodeSets: readonly string[],
): string | undefined {
  const { name, ownerReferences } = cluster.metadata;
  const owner = ownerReferences?.find(
    ({ apiVersion, kind }) =>
      kind === MyCustomResource1.kind && apiVersion.startsWith(`${MyCustomResource1.group}/`),
  );
  if (owner) return `Elasticsearch ${name} belongs to ${owner.kind} ${owner.name}; set the size there`;

  for (const nodeSet of nodeSets) {
    const rank = ({ metadata, status }: Resource): string => {
      const holds = status?.sized?.name === name && status.sized.nodeSets.includes(nodeSet);
      return `${holds ? 0 : 1} ${metadata.creationTimestamp} ${metadata.name}`;
    };
    const [rival] = others
      .filter((other) => other.spec.elasticsearchRef?.nodeSets?.includes(nodeSet) ?? true)
      .filter((other) => rank(other) < rank(self))
      .sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
    if (rival) {
      return (
        `nodeSet ${nodeSet} of Elasticsearch ${name} is taken by ${rival.kind} ${rival.metadata.name}; ` +
        'delete one of the two, or give them different spec.elasticsearchRef.nodeSets'
      );
    }
  }
  return undefined;
}
