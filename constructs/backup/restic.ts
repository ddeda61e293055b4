import type { Construct } from 'constructs';
import type { JobSpec } from 'kubernetes-types/batch/v1.js';
import type { Container, EnvVar, PodSpec, Volume } from 'kubernetes-types/core/v1.js';
import { CronJob, Job } from '../../src/kube/built-in.js';
import { digest } from '../../src/util/digest.js';
import { Manifest } from '../manifest.js';
import { restrictedContainer } from '../workload/pod-security.js';
import { podTemplate, type PodSettings } from '../workload/pod-settings.js';
import { childName, imageOf, resourcesOf, workloadNames, type IdentityProps } from '../workload/workload.js';
import { sourceOf, type BackupProps, type RepositoryProps, type RestoreProps } from './props.js';
import { backUp, deadlineSeconds, restore } from './scripts.js';

type Program = keyof typeof backUp;

/** Without a `namespace`, the Pod's own counts. */
function resticContainer(
  name: string,
  script: string,
  props: RepositoryProps & { readonly namespace?: string },
  variables: Readonly<Record<string, string>>,
): Container {
  const given = { RESTIC_REPOSITORY: props.repository, SECRET: props.secretRef.name, ...variables };
  const namespace: EnvVar = props.namespace
    ? { name: 'NAMESPACE', value: props.namespace }
    : { name: 'NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } };
  return {
    name,
    image: imageOf(props, { image: 'restic/restic', tag: '0.18.1' }),
    command: ['sh', '-c', script, name],
    env: [namespace, ...Object.entries(given).map(([name, value]) => ({ name, value }))],
    resources: resourcesOf(props, '128Mi'),
    volumeMounts: [
      { name: 'data', mountPath: '/data' },
      { name: 'restic-tmp', mountPath: '/tmp' },
      { name: 'restic-secret', mountPath: '/etc/restic', readOnly: true },
    ],
    securityContext: restrictedContainer(),
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

function resticVolumes({ secretRef }: RepositoryProps): Volume[] {
  return [
    { name: 'restic-tmp', emptyDir: {} },
    // Optional, so that the script can say what is missing, and a server that has its data starts without it.
    { name: 'restic-secret', secret: { secretName: secretRef.name, optional: true } },
  ];
}

/** The server's Pod, with a first container that fills its volume `data` if that is empty. */
export function withRestore(
  program: Program,
  name: string,
  restoreFrom: RestoreProps | undefined,
  pod: PodSpec,
): PodSpec {
  const props = sourceOf({ restoreFrom });
  if (!props) return pod;
  const variables = { PROGRAM: program, NAME: props.name || name, SNAPSHOT: props.snapshot ?? 'latest' };
  const container = resticContainer('restore', restore[program], props, variables);
  // The server's, so that the Pod asks for no more than it did, and keeps its class of service.
  if (!props.resources) container.resources = pod.containers[0]?.resources;
  return { ...pod, initContainers: [container], volumes: [...(pod.volumes ?? []), ...resticVolumes(props)] };
}

interface Source {
  readonly program: Program;
  readonly identity: IdentityProps;
  readonly settings: PodSettings;
  /** What is particular to the program. It has the volume `data`, with what to back up. */
  readonly pod: Pick<PodSpec, 'securityContext' | 'initContainers'> & { readonly volumes: Volume[] };
}

/** The CronJob that backs a server up, and a Job for a `request`. Neither touches the server's own Pod. */
export function addBackup(scope: Construct, props: BackupProps, source: Source): void {
  const { program, identity, settings, pod } = source;
  const { schedule, keep = 7, owner = 'none', request } = props;
  // Labels of their own, or the server's Service and anti-affinity would take these Pods for the server.
  const of = { 'opkit.dev/backup-of': workloadNames(program, identity).service };
  const { workload: name, labels } = workloadNames(`${program}-backup`, identity, of);
  const variables = { PROGRAM: program, NAME: identity.name, OWNER: owner, KEEP: String(keep) };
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
        containers: [resticContainer('backup', backUp[program], props, variables)],
        volumes: [...pod.volumes, ...resticVolumes(props)],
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
      jobTemplate: { metadata: { labels }, spec },
    },
  });
  if (!request) return;
  new Manifest(scope, 'backup-now', Job, {
    metadata: {
      name: childName(identity.name, `-${program}-backup-now-${digest(request).slice(0, 8)}`),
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
