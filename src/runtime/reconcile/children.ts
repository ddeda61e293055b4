import type { Verdict } from '../../controller/define.js';
import { hashAnnotation, operatorLabel, type Live } from '../../controller/ownership.js';
import type { Child } from '../../controller/render.js';
import { readyCondition, type Status } from '../../controller/status.js';
import { isCustomKind } from '../../kind/define.js';
import { describeObject, keyOf, resourceName, type Kind, type Rollout } from '../../kube/kind.js';
import { rolloutOf } from '../../kube/rollout.js';
import { stampChecksum } from './checksum.js';
import { syncChild } from './child.js';
import { Halt, type RunningPass } from './pass.js';

const childrenAtOnce = 8;

/** Applies `children`, prunes the resource's others, and judges the result. */
export async function syncChildren(
  pass: RunningPass,
  children: readonly Child[],
): Promise<Verdict | undefined> {
  const applied = new Map<Child, Live>();
  let halt: Halt | undefined;
  for (const { object } of children) pass.noting(object);

  for (const turn of [0, 1, 2]) {
    const wave = children.filter((child) => turnOf(child) === turn);
    for (let start = 0; start < wave.length; start += childrenAtOnce) {
      const results = await Promise.allSettled(
        wave.slice(start, start + childrenAtOnce).map(async (child) => {
          await stampChecksum(pass, child, applied);
          applied.set(child, await syncChild(pass, child));
        }),
      );
      for (const result of results) {
        if (result.status === 'fulfilled') continue;
        if (!(result.reason instanceof Halt)) throw result.reason;
        halt ??= result.reason;
      }
    }
    // A workload must not start on configuration that is someone else's, or not as rendered.
    if (halt) throw halt;
  }
  await prune(pass, children);

  const rollouts = children.map((child) => ({
    child,
    ...childRollout(pass, child.kind, applied.get(child) as Live),
  }));
  const worst =
    rollouts.find(({ state }) => state === 'stuck') ?? rollouts.find(({ state }) => state !== 'ready');
  if (!worst) return undefined;
  const message = `${describeObject(worst.child.object)}: ${worst.message ?? 'it is not ready'}`;
  return worst.state === 'stuck'
    ? { state: 'stuck', reason: 'RolloutStuck', message }
    : { state: 'waiting', reason: 'Progressing', message };
}

export function childRollout(pass: RunningPass, kind: Kind, live: Live & { status?: Status }): Rollout {
  // Having no status means nothing in general, but we know when one is on its way.
  const ours =
    isCustomKind(kind) &&
    pass.services.cluster.props.controllers.some((each) => resourceName(each.kind) === resourceName(kind));
  if (ours && !readyCondition(live.status)) return { state: 'progressing', message: 'it has no status yet' };
  return rolloutOf(kind, live);
}

/** A namespace must exist first. Pods read their configuration as they start, and a binding needs its role. */
function turnOf({ kind: { group, kind } }: Child): number {
  if (!group && kind === 'Namespace') return 0;
  return group === 'apps' || group === 'batch' || /^(Pod|(Cluster)?RoleBinding)$/.test(kind) ? 2 : 1;
}

async function prune(pass: RunningPass, children: readonly Child[]): Promise<void> {
  const { cluster, controller } = pass.services;
  const wanted = new Set(
    children.map(({ kind, object }) => `${resourceName(kind)} ${keyOf(object.metadata)}`),
  );
  for (const kind of controller.definition.owns) {
    for (const live of cluster.children(kind).store.byIndex('owner', pass.self.metadata.uid)) {
      const { labels, annotations, deletionTimestamp, uid, resourceVersion } = live.metadata;
      const rendered =
        labels?.[operatorLabel] === cluster.props.operatorName && annotations?.[hashAnnotation];
      if (!rendered || deletionTimestamp || wanted.has(`${resourceName(kind)} ${keyOf(live.metadata)}`))
        continue;
      // The version too, in case someone has just taken the object out of our hands.
      await cluster.delete(pass.target(kind, live.metadata), { uid, resourceVersion }, pass.signal);
      pass.log.info({ object: describeObject(live) }, 'Pruned');
    }
  }
}
