// A change to an immutable field: deletes the object so that it can be created again, or says what is in the way.
import { isDeepStrictEqual } from 'node:util';
import { isApiError } from '../client/errors.js';
import { isBuiltIn } from '../kube/groups.js';
import type { Live, StoredObject } from '../kube/kind.js';
import { fieldsAt, fieldsOf } from '../kube/managed-fields.js';
import { dig, type Json } from '../util/json.js';
import type { Converged, ConvergeProps } from './converge.js';
import { decideRecreate, isNeverRecreated, wouldLoseData, type Refuse } from './decide.js';
import type { Desired } from './desired.js';
import { ownFields, undesiredKeys, versionOf, type Comparison } from './fields.js';
import { merged } from './merge.js';
import { immutableFields } from './refusals.js';
import type { Write, Writer } from './writer.js';

/** For an object of which the server has refused to change `fields`. */
export async function recreate(
  object: Desired,
  props: ConvergeProps & { live: Live },
  fields: readonly string[],
): Promise<Converged> {
  const { kind, live, writer, policy, signal } = props;
  const decided = decideRecreate(object, fields);
  const losesData = props.irreplaceable || (await holdsOthersData(object, props));
  if (decided.action === 'refuse' && !losesData)
    return decideRecreate(object, await named(fields, object, props)) as Refuse;
  if (decided.action === 'refuse' || losesData || (!decided.orphan && (await props.holdsVolumes(live))))
    return wouldLoseData(await named(fields, object, props));

  const place = { kind, metadata: object.metadata, manager: policy.manager };
  await validateAsNew(writer, { ...place, verb: 'create', object }, signal);
  const preconditions = versionOf(live);
  const lingering = await writer.send(
    { ...place, verb: 'delete', preconditions, propagationPolicy: decided.orphan ? 'Orphan' : 'Background' },
    signal,
  );
  return { action: 'deleted', after: object, lingering };
}

/**
 * Whether the server would create what it has refused as an update, others' fields included. The field is then
 * immutable, whatever the error says. A custom resource's refusal, such as of a downgrade, is reported as it is.
 */
export async function isValidOnlyAsNew(
  object: Desired,
  props: ConvergeProps & { live: Live },
): Promise<boolean> {
  if (!isBuiltIn(object) || isNeverRecreated(object)) return false;
  const { kind, writer, signal } = props;
  const { live, entries, manager } = await compareWithStored(object, props);
  const { metadata } = object;
  const whole = { ...merged(object, live, entries, manager), metadata };
  return writer.send({ verb: 'create', kind, metadata, object: whole, manager, dryRun: true }, signal).then(
    () => false,
    (error: unknown) => isApiError(error, 'AlreadyExists'),
  );
}

/** The stored object as it is now, which has its managed fields. */
async function compareWithStored(
  desired: Desired,
  props: ConvergeProps & { live: Live },
): Promise<Comparison> {
  const { kind, writer, policy, signal } = props;
  const live = (await writer.find({ kind, metadata: desired.metadata }, signal)) ?? props.live;
  return {
    desired,
    live,
    entries: (live as StoredObject).metadata.managedFields ?? [],
    manager: policy.manager,
  };
}

/** Whether a ConfigMap or Secret has keys that we have not written, and a new one would lack. */
async function holdsOthersData(object: Desired, props: ConvergeProps & { live: Live }): Promise<boolean> {
  const keys = undesiredKeys(object, props.live);
  if (keys.length === 0) return false;
  const comparison = await compareWithStored(object, props);
  const ours = [
    ownFields(comparison),
    ...comparison.entries.filter(props.policy.isPredecessor).map(fieldsOf),
  ];
  return keys.some((key) => !ours.some((fields) => fieldsAt(fields, key)));
}

/** For a StatefulSet, a Pod or a claim the server only says `spec`. A dry run of each changed part tells which. */
async function named(
  fields: readonly string[],
  object: Desired,
  props: ConvergeProps & { live: Live },
): Promise<string[]> {
  if (!fields.includes('spec')) return [...fields];
  const { kind, writer, signal } = props;
  const { live, entries, manager } = await compareWithStored(object, props);
  const after = merged(object, live, entries, manager);
  const parts = new Set(fields.filter((field) => field !== 'spec'));
  const changed: string[] = [];
  for (const name of Object.keys({ ...(dig(live, 'spec') as Json), ...(after.spec as Json) })) {
    const value = dig(after, 'spec', name) ?? null;
    if (isDeepStrictEqual(value, dig(live, 'spec', name))) continue;
    changed.push(`spec.${name}`);
    const patch = { json: [{ op: 'add', path: `/spec/${name}`, value } as const] };
    await writer
      .send({ verb: 'patch', patch, kind, metadata: object.metadata, manager, dryRun: true }, signal)
      .catch((error: unknown) => {
        if (!isApiError(error)) throw error;
        if (immutableFields(error).includes('spec')) parts.add(`spec.${name}`);
      });
  }
  // A field with an alias is filled in again when it alone is removed.
  return [...(parts.size > 0 ? parts : changed.length > 0 ? changed : fields)];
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
