import { readinessOf } from '../converge/readiness.js';
import { dig, isRecord } from '../util/json.js';
import { hasCompleted, hasTtl, lastStateOf, versionWith } from './deleted-job.js';
import type { ApplyOptions } from './options.js';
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

/** `applied` has the resourceVersion at which each target was last known to exist. */
export async function waitUntilReady(
  run: Run<ApplyOptions>,
  targets: readonly Target[],
  applied: ReadonlyMap<Target, string | undefined>,
): Promise<void> {
  const versions = new Map(applied);
  await run.until(targets, async (target, live) => {
    const { kind } = target;
    if (hasTtl(target)) {
      if (!live || live.metadata.deletionTimestamp) {
        const last = live ?? (await lastStateOf(run, target, versions.get(target)));
        if (hasCompleted(kind, last)) return undefined;
      } else versions.set(target, (await versionWith(run, target)) ?? versions.get(target));
    }
    if (!live) throw new Error('it was deleted before it was ready');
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
