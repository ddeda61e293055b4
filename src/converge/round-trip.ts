// A controller in Go updates its resource by writing the whole typed object back. That adds empty objects, omits zero
// values, respells quantities and durations, and makes the controller the owner of each field that it has so changed.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { DURATION, MAX_DURATION_LENGTH, parseDuration } from '../kube/duration.js';
import {
  descend,
  fieldsAt,
  fieldsOf,
  isApplyBy,
  membersOf,
  pathsOf,
  valueAt,
} from '../kube/managed-fields.js';
import type { FieldPath, Fields } from '../kube/managed-fields.js';
import { compareQuantities, isQuantity, parseQuantity } from '../kube/quantity.js';
import { digest } from '../util/digest.js';
import { stringify } from '../util/exact-json.js';
import { dig, isRecord } from '../util/json.js';
import { inStep } from './drift.js';
import {
  isEmptyObjectOrList,
  isSpecField,
  isUpdate,
  openMaps,
  ownFields,
  pairsOf,
  valueAtPath,
} from './fields.js';
import type { Comparison } from './fields.js';

/** Whether `have` may be `want` as a Go program has written it back. It may have more fields, but no more items. */
export function isRoundTrip(want: unknown, have: unknown): boolean {
  if (want === have) return true;
  if (Array.isArray(want) && Array.isArray(have))
    return want.length === have.length && want.every((item, index) => isRoundTrip(item, have[index]));
  if (isRecord(want))
    return (
      isRecord(have ?? {}) && Object.keys(want).every((name) => isRoundTrip(want[name], dig(have, name)))
    );
  if ((have ?? null) === null) return !want || isEmptyObjectOrList(want);
  if (isQuantity(want) && isQuantity(have)) return compareQuantities(want, have) === 0;
  return isDuration(want) && isDuration(have) && parseDuration(want) === parseDuration(have);
}

/** A digest that the usual round trip leaves as it is. */
export function roundTripDigest(value: unknown): string {
  const plain = (each: unknown): unknown => {
    if (Array.isArray(each)) return each.length > 0 && each.map(plain);
    if (isRecord(each)) {
      const fields = Object.keys(each)
        .sort()
        .map((name) => [name, plain(each[name])])
        .filter(([, field]) => field);
      return fields.length > 0 && fields;
    }
    const text = isDuration(each) ? each.replace(/(?<=[hm])(0m)?0s$/, '') : each;
    return (isQuantity(text) ? parseQuantity(text) : text) || false;
  };
  return digest(stringify(plain(value))).slice(0, 6);
}

function isDuration(value: unknown): value is string {
  return typeof value === 'string' && value.length <= MAX_DURATION_LENGTH && DURATION.test(value);
}

/**
 * A digest of how `live` differs from what was applied last, if a round trip explains all of it. A hand edit can look
 * the same, so it is put back like any other, and accepted only where the alternative is a fight between two writers.
 */
export function rewritesOf(
  { desired, live }: Comparison,
  entry: ManagedFieldsEntry | undefined,
): string | undefined {
  const found: unknown[] = [];
  const accept = (want: unknown, have: unknown, name: string): boolean => {
    found.push(name, have ?? null);
    return isRoundTrip(want, have);
  };
  return inStep(desired, live, entry, true, accept) && found.length > 0
    ? digest(stringify(found))
    : undefined;
}

const isItem = (member: string): boolean => !member.startsWith('f:');

/** A manager that writes back a whole Go struct ends up owning empty objects. */
function writesWholeObject(entry: ManagedFieldsEntry, live: object): boolean {
  return pathsOf(fieldsOf(entry)).some(
    (path) => isSpecField(path) && isEmptyObjectOrList(valueAtPath(live, path)),
  );
}

/**
 * What others have derived from a field of a custom resource, and must go with it: what they have filled in beneath a
 * field that we drop, or beside a `type` that we change, such as the `nodePort` of an embedded Service. Items that they
 * have added to a list stay, and so do their labels.
 */
export function derivedFields(comparison: Comparison): FieldPath[] {
  const { desired, live, entries } = comparison;
  const own = ownFields(comparison);
  const dropped = outermost(own ?? {}, [], (path) => valueAtPath(desired, path) === undefined);
  const retyped = pairsOf(comparison)
    .filter(({ path, want, have }) => {
      const isOurs = dig(want, 'type') !== undefined || fieldsAt(own, [...path, 'f:type']);
      // What `spec` itself holds is too loosely related.
      return path.length > 1 && isOurs && dig(want, 'type') !== dig(have, 'type');
    })
    .map(({ path }) => path);
  const roots = [...dropped, ...retyped].filter(isSpecField);

  return entries.filter(isUpdate).flatMap((entry) => {
    const isController = writesWholeObject(entry, live);
    const isDerived = (root: FieldPath, path: FieldPath): boolean => {
      if (valueAtPath(desired, path) !== undefined) return false;
      if (isItem(root.at(-1) as string) && dropped.includes(root)) return true;
      if (isEmptyObjectOrList(valueAtPath(live, path))) return true;
      const steps = path.slice(root.length - 1, -1);
      const item = path.findLastIndex(isItem);
      if (item >= root.length) return !!fieldsAt(own, path.slice(0, item + 1));
      const isMapKey = steps.at(-1) !== 'f:metadata' && openMaps.test(steps.at(-1) ?? '');
      return path.length === root.length || (isController && !isMapKey);
    };
    return roots.flatMap((root) =>
      pathsOf(fieldsAt(fieldsOf(entry), root), root).filter((path) => isDerived(root, path)),
    );
  });
}

function outermost(fields: Fields, path: FieldPath, test: (path: FieldPath) => boolean): FieldPath[] {
  return membersOf(fields).flatMap((member) => {
    const here = [...path, member];
    return test(here) ? [here] : outermost(fields[member] as Fields, here, test);
  });
}

/**
 * The fields that we applied last, by their `record`, and drop now, but have lost to an update in the meantime. Without
 * `force`, one that has a new value stays: leaving it out is how a conflict is settled.
 */
export function lostFields(comparison: Comparison, record: unknown, force: boolean): FieldPath[] {
  const { desired, live, entries, manager } = comparison;
  const others = entries.filter((entry) => !isApplyBy(entry, manager));
  const claimed = others.filter((entry) => !isUpdate(entry));
  const isAsApplied = (tree: unknown, value: unknown): boolean =>
    isRecord(tree)
      ? Object.keys(tree).every((name) => isAsApplied(tree[name], dig(value, name)))
      : tree === roundTripDigest(value);
  const walk = (tree: unknown, owners: Fields[], path: FieldPath): FieldPath[] =>
    Object.entries(isRecord(tree) ? tree : {}).flatMap(([name, inner]) => {
      const [here, sets] = [[...path, `f:${name}`], descend(owners, `f:${name}`)];
      if (valueAtPath(live, here) === undefined || !isSpecField(here)) return [];
      const isWanted = valueAt(valueAtPath(desired, path), `f:${name}`) !== undefined;
      const hasParts = sets.some((set) => membersOf(set).length > 0);
      if (isWanted && !hasParts && sets.length > 0) return [];
      const isOursAlone = sets.length === 0 && fieldsAt(ownFields(comparison), here);
      const isEdited = !force && !hasParts && !isAsApplied(inner, valueAtPath(live, here));
      const stays =
        isWanted || isOursAlone || isEdited || claimed.some((entry) => fieldsAt(fieldsOf(entry), here));
      return [...(stays ? [] : [here]), ...walk(inner, sets, here)];
    });
  return walk(
    record,
    others.map((entry) => fieldsOf(entry) ?? {}),
    [],
  );
}
