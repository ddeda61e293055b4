// Jobs that try a change beside the running server, before its Pod is replaced.
import { Job, PersistentVolumeClaim, StatefulSet, type Frozen, type Pass } from 'cdk8s-operator-kit';
import { Manifest, restrictedContainer, type WorkloadNames } from 'cdk8s-operator-kit/constructs';
import type { Construct } from 'constructs';
import type { Container, PodTemplateSpec, Volume } from 'kubernetes-types/core/v1.js';
import { filesAnnotation, renderedObject, templateOf } from './rendered.js';
import { capacityOf } from './volume.js';

interface Preflight {
  readonly metadata: { readonly name: string; readonly labels: Record<string, string> };
  /** The server's Pod as it is to be. */
  readonly template: Required<PodTemplateSpec>;
  /** It exits with 1 to refuse the change. */
  readonly container: Pick<Container, 'name' | 'image' | 'command'>;
  /** Each is mounted where the server mounts the volume of its name. @default [] */
  readonly volumes?: Volume[];
}

/** Labels of its own, or the server's Service would select the Job's Pod. */
export function preflightMetadata(
  names: WorkloadNames,
  suffix: string,
  program: string,
): Preflight['metadata'] {
  const name = `${names.workload}-${suffix}`;
  return { name, labels: { ...names.labels, 'app.kubernetes.io/name': program, 'opkit.dev/workload': name } };
}

/** A Job whose Pod is placed, and pulls its image, as the server's does. It gets no data volume. */
export function addPreflight(
  scope: Construct,
  { metadata, template, container, volumes = [] }: Preflight,
): Construct {
  const server = template.spec;
  const { [filesAnnotation]: digest, ...annotations } = template.metadata.annotations ?? {};
  const volumeMounts = server.containers[0]?.volumeMounts?.filter(({ name }) =>
    volumes.some((each) => each.name === name),
  );
  return new Manifest(scope, metadata.name, Job, {
    metadata: { ...metadata, annotations: { 'opkit.dev/recreate': 'true' } },
    spec: {
      backoffLimit: 2,
      podFailurePolicy: {
        rules: [
          { action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget', status: 'True' }] },
          { action: 'FailJob', onExitCodes: { operator: 'In', values: [1] } },
        ],
      },
      template: {
        // A mesh's sidecar would keep the Job from ending, and it needs no network.
        metadata: {
          labels: { ...metadata.labels, 'sidecar.istio.io/inject': 'false' },
          annotations: { ...annotations, 'linkerd.io/inject': 'disabled' },
        },
        spec: {
          ...server,
          restartPolicy: 'Never',
          terminationGracePeriodSeconds: 1,
          // The server's anti-affinity could leave this Pod no node.
          affinity: server.affinity?.nodeAffinity && { nodeAffinity: server.affinity.nodeAffinity },
          initContainers: undefined,
          containers: [
            {
              ...container,
              resources: {
                requests: { cpu: '10m', memory: '64Mi' },
                limits: { cpu: '500m', memory: '256Mi' },
              },
              volumeMounts,
              securityContext: restrictedContainer(),
              terminationMessagePolicy: 'FallbackToLogsOnError',
            },
          ],
          volumes,
        },
      },
    },
  });
}

const restoreImageOf = (template: Frozen<PodTemplateSpec>): string | undefined =>
  template.spec?.initContainers?.find(({ name }) => name === 'restore')?.image;

/** The restore step runs at every start, so an image that cannot run it would keep even a server with data down. */
export function addRestoreImagePreflight(
  scope: Construct,
  names: WorkloadNames,
  pass: Pick<Pass<typeof StatefulSet | typeof PersistentVolumeClaim>, 'child' | 'order'>,
): void {
  const workload = renderedObject(scope, StatefulSet, names.workload);
  const live = pass.child(StatefulSet, names.workload)?.spec?.template;
  if (!workload || !live) return;
  const template = templateOf(workload);
  const image = restoreImageOf(template);
  if (!image || image === restoreImageOf(live)) return;
  // Its volume is new or lost, and must not meet a Pod that has no restore step.
  const hasClaim = template.spec.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim);
  if (hasClaim && !capacityOf(pass.child(PersistentVolumeClaim, names.claim))) return;
  const script = "restic version || { echo 'The image for backup and restore has no restic'; exit 1; }";
  const job = addPreflight(scope, {
    metadata: preflightMetadata(names, 'restic', 'restic'),
    template,
    container: { name: 'restic', image, command: ['sh', '-c', script] },
  });
  pass.order(job, workload);
}
