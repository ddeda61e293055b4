import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { KubeObject } from '../../src/kube/kind.js';
import { standIns } from './project.js';

/** A Helm chart or an OLM bundle. */
export interface Package {
  /** Its folder, from the project's root. */
  readonly place: string;
  readonly files: ReadonlyMap<string, string>;
  /** The marker file and line that show that opkit wrote the folder, and so may replace it. */
  readonly mark: { readonly file: string; readonly banner: string };
  /** The folder with a file for each object. Only those can go stale; beside it, people keep files of their own. */
  readonly objects: string;
}

/** Adds an object's file, under a name of its own. */
export function addFile(
  files: Map<string, string>,
  folder: string,
  { kind, metadata }: KubeObject,
  text: string,
): void {
  const stem = `${kind}-${metadata.name}`
    .replace(`-${standIns.OPKIT_NAMESPACE}`, '')
    .toLowerCase()
    .replace(/[^-a-z0-9.]/g, '-')
    .slice(0, 120);
  // Objects in different namespaces may share a kind and a name.
  let path = `${folder}/${stem}.yaml`;
  for (let count = 2; files.has(path); count++) path = `${folder}/${stem}-${count}.yaml`;
  files.set(path, text);
}

export async function writePackage(root: string, { place, files, mark, objects }: Package): Promise<void> {
  const folder = join(root, place);
  const earlier = await readFile(join(folder, mark.file), 'utf8').catch(() => '');
  if (existsSync(folder) && !earlier.includes(mark.banner))
    throw new Error(`${place} holds files that opkit did not write; move them away`);
  await rm(join(folder, objects), { recursive: true, force: true });
  for (const [path, text] of files) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
}
