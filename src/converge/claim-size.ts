import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { groupKindOf } from '../kube/groups.js';
import type { Live } from '../kube/kind.js';
import { fieldsAt, fieldsOf } from '../kube/managed-fields.js';
import { compareQuantities, isQuantity } from '../kube/quantity.js';
import { dig, type Json } from '../util/json.js';
import type { Desired } from './desired.js';

const sizePath = ['spec', 'resources', 'requests', 'storage'];
const sizeField = sizePath.map((name) => `f:${name}`);

/** `desired`, but a claim that one of `others` has made larger keeps that size, since no volume can shrink. */
export function withGrownSize(
  desired: Desired,
  live: Live | undefined,
  others: readonly ManagedFieldsEntry[],
): Desired {
  if (groupKindOf(desired) !== 'PersistentVolumeClaim') return desired;
  const [wanted, storage] = [dig(desired, ...sizePath), dig(live, ...sizePath)];
  if (!isQuantity(wanted) || !isQuantity(storage) || compareQuantities(storage, wanted) <= 0) return desired;
  if (!others.some((entry) => fieldsAt(fieldsOf(entry), sizeField))) return desired;
  const spec = desired.spec as { resources: { requests: Json } };
  const requests = { ...spec.resources.requests, storage };
  return { ...desired, spec: { ...spec, resources: { ...spec.resources, requests } } };
}
