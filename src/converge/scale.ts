// A custom resource keeps its count when that is no longer desired, as a built-in workload does, for an autoscaler.
import { isApiError } from '../client/errors.js';
import type { Kind } from '../kube/kind.js';
import type { FieldPath } from '../kube/managed-fields.js';
import { pathsOf } from '../kube/managed-fields.js';
import { ownFields, valueAtPath, withValueAt, type Comparison } from './fields.js';
import { patchBetween } from './merge.js';
import type { Writer } from './writer.js';

/**
 * The field behind the scale subresource, if the change drops it. Only the CRD says which that is, and few writers may
 * read it. But the server refuses a negative count, and names it by the CRD's own path, which starts with a dot.
 */
export async function droppedCount(
  comparison: Comparison,
  { kind, writer, signal }: { kind: Kind; writer: Writer; signal?: AbortSignal },
): Promise<FieldPath | undefined> {
  const { desired, live, manager } = comparison;
  const numbers = pathsOf(ownFields(comparison)).filter((path) => {
    const value = valueAtPath(live, path);
    const isDropped = valueAtPath(desired, path) === undefined;
    return path[0] === 'f:spec' && isDropped && Number.isInteger(value) && (value as number) > 0;
  });
  if (numbers.length === 0) return undefined;
  const { spec } = live as { spec: unknown };
  const negative = numbers.reduce((each, path) => withValueAt(each, path, -1), { spec });
  const patch = { json: patchBetween({ spec }, negative) };
  try {
    await writer.send(
      { verb: 'patch', kind, metadata: desired.metadata, patch, manager, dryRun: true },
      signal,
    );
    return undefined;
  } catch (error) {
    if (!isApiError(error, 'Invalid', 'BadRequest', 'Forbidden')) throw error;
    const refused = error.status.details?.causes?.map(({ field }) => field);
    return numbers.find((path) => refused?.includes(path.map((member) => `.${member.slice(2)}`).join('')));
  }
}
