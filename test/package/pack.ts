import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { packageRoot } from '../../cli/package.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** The path of what `npm pack` makes of the checkout as it is now. */
    tarball: string;
    /** A folder with the tarball's files. It finds its dependencies, and every optional peer, in the checkout. */
    unpacked: string;
  }
}

/** Copies the checkout as it is now, edits included, with nothing built or installed. */
export function copyCheckout(folder: string) {
  const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  for (const path of execFileSync('git', list, { cwd: packageRoot, encoding: 'utf8' }).split('\0')) {
    if (path && existsSync(join(packageRoot, path))) cpSync(join(packageRoot, path), join(folder, path));
  }
}

/** Compiles and packs once for all the files that install the package. */
export default function setup(project: TestProject) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'opkit-test-')));
  copyCheckout(cwd);
  symlinkSync(join(packageRoot, 'node_modules'), join(cwd, 'node_modules'));
  // The build reuses it only if it was made from these very files.
  if (existsSync(join(packageRoot, 'lib')))
    cpSync(join(packageRoot, 'lib'), join(cwd, 'lib'), { recursive: true });
  execFileSync('npm', ['pack', '--loglevel=error'], { cwd, encoding: 'utf8' });
  const tarball = join(
    cwd,
    readdirSync(cwd).find((name) => name.endsWith('.tgz'))!,
  );
  execFileSync('tar', ['-xf', tarball], { cwd });
  project.provide('tarball', tarball);
  project.provide('unpacked', join(cwd, 'package'));
  return () => rmSync(cwd, { recursive: true, force: true });
}
