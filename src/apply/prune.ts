import { isApiError } from '../client/errors.js';
import { decideRemoval, isContainer, isKept } from '../converge/removal.js';
import { findVolumes } from '../converge/volumes.js';
import { groupKindOf } from '../kube/groups.js';
import { describeObject, type Live, type StoredObject } from '../kube/kind.js';
import { identityOf } from '../manifests/objects.js';
import type { ApplySet } from './apply-set.js';
import { removeInStages } from './delete.js';
import type { ApplyOptions } from './options.js';
import type { Run, Target } from './run.js';
import { inTurn } from './turn.js';

type Member = Target & { readonly object: StoredObject };

/** Deletes the members that are not among `applied`, and gives them. */
export async function prune(
  run: Run<ApplyOptions>,
  set: ApplySet,
  applied: readonly Target[],
): Promise<Member[]> {
  const wanted = new Set(applied.map(({ object }) => identityOf(object)));
  /** The members that have left the input. It throws if another run has pruned some that have not. */
  const leftOver = async (): Promise<Member[]> => {
    const all = await members(run, set, applied);
    await set.reload();
    const found = new Set(all.map(({ object }) => identityOf(object)));
    const lost =
      set.prunedByAnother &&
      !run.options.dryRun &&
      applied.find(({ object }) => !found.has(identityOf(object)));
    if (!lost) return all.filter(({ object }) => !wanted.has(identityOf(object)));
    await set.widen(applied.map(({ object }) => object));
    throw new Error(
      `another run has pruned ${describeObject(lost.object)} meanwhile, so nothing was pruned; run this again`,
    );
  };

  const recheck = (live: Live): void => {
    if (set.isInAnotherSet(live) || isKept(live))
      throw new Error(
        'not deleted, because it was kept or joined another ApplySet meanwhile; run this again',
      );
  };

  // Most runs delete nothing, and they need no turn.
  let verdict = await judge(run, [set.parent, ...applied], await leftOver());
  const finish = async (guard?: () => void): Promise<Member[]> => {
    for (const [member, reason] of verdict.spared) run.report(member, 'spared', reason);
    if (run.failed) return [];
    await removeInStages(run, verdict.doomed, {
      action: 'pruned',
      wait: run.options.wait ?? false,
      guard,
      recheck,
    });
    if (!run.failed) await set.narrow([...applied, ...verdict.spared.keys()].map(({ object }) => object));
    return verdict.doomed;
  };
  if (verdict.doomed.length === 0 || run.options.dryRun || run.failed) return finish();
  return inTurn(set, run.options, async (guard) => {
    verdict = await judge(run, [set.parent, ...applied], await leftOver());
    return finish(guard);
  });
}

async function judge(
  run: Run<ApplyOptions>,
  inInput: readonly Target[],
  left: readonly Member[],
): Promise<{ doomed: Member[]; spared: Map<Member, string> }> {
  const spared = new Map<Member, string>();
  const staying = [...inInput];
  const doomed: Member[] = [];
  const isLast = ({ object }: Target): boolean => isContainer(object);
  for (const group of [left.filter((each) => !isLast(each)), left.filter(isLast)]) {
    await run.each(group, async (member) => {
      const reason = await reasonToSpare(run, member.object, staying);
      (reason ? staying : doomed).push(member);
      if (reason) spared.set(member, reason);
    });
  }
  return { doomed, spared };
}

async function members(run: Run, set: ApplySet, applied: readonly Target[]): Promise<Member[]> {
  const known = new Map(applied.map(({ kind }) => [groupKindOf(kind), kind]));
  const kinds = await Promise.all(set.kinds.map(async (name) => known.get(name) ?? run.findKind(name)));
  const found: Member[] = [];
  for (const kind of kinds) {
    if (!kind) continue;
    const lists = (kind.namespaced ? [set.namespace, ...set.namespaces] : [undefined]).map((namespace) =>
      run
        .resource(kind, namespace)
        .list({ labelSelector: set.selector, signal: run.options.signal })
        .catch((error: unknown) => {
          // In a dry run the kind's CRD may not exist yet.
          if (isApiError(error, 'NotFound')) return [];
          throw error;
        }),
    );
    for (const object of (await Promise.all(lists)).flat())
      if (set.isMember(object)) found.push({ kind, object: object as Member['object'] });
  }
  return found;
}

async function reasonToSpare(
  run: Run<ApplyOptions>,
  live: Live,
  staying: readonly Target[],
): Promise<string | undefined> {
  const controller = live.metadata.ownerReferences?.find((owner) => owner.controller);
  if (controller && !isKept(live)) return `${controller.kind} ${controller.name} controls it now`;
  const facts = { staying: staying.map(({ object }) => object), allow: run.options.allowPrune ?? [] };
  let removal = decideRemoval(live, facts);
  if (removal.action === 'find volumes')
    removal = decideRemoval(live, {
      ...facts,
      volumes: await findVolumes(run.client, live, run.options.signal),
    });
  if (removal.action !== 'spare') return undefined;
  const { because, message } = removal;
  return because === 'kept' || because === 'in use'
    ? message
    : `${message}; --allow-prune=${because} deletes it`;
}
