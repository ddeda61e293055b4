// Elasticsearch cannot go back a version, and upgrades the data that it starts on. ECK checks this only in a
// webhook that fails open, and not at all when a new cluster finds old volumes.
import { TerminalError, type Handle, type PersistentVolumeClaim } from 'cdk8s-operator-kit';
import type { Claim } from './claims.js';
import type { Cluster } from './eck.js';
import { defaultVersion, type Resource } from './kind.js';

/** On a claim, because that is all that is left of a deleted resource. */
const versionAnnotation = 'opkit.dev/elasticsearch-version';
const allowDowngrade = 'eck.k8s.elastic.co/disable-downgrade-validation';
const versionPattern = /^([0-9]+)\.([0-9]+)\.([0-9]+)(?:-(.+))?$/;

/** The version that a resource's own cluster is to run. Refuses one that its data cannot take. */
export function settleVersion(
  { metadata, spec, status }: Resource,
  live: Cluster | undefined,
  claims: readonly Claim[],
): string {
  if (!live && claims.length === 0) return spec.version ?? status?.version ?? defaultVersion;
  if (live?.spec && live.metadata.annotations?.[allowDowngrade] === 'true')
    return spec.version ?? live.spec.version;

  const recorded = claims.map((claim) => claim.metadata.annotations?.[versionAnnotation]);
  const current = [live?.spec?.version, live?.status?.version, status?.version, ...recorded]
    .filter((each): each is string => versionPattern.test(each ?? ''))
    .sort(compareVersions)
    .at(-1);
  const version = spec.version ?? current;
  const kept = `the kept volumes, such as PersistentVolumeClaim ${claims[0]?.metadata.name},`;
  if (!version) {
    const message = `Nothing records which version wrote the data in ${kept} and a newer one would upgrade it for good; set spec.version to the one that it ran`;
    throw new TerminalError('VersionUnknown', message);
  }
  if (!current) return version;
  if (compareVersions(version, current) < 0) {
    const message = live
      ? `Elasticsearch cannot go back from ${current} to spec.version ${version}; use ${current} or later. If no node ever started on ${current}, annotate Elasticsearch ${metadata.name} with ${allowDowngrade}=true`
      : `Elasticsearch cannot go back from ${current}, which ${kept} hold, to spec.version ${version}; use ${current}, or delete the claims to start empty`;
    throw new TerminalError('Downgrade', message);
  }
  if (!live && parseInt(version) !== parseInt(current)) {
    const message = `spec.version is ${version}, but ${kept} hold data of ${current}; start on ${current} and upgrade once the cluster is Ready, so that ECK checks the upgrade path`;
    throw new TerminalError('VersionMismatch', message);
  }
  return version;
}

/** Notes on each claim the version that its cluster was told to run. */
export async function recordVersion(
  cluster: Cluster,
  claims: readonly Claim[],
  handle: Handle<typeof PersistentVolumeClaim, 'patch'>,
): Promise<void> {
  const version = cluster.spec?.version;
  if (!version) return;
  for (const claim of claims)
    await handle.edit(claim, ({ metadata }) => ((metadata.annotations ??= {})[versionAnnotation] = version));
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
