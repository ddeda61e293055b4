import type { KubeObject } from '../kube/kind.js';
import { compareQuantities } from '../kube/quantity.js';
import { isRecord } from '../util/json.js';

/** The server's record of the fields that one manager has applied: `fieldsV1`. */
export interface Fields {
  readonly [path: string]: Fields | undefined;
}

/** What the server has on record as ours in one object. */
export interface Owned {
  readonly fields: Fields;
  /** False while the record is that of the request that created the object, which is less exact. */
  readonly applied: boolean;
}

/**
 * Whether `live` still holds what was written as `desired`. Whoever changes or removes a field takes it out of
 * our `fields`, so one that is still there is as we left it, however the server has defaulted or respelled it.
 * One that we lost is compared by value, since its new manager may have changed nothing that matters.
 */
export function inStep(desired: KubeObject, live: object, owned: Owned | undefined): boolean {
  const { fields = {}, applied = true } = owned ?? {};

  function holds(want: unknown, have: unknown, own: Fields | undefined, parent: string, key = ''): boolean {
    if (want === have || want === undefined) return true;
    if (!own) {
      if (have === undefined) return want === null || (Array.isArray(want) && want.length === 0);
      return equivalent(want, have, parent, key);
    }
    if (Array.isArray(want)) return holdsList(want, Array.isArray(have) ? have : [], own);
    if (!isRecord(want)) return true;
    const found = isRecord(have) ? have : {};
    return Object.keys(want).every((name) => holds(want[name], found[name], own[`f:${name}`], key, name));
  }

  function holdsList(want: unknown[], have: unknown[], own: Fields): boolean {
    const paths = Object.keys(own).filter((path) => path !== '.');
    // With no items on record, the list is ours as a whole. A create's record reads the same when all are lost.
    if (paths.length === 0) return applied ? have.length >= want.length : within(want, have, '', '');
    const keyed = paths
      .filter((path) => path.startsWith('k:'))
      .map((path) => ({ id: Object.entries(JSON.parse(path.slice(2)) as object), own: own[path] }));
    return want.every((item) => {
      if (!isRecord(item)) return have.includes(item);
      // A key may include a default that was not written, such as a port's protocol.
      return keyed.some(({ id, own: ofItem }) => {
        if (!id.every(([name, value]) => (item[name] ?? value) === value)) return false;
        const found = have.find(
          (each) => isRecord(each) && id.every(([name, value]) => each[name] === value),
        );
        return found !== undefined && holds(item, found, ofItem, '');
      });
    });
  }

  // Ownership is judged elsewhere, and an apply does not write status.
  const metadata = { ...desired.metadata, ownerReferences: undefined };
  const want = { ...desired, metadata, status: undefined };
  if (holds(want, live, fields, '')) return true;
  return /^(v1$|apps\/|batch\/)/.test(desired.apiVersion) && holds(withoutEmptyLists(want), live, fields, '');
}

/** The server merges these lists of a Pod item by item, so an empty one says nothing about others' items. */
function withoutEmptyLists(object: object): unknown {
  const merged = ['env', 'imagePullSecrets', 'initContainers', 'ports', 'volumeMounts', 'volumes'];
  const kept = (key: string, value: unknown): unknown =>
    Array.isArray(value) && value.length === 0 && merged.includes(key) ? undefined : value;
  return JSON.parse(JSON.stringify(object, kept));
}

/** Whether `have` says all that `want` does. It may say more. */
function within(want: unknown, have: unknown, parent: string, key: string): boolean {
  if (Array.isArray(want) && Array.isArray(have))
    return want.every((item, index) => within(item, have[index], '', ''));
  if (isRecord(want) && isRecord(have))
    return Object.keys(want).every((name) => within(want[name], have[name], key, name));
  return have === undefined ? Array.isArray(want) && want.length === 0 : equivalent(want, have, parent, key);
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

function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isRecord(value) ? Object.values(value).every(isEmpty) : (value ?? '') === '';
}
