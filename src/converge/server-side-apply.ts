// The requests of one apply. Where the server would not do the right thing with it, a patch prepares the object first.
import { isApiError } from '../client/errors.js';
import type { JsonPatchOperation, Resource } from '../client/resource.js';
import type { Kind, StoredObject } from '../kube/kind.js';
import { isRecord, type Json } from '../util/json.js';
import { isUpdate, subtree, valueAtPath, withValueAt, type Entries } from './fields.js';
import { handedOver, inVersion } from './hand-over.js';
import { merged, patchBetween } from './merge.js';
import { conflictsOf } from './refusals.js';
import type { Write } from './writer.js';

type ApplyWrite = Extract<Write, { verb: 'apply' }>;

interface Options {
  readonly fieldManager: string;
  readonly dryRun: boolean;
  readonly signal?: AbortSignal;
}

export async function serverSideApply(
  resource: Resource<Kind>,
  write: ApplyWrite,
  options: Options,
): Promise<StoredObject> {
  const { object, force, handOver, retain = [], clear = [] } = write;
  try {
    if (handOver.length + retain.length + clear.length > 0)
      return await prepareAndApply(resource, write, options);
    return await resource.apply(object, { ...options, force });
  } catch (error) {
    if (isRemovedVersion(error)) return prepareAndApply(resource, write, options, true);
    // The server's name for the fields of an object that has lost its record. Nobody claims them.
    const owners = conflictsOf(error).map(({ manager }) => manager);
    if (force || owners.length === 0 || owners.some((owner) => owner !== 'before-first-apply')) throw error;
    return serverSideApply(resource, { ...write, force: true }, options);
  }
}

/** The server converts the object to the version of each of its managers, and a CRD may have dropped one. */
function isRemovedVersion(error: unknown): boolean {
  return isApiError(error) && error.message.includes('request to convert CR to an invalid group/version');
}

async function prepareAndApply(
  resource: Resource<Kind>,
  { object, force, handOver, retain = [], clear = [], manager }: ApplyWrite,
  options: Options,
  hasRemovedVersion = false,
): Promise<StoredObject> {
  const { apiVersion } = object;
  const { name, uid, resourceVersion: guard } = object.metadata;
  const live = await resource.find(name, options);
  // The apply will find out what became of it. Unforced, a stale one would fail on the fields not yet handed over.
  if (!live || (uid && uid !== live.metadata.uid) || (guard && guard !== live.metadata.resourceVersion))
    return resource.apply(object, { ...options, force: force || !!uid });

  const stored = live.metadata.managedFields ?? [];
  const before = hasRemovedVersion ? inVersion(stored, apiVersion) : stored;
  // A default may fill a cleared object again. If that field were still ours, the apply would remove it and leave null.
  const inCleared = clear.flatMap((path) =>
    subtree(before, path).filter(({ length }) => length > path.length),
  );
  const managedFields = handedOver(before, handOver, { manager, apiVersion }, [...retain, ...inCleared]);
  // A patch reports neither a conflict nor a removed version, for which it would erase every manager.
  const isInDoubt =
    (!force && (options.dryRun || clear.length > 0)) ||
    before.some((entry) => entry.apiVersion !== apiVersion);
  if (isInDoubt && !hasRemovedVersion) {
    const relieved = before.filter((entry) => !managedFields.includes(entry)).map((entry) => entry.manager);
    await resource.apply(object, { ...options, force, dryRun: true }).catch((error: unknown) => {
      const conflicts = conflictsOf(error).filter((each) => !relieved.includes(each.manager));
      if (!isApiError(error) || isRemovedVersion(error) || conflicts.length > 0) throw error;
    });
  }
  const cleared = clear.reduce<Json>(
    (each, path) => withValueAt(each, path, emptier(valueAtPath(live, path))),
    { ...live },
  );
  // Nothing is emptied for a change that the server will then refuse.
  if (options.dryRun || clear.length > 0) {
    const json = patchBetween(live, merged(object, cleared, managedFields, manager));
    const foreseen = await resource.patch(name, { json }, { ...options, strict: true, dryRun: true });
    if (options.dryRun) return foreseen;
  }

  const record = ({ metadata }: StoredObject): JsonPatchOperation[] => [
    { op: 'replace', path: '/metadata/resourceVersion', value: metadata.resourceVersion },
    { op: 'add', path: '/metadata/managedFields', value: managedFields },
  ];
  const clearing = patchBetween(live, cleared).filter(({ path }) =>
    clear.some(([first]) => first === `f:${path.slice(1)}`),
  );
  const updatesIn = (entries: Entries = []): number =>
    entries.filter((entry) => isUpdate(entry) && entry.manager === manager).length;
  let patched = await resource.patch(name, { json: [...clearing, ...record(live)] }, options);
  // The patch owns a default that has filled a cleared field, and would be in conflict with our later applies.
  if (clear.length > 0 && updatesIn(patched.metadata.managedFields) > updatesIn(managedFields))
    patched = await resource.patch(name, { json: record(patched) }, options);
  const metadata = { ...object.metadata, resourceVersion: guard && patched.metadata.resourceVersion };
  return resource.apply({ ...object, metadata }, { ...options, force });
}

function emptier(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? [] : undefined;
  return isRecord(value) ? {} : undefined;
}
