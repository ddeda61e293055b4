import { afterAll } from 'vitest';
import { operator } from '../../../operators/operator.js';
import { eckCrds } from '../../support/foreign-crds.js';
import { installDist, startOperator } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import type { eckVersions } from './site.js';

/** A control plane with `dist/` and this version of ECK's CRDs, if any, and the operator on its own account. */
export function useElasticsearchOperator(version?: (typeof eckVersions)[number]) {
  const plane = usePlane({ audit: true });
  let running: Awaited<ReturnType<typeof startOperator>> | undefined;
  plane.beforeAll(async () => {
    if (version) await plane.installCrds(...(await eckCrds(version)));
    running = await startOperator(plane, operator, await installDist(plane));
  });
  afterAll(() => running?.stop());
  /** Waits until it has seen what the test made: each kind has a watch of its own, and they keep no order. */
  const caughtUp = async () => running?.settled();
  return { plane, caughtUp };
}
