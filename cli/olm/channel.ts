// The channel of a file-based catalog. Such a catalog ignores the upgrade edges in a ClusterServiceVersion.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { managerIn } from '../packaging/operator-parts.js';
import type { Synthesized } from '../packaging/project.js';

export const channelName = 'stable';
export const channelFile = 'channel.yaml';
export const versionPattern = /^\d+\.\d+\.\d+(-[a-z0-9]+([-.][a-z0-9]+)*)?$/;

export const csvFile = (name: string): string => `manifests/${name}.clusterserviceversion.yaml`;

/** `skipRange` lets any earlier version upgrade. The catalog finds its one head by `replaces` and `skips` alone. */
export function channel(name: string, version: string, others: readonly string[]): object {
  const bad = others.find((each) => !versionPattern.test(each));
  if (bad !== undefined) throw new Error(`--replaces is "${bad}"; use a version such as 1.2.0`);
  const [replaces, ...skips] = [...new Set(others)]
    .filter((each) => compareVersions(each, version) < 0)
    .sort((a, b) => compareVersions(b, a))
    .map((each) => `${name}.v${each}`);
  const entry = {
    name: `${name}.v${version}`,
    replaces,
    skips: skips.length > 0 ? skips : undefined,
    skipRange: `<${version}`,
  };
  return { schema: 'olm.channel', package: name, name: channelName, entries: [entry] };
}

/** The versions that the bundle in the project's folder names, before it is replaced. */
export function bundledVersions(root: string, { objects }: Synthesized): string[] {
  const { name } = managerIn(objects, 'An OLM bundle');
  return [channelFile, csvFile(name)]
    .map((file) => join(root, 'olm', name, file))
    .filter((path) => existsSync(path))
    .flatMap((path) => [...readFileSync(path, 'utf8').matchAll(new RegExp(` ${name}\\.v(\\S+)\\s*$`, 'gm'))])
    .map(([, version = '']) => version)
    .filter((version) => versionPattern.test(version));
}

function compareVersions(a: string, b: string): number {
  const [[left = '', leftTag], [right = '', rightTag]] = [a.split(/-(.*)/), b.split(/-(.*)/)];
  const compare = new Intl.Collator('en', { numeric: true }).compare;
  // A pre-release comes before its release.
  return (
    compare(left, right) ||
    (leftTag && rightTag ? compare(leftTag, rightTag) : Number(!leftTag) - Number(!rightTag))
  );
}
