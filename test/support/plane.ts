import { afterAll, beforeAll, beforeEach, inject } from 'vitest';
import type { ControlPlane, ControlPlaneOptions } from '../../src/control-plane/types.js';
import { useControlPlane } from '../../testing/use-control-plane.js';
import { need } from './needs.js';

export interface TestPlane extends ControlPlane {
  /** `beforeAll`, but left out when there is no control plane and the tests will be skipped. */
  beforeAll(setup: () => unknown): void;
}

/** `useControlPlane`, but on a machine that cannot get the programs the tests are skipped. */
export function usePlane(options: ControlPlaneOptions = {}): TestPlane {
  const binaries = inject('binaries');
  const whenPresent = (setup: () => unknown) => {
    if (binaries) beforeAll(async () => void (await setup()));
  };
  beforeEach((context) => need(context, binaries, 'etcd, kube-apiserver and kubectl'));
  const plane = useControlPlane({ beforeAll: whenPresent, afterAll }, { binaries, ...options });
  return Object.assign(plane, { beforeAll: whenPresent });
}
