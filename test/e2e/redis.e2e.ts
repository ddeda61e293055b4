import { expect, test } from 'vitest';
import { Redis } from '../../operators/redis/kind.js';
import { PersistentVolumeClaim } from '../../src/kube/built-in.js';
import { until, useCluster } from './harness/cluster.js';

const cluster = useCluster('redis', { podSecurity: 'restricted' });
const servers = cluster.resource(Redis);
const pod = 'cache-redis-0';
const cli = (...args: string[]) => cluster.exec(pod, 'redis-cli', '-h', 'cache-redis', ...args);

test('a Redis answers through its Service', async () => {
  await servers.create({ metadata: { name: 'cache' }, spec: { storage: { size: '1Gi' } } });
  await cluster.settles(Redis, 'cache');
  await expect.poll(() => cli('set', 'colour', 'teal')).toBe('OK');
  await servers.patch('cache', { merge: { spec: { storage: { size: '2Gi' } } } });
  await until(
    'the volume to grow',
    async () =>
      (await cluster.resource(PersistentVolumeClaim).get('cache-redis-data')).status.capacity.storage ===
      '2Gi',
  );
});
