import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { cacheable } from '../../client/informer.js';
import { creatorOf } from '../../controller/ownership.js';
import { describeObject, type Live, type StoredObject } from '../../kube/kind.js';
import { fieldsOf, isApplyBy } from '../../kube/managed-fields.js';
import { lastAppliedAnnotation } from '../../kube/marks.js';
import { deepFreeze } from '../../util/frozen.js';
import { isTooDeep } from '../../util/json-size.js';

const record = Symbol('managedFields');
const maxAnnotationLength = 4096;
// No stored text is half of a surrogate pair.
const omitted = '\udc00';
const maxShapes = 1000;
// Children of one kind nearly all have the same fields, so they share one record of them.
const shapes = new Map<string, readonly ManagedFieldsEntry[]>();
/** By kind. */
const latestChild = new Map<string, Live>();

/**
 * A server's object as it is cached: frozen, and with `managedFields` set aside only if we have written it. It shares
 * the parts that are equal with its `previous` version, and a new child with the last one of its kind.
 */
export function toCached(object: StoredObject, ourManagers: readonly string[], previous?: Live): Live {
  const entries = object.metadata.managedFields ?? [];
  const isOurs = (entry: ManagedFieldsEntry): boolean =>
    ourManagers.some((manager) => isApplyBy(entry, manager) || entry.manager === creatorOf(manager));
  if (!entries.some(isOurs)) return cacheable(object, previous);
  Object.defineProperty(object, record, { value: shared(entries) });
  const child = cacheable(object, previous ?? latestChild.get(object.kind));
  latestChild.set(object.kind, child);
  return child;
}

/** Who owns what in a cached object, but for its status and its owner references. Empty if none of it is ours. */
export function entriesOf(live: Live): readonly ManagedFieldsEntry[] {
  return (live as { [record]?: readonly ManagedFieldsEntry[] })[record] ?? [];
}

/** A Pod with only the fields that show its health. */
export function podStatusOnly({ apiVersion, kind, metadata, status }: Live & { status?: unknown }): Live {
  const { managedFields, annotations, ...rest } = metadata;
  return deepFreeze({ apiVersion, kind, metadata: rest, status });
}

/**
 * A Secret with nothing of its data, of which kubectl keeps a copy in an annotation. Anyone's Secret may carry
 * 256 KB of other annotations, so only the shortest keep their values.
 */
export function withoutData({ apiVersion, kind, metadata }: Live): Live {
  const { managedFields, ...rest } = metadata;
  let total = 0;
  const entries = Object.entries(metadata.annotations ?? {})
    .filter(([name]) => name !== lastAppliedAnnotation)
    .sort(([, a], [, b]) => a.length - b.length)
    .map(
      ([name, value]) => [name, (total += value.length) <= maxAnnotationLength ? value : omitted] as const,
    );
  const annotations = entries.length > 0 ? Object.fromEntries(entries) : undefined;
  return deepFreeze({ apiVersion, kind, metadata: { ...rest, annotations } });
}

/** What `withoutData` gave, for the author's code: reading a value that was left out throws. */
export function throwingOnOmitted(secret: Live): Live {
  const { metadata } = secret;
  if (!Object.values(metadata.annotations ?? {}).includes(omitted)) return secret;
  const annotations = { ...metadata.annotations };
  for (const name of Object.keys(annotations).filter((each) => annotations[each] === omitted)) {
    const problem = `A list keeps ${maxAnnotationLength} characters of a Secret's annotations, and so lacks ${name} of ${describeObject(secret)}; read that Secret with get()`;
    Object.defineProperty(annotations, name, {
      get() {
        throw new Error(problem);
      },
    });
  }
  return Object.freeze({
    ...secret,
    metadata: Object.freeze({ ...metadata, annotations: Object.freeze(annotations) }),
  });
}

function shared(entries: readonly ManagedFieldsEntry[]): readonly ManagedFieldsEntry[] {
  const shape = entries
    .filter(({ subresource }) => subresource !== 'status')
    .map(({ time, ...entry }) => {
      const fields = fieldsOf(entry);
      // This part holds the owner's UID, and like the time would make every record unique.
      const { 'f:ownerReferences': owners, ...metadata } = fields?.['f:metadata'] ?? {};
      return owners ? { ...entry, fieldsV1: { ...fields, 'f:metadata': metadata } } : entry;
    });
  if (isTooDeep(shape)) return shape;
  const text = JSON.stringify(shape);
  const known = shapes.get(text);
  // One that others have filled with fields of their own is not worth remembering.
  if (known ?? text.length > 20_000) return known ?? shape;
  if (shapes.size === maxShapes) shapes.clear();
  shapes.set(text, shape);
  return shape;
}
