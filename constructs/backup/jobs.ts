import type { Construct } from 'constructs';
import type { JobSpec } from 'kubernetes-types/batch/v1.js';
import type { Container, PodSpec, Volume } from 'kubernetes-types/core/v1.js';
import { CronJob, Job } from '../../src/kube/built-in.js';
import { digest } from '../../src/util/digest.js';
import { Manifest } from '../manifest.js';
import { podTemplate, type PodSettings } from '../workload/pod-settings.js';
import { suffixedName, resourcesOf, workloadNames, type IdentityProps } from '../workload/workload.js';
import { backUp, deadlineSeconds } from './backup-scripts.js';
import type { BackupProps, DataProps } from './props.js';
import {
  namespaceVariable,
  resticImage,
  scratchVolume,
  scriptContainer,
  secretVolume,
  variables,
  type Program,
} from './restic.js';

interface Source {
  readonly program: Program;
  readonly identity: IdentityProps;
  readonly settings: PodSettings & DataProps;
  /** The bytes of memory that the server needs, if its data does not say. @default - unknown */
  readonly memory?: number;
  /** What is particular to the program. It has the volume `data`, with what to back up. */
  readonly pod: Pick<PodSpec, 'securityContext' | 'initContainers'> & { readonly volumes: Volume[] };
}

/** The CronJob that backs a server up, and a Job for a `request`. Neither touches the server's own Pod. */
export function addBackup(scope: Construct, props: BackupProps, source: Source): void {
  const { program, identity, settings, pod, memory = 0 } = source;
  const { schedule, keep = 7, owner = 'none', claim = 'none', request } = props;
  // Labels of their own, or the server's Service and anti-affinity would take these Pods for the server.
  const { service, backup: name } = workloadNames(program, identity);
  const { labels } = workloadNames(`${program}-backup`, identity, { 'opkit.dev/backup-of': service });
  const container: Container = {
    ...scriptContainer('backup', backUp[program], { '/etc/restic': 'restic-secret' }),
    image: resticImage(props),
    env: [
      namespaceVariable('NAMESPACE'),
      ...variables({
        RESTIC_REPOSITORY: props.repository,
        SECRET: props.secretRef.name,
        PROGRAM: program,
        NAME: identity.name,
        OWNER: owner,
        CLAIM: claim,
        KEEP: String(keep),
        PINNED: settings.restoreFrom?.snapshot ?? 'none',
        MEMORY_MI: String(Math.ceil(memory / 2 ** 20)),
      }),
    ],
    resources: resourcesOf(props, '128Mi'),
  };
  const spec: JobSpec = {
    backoffLimit: 2,
    activeDeadlineSeconds: deadlineSeconds,
    template: podTemplate(settings, {
      metadata: { labels },
      spec: {
        ...pod,
        restartPolicy: 'Never',
        automountServiceAccountToken: false,
        enableServiceLinks: false,
        containers: [container],
        volumes: [...pod.volumes, scratchVolume, secretVolume('restic-secret', props.secretRef.name)],
      },
    }),
  };
  new Manifest(scope, 'backup', CronJob, {
    metadata: { name, labels },
    spec: {
      schedule: schedule.trim(),
      timeZone: 'UTC',
      concurrencyPolicy: 'Forbid',
      successfulJobsHistoryLimit: 1,
      failedJobsHistoryLimit: 1,
      // By this a controller tells a Job that an earlier spec made.
      jobTemplate: {
        metadata: {
          labels,
          annotations: { 'opkit.dev/backup-spec': digest(JSON.stringify(spec)).slice(0, 8) },
        },
        spec,
      },
    },
  });
  if (!request) return;
  new Manifest(scope, 'backup-now', Job, {
    metadata: {
      name: suffixedName(identity.name, `-${program}-backup-now-${digest(request).slice(0, 8)}`),
      labels,
      // A server is ready whatever becomes of its backup, and a mended spec tries a failed one again.
      annotations: {
        'opkit.dev/backup-now': request,
        'opkit.dev/ready': 'ignore',
        'opkit.dev/recreate': 'true',
      },
    },
    spec,
  });
}
