import {
  CronJob,
  isApiError,
  PersistentVolumeClaim,
  type Handle,
  type Job,
  type Pass,
  type Pod,
} from 'cdk8s-operator-kit';
import type { WorkloadNames } from 'cdk8s-operator-kit/constructs';
import type { JobSpec } from 'kubernetes-types/batch/v1.js';
import { backupRuns, dueTime, endOf } from './backup.js';
import type { StoredPod } from './server-pod.js';

const specAnnotation = 'opkit.dev/backup-spec';

function isRunning({ status }: StoredPod): boolean {
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  return containers.some(({ state }) => state?.running);
}

/** Replaces a scheduled Job that is stuck on an earlier spec, and lets a deleted claim go. */
export async function clearBackupJobs(
  names: WorkloadNames,
  handles: {
    readonly jobs: Handle<typeof Job, 'read' | 'create' | 'delete'>;
    readonly pods: Handle<typeof Pod, 'read' | 'delete'>;
  },
  pass: Pick<Pass<typeof CronJob | typeof PersistentVolumeClaim>, 'child' | 'event'>,
): Promise<void> {
  const cronJob = pass.child(CronJob, names.backup);
  if (!cronJob?.spec) return;
  const { jobTemplate, schedule } = cronJob.spec;
  const { uid, namespace } = cronJob.metadata;
  const wanted = jobTemplate.metadata?.annotations?.[specAnnotation];
  const claimIsDeleted = !!pass.child(PersistentVolumeClaim, names.claim)?.metadata.deletionTimestamp;

  for (const { job, pods } of backupRuns(names, handles)) {
    const { name, annotations, ownerReferences, creationTimestamp, deletionTimestamp } = job.metadata;
    if (endOf(job)) {
      // Even a Pod that has ended keeps the claim that it mounted, and so the server from getting a new one.
      const holders = pods.filter(({ spec }) =>
        spec?.volumes?.some((volume) => volume.persistentVolumeClaim),
      );
      if (claimIsDeleted) for (const pod of holders) await handles.pods.delete(pod);
      continue;
    }
    if (ownerReferences?.[0]?.uid !== uid || deletionTimestamp) continue;
    const isFirstTry = pods.length === 1 && !pods.some(({ status }) => status?.phase === 'Failed');
    const isGoingWell = isFirstTry && pods.some((pod) => isRunning(pod) || pod.status?.phase === 'Succeeded');
    if (annotations?.[specAnnotation] === wanted || isGoingWell) continue;

    // The CronJob itself makes up for a time that it has missed meanwhile.
    if (Date.parse(dueTime(schedule, creationTimestamp, undefined) ?? '') > Date.now()) {
      const owner = {
        apiVersion: CronJob.apiVersion,
        kind: CronJob.kind,
        name: names.backup,
        uid,
        controller: true,
      };
      const metadata = {
        labels: jobTemplate.metadata?.labels,
        annotations: jobTemplate.metadata?.annotations,
        name: `${names.backup}-${wanted}`,
        namespace,
        ownerReferences: [owner],
      };
      await handles.jobs.create({ metadata, spec: jobTemplate.spec as JobSpec }).catch((error: unknown) => {
        if (!isApiError(error, 'AlreadyExists')) throw error;
      });
    }
    await handles.jobs.delete(job);
    pass.event('Normal', 'BackupReplaced', `Replaced Job ${name}, which an earlier spec made`);
  }
}
