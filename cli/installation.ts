// What install, uninstall, deploy and undeploy share: the project's objects, and how they stand in the cluster.
import type { Command } from 'commander';
import type { ClusterRoleBinding } from 'kubernetes-types/rbac/v1.js';
import { apply } from '../src/apply/apply.js';
import type { ApplyOptions } from '../src/apply/options.js';
import { resolve } from '../src/apply/resolve.js';
import { Run, type Target } from '../src/apply/run.js';
import type { Live } from '../src/kube/kind.js';
import type { Client } from '../src/client/client.js';
import { groupKindOf, isCrd } from '../src/kube/groups.js';
import { describeObject } from '../src/kube/kind.js';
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
}

export function withInstallationFlags(command: Command): Command {
  return withRunFlags(withClusterOptions(command)).option(
    '-n, --namespace <name>',
    "the operator's namespace (default: the one in main.ts)",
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
  const entries = await withSynth(findProject(), env, (folder) => readManifests(folder));
  return entries.map(({ object }) => object);
}

export async function projectCrds(flags: InstallationFlags): Promise<ProjectObject[]> {
  const crds = (await projectObjects(flags)).filter(isCrd);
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

/**
 * Leaves out a namespace that was there before the operator. Applying it would put the chart's Pod Security
 * level on other people's Pods, and deleting it would delete them.
 */
export function withoutForeignNamespaces(
  objects: readonly ProjectObject[],
  stored: ReadonlyMap<ProjectObject, Live>,
): ProjectObject[] {
  const label = 'app.kubernetes.io/name';
  return objects.filter((object) => {
    const live = groupKindOf(object) === 'Namespace' ? stored.get(object) : undefined;
    if (!live || live.metadata.labels?.[label] === object.metadata.labels?.[label]) return true;
    console.error(`${describeObject(object)} was not made by this project, and is left as it is`);
    return false;
  });
}

/** Throws if the operator is deployed in another namespace, where it would run on without its rights. */
export function checkNamespace(stored: ReadonlyMap<ProjectObject, Live>): void {
  for (const [object, live] of stored) {
    // main.ts may bind other accounts too, and those are free to move.
    const manager = `${object.metadata.labels?.['app.kubernetes.io/name']}-controller-manager`;
    const homeOf = (binding: object): string | undefined =>
      (binding as ClusterRoleBinding).subjects?.find(
        ({ kind, name }) => kind === 'ServiceAccount' && name === manager,
      )?.namespace;
    const [wanted, actual] = [homeOf(object), homeOf(live)];
    if (object.kind !== 'ClusterRoleBinding' || !wanted || !actual || wanted === actual) continue;
    throw new Error(
      `The operator is deployed in the namespace ${actual}, not ${wanted}; pass --namespace ${actual}. ` +
        `To move it, first run "opkit undeploy --keep-crds --namespace ${actual}"`,
    );
  }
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
