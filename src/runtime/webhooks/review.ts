import type { Kind, KubeObject } from '../../kube/kind.js';
import { deepFreeze } from '../../util/frozen.js';
import { isTooDeep, maxObjectDepth } from '../../util/json-size.js';
import { isRecord } from '../../util/json.js';
import { HttpError, mebibyte } from './server.js';

/** The type of the message that wraps a request and its response. */
export interface Envelope {
  readonly apiVersion: string;
  readonly kind: string;
}

export const admissionReview: Envelope = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview' };
/** The object and the old one, each of at most 3 MiB. */
export const maxAdmissionBytes = 7 * mebibyte;

/** The request inside `review`. */
export function requestOf(review: unknown, { apiVersion, kind }: Envelope): Record<string, unknown> {
  if (!isRecord(review) || review.apiVersion !== apiVersion || review.kind !== kind)
    throw new HttpError(400, `The body is no ${kind} of ${apiVersion}`);
  if (!isRecord(review.request) || typeof review.request.uid !== 'string')
    throw new HttpError(400, `The ${kind} has no request.uid`);
  return review.request;
}

export function isKubeObject(value: unknown): value is KubeObject {
  return (
    isRecord(value) &&
    typeof value.apiVersion === 'string' &&
    typeof value.kind === 'string' &&
    isRecord(value.metadata)
  );
}

/** The object in an admission request, frozen. */
export function objectIn(
  request: Record<string, unknown>,
  field: 'object' | 'oldObject',
  { apiVersion, kind }: Pick<Kind, 'apiVersion' | 'kind'>,
): KubeObject {
  const value = request[field];
  if (!isKubeObject(value) || value.apiVersion !== apiVersion || value.kind !== kind)
    throw new HttpError(400, `request.${field} is no ${kind} of ${apiVersion}`);
  if (isTooDeep(value))
    throw new HttpError(400, `request.${field} is nested over ${maxObjectDepth} levels deep`);
  return deepFreeze(value) as KubeObject;
}
