// What the controllers of Redis and Prometheus do for a server that runs, whatever becomes of its spec.
import {
  access,
  Job,
  parseDuration,
  PersistentVolumeClaim,
  Pod,
  StatefulSet,
  type CronJob,
  type Handle,
  type Pass,
} from 'cdk8s-operator-kit';
import { autoscalingProblems, type AutoscalingStatus } from './autoscaling/fields.js';
import type { Target, Usage } from './autoscaling/metrics.js';
import { autoscale } from './autoscaling/scale.js';
import { hasVolume, type Server } from './autoscaling/sizes.js';
import { clearBackupJobs } from './backup-jobs.js';
import { backupStatus, backupTrouble, restoreMessage, type BackupStatus } from './backup.js';
import { observeVolume, type VolumeState } from './full-volume.js';
import { isReady, serverPod, targetOf, type StoredPod } from './server-pod.js';
import { capacityOf } from './volume.js';

export const serverUses = {
  // A CronJob's Jobs are not the resource's children, and only their Pods say what came of them.
  jobs: access(Job, 'read', 'create', 'delete').matching('opkit.dev/backup-of'),
  pods: access(Pod, 'read', 'delete').matching('opkit.dev/workload'),
  claims: access(PersistentVolumeClaim, 'patch'),
};

export interface ServerHandles {
  readonly jobs: Handle<typeof Job, 'read' | 'create' | 'delete'>;
  readonly pods: Handle<typeof Pod, 'read' | 'delete'>;
  readonly claims: Handle<typeof PersistentVolumeClaim, 'patch'>;
}

export type ServerPass = Pick<
  Pass<typeof StatefulSet | typeof PersistentVolumeClaim | typeof CronJob>,
  'child' | 'event' | 'requeueAfter' | 'signal'
>;

export interface ServerStatus {
  readonly autoscaling?: AutoscalingStatus;
  readonly volume?: VolumeState;
  readonly backup?: BackupStatus;
  readonly restore?: string;
}

interface Resource {
  readonly metadata: StoredPod['metadata'];
  readonly status?: ServerStatus;
}

interface Program {
  read(target: Target): Promise<Usage>;
  /** The memory that it needs for so many bytes of data. @default - just those */
  readonly needFor?: (bytes: number) => number;
  /** Whether its probe fails when its volume is full, so that a ready one need not be asked. */
  readonly probesVolume: boolean;
}

/** A server that does not answer holds a worker until the timeout, so it is asked this many times less often. */
const silentFactor = 4;

/** Asks the server how it is, scales it, and reports and clears its backups. A field that is to go is undefined. */
export async function monitorServer(
  self: Resource,
  server: Server,
  program: Program,
  handles: ServerHandles,
  pass: ServerPass,
): Promise<ServerStatus> {
  const { spec, names } = server;
  const backup = spec.backup && backupStatus(self, spec.backup.schedule, names, handles);
  announceBackup(backup, self.status?.backup, pass);
  if (backup) await clearBackupJobs(names, handles, pass);

  const pod = serverPod(names, handles.pods, pass);
  // Read once, before the server is asked: its answer says nothing of a volume that grows meanwhile.
  const claim = hasVolume(server, pass) ? pass.child(PersistentVolumeClaim, names.claim) : undefined;
  const capacity = capacityOf(claim);
  const hasQuestion = spec.autoscaling || (capacity && !(program.probesVolume && isReady(pod)));
  const target = hasQuestion ? targetOf(pod) : 'it was not asked';
  const asked = typeof target !== 'string';
  const usage = asked
    ? await program.read({ ...target, signal: pass.signal }).catch((error: Error) => error.message)
    : target;
  pass.signal.throwIfAborted();

  const answer = typeof usage === 'string' ? undefined : usage;
  const volume = observeVolume({ capacity, pod, usage: answer }, self.status?.volume, Date.now());
  const observation = { pod, claim, usage, volumeFull: !!volume.fullAt, needFor: program.needFor ?? Number };
  // Bounds that are refused, or have not reached a workload, steer nothing.
  const scales = [...autoscalingProblems(spec)].length === 0 && pass.child(StatefulSet, names.workload);
  const { status: autoscaling, resized } = scales
    ? await autoscale(server, observation, handles.claims, pass)
    : { status: spec.autoscaling && server.status, resized: false };

  const wasSilent = !spec.autoscaling || server.status?.memory.reason === 'MetricsMissing';
  const factor = asked && !answer && wasSilent ? silentFactor : 1;
  const interval = (scales && spec.autoscaling?.interval) || '30s';
  if (asked || (scales && spec.autoscaling))
    pass.requeueAfter(resized ? 0 : parseDuration(interval) * factor);
  const restore =
    (spec.backup ?? spec.restoreFrom) &&
    (restoreMessage(handles.pods.get(`${names.workload}-0`)) ?? self.status?.restore);
  return { autoscaling, volume: Object.keys(volume).length > 0 ? volume : undefined, backup, restore };
}

function announceBackup(
  now: BackupStatus | undefined,
  before: BackupStatus | undefined,
  pass: ServerPass,
): void {
  const trouble = backupTrouble(now);
  const failure = now?.lastFailure?.time === before?.lastFailure?.time ? undefined : now?.lastFailure;
  if (failure) pass.event('Warning', 'BackupFailed', `A backup failed: ${failure.message}`);
  else if (trouble && trouble !== backupTrouble(before)) pass.event('Warning', 'BackupFailed', trouble);
}

/** For `status.warnings`. */
export function dataWarnings({ backup, restore }: ServerStatus): string[] {
  const pending = restore?.startsWith('restoreFrom has not acted') && restore;
  return [backupTrouble(backup), pending].filter((each) => typeof each === 'string');
}

/** Why the server is not ready, if its volume is full. `path` is where the server is in the resource. */
export function fullVolumeCause(
  { volume, autoscaling }: ServerStatus,
  { spec, names }: Server,
  path: string,
): { reason: string; message: string } | undefined {
  if (!volume?.fullAt) return undefined;
  const grows = spec.autoscaling?.mode === 'Apply' && spec.autoscaling.storage;
  const remedy = (grows && autoscaling?.storage?.message) || `Raise ${path}.storage.size`;
  return {
    reason: 'VolumeFull',
    message: `The volume of PersistentVolumeClaim ${names.claim} is full at ${volume.fullAt}, so the server stores nothing. ${remedy}`,
  };
}
