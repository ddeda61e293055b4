// Runs alone, after the other files.
import { expect, test } from 'vitest';
import { Redis } from '../../operators/redis/kind.js';
import { Pod } from '../../src/kube/built-in.js';
import { until, useCluster } from './harness/cluster.js';
import { opkit } from './harness/programs.js';

const cluster = useCluster('removal');
const cli = (...command: string[]) => cluster.exec('cache-redis-0', 'redis-cli', ...command);

test('without the operator a server runs on, and without its CRDs only the volume is left', async () => {
  await cluster.resource(Redis).create({ metadata: { name: 'cache' }, spec: { storage: { size: '1Gi' } } });
  await cluster.settles(Redis, 'cache');
  await cli('set', 'colour', 'green');
  const { uid } = (await cluster.resource(Pod).get('cache-redis-0')).metadata;

  await opkit('undeploy', '--keep-crds', '--yes', `--kubeconfig=${cluster.kubeconfig}`);
  await until(
    'its Pods to go',
    async () => (await cluster.client.resource(Pod, 'opkit-system').list()).length === 0,
  );
  expect((await cluster.resource(Pod).get('cache-redis-0')).metadata.uid).toBe(uid);
  expect(await cli('get', 'colour')).toBe('green');

  await cluster.kubectl(['delete', '--ignore-not-found', '--timeout=4m', '-f', '-'], cluster.manifests);
  expect(await cluster.kubectl(['get', '--ignore-not-found', '-o=name', '-f', '-'], cluster.manifests)).toBe(
    '',
  );
  await expect
    .poll(() => cluster.kubectl(['get', 'pods,statefulsets,services,secrets,pvc', '-o=name']))
    .toBe('secret/cache-redis-password\npersistentvolumeclaim/cache-redis-data\n');
});
