import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { sh, type ShellOptions } from '../package/shell.js';
import { root } from '../support/operator.js';

/** What users run today. Whatever it stored or scaffolded must go on working. */
export const commit = 'e73ae35d5239627455fbe437406b6ed73656893b';

export interface Release {
  /** Its checkout, with `dist/`, `lib/` and `build/manager.js`. */
  folder: string;
  opkit(args: string, options?: ShellOptions): Promise<string>;
  /** Makes the project in `folder` resolve the package and its peers to the release's. */
  installInto(project: string): void;
}

/** Builds the release from Git history, with the libraries of its own lock file, once for each machine. */
export async function buildRelease(): Promise<Release> {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'opkit-ci');
  const folder = join(cache, `release-${commit}`);
  if (!existsSync(folder)) {
    await sh(`git cat-file -e ${commit}`, { cwd: root }).catch((cause) => {
      throw new Error(`This clone lacks the released commit ${commit}; run "git fetch --unshallow"`, {
        cause,
      });
    });
    mkdirSync(cache, { recursive: true });
    // Built aside, so that a run that is killed leaves no half of a release for the next to use.
    const work = mkdtempSync(`${folder}-`);
    try {
      await sh(`git archive ${commit} | tar -x -C "$WORK"`, { cwd: root, env: { WORK: work } });
      await sh('npm ci --ignore-scripts --no-fund && npm run build', { cwd: work });
      if (!existsSync(folder)) renameSync(work, folder);
    } finally {
      rmSync(work, { recursive: true, force: true });
    }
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
      for (const name of ['cdk8s', 'constructs', 'tsx'])
        symlinkSync(join(folder, 'node_modules', name), join(modules, name));
    },
  };
}
