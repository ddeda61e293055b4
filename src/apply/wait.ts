import { toApplied } from '../converge/desired.js';
import { inStep, within } from '../converge/drift.js';
import { readinessOf } from '../converge/readiness.js';
import { isBuiltIn } from '../kube/groups.js';
import type { Live } from '../kube/kind.js';
import { isApplyBy } from '../kube/managed-fields.js';
import { dig, isRecord } from '../util/json.js';
import { hasCompleted, hasTtl, lastStateOf, versionWith } from './deleted-job.js';
import { managerOf, type ApplyOptions } from './options.js';
import { kindsDefinedBy } from './resolve.js';
import type { Run, Target } from './run.js';

/** Waits until discovery, which is what clients go by, shows the kinds of the CRDs among `targets`. */
export async function waitUntilServed(run: Run, targets: readonly Target[]): Promise<void> {
  const crds = targets.filter(
    (each) => kindsDefinedBy(each.object).length > 0 && run.actionOf(each) !== 'failed',
  );
  await run.until(crds, async ({ object }, live) => {
    const conditions = [dig(live, 'status', 'conditions')].flat().filter(isRecord);
    const refused = conditions.find(({ type, status }) => type === 'NamesAccepted' && status === 'False');
    if (refused) throw new Error(`its names are not accepted: ${refused.message as string}`);
    if (!conditions.some(({ type, status }) => type === 'Established' && status === 'True')) {
      return 'it is not established yet';
    }
    for (const kind of kindsDefinedBy(object)) {
      if (await run.kindOf(kind)) continue;
      run.rediscover(kind.apiVersion);
      return `${kind.apiVersion} is not served yet`;
    }
    return undefined;
  });
}

export type Version = Partial<Pick<Live['metadata'], 'resourceVersion' | 'generation'>>;

/** `applied` has the version at which the apply left each target. */
export async function waitUntilReady(
  run: Run<ApplyOptions>,
  targets: readonly Target[],
  applied: ReadonlyMap<Target, Version>,
): Promise<void> {
  // Where each was last known to exist.
  const versions = new Map([...applied].map(([target, { resourceVersion }]) => [target, resourceVersion]));
  await run.until(targets, async (target, live) => {
    const { kind } = target;
    if (hasTtl(target)) {
      if (!live || live.metadata.deletionTimestamp) {
        const last = live ?? (await lastStateOf(run, target, versions.get(target)));
        if (hasCompleted(kind, last)) return undefined;
      } else versions.set(target, (await versionWith(run, target)) ?? versions.get(target));
    }
    if (!live) throw new Error('it was deleted before it was ready');
    if (live.metadata.generation !== applied.get(target)?.generation && runsOtherPods(run, target, live))
      throw new Error('its Pod template was changed meanwhile, so what was applied is not what rolls out');
    const { state, message = 'it is not ready' } = await readinessOf(
      kind,
      live,
      run.writer,
      run.options.signal,
    );
    if (state === 'ready') return undefined;
    const why = [await run.options.explain?.(live), message].filter(Boolean).join('; ');
    if (state === 'stuck') throw new Error(why);
    return why;
  });
}

/** Whether someone has changed a field that we applied to a Pod template, as `kubectl rollout undo` does. */
function runsOtherPods({ options }: Run<ApplyOptions>, { object }: Target, live: Live): boolean {
  const own = live.metadata.managedFields?.find((entry) => isApplyBy(entry, managerOf(options)));
  const { apiVersion, kind, metadata, spec } = toApplied(object, live, () => undefined);
  const template = isBuiltIn(object) && dig(spec, 'template');
  const pods = { apiVersion, kind, metadata: { name: metadata.name }, spec: { template } };
  // What is only added, such as the annotation of a restart, changes nothing of ours.
  return !!own && !!template && !inStep(pods, live, own, true, (want, have) => within(want, have ?? {}));
}
