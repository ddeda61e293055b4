// Carries out the decision for one object, and deals with what only the server can say: that it is invalid.
import { isApiError } from '../client/errors.js';
import type { Kind, Live, StoredObject } from '../kube/kind.js';
import { isApplyBy, type FieldPath } from '../kube/managed-fields.js';
import { decideRecreate, wouldLoseData, type Apply, type Policy, type Refuse } from './decide.js';
import type { Desired } from './desired.js';
import { companions, subtree, suspects } from './hand-over.js';
import { conflictMessage, conflictsOver, immutableFields } from './refusals.js';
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
}

/** After `deleted` the caller creates the object again, once the old one is gone. `after` is what that will be. */
export type Converged =
  | { readonly action: 'applied'; readonly after: Live }
  | { readonly action: 'deleted'; readonly after: Desired; readonly lingering?: Live }
  | Refuse;

// Each costs a dry run, and a hand edit leaves two or three.
const maxSuspects = 16;

export async function converge(step: Apply, props: ConvergeProps): Promise<Converged> {
  const { live, writer, signal } = props;
  const apply = async (handOver: readonly FieldPath[]): Promise<Converged> => ({
    action: 'applied',
    after: (await writer.send(applyOf({ ...step, handOver }, props), signal)) as StoredObject,
  });
  try {
    return await apply(step.handOver);
  } catch (error) {
    if (!live || !isApiError(error, 'Invalid')) throw error;
    const fixed = immutableFields(error);
    if (fixed.includes('metadata.uid')) throw error;
    if (fixed.length > 0) return recreate(step.object, { ...props, live }, fixed);
    const found = await obstacles(step, { ...props, live });
    if (!found) throw error;
    return 'action' in found ? found : apply([...step.handOver, ...found]);
  }
}

function applyOf({ object, handOver }: Apply, { kind, live, policy, exclusive }: ConvergeProps): Write {
  const { metadata } = object;
  // The server checks the version only when something is there, and no object has this one.
  const guard = live ? versionOf(live) : { resourceVersion: '1' };
  const sent = exclusive ? { ...object, metadata: { ...metadata, ...guard } } : object;
  return {
    verb: 'apply',
    kind,
    metadata,
    object: sent,
    handOver,
    manager: policy.manager,
    force: policy.force,
  };
}

function versionOf({ metadata: { uid, resourceVersion } }: Live): { uid: string; resourceVersion: string } {
  return { uid, resourceVersion };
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
    paths.length <= maxSuspects && (await isValidWithout(paths));

  const sides = { desired: step.object, live, entries, manager: policy.manager };
  let needed = suspects(sides);
  if (!(await isEnough(needed))) {
    // Only to undo an edit. A new value of our own is no reason to remove what was there before it.
    const more = policy.wasApplied ? companions(sides) : [];
    needed = [...needed, ...more];
    if (more.length === 0 || !(await isEnough(needed))) return undefined;
  }
  for (const suspect of needed) {
    const others = needed.filter((each) => each !== suspect);
    if (await isValidWithout(others)) needed = others;
  }
  const foreign = entries.filter(
    (entry) => !isApplyBy(entry, policy.manager) && !policy.isPredecessor(entry),
  );
  const conflicts = policy.force ? [] : conflictsOver(needed, foreign);
  if (conflicts.length === 0) return whole(needed);
  return { action: 'refuse', reason: 'Conflict', message: conflictMessage(conflicts) };
}

/** For an object of which the server has refused to change `fields`. */
export async function recreate(
  object: Desired,
  props: ConvergeProps & { live: Live },
  fields: readonly string[],
): Promise<Converged> {
  const { kind, live, writer, policy, signal } = props;
  if (props.irreplaceable) return wouldLoseData(fields);
  const decided = decideRecreate(object, fields);
  if (decided.action === 'refuse') return decided;
  if (!decided.orphan && (await props.holdsVolumes(live))) return wouldLoseData(fields);

  const place = { kind, metadata: object.metadata, manager: policy.manager };
  await validateAsNew(writer, { ...place, verb: 'create', object }, signal);
  const preconditions = props.exclusive ? versionOf(live) : { uid: live.metadata.uid };
  const lingering = await writer.send(
    { ...place, verb: 'delete', preconditions, orphan: decided.orphan },
    signal,
  );
  return { action: 'deleted', after: object, lingering };
}

/** Rejects unless the server would accept the object as a new one. It validates before it finds a name taken. */
export async function validateAsNew(
  writer: Writer,
  write: Extract<Write, { verb: 'create' }>,
  signal?: AbortSignal,
): Promise<void> {
  try {
    await writer.send({ ...write, strict: true, dryRun: true }, signal);
  } catch (error) {
    const taken =
      isApiError(error, 'AlreadyExists') ||
      // The old object still holds its address, its ports and its share of a quota.
      (isApiError(error, 'Invalid', 'Forbidden') &&
        /already allocated|exceeded quota: .*requested: count\//.test(error.message));
    if (!taken) throw error;
  }
}
