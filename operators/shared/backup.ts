import {
  access,
  Job,
  Pod,
  rolloutOf,
  type Frozen,
  type Handle,
  type Pass,
  type Stored,
  type z,
} from 'cdk8s-operator-kit';
import type { WorkloadNames } from 'cdk8s-operator-kit/constructs';
import { Cron } from 'croner';
import type { backupStatusFields } from './backup-fields.js';

const requestAnnotation = 'opkit.dev/backup-now';

type BackupStatus = Frozen<NonNullable<z.infer<typeof backupStatusFields.backup>>>;
type StoredJob = Frozen<Stored<typeof Job>>;
type StoredPod = Frozen<Stored<typeof Pod>>;

interface Resource {
  readonly metadata: StoredPod['metadata'];
  readonly status?: { readonly backup?: BackupStatus; readonly restore?: string };
}

export interface BackupHandles {
  readonly jobs: Handle<typeof Job, 'read'>;
  readonly pods: Handle<typeof Pod, 'read'>;
}

/** A CronJob's Jobs are not the resource's children, and only their Pods say what came of them. */
export const backupUses = {
  jobs: access(Job, 'read').matching('opkit.dev/backup-of'),
  pods: access(Pod, 'read').matching('opkit.dev/workload'),
};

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
  backup: T | undefined,
  { jobs }: BackupHandles,
  pass: Pick<Pass, 'requeueAfter'>,
): (T & { owner: string; request?: string }) | undefined {
  const asked = metadata.annotations?.[requestAnnotation];
  const request = asked === status?.backup?.lastRequest ? undefined : asked;
  const served = (job: StoredJob): boolean =>
    job.metadata.ownerReferences?.[0]?.uid === metadata.uid &&
    job.metadata.annotations?.[requestAnnotation] === request &&
    !!job.status?.completionTime;
  // This pass records the result, and the next prunes the Job.
  if (backup && request && jobs.list({ where: served }).length > 0) pass.requeueAfter(1000);
  return backup && { ...backup, owner: metadata.uid, request };
}

/** The status fields `backup` and `restore`. Jobs and Pods come and go, so what they said is carried over. */
export function dataStatus(
  self: Resource,
  spec: { readonly backup?: { readonly schedule: string }; readonly restoreFrom?: object },
  names: WorkloadNames,
  handles: BackupHandles,
): NonNullable<Resource['status']> {
  const backup = spec.backup && backupStatus(self, spec.backup.schedule, names, handles);
  const restore = spec.restoreFrom && (restoreMessage(names, handles) ?? self.status?.restore);
  return { ...(backup && { backup }), ...(restore && { restore }) };
}

function restoreMessage({ selector }: WorkloadNames, { pods }: BackupHandles): string | undefined {
  const [pod] = pods.list({ labelSelector: { matchLabels: selector } });
  const container = pod?.status?.initContainerStatuses?.find(({ name }) => name === 'restore');
  const ended = container?.state?.terminated ?? container?.lastState?.terminated;
  return ended && (lastLine(ended.message) ?? `restic ended with ${ended.reason}`);
}

function backupStatus(
  self: Resource,
  schedule: string,
  { service }: WorkloadNames,
  handles: BackupHandles,
): BackupStatus {
  const stored = self.status?.backup ?? {};
  let { lastSuccess, lastFailure, lastRequest } = stored;
  let active: string | undefined;
  const labelSelector = { matchLabels: { 'opkit.dev/backup-of': service } };
  const allPods = handles.pods.list({ labelSelector });
  // Older ones are those of a deleted resource of the same name.
  const jobs = handles.jobs.list({ labelSelector }).filter((job) => created(job) >= created(self));

  for (const job of jobs.sort(byAge)) {
    const { name, uid, annotations } = job.metadata;
    const pods = allPods.filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid === uid).sort(byAge);
    for (const pod of pods) lastFailure = later(lastFailure, failureOf(pod));
    const end = job.status?.conditions?.find(
      ({ type, status }) => /^(Complete|Failed)$/.test(type) && status === 'True',
    );
    const time = end?.lastTransitionTime ?? created(job);
    if (!end) {
      active = `Job ${name} ${progressOf(pods.at(-1))}`;
    } else if (end.type === 'Complete') {
      const done = pods.find(({ status }) => status?.phase === 'Succeeded');
      const message = lastLine(done?.status?.containerStatuses?.[0]?.state?.terminated?.message);
      const snapshot = /^Saved snapshot (\w+)/.exec(message ?? '')?.[1];
      if (snapshot || time !== lastSuccess?.time)
        lastSuccess = later(lastSuccess, { time, snapshot, message });
      lastRequest = annotations?.[requestAnnotation] ?? lastRequest;
    } else if (end.reason !== 'BackoffLimitExceeded' || (lastFailure?.time ?? '') < created(job)) {
      lastFailure = later(lastFailure, { time, message: `Job ${name}: ${end.message}` });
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
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const ended = containers.map(({ state }) => state?.terminated).find((each) => each?.exitCode);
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
    ? `cannot start: ${message}`
    : 'is running';
}

/** The first time on the schedule after the last success. Until there is one, the first since it was set. */
function dueTime(
  schedule: string,
  success: string | undefined,
  stored: string | undefined,
): string | undefined {
  const since = success
    ? Date.parse(success)
    : Math.min(Date.now(), stored ? Date.parse(stored) - 1000 : Infinity);
  // To a CronJob these mean "*". croner takes them for a choice of days, to which the other day field then adds.
  const fields = schedule
    .trim()
    .split(/\s+/)
    .map((field) => (/(^|,)\*(\/0*1)?(,|$)/.test(field) ? '*' : field));
  // The spec is refused for it. croner would read a name such as @yearly, a date, or fields for seconds and years.
  if (fields.length !== 5 || schedule.includes(':')) return stored;
  try {
    return (
      new Cron(fields.join(' '), { utcOffset: 0, sloppyRanges: true })
        .nextRun(new Date(since))
        ?.toISOString()
        .replace('.000', '') ?? stored
    );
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

/** As it will be stored, so that it can be compared with that. */
function defined<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}
