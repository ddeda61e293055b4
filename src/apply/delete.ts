import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../client/client.js';
import { isApiError } from '../client/errors.js';
import { retryOnConflict } from '../client/resource.js';
import { deleteOrder, inStages } from '../converge/order.js';
import { groupKindOf } from '../kube/groups.js';
import type { Live } from '../kube/kind.js';
import { ManifestError, placeOf } from '../manifests/errors.js';
import type { ManifestEntry } from '../manifests/objects.js';
import { readManifests, type Source } from '../manifests/read.js';
import { content } from './content.js';
import { resolve } from './resolve.js';
import type { ObjectResult } from './result.js';
import { refOf, Run, type RunOptions, type Target } from './run.js';

export interface DeleteOptions extends RunOptions {
  /** Waits until each stage is gone before it starts the next. @default true */
  readonly wait?: boolean;
}

/**
 * Deletes the objects, in the reverse of the order that they are applied in. One that does not exist is
 * `absent`. Rejects with an ApplyError if any fails.
 */
export async function deleteManifests(
  client: Client,
  source: Source,
  options: DeleteOptions = {},
): Promise<ObjectResult[]> {
  const run = new Run(client, options);
  const entries = await readManifests(source, options);
  if (entries.length === 0) throw new ManifestError(['The input holds no objects']);
  return deleteEntries(run, entries);
}

/** With `recheck`, the entries are stored objects, and only those very objects are deleted. */
export async function deleteEntries(
  run: Run<DeleteOptions>,
  entries: readonly ManifestEntry[],
  recheck?: Removal['recheck'],
): Promise<ObjectResult[]> {
  const { targets, unknown } = await resolve(run, entries);
  // Such an object may well exist, and what follows it may be the operator that has to clear its finalizer.
  const wrongVersions: string[] = [];
  for (const { object, error, file = 'The input', line } of unknown) {
    const served = error ? undefined : await run.findKind(groupKindOf(object));
    if (served)
      wrongVersions.push(
        `${placeOf({ file, line })}: the cluster serves no ${object.kind} in ${object.apiVersion}; use ${served.apiVersion}`,
      );
  }
  if (wrongVersions.length > 0) throw new ManifestError(wrongVersions);
  for (const subject of unknown) {
    if (subject.error) run.fail(subject, subject.error);
    else run.report(subject, 'absent', `the cluster serves no ${groupKindOf(subject.object)}`);
  }
  await removeInStages(run, targets, { action: 'deleted', wait: run.options.wait ?? true, recheck });
  return run.finish();
}

interface Removal {
  readonly action: 'deleted' | 'pruned';
  readonly wait: boolean;
  /** Called before each deletion of a listed target. It throws to forbid it. */
  readonly guard?: () => void;
  /** For targets that were listed: called with one that has changed since. It throws to forbid the deletion. */
  readonly recheck?: (live: Live) => Promise<void>;
}

/** After a stage that fails nothing more is deleted: a later stage may hold the operator that must clear a finalizer. */
export async function removeInStages(
  run: Run,
  targets: readonly Target[],
  { action, wait, guard, recheck }: Removal,
): Promise<void> {
  let blocked = false;
  for (const stage of inStages(targets, deleteOrder)) {
    if (blocked) {
      for (const target of stage)
        run.fail(target, 'not deleted, because an object that must go first is still there');
      continue;
    }
    const terminating = new Map<Target, string | undefined>();
    await run.each(stage, async (target) => {
      const answer = await (recheck ? removeListed(run, target, recheck, guard) : remove(run, target, {}));
      if (answer && answer !== 'gone' && wait && !run.options.dryRun)
        terminating.set(target, answer.metadata.uid);
      else run.report(target, answer ? action : 'absent');
    });
    await run.until([...terminating.keys()], (target, live) => {
      const why = whyNotGone(live, terminating.get(target));
      if (!why) run.report(target, action);
      return why;
    });
    blocked = stage.some((target) => run.actionOf(target) === 'failed');
  }
}

/** Deletes only the version that was judged. Earlier stages may have taken minutes, so a newer one is judged again. */
function removeListed(
  run: Run,
  target: Target,
  recheck: (live: Live) => Promise<void>,
  guard?: () => void,
): ReturnType<typeof remove> {
  let judged = target.object as Live;
  let attempts = 0;
  return retryOnConflict(async () => {
    if (attempts++ > 0) {
      const live = await run.find(target);
      if (!live) return undefined;
      if (live.metadata.uid !== judged.metadata.uid)
        throw new Error('not deleted, because it was replaced meanwhile; run this again');
      // Judging can take several requests, and a busy status would then win each race.
      if (!isDeepStrictEqual(content(live), content(judged))) await recheck(live);
      judged = live;
    }
    guard?.();
    const { uid, resourceVersion } = judged.metadata;
    return remove(run, target, { uid, resourceVersion });
  }, run.options);
}

/** Gives the object while it is terminating, `gone`, or undefined if there was nothing to delete. */
async function remove(
  run: Run,
  target: Target,
  preconditions: { readonly uid?: string; readonly resourceVersion?: string },
): Promise<Live | 'gone' | undefined> {
  try {
    const write = { ...refOf(target), verb: 'delete', preconditions, manager: '' } as const;
    return (await run.writer.send(write, run.options.signal)) ?? 'gone';
  } catch (error) {
    if (isApiError(error, 'NotFound')) return undefined;
    // Older servers refuse to delete a namespace that is already terminating.
    const live = isApiError(error, 'Conflict') && !preconditions.uid ? await run.find(target) : undefined;
    if (live?.metadata.deletionTimestamp) return live;
    throw error;
  }
}

/** Why the object with this uid is not gone yet. */
export function whyNotGone(live: Live | undefined, uid: string | undefined): string | undefined {
  if (!live || live.metadata.uid !== uid) return undefined;
  const finalizers = live.metadata.finalizers ?? [];
  return `it is still being deleted${finalizers.length > 0 ? `, held by the finalizer ${finalizers.join(', ')}` : ''}`;
}
