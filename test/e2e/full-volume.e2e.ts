import { describe, test } from 'vitest';
import { MonitorStack } from '../../operators/monitor-stack/kind.js';
import { Redis } from '../../operators/redis/kind.js';
import { until, useCluster } from './harness/cluster.js';
import { prometheusAt, selfScrape } from './harness/prometheus.js';

const cluster = useCluster('full', { podSecurity: 'restricted' });
const resources = { requests: { cpu: '10m' } };
const storage = { size: '32Mi', storageClass: 'sized' };
const autoscaling = { mode: 'Apply', interval: '1s', storage: { max: '1Gi' } } as const;
const messageOf = ({ status }: any) => status.conditions.find(({ type }: any) => type === 'Ready').message;

// Only the sealed node has the class.
describe.runIf(cluster.sealed).concurrent('a full volume is named, and grown', () => {
  test('for Redis, whose Pod is then not ready', async ({ expect }) => {
    const servers = cluster.resource(Redis);
    const cli = (...args: string[]) => cluster.exec('cache-redis-0', 'redis-cli', ...args);
    await servers.create({ metadata: { name: 'cache' }, spec: { resources, storage } });
    await cluster.settles(Redis, 'cache');
    await cli('eval', "for i = 1, 40 do redis.call('set', i, string.rep('x', 1000000)) end", '0');
    expect(messageOf(await cluster.settles(Redis, 'cache', 'VolumeFull'))).toMatch(
      /cache-redis-data is full at 32Mi.* Raise spec.storage.size$/,
    );

    await servers.patch('cache', { merge: { spec: { autoscaling } } });
    await cluster.settles(Redis, 'cache');
    await cluster.kubectl(['delete', 'pod', 'cache-redis-0']);
    await expect.poll(() => cli('dbsize')).toBe('40');
  });

  test('for Prometheus, whose Pod stays ready', async ({ expect }) => {
    const stacks = cluster.resource(MonitorStack);
    const prometheus = { resources, storage, config: selfScrape };
    await stacks.create({ metadata: { name: 'team' }, spec: { grafana: { enabled: false }, prometheus } });
    await until('its first count', async () => (await stacks.get('team')).status?.volume?.failedWrites === 0);
    await cluster.exec('team-prometheus-0', 'sh', '-c', 'cat /dev/zero >/prometheus/ballast || true');
    expect(messageOf(await cluster.settles(MonitorStack, 'team', 'VolumeFull'))).toMatch(
      /team-prometheus-data is full at 32Mi.* Raise spec.prometheus.storage.size$/,
    );

    await stacks.patch('team', { merge: { spec: { prometheus: { autoscaling } } } });
    await cluster.settles(MonitorStack, 'team');
    const grown = Date.now() / 1000;
    const { query } = prometheusAt(cluster, 'team-prometheus');
    await expect.poll(async () => (await query('timestamp(up)'))[0]?.value).toBeGreaterThan(grown);
    expect((await stacks.get('team')).status?.autoscaling?.storage?.recommended).toBe('64Mi');
  });
});
