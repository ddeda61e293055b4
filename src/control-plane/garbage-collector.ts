import type { StoredObject } from '../kube/kind.js';
import type { ControlPlane } from './types.js';

/** For each control plane, the CRDs that its garbage collector is known to have seen. */
const collected = new WeakMap<ControlPlane, string>();

/** Left alone, the garbage collector looks for new kinds every 30 seconds. */
export async function resyncGarbageCollector(plane: ControlPlane): Promise<void> {
  if (!plane.binaries.controllerManager) return;
  const path = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
  const { items } = await plane.request<{ items: StoredObject[] }>('GET', path);
  const crds = items.map(({ metadata }) => metadata.uid).join();
  if (collected.get(plane) !== crds) await plane.restartControllerManager();
  collected.set(plane, crds);
}
