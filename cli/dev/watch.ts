import { readdirSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { orUndefined } from '../../src/util/errors.js';

const sourceFile = /\.([cm]?[jt]s|json|ya?ml)$/;
const testFile = /\.(test|spec)\.[cm]?[jt]s$/;
const outputs = ['dist', 'build', 'helm', 'olm', 'coverage', 'test'];
const maxEntries = 20_000;
const intervalMs = 300;

/**
 * Polls for saved files. A recursive watch would take in node_modules, and on Linux it loses a file
 * that an editor has replaced.
 */
export class Watcher {
  private seen: Map<string, string>;

  /** @param others more files and folders to watch, which need not exist */
  constructor(
    private readonly root: string,
    private readonly others: readonly string[] = [],
  ) {
    this.seen = this.scan();
  }

  /** The files that have changed since the last call, once they have stopped changing. Empty when aborted. */
  async changes(signal: AbortSignal): Promise<string[]> {
    const changed = new Set<string>();
    for (;;) {
      await sleep(intervalMs, null, { signal }).catch(() => undefined);
      if (signal.aborted) return [];
      const [before, now] = [this.seen, this.scan()];
      this.seen = now;
      const fresh = [...before.keys(), ...now.keys()].filter((path) => before.get(path) !== now.get(path));
      if (fresh.length === 0 && changed.size > 0) return [...changed];
      for (const path of fresh) changed.add(relative(this.root, path));
    }
  }

  private scan(): Map<string, string> {
    const stamps = new Map<string, string>();
    const folders = new Set<string>();
    let entries = 0;
    const visit = (path: string, named: boolean): void => {
      if (++entries > maxEntries) {
        throw new Error(
          `${this.root} has over ${maxEntries} files to watch; move what is not source elsewhere`,
        );
      }
      // Files come and go while an editor saves.
      const stats = orUndefined(() => statSync(path));
      if (!stats?.isDirectory()) {
        if (stats && (named || (sourceFile.test(path) && !testFile.test(path))))
          stamps.set(path, `${stats.mtimeMs} ${stats.size} ${stats.ino}`);
        return;
      }
      // A symlink may form a cycle.
      const id = `${stats.dev} ${stats.ino}`;
      if (folders.has(id)) return;
      folders.add(id);
      for (const name of orUndefined(() => readdirSync(path)) ?? []) {
        const skipped =
          name.startsWith('.') || name === 'node_modules' || (path === this.root && outputs.includes(name));
        if (!skipped) visit(join(path, name), false);
      }
    };
    for (const path of [this.root, ...this.others]) visit(path, true);
    return stamps;
  }
}
