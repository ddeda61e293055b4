import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { KubeObject } from '../../src/kube/kind.js';
import { readManifests } from '../../src/manifests/read.js';
import { readConfig } from '../cdk8s-config.js';
import { readPackageJson } from '../package.js';
import { withSynth } from '../project.js';
import { banner, helmChart, standIns } from './chart.js';

async function objectsIn(folder: string): Promise<KubeObject[]> {
  return (await readManifests(folder)).map(({ object }) => object);
}

/** Writes the Helm chart of a project that has just been synthesized, and gives its folder from `root`. */
export async function writeHelmChart(root: string): Promise<string> {
  const { name, files } = helmChart({
    objects: await objectsIn(resolve(root, readConfig(root).output ?? 'dist')),
    marked: await withSynth(root, standIns, objectsIn),
    version: readPackageJson(root).version ?? '0.0.0',
  });

  const place = join('helm', name);
  const folder = join(root, place);
  const earlier = await readFile(join(folder, 'Chart.yaml'), 'utf8').catch(() => '');
  if (existsSync(folder) && !earlier.includes(banner))
    throw new Error(`${place} holds files that opkit did not write; move them away`);
  // Only templates can go stale. Beside them, people keep values files of their own.
  await rm(join(folder, 'templates'), { recursive: true, force: true });
  for (const [path, text] of files) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  return place;
}
