import { resolve } from 'node:path';
import { reserveAddress } from '../../src/control-plane/address.js';
import { messageOf } from '../../src/util/errors.js';
import { paint } from '../apply-output.js';
import type { ClusterOptions } from '../cluster-options.js';
import { synthesize } from './build.js';
import { Session } from './session.js';
import { localSite, namedSite } from './site.js';
import { Watcher } from './watch.js';

export interface DevOptions extends ClusterOptions {
  readonly filename?: readonly string[];
  readonly forceConflicts?: boolean;
  readonly markReady: boolean;
}

const say = (message: string): void =>
  console.error(`${paint(process.stderr, 'cyan', 'opkit dev:')} ${message}`);

/** Runs until SIGINT or SIGTERM. Only a first load that fails ends it. */
export async function dev(root: string, options: DevOptions, operatorArgs: readonly string[]): Promise<void> {
  const { filename: files = [], forceConflicts = false, markReady } = options;
  const watcher = new Watcher(
    root,
    files.map((file) => resolve(file)),
  );
  const build = await synthesize();
  const site = options.context ? namedSite(options, say) : await localSite(root, say);

  const interrupted = new AbortController();
  const { signal } = interrupted;
  // A second signal finds no handler, and ends the process at once. Nothing outlives it even then.
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupted.abort());
  const health = await reserveAddress();
  const settings = { files, operatorArgs, forceConflicts, markReady, healthPort: health.port };
  const session = new Session({ root, site, signal, say, ...settings });
  try {
    await session.load(build);
    for (let changed; (changed = await watcher.changes(signal)).length > 0;) {
      say(`${changed[0]}${changed.length > 1 ? ` and ${changed.length - 1} more` : ''} changed`);
      try {
        await session.load(await synthesize());
      } catch (error) {
        if (!signal.aborted) say(`Not reloaded: ${messageOf(error)}`);
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await session.close();
    health.release();
    await site.close();
  }
}
