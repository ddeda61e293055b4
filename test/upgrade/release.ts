import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { sh, type ShellOptions } from '../package/shell.js';
import { root } from '../support/operator.js';

/** Whatever a release stored must open in every later one, so this list only grows. */
export const releases = [
  { format: 1, commit: 'e73ae35d5239627455fbe437406b6ed73656893b' },
  { format: 2, commit: '9cbc889ff6ff7ec7dc3ec4800412d1db619e3d49' },
];

/** The releases that had steps, Job records, generated values, schedules and backups. */
export const sinceFormat2 = releases.filter(({ format }) => format >= 2);

export interface Release {
  /** Its checkout, with `dist/`, `lib/` and `build/manager.js`. */
  folder: string;
  opkit(args: string, options?: ShellOptions): Promise<string>;
  /** Makes the project in `folder` resolve the package and its peers to the release's. */
  installInto(project: string): void;
}

/** Builds a release from Git history, with the libraries of its own lock file, once for each machine. */
export async function buildRelease(commit: string): Promise<Release> {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'opkit-ci');
  const folder = join(cache, `release-${commit}`);
  if (!existsSync(folder)) {
    await sh(`git cat-file -e ${commit}`, { cwd: root }).catch((cause) => {
      throw new Error(`This clone lacks the released commit ${commit}; run "git fetch --unshallow"`, {
        cause,
      });
    });
    mkdirSync(cache, { recursive: true });
    // Test files run side by side, so one builds and the others wait. It builds aside, so that a run that is killed
    // leaves no half of a release for the next to use.
    const build = `[ ! -d "$RELEASE" ] || exit 0
      rm -rf "$RELEASE.part" && mkdir "$RELEASE.part"
      git archive ${commit} | tar -x -C "$RELEASE.part"
      (cd "$RELEASE.part" && npm ci --ignore-scripts --no-fund && npm run build)
      mv "$RELEASE.part" "$RELEASE"`;
    await sh('flock "$RELEASE.lock" bash -euo pipefail -c "$BUILD"', {
      cwd: root,
      env: { RELEASE: folder, BUILD: build },
    });
  }
  return {
    folder,
    opkit: (args, options) =>
      sh(`node "$RELEASE/lib/cli/main.js" ${args}`, {
        ...options,
        env: { ...options?.env, RELEASE: folder },
      }),
    installInto(project) {
      const modules = join(project, 'node_modules');
      mkdirSync(modules);
      symlinkSync(folder, join(modules, 'cdk8s-operator-kit'));
      for (const name of ['cdk8s', 'cdk8s-plus-28', 'constructs', 'tsx'])
        symlinkSync(join(folder, 'node_modules', name), join(modules, name));
    },
  };
}
