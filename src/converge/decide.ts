// The one decision: from a desired and a stored object to the next step. Nothing here sends a request.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { groupKindOf, isBuiltIn, nullMeansUnset } from '../kube/groups.js';
import type { KubeObject, Live } from '../kube/kind.js';
import { fieldsAt, fieldsOf, isApplyBy, pathsOf, type FieldPath } from '../kube/managed-fields.js';
import { appliedAnnotation, hashAnnotation, recreateAnnotation } from '../kube/marks.js';
import { dig } from '../util/json.js';
import { staleMetrics } from './autoscaler.js';
import { changesSpec } from './defaults.js';
import { isEmptyList, toApplied, withoutStringData, type Desired } from './desired.js';
import { inStep } from './drift.js';
import { editedFields } from './field-names.js';
import {
  isReplicas,
  ownFields,
  replicasPath,
  subtree,
  undesiredKeys,
  valueAtPath,
  type Entries,
  type Comparison,
} from './fields.js';
import {
  afterHandOver,
  aliasedFields,
  creatorsFields,
  droppedFields,
  renamedItems,
  unsetFields,
} from './hand-over.js';
import { emptied } from './merge.js';
import { appliedRecordOf, withoutRecord, withRecord } from './applied-record.js';
import { conflictMessage, conflictsOver } from './refusals.js';
import { isContainer } from './removal.js';
import { derivedFields, lostFields, rewritesOf } from './round-trip.js';
import { withFamilyPolicy } from './service.js';
import { withOthersItems } from './shared-lists.js';
import { isVolume } from './volumes.js';

/** Who writes, and what they know of the stored object beyond what it says itself. */
export interface Policy {
  readonly manager: string;
  /** Takes fields that other managers own, where otherwise that is a conflict. */
  readonly force: boolean;
  /** Whether an entry is the work of this same writer under another name. Its fields are then taken over. */
  readonly isPredecessor: (entry: ManagedFieldsEntry) => boolean;
  /** This very object was applied last, so any difference is someone else's doing. */
  readonly wasApplied?: boolean;
  /** Our corrections keep being undone. If a round trip through Go's types explains that, this one is the last. */
  readonly isContested?: boolean;
  /** Someone else created the stored object, so the fields that they set and we do not are removed. */
  readonly adopt?: boolean;
  /** Fields that stay although they are no longer desired. */
  readonly retain?: readonly FieldPath[];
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
  /** The fields that stay although the object leaves them out. */
  readonly retain?: readonly FieldPath[];
  /** The objects and lists to empty first. A list that is empty already is removed, and so is a scalar. */
  readonly clear?: readonly FieldPath[];
  /** The managed fields that this was decided on. */
  readonly entries?: Entries;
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
  const { manager, wasApplied = false } = policy;
  const warnings: string[] = [];
  const own = entries.find((entry) => isApplyBy(entry, manager));
  const applied = withoutRecord(toApplied(given, live, (message) => warnings.push(message)));
  const lists = withOthersItems(applied, live, fieldsOf(own), wasApplied);
  if (!live) return { action: 'apply', object: withRecord(applied, lists.record), handOver: [], warnings };

  const comparison: Comparison = { desired: lists.object, live, entries, manager };
  const others = entries.filter((entry) => entry !== own && !entry.subresource);
  const unset =
    nullMeansUnset(given) && others.length > 0
      ? unsetFields({ ...comparison, desired: withoutStringData(given) })
      : [];
  const conflicts = policy.force ? [] : conflictsOver(unset, foreignEntries(entries, policy));
  if (conflicts.length > 0)
    return { action: 'refuse', reason: 'Conflict', message: conflictMessage(conflicts) };

  const handOver = [...unset, ...lists.dropped, ...takenOver(comparison, policy)];
  const entry = own ?? entries.find(policy.isPredecessor);
  const dropped = wasApplied ? [] : noLongerDesired({ ...comparison, live }, policy);
  const wanted = withFamilyPolicy(lists.object, afterHandOver(comparison, dropped));
  const hasRecord = !!live.metadata.annotations?.[appliedAnnotation];
  // Record which list items are ours while we can still tell, which we cannot after the next change.
  const mustRecord = lists.joined.length > 0 && !hasRecord;
  const mayKeep = handOver.length === 0 && !policy.mustApply && !mustRecord;
  const compared = wasApplied ? lists.object : hasRecord ? withRecord(wanted, lists.record) : wanted;
  if (mayKeep && inStep(compared, live, entry, wasApplied)) return { action: 'keep' };
  const rewrites = wasApplied && !isBuiltIn(given) ? rewritesOf(comparison, entry) : undefined;
  if (mayKeep && rewrites && rewrites === appliedRecordOf(live).rewrites) return { action: 'keep' };

  // An object without a record gets one with a change of its spec or hash, so that the record alone never counts as a change.
  const accepted = policy.isContested ? rewrites : undefined;
  const isNewRendering = !wasApplied && !!given.metadata.annotations?.[hashAnnotation];
  const isRecorded = hasRecord || mustRecord || accepted || isNewRendering || changesSpec(comparison);
  const object = isRecorded ? withRecord(wanted, lists.record, accepted) : wanted;
  const preparation = prepare([...handOver, ...lists.joined, ...dropped], { ...comparison, live }, policy);
  return { action: 'apply', object, ...preparation, entries, warnings };
}

/** The entries that are neither ours nor a predecessor's. */
export function foreignEntries(entries: Entries, { manager, isPredecessor }: Policy): Entries {
  return entries.filter((entry) => !isApplyBy(entry, manager) && !isPredecessor(entry));
}

/** What we have set and now leave out, where an update shares it or has taken it. */
function noLongerDesired(comparison: Comparison & { readonly live: Live }, { force }: Policy): FieldPath[] {
  const edited = force ? editedFields(comparison, appliedRecordOf(comparison.live).names) : [];
  return [...droppedFields(comparison), ...edited];
}

/** What an apply alone would not remove, and what it would remove and must not. */
function prepare(
  taken: readonly FieldPath[],
  comparison: Comparison & { readonly live: Live },
  policy: Policy,
): Pick<Apply, 'handOver' | 'retain' | 'clear'> {
  const handOver = [...taken, ...(policy.wasApplied ? renamedItems(comparison) : [])];
  if (isBuiltIn(comparison.desired)) {
    const others = foreignEntries(comparison.entries, policy);
    handOver.push(...aliasedFields(afterHandOver(comparison, handOver), others));
    return {
      handOver,
      retain: retained(afterHandOver(comparison, handOver), policy),
      clear: staleMetrics(comparison),
    };
  }
  if (!policy.wasApplied)
    handOver.push(...lostFields(comparison, appliedRecordOf(comparison.live).fields, policy.force));
  handOver.push(...derivedFields(afterHandOver(comparison, handOver)));
  // The server counts an empty list of keyed items as no field, so an apply never removes it.
  const leftEmpty = handOver.filter(
    (path) =>
      isEmptyList(valueAtPath(comparison.live, path)) &&
      valueAtPath(comparison.desired, path) === undefined &&
      valueAtPath(comparison.desired, path.slice(0, -1)) !== undefined,
  );
  return { handOver, clear: [...emptied(afterHandOver(comparison, handOver)), ...leftEmpty] };
}

/** The fields of predecessors and former owners, which are ours to remove. */
function takenOver(
  comparison: Comparison,
  { isPredecessor, wasApplied, adopt, disown = [] }: Policy,
): FieldPath[] {
  const { desired, entries } = comparison;
  const stopsAggregating =
    fieldsAt(ownFields(comparison), ['f:aggregationRule']) && !dig(desired, 'aggregationRule');
  return [
    // The controller manager has filled these in, and never takes them back.
    ...(stopsAggregating && isBuiltIn(desired) ? [['f:rules']] : []),
    // While the same object is applied, a predecessor's fields are as good as ours, and can stay where they are.
    ...(wasApplied ? [] : entries.filter(isPredecessor).flatMap((entry) => pathsOf(fieldsOf(entry)))),
    ...(adopt ? creatorsFields(comparison) : []),
    ...disown.flatMap((uid) =>
      subtree(entries, ['f:metadata', 'f:ownerReferences', `k:${JSON.stringify({ uid })}`]),
    ),
    // kubectl's apply of `stringData` is on record under that name, while the keys are stored in `data`.
    ...pathsOf(fieldsAt(ownFields(comparison), ['f:stringData']), ['f:data']),
  ];
}

/**
 * What stays although it is not desired: the data of an adopted object, and a count that is left to an autoscaler.
 * No autoscaler scales up from zero, so that goes.
 */
function retained(comparison: Comparison, { adopt, wasApplied, retain = [] }: Policy): FieldPath[] {
  const { desired, live, entries } = comparison;
  const isOurs = entries.length === 0 ? !wasApplied : fieldsAt(ownFields(comparison), replicasPath);
  const isLeft =
    isOurs && isReplicas(desired, replicasPath) && valueAtPath(desired, replicasPath) === undefined;
  return [
    ...(isLeft && valueAtPath(live, replicasPath) ? [replicasPath] : []),
    ...(adopt ? undesiredKeys(desired, live) : []),
    ...retain,
  ];
}

/** After the server has refused to change `fields`. `orphan` leaves what the object owns, such as its Pods. */
export function decideRecreate(
  desired: KubeObject,
  fields: readonly string[],
): { readonly action: 'recreate'; readonly orphan: boolean } | Refuse {
  const kind = groupKindOf(desired);
  if (isNeverRecreated(desired)) return wouldLoseData(fields);
  const how = desired.metadata.annotations?.[recreateAnnotation];
  if (how === 'true' || how === 'orphan') return { action: 'recreate', orphan: how === 'orphan' };
  const gently = kind === 'StatefulSet.apps' ? ', or "orphan" to leave its Pods running' : '';
  return immutable(
    fields,
    `; undo the change, or have the object deleted and created again with the annotation ${recreateAnnotation}: "true"${gently}`,
  );
}

export function isNeverRecreated(object: KubeObject): boolean {
  return isContainer(object) || isVolume(object);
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
