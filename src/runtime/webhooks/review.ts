import type { KubeObject } from '../../kube/kind.js';
import { isRecord } from '../../util/json.js';
import { HttpError } from './server.js';

/** The type of the message that wraps a request and its response. */
export interface Envelope {
  readonly apiVersion: string;
  readonly kind: string;
}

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
