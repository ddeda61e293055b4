// What the runtime records on a resource: the runs of its Jobs, and its last scheduled time. The forms are stored.
import { isDeepStrictEqual } from 'node:util';
import { keyOf, type Live } from '../kube/kind.js';
import { appliedAnnotation } from '../kube/marks.js';
import { digest } from '../util/digest.js';
import { notReadyAnnotation } from './cause.js';
import { withoutRingLabels } from './ring.js';
import type { Resource } from './status.js';

/**
 * `DIGEST Started UID`, `DIGEST Complete` or `DIGEST Failed`, by `jobAnnotation`. The digest is of the Job's Pod
 * template, and the UID is the resource's.
 */
export type JobRecords = Readonly<Record<string, string>>;

/** On a Job: that digest, so that its end can be recorded with no rendering at hand. */
export const runAnnotation = 'opkit.dev/run';

export function scheduleAnnotation(scope: string): string {
  return `schedule.opkit.dev/${scope}`;
}

/** Stands in for `status.opkit.stated` on a kind that `defineKind` did not make. */
export function statedAnnotation(scope: string): string {
  return `status.opkit.dev/${scope}`;
}

/** The scope in `name`, if that is a mark of this sort by any of the operator's controllers. */
export function scopeIn(
  operatorName: string,
  name: string,
  sort: (scope: string) => string,
): string | undefined {
  return `${name}.`.startsWith(`${sort(operatorName)}.`) ? name.slice(sort('').length) : undefined;
}

export function jobAnnotation(
  operatorName: string,
  self: Live,
  job: { name: string; namespace?: string },
): string {
  return `${self.metadata.namespace ? '' : `${job.namespace}.`}job.${operatorName}.opkit.dev/${job.name}`;
}

/** Two digests: of the resource's name and namespace, and of the Job records as they were last written. */
function sealAnnotation(operatorName: string): string {
  return `jobs.opkit.dev/${operatorName}`;
}

function isJobAnnotation(operatorName: string, name: string): boolean {
  return `.${name}`.includes(`.job.${operatorName}.opkit.dev/`);
}

function sealOf(self: Live, records: JobRecords): [place: string, content: string] {
  const content = JSON.stringify(Object.entries(records).sort());
  return [digest(keyOf(self.metadata)).slice(0, 16), digest(content).slice(0, 16)];
}

/**
 * The records are kept twice: annotations outlast a restore, and status outlasts `kubectl replace`. The seal tells
 * a copied resource from the original, and one annotation that was removed by hand from the loss of them all.
 */
export function jobRecordsOf(operatorName: string, self: Resource): JobRecords {
  const { annotations = {} } = self.metadata;
  const inStatus = self.status?.opkit?.jobs ?? {};
  const annotated = Object.fromEntries(
    Object.entries(annotations).filter(([name]) => isJobAnnotation(operatorName, name)),
  );
  const seal = annotations[sealAnnotation(operatorName)]?.split(' ');
  if (!seal) return { ...annotated, ...inStatus };
  const [place, content] = sealOf(self, inStatus);
  if (seal[0] !== place) return inStatus;
  return seal[1] === content ? annotated : { ...annotated, ...inStatus };
}

/** The merge patch of annotations that stores `records`. Undefined if they are stored so. */
export function jobAnnotationsFor(
  operatorName: string,
  self: Live,
  records: JobRecords,
): Record<string, string | null> | undefined {
  const seal = sealAnnotation(operatorName);
  const wanted =
    Object.keys(records).length > 0 ? { ...records, [seal]: sealOf(self, records).join(' ') } : {};
  const stored = Object.entries(self.metadata.annotations ?? {}).filter(
    ([name]) => name === seal || isJobAnnotation(operatorName, name),
  );
  if (isDeepStrictEqual(Object.fromEntries(stored), wanted)) return undefined;
  return { ...Object.fromEntries(stored.map(([name]) => [name, null])), ...wanted };
}

export function isRecordAnnotation(operatorName: string, name: string): boolean {
  return (
    name === appliedAnnotation ||
    isJobAnnotation(operatorName, name) ||
    [sealAnnotation, scheduleAnnotation, statedAnnotation, notReadyAnnotation].some((sort) =>
      scopeIn(operatorName, name, sort),
    )
  );
}

/** For the author's code, which may copy the resource's labels and annotations to its children. */
export function withoutRecords(operatorName: string, stored: Live): Live {
  const live = withoutRingLabels(stored);
  const { annotations = {}, ...metadata } = live.metadata;
  const own = Object.entries(annotations).filter(([name]) => !isRecordAnnotation(operatorName, name));
  if (own.length === Object.keys(annotations).length) return live;
  const rest = own.length > 0 && { annotations: Object.freeze(Object.fromEntries(own)) };
  return Object.freeze({ ...live, metadata: Object.freeze({ ...metadata, ...rest }) });
}
