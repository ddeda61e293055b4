import { isSameObject, nameOf } from '../../kube/kind.js';
import type { Cache, Change } from '../cache/cache.js';
import { changedPaths, fieldNames, lastWriter, managersOf, maxFields, more } from './changes.js';
import { triggerTypes, type Trigger, type TriggerType } from './types.js';

/** Why a key is in the queue. It is never changed, so that any number of keys can share one. */
export interface Pending {
  readonly triggers: readonly Trigger[];
  readonly moreTriggers?: number;
}

const maxTriggers = 20;

/** For the triggers that have only a type. */
export const plain = Object.fromEntries(
  triggerTypes.map((type): [TriggerType, Pending] => [type, { triggers: [{ type }] }]),
) as Record<TriggerType, Pending>;

export function triggerOf(type: TriggerType, cache: Cache, change: Change): Trigger {
  const { next, previous, managedFields = [] } = change;
  const object = nameOf({ kind: cache.kind.kind, metadata: (next ?? previous)?.metadata ?? {} });
  if (!next) return { type, object, change: 'deleted' };
  if (previous?.metadata.uid !== next.metadata.uid)
    return { type, object, change: 'created', managers: latest(managedFields) };
  const paths = changedPaths(previous, next);
  // The cache holds nothing of a Secret's data, so it cannot show which key has changed.
  const hidden = paths.length === 0 && cache.props.metadataOnly;
  const managers = hidden ? latest(managedFields) : managersOf(paths, managedFields);
  return { type, object, change: 'updated', fields: fieldNames(paths), managers };
}

function latest(entries: NonNullable<Change['managedFields']>): string[] {
  const name = lastWriter(entries);
  return name ? [name] : [];
}

/** `pending` and one more. Changes of one kind to one object count as one trigger, with the fields of them all. */
export function withTrigger(pending: Pending, trigger: Trigger): Pending {
  const { triggers, moreTriggers } = pending;
  const earlier = triggers.find(
    ({ type, change, object }) =>
      type === trigger.type && change === trigger.change && isSameObject(object, trigger.object),
  );
  if (earlier === trigger) return pending;
  if (earlier) {
    const fields = union(earlier.fields, trigger.fields);
    const both = { ...earlier, fields, managers: union(earlier.managers, trigger.managers) };
    return { triggers: triggers.map((each) => (each === earlier ? both : each)), moreTriggers };
  }
  // A crowd of Pods must not hide that the spec has changed too, or that a timer has run out.
  if (triggers.length >= maxTriggers && (trigger.type === 'child' || trigger.type === 'dependency'))
    return { triggers, moreTriggers: (moreTriggers ?? 0) + 1 };
  return { triggers: [...triggers, trigger], moreTriggers };
}

function union(a: readonly string[] | undefined, b: readonly string[] = []): string[] | undefined {
  if (!a) return undefined;
  const all = new Set([...a, ...b]);
  const cut = all.delete(more) || all.size > maxFields;
  return cut ? [...[...all].slice(0, maxFields), more] : [...all];
}
