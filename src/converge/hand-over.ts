// An apply removes only what its own manager has applied. To remove any other field, it is first handed over: moved
// to that manager in `managedFields`. These functions say which fields, and none of them sends anything.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { groupKindOf } from '../kube/groups.js';
import {
  fieldsAt,
  fieldsOf,
  keyFieldsOf,
  isApplyBy,
  itemTest,
  membersOf,
  pathsOf,
  toFields,
  valueAt,
  type FieldPath,
  type Fields,
} from '../kube/managed-fields.js';
import { isRecord, type Json } from '../util/json.js';
import { isEmptyList } from './desired.js';
import { within } from './drift.js';
import {
  isDataKey,
  isUpdate,
  openMaps,
  ownFields,
  pairsOf,
  subtree,
  valueAtPath,
  type Entries,
  type Pair,
  type Comparison,
} from './fields.js';

const idOfPath = (path: FieldPath): string => path.join('\n');

/** `entries` once `paths` are on record as applied by `manager`, and as nobody else's, and `released` as not ours. */
export function handedOver(
  entries: Entries,
  paths: readonly FieldPath[],
  { manager, apiVersion }: { readonly manager: string; readonly apiVersion: string },
  released: readonly FieldPath[] = [],
): ManagedFieldsEntry[] {
  const moved = new Set(paths.map(idOfPath));
  const own = entries.find((entry) => isApplyBy(entry, manager));
  const others = entries.flatMap((entry) => {
    if (entry === own) return [];
    const all = pathsOf(fieldsOf(entry));
    const left = all.filter((path) => !moved.has(idOfPath(path)));
    if (left.length === all.length) return [entry];
    return left.length > 0 ? [{ ...entry, fieldsV1: toFields(left) }] : [];
  });
  const notOurs = new Set(released.map(idOfPath));
  const fieldsV1 = toFields(
    [...pathsOf(fieldsOf(own)), ...paths].filter((path) => !notOurs.has(idOfPath(path))),
  );
  return [...others, { apiVersion, fieldsType: 'FieldsV1', ...own, manager, operation: 'Apply', fieldsV1 }];
}

/** If no manager is known, that stays so. */
export function afterHandOver(comparison: Comparison, paths: readonly FieldPath[]): Comparison {
  const {
    desired: { apiVersion },
    entries,
    manager,
  } = comparison;
  if (entries.length === 0 || (paths.length === 0 && ownFields(comparison))) return comparison;
  return { ...comparison, entries: handedOver(entries, paths, { manager, apiVersion }) };
}

/** `entries`, with those that `isStale` on record under `apiVersion`. A path that this version lacks does no harm. */
export function inVersion(
  entries: Entries,
  apiVersion: string,
  isStale: (entry: ManagedFieldsEntry) => boolean = () => true,
): ManagedFieldsEntry[] {
  // One manager's updates have an entry for each version.
  const joined = new Map<string, ManagedFieldsEntry>();
  for (const given of entries) {
    const entry = isStale(given) ? { ...given, apiVersion } : given;
    const key = JSON.stringify([entry.manager, entry.operation, entry.subresource, entry.apiVersion]);
    const fieldsV1 = toFields([joined.get(key), entry].flatMap((each) => pathsOf(fieldsOf(each))));
    joined.set(key, { ...entry, fieldsV1 });
  }
  return [...joined.values()];
}

/**
 * What we applied and no longer want, where a plain write has set it too. A restore does that to every field, and
 * the field would then stay for ever. A field that another manager has applied is deliberate, and stays.
 */
export function droppedFields(comparison: Comparison): FieldPath[] {
  const writers = comparison.entries.filter(isUpdate);
  const walk = (want: unknown, own: Fields, path: FieldPath): FieldPath[] =>
    membersOf(own).flatMap((member) => {
      const [inner, here] = [own[member] as Fields, [...path, member]];
      const sharers = writers.filter((entry) => fieldsAt(fieldsOf(entry), here));
      if (sharers.length === 0) return [];
      const wanted = valueAt(want, member);
      const open = openMaps.test(member) || membersOf(inner).some((each) => !each.startsWith('f:'));
      if (wanted !== undefined || (open && !member.startsWith('k:'))) return walk(wanted, inner, here);
      const ours = new Set(pathsOf(inner, here).map(idOfPath));
      const theirs = sharers.map((entry) => pathsOf(fieldsAt(fieldsOf(entry), here), here));
      return theirs.filter((paths) => paths.some((each) => ours.has(idOfPath(each)))).flat();
    });
  return walk(comparison.desired, ownFields(comparison) ?? {}, []);
}

const accountNames = ['f:serviceAccountName', 'f:serviceAccount'];

/** A Pod's account is stored under two names, and an update of one owns both. Ours would come back through the other. */
export function aliasedFields(comparison: Comparison, others: Entries): FieldPath[] {
  const isDesired = (path: FieldPath): boolean => valueAtPath(comparison.desired, path) !== undefined;
  const isOurs = (path: FieldPath): boolean => isDesired(path) || !!fieldsAt(ownFields(comparison), path);
  return others
    .filter(isUpdate)
    .flatMap((entry) => pathsOf(fieldsOf(entry)))
    .filter((path) => path.at(-2) === 'f:spec' && accountNames.includes(path.at(-1) ?? ''))
    .filter((path) => !isDesired(path) && accountNames.some((name) => isOurs(path.with(-1, name))));
}

/** The fields of whoever made an object that is being adopted: the managers of any field that we want too. */
export function creatorsFields({ desired, entries }: Comparison): FieldPath[] {
  const isWanted = (path: FieldPath): boolean => {
    const value = valueAtPath(desired, path);
    return value !== undefined && !isRecord(value);
  };
  // Dropping these would scale a workload to one, skip a clean-up, unbind a volume, or lose data.
  const volume = /^PersistentVolume(Claim)?$/.test(groupKindOf(desired));
  const stays = ([first, second]: FieldPath): boolean =>
    first === 'f:metadata'
      ? second !== 'f:labels' && second !== 'f:annotations'
      : volume || first === 'f:status' || second === 'f:replicas';
  return entries
    .filter(({ manager, subresource }) => !subresource && manager !== 'kube-controller-manager')
    .map((entry) => pathsOf(fieldsOf(entry)))
    .filter((paths) => paths.some(isWanted))
    .flatMap((paths) =>
      paths.filter((path) => !stays(path) && (!isDataKey(desired, path) || isWanted(path))),
    );
}

/** The fields that `desired` sets to null while another manager has a value there. */
export function unsetFields(comparison: Comparison): FieldPath[] {
  const others = comparison.entries.filter((entry) => !isApplyBy(entry, comparison.manager));
  return pairsOf(comparison).flatMap(({ path, want, have, members }) =>
    members
      .filter((member) => valueAt(want, member) === null && (valueAt(have, member) ?? null) !== null)
      .filter((member) => others.some((entry) => fieldsAt(fieldsOf(entry), [...path, member])))
      .flatMap((member) => subtree(others, [...path, member])),
  );
}

/** In a keyed list: the wanted items that are gone, and the members of the items that others have put there. */
export function exchanged({ want, have, members }: Pair): { gone: Json[]; added: string[] } {
  const keyed = members.filter((member) => member.startsWith('k:') && valueAt(have, member) !== undefined);
  const tests = keyed.map(itemTest);
  return {
    gone: (want as unknown[]).filter(isRecord).filter((item) => !tests.some((test) => test(item))),
    added: keyed.filter((member) => valueAt(want, member) === undefined),
  };
}

/**
 * Items of ours whose key someone has changed, such as a port's number or a variable's name. To the server that is
 * another item, so an apply would leave both. One is known by standing where ours stood, and being otherwise alike.
 */
export function renamedItems(comparison: Comparison): FieldPath[] {
  return pairsOf(comparison).flatMap((pair) => {
    const { path, want, have, members } = pair;
    if (!Array.isArray(want) || !Array.isArray(have) || path[0] === 'f:metadata') return [];
    const { gone, added } = exchanged(pair);
    const memberOf = (item: unknown): string | undefined => members.find((each) => itemTest(each)(item));
    // How many of the items that both lists have come before this one.
    const rank = (list: unknown[], item: unknown, other: unknown[]): number =>
      list.slice(0, list.indexOf(item)).filter((each) => valueAt(other, memberOf(each) ?? '')).length;

    return gone.flatMap((item) => {
      const index = added.findIndex((member) => {
        const theirs = valueAt(have, member) as Json;
        return rank(want, item, have) === rank(have, theirs, want) && isAlike(item, theirs, member);
      });
      return index < 0 ? [] : subtree(comparison.entries, [...path, ...added.splice(index, 1)]);
    });
  });
}

function isAlike(ours: Json, theirs: Json, member: string): boolean {
  const key = keyFieldsOf(member).map(([name]) => name);
  if (!key.includes('name') && (ours.name ?? theirs.name)) return ours.name === theirs.name;
  const rest = Object.keys(ours).filter((name) => !key.includes(name) && !isEmptyList(ours[name]));
  // A sidecar may well share its settings with our container, but not its image.
  return 'image' in ours
    ? ours.image === theirs.image
    : rest.every((name) => within(ours[name], theirs[name]));
}
