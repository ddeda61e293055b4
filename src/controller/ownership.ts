import type { OwnerReference } from 'kubernetes-types/meta/v1.js';
import { keyOf, resourceName, splitApiVersion, type Kind, type StoredObject } from '../kube/kind.js';
import type { Frozen } from '../util/frozen.js';

/** An object as the cache holds it. */
export type Live = Frozen<StoredObject>;

// These are stored in users' clusters, so they never change.
/** The label on every child, by which the cache picks them out. Its value is the operator's name. */
export const operatorLabel = 'opkit.dev/operator';
/** Two digests of the child as it was last rendered, joined by a dot: of all of it, and of its outline. */
export const hashAnnotation = 'opkit.dev/hash';
/** On a Pod template: a digest of the configuration that it refers to. */
export const checksumAnnotation = 'opkit.dev/checksum';
/** "false" on a workload, or on a ConfigMap or Secret, keeps a change of configuration from rolling it. */
export const rollAnnotation = 'opkit.dev/roll';
/** "true" makes a child outlive its resource, and "false" lets a volume go with it. */
export const keepAnnotation = 'opkit.dev/keep';
/** Stands for the owner reference on a kept child, which the garbage collector must not follow. */
export const ownerAnnotation = 'opkit.dev/owner';

/** The field manager of a child's plain create. With a name of its own, it is not mixed up with an `edit`. */
export function creatorOf(fieldManager: string): string {
  return `${fieldManager}-create`;
}

export function finalizerOf(operatorName: string): string {
  return `opkit.dev/${operatorName}`;
}

export function controllerOf(child: Live): Frozen<OwnerReference> | undefined {
  return child.metadata.ownerReferences?.find(({ controller }) => controller);
}

/** By name and not by UID, so that a resource that is made again finds its data. */
export function keeperId(kind: Kind, parent: Live): string {
  return `${resourceName(kind)}/${parent.metadata.name}`;
}

export function isChildOf(kind: Kind, parent: Live, child: Live): boolean {
  const owner = controllerOf(child);
  if (owner) return owner.uid === parent.metadata.uid;
  return child.metadata.annotations?.[ownerAnnotation] === keeperId(kind, parent);
}

/** The key of the resource of `kind` that `child` names as its owner. */
export function parentKey(kind: Kind, child: Live): string | undefined {
  const owner = controllerOf(child);
  let name: string | undefined;
  if (!owner) {
    const [resource, kept] = child.metadata.annotations?.[ownerAnnotation]?.split('/') ?? [];
    if (resource === resourceName(kind)) name = kept;
  } else if (owner.kind === kind.kind && splitApiVersion(owner.apiVersion).group === kind.group)
    name = owner.name;
  return name && keyOf({ name, namespace: kind.namespaced ? child.metadata.namespace : undefined });
}
