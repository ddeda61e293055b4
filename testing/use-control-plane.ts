import { startControlPlane } from '../src/control-plane/control-plane.js';
import type { ControlPlane, ControlPlaneOptions } from '../src/control-plane/types.js';

type Hook = (run: () => Promise<void>, timeoutMs: number) => unknown;

// The first start on a machine installs the programs.
const hookTimeoutMs = 900_000;

/**
 * One control plane for the enclosing test file or `describe`. Its members work inside tests and later hooks.
 * The hooks are passed in so that this package needs no particular copy of vitest.
 *
 * @example const plane = useControlPlane({ beforeAll, afterAll });
 */
export function useControlPlane(
  hooks: { readonly beforeAll: Hook; readonly afterAll: Hook },
  options?: ControlPlaneOptions,
): ControlPlane {
  const plane: Partial<ControlPlane> = {};
  hooks.beforeAll(async () => void Object.assign(plane, await startControlPlane(options)), hookTimeoutMs);
  hooks.afterAll(async () => plane.stop?.(), hookTimeoutMs);
  return plane as ControlPlane;
}
