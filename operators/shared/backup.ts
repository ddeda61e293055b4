import {
  CronJob,
  parseSchedule,
  PersistentVolumeClaim,
  Pod,
  rolloutOf,
  TerminalError,
  type Frozen,
  type Handle,
  type Job,
  type Pass,
  type Stored,
  type z,
} from 'cdk8s-operator-kit';
import type { WorkloadNames } from 'cdk8s-operator-kit/constructs';
import type { JobCondition } from 'kubernetes-types/batch/v1.js';
import type { backupStatusFields } from './backup-fields.js';
import { defined } from './fields.js';
import { lastEnds, type StoredPod } from './server-pod.js';

const requestAnnotation = 'opkit.dev/backup-now';
const cannotStart = 'cannot start:';

export type BackupStatus = Frozen<NonNullable<z.infer<typeof backupStatusFields.backup>>>;
export type StoredJob = Frozen<Stored<typeof Job>>;

interface Resource {
  readonly metadata: StoredPod['metadata'];
  readonly status?: { readonly backup?: BackupStatus };
}

export interface BackupHandles {
  readonly jobs: Handle<typeof Job, 'read'>;
  readonly pods: Handle<typeof Pod, 'read'>;
}

/** The Jobs and Pods of a server's backups. */
export function backupRuns(
  { service }: WorkloadNames,
  handles: BackupHandles,
): { job: StoredJob; pods: StoredPod[] }[] {
  const labelSelector = { matchLabels: { 'opkit.dev/backup-of': service } };
  const pods = handles.pods.list({ labelSelector }).sort(byAge);
  return handles.jobs
    .list({ labelSelector })
    .sort(byAge)
    .map((job) => ({
      job,
      pods: pods.filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid === job.metadata.uid),
    }));
}

/** The condition that says how a Job has ended, if it has. */
export function endOf(job: StoredJob): Frozen<JobCondition> | undefined {
  return job.status?.conditions?.find(
    ({ type, status }) => /^(Complete|Failed)$/.test(type) && status === 'True',
  );
}

/** What the alert BackupLate reads. */
export const backupGauges = {
  opkit_backup_due_timestamp_seconds: {
    help: 'When the schedule asks for the next successful backup',
    value: ({ status }: Resource): number | undefined =>
      Date.parse(status?.backup?.dueTime ?? '') / 1000 || undefined,
  },
};

/**
 * The construct's `backup` for a resource. With its UID as the owner, a resource that is made again, or has a
 * namesake in another cluster, never forgets the other's snapshots.
 */
export function backupOf<T extends object>(
  { metadata, status }: Resource,
  { backup, storage }: { readonly backup?: T; readonly storage: { readonly ephemeral?: boolean } },
  names: WorkloadNames,
  { jobs }: BackupHandles,
  pass: Pick<Pass<typeof PersistentVolumeClaim | typeof CronJob>, 'child' | 'requeueAfter'>,
): (T & { owner: string; claim?: string; request?: string }) | undefined {
  // Backups that an earlier release set up without a volume go on.
  if (backup && storage.ephemeral && !pass.child(CronJob, names.backup))
    throw new TerminalError(
      'InvalidSpec',
      'backup needs a volume, and the server runs without one; set storage.size, which restarts it empty',
    );
  const asked = metadata.annotations?.[requestAnnotation];
  const request = asked === status?.backup?.lastRequest ? undefined : asked;
  const served = (job: StoredJob): boolean =>
    job.metadata.ownerReferences?.[0]?.uid === metadata.uid &&
    job.metadata.annotations?.[requestAnnotation] === request &&
    !!job.status?.completionTime;
  // This pass records the result, and the next prunes the Job.
  if (backup && request && jobs.list({ where: served }).length > 0) pass.requeueAfter(1000);
  const claim = pass.child(PersistentVolumeClaim, names.claim)?.metadata.uid;
  return backup && { ...backup, owner: metadata.uid, claim, request };
}

/** What the last step of the restore said. */
export function restoreMessage(pod: StoredPod | undefined): string | undefined {
  const steps = lastEnds(pod).filter(({ name }) => name === 'restore' || name === 'load');
  const failed = steps.find(({ exitCode }) => exitCode);
  if (failed) return lastLine(failed.message) ?? `Container ${failed.name} ended with ${failed.reason}`;
  return lastLine(steps.findLast(({ message }) => message)?.message);
}

/** What keeps its backups from succeeding now. */
export function backupTrouble({ active, lastFailure, lastSuccess }: BackupStatus = {}): string | undefined {
  if (active?.includes(cannotStart)) return `The backup is stuck: ${active}`;
  if (!lastFailure || lastFailure.time < (lastSuccess?.time ?? '')) return undefined;
  return `The last backup failed: ${lastFailure.message}`;
}

/** Jobs and Pods come and go, so what they said is carried over. */
export function backupStatus(
  self: Resource,
  schedule: string,
  names: WorkloadNames,
  handles: BackupHandles,
): BackupStatus {
  const stored = self.status?.backup ?? {};
  let { lastSuccess, lastFailure, lastRequest } = stored;
  let active: string | undefined;
  // Older ones are those of a deleted resource of the same name.
  for (const { job, pods } of backupRuns(names, handles).filter(({ job }) => created(job) >= created(self))) {
    const { name, annotations } = job.metadata;
    const end = endOf(job);
    const summary = `Job ${name}: ${end?.message}`;
    // The Pods' watch may lag behind the Job's, whose word stands only until a Pod gives the cause.
    if (end?.reason === 'BackoffLimitExceeded' && lastFailure?.message === summary && pods.some(failureOf))
      lastFailure = undefined;
    for (const pod of pods) lastFailure = later(lastFailure, failureOf(pod));
    const time = end?.lastTransitionTime ?? created(job);
    if (!end) {
      active = `Job ${name} ${progressOf(pods.at(-1))}`;
    } else if (end.type === 'Complete') {
      const done = pods.find(({ status }) => status?.phase === 'Succeeded');
      const message = lastLine(done?.status?.containerStatuses?.[0]?.state?.terminated?.message);
      const snapshot = /^Saved snapshot (\w+)/.exec(message ?? '')?.[1];
      if (snapshot || time !== lastSuccess?.time)
        lastSuccess = later(lastSuccess, { time, snapshot, message });
      // The Job is pruned once its request is recorded, so that waits for the Pod which names the snapshot.
      if (done || pods.every((pod) => failureOf(pod) ?? pod.metadata.deletionTimestamp))
        lastRequest = annotations?.[requestAnnotation] ?? lastRequest;
    } else if (end.reason !== 'BackoffLimitExceeded' || (lastFailure?.time ?? '') < created(job)) {
      lastFailure = later(lastFailure, { time, message: summary });
    }
  }
  return defined({
    lastSuccess: lastSuccess && defined(lastSuccess),
    lastFailure,
    lastRequest,
    active,
    dueTime: dueTime(schedule, lastSuccess?.time, stored.dueTime),
  });
}

function failureOf(pod: StoredPod): BackupStatus['lastFailure'] {
  const { status } = pod;
  if (status?.phase !== 'Failed') return undefined;
  const ended = lastEnds(pod).find(({ exitCode }) => exitCode);
  // An eviction is told in the Pod's own message.
  const cause = ended?.reason === 'OOMKilled' ? ended.reason : lastLine(status.message ?? ended?.message);
  return {
    time: ended?.finishedAt ?? created(pod),
    message: cause ?? `Pod ${pod.metadata.name} ended with code ${ended?.exitCode}`,
  };
}

function progressOf(pod: StoredPod | undefined): string {
  if (!pod) return 'has no Pod yet';
  const { state, message } = rolloutOf(Pod, pod);
  const unscheduled = pod.status?.conditions?.some(({ reason }) => reason === 'Unschedulable');
  return pod.status?.phase === 'Pending' && (state === 'stuck' || unscheduled)
    ? `${cannotStart} ${message}`
    : 'is running';
}

/** The first time on the schedule after the last success. Until there is one, the first since it was set. */
export function dueTime(
  schedule: string,
  success: string | undefined,
  stored: string | undefined,
): string | undefined {
  const since = success
    ? Date.parse(success)
    : Math.min(Date.now(), stored ? Date.parse(stored) - 1000 : Infinity);
  // The spec is refused for a name such as @yearly.
  if (schedule.includes('@')) return stored;
  try {
    return parseSchedule(schedule).next(new Date(since)).toISOString().replace('.000', '');
  } catch {
    // The spec is refused for it, and the CronJob keeps its earlier schedule.
    return stored;
  }
}

function later<T extends { readonly time: string }>(
  known: T | undefined,
  found: T | undefined,
): T | undefined {
  return found && found.time >= (known?.time ?? '') ? found : known;
}

function created({ metadata }: Pick<StoredJob, 'metadata'>): string {
  return metadata.creationTimestamp ?? '';
}

function byAge(a: Pick<StoredJob, 'metadata'>, b: Pick<StoredJob, 'metadata'>): number {
  return (created(a) + a.metadata.name).localeCompare(created(b) + b.metadata.name);
}

function lastLine(text = ''): string | undefined {
  return text.trim().split('\n').at(-1)?.slice(0, 700) || undefined;
}
