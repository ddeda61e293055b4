import type { Log } from '../../controller/define.js';
import type { CustomKind } from '../../kind/define.js';
import { convert } from '../../kind/versions.js';
import { describeObject, splitApiVersion, type KubeObject } from '../../kube/kind.js';
import { explain, messageOf } from '../../util/errors.js';
import { isKubeObject, requestOf } from './review.js';
import { HttpError, mebibyte, type Endpoint } from './server.js';

const envelope = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'ConversionReview' };

/** Answers ConversionReviews for `kinds`. */
export function conversionEndpoint(kinds: readonly CustomKind[], log: Log): Endpoint {
  function converted(object: KubeObject, apiVersion: string): KubeObject {
    const { group } = splitApiVersion(object.apiVersion);
    const kind = kinds.find((each) => each.group === group && each.kind === object.kind);
    if (!kind) throw new Error(`${describeObject(object)}: this operator has no other version of the kind`);
    return convert(kind, object, apiVersion);
  }

  return {
    // One review holds a whole list.
    maxBytes: 64 * mebibyte,
    answer(review) {
      const { uid, objects, desiredAPIVersion } = requestOf(review, envelope);
      if (typeof desiredAPIVersion !== 'string' || !Array.isArray(objects) || !objects.every(isKubeObject))
        throw new HttpError(400, 'The request needs a desiredAPIVersion and a list of objects');
      try {
        const convertedObjects = objects.map((object) => converted(object, desiredAPIVersion));
        return { ...envelope, response: { uid, result: { status: 'Success' }, convertedObjects } };
      } catch (error) {
        log.error(explain(error));
        return { ...envelope, response: { uid, result: { status: 'Failure', message: messageOf(error) } } };
      }
    },
  };
}
