// What goes into the image beside the bundle.
import { existsSync } from 'node:fs';
import { chmod, cp, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../src/util/errors.js';

/** It has this path from the working folder in the project and in the image alike. */
const assets = 'operators/assets';

export interface Program {
  readonly content: Buffer;
  /** Undefined for an architecture that is not listed here. */
  readonly platform?: string;
}

/** By `e_machine` in a little-endian ELF header. */
const processors: Record<number, string> = { 3: '386', 21: 'ppc64le', 40: 'arm', 62: 'amd64', 183: 'arm64' };

/** Lays out build/files/ as the image's root. Gives the paths of the files in it. */
export async function stageFiles(root: string, helm?: Program): Promise<string[]> {
  const folder = join(root, 'build/files');
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  if (existsSync(join(root, assets)))
    await cp(join(root, assets), join(folder, 'app', assets), { recursive: true, dereference: true });
  if (helm) {
    await mkdir(join(folder, 'usr/local/bin'), { recursive: true });
    await writeFile(join(folder, 'usr/local/bin/helm'), helm.content, { mode: 0o755 });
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

export async function readHelm(path: string): Promise<Program> {
  const content = await readFile(path).catch((cause: unknown) => {
    throw new Error(`--helm is "${path}", which cannot be read: ${messageOf(cause)}`, { cause });
  });
  if (content.toString('latin1', 0, 4) === '\x7fELF') {
    const processor = processors[content[18] ?? 0];
    return { content, platform: processor && `linux/${processor}` };
  }
  throw new Error(
    `--helm is "${path}", which is no Linux program; name a helm that is built for the image's platform`,
  );
}
