// One object: the write, and the truth about what it did.
import { isDeepStrictEqual } from 'node:util';
import { isApiError } from '../client/errors.js';
import { collectionPath } from '../client/paths.js';
import { crdKind, groupKindOf } from '../kube/groups.js';
import { stringify } from '../util/exact-json.js';
import type { Json } from '../util/json.js';
import { applyClassic } from './classic.js';
import { holdUp, remove } from './delete.js';
import { conflictsOf, immutableFields } from './explain.js';
import { migrateAndApply } from './hand-over.js';
import type { ApplyOptions } from './options.js';
import type { ObjectResult } from './result.js';
import { pathOf, type Live, type Run, type Target } from './run.js';
import { withoutStringData, writeQuery, type Written } from './server-side.js';
import { holdsVolumes } from './volumes.js';

const recreateAnnotation = 'opkit.dev/recreate';
const maxRaces = 5;

export interface Change {
  readonly action: ObjectResult['action'];
  readonly before?: Live;
  readonly after?: Target['object'];
}

/** Undefined when the failure is already reported. */
export async function write(
  run: Run<ApplyOptions>,
  target: Target,
  before: Live | undefined,
): Promise<Change | undefined> {
  for (let races = 0; ; races++) {
    if (before?.metadata.deletionTimestamp) {
      throw new Error(`${holdUp(before, before.metadata.uid)}; apply it again when it is gone`);
    }
    try {
      const { created, after } = await send(run, target, before);
      if (created) return { action: 'created', after };
      const same = before && isDeepStrictEqual(content(before, target), content(after, target));
      return { action: same ? 'unchanged' : 'configured', before, after };
    } catch (error) {
      const fields = immutableFields(error);
      if (before && fields.length > 0) return recreate(run, target, before, fields.join(', '));
      const raced =
        isApiError(error, 'Conflict', 'AlreadyExists') || (before && isApiError(error, 'NotFound'));
      if (!raced || conflictsOf(error).length > 0 || races === maxRaces) throw error;
      before = await run.get(pathOf(target));
    }
  }
}

function send(run: Run<ApplyOptions>, target: Target, live: Live | undefined): Promise<Written> {
  return run.options.serverSide === false
    ? applyClassic(run, target, live)
    : migrateAndApply(run, target, live);
}

/** An object without the server's bookkeeping, and without the status that others may be writing meanwhile. */
export function content(object: Target['object'], written?: Target): Json {
  const { status, metadata, ...rest } = object;
  const { resourceVersion, managedFields, generation, annotations = {}, ...meta } = metadata;
  return {
    ...rest,
    metadata: { ...meta, ...(Object.keys(annotations).length > 0 && { annotations }) },
    ...(written?.object.status !== undefined && status !== undefined && { status }),
  };
}

async function recreate(
  run: Run<ApplyOptions>,
  target: Target,
  before: Live,
  fields: string,
): Promise<Change | undefined> {
  const problem = `${fields} cannot be changed`;
  const never = new Error(
    `${problem}, and recreating the object could delete stored data; undo the change or use a new name`,
  );
  if (['Namespace', crdKind, 'PersistentVolume', 'PersistentVolumeClaim'].includes(groupKindOf(before)))
    throw never;
  if (target.object.metadata.annotations?.[recreateAnnotation] !== 'true') {
    throw new Error(
      `${problem}; undo the change, or have the object deleted and created again with the annotation ${recreateAnnotation}: "true"`,
    );
  }
  if (await holdsVolumes(run, before)) throw never;

  await rehearseCreate(run, target);
  await remove(run, target, before.metadata);
  if (run.options.dryRun) return { action: 'recreated', before, after: withoutStringData(target.object) };
  await run.until([target], (_target, live) => holdUp(live, before.metadata.uid));
  if (run.actionOf(target) === 'failed') return undefined;
  return { action: 'recreated', before, after: (await send(run, target, undefined)).after };
}

/** Rejects unless the server would accept the object as a new one. It validates before it finds a name taken. */
export async function rehearseCreate(run: Run<ApplyOptions>, { kind, object }: Target): Promise<void> {
  try {
    await run.send({
      method: 'POST',
      path: collectionPath(kind, object.metadata.namespace),
      query: writeQuery({ ...run.options, dryRun: true }),
      body: stringify(withoutStringData(object)),
    });
  } catch (error) {
    if (!isApiError(error, 'AlreadyExists')) throw error;
  }
}
