// Questions about the fields of a desired and a stored object, which the rules in this folder share.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { groupKindOf, type Typed } from '../kube/groups.js';
import type { KubeObject, Live } from '../kube/kind.js';
import {
  descend,
  fieldsAt,
  fieldsOf,
  isApplyBy,
  membersOfAny,
  pathsOf,
  valueAt,
} from '../kube/managed-fields.js';
import type { FieldPath, Fields } from '../kube/managed-fields.js';
import { dig, isRecord } from '../util/json.js';

export type Entries = readonly ManagedFieldsEntry[];

/** A desired object and the stored one, with who owns what in it. */
export interface Comparison {
  readonly desired: KubeObject;
  readonly live: object;
  readonly entries: Entries;
  readonly manager: string;
}

export function valueAtPath(object: unknown, path: FieldPath): unknown {
  return path.reduce(valueAt, object);
}

/** A copy of `object` with `value` at `path`. An item on the way must be there. */
export function withValueAt<T>(object: T, [member, ...rest]: FieldPath, value: unknown): T {
  if (member === undefined) return value as T;
  const inner = valueAt(object, member);
  const changed = withValueAt(inner, rest, value);
  if (Array.isArray(object)) return object.map((item: unknown) => (item === inner ? changed : item)) as T;
  return { ...object, [member.slice(2)]: changed };
}

/** What our last apply has set, and we still own. */
export function ownFields({ entries, manager }: Comparison): Fields | undefined {
  return fieldsOf(entries.find((entry) => isApplyBy(entry, manager)));
}

export function isOwnedByOthers({ entries, manager }: Comparison, path: FieldPath): boolean {
  return entries.some((entry) => !isApplyBy(entry, manager) && fieldsAt(fieldsOf(entry), path));
}

/** A create, update or patch. Unlike an apply, it owns a field without having asked to. */
export function isUpdate({ operation, subresource }: ManagedFieldsEntry): boolean {
  return operation === 'Update' && !subresource;
}

/** `path`, and all that anyone owns beneath it. */
export function subtree(entries: Entries, path: FieldPath): FieldPath[] {
  return [path, ...entries.flatMap((entry) => pathsOf(fieldsAt(fieldsOf(entry), path), path))];
}

/** In `spec`, or what a kind has in its place, such as `rules`. */
export function isSpecField([first]: FieldPath): boolean {
  return !!first && !/^f:(apiVersion|kind|metadata|data|binaryData|status)$/.test(first);
}

/** A key of a ConfigMap or Secret. */
export function isDataKey(object: Typed, [first]: FieldPath): boolean {
  return /^(ConfigMap|Secret)$/.test(groupKindOf(object)) && /^f:(data|binaryData)$/.test(first ?? '');
}

/** The keys of a stored ConfigMap or Secret that `desired` lacks. */
export function undesiredKeys(desired: KubeObject, live: object): FieldPath[] {
  return ['data', 'binaryData']
    .flatMap((map) => Object.keys(dig(live, map) ?? {}).map((key) => [`f:${map}`, `f:${key}`]))
    .filter((path) => isDataKey(desired, path) && valueAtPath(desired, path) === undefined);
}

export const replicasPath: FieldPath = ['f:spec', 'f:replicas'];

/** The count of a workload that an autoscaler can scale. */
export function isReplicas(object: Typed, path: FieldPath): boolean {
  const scalable = /^((Deployment|StatefulSet|ReplicaSet)\.apps|ReplicationController)$/;
  return path.join() === replicasPath.join() && scalable.test(groupKindOf(object));
}

/** Maps to which anyone may add keys, so that dropping ours says nothing about theirs. */
export const openMaps =
  /^f:(metadata|labels|annotations|data|binaryData|nodeSelector|requests|limits|resources)$/;

export function isEmptyObjectOrList(value: unknown): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length === 0;
}

/** A record or a keyed list that both sides have. `members` are the wanted fields, or the items that anyone owns. */
export interface Pair {
  readonly path: FieldPath;
  readonly want: unknown;
  readonly have: unknown;
  readonly members: readonly string[];
}

function* pairs(want: unknown, have: unknown, sets: Fields[], path: FieldPath = []): Generator<Pair> {
  const records = isRecord(want) && isRecord(have);
  // Nobody owns what the server has defaulted.
  const members = records ? Object.keys(want).map((name) => `f:${name}`) : membersOfAny(sets);
  if (!records && (members.length === 0 || !Array.isArray(want) || !Array.isArray(have))) return;
  yield { path, want, have, members };
  for (const member of members) {
    const inner = descend(sets, member);
    yield* pairs(valueAt(want, member), valueAt(have, member), inner, [...path, member]);
  }
}

export function pairsOf({ desired, live, entries }: Comparison): Pair[] {
  const sets = entries.map((entry) => fieldsOf(entry) ?? {});
  return [...pairs(desired, live, sets)];
}

/** The preconditions for a write over this very version of an object. */
export function versionOf({ metadata: { uid, resourceVersion } }: Live): {
  uid: string;
  resourceVersion: string;
} {
  return { uid, resourceVersion };
}
