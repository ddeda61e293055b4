// Where a new project gets this package from.
import { existsSync, statSync } from 'node:fs';
import { cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { packageName, packageRoot, readPackageJson } from '../package.js';
import { runTool } from '../run-tool.js';
import { withTempFolder } from '../temp-folder.js';

const isTarball = (path: string): boolean => /\.(tgz|tar\.gz|tar)$/i.test(path);
const hasPassword = (spec: string): boolean =>
  /^(git\+)?https?:\/\/[^/]*@|^[\w+]+:\/\/[^/]*:[^/]*@/.test(spec);

/** A tarball in the project moves with it. Any other keeps its whole path. */
function tarballSpec(file: string, root: string): string {
  const inside = relative(root, file);
  const path = inside.startsWith(`..${sep}`) || isAbsolute(inside) ? file : inside;
  return `file:${path.replaceAll(sep, '/')}`;
}

/** `--package` as the project at `root` must spell it. A path counts from the current folder. */
export function givenSpec(spec: string, root: string): string {
  if (hasPassword(spec)) {
    throw new Error('--package holds credentials, which package.json would keep; let Git or npm supply them');
  }
  const isRemote = /^(?!file:)[a-z][a-z+]+:|^[\w.-]+@[\w.-]+:/.test(spec);
  if (isRemote || (/^[~^]?\d+\.\d+\.\d+\S*$/.test(spec) && !isTarball(spec))) return spec;
  const path = spec.startsWith('file://') ? fileURLToPath(spec) : spec.replace(/^file:/, '');
  const file = resolve(path.replace(/^~(?=\/)/, () => homedir()));
  if (isTarball(file) && statSync(file, { throwIfNoEntry: false })?.isFile()) return tarballSpec(file, root);
  // npm would link a folder, and the project would then have two copies of cdk8s.
  const problem = existsSync(file) ? 'which is not a tarball' : 'and there is no such file';
  throw new Error(
    `--package is "${spec}", ${problem}; give a tarball from "npm pack", or a Git URL such as git+file:///path/to/checkout`,
  );
}

/** What npm noted of this copy's source. It notes nothing of a global install. */
async function installedFrom(root: string): Promise<string | undefined> {
  const modules = dirname(packageRoot);
  const lock = await readFile(join(modules, '.package-lock.json'), 'utf8')
    .then((text) => JSON.parse(text) as { packages?: Record<string, { resolved?: string }> })
    .catch(() => undefined);
  const resolved = lock?.packages?.[`node_modules/${basename(packageRoot)}`]?.resolved;
  if (!resolved || hasPassword(resolved)) return undefined;
  if (resolved.includes(`/${packageName}/-/`)) return `^${readPackageJson(packageRoot).version}`;
  if (!resolved.startsWith('file:')) return resolved;
  const file = resolve(modules, '..', resolved.slice('file:'.length));
  return isTarball(file) && existsSync(file) ? tarballSpec(file, root) : undefined;
}

/** Packs this very copy into the project's vendor/. */
async function vendor(root: string): Promise<string> {
  const { scripts: _scripts, ...manifest } = readPackageJson(packageRoot);
  const destination = join(root, 'vendor');
  return withTempFolder('pack', async (work) => {
    // A checkout compiles itself when it is packed. An installed copy cannot, so it is packed without scripts.
    const isCheckout = existsSync(join(packageRoot, 'scripts/build.ts'));
    if (!isCheckout) {
      const filter = (path: string): boolean => path !== join(packageRoot, 'node_modules');
      await cp(packageRoot, work, { recursive: true, filter });
      await writeFile(join(work, 'package.json'), JSON.stringify(manifest, undefined, 2));
    }
    await mkdir(destination, { recursive: true });
    console.log(`Packing this copy of ${packageName} into vendor/`);
    await runTool('npm pack', ['npm', 'pack', '--loglevel=error', `--pack-destination=${destination}`], {
      cwd: isCheckout ? packageRoot : work,
    });
    return `file:vendor/${packageName}-${manifest.version}.tgz`;
  });
}

/** Where this copy was installed from or, if that is not known or is gone, a tarball of it. */
export async function defaultSpec(root: string): Promise<string> {
  return (await installedFrom(root)) ?? vendor(root);
}
