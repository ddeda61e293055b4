// The half of autoscaling that `render` does. It asks no server: it lays what was decided earlier over the spec.
import {
  compareQuantities,
  parseQuantity,
  PersistentVolumeClaim,
  StatefulSet,
  type Frozen,
  type Pass,
} from 'cdk8s-operator-kit';
import type { WorkloadNames } from 'cdk8s-operator-kit/constructs';
import type { PodSpec } from 'kubernetes-types/core/v1.js';
import { shortest } from '../quantity.js';
import { isEphemeral, type Storage } from '../volume.js';
import { withinBounds } from './decide.js';
import type { Autoscaling, AutoscalingStatus } from './fields.js';

type Amounts = Readonly<Record<string, string | number>>;
type Resources = { readonly requests?: Amounts; readonly limits?: Amounts };

/** The spec of a Redis, or a MonitorStack's `prometheus`. */
export interface ServerSpec {
  readonly autoscaling?: Autoscaling;
  readonly resources?: Resources;
  readonly storage?: Storage;
  readonly backup?: { readonly schedule: string };
  readonly restoreFrom?: object;
}

export interface Server<Spec extends ServerSpec = ServerSpec> {
  readonly spec: Spec;
  readonly status: AutoscalingStatus | undefined;
  readonly names: WorkloadNames;
}

export type Children = Pick<Pass<typeof StatefulSet | typeof PersistentVolumeClaim>, 'child'>;

/** The spec with the memory and the volume size that autoscaling has reached. */
export function autoscaled<Spec extends ServerSpec>(server: Server<Spec>, pass: Children): Spec {
  const { autoscaling, storage, resources } = server.spec;
  let { spec } = server;
  // In either mode, because a volume that has grown stays so.
  const grown = pass.child(PersistentVolumeClaim, server.names.claim)?.spec?.resources?.requests?.storage;
  if (autoscaling && storage?.size && grown && compareQuantities(grown, storage.size) > 0)
    spec = { ...spec, storage: { ...storage, size: grown } };

  const applied = appliedMemory(server, pass);
  if (!applied) return spec;
  const memory = shortest(applied);
  // The constructs' default, which they drop once any amount is given.
  const requests =
    Object.keys({ ...resources?.requests, ...resources?.limits }).length > 0
      ? resources?.requests
      : { cpu: '100m' };
  return {
    ...spec,
    resources: { requests: { ...requests, memory }, limits: { ...resources?.limits, memory } },
  };
}

export function hasVolume({ spec, names }: Server, pass: Children): boolean {
  return !isEphemeral(spec.storage, pass.child(StatefulSet, names.workload));
}

export function appliesMemory(server: Server, pass: Children): boolean {
  const { autoscaling } = server.spec;
  return autoscaling?.mode === 'Apply' && !!autoscaling.memory && hasVolume(server, pass);
}

/** The bytes that replace the spec's memory, if any do. A server with data gets no limit before its use is known. */
export function appliedMemory(server: Server, pass: Children): number | undefined {
  const { spec, status, names } = server;
  const bounds = spec.autoscaling?.memory;
  if (!bounds || !appliesMemory(server, pass)) return undefined;
  const workload = pass.child(StatefulSet, names.workload);
  const isEmpty = !workload && !spec.restoreFrom && !pass.child(PersistentVolumeClaim, names.claim);
  // A resource that was restored from a backup has lost its status, but the workload still has its size.
  const known = status ? status.memory.applied : fixedMemory(workload?.spec?.template.spec);
  const size = known ?? (isEmpty ? memoryOf(spec.resources) : undefined);
  return size === undefined ? undefined : withinBounds(parseQuantity(size), bounds);
}

/** The limit, or else the request. */
export function memoryOf(resources: Resources | undefined): number {
  return parseQuantity(resources?.limits?.memory ?? resources?.requests?.memory ?? 0);
}

/** The server's memory, if its request and its limit are the same. */
export function fixedMemory(pod: Frozen<PodSpec> | undefined): number | undefined {
  const { requests, limits } = pod?.containers[0]?.resources ?? {};
  const same = requests?.memory && limits?.memory && compareQuantities(requests.memory, limits.memory) === 0;
  return same ? memoryOf({ limits }) : undefined;
}
