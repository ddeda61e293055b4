import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { cacheable } from '../../client/informer.js';
import type { Fields, Owned } from '../../controller/drift.js';
import { creatorOf, type Live } from '../../controller/ownership.js';
import type { StoredObject } from '../../kube/kind.js';
import { deepFreeze } from '../../util/frozen.js';

/** `created` says that the request that made the object still has fields on record. */
export type Ours = Owned & { readonly created: boolean };

const record = Symbol('ours');
const maxShapes = 1000;
// Children of one kind nearly all have the same fields, so they share one record of them.
const shapes = new Map<string, Ours>();

/** A server's object as it is cached: frozen, and with no more of `managedFields` than what we wrote. */
export function toCached(object: StoredObject, ourManagers: readonly string[]): Live {
  const entries = object.metadata.managedFields ?? [];
  const apply = entries.find((entry) => ourManagers.some((manager) => isApply(entry, manager)));
  const create = entries.find((entry) => ourManagers.some((manager) => isCreate(entry, manager)));
  const fields = (apply ?? create)?.fieldsV1 as Fields | undefined;
  if (fields) Object.defineProperty(object, record, { value: shared(fields, !!apply, !!create) });
  return cacheable(object);
}

export function isApply({ manager, operation, subresource }: ManagedFieldsEntry, ours: string): boolean {
  return manager === ours && operation === 'Apply' && !subresource;
}

export function isCreate({ manager }: ManagedFieldsEntry, ours: string): boolean {
  return manager === creatorOf(ours);
}

export function oursIn(live: Live): Ours | undefined {
  return (live as { [record]?: Ours })[record];
}

/** A Secret with nothing of its data, of which kubectl keeps a copy in an annotation. */
export function withoutData({ apiVersion, kind, metadata }: Live): Live {
  const { managedFields, ...rest } = metadata;
  const kept = Object.entries(metadata.annotations ?? {}).filter(
    ([name]) => name !== 'kubectl.kubernetes.io/last-applied-configuration',
  );
  const annotations = kept.length > 0 ? Object.fromEntries(kept) : undefined;
  return deepFreeze({ apiVersion, kind, metadata: { ...rest, annotations } });
}

function shared(fields: Fields, applied: boolean, created: boolean): Ours {
  // This part holds the owner's UID, and would make every record unique.
  const { 'f:ownerReferences': owners, ...metadata } = fields['f:metadata'] ?? {};
  const shape = { fields: { ...fields, 'f:metadata': metadata }, applied, created };
  const text = JSON.stringify(shape);
  const known = shapes.get(text);
  if (known) return known;
  if (shapes.size === maxShapes) shapes.clear();
  shapes.set(text, shape);
  return shape;
}
