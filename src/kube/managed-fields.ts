// The server's record of who has set which fields: `metadata.managedFields`.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { parse, stringify } from '../util/exact-json.js';
import { dig, type Json } from '../util/json.js';

/**
 * A `fieldsV1` set. A member is `f:NAME` for a field, `k:KEY` or `v:VALUE` for a list's item, and `.` for the
 * value itself. A set with no members stands for a value that is owned as a whole.
 */
export interface Fields {
  readonly [member: string]: Fields | undefined;
}

/** The members that lead to one field or item. */
export type FieldPath = readonly string[];

export function fieldsOf(entry: ManagedFieldsEntry | undefined): Fields | undefined {
  return entry?.fieldsV1 as Fields | undefined;
}

export function isApplyBy(entry: ManagedFieldsEntry, manager: string): boolean {
  return entry.manager === manager && entry.operation === 'Apply' && !entry.subresource;
}

export function membersOf(fields: Fields | undefined): string[] {
  return Object.keys(fields ?? {}).filter((member) => member !== '.');
}

export function fieldsAt(fields: Fields | undefined, path: FieldPath): Fields | undefined {
  return path.reduce((inner, member) => inner?.[member], fields);
}

/** The members that any of `sets` has, each once. */
export function membersOfAny(sets: readonly (Fields | undefined)[]): string[] {
  return membersOf(sets.length === 1 ? sets[0] : (Object.assign({}, ...sets) as Fields));
}

/** What each of `sets` has under `member`, for those that have it. */
export function descend(sets: readonly Fields[], member: string): Fields[] {
  return sets.map((set) => set[member]).filter((set) => set !== undefined);
}

/** Every path in the set, each starting with `prefix`. */
export function pathsOf(fields: Fields | undefined, prefix: FieldPath = []): FieldPath[] {
  const paths: FieldPath[] = [];
  if (fields) addPaths(paths, fields, prefix);
  return paths;
}

function addPaths(paths: FieldPath[], fields: Fields, path: FieldPath): void {
  const members = membersOf(fields);
  if (path.length > 0 && (members.length === 0 || fields['.'])) paths.push(path);
  for (const member of members) addPaths(paths, fields[member] as Fields, [...path, member]);
}

/** The reverse of `pathsOf`. */
export function toFields(paths: readonly FieldPath[]): Fields {
  const root: Record<string, object> = {};
  const ends = paths.map((path) => path.reduce((set, member) => (set[member] ??= {}) as typeof root, root));
  for (const end of ends) if (Object.keys(end).length > 0) end['.'] = {};
  return root as Fields;
}

/** `.spec.ports[port=80].name`, as the server writes it in a conflict. */
export function describePath(path: FieldPath): string {
  const item = (member: string): string =>
    member.startsWith('k:')
      ? keyFieldsOf(member)
          .map(([name, value]) => `${name}=${stringify(value)}`)
          .join()
      : `=${member.slice(2)}`;
  return path
    .map((member) => (member.startsWith('f:') ? `.${member.slice(2)}` : `[${item(member)}]`))
    .join('');
}

/** The fields that make up the key of a `k:` member. */
export function keyFieldsOf(member: string): [string, unknown][] {
  return Object.entries(parse<Json>(member.slice(2)));
}

type ItemTest = (item: unknown) => boolean;

// Every pass asks for the same few, such as a container's name, and each takes parsing.
const itemTests = new Map<string, ItemTest>();
const [maxItemTests, maxMemberLength] = [1000, 1000];

/** A test for the list item that `member` stands for. */
export function itemTest(member: string): ItemTest {
  let test = itemTests.get(member);
  if (test) return test;
  if (itemTests.size === maxItemTests) itemTests.clear();
  test = newItemTest(member);
  if (member.length <= maxMemberLength) itemTests.set(member, test);
  return test;
}

function newItemTest(member: string): ItemTest {
  if (member.startsWith('v:')) {
    const value = parse(member.slice(2));
    return (item) => item === value;
  }
  if (!member.startsWith('k:')) return () => false;
  const id = keyFieldsOf(member);
  // A key may include a default that was not written, such as a port's protocol.
  return (item) =>
    id.every(([name, value]) => (dig(item, name) ?? (name === 'protocol' ? 'TCP' : value)) === value);
}

/** What `member` stands for in `value`. */
export function valueAt(value: unknown, member: string): unknown {
  if (member.startsWith('f:')) return dig(value, member.slice(2));
  return Array.isArray(value) ? value.find(itemTest(member)) : undefined;
}
