// What install, uninstall, deploy and undeploy share: the project's objects, and how they stand in the cluster.
import { Option, type Command } from 'commander';
import { apply } from '../src/apply/apply.js';
import type { ApplyOptions } from '../src/apply/options.js';
import { resolve } from '../src/apply/resolve.js';
import { Run, type Target } from '../src/apply/run.js';
import type { Live } from '../src/kube/kind.js';
import type { Client } from '../src/client/client.js';
import { isCrd } from '../src/kube/groups.js';
import { readManifests } from '../src/manifests/read.js';
import { messageOf } from '../src/util/errors.js';
import { runOptions, withRunFlags, type RunFlags } from './apply-options.js';
import { printing } from './apply-output.js';
import { withClusterOptions, type ClusterOptions } from './cluster-options.js';
import { findProject, withSynth } from './project.js';

export type ProjectObject = Target['object'];

export interface InstallationFlags extends ClusterOptions, RunFlags {
  readonly namespace?: string;
  readonly image?: string;
  readonly forceConflicts?: boolean;
  readonly adoptCrds?: boolean;
}

export function withInstallationFlags(command: Command): Command {
  return withRunFlags(withClusterOptions(command)).option(
    '-n, --namespace <name>',
    "the operator's namespace (default: the one in main.ts)",
  );
}

export function adoptOption(): Option {
  return new Option(
    '--adopt-crds',
    "replace another operator's CRDs of the same names, and take their resources",
  );
}

export function clusterName({ context, server }: Client): string {
  return `${context} (${server})`;
}

/** What main.ts synthesizes now, without the samples. dist/ is neither read nor written. */
export async function projectObjects({ image, namespace }: InstallationFlags): Promise<ProjectObject[]> {
  for (const [flag, value] of Object.entries({ image, namespace })) {
    // An unset shell variable must not mean the default.
    if (value === '') throw new Error(`--${flag} is empty`);
  }
  const env = { ...(image && { OPKIT_IMAGE: image }), ...(namespace && { OPKIT_NAMESPACE: namespace }) };
  const entries = await withSynth(findProject(), env, readManifests);
  return entries.map(({ object }) => object);
}

export function crdsIn(objects: readonly ProjectObject[]): ProjectObject[] {
  const crds = objects.filter(isCrd);
  if (crds.length === 0) throw new Error('The project has no CRDs; "opkit create api" adds one');
  return crds;
}

/** The stored form of each of `objects` that exists. */
export async function storedForms(
  client: Client,
  objects: readonly ProjectObject[],
): Promise<Map<ProjectObject, Live>> {
  const run = new Run(client, {});
  const pairs = await Promise.all(
    objects.map(async (object) => {
      const { targets, unknown } = await resolve(run, await readManifests(object));
      if (unknown[0]?.error) throw new Error(messageOf(unknown[0].error));
      const live = targets[0] && (await run.find(targets[0]));
      return live ? [[object, live] as const] : [];
    }),
  );
  return new Map(pairs.flat());
}

export async function applyObjects(
  client: Client,
  objects: readonly ProjectObject[],
  flags: InstallationFlags,
  more?: ApplyOptions,
): Promise<void> {
  const { wait, forceConflicts } = flags;
  console.error(`Applying to ${clusterName(client)}`);
  await printing(flags, (hooks) =>
    apply(client, objects, {
      ...runOptions(flags),
      enforceNamespace: false,
      wait,
      forceConflicts,
      ...more,
      ...hooks,
    }),
  );
}
