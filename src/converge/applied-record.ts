// What `managedFields` cannot say of our last apply is kept in an annotation. It is written only with an apply that is
// due anyway, and is no part of a child's hash. An object without it is treated as the server alone would treat it.
import { isBuiltIn } from '../kube/groups.js';
import type { KubeObject } from '../kube/kind.js';
import type { FieldPath } from '../kube/managed-fields.js';
import { appliedAnnotation, hashAnnotation } from '../kube/marks.js';
import type { Frozen } from '../util/frozen.js';
import { isRecord, type Json } from '../util/json.js';
import type { Desired } from './desired.js';
import { fieldNamesOf } from './field-names.js';
import { isSpecField } from './fields.js';
import { roundTripDigest } from './round-trip.js';

export interface AppliedRecord {
  /** A custom resource's fields, since an update by its controller takes some from us. */
  readonly fields?: unknown;
  /** What `rewritesOf` gave for the rewrites that are accepted. */
  readonly rewrites?: unknown;
  /** Which items of each shared list are ours. */
  readonly items?: unknown;
  /** What `fieldNamesOf` gave for a controller's child. */
  readonly names?: unknown;
}

export function appliedRecordOf(object: Frozen<KubeObject> | undefined): AppliedRecord {
  try {
    return { ...(JSON.parse(object?.metadata.annotations?.[appliedAnnotation] ?? '{}') as AppliedRecord) };
  } catch {
    // Someone has edited it. The next apply writes it anew.
    return {};
  }
}

export function withRecord(object: Desired, items: Json, rewrites?: string): Desired {
  const names = object.metadata.annotations?.[hashAnnotation] && fieldNamesOf(object);
  if (isBuiltIn(object) && !names && Object.keys(items).length === 0) return object;
  const record: AppliedRecord = isBuiltIn(object)
    ? { items, names }
    : { fields: fieldTree(object), rewrites, names };
  const annotations = { ...object.metadata.annotations, [appliedAnnotation]: JSON.stringify(record) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export function withoutRecord<T extends Frozen<KubeObject>>(object: T): T {
  const { annotations: { [appliedAnnotation]: record, ...annotations } = {}, ...metadata } = object.metadata;
  if (record === undefined) return object;
  return {
    ...object,
    metadata: Object.keys(annotations).length > 0 ? { ...metadata, annotations } : metadata,
  };
}

// An object's annotations may take 256 KiB together.
const maxRecordLength = 16_384;

/** The fields of `object` as a tree that ends in digests. The deepest are left out if it is long. */
function fieldTree(object: object, depth = 16): unknown {
  const tree = (value: unknown, path: FieldPath): unknown => {
    if (!isRecord(value) || path.length === depth) return roundTripDigest(value);
    const names = Object.keys(value).filter(
      (name) => value[name] !== undefined && isSpecField([...path, `f:${name}`]),
    );
    return Object.fromEntries(names.sort().map((name) => [name, tree(value[name], [...path, `f:${name}`])]));
  };
  const fields = tree(object, []);
  return JSON.stringify(fields).length > maxRecordLength ? fieldTree(object, depth - 1) : fields;
}
