// Hands the fields of earlier classic applies to the server-side manager, so that removing one removes it.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import { groupKindOf } from '../kube/groups.js';
import { asApplied, unionOfFields } from '../kube/managed-fields.js';
import { stringify } from '../util/exact-json.js';
import { dig, isRecord, type Json } from '../util/json.js';
import { applyClassic, lastApplied } from './classic.js';
import { conflictsOf } from './explain.js';
import type { ApplyOptions } from './options.js';
import { pathOf, type Live, type Run, type Target } from './run.js';
import { applyServerSide, managerOf, withoutStringData, type Written } from './server-side.js';
import { isSettled } from './settled.js';

function isClassic({ manager, operation, subresource, fieldsV1 }: ManagedFieldsEntry): boolean {
  if (operation !== 'Update' || subresource) return false;
  return (
    manager === 'kubectl-client-side-apply' ||
    manager === 'opkit-client-side-apply' ||
    dig(fieldsV1, 'f:metadata', 'f:annotations', `f:${lastApplied}`) !== undefined
  );
}

/** The managed fields as they should be before `manager` applies. Undefined if they already are. */
function migrated(live: Live, manager: string): ManagedFieldsEntry[] | undefined {
  const entries = live.metadata.managedFields ?? [];
  const own = entries.find(
    (each) => each.manager === manager && each.operation === 'Apply' && !each.subresource,
  );
  const classic = entries.filter(isClassic);
  const ownsStringData = groupKindOf(live) === 'Secret' && dig(own?.fieldsV1, 'f:stringData');
  if (classic.length === 0 && !ownsStringData) return undefined;

  const joined = [...classic, ...(own ? [own] : [])];
  const entry = asApplied(joined, manager);
  if (ownsStringData) {
    const { 'f:stringData': keys, ...rest } = entry.fieldsV1 as Json;
    entry.fieldsV1 = unionOfFields(rest, { 'f:data': keys });
  }
  return [...entries.filter((each) => !joined.includes(each)), entry];
}

/** A server-side apply, after whatever migration `live` needs. None is sent if it would change nothing. */
export async function migrateAndApply(
  run: Run<ApplyOptions>,
  target: Target,
  live: Live | undefined,
): Promise<Written> {
  if (!live) return applyServerSide(run, target);
  const manager = managerOf(run.options);
  const managedFields = migrated(live, manager);
  if (!managedFields) {
    const settled = isSettled(withoutStringData(target.object), live, manager);
    return settled ? { created: false, after: live } : applyServerSide(run, target);
  }
  if (run.options.dryRun) return rehearse(run, target, live);
  await run.send({
    method: 'PATCH',
    path: pathOf(target),
    contentType: 'application/json-patch+json',
    body: stringify([
      { op: 'replace', path: '/metadata/managedFields', value: managedFields },
      { op: 'replace', path: '/metadata/resourceVersion', value: live.metadata.resourceVersion },
    ]),
  });
  return applyServerSide(run, target);
}

/** A dry run cannot store the migration first. A classic patch removes the same fields, and stands in for it. */
async function rehearse(run: Run<ApplyOptions>, target: Target, live: Live): Promise<Written> {
  const entries = live.metadata.managedFields ?? [];
  const classic = entries.filter(isClassic).map(({ manager }) => manager);
  let { after } = await applyServerSide(run, target).catch((error: unknown) => {
    const conflicts = conflictsOf(error);
    if (conflicts.length === 0 || conflicts.some(({ manager }) => !classic.includes(manager))) throw error;
    return applyServerSide(run, target, true);
  });
  if (classic.length > 0) ({ after } = await applyClassic(run, target, live));
  if (groupKindOf(live) === 'Secret' && isRecord(after.data)) {
    const wanted = withoutStringData(target.object).data;
    const owners = (key: string): ManagedFieldsEntry[] =>
      entries.filter(
        ({ fieldsV1 }) => dig(fieldsV1, 'f:data', `f:${key}`) ?? dig(fieldsV1, 'f:stringData', `f:${key}`),
      );
    const goes = (key: string): boolean =>
      dig(wanted, key) === undefined &&
      owners(key).length > 0 &&
      owners(key).every((each) => isClassic(each) || each.manager === managerOf(run.options));
    after = { ...after, data: Object.fromEntries(Object.entries(after.data).filter(([key]) => !goes(key))) };
  }
  after = structuredClone(after);
  if (classic.length > 0) delete after.metadata.annotations?.[lastApplied];
  return { created: false, after };
}
