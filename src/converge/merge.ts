import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import {
  descend,
  fieldsOf,
  isApplyBy,
  itemTest,
  membersOf,
  membersOfAny,
  valueAt,
  type FieldPath,
  type Fields,
} from '../kube/managed-fields.js';
import { dig, isRecord, put, type Json } from '../util/json.js';
import { isEmptyObjectOrList, isSpecField, ownFields, valueAtPath, type Comparison } from './fields.js';

/**
 * What a forced apply of `desired` by `manager` makes of `live`, before defaults, if `entries` were its managed
 * fields. A dry run cannot store a hand-over first, so it has the server check this instead.
 */
export function merged(
  desired: object,
  live: object,
  entries: readonly ManagedFieldsEntry[],
  manager: string,
): Json {
  const own = entries.find((entry) => isApplyBy(entry, manager));
  const others = entries.filter((entry) => entry !== own).map((entry) => fieldsOf(entry) ?? {});
  return merge(desired, live, fieldsOf(own), others) as Json;
}

function merge(want: unknown, have: unknown, own: Fields | undefined, others: Fields[]): unknown {
  if (want === undefined && !own) return have;
  if (want === undefined && others.length === 0) return undefined;
  if (want !== undefined && typeof want !== 'object') return want;
  const members = membersOfAny([own, ...others]);
  const inner = (member: string, wanted: unknown, stored: unknown): unknown =>
    merge(wanted, stored, own?.[member], descend(others, member));
  // With no members on record it is owned, and replaced, as a whole.
  const atomic = members.length === 0 && (Array.isArray(have) || !!own || others.length > 0);

  if (!atomic && isRecord(have) && (want === undefined || isRecord(want))) {
    const record: Json = {};
    for (const name of Object.keys({ ...have, ...want })) {
      const value = inner(`f:${name}`, dig(want, name), dig(have, name));
      if (value !== undefined) put(record, name, value);
    }
    return record;
  }
  if (atomic || !Array.isArray(have) || !(want === undefined || Array.isArray(want)))
    return want === undefined ? have : want;

  const tests = members.map(itemTest);
  const memberOf = (item: unknown): string => members[tests.findIndex((test) => test(item))] ?? '';
  const wanted = [...((want ?? []) as unknown[])];
  const ours = new Set(wanted.map(memberOf));
  const items: unknown[] = [];
  const take = (count: number): void => {
    for (const item of wanted.splice(0, count)) {
      const member = memberOf(item);
      items.push(member ? inner(member, item, have.find(itemTest(member))) : item);
    }
  };
  // Ours come in our order, and others' keep their places between them.
  for (const item of have) {
    const member = memberOf(item);
    if (member && ours.has(member)) take(wanted.findIndex((each) => memberOf(each) === member) + 1);
    else if (!own?.[member] || descend(others, member).some(ownsItself))
      items.push(inner(member, undefined, item));
  }
  take(wanted.length);
  return items.filter((item) => item !== undefined);
}

/** An item that we drop goes with the fields that others have added to it, unless they own the item too. */
function ownsItself(fields: Fields): boolean {
  return '.' in fields || membersOf(fields).length === 0;
}

/** The objects and lists that an apply would empty. The server would make them null, which a custom resource refuses. */
export function emptied(comparison: Comparison): FieldPath[] {
  const { desired, live, entries, manager } = comparison;
  const walk = (after: unknown, own: Fields | undefined, path: FieldPath): FieldPath[] =>
    membersOf(own).flatMap((member) => {
      const [here, value, fields] = [[...path, member], valueAt(after, member), own?.[member]];
      if (!isEmptyObjectOrList(value)) return value === undefined ? [] : walk(value, fields, here);
      return membersOf(fields).length > 0 && !isEmptyObjectOrList(valueAtPath(live, here)) ? [here] : [];
    });
  return walk(merged(desired, live, entries, manager), ownFields(comparison), []).filter(isSpecField);
}

/** A JSON patch that makes `after` of `before`, a top-level field at a time. */
export function patchBetween(before: object, after: Json): JsonPatch {
  return Object.keys({ ...before, ...after }).map((field) =>
    field in after
      ? { op: 'add', path: `/${field}`, value: after[field] }
      : { op: 'remove', path: `/${field}` },
  );
}

type JsonPatch = ({ op: 'add'; path: string; value: unknown } | { op: 'remove'; path: string })[];
