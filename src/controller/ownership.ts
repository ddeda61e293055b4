// The labels, annotations and owner references that say whose child an object is. Users' clusters store them, so they
// never change.
import type { OwnerReference } from 'kubernetes-types/meta/v1.js';
import { groupKindOf, isOfKind } from '../kube/groups.js';
import { keyOf, resourceName, type Kind, type KubeObject, type Live } from '../kube/kind.js';
import { checksumAnnotation, hashAnnotation } from '../kube/marks.js';
import { digest } from '../util/digest.js';
import type { Frozen } from '../util/frozen.js';

export { checksumAnnotation, hashAnnotation };

/** The label on every child, by which the cache picks them out. Its value is the operator's name. */
export const operatorLabel = 'opkit.dev/operator';
/**
 * Two digests: of the resource's kind and name, which outlast a restore where a UID does not, and of the child's own
 * kind, namespace and name, which exposes a copy. It is a label because a new annotation gives a Deployment a new
 * generation.
 */
export const childLabel = 'opkit.dev/child';
/** "false" on a workload, or on a ConfigMap or Secret, keeps a change of configuration from rolling it. */
export const rollAnnotation = 'opkit.dev/roll';
/** On a workload: the names of the volumes whose configuration does not roll it, with commas between. */
export const rollIgnoreAnnotation = 'opkit.dev/roll-ignore';
/** Stands for the owner reference on a kept child, which the garbage collector must not follow. */
export const ownerAnnotation = 'opkit.dev/owner';
/** "true" on an object lets the resource that renders a child of its name take it over. */
export const adoptAnnotation = 'opkit.dev/adopt';
/** "ignore" leaves a child out of its resource's Ready condition. */
export const readyAnnotation = 'opkit.dev/ready';
/** "true" on a resource stops all work on it. */
export const pausedAnnotation = 'opkit.dev/paused';

export function isPaused({ metadata }: Live): boolean {
  return metadata.annotations?.[pausedAnnotation] === 'true';
}

/** The field manager under which children of storage format 1 (commit e73ae35) were created. */
export function creatorOf(fieldManager: string): string {
  return `${fieldManager}-create`;
}

export function finalizerOf(scope: string): string {
  return `opkit.dev/${scope}`;
}

export function controllerOf(child: Live): Frozen<OwnerReference> | undefined {
  return child.metadata.ownerReferences?.find(({ controller }) => controller);
}

/** The key of the resource of `kind` that `child` names as its owner. */
export function parentKey(kind: Kind, child: Live): string | undefined {
  const owner = controllerOf(child);
  const [resource, keeper] = child.metadata.annotations?.[ownerAnnotation]?.split('/') ?? [];
  const name =
    owner && isOfKind(kind, owner) ? owner.name : resource === resourceName(kind) ? keeper : undefined;
  return name && keyOf({ name, namespace: kind.namespaced ? child.metadata.namespace : undefined });
}

/** The part of `childLabel` that stands for the resource. */
export function familyIn({ metadata }: Live): string | undefined {
  return metadata.labels?.[childLabel]?.split('-')[0];
}

/** One resource, as its children's marks name it. */
export class Parent {
  /** By name and not by UID, so that a resource that is made again finds its data. */
  readonly id: string;
  readonly family: string;

  constructor(
    private readonly operatorName: string,
    private readonly kind: Kind,
    private readonly self: Live,
  ) {
    this.id = `${resourceName(kind)}/${self.metadata.name}`;
    this.family = digest(this.id).slice(0, 24);
  }

  get reference(): OwnerReference {
    const { apiVersion, kind, metadata } = this.self;
    return {
      apiVersion,
      kind,
      name: metadata.name,
      uid: metadata.uid,
      controller: true,
      blockOwnerDeletion: true,
    };
  }

  /** The value of `childLabel` for this child. */
  labelOf(child: Frozen<KubeObject>): string {
    return `${this.family}-${digest(`${groupKindOf(child)}/${keyOf(child.metadata)}`).slice(0, 16)}`;
  }

  /** Whether `object` is this resource's, or was before a restore or an orphaning delete. Any one mark will do. */
  claims(object: Live): boolean {
    const { annotations, namespace } = object.metadata;
    if (this.kind.namespaced && namespace !== this.self.metadata.namespace) return false;
    const owner = controllerOf(object);
    if (owner && isOfKind(this.kind, owner)) return owner.name === this.self.metadata.name;
    const keeper = annotations?.[ownerAnnotation];
    if (keeper) return keeper === this.id;
    if (owner) return false;
    const family = familyIn(object);
    // A child of format 1 that has lost its owner says only which operator made it.
    return family ? family === this.family : this.isOperators(object) && !!annotations?.[hashAnnotation];
  }

  /** Whether this operator has made it, for whichever resource. */
  isOperators({ metadata }: Live): boolean {
    return metadata.labels?.[operatorLabel] === this.operatorName;
  }
}
