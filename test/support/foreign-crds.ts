import type { TestContext } from 'vitest';
import type { EckVersion } from '../../scripts/eck-crds.js';
import {
  pickCrd,
  pins,
  readPinned,
  UnreachableError,
  type Crd,
  type Pin,
} from '../../scripts/foreign-crds.js';
import { need } from './needs.js';

/** `await plane.installCrds(...(await eckCrds('3.5.0')))` */
export { eckCrds } from '../../scripts/eck-crds.js';

/** Inside a test that depends on ECK's schema, which the stand-in lacks. */
export async function needRealEck(context: Pick<TestContext, 'skip'>, version: EckVersion): Promise<void> {
  await pinned(context, pins[`eck-${version}`]);
}

/** Inside a test: the text of a pinned file. Where it cannot be had, the test is skipped. */
export function pinned(context: Pick<TestContext, 'skip'>, pin: Pin): Promise<string | undefined> {
  return readPinned(pin).catch((error) => {
    if (!(error instanceof UnreachableError)) throw error;
    return void need(context, false, `${pin.file} (${error.message})`);
  });
}

/**
 * Inside a test: the real CRD of this kind. Where it cannot be had, the test is skipped. Kubernetes 1.29 refuses
 * the Certificate CRD for its `selectableFields`.
 */
export async function foreignCrd(
  context: Pick<TestContext, 'skip'>,
  kind: 'ServiceMonitor' | 'Certificate' | 'Issuer' | 'ControllerRing',
): Promise<Crd> {
  return pickCrd((await pinned(context, pins[kind]))!, kind);
}
