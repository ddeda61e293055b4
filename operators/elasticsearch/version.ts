// Elasticsearch cannot go back a version, and upgrades the data that it starts on. ECK checks this only in a
// webhook that fails open, and not at all when a new cluster finds old volumes.
import {
  TerminalError,
  type Frozen,
  type Handle,
  type PersistentVolumeClaim,
  type Pod,
  type Stored,
} from 'cdk8s-operator-kit';
import { clusterLabel, currentStatus, type Cluster } from './eck.js';
import { defaultVersion, type Resource } from './kind.js';

type Claim = Frozen<Stored<typeof PersistentVolumeClaim>>;
type Pods = readonly Frozen<Stored<typeof Pod>>[];

/** On a claim, because that is all that is left of a deleted resource. */
const versionAnnotation = 'opkit.dev/elasticsearch-version';
const versionLabel = 'elasticsearch.k8s.elastic.co/version';
const allowDowngrade = 'eck.k8s.elastic.co/disable-downgrade-validation';
const versionPattern = /^([0-9]+)\.([0-9]+)\.([0-9]+)(?:-(.+))?$/;
/** For each major version, the oldest release that ECK upgrades to it. */
const oldestUpgradable: Readonly<Record<number, string>> = { 8: '7.17.0', 9: '8.18.0' };

/** The version that a resource's own cluster is to run. Refuses one that its data cannot take. */
export function settleVersion(
  { metadata, spec, status }: Resource,
  live: Cluster | undefined,
  claims: readonly Claim[],
  pods: Pods,
): string {
  const told = live?.spec?.version;
  if (!told && claims.length === 0) return spec.version ?? status?.version ?? defaultVersion;
  if (told && live.metadata.annotations?.[allowDowngrade] === 'true') return spec.version ?? told;

  const ran = newest([live && runningVersion(live, pods), ...claims.map(recordedVersion)]);
  const version = spec.version ?? newest([told, ran]) ?? status?.version;
  const claim = claims.find((each) => recordedVersion(each) === ran) ?? claims[0];
  const data = claim ? `the data in PersistentVolumeClaim ${claim.metadata.name}` : 'the data';
  if (!version) {
    const message = `Nothing records which version wrote ${data}, and a newer one would upgrade it for good; set spec.version to the one that it ran`;
    throw new TerminalError('VersionUnknown', message);
  }
  if (ran && compareVersions(version, ran) < 0) {
    // Earlier releases recorded the version that was asked for, even if it never started.
    const message =
      `Elasticsearch cannot go back from ${ran} to spec.version ${version}, as ${ran} has run on ${data}; use ${ran} or later. ` +
      (told
        ? `If it never ran, annotate Elasticsearch ${metadata.name} with ${allowDowngrade}=true`
        : `If it never ran, correct the claims' annotation ${versionAnnotation}. To start empty and keep the claims, remove their label ${clusterLabel}`);
    throw new TerminalError('Downgrade', message);
  }
  if (told && compareVersions(version, told) < 0) {
    const message = `ECK does not go back from ${told} to spec.version ${version}. No node has been seen ready on ${told}; if none has started, annotate Elasticsearch ${metadata.name} with ${allowDowngrade}=true`;
    throw new TerminalError('Downgrade', message);
  }
  const major = parseInt(version);
  const oldest = oldestUpgradable[major] ?? `${major - 1}.0.0`;
  if (ran && version !== told && compareVersions(ran, oldest) < 0) {
    const message = `spec.version is ${version}, which cannot read ${data}, of ${ran}; start on ${ran}, and upgrade to ${oldest} or later first`;
    throw new TerminalError('VersionMismatch', message);
  }
  return version;
}

export function recordedVersion({ metadata }: Claim): string | undefined {
  return metadata.annotations?.[versionAnnotation];
}

/** Records on each claim the newest version that has run in its cluster. */
export async function recordVersion(
  cluster: Cluster,
  claims: readonly Claim[],
  pods: Pods,
  handle: Handle<typeof PersistentVolumeClaim, 'patch'>,
): Promise<void> {
  const running = runningVersion(cluster, pods);
  if (!running) return;
  // Once every node runs one version, a record of a newer one is known to be wrong.
  const everyNode = currentStatus(cluster)?.phase === 'Ready';
  for (const claim of claims) {
    const version = (!everyNode && newest([running, recordedVersion(claim)])) || running;
    await handle.edit(claim, ({ metadata }) => ((metadata.annotations ??= {})[versionAnnotation] = version));
  }
}

/** The newest version on which a node is ready. Alone, ECK's `status.version` is no proof: a StatefulSet sets it. */
function runningVersion(cluster: Cluster, pods: Pods): string | undefined {
  const ready = pods.filter(({ status }) =>
    status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True'),
  );
  return newest([
    ...ready.map(({ metadata }) => metadata.labels?.[versionLabel]),
    cluster.status?.availableNodes ? cluster.status.version : undefined,
    currentStatus(cluster)?.phase === 'Ready'
      ? (cluster.status?.version ?? cluster.spec?.version)
      : undefined,
  ]);
}

function newest(versions: readonly (string | undefined)[]): string | undefined {
  return versions
    .filter((each): each is string => versionPattern.test(each ?? ''))
    .sort(compareVersions)
    .at(-1);
}

/** By number, with a pre-release before its release. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [versionPattern.exec(a) ?? [], versionPattern.exec(b) ?? []];
  const difference = [1, 2, 3].map((part) => Number(left[part]) - Number(right[part])).find(Boolean);
  if (difference) return difference;
  return left[4] && right[4]
    ? left[4].localeCompare(right[4], 'en', { numeric: true })
    : Number(!left[4]) - Number(!right[4]);
}
