import {
  compareQuantities,
  PersistentVolumeClaim,
  StatefulSet,
  TerminalError,
  type Frozen,
  type Kind,
  type Pass,
  type Stored,
} from 'cdk8s-operator-kit';
import { Manifest, type WorkloadNames } from 'cdk8s-operator-kit/constructs';
import type { Construct } from 'constructs';
import type { PodSpec, PodTemplateSpec } from 'kubernetes-types/core/v1.js';
import type { ObjectMeta } from 'kubernetes-types/meta/v1.js';
import { renderedObject } from './rendered.js';

const keepAnnotation = 'opkit.dev/keep';
const claimAnnotation = 'opkit.dev/claim';

export interface Storage {
  readonly size?: string | number;
  readonly storageClass?: string;
  readonly retain?: boolean;
  readonly ephemeral?: boolean;
}

/** A live StatefulSet or Deployment. */
type Workload = Frozen<{ metadata: ObjectMeta; spec?: { template: PodTemplateSpec } }>;
type Claims = Pick<Pass<typeof PersistentVolumeClaim>, 'child'>;

interface Volume {
  /** Where `storage` is in the resource, for messages. */
  readonly path: string;
  readonly storage?: Storage;
  /** Whether the workload is rendered. @default true */
  readonly enabled?: boolean;
  /** For `settleVolume`, unset means the child StatefulSet. */
  readonly workload?: Workload;
}

function podWithoutVolume(workload: Workload | undefined): Frozen<PodSpec> | undefined {
  const pod = workload?.spec?.template.spec;
  return pod?.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim) ? undefined : pod;
}

/**
 * A server that was rendered without a volume gets one only when its spec asks, as the restart empties it. A claim
 * that was taken out of its Pod template by hand is drift, and is put back.
 */
export function isEphemeral(storage: Storage | undefined, workload: Workload | undefined): boolean {
  const hasClaim = storage?.size || workload?.metadata.annotations?.[claimAnnotation];
  return storage?.ephemeral ?? (!hasClaim && !!podWithoutVolume(workload));
}

/** Where the spec does not say that the server has a volume, its rendered workload says so to `isEphemeral`. */
export function markDefaultVolume(
  scope: Construct,
  kind: Kind,
  names: WorkloadNames,
  { storage, workload }: Volume,
): void {
  if (storage?.size || isEphemeral(storage, workload)) return;
  renderedObject(scope, kind, names.workload)?.metadata.addAnnotation(claimAnnotation, names.claim);
}

/** Undefined for a claim that has no volume, or is being deleted. */
export function capacityOf(
  claim: Frozen<Stored<typeof PersistentVolumeClaim>> | undefined,
): string | undefined {
  if (claim?.status?.phase !== 'Bound' || claim.metadata.deletionTimestamp) return undefined;
  return claim.status.capacity?.storage ?? claim.spec?.resources?.requests?.storage;
}

/** For `status.warnings`: the server has no volume, though its spec does not say so. */
export function noVolumeWarnings({ path, storage, enabled = true, workload }: Volume): string[] {
  if (!enabled || storage?.ephemeral || !isEphemeral(storage, workload)) return [];
  return [
    `It runs without a volume, so a restart loses its data. Set ${path}.size, which restarts it once, or ${path}.ephemeral: true`,
  ];
}

/** Records an Event for each warning that status does not have yet. */
export function announceWarnings(
  { status }: { readonly status?: { readonly warnings?: readonly string[] } },
  warnings: readonly string[],
  pass: Pick<Pass, 'event'>,
): void {
  for (const warning of warnings)
    if (!status?.warnings?.includes(warning)) pass.event('Warning', 'NoVolume', warning);
}

/** What to do about a claim that waits with no class. The API server would have filled in a default one. */
export function missingClassAdvice(
  pass: Claims,
  names: WorkloadNames,
  { path, storage }: Volume,
): string | undefined {
  const claim = storage?.ephemeral ? undefined : pass.child(PersistentVolumeClaim, names.claim);
  if (claim?.status?.phase !== 'Pending' || claim.spec?.storageClassName !== undefined) return undefined;
  return `PersistentVolumeClaim ${names.claim} has no class, as the cluster has no default StorageClass; set ${path}.storageClass, make a class the default, or set ${path}.ephemeral: true to keep no data`;
}

/** The storage to render a workload with, given what it already has. Refuses what a claim cannot do. */
export function settleVolume(
  scope: Construct,
  pass: Pick<Pass<typeof PersistentVolumeClaim | typeof StatefulSet>, 'child' | 'requeueAfter'>,
  { claim: name, labels, workload: workloadName }: WorkloadNames,
  { path, storage: given = {}, enabled = true, workload = pass.child(StatefulSet, workloadName) }: Volume,
): Storage & { readonly running?: Frozen<PodSpec> } {
  const ephemeral = isEphemeral(given, workload);
  const storage = ephemeral ? { ephemeral, running: podWithoutVolume(workload) } : given;
  const claim = pass.child(PersistentVolumeClaim, name);
  if (!claim?.spec) return storage;
  const { accessModes, storageClassName, resources } = claim.spec;

  if (!enabled || ephemeral) {
    // The claim's own mark decides whether it is pruned, so a change of `retain` must reach it first.
    const keep = String(given.retain ?? true);
    if (claim.metadata.annotations?.[keepAnnotation] !== keep && !claim.metadata.deletionTimestamp) {
      new Manifest(scope, 'unused-claim', PersistentVolumeClaim, {
        metadata: { name, labels, annotations: { [keepAnnotation]: keep } },
        spec: { accessModes, storageClassName, resources },
      });
      pass.requeueAfter(0);
    }
    return storage;
  }

  const size = resources?.requests?.storage ?? 0;
  const bound = claim.status?.phase === 'Bound';
  const anew = `or delete PersistentVolumeClaim ${name} and its Pod, which loses the data`;
  if (given.size && compareQuantities(given.size, size) < 0) {
    const message = `${path}.size is ${given.size}, but a volume cannot shrink; use at least ${size}, ${anew}`;
    throw new TerminalError('VolumeCannotShrink', message);
  }
  // A claim that waits for want of a class can still be given one.
  const fixed = bound || storageClassName !== undefined;
  if (fixed && given.storageClass && given.storageClass !== storageClassName) {
    const remedy = storageClassName ? `use ${storageClassName}` : 'leave it out';
    const message = `${path}.storageClass is ${given.storageClass}, but a volume cannot change its class; ${remedy}, ${anew}`;
    throw new TerminalError('VolumeClassFixed', message);
  }
  // The server lets only a bound claim grow, and no claim lose its class.
  return {
    ...given,
    size: (bound && given.size) || size,
    storageClass: given.storageClass || storageClassName,
  };
}
