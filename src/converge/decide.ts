// The one decision: from a desired and a stored object to the next step. Nothing here sends a request.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { crdKind, groupKindOf, nullMeansUnset } from '../kube/groups.js';
import type { KubeObject, Live } from '../kube/kind.js';
import { fieldsAt, fieldsOf, isApplyBy, pathsOf, type FieldPath } from '../kube/managed-fields.js';
import { recreateAnnotation } from '../kube/marks.js';
import { toApplied, withoutStringData, type Desired } from './desired.js';
import { inStep } from './drift.js';
import { droppedFields, makersFields, renamedItems, subtree, unsetFields, type Sides } from './hand-over.js';
import { conflictMessage, conflictsOver } from './refusals.js';

/** Who writes, and what they know of the stored object beyond what it says itself. */
export interface Policy {
  readonly manager: string;
  /** Takes fields that other managers own, where otherwise that is a conflict. */
  readonly force: boolean;
  /** Whether an entry is the work of this same writer under another name. Its fields are then taken over. */
  readonly isPredecessor: (entry: ManagedFieldsEntry) => boolean;
  /** This very object was applied last, so any difference is someone else's doing. */
  readonly wasApplied?: boolean;
  /** The stored object is someone else's making, and is to become just what is desired. */
  readonly adopt?: boolean;
  /** The UIDs of owner references that must go. */
  readonly disown?: readonly string[];
  /** Something must be written that the comparison of fields does not see. */
  readonly mustApply?: boolean;
}

export interface Apply {
  readonly action: 'apply';
  readonly object: Desired;
  /** The fields to move to our manager first, so that the apply removes those that it leaves out. */
  readonly handOver: readonly FieldPath[];
  readonly warnings: readonly string[];
}

export interface Refuse {
  readonly action: 'refuse';
  readonly reason: 'Conflict' | 'ImmutableField';
  readonly message: string;
}

/** `hold` waits for the stored object to go. */
export type Step = { readonly action: 'keep' | 'hold' } | Apply | Refuse;

/** `entries` are the managed fields of `live`, which a cache keeps apart from it. */
export function decide(
  given: Desired,
  live: Live | undefined,
  entries: readonly ManagedFieldsEntry[],
  policy: Policy,
): Step {
  if (live?.metadata.deletionTimestamp) return { action: 'hold' };
  const warnings: string[] = [];
  const object = toApplied(given, live, (message) => warnings.push(message));
  if (!live) return { action: 'apply', object, handOver: [], warnings };

  const { manager, force, wasApplied = false, disown = [] } = policy;
  const own = entries.find((entry) => isApplyBy(entry, manager));
  const earlier = entries.filter(policy.isPredecessor);
  const sides: Sides = { desired: object, live, entries, manager };
  const unset =
    nullMeansUnset(given) && entries.some((entry) => entry !== own && !entry.subresource)
      ? unsetFields({ ...sides, desired: withoutStringData(given) })
      : [];
  const conflicts = force
    ? []
    : conflictsOver(
        unset,
        entries.filter((entry) => entry !== own && !earlier.includes(entry)),
      );
  if (conflicts.length > 0)
    return { action: 'refuse', reason: 'Conflict', message: conflictMessage(conflicts) };

  // While the same object is applied, a predecessor's fields are as good as ours, and can stay where they are.
  const inherited = wasApplied ? [] : earlier.flatMap((entry) => pathsOf(fieldsOf(entry)));
  const handOver = [
    ...inherited,
    ...unset,
    ...(policy.adopt ? makersFields(sides) : []),
    ...disown.flatMap((uid) =>
      subtree(entries, ['f:metadata', 'f:ownerReferences', `k:${JSON.stringify({ uid })}`]),
    ),
    // kubectl's apply of `stringData` is on record under that name, while the keys are stored in `data`.
    ...pathsOf(fieldsAt(fieldsOf(own), ['f:stringData']), ['f:data']),
  ];
  if (handOver.length === 0 && !policy.mustApply && inStep(object, live, own ?? earlier[0], wasApplied))
    return { action: 'keep' };
  if (force) handOver.push(...(wasApplied ? renamedItems(sides) : droppedFields(sides)));
  return { action: 'apply', object, handOver, warnings };
}

/** After the server has refused to change `fields`. `orphan` leaves what the object owns, such as its Pods. */
export function decideRecreate(
  desired: KubeObject,
  fields: readonly string[],
): { readonly action: 'recreate'; readonly orphan: boolean } | Refuse {
  const kind = groupKindOf(desired);
  if (['Namespace', crdKind, 'PersistentVolume', 'PersistentVolumeClaim'].includes(kind))
    return wouldLoseData(fields);
  const how = desired.metadata.annotations?.[recreateAnnotation];
  if (how === 'true' || how === 'orphan') return { action: 'recreate', orphan: how === 'orphan' };
  const gently = kind === 'StatefulSet.apps' ? ', or "orphan" to leave its Pods running' : '';
  return immutable(
    fields,
    `; undo the change, or have the object deleted and created again with the annotation ${recreateAnnotation}: "true"${gently}`,
  );
}

export function wouldLoseData(fields: readonly string[]): Refuse {
  return immutable(
    fields,
    ', and recreating the object could delete stored data; undo the change or use a new name',
  );
}

function immutable(fields: readonly string[], rest: string): Refuse {
  return {
    action: 'refuse',
    reason: 'ImmutableField',
    message: `${fields.join(', ')} cannot be changed${rest}`,
  };
}
