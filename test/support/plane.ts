import { afterAll, beforeAll, beforeEach, inject } from 'vitest';
import type { ControlPlane, ControlPlaneOptions } from '../../src/control-plane/types.js';
import { useControlPlane } from '../../testing/use-control-plane.js';
import { crowdCluster, crowdIn } from './crowd.js';
import { need } from './needs.js';

export interface TestPlane extends ControlPlane {
  /** `beforeAll`, but left out when there is no control plane and the tests will be skipped. */
  beforeAll(setup: () => unknown): void;
}

/**
 * `useControlPlane`, but on a machine that cannot get the programs the tests are skipped. Unless `crowd` is false,
 * the cluster and each `namespace()` hold other people's objects.
 */
export function usePlane({
  crowd = true,
  ...options
}: ControlPlaneOptions & { crowd?: boolean } = {}): TestPlane {
  const binaries = inject('binaries');
  const whenPresent = (setup: () => unknown) => {
    if (binaries) beforeAll(async () => void (await setup()));
  };
  beforeEach((context) => need(context, binaries, 'etcd, kube-apiserver and kubectl'));
  const plane = useControlPlane({ beforeAll: whenPresent, afterAll }, { binaries, ...options });
  if (crowd) whenPresent(() => addCrowd(plane));
  return Object.assign(plane, { beforeAll: whenPresent });
}

async function addCrowd(plane: ControlPlane) {
  const createEmpty = plane.namespace.bind(plane);
  plane.namespace = async (prefix) => {
    const namespace = await createEmpty(prefix);
    await crowdIn(plane, namespace);
    return namespace;
  };
  await crowdCluster(plane);
}
