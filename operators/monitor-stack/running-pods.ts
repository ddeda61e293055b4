// Patches to the rendered Pod templates, so that an upgrade of the operator replaces no Pod that it need not.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { JsonPatch } from 'cdk8s';
import { PersistentVolumeClaim, StatefulSet } from 'cdk8s-operator-kit';
import type { Deployment, Frozen, Handle, Pass, Pod, Secret, Stored } from 'cdk8s-operator-kit';
import type { WorkloadNames } from 'cdk8s-operator-kit/constructs';
import type { Construct } from 'constructs';
import type { PodTemplateSpec, Volume } from 'kubernetes-types/core/v1.js';
import { nearlyFull, type VolumeState } from '../shared/full-volume.js';
import { filesAnnotation, renderedObject, templateOf } from '../shared/rendered.js';

type WorkloadKind = typeof StatefulSet | typeof Deployment;
type Template = Frozen<PodTemplateSpec>;

interface Handles {
  readonly secrets: Handle<typeof Secret, 'read'>;
  readonly pods: Handle<typeof Pod, 'read'>;
}

const boundAnnotation = 'opkit.dev/size-bound';
const checksumAnnotation = 'opkit.dev/checksum';
const secretsAnnotation = 'opkit.dev/secrets-in-use';
const podSpec = '/spec/template/spec';

const annotationPath = (name: string): string =>
  `/spec/template/metadata/annotations/${name.replace('/', '~1')}`;

function hasSameFilesAndImage(a: Template, b: Template): boolean {
  const summary = ({ metadata, spec }: Template): unknown => [
    metadata?.annotations?.[filesAnnotation],
    spec?.containers[0]?.image,
  ];
  return isDeepStrictEqual(summary(a), summary(b));
}

const isSizeBound = (arg: string): boolean => arg.startsWith('--storage.tsdb.retention.size=');

function hasSizeBound(template: Template | undefined): boolean {
  return !!template?.spec?.containers[0]?.args?.some(isSizeBound);
}

/** For `status.warnings`: it has more data than a bound would leave it, so it is not given one unasked. */
export function noBoundWarnings(
  running: Template | undefined,
  { usedPercent = 0 }: VolumeState = {},
): string[] {
  if (usedPercent <= nearlyFull || hasSizeBound(running)) return [];
  return [
    `Prometheus' data fills over ${usedPercent}% of its volume, and has no bound yet. Raise spec.prometheus.storage.size, or set spec.prometheus.retentionSize, which drops the oldest samples`,
  ];
}

/**
 * Data that was written with no bound gets none until it `isDue`, as one could drop samples at once. The claim records
 * that its data has a bound, because it outlives the workload.
 */
export function settleSizeBound(
  scope: Construct,
  names: WorkloadNames,
  {
    claim,
    running,
    isDue,
  }: { claim?: Frozen<Stored<typeof PersistentVolumeClaim>>; running?: Template; isDue: boolean },
): void {
  const hasData = claim || running?.spec?.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim);
  if (isDue || !hasData || hasSizeBound(running) || claim?.metadata.annotations?.[boundAnnotation]) {
    renderedObject(scope, PersistentVolumeClaim, names.claim)?.metadata.addAnnotation(
      boundAnnotation,
      'true',
    );
    return;
  }
  const workload = renderedObject(scope, StatefulSet, names.workload);
  if (!workload) return;
  const args = templateOf(workload).spec.containers[0]?.args?.filter((arg) => !isSizeBound(arg));
  workload.addJsonPatch(JsonPatch.replace(`${podSpec}/containers/0/args`, args));
}

/**
 * For a workload with files in a Secret. A Pod with no volume that got those files from a ConfigMap runs on, though the
 * ConfigMap is pruned: the kubelet keeps what it has mounted. Its template moves to the Secret once it needs a new Pod.
 */
export async function fitSecretFiles(
  scope: Construct,
  kind: WorkloadKind,
  names: WorkloadNames,
  handles: Handles,
  pass: Pick<Pass<WorkloadKind>, 'child'>,
): Promise<void> {
  const workload = renderedObject(scope, kind, names.workload);
  if (!workload) return;
  const template = templateOf(workload);
  const { volumes = [] } = template.spec;
  const holdsFiles = ({ name, secret }: Volume): boolean => secret?.secretName === `${names.service}-${name}`;
  if (!volumes.some(holdsFiles)) return;

  const live = pass.child(kind, names.workload);
  const running = live?.spec?.template;
  const mustRunOn =
    running &&
    hasSameFilesAndImage(template, running) &&
    !volumes.some(({ persistentVolumeClaim }) => persistentVolumeClaim) &&
    !isPodStarting(names, handles);
  // The runtime's checksum would change with the move, so this digest stands in for it.
  const inUse =
    mustRunOn &&
    (await secretsDigest(
      // Only a restore reads restic's.
      volumes.filter((each) => !holdsFiles(each) && each.name !== 'restic-secret'),
      handles,
    ));
  if (!inUse || (live.metadata.annotations?.[secretsAnnotation] ?? inUse) !== inUse) {
    // It has no salt, so a viewer could test guesses at a password against it. The runtime's checksum rolls the Pod.
    workload.addJsonPatch(JsonPatch.remove(annotationPath(filesAnnotation)));
    return;
  }
  workload.metadata.addAnnotation(secretsAnnotation, inUse);
  workload.metadata.addAnnotation('opkit.dev/roll', 'false');
  const mounted = volumes.map((each) =>
    holdsFiles(each) ? { name: each.name, configMap: { name: each.secret?.secretName } } : each,
  );
  workload.addJsonPatch(
    JsonPatch.replace(`${podSpec}/volumes`, mounted),
    JsonPatch.add(annotationPath(checksumAnnotation), running.metadata?.annotations?.[checksumAnnotation]),
  );
}

/** Whether a kubelet is setting a Pod up, for which it needs every volume's source. */
function isPodStarting({ selector }: WorkloadNames, { pods }: Handles): boolean {
  return pods.list({ labelSelector: { matchLabels: selector } }).some(({ status = {} }) => {
    if (status.phase === 'Pending') return !!status.containerStatuses;
    // After a restart of its node.
    const sandbox = status.conditions?.find(({ type }) => type === 'PodReadyToStartContainers');
    return status.phase === 'Running' && sandbox?.status === 'False';
  });
}

/** Salted with the Secrets' UIDs, which a viewer cannot read. */
async function secretsDigest(volumes: Volume[], { secrets }: Handles): Promise<string> {
  const hash = createHash('sha256');
  for (const { secretName, items = [] } of volumes.flatMap(({ secret }) => secret ?? [])) {
    const secret = await secrets.get(secretName ?? '');
    hash.update(JSON.stringify([secret?.metadata.uid, items.map(({ key }) => secret?.data?.[key])]));
  }
  return hash.digest('hex');
}
