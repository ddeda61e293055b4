import { mkdirSync } from 'node:fs';
import { findCommit, readCommit, readObjects } from '../../src/check/baseline.js';
import type { KubeObject } from '../../src/kube/kind.js';

/** The Namespaces in `dist` before it is synthesized again. */
export async function heldNamespaces(dist: string): Promise<string[]> {
  mkdirSync(dist, { recursive: true });
  // A synth that fails leaves the folder empty, and a merge may leave it unreadable. The last commit tells then.
  const present = await readObjects(dist, false).catch(() => []);
  const objects = present.length > 0 ? present : await committed(dist);
  return objects.filter(({ kind }) => kind === 'Namespace').map(({ metadata }) => metadata.name);
}

async function committed(dist: string): Promise<KubeObject[]> {
  const head = await findCommit('HEAD', dist);
  return 'commit' in head ? readCommit(head.commit, dist, false) : [];
}
