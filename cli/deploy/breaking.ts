import { readCluster, readObjects } from '../../src/check/baseline.js';
import { compareManifests } from '../../src/check/compare.js';
import { lineOf } from '../../src/check/finding.js';
import type { Client } from '../../src/client/client.js';
import { messageOf } from '../../src/util/errors.js';
import type { ProjectObject } from '../installation.js';

/** Throws if `opkit check --against cluster` finds a breaking change whose line holds none of `accept`. */
export async function refuseBreakingChanges(
  client: Client,
  objects: readonly ProjectObject[],
  accept: readonly string[] = [],
): Promise<void> {
  if (accept.some((text) => !text.trim())) throw new Error('--accept is empty; give it part of a line');
  const after = await readObjects(objects, false);
  const before = await readCluster(client, after).catch((error: unknown) => {
    throw new Error(
      `Cannot check for breaking changes: ${messageOf(error)}; --skip-check deploys without that`,
    );
  });
  const lines = compareManifests(before, after, true)
    .filter(({ level }) => level === 'breaking')
    .map(lineOf)
    .filter((line) => !accept.some((text) => line.includes(text)));
  if (lines.length === 0) return;
  throw new Error(
    `Nothing was applied, because of breaking changes:\n  ${lines.join('\n  ')}\n` +
      'To go on, pass --accept with part of each line, or --skip-check',
  );
}
