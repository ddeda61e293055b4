import { afterAll } from 'vitest';
import { connect, type Client } from '../../../src/client/client.js';
import { collectionPath, objectPath } from '../../../src/client/paths.js';
import type { Kind } from '../../../src/kube/kind.js';
import { until } from '../../support/operator.js';
import type { TestPlane } from '../../support/plane.js';

/** A verb, a kind, and the names if it is not for all. */
export type Grant = [verb: string, kind: Pick<Kind, 'group' | 'plural'>, ...names: string[]];

const rbac = '/apis/rbac.authorization.k8s.io/v1';
const clients: Client[] = [];
afterAll(() => Promise.all(clients.map((client) => client.close())));
let count = 0;

/** A ServiceAccount that holds `clusterRoles` and `grants` in one namespace, and nothing else. */
export async function writerIn(
  plane: TestPlane,
  namespace: string,
  clusterRoles: string[],
  grants: Grant[] = [],
) {
  const name = `writer-${count++}`;
  await plane.request('POST', `/api/v1/namespaces/${namespace}/serviceaccounts`, { metadata: { name } });
  const bind = (kind: string, role: string, where: string) =>
    plane.request('POST', `${rbac}/namespaces/${where}/rolebindings`, {
      metadata: { name: `${name}-${role}` },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name: role },
      subjects: [{ kind: 'ServiceAccount', name, namespace }],
    });

  /** Waits until the authorizer, which works from a cache, knows of them. */
  async function grant(given: Grant[], where = namespace) {
    const role = `role-${count++}`;
    const all: Grant[] = [...given, ['get', { group: 'test.opkit.dev', plural: role }]];
    const rules = all.map(([verb, { group, plural }, ...resourceNames]) => ({
      verbs: [verb],
      apiGroups: [group],
      resources: [plural],
      resourceNames,
    }));
    await plane.request('POST', `${rbac}/namespaces/${where}/roles`, { metadata: { name: role }, rules });
    await bind('Role', role, where);
    const spec = {
      user: `system:serviceaccount:${namespace}:${name}`,
      resourceAttributes: { verb: 'get', group: 'test.opkit.dev', resource: role, namespace: where },
    };
    const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
    await until(async () => (await plane.request<any>('POST', path, { spec })).status.allowed);
  }
  for (const role of clusterRoles) await bind('ClusterRole', role, namespace);
  await grant(grants);
  return { grant, ...writerAs(await plane.kubeconfigFor({ namespace, name }), namespace) };
}

/** Each write is a dry run, and gives its refusal, or '' if it is admitted. */
export function writerAs(kubeconfig: string, namespace: string) {
  const client = connect({ kubeconfig });
  clients.push(client);
  const send = (method: 'POST' | 'PUT', path: string, body: object) =>
    client.request({ method, path: `${path}?dryRun=All`, body }).then(
      () => '',
      (error: Error) => error.message,
    );
  return {
    client,
    create: (kind: Kind, spec: object) =>
      send('POST', collectionPath(kind, namespace), {
        apiVersion: kind.apiVersion,
        kind: kind.kind,
        metadata: { name: 'new' },
        spec,
      }),
    async update(kind: Kind, name: string, edit: (object: any) => unknown, subresource = '') {
      // With a controller at work, the resource may change between the read and the write.
      for (;;) {
        const path = objectPath(kind, namespace, name) + subresource;
        const object = await client.request<object>({ path });
        edit(object);
        const refusal = await send('PUT', path, object);
        if (!refusal.includes('the object has been modified')) return refusal;
      }
    },
  };
}

/** Stores a resource as the administrator. */
export function store(plane: TestPlane, kind: Kind, namespace: string, name: string, spec: object) {
  const object = { apiVersion: kind.apiVersion, kind: kind.kind, metadata: { name }, spec };
  return plane.request<any>('POST', collectionPath(kind, namespace), object);
}
