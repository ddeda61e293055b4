// Lists that others add to, as OpenShift adds a pull secret to each account, but that the server replaces as a whole.
// It does not know whose each item is, so an annotation holds a digest of each of ours. What others add to any other
// such list is removed: one more rule or argument changes what the rest means.
import { isDeepStrictEqual } from 'node:util';
import { groupKindOf } from '../kube/groups.js';
import type { Live } from '../kube/kind.js';
import { describePath, fieldsAt, valueAt, type FieldPath, type Fields } from '../kube/managed-fields.js';
import { hashAnnotation } from '../kube/marks.js';
import { digest } from '../util/digest.js';
import { stringify } from '../util/exact-json.js';
import { dig, isRecord, type Json } from '../util/json.js';
import type { Desired } from './desired.js';
import { valueAtPath, withValueAt } from './fields.js';
import { appliedRecordOf } from './applied-record.js';

function sharedLists(object: Desired): FieldPath[] {
  const kind = groupKindOf(object);
  if (kind === 'ServiceAccount') return [['f:imagePullSecrets']];
  if (!/^((Deployment|StatefulSet|DaemonSet|ReplicaSet)\.apps|CronJob\.batch)$/.test(kind)) return [];
  const job = kind === 'CronJob.batch' ? ['f:spec', 'f:jobTemplate'] : [];
  const pod = [...job, 'f:spec', 'f:template', 'f:spec'];
  const containers = listOf(valueAt(valueAtPath(object, pod), 'f:containers')).map((container) => [
    ...pod,
    'f:containers',
    `k:${JSON.stringify({ name: dig(container, 'name') })}`,
  ]);
  return [[...pod, 'f:tolerations'], ...containers.map((container) => [...container, 'f:envFrom'])];
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** The server sorts an item's fields in its own way, and omits the empty ones. */
function digestOf(item: unknown): string {
  const sorted = (value: unknown): unknown =>
    isRecord(value)
      ? Object.keys(value)
          .sort()
          .flatMap((name) => ((value[name] ?? '') === '' ? [] : [name, sorted(value[name])]))
      : value;
  return digest(stringify(sorted(item))).slice(0, 8);
}

export interface SharedLists {
  /** With the items of others. */
  readonly object: Desired;
  /** The digests of our items, by list. */
  readonly record: Json;
  /** The lists that hold items of others. */
  readonly joined: readonly FieldPath[];
  /** The lists that held only our items, and that we drop. */
  readonly dropped: readonly FieldPath[];
}

export function withOthersItems(
  desired: Desired,
  live: Live | undefined,
  own: Fields | undefined,
  wasApplied: boolean,
): SharedLists {
  const last = appliedRecordOf(live).items;
  let object = desired;
  const record: Json = {};
  const [joined, dropped]: [FieldPath[], FieldPath[]] = [[], []];
  for (const path of sharedLists(desired)) {
    const name = describePath(path);
    const [want, have] = [valueAtPath(desired, path), listOf(valueAtPath(live, path))];
    const ours = listOf(want).map(digestOf);
    const isTheirs = !!own && !fieldsAt(own, path) && !!live?.metadata.annotations?.[hashAnnotation];
    // With no record, our items are those of this very object if it was applied last, or none in a list that a child
    // has from others. Otherwise nothing is known, and the server decides.
    const known = dig(last, name) ?? (!want ? undefined : wasApplied ? ours : isTheirs ? [] : undefined);
    const stored = have.map(digestOf);
    // For each of ours that is gone, one that looks added is ours, edited.
    const edited = listOf(known).filter((each) => !stored.includes(each as string)).length;
    const theirs = known
      ? have.filter((_item, index) => ![...listOf(known), ...ours].includes(stored[index])).slice(edited)
      : [];

    if (want ?? theirs.length > 0) record[name] = ours;
    else if (known && have.length > 0 && !fieldsAt(own, path)) dropped.push(path);
    if (theirs.length === 0) continue;
    if (!fieldsAt(own, path)) joined.push(path);
    const rest = have.filter((item) => !theirs.includes(item));
    const isComplete = isDeepStrictEqual(rest.map(digestOf), ours);
    object = withValueAt(object, path, isComplete ? have : [...listOf(want), ...theirs]);
  }
  return { object, record, joined, dropped };
}
