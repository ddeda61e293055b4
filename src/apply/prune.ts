import type { APIGroup } from 'kubernetes-types/meta/v1.js';
import { isApiError } from '../client/errors.js';
import { crdKind, groupKindOf } from '../kube/groups.js';
import type { Kind } from '../kube/kind.js';
import { identityOf } from '../manifests/objects.js';
import { dig } from '../util/json.js';
import type { ApplySet } from './apply-set.js';
import { removeInStages } from './delete.js';
import type { ApplyOptions } from './options.js';
import type { Live, Run, Target } from './run.js';
import { holdsVolumes } from './volumes.js';

type Member = Target & { readonly object: Live };

/** Deletes the members that are not among `applied`, and gives them. */
export async function prune(
  run: Run<ApplyOptions>,
  set: ApplySet,
  applied: readonly Target[],
): Promise<Member[]> {
  const wanted = new Set(applied.map(({ object }) => identityOf(object)));
  const left = (await members(run, set, applied)).filter(({ object }) => !wanted.has(identityOf(object)));

  const staying = [set.parent, ...applied];
  const doomed: Member[] = [];
  // Namespaces and CRDs are judged last, because they stay for whatever else is spared.
  const isHolder = ({ object }: Target): boolean => ['Namespace', crdKind].includes(groupKindOf(object));
  for (const group of [left.filter((each) => !isHolder(each)), left.filter(isHolder)]) {
    await run.each(group, async (member) => {
      const reason = await reasonToSpare(run, member.object, staying);
      (reason ? staying : doomed).push(member);
      if (reason) run.report(member, 'spared', reason);
    });
  }
  if (run.failed) return [];
  await removeInStages(run, doomed, { action: 'pruned', wait: run.options.wait ?? false });
  if (!run.failed) await set.narrow(staying.slice(1).map(({ object }) => object));
  return doomed;
}

async function members(run: Run, set: ApplySet, applied: readonly Target[]): Promise<Member[]> {
  const known = new Map(applied.map(({ kind }) => [groupKindOf(kind), kind]));
  const kinds = await Promise.all(set.kinds.map(async (name) => known.get(name) ?? findKind(run, name)));
  const found: Member[] = [];
  for (const kind of kinds) {
    if (!kind) continue;
    const lists = (kind.namespaced ? [run.namespace, ...set.namespaces] : [undefined]).map((namespace) =>
      run.list(kind, namespace, set.selector).catch((error: unknown) => {
        // In a dry run the kind's CRD may not exist yet.
        if (isApiError(error, 'NotFound')) return [];
        throw error;
      }),
    );
    for (const object of (await Promise.all(lists)).flat())
      if (set.isMember(object)) found.push({ kind, object });
  }
  return found;
}

/** `Deployment.apps` in any version that is served. */
async function findKind(run: Run, groupKind: string): Promise<Kind | undefined> {
  const [kind = '', ...rest] = groupKind.split('.');
  if (rest.length === 0) return run.kindOf({ apiVersion: 'v1', kind });
  const group = await run.get<APIGroup>(`/apis/${encodeURIComponent(rest.join('.'))}`);
  for (const { groupVersion } of group?.versions ?? []) {
    const found = await run.kindOf({ apiVersion: groupVersion, kind });
    if (found) return found;
  }
  return undefined;
}

async function reasonToSpare(
  run: Run<ApplyOptions>,
  live: Live,
  staying: readonly Target[],
): Promise<string | undefined> {
  const { allowPrune = [] } = run.options;
  const unless = (group: (typeof allowPrune)[number], what: string): string | undefined =>
    allowPrune.includes(group) ? undefined : `${what}; --allow-prune=${group} deletes it`;
  const { name, ownerReferences = [] } = live.metadata;
  const controller = ownerReferences.find((owner) => owner.controller);
  if (controller) return `${controller.kind} ${controller.name} controls it now`;

  if (groupKindOf(live) === 'Namespace') {
    const used = staying.some(({ object }) => object.metadata.namespace === name);
    return used
      ? 'objects of this set are still in it'
      : unless('namespaces', 'all that is in it would go too');
  }
  if (groupKindOf(live) === crdKind) {
    const defines = `${dig(live, 'spec', 'names', 'kind') as string}.${dig(live, 'spec', 'group') as string}`;
    const used = staying.some(({ object }) => groupKindOf(object) === defines);
    return used
      ? 'objects of this set are still of its kind'
      : unless('crds', 'all its resources would go too');
  }
  if (allowPrune.includes('volumes')) return undefined;
  try {
    return (await holdsVolumes(run, live)) ? unless('volumes', 'stored data would be lost') : undefined;
  } catch (error) {
    if (!isApiError(error, 'Forbidden')) throw error;
    return unless('volumes', `it may own volumes, and finding out was refused: ${error.message}`);
  }
}
