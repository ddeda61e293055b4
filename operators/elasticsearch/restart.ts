import { isDeepStrictEqual } from 'node:util';
import type { Frozen } from 'cdk8s-operator-kit';
import type { ClusterSpec, NodeSet } from './eck.js';
import { containerFootprint, containersOf, thousandths } from './footprint.js';

type Nodes = readonly [ClusterSpec, Frozen<NodeSet>];

/** Whether ECK replaces a nodeSet's Pods to get from `before` to `after`. */
export function restartsNodes(before: Nodes, after: Nodes): boolean {
  return !isDeepStrictEqual(podInputs(before), podInputs(after));
}

function podInputs([cluster, nodeSet]: Nodes): unknown {
  const { version, image, monitoring, secureSettings, http, transport, remoteClusterServer } = cluster;
  const { containers, initContainers = [] } = containersOf(cluster, nodeSet);
  const typed = normalized({
    cluster: {
      version,
      image,
      monitoring,
      secureSettings,
      noTls: http?.tls?.selfSignedCertificate?.disabled,
      transportTrust: transport?.tls?.certificateAuthorities,
      transportCertificates: transport?.tls?.selfSignedCertificates,
      servesRemotes: remoteClusterServer?.enabled,
    },
    podTemplate: nodeSet.podTemplate,
    sizes: [...containers, ...initContainers].map((each) => containerFootprint(each, [])),
  });
  // ECK keeps a `false` or a 0 in config, and an empty zoneAwareness turns that on.
  return [typed, nodeSet.config, !!nodeSet.zoneAwareness, normalized(nodeSet.zoneAwareness)];
}

/** ECK rewrites the spec through its Go types, which adds and drops zero values and respells quantities. */
function normalized(value: unknown): unknown {
  if (typeof value === 'string' || typeof value === 'number')
    return (thousandths(value) ?? value) || undefined;
  if (typeof value !== 'object' || value === null) return value || undefined;
  const entries = Object.entries(value)
    .map(([key, each]) => [key, normalized(each)])
    .filter(([, each]) => each !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
