// Whether an apply would change anything, told from the stored object alone: one that changes nothing costs the
// server as much as any other. When in doubt the answer is yes, and the server decides.
import { isDeepStrictEqual } from 'node:util';
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { nullMeansUnset } from '../kube/groups.js';
import type { KubeObject } from '../kube/kind.js';
import { fieldsOf, itemTest, membersOf, valueAt, type Fields } from '../kube/managed-fields.js';
import { compareQuantities } from '../kube/quantity.js';
import { dig, isRecord } from '../util/json.js';
import { isEmptyList, without } from './desired.js';

/**
 * Whether `live` holds `desired`, given the `entry` of the manager that wrote it.
 *
 * Whoever changes or removes a field takes it out of that entry. So if `desired` is what was last applied, a field
 * that is still there is as we left it, however the server has defaulted or respelled it, and one that we lost is
 * compared by value. If that is not known, the entry must hold just the fields of `desired`, with their values.
 *
 * `accept` may let a field pass that we lost, and that differs.
 */
export function inStep(
  desired: KubeObject,
  live: object,
  entry: ManagedFieldsEntry | undefined,
  wasApplied: boolean,
  accept?: (want: unknown, have: unknown, name: string) => boolean,
): boolean {
  function holds(want: unknown, have: unknown, own: Fields | undefined, parent: string, key = ''): boolean {
    if (want === undefined) return true;
    if (!own) {
      if (!wasApplied) return false;
      const isSame = have === undefined ? isEmptyList(want) : equivalent(want, have, parent, key);
      return isSame || !!accept?.(want, have, key);
    }
    const members = membersOf(own);
    if (!wasApplied) {
      // A built-in kind omits most zero values. Had we applied anything else, it would be there.
      if (members.length === 0)
        return (
          isDeepStrictEqual(want, have) || (have === undefined && isZero(want) && nullMeansUnset(desired))
        );
      if (members.some((member) => valueAt(want, member) === undefined)) return false;
    }
    if (Array.isArray(want)) return holdsList(want, Array.isArray(have) ? have : [], own, members);
    if (!isRecord(want)) return true;
    return Object.keys(want).every((name) => holds(want[name], dig(have, name), own[`f:${name}`], key, name));
  }

  function holdsList(want: unknown[], have: unknown[], own: Fields, members: string[]): boolean {
    // With no items on record, the list is ours as a whole. A create's record reads the same when all are lost.
    if (members.length === 0)
      return entry?.operation === 'Apply' ? have.length >= want.length : within(want, have);
    const tests = members.map(itemTest);
    let previous = -1;
    return want.every((item) => {
      const index = tests.findIndex((test) => test(item));
      const test = tests[index] ?? ((each) => wasApplied && !isRecord(item) && each === item);
      // Order counts, as between variables or init containers. Others' items may stand anywhere.
      const position = have.findIndex(test);
      if (position <= previous) return false;
      previous = position;
      return index < 0 || holds(item, have[position], own[members[index] as string], '');
    });
  }

  const fields = fieldsOf(entry);
  const { apiVersion, kind, metadata, ...body } = desired;
  const { name, namespace, ownerReferences, ...meta } = metadata;
  // A controller judges ownership by itself, and its applies do not write status.
  const rest = wasApplied || !ownerReferences ? meta : { ...meta, ownerReferences };
  const want = {
    ...body,
    ...(Object.keys(rest).length > 0 && { metadata: rest }),
    ...(wasApplied && { status: undefined }),
  };
  // An apply of nothing but a name leaves no entry.
  if (!fields) return Object.keys(want).length === 0;
  if (!wasApplied && entry?.apiVersion !== apiVersion) return false;
  if (holds(want, live, fields, '')) return true;
  if (!wasApplied || !/^(v1$|apps\/|batch\/)/.test(apiVersion)) return false;
  const stated = without(want, (field, key) => isEmptyList(field) && mergedLists.includes(key));
  return holds(stated, live, fields, '');
}

/** The server merges these lists of a Pod item by item, so an empty one says nothing about others' items. */
const mergedLists = ['env', 'imagePullSecrets', 'initContainers', 'ports', 'volumeMounts', 'volumes'];

/** Whether `have` says all that `want` does. It may say more. */
export function within(want: unknown, have: unknown, parent = '', key = ''): boolean {
  if (Array.isArray(want) && Array.isArray(have))
    return want.every((item, index) => within(item, have[index]));
  if (isRecord(want) && isRecord(have))
    return Object.keys(want).every((name) => within(want[name], have[name], key, name));
  return have === undefined ? isEmptyList(want) : equivalent(want, have, parent, key);
}

/** Equal but for the empty fields and respelled quantities that a round trip through Go's types leaves. */
function equivalent(a: unknown, b: unknown, parent: string, key: string): boolean {
  if (a === b) return true;
  // An empty selector selects everything, and an absent one does not.
  if (/^(pod|namespace)Selector$/.test(key) && isRecord(a) !== isRecord(b)) return false;
  if (isEmpty(a) && isEmpty(b)) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => equivalent(item, b[index], '', ''));
  }
  if (isRecord(a) && isRecord(b)) {
    return Object.keys({ ...a, ...b }).every((name) => equivalent(a[name], b[name], key, name));
  }
  if (!['requests', 'limits', 'hard'].includes(parent) && key !== 'sizeLimit') return false;
  try {
    return compareQuantities(a as string, b as string) === 0;
  } catch {
    return false;
  }
}

function isZero(value: unknown): boolean {
  return !value || (typeof value === 'object' && Object.keys(value).length === 0);
}

function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isRecord(value) ? Object.values(value).every(isEmpty) : (value ?? '') === '';
}

/** The managers, other than `ours`, that own a field in which `live` differs from `desired`. */
export function rivalsOf(
  desired: object,
  live: KubeObject | undefined,
  ours: (manager: string) => boolean,
  { whole = false } = {},
): string[] {
  const differs = (want: unknown, have: unknown, own: Fields | undefined): boolean => {
    // A rendering is silent about what others add. An edited copy of the whole object is not.
    if (want === undefined) return whole && have !== undefined;
    const members = membersOf(own);
    const isLonger = Array.isArray(want) && Array.isArray(have) && have.length > want.length;
    if (members.length === 0) return isLonger || !within(want, have);
    return members.some((member) => differs(valueAt(want, member), valueAt(have, member), own?.[member]));
  };
  const rivals = (live?.metadata.managedFields ?? []).filter(
    (entry) => !ours(entry.manager ?? '') && differs(desired, live, fieldsOf(entry)),
  );
  return [...new Set(rivals.map(({ manager = '' }) => manager))];
}
