// The server fills in a default once, and nobody owns it. It stays when the field that it was derived from changes: a
// NetworkPolicy's `policyTypes`, an image's pull policy. Dry runs find those, so no list of them is kept here.
import { isDeepStrictEqual } from 'node:util';
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { isApiError } from '../client/errors.js';
import { isBuiltIn } from '../kube/groups.js';
import type { Kind, Live } from '../kube/kind.js';
import { descend, fieldsOf, membersOf, membersOfAny, pathsOf, valueAt } from '../kube/managed-fields.js';
import type { FieldPath, Fields } from '../kube/managed-fields.js';
import { dig, isRecord, type Json } from '../util/json.js';
import { without } from './desired.js';
import { isReplicas, isSpecField, ownFields, valueAtPath, type Comparison } from './fields.js';
import { describeChange, type HarmlessChanges } from './harmless-changes.js';
import { merged, patchBetween } from './merge.js';
import { isRoundTrip } from './round-trip.js';
import type { Intent, Writer } from './writer.js';

interface Server {
  readonly kind: Kind;
  readonly writer: Writer;
  readonly signal?: AbortSignal;
  readonly harmless?: HarmlessChanges;
}

/** What the server makes of an object. Undefined if it refuses it. */
type DryRun = (object: Json) => Promise<Live | undefined>;

/** The defaults in `live` that the change makes wrong. It sends nothing unless the spec changes and has defaults. */
export async function staleDefaults(comparison: Comparison, server: Server): Promise<FieldPath[]> {
  const { desired, live, manager } = comparison;
  const entries = isBuiltIn(desired) ? comparison.entries.map(withoutEmptyStrategy) : comparison.entries;
  // Without a record in this version of the kind, an owned field cannot be told from a default.
  if (
    entries.length === 0 ||
    entries.some(({ apiVersion, subresource }) => !subresource && apiVersion !== desired.apiVersion)
  )
    return [];
  const applied = merged(desired, live, entries, manager);
  if (!changesSpec(comparison, applied)) return [];
  const unowned: FieldPath[] = [];
  const before = withoutUnowned(
    live,
    entries.map((entry) => fieldsOf(entry) ?? {}),
    [],
    (path) => {
      const mayBeDefault = isSpecField(path) && !isReplicas(desired, path);
      if (mayBeDefault) unowned.push(...leftOut(desired, live, path));
      return mayBeDefault;
    },
  ) as Json;
  const defaults = unowned.filter((path) => valueAtPath(applied, path) !== undefined);
  if (defaults.length === 0) return [];
  const change = describeChange(comparison, applied, defaults);
  if (server.harmless?.has(change)) return [];

  const after = merged(desired, before, entries, manager);
  const { asUpdate, asNew } = dryRuns(comparison, server);
  const agree = (a: unknown, b: unknown, path: FieldPath): boolean =>
    isDeepStrictEqual(valueAtPath(a, path), valueAtPath(b, path));
  // An update is refused if it lacks an immutable field that the server allocated, such as a Job's selector.
  for (const dryRun of [asUpdate, asNew]) {
    const next = await dryRun(after);
    if (!next) continue;
    const moved = defaults.filter((path) => !agree(next, live, path));
    if (moved.length === 0) {
      server.harmless?.add(change);
      return [];
    }
    const previous = await dryRun(before);
    const derived = previous ? moved.filter((path) => agree(previous, live, path)) : [];
    // The rest was allocated or injected, unless an earlier change has left it behind. A custom resource's default may
    // be the version that was the latest then, and must not move.
    const doubtful = moved.filter(
      (path) => !derived.includes(path) && !agree(applied, live, path.slice(0, -1)),
    );
    const created = dryRun === asUpdate && isBuiltIn(desired) && doubtful.length > 0 && (await asNew(after));
    return [...derived, ...doubtful.filter((path) => created && agree(created, next, path))];
  }
  return [];
}

/** An applied `strategy: {}` is on record just as an atomic value is, yet all that it holds are defaults. */
function withoutEmptyStrategy(entry: ManagedFieldsEntry): ManagedFieldsEntry {
  return without(
    entry,
    (fields, member) =>
      (member === 'f:strategy' || member === 'f:updateStrategy') && membersOf(fields as Fields).length === 0,
  );
}

export function changesSpec(
  comparison: Comparison,
  applied = merged(comparison.desired, comparison.live, comparison.entries, comparison.manager),
): boolean {
  const { desired, live } = comparison;
  const drops = (path: FieldPath): boolean => isSpecField(path) && valueAtPath(desired, path) === undefined;
  const changes = (name: string): boolean =>
    isSpecField([`f:${name}`]) && !isRoundTrip(applied[name], dig(live, name));
  return Object.keys(applied).some(changes) || pathsOf(ownFields(comparison)).some(drops);
}

/** `value` without the fields that none of `owners` has and that `drop` agrees to. */
function withoutUnowned(
  value: unknown,
  owners: Fields[],
  path: FieldPath,
  drop: (path: FieldPath) => boolean,
): unknown {
  const members = typeof value === 'object' ? membersOfAny(owners) : [];
  if (members.length === 0) return value;
  const inner = (field: unknown, member: string): unknown =>
    withoutUnowned(field, descend(owners, member), [...path, member], drop);
  if (Array.isArray(value)) {
    const memberOf = new Map(members.map((member) => [valueAt(value, member), member]));
    return value.map((item: unknown) =>
      memberOf.has(item) ? inner(item, memberOf.get(item) as string) : item,
    );
  }
  if (!isRecord(value)) return value;
  const kept = Object.entries(value).filter(
    ([name]) => members.includes(`f:${name}`) || !drop([...path, `f:${name}`]),
  );
  return Object.fromEntries(kept.map(([name, field]) => [name, inner(field, `f:${name}`)]));
}

/** The parts of the stored field at `path` that `desired` does not set. */
function leftOut(desired: object, live: object, path: FieldPath): FieldPath[] {
  const [want, have] = [valueAtPath(desired, path), valueAtPath(live, path)];
  if (want === undefined) return [path];
  if (!isRecord(want) || !isRecord(have)) return [];
  return Object.keys(have).flatMap((name) => leftOut(desired, live, [...path, `f:${name}`]));
}

function dryRuns(
  { desired, live, manager }: Comparison,
  { kind, writer, signal }: Server,
): Record<'asUpdate' | 'asNew', DryRun> {
  const send = async (metadata: typeof desired.metadata, intent: Intent): Promise<Live | undefined> => {
    try {
      return await writer.send({ ...intent, kind, metadata, manager, dryRun: true }, signal);
    } catch (error) {
      if (isApiError(error) && [400, 403, 404, 409, 422].includes(error.code)) return undefined;
      throw error;
    }
  };
  const { namespace, labels, annotations } = desired.metadata;
  // Under its own name, a create would fail with AlreadyExists.
  const metadata = { name: 'opkit-dry-run', namespace, labels, annotations };
  return {
    asUpdate: (object) => {
      const json = patchBetween(live, object).filter(({ path }) => path !== '/metadata');
      return send(desired.metadata, { verb: 'patch', patch: { json } });
    },
    asNew: (object) => send(metadata, { verb: 'create', object: { ...object, metadata } }),
  };
}
