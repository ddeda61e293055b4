import { ignoring } from '../client/errors.js';
import { decideRemoval, isContainer, isKept } from '../converge/removal.js';
import { definedKind, VolumeFinder } from '../converge/volumes.js';
import { groupKindOf, isCrd } from '../kube/groups.js';
import { describeObject, type Kind, type Live, type StoredObject } from '../kube/kind.js';
import { identityOf } from '../manifests/objects.js';
import type { ApplySet } from './apply-set.js';
import { removeInStages } from './delete.js';
import { withLock } from './lock.js';
import type { ApplyOptions } from './options.js';
import type { Run, Target } from './run.js';

type Member = Target & { readonly object: StoredObject };

interface Members {
  readonly members: Member[];
  /** The recorded kinds that the cluster does not serve. They may still have members. */
  readonly unserved: string[];
}

interface Plan extends Pick<Members, 'unserved'> {
  readonly toDelete: Member[];
  readonly spared: Map<Member, string>;
  /** The input, the set's parent and what is spared. */
  readonly staying: Target[];
}

/** Deletes the members that are not among `applied`, and gives them. */
export async function prune(
  run: Run<ApplyOptions>,
  set: ApplySet,
  applied: readonly Target[],
): Promise<Member[]> {
  const execute = async (
    { toDelete, spared, staying, unserved }: Plan,
    guard?: () => void,
  ): Promise<Member[]> => {
    for (const kind of unserved) run.options.onWarning?.(`Not pruned: ${set.unservedAdvice(kind)}`);
    for (const [member, reason] of spared) run.report(member, 'spared', reason);
    if (run.failed) return [];
    const recheck = async (live: Live): Promise<void> => {
      const reason = set.isMember(live)
        ? await reasonToSpare(run, live, staying)
        : 'it has left the ApplySet';
      if (reason) throw new Error(`not deleted, because it changed meanwhile: ${reason}`);
    };
    await removeInStages(run, toDelete, {
      action: 'pruned',
      wait: run.options.wait ?? false,
      guard,
      recheck,
    });
    if (!run.failed)
      await set.narrow(
        [...applied, ...spared.keys()].map(({ object }) => object),
        unserved,
      );
    return toDelete;
  };
  // Most runs delete nothing, and they need no lock.
  const plan = await planPrune(run, set, applied);
  if (plan.toDelete.length === 0 || run.options.dryRun || run.failed) return execute(plan);
  return withLock(set, run.options, async (guard) => execute(await planPrune(run, set, applied), guard));
}

async function planPrune(run: Run<ApplyOptions>, set: ApplySet, applied: readonly Target[]): Promise<Plan> {
  const { members, unserved } = await listMembers(run, set, applied);
  await checkNoneWasPruned(run, set, applied, members);
  const wanted = new Set(
    [...applied.map(({ object }) => object), ...(run.options.leftOut ?? [])].map(identityOf),
  );
  const left = members.filter(({ object }) => !wanted.has(identityOf(object)));
  const plan: Plan = { toDelete: [], spared: new Map(), staying: [set.parent, ...applied], unserved };
  const lasting = members.filter(({ object }) => wanted.has(identityOf(object)) || isKept(object));
  const isLast = ({ object }: Target): boolean => isContainer(object);
  const volumes = new VolumeFinder(run.client, run.options.signal);
  for (const group of [left.filter((each) => !isLast(each)), left.filter(isLast)]) {
    await run.each(group, async (member) => {
      const unknown = unserved.find((kind) => mayHold(member.object, kind));
      const reason =
        (await reasonToSpare(run, member.object, plan.staying, volumes)) ??
        takenAlong(member, lasting, left) ??
        (unknown && set.unservedAdvice(unknown));
      (reason ? plan.staying : plan.toDelete).push(member);
      if (reason) plan.spared.set(member, reason);
    });
  }
  return plan;
}

/** The garbage collector deletes an object once all its owners are gone, also one that is meant to stay. */
function takenAlong(owner: Member, lasting: readonly Member[], left: readonly Member[]): string | undefined {
  const dependent = lasting.find(
    ({ object: { metadata } }) =>
      metadata.ownerReferences?.some(({ uid }) => uid === owner.object.metadata.uid) &&
      metadata.ownerReferences.every(({ uid }) => left.some(({ object }) => object.metadata.uid === uid)),
  );
  return dependent && `it owns ${describeObject(dependent.object)}, which would go too`;
}

function mayHold(container: Live, kind: string): boolean {
  return isCrd(container) ? definedKind(container) === kind : groupKindOf(container) === 'Namespace';
}

/** Throws if another run has pruned part of the input. To prune its objects in turn would leave neither's. */
async function checkNoneWasPruned(
  run: Run,
  set: ApplySet,
  applied: readonly Target[],
  members: readonly Member[],
): Promise<void> {
  await set.reload();
  if (!set.prunedByAnother || run.options.dryRun) return;
  const found = new Set(members.map(({ object }) => identityOf(object)));
  const lost = applied.find(({ object }) => !found.has(identityOf(object)));
  if (!lost) return;
  await set.widen(applied.map(({ object }) => object));
  throw new Error(
    `another run has pruned ${describeObject(lost.object)} meanwhile, so nothing was pruned; run this again`,
  );
}

async function listMembers(run: Run, set: ApplySet, applied: readonly Target[]): Promise<Members> {
  const { dryRun, signal } = run.options;
  const known = new Map(applied.map(({ kind }) => [groupKindOf(kind), kind]));
  const list = async (kind: Kind | undefined): Promise<Member[] | undefined> => {
    if (!kind) return undefined;
    const lists = await Promise.all(
      (kind.namespaced ? [set.namespace, ...set.namespaces] : [undefined]).map((namespace) =>
        run.resource(kind, namespace).list({ labelSelector: set.selector, signal }),
      ),
    ).catch(ignoring('NotFound'));
    return lists?.flat().map((object) => ({ kind, object }) as Member);
  };
  const found: Members = { members: [], unserved: [] };
  for (const name of set.kinds) {
    // A dry run has not stored the input's CRDs, so a kind may be served in another version, or not yet.
    const listed = (await list(known.get(name))) ?? (await list(await run.findKind(name)));
    if (!listed && !(dryRun && known.has(name))) found.unserved.push(name);
    for (const each of listed ?? []) if (set.isMember(each.object)) found.members.push(each);
  }
  return found;
}

async function reasonToSpare(
  run: Run<ApplyOptions>,
  live: Live,
  staying: readonly Target[],
  volumes = new VolumeFinder(run.client, run.options.signal),
): Promise<string | undefined> {
  const controller = live.metadata.ownerReferences?.find((owner) => owner.controller);
  if (controller && !isKept(live)) return `${controller.kind} ${controller.name} controls it now`;
  const facts = { staying: staying.map(({ object }) => object), allow: run.options.allowPrune ?? [] };
  let removal = decideRemoval(live, facts);
  if (removal.action === 'find volumes')
    removal = decideRemoval(live, { ...facts, volumes: await volumes.find(live) });
  if (removal.action !== 'spare') return undefined;
  const { because, message } = removal;
  return because === 'kept' || because === 'in use'
    ? message
    : `${message}; --allow-prune=${because} deletes it`;
}
