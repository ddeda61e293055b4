// Carries out the decision for one object, and deals with what only the server can say: that it is invalid.
import { isApiError } from '../client/errors.js';
import { isBuiltIn } from '../kube/groups.js';
import type { Kind, Live, StoredObject } from '../kube/kind.js';
import type { FieldPath } from '../kube/managed-fields.js';
import { foreignEntries, type Apply, type Policy, type Refuse } from './decide.js';
import { staleDefaults } from './defaults.js';
import type { Desired } from './desired.js';
import { dependentFields, exclusiveFields } from './exclusive-fields.js';
import { subtree, valueAtPath, versionOf, withValueAt, type Comparison } from './fields.js';
import { afterHandOver, unsetFields } from './hand-over.js';
import type { HarmlessChanges } from './harmless-changes.js';
import { emptied } from './merge.js';
import { withoutRefusedNulls } from './nulls.js';
import { isValidOnlyAsNew, recreate } from './recreate.js';
import { conflictMessage, conflictsOver, immutableFields, invalidFields } from './refusals.js';
import { droppedCount } from './scale.js';
import { staysHeadless } from './service.js';
import type { Write, Writer } from './writer.js';

export interface ConvergeProps {
  readonly kind: Kind;
  readonly live: Live | undefined;
  readonly policy: Policy;
  readonly writer: Writer;
  /** Writes over this very version of `live` and no other; with no `live`, only if the name is free. */
  readonly exclusive: boolean;
  /** Part of the object is stored nowhere else, and a crash between a delete and a create would lose it. */
  readonly irreplaceable?: boolean;
  readonly holdsVolumes: (live: Live) => Promise<boolean>;
  readonly signal?: AbortSignal;
  readonly harmless?: HarmlessChanges;
}

/** After `deleted` the caller creates the object again, once the old one is gone. `after` is what that will be. */
export type Converged =
  | { readonly action: 'applied'; readonly after: Live }
  | { readonly action: 'deleted'; readonly after: Desired; readonly lingering?: Live }
  | Refuse;

// Each costs a dry run, and a hand edit leaves two or three.
const maxCandidates = 16;

export async function converge(step: Apply, props: ConvergeProps): Promise<Converged> {
  const { live, policy } = props;
  if (!live) return apply({ ...step, retain: [], clear: [] }, props);
  if (policy.wasApplied) return apply(step, props);
  const comparison = comparisonAfter(step, live, policy);
  if (staysHeadless(comparison)) return recreate(step.object, { ...props, live }, ['spec.clusterIP']);
  const handOver = [...step.handOver, ...(await staleDefaults(comparison, props))];
  const count = isBuiltIn(step.object) ? undefined : await droppedCount(comparison, props);
  if (!count) return apply({ ...step, handOver }, props);
  const clear = emptied({
    ...comparison,
    desired: withValueAt(step.object, count, valueAtPath(live, count)),
  });
  return apply({ ...step, handOver, clear, retain: [count] }, props);
}

function comparisonAfter(
  { object, handOver, entries = [] }: Apply,
  live: Live,
  { manager }: Policy,
): Comparison {
  return afterHandOver({ desired: object, live, entries, manager }, handOver);
}

async function apply(step: Apply, props: ConvergeProps, mayRemoveObstacles = true): Promise<Converged> {
  const { live, policy, writer, signal } = props;
  const withMore = (paths: readonly FieldPath[]): Apply => ({
    ...step,
    handOver: [...step.handOver, ...paths],
  });
  try {
    return { action: 'applied', after: (await writer.send(applyOf(step, props), signal)) as StoredObject };
  } catch (error) {
    const object = withoutRefusedNulls(step.object, error);
    if (object)
      return apply(
        { ...withMore(live ? unsetFields(comparisonAfter(step, live, policy)) : []), object },
        props,
      );
    if (!live || !isApiError(error, 'Invalid')) throw error;
    const immutable = immutableFields(error);
    if (immutable.includes('metadata.uid')) throw error;
    if (immutable.length > 0) return recreate(step.object, { ...props, live }, immutable);
    const found = mayRemoveObstacles && (await obstacles(step, { ...props, live }));
    if (found) return 'action' in found ? found : apply(withMore(found), props, false);
    const refused = invalidFields(error);
    if (refused.length === 0 || !(await isValidOnlyAsNew(step.object, { ...props, live }))) throw error;
    return recreate(step.object, { ...props, live }, refused);
  }
}

function applyOf(
  { object, handOver, retain, clear }: Apply,
  { kind, live, policy, exclusive }: ConvergeProps,
): Write {
  const { metadata } = object;
  // The server checks the version only when something is there, and no object has this one.
  const guard = live ? versionOf(live) : { resourceVersion: '1' };
  // Taking or emptying a field gets past the server's check for conflicts, so it holds only for the version judged.
  const takes = handOver.length + (clear?.length ?? 0) > 0 && !metadata.resourceVersion;
  const sent = exclusive || takes ? { ...object, metadata: { ...metadata, ...guard } } : object;
  return {
    verb: 'apply',
    kind,
    metadata,
    object: sent,
    handOver,
    retain,
    clear,
    manager: policy.manager,
    force: policy.force,
  };
}

/** The least that has to go for the apply to be valid, found by dry runs. Undefined if that is not the trouble. */
async function obstacles(
  step: Apply,
  props: ConvergeProps & { live: Live },
): Promise<FieldPath[] | Refuse | undefined> {
  const { kind, writer, policy, signal } = props;
  const live = await writer.find({ kind, metadata: step.object.metadata }, signal);
  if (live?.metadata.uid !== props.live.metadata.uid) return undefined;
  const entries = live.metadata.managedFields ?? [];
  const whole = (paths: FieldPath[]): FieldPath[] => paths.flatMap((path) => subtree(entries, path));
  const isValidWithout = async (paths: FieldPath[]): Promise<boolean> => {
    if (paths.length === 0) return false;
    const write = applyOf({ ...step, handOver: [...step.handOver, ...whole(paths)] }, props);
    try {
      await writer.send({ ...write, ...(write.verb === 'apply' && { force: true }), dryRun: true }, signal);
      return true;
    } catch (error) {
      if (isApiError(error, 'Invalid', 'BadRequest', 'Forbidden')) return false;
      throw error;
    }
  };

  const isEnough = async (paths: FieldPath[]): Promise<boolean> =>
    paths.length <= maxCandidates && (await isValidWithout(paths));

  const comparison = { desired: step.object, live, entries, manager: policy.manager };
  let needed = exclusiveFields(comparison);
  if (!(await isEnough(needed))) {
    // Only to undo an edit. A new value of our own is no reason to remove what was there before it.
    const more = policy.wasApplied ? dependentFields(comparison) : [];
    needed = [...needed, ...more];
    if (more.length === 0 || !(await isEnough(needed))) return undefined;
  }
  for (const candidate of needed) {
    const others = needed.filter((each) => each !== candidate);
    if (await isValidWithout(others)) needed = others;
  }
  const conflicts = policy.force ? [] : conflictsOver(needed, foreignEntries(entries, policy));
  if (conflicts.length === 0) return whole(needed);
  return { action: 'refuse', reason: 'Conflict', message: conflictMessage(conflicts) };
}
