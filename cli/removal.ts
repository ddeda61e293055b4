// Deleting a project's objects: say where and what would be lost, ask, then delete.
import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { deleteEntries } from '../src/apply/delete.js';
import { kindsDefinedBy } from '../src/apply/resolve.js';
import { Run } from '../src/apply/run.js';
import type { Client } from '../src/client/client.js';
import { groupKindOf, isCrd } from '../src/kube/groups.js';
import { describeObject, keyOf, type Live } from '../src/kube/kind.js';
import { ManifestEntry } from '../src/manifests/objects.js';
import { messageOf } from '../src/util/errors.js';
import { dig } from '../src/util/json.js';
import { runOptions } from './apply-options.js';
import { printing } from './apply-output.js';
import {
  clusterName,
  withInstallationFlags,
  type InstallationFlags,
  type ProjectObject,
} from './installation.js';
import { removable } from './ownership.js';

export interface RemovalFlags extends InstallationFlags {
  readonly yes?: boolean;
}

export function withRemovalFlags(command: Command): Command {
  return withInstallationFlags(command).option('-y, --yes', 'do not ask');
}

/** Deletes those of `candidates` that are the project's own. `project` is all that main.ts holds. */
export async function removeObjects(
  client: Client,
  candidates: readonly ProjectObject[],
  project: readonly ProjectObject[],
  flags: RemovalFlags,
): Promise<void> {
  const objects = await removable(client, candidates, project);
  if (objects.length === 0) {
    console.error(`There is nothing to delete in ${clusterName(client)}`);
    await printing(flags, () => Promise.resolve([]));
    return;
  }
  const losses = await lossesOf(client, objects);
  console.error([`This deletes from ${clusterName(client)}:`, ...losses].join('\n  '));
  if (!flags.yes && flags.dryRun !== 'server') await confirm();
  // The answer may have taken any time.
  const recheck = async (live: Live): Promise<void> => {
    const same = candidates.filter(
      ({ kind, metadata }) => kind === live.kind && metadata.name === live.metadata.name,
    );
    if ((await removable(client, same, project)).length === 0)
      throw new Error('not deleted, because someone else has taken it over meanwhile');
  };
  const entries = objects.map(
    (object) => new ManifestEntry(object as ManifestEntry['object'], 'The cluster'),
  );
  await printing(flags, (hooks) =>
    deleteEntries(
      new Run(client, { ...runOptions(flags), enforceNamespace: false, ...hooks }),
      entries,
      recheck,
    ),
  );
}

async function lossesOf(client: Client, objects: readonly Live[]): Promise<string[]> {
  const lines: string[] = [];
  const small: Live[] = [];
  for (const object of objects) {
    const kind = groupKindOf(object);
    if (isCrd(object)) lines.push(`CRD ${object.metadata.name}, ${await resourcesOf(client, object)}`);
    else if (kind === 'Namespace') lines.push(`${describeObject(object)}, and everything in it`);
    else if (/^(Deployment|StatefulSet|PersistentVolume|Secret)/.test(kind))
      lines.push(describeObject(object));
    else small.push(object);
  }
  const kinds = [...new Set(small.map(({ kind }) => kind))].sort().join(', ');
  return small.length > 0 ? [...lines, `${small.length} more of the kinds ${kinds}`] : lines;
}

async function resourcesOf(client: Client, crd: Live): Promise<string> {
  // The stored version needs no conversion webhook, which may be down.
  const stored = (dig(crd, 'spec', 'versions') as { name: string; storage: boolean }[]).find(
    ({ storage }) => storage,
  );
  const kinds = kindsDefinedBy(crd);
  const kind = kinds.find(({ version }) => version === stored?.name) ?? kinds[0];
  let all: Live[];
  try {
    if (!kind) throw new Error('no version is served');
    all = await client.resource(kind).list({ allNamespaces: true });
  } catch (error) {
    return `and all its resources, which could not be listed: ${messageOf(error)}`;
  }
  if (all.length === 0) return 'which has no resources';
  const names = all.slice(0, 5).map(({ metadata }) => keyOf(metadata));
  const held = all.filter(({ metadata }) => metadata.finalizers?.length).length;
  return (
    `with ${all.length} ${all.length > 1 ? 'resources' : 'resource'} ` +
    `(${names.join(', ')}${all.length > names.length ? ', ...' : ''}) and all that they own, volumes included` +
    (held > 0 ? `; finalizers hold ${held} until a running operator clears them` : '')
  );
}

async function confirm(): Promise<void> {
  if (!process.stdin.isTTY)
    throw new Error('Nothing was deleted: there is no terminal to ask on; pass --yes');
  process.stderr.write('Delete them? [y/N] ');
  let answer = '';
  const lines = createInterface({ input: process.stdin, terminal: false });
  for await (answer of lines) break;
  lines.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error('Nothing was deleted');
}
