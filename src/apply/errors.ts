import { someOf } from '../manifests/errors.js';
import type { ObjectResult } from './result.js';

/** Some objects failed. The others were still dealt with. */
export class ApplyError extends Error {
  override readonly name = 'ApplyError';

  /** @param results what became of every object, failed or not */
  constructor(readonly results: readonly ObjectResult[]) {
    super(someOf(results.flatMap(({ action, message = '' }) => (action === 'failed' ? [message] : []))));
  }
}
