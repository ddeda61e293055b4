import { expect, test } from 'vitest';
import { MonitorStack } from '../../operators/monitor-stack/kind.js';
import { Redis } from '../../operators/redis/kind.js';
import { redisNeed } from '../../operators/shared/autoscaling/metrics.js';
import { PersistentVolumeClaim, Pod } from '../../src/kube/built-in.js';
import { parseQuantity } from '../../src/kube/quantity.js';
import { until, useCluster } from './harness/cluster.js';

const cluster = useCluster('autoscaling', { podSecurity: 'restricted' });
const servers = cluster.resource(Redis);
const resources = { requests: { cpu: '10m' } };
const autoscaling = {
  mode: 'Apply',
  interval: '1s',
  memory: { min: '64Mi', max: '512Mi', cooldown: '5s' },
} as const;

const cli = (name: string, ...args: string[]) => cluster.exec(`${name}-redis-0`, 'redis-cli', ...args);
const podOf = (name: string) => cluster.resource(Pod).get(`${name}-redis-0`);
const statusOf = async (name: string) => (await servers.get(name)).status?.autoscaling;

/** Writes values of half a megabyte until there are `count`. As a client would, it retries what is refused or cut off. */
function fill(name: string, count: number) {
  const script = `local keys = redis.call('dbsize')
    if keys < ${count} then redis.call('set', keys, string.rep('x', 500000)) end`;
  return until(`${count} keys`, async () => {
    await cli(name, '-r', '30', '-i', '0.02', 'eval', script, '0');
    return (await cli(name, 'dbsize')) === String(count);
  });
}

test('a Redis that is filled is given more memory and a larger volume, and keeps its keys', async () => {
  // The volumes of kind cannot grow.
  const storage = cluster.sealed ? { max: '1Gi' } : undefined;
  await servers.create({
    metadata: { name: 'cache' },
    spec: { resources, storage: { size: '64Mi' }, autoscaling: { ...autoscaling, storage } },
  });
  await servers.create({
    metadata: { name: 'bare' },
    spec: {
      resources: { requests: { cpu: '10m', memory: '32Mi' } },
      storage: { ephemeral: true },
      autoscaling,
    },
  });
  await cluster.resource(MonitorStack).create({
    metadata: { name: 'metrics' },
    spec: {
      grafana: { enabled: false },
      prometheus: { resources, storage: { size: '1Gi' }, autoscaling: { interval: '1s' } },
    },
  });
  await cluster.settles(Redis, 'cache');
  await until('its first metrics', async () => (await statusOf('cache'))?.memory.reason === 'Steady');
  const before = await podOf('cache');
  expect(before.spec?.containers[0]?.resources?.limits).toEqual({ memory: '64Mi' });
  expect(await cli('cache', 'config', 'get', 'maxmemory')).toContain(String(48 * 2 ** 20));

  // More than the first limit could hold.
  await fill('cache', 150);
  // Status may be from before the last keys, so the size has to be one that holds them all.
  const enough = redisNeed(75e6, 0.75) / 0.7;
  const memory = await until('it to settle', async () => {
    const found = (await statusOf('cache'))?.memory;
    return found?.reason === 'Steady' && parseQuantity(found.applied ?? 0) > enough && found;
  });
  await cluster.settles(Redis, 'cache');
  const after = await podOf('cache');
  expect(after.spec?.containers[0]?.resources?.limits).toEqual({ memory: memory.applied });
  expect(after.status?.containerStatuses?.[0]?.restartCount).toBe(0);
  expect(await cli('cache', 'dbsize')).toBe('150');
  expect(await cli('cache', 'config', 'get', 'maxmemory')).toContain(
    String(parseQuantity(memory.applied ?? 0) * 0.75),
  );

  if (!storage) return;
  await until('the volume to grow', async () => (await statusOf('cache'))?.storage?.reason === 'Steady');
  const claim = await cluster.resource(PersistentVolumeClaim).get('cache-redis-data');
  expect(parseQuantity(claim.status?.capacity?.storage ?? 0)).toBeGreaterThan(parseQuantity('150Mi'));
  await cluster.settles(Redis, 'cache');
});

test('a Redis with no volume is told of, and is not restarted', async () => {
  await cluster.settles(Redis, 'bare');
  const { uid } = (await podOf('bare')).metadata;
  await fill('bare', 100);
  await until(
    'a larger recommendation',
    async () => parseQuantity((await statusOf('bare'))?.memory.recommended ?? 0) > 96 * 2 ** 20,
  );
  expect((await statusOf('bare'))?.memory).toMatchObject({ reason: 'NoVolume' });
  expect([(await podOf('bare')).metadata.uid, await cli('bare', 'dbsize')]).toEqual([uid, '100']);
});

test('a Prometheus gets a recommendation from its own metrics, and with Apply that memory', async () => {
  const status = await until('a recommendation', async () => {
    const found = (await cluster.resource(MonitorStack).get('metrics')).status?.autoscaling;
    return found?.memory.recommended && found.storage?.recommended && found;
  });
  expect(status).toMatchObject({
    memory: { reason: 'HighUse' },
    storage: { reason: 'Steady', recommended: '1Gi' },
  });
  const pods = cluster.resource(Pod);
  expect((await pods.get('metrics-prometheus-0')).spec?.containers[0]?.resources).toEqual(resources);

  const stacks = cluster.resource(MonitorStack);
  await stacks.patch('metrics', { merge: { spec: { prometheus: { autoscaling } } } });
  await until('it to run with that memory', async () => {
    const memory = (await stacks.get('metrics')).status?.autoscaling?.memory;
    const limit = (await pods.get('metrics-prometheus-0')).spec?.containers[0]?.resources?.limits?.memory;
    return limit && limit === memory?.applied && /^(Steady|LowUse)$/.test(memory.reason);
  });
  await cluster.settles(MonitorStack, 'metrics');
});
