import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needControllerManager } from '../support/needs.js';
import { usePlane } from '../support/plane.js';
import { Gadget } from '../testing/gadget.js';

const plane = usePlane({ audit: true });

test('a CRD with a misspelt field is refused', async () => {
  const crd = Gadget.crd();
  await expect(plane.installCrds({ ...crd, spec: { ...crd.spec, scoep: 'Cluster' } })).rejects.toThrow(
    'scoep',
  );
});

test('serves on loopback, and gives Services loopback addresses', async () => {
  expect(plane.url).toMatch(/^https:\/\/127\.0\.0\.1:\d+$/);
  const { serverVersion } = JSON.parse(await plane.kubectl(['version', '-o', 'json']));
  expect(serverVersion.gitVersion).toContain(`v${plane.version}`);
  const service = await plane.request<any>('POST', `/api/v1/namespaces/${await plane.namespace()}/services`, {
    metadata: { name: 'web' },
    spec: { ports: [{ port: 80 }] },
  });
  expect(service.spec.clusterIP).toMatch(/^127\./);
});

test('kubectl takes input, and reports failure with its error output', async () => {
  const namespace = await plane.namespace();
  const input = [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a', namespace } }];
  expect(await plane.kubectl(['apply', '-f', '-'], { input })).toBe('configmap/a created\n');
  await expect(plane.kubectl(['get', 'configmap', 'absent'])).rejects.toThrow('"absent" not found');
  expect(await plane.tryKubectl(['get', 'configmap', 'absent'])).toMatchObject({ code: 1, stdout: '' });
  await expect(plane.request('GET', '/api/v1/namespaces/absent')).rejects.toMatchObject({ code: 404 });
});

test('a ServiceAccount has only its own rights, and the audit log shows its requests', async () => {
  const namespace = await plane.namespace();
  const kubeconfig = await plane.kubeconfigFor({ namespace, name: 'default' });
  await expect(plane.kubectl(['get', 'secret', 'key'], { kubeconfig })).rejects.toThrow('Forbidden');
  const user = `system:serviceaccount:${namespace}:default`;
  const entries = (await plane.auditLog()).filter(
    (entry) => entry.user === user && entry.resource === 'secrets',
  );
  expect(entries).toMatchObject([{ verb: 'get', namespace, name: 'key', code: 403 }]);
  expect(entries[0].userAgent).toContain('kubectl');
  expect(entries[0].answeredAt).toBeGreaterThanOrEqual(entries[0].receivedAt);
});

test('accepts client certificates', async () => {
  const kubeconfig = await plane.kubeconfigForUser({ name: 'auditor', group: 'audit' });
  const { status } = JSON.parse(await plane.kubectl(['auth', 'whoami', '-o', 'json'], { kubeconfig }));
  expect(status.userInfo).toMatchObject({ username: 'auditor', groups: ['audit', 'system:authenticated'] });
});

test("gives what a Pod would find, with the ServiceAccount's real token", async () => {
  const namespace = await plane.namespace();
  const env = await plane.inClusterEnv({ namespace, name: 'default' });
  const read = (name: string) => readFileSync(join(env.OPKIT_SERVICE_ACCOUNT_DIR, name), 'utf8');
  expect(`https://${env.KUBERNETES_SERVICE_HOST}:${env.KUBERNETES_SERVICE_PORT}`).toBe(plane.url);
  expect([read('namespace'), read('ca.crt')]).toEqual([namespace, plane.ca]);
  const review = await plane.request<any>('POST', '/apis/authentication.k8s.io/v1/tokenreviews', {
    spec: { token: read('token') },
  });
  expect(review.status.user.username).toBe(`system:serviceaccount:${namespace}:default`);
});

test('collects the children of a new kind once the controller manager has restarted', async (context) => {
  needControllerManager(context);
  const namespace = await plane.namespace();
  await plane.installCrds({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'owners.test.opkit.dev' },
    spec: {
      group: 'test.opkit.dev',
      scope: 'Namespaced',
      names: { kind: 'Owner', plural: 'owners' },
      versions: [
        { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } },
      ],
    },
  });
  await plane.restartControllerManager();
  const owners = `/apis/test.opkit.dev/v1/namespaces/${namespace}/owners`;
  const configMaps = `/api/v1/namespaces/${namespace}/configmaps`;
  const type = { apiVersion: 'test.opkit.dev/v1', kind: 'Owner' };
  const owner = await plane.request<any>('POST', owners, { ...type, metadata: { name: 'a' } });
  const ownerReferences = [{ ...type, name: 'a', uid: owner.metadata.uid }];
  await plane.request('POST', configMaps, { metadata: { name: 'child', ownerReferences } });
  await plane.request('DELETE', `${owners}/a`);
  await expect.poll(() => plane.request('GET', `${configMaps}/child`).catch((error) => error.code)).toBe(404);
});

test('keeps its address and data when the API server restarts', async () => {
  const path = `/api/v1/namespaces/${await plane.namespace()}`;
  await plane.restartApiServer(() => expect(plane.request('GET', path)).rejects.toThrow());
  expect(await plane.request('GET', path)).toMatchObject({ status: { phase: 'Active' } });
});
