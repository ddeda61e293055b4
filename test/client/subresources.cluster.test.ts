import { ConfigMap, Deployment, externalKind, Pod } from 'cdk8s-operator-kit/client';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/client/config.js';
import { Resource } from '../../src/client/resource.js';
import { Transport } from '../../src/client/transport.js';
import { usePlane } from '../support/plane.js';
import { failure, open } from './fixtures.js';

// What needs a running container is in test/e2e.
const plane = usePlane({ controllerManager: false });
const Budget = externalKind<any>({
  group: 'policy',
  version: 'v1',
  kind: 'PodDisruptionBudget',
  plural: 'poddisruptionbudgets',
});
const labels = { app: 'web' };
const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web:1' }] } };

async function setup() {
  const client = open({ kubeconfig: plane.kubeconfig });
  const namespace = await plane.namespace();
  const pods = client.resource(Pod, namespace);
  const pod = await pods.create({ ...template, metadata: { name: 'web', labels } });
  return { client, namespace, pods, pod };
}

test('scale sets the replicas alone, and can be guarded by a version', async () => {
  const { client, namespace } = await setup();
  const deployments = client.resource(Deployment, namespace);
  const spec = { selector: { matchLabels: labels }, template };
  const created = await deployments.create({ metadata: { name: 'web' }, spec });
  await deployments.scale('web', 5, { dryRun: true });
  expect((await deployments.getScale('web')).spec).toEqual({ replicas: 1 });

  const { resourceVersion } = created.metadata;
  await deployments.scale('web', 0, { resourceVersion });
  expect((await deployments.get('web')).spec).toEqual({ ...created.spec, replicas: 0 });
  expect((await failure(deployments.scale('web', 2, { resourceVersion }))).reason).toBe('Conflict');
  for (const replicas of [NaN, -1, 1.5])
    await expect(deployments.scale('web', replicas)).rejects.toThrow(`replicas is ${replicas}`);
});

test('evict heeds a disruption budget at once, its preconditions and a dry run', async () => {
  const { client, namespace, pods, pod } = await setup();
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  await pods.patch('web', { merge: { status } }, { subresource: 'status' });
  const budgets = client.resource(Budget, namespace);
  await budgets.create({
    metadata: { name: 'web' },
    spec: { minAvailable: 1, selector: { matchLabels: labels } },
  });
  const judged = { observedGeneration: 1, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0 };
  await budgets.patch('web', { merge: { status: judged } }, { subresource: 'status' });

  const codes: unknown[] = [];
  const counted = new Transport(loadConfig({ kubeconfig: plane.kubeconfig }), {
    onResponse: (_method, code) => codes.push(code),
  });
  const refused = await failure(new Resource(counted, Pod, namespace, 'tests').evict('web'));
  await counted.close();
  expect([refused.reason, codes]).toEqual(['TooManyRequests', [429]]);
  expect(refused.message).toContain('disruption budget');

  await budgets.delete('web');
  await pods.evict('web', { dryRun: true });
  expect((await failure(pods.evict('web', { preconditions: { uid: 'another' } }))).reason).toBe('Conflict');
  expect(await pods.find('web')).toBeDefined();
  await pods.evict('web', { preconditions: { uid: pod.metadata.uid } });
  expect(await pods.find('web')).toBeUndefined();
});

test('a refused exec gives the server’s reason, and never the arguments', async () => {
  const { pods, namespace } = await setup();
  const nobody = open({ kubeconfig: await plane.kubeconfigForUser({ name: 'nobody' }) });
  const command = ['login', 'hunter2'];
  const errors = await Promise.all(
    [
      pods.exec('absent', command),
      pods.exec('web', command),
      nobody.resource(Pod, namespace).exec('web', command, { stdin: 'a' }),
    ].map(failure),
  );
  expect(errors.map(({ reason }) => reason)).toEqual(['NotFound', 'BadRequest', 'Forbidden']);
  expect(errors[1].message).toContain('does not have a host assigned');
  expect(errors.map(({ stack }) => stack).join()).not.toContain('hunter2');
  await expect(pods.exec('web', 'ls' as never)).rejects.toThrow('The command is a list');
  await expect(pods.exec('web', command, { timeoutMs: Infinity })).rejects.toThrow('timeoutMs is Infinity');
});

test('exec is a write, which a replica that has lost its lease may not send', async (context) => {
  const transport = new Transport(loadConfig({ kubeconfig: plane.kubeconfig }), {
    guard({ method = 'GET' }) {
      if (method !== 'GET') throw new Error('no writes');
    },
  });
  context.onTestFinished(() => transport.close());
  await expect(new Resource(transport, Pod, 'default', 'tests').exec('web', ['ls'])).rejects.toThrow(
    'no writes',
  );
});

test('only Pods have logs, also for a caller without types', async () => {
  const configMaps: any = open({ kubeconfig: plane.kubeconfig }).resource(ConfigMap);
  await expect(configMaps.logs('web')).rejects.toThrow('Only Pods have logs');
});
