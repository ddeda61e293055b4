// What no edit may lose: volumes, and values that were generated.
import { deletesVolumes, isVolume } from '../../src/converge/volumes.js';
import { groupKindOf } from '../../src/kube/groups.js';
import type { StoredObject } from '../../src/kube/kind.js';
import { dig } from '../../src/util/json.js';
import type { Objects } from '../check/state.js';
import { differingPaths, valueAt } from '../field-path.js';
import type { Resource } from './fields.js';

/** One key of a Secret or ConfigMap. */
export interface DataKey {
  readonly path: string;
  readonly object: StoredObject;
  readonly key: string;
  readonly text: string;
}

// These follow from other values, and so differ between runs without being generated themselves.
const derivedKey = /hash|checksum|digest|sha\d|crt|cert|htpasswd|bcrypt/i;
const minRandomLength = 4;

/** How a volume that `before` has is lost in `after`. No StatefulSet makes or deletes claims here, so its policy must tell. */
export function deletedVolume(before: Objects, after: Objects): string | undefined {
  for (const [path, old] of before) {
    const now = after.get(path);
    const name = `${old.kind} ${old.metadata.name}`;
    const isGone = now?.metadata.uid !== old.metadata.uid || !!now.metadata.deletionTimestamp;
    if (isGone && isVolume(old)) return `${name} was deleted`;
    if (!dig(old, 'spec', 'volumeClaimTemplates')) continue;
    if (isGone && deletesVolumes(old)) return `${name} was deleted, and its whenDeleted is Delete`;
    const [had, has] = [old, now].map((object) => Number(dig(object, 'spec', 'replicas')));
    const whenScaled = dig(now, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled');
    if (whenScaled === 'Delete' && Number(has) < Number(had))
      return `${name} was scaled from ${had} to ${has}, and its whenScaled is Delete`;
  }
  return undefined;
}

/** The names of the claims that `objects` hold, or that their StatefulSets would make. */
export function claimsIn(objects: Objects): string[] {
  return [...objects.values()].flatMap((object) => {
    if (isVolume(object)) return [object.metadata.name];
    const templates =
      groupKindOf(object) === 'StatefulSet.apps' && dig(object, 'spec', 'volumeClaimTemplates');
    return ((templates || []) as StoredObject[]).map(
      ({ metadata }) => `${metadata.name}-${object.metadata.name}-0`,
    );
  });
}

/** Whether an edit may well mean to exchange an object for another. One of a single value that is no name does not. */
export function mayRename(from: Resource, to: Resource): boolean {
  const [path, ...more] = differingPaths(from, to);
  if (!path || more.length > 0) return true;
  const key = path.at(-1);
  const isWhole = [from, to].some((resource) => typeof valueAt(resource, path) === 'object');
  return isWhole || typeof key === 'number' || /name|claim|secret/i.test(key ?? '');
}

export function dataKeysIn(objects: Objects): DataKey[] {
  return [...objects]
    .filter(([, object]) => ['Secret', 'ConfigMap'].includes(groupKindOf(object)))
    .flatMap(([path, object]) =>
      Object.entries((dig(object, 'data') ?? {}) as Record<string, string>).map(([key, text]) => ({
        path,
        object,
        key,
        text,
      })),
    );
}

export function textAt(objects: Objects, { path, key }: DataKey): string | undefined {
  return dig(objects.get(path), 'data', key) as string | undefined;
}

/**
 * Where the generated part of a key's text is, going by two runs of one spec: it leaves out this many characters at
 * each end. Undefined if nothing there is generated.
 */
export function generatedPart(at: DataKey, runs: readonly [Objects, Objects]): [number, number] | undefined {
  const [a, b] = runs.map((objects) => textAt(objects, at));
  if (a === undefined || b === undefined || a === b || derivedKey.test(at.key)) return undefined;
  const isAnother = (other: DataKey): boolean =>
    other.text !== a && a.includes(other.text) && textAt(runs[1], other) !== other.text;
  if (dataKeysIn(runs[0]).some(isAnother) || /\d\d:\d\d:\d\d|\b\d{10}(\d{3})?\b/.test(a)) return undefined;
  let [start, end] = [0, 0];
  while (a[start] === b[start]) start++;
  while (end < a.length && a.at(-1 - end) === b.at(-1 - end)) end++;
  // Between two random parts there may be text that follows the spec.
  const isOnePiece = !/[\s:@]/.test(a.slice(start, a.length - end)) || a.startsWith('-----BEGIN');
  return a.length - start - end >= minRandomLength && isOnePiece ? [start, end] : undefined;
}
