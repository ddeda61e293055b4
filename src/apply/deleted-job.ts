// `ttlSecondsAfterFinished` can delete a Job between two polls. How it ended is then in its last watch event.
import { isApiError } from '../client/errors.js';
import { groupKindOf } from '../kube/groups.js';
import type { Kind, Live } from '../kube/kind.js';
import { rolloutOf } from '../kube/rollout.js';
import { messageOf } from '../util/errors.js';
import { dig } from '../util/json.js';
import type { Run, Target } from './run.js';

const replayMs = 30_000;

export function hasTtl({ object }: Target): boolean {
  return groupKindOf(object) === 'Job.batch' && dig(object, 'spec', 'ttlSecondsAfterFinished') !== undefined;
}

/** A recent version at which the Job exists. Its own may be hours old, and the server keeps minutes of history. */
export async function versionWith(run: Run, { kind, object }: Target): Promise<string | undefined> {
  const { name, namespace } = object.metadata;
  const filter = { fieldSelector: `metadata.name=${name}`, signal: run.options.signal };
  try {
    for await (const page of run.resource(kind, namespace).pages(filter))
      if (page.items.length > 0) return page.resourceVersion;
  } catch (error) {
    // A Job that outlasts one poll needs no more than `get`.
    if (!isApiError(error, 'Forbidden')) throw error;
  }
  return undefined;
}

/** The Job as it was when it was deleted, which happened after `resourceVersion`. */
export async function lastStateOf(
  run: Run,
  { kind, object }: Target,
  resourceVersion?: string,
): Promise<Live> {
  const { name, namespace } = object.metadata;
  const signal = AbortSignal.any([
    AbortSignal.timeout(replayMs),
    ...(run.options.signal ? [run.options.signal] : []),
  ]);
  const events = run
    .resource(kind, namespace)
    .watch({ fieldSelector: `metadata.name=${name}`, resourceVersion, signal });
  try {
    for await (const event of events) if (event.type === 'DELETED') return event.object;
    throw new Error('the watch has ended');
  } catch (cause) {
    throw new Error(`it was deleted, and how it ended cannot be read: ${messageOf(cause)}`, { cause });
  }
}

/** For a Job that is being deleted, or was. It throws if the Job has failed. */
export function hasCompleted(kind: Kind, job: Live): boolean {
  const { state, message } = rolloutOf(kind, {
    ...job,
    metadata: { ...job.metadata, deletionTimestamp: undefined },
  });
  if (state === 'stuck') throw new Error(message);
  return state === 'ready' && !dig(job, 'spec', 'suspend');
}
