// What tests put into a control plane before they begin.
import { randomBytes } from 'node:crypto';
import type { CustomResourceDefinition } from 'kubernetes-types/apiextensions/v1.js';
import type { APIResourceList } from 'kubernetes-types/meta/v1.js';
import type { ControlPlane } from './types.js';
import { until } from './until.js';

export type Api = Pick<ControlPlane, 'request'>;

/** To validate, kubectl has the server build its OpenAPI documents. A server-side apply refuses unknown fields anyway. */
export const quickApply = ['apply', '--server-side', '--validate=false'];

/** For `catch`: lets a request that was answered with one of `codes` give undefined. */
export function allow(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes((error as { code: number }).code)) throw error;
  };
}

export async function createNamespace(plane: Api, prefix: string): Promise<string> {
  const name = `${prefix}-${randomBytes(4).toString('hex')}`;
  await ensureNamespace(plane, name);
  return name;
}

export async function ensureNamespace(plane: Api, name: string): Promise<void> {
  await plane.request('POST', '/api/v1/namespaces', { metadata: { name } }).catch(allow(409));
  // A Pod is refused until its ServiceAccount exists, and the controller may not have made it yet.
  await plane
    .request('POST', `/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: 'default' } })
    .catch(allow(409));
}

export async function installCrds(plane: Api & Pick<ControlPlane, 'kubectl'>, crds: object[]): Promise<void> {
  if (crds.length === 0) return;
  await plane.kubectl([...quickApply, '--force-conflicts', '-f', '-'], { input: crds });
  await awaitServed(plane, crds as CustomResourceDefinition[]);
}

/** Discovery lags behind the Established condition, and it is what clients go by. */
export async function awaitServed(
  plane: Api,
  crds: readonly Pick<CustomResourceDefinition, 'spec'>[],
): Promise<void> {
  for (const { group, names, versions } of crds.map(({ spec }) => spec)) {
    for (const { name } of versions.filter(({ served }) => served)) {
      await until(`${names.plural}.${group} to be served`, async () => {
        const { resources } = await plane.request<APIResourceList>('GET', `/apis/${group}/${name}`);
        return resources.some((resource) => resource.name === names.plural);
      });
    }
  }
}
