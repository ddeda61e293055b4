// An apply removes only what its own manager has applied. To remove any other field, it is first handed over: moved
// to that manager in `managedFields`. These functions say which fields, and none of them sends anything.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { groupKindOf } from '../kube/groups.js';
import type { KubeObject } from '../kube/kind.js';
import {
  descend,
  fieldsAt,
  fieldsOf,
  idOf,
  isApplyBy,
  itemTest,
  membersOf,
  pathsOf,
  toFields,
  valueAt,
  type FieldPath,
  type Fields,
} from '../kube/managed-fields.js';
import { dig, isRecord, type Json } from '../util/json.js';
import { isEmptyList } from './desired.js';
import { within } from './drift.js';

type Entries = readonly ManagedFieldsEntry[];

/** A desired object and the stored one, with who owns what in it. */
export interface Sides {
  readonly desired: KubeObject;
  readonly live: object;
  readonly entries: Entries;
  readonly manager: string;
}

const idOfPath = (path: FieldPath): string => path.join('\n');

/** `entries` once `paths` are on record as applied by `manager`, and as nobody else's. */
export function handedOver(
  entries: Entries,
  paths: readonly FieldPath[],
  { manager, apiVersion }: { readonly manager: string; readonly apiVersion: string },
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
  const fieldsV1 = toFields([...pathsOf(fieldsOf(own)), ...paths]);
  return [...others, { apiVersion, fieldsType: 'FieldsV1', ...own, manager, operation: 'Apply', fieldsV1 }];
}

/** `path`, and all that anyone owns beneath it. */
export function subtree(entries: Entries, path: FieldPath): FieldPath[] {
  return [path, ...entries.flatMap((entry) => pathsOf(fieldsAt(fieldsOf(entry), path), path))];
}

/** Maps to which anyone may add keys, so that dropping ours says nothing about theirs. */
const openMaps = /^f:(metadata|labels|annotations|data|binaryData|nodeSelector|requests|limits|resources)$/;

/**
 * What we applied and no longer want, where a plain write has set it too. A restore does that to every field, and
 * the field would then stay for ever. Another manager's apply is a claim that it means, and stands.
 */
export function droppedFields({ desired, entries, manager }: Sides): FieldPath[] {
  const writers = entries.filter(({ operation, subresource }) => operation === 'Update' && !subresource);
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
  return walk(desired, fieldsOf(entries.find((entry) => isApplyBy(entry, manager))) ?? {}, []);
}

/** The fields of whoever made an object that is being adopted: the managers of any field that we want too. */
export function makersFields({ desired, entries }: Sides): FieldPath[] {
  const isWanted = (path: FieldPath): boolean => {
    const value = path.reduce(valueAt, desired);
    return value !== undefined && !isRecord(value);
  };
  // Dropping these would scale a workload to one, skip a clean-up, or unbind a volume.
  const volume = /^PersistentVolume(Claim)?$/.test(groupKindOf(desired));
  const stays = ([first, second]: FieldPath): boolean =>
    first === 'f:metadata'
      ? second !== 'f:labels' && second !== 'f:annotations'
      : volume || first === 'f:status' || second === 'f:replicas';
  return entries
    .filter(({ manager, subresource }) => !subresource && manager !== 'kube-controller-manager')
    .map((entry) => pathsOf(fieldsOf(entry)))
    .filter((paths) => paths.some(isWanted))
    .flatMap((paths) => paths.filter((path) => !stays(path)));
}

/** A record or a keyed list that both sides have. `members` are the wanted fields, or the items that anyone owns. */
interface Pair {
  readonly path: FieldPath;
  readonly want: unknown;
  readonly have: unknown;
  readonly members: readonly string[];
}

function* pairs(want: unknown, have: unknown, sets: Fields[], path: FieldPath = []): Generator<Pair> {
  const records = isRecord(want) && isRecord(have);
  // Nobody owns what the server has defaulted.
  const members = [
    ...new Set(records ? Object.keys(want).map((name) => `f:${name}`) : sets.flatMap(membersOf)),
  ];
  if (!records && (members.length === 0 || !Array.isArray(want) || !Array.isArray(have))) return;
  yield { path, want, have, members };
  for (const member of members) {
    const inner = descend(sets, member);
    yield* pairs(valueAt(want, member), valueAt(have, member), inner, [...path, member]);
  }
}

function pairsOf({ desired, live, entries }: Sides): Pair[] {
  return [
    ...pairs(
      desired,
      live,
      entries.map((entry) => fieldsOf(entry) ?? {}),
    ),
  ];
}

/** The fields that `desired` sets to null while another manager has a value there. */
export function unsetFields(sides: Sides): FieldPath[] {
  const others = sides.entries.filter((entry) => !isApplyBy(entry, sides.manager));
  return pairsOf(sides).flatMap(({ path, want, have, members }) =>
    members
      .filter((member) => valueAt(want, member) === null && (valueAt(have, member) ?? null) !== null)
      .filter((member) => others.some((entry) => fieldsAt(fieldsOf(entry), [...path, member])))
      .flatMap((member) => subtree(others, [...path, member])),
  );
}

/** In a keyed list: the wanted items that are gone, and the members of the items that others have put there. */
function exchanged({ want, have, members }: Pair): { gone: Json[]; added: string[] } {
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
export function renamedItems(sides: Sides): FieldPath[] {
  return pairsOf(sides).flatMap((pair) => {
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
      return index < 0 ? [] : subtree(sides.entries, [...path, ...added.splice(index, 1)]);
    });
  });
}

function isAlike(ours: Json, theirs: Json, member: string): boolean {
  const key = idOf(member).map(([name]) => name);
  if (!key.includes('name') && (ours.name ?? theirs.name)) return ours.name === theirs.name;
  const rest = Object.keys(ours).filter((name) => !key.includes(name) && !isEmptyList(ours[name]));
  // A sidecar may well share its settings with our container, but not its image.
  return 'image' in ours
    ? ours.image === theirs.image
    : rest.every((name) => within(ours[name], theirs[name]));
}

/**
 * What may stand in the way of an apply that the server finds invalid: whatever we do not want beside a field or an
 * item that we would add, or beside a `type` that we would change. Only the server knows which fields exclude each other.
 */
export function suspects(sides: Sides): FieldPath[] {
  return pairsOf(sides).flatMap((pair) => {
    const { path, want, have } = pair;
    if (isOffLimits(path)) return [];
    if (!isRecord(want) || !isRecord(have)) {
      const { gone, added } = exchanged(pair);
      return gone.length > 0 ? added.map((member) => [...path, member]) : [];
    }
    const clashes = Object.keys(want).some((name) =>
      have[name] === undefined ? !isEmptyList(want[name]) : name === 'type' && want.type !== have.type,
    );
    const unwanted = clashes ? Object.keys(have).filter((name) => dig(want, name) === undefined) : [];
    return unwanted.map((name) => [...path, `f:${name}`]);
  });
}

/**
 * What others have added beside a value of ours that they changed, and that may be valid only with their value:
 * `privileged` beside `allowPrivilegeEscalation`, or a request above our limit.
 */
export function companions(sides: Sides): FieldPath[] {
  const isAdded = (path: FieldPath): boolean =>
    path.reduce(valueAt, sides.desired) === undefined &&
    sides.entries.some((entry) => fieldsAt(fieldsOf(entry), path));
  return pairsOf(sides).flatMap(({ path, want, have }) => {
    if (isOffLimits(path) || !isRecord(want) || !isRecord(have)) return [];
    const changed = Object.keys(want).filter(
      (name) => typeof want[name] !== 'object' && want[name] !== have[name],
    );
    const opposite = opposites.get(path.at(-1) ?? '');
    const beside = opposite
      ? changed.map((name) => [...path.slice(0, -1), opposite, `f:${name}`])
      : Object.keys(changed.length > 0 ? have : {}).map((name) => [...path, `f:${name}`]);
    return beside.filter(isAdded);
  });
}

const opposites = new Map([
  ['f:limits', 'f:requests'],
  ['f:requests', 'f:limits'],
]);

/** An apply can fail for the size of these, and that is no reason to remove what others keep there. */
function isOffLimits([first]: FieldPath): boolean {
  return !first || /^f:(metadata|data|binaryData|status)$/.test(first);
}
