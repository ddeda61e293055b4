import type { APIResourceList } from 'kubernetes-types/meta/v1.js';
import { externalKind, splitApiVersion, type Kind } from '../kube/kind.js';
import { ignoring } from './errors.js';
import type { Transport } from './transport.js';

/**
 * The kinds served under one `apiVersion`; none when it is unknown. Asking for one version at a time keeps a
 * broken aggregated API from affecting any other.
 */
export async function discoverKinds(
  transport: Transport,
  apiVersion: string,
  signal?: AbortSignal,
): Promise<Kind[]> {
  if (!/^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9][-a-z0-9]*$/.test(apiVersion)) return [];
  const { group, version } = splitApiVersion(apiVersion);
  const path = `${group ? '/apis' : '/api'}/${apiVersion}`;
  const list = await transport.json<APIResourceList>({ path, signal }).catch(ignoring('NotFound'));
  if (!list) return [];
  return list.resources
    .filter(({ name }) => !name.includes('/'))
    .map(({ kind, name, namespaced }) =>
      externalKind({ group, version, kind, plural: name, scope: namespaced ? 'Namespaced' : 'Cluster' }),
    );
}
