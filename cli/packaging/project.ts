// What a Helm chart and an OLM bundle are made from.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Operator } from '../../src/controller/operator.js';
import type { KubeObject } from '../../src/kube/kind.js';
import type { ManifestEntry } from '../../src/manifests/objects.js';
import { readManifests } from '../../src/manifests/read.js';
import { readConfig } from '../cdk8s-config.js';
import { readPackageJson, type PackageJson } from '../package.js';
import { loadOperator, withSynth } from '../project.js';

/**
 * The environment of a second synth. Wherever these come out, be it in a role binding or in the middle of a
 * configuration file, the object depends on what is chosen at install. Checksums of configuration cover them, so
 * other words would restart installed Pods.
 */
export const standIns = {
  OPKIT_NAMESPACE: 'helm-value-of-namespace',
  OPKIT_IMAGE: 'helm-value-of-image',
  // So that the Namespace is there for a template, unless main.ts says `createNamespace: false`.
  OPKIT_HELD_NAMESPACES: '*',
};

export interface Synthesized {
  readonly operator: Operator;
  readonly packageJson: PackageJson;
  /** What is in dist/. */
  readonly objects: readonly KubeObject[];
  /** The same, synthesized with `standIns`. */
  readonly marked: readonly Pick<ManifestEntry, 'object' | 'file'>[];
  readonly samples: readonly KubeObject[];
}

/** For a project that has just been synthesized. */
export async function readSynthesized(root: string): Promise<Synthesized> {
  const dist = resolve(root, readConfig(root).output ?? 'dist');
  const objectsIn = async (folder: string): Promise<KubeObject[]> =>
    existsSync(folder) ? (await readManifests(folder)).map(({ object }) => object) : [];
  const [marked, operator, objects, samples] = await Promise.all([
    withSynth(root, standIns, readManifests),
    loadOperator(root),
    objectsIn(dist),
    objectsIn(join(dist, 'samples')),
  ]);
  return { operator, packageJson: readPackageJson(root), objects, marked, samples };
}
