// What goes into the image beside the bundle.
import { existsSync } from 'node:fs';
import { chmod, cp, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../src/util/errors.js';

/** It has this path from the working folder in the project and in the image alike. */
export const assets = 'operators/assets';

/** Lays out build/files/ as the image's root. Gives the paths of the files in it. */
export async function stageFiles(root: string, helm?: string): Promise<string[]> {
  const folder = join(root, 'build/files');
  const program = helm === undefined ? undefined : await readLinuxProgram(helm);
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  if (existsSync(join(root, assets)))
    await cp(join(root, assets), join(folder, 'app', assets), { recursive: true, dereference: true });
  if (program) {
    await mkdir(join(folder, 'usr/local/bin'), { recursive: true });
    await writeFile(join(folder, 'usr/local/bin/helm'), program, { mode: 0o755 });
  }

  const files: string[] = [];
  for (const path of (await readdir(folder, { recursive: true })).sort()) {
    const stats = await stat(join(folder, path));
    // Docker copies the mode, and the image's user is not the owner.
    await chmod(join(folder, path), stats.isDirectory() || stats.mode & 0o100 ? 0o755 : 0o644);
    if (stats.isFile()) files.push(path);
  }
  return files;
}

async function readLinuxProgram(path: string): Promise<Buffer> {
  const content = await readFile(path).catch((cause: unknown) => {
    throw new Error(`--helm is "${path}", which cannot be read: ${messageOf(cause)}`, { cause });
  });
  if (content.toString('latin1', 0, 4) === '\x7fELF') return content;
  throw new Error(
    `--helm is "${path}", which is no Linux program; name a helm that is built for the image's platform`,
  );
}
