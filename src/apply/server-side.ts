import { applyBody } from '../client/resource.js';
import { groupKindOf } from '../kube/groups.js';
import { stringify } from '../util/exact-json.js';
import { isRecord } from '../util/json.js';
import type { ApplyOptions } from './options.js';
import { pathOf, type Live, type Run, type Target } from './run.js';

export interface Written {
  readonly created: boolean;
  readonly after: Live;
}

export function managerOf({ fieldManager, serverSide = true }: ApplyOptions): string {
  return fieldManager ?? (serverSide ? 'opkit' : 'opkit-client-side-apply');
}

export function writeQuery(options: ApplyOptions): Record<string, string | undefined> {
  return {
    fieldManager: managerOf(options),
    fieldValidation: 'Strict',
    dryRun: options.dryRun ? 'All' : undefined,
  };
}

/** The server would record `stringData` as owned but store `data`, and so never remove a key. */
export function withoutStringData(object: Target['object']): Target['object'] {
  const { stringData, ...rest } = object;
  if (groupKindOf(object) !== 'Secret' || !isRecord(stringData)) return object;
  const encoded = Object.entries(stringData).map(
    ([key, text]) => [key, Buffer.from((text as string | null) ?? '').toString('base64')] as const,
  );
  return { ...rest, data: { ...(rest.data as object), ...Object.fromEntries(encoded) } };
}

export async function applyServerSide(
  run: Run<ApplyOptions>,
  target: Target,
  force = run.options.forceConflicts,
): Promise<Written> {
  const { code, body } = await run.send({
    method: 'PATCH',
    path: pathOf(target),
    // An apply refuses unknown fields anyway. Validation would only parse it again, to look for repeated keys.
    query: { ...writeQuery(run.options), fieldValidation: 'Ignore', force },
    contentType: 'application/apply-patch+yaml',
    body: applyBody(stringify(withoutStringData(target.object))),
  });
  return { created: code === 201, after: body };
}
