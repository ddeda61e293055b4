import { expect, test } from 'vitest';
import { MonitorStack } from '../../operators/monitor-stack/kind.js';
import { Redis } from '../../operators/redis/kind.js';
import { until, useCluster } from './harness/cluster.js';
import { bundledPrometheus } from './harness/prometheus.js';
import { keys, repositoryIn, startStore } from './harness/store.js';

// The file's namespace holds the store, and outlives that of the servers.
const cluster = useCluster('backup');
const shop = `${cluster.namespace}-shop`;
const resources = { requests: { cpu: '10m', memory: '32Mi' }, limits: { memory: '256Mi' } };
const storage = { size: '1Gi' };
const place = {
  repository: repositoryIn(cluster, 'shared'),
  secretRef: { name: 'backups' },
};
const never = '0 0 29 2 *';
const grafana = { enabled: false };
const config =
  'scrape_configs: [{ job_name: self, scrape_interval: 1s, static_configs: [{ targets: ["localhost:9090"] }] }]';

const secret = (namespace: string, name: string, stringData: object) =>
  cluster.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name }, stringData });
const shell = async (namespace: string, pod: string, script: string) =>
  (await cluster.kubectl(['exec', '-n', namespace, pod, '--', 'sh', '-c', script])).trim();
const servers = (namespace = shop) => cluster.client.resource(Redis, namespace);
const stacks = cluster.client.resource(MonitorStack, shop);
const saved = (resource: any, name: string) =>
  until(`a backup of ${name}`, async () => {
    const { backup } = (await resource.get(name)).status;
    if (backup?.lastSuccess?.snapshot) return backup;
    throw new Error(JSON.stringify(backup));
  });

/** When Prometheus scraped itself, in seconds. */
async function scrapes(): Promise<number[]> {
  const { data } = JSON.parse(await cluster.get('team-prometheus:9090', '/api/v1/query?query=up[1h]', shop));
  return data.result[0]?.values.map(([time]: number[]) => time) ?? [];
}

async function openShop() {
  await cluster.addNamespace(shop);
  await cluster.kubectl([
    'label',
    '--overwrite',
    'namespace',
    shop,
    'pod-security.kubernetes.io/enforce=restricted',
  ]);
  await secret(shop, 'backups', { ...keys, RESTIC_PASSWORD: 'right-password' });
}

test('data that is backed up while it is written outlives its namespace', async () => {
  await Promise.all([startStore(cluster), openShop()]);
  const backup = { ...place, schedule: never, resources };
  await servers().create({ metadata: { name: 'cache' }, spec: { storage, resources, backup } });
  await stacks.create({
    metadata: { name: 'team' },
    spec: { grafana, prometheus: { storage, resources, config, backup } },
  });
  await cluster.settles(Redis, 'cache', 'Reconciled', shop);

  // Each step adds to a list and counts it, so a copy of one instant has the two equal.
  const step = `eval 'redis.call("rpush", "steps", redis.call("incr", "count"))' 0`;
  await shell(
    shop,
    'cache-redis-0',
    `redis-cli -r -1 -i 0.02 ${step} >/dev/null 2>&1 & redis-cli set colour teal`,
  );
  const counted = Number(await until('writes', () => shell(shop, 'cache-redis-0', 'redis-cli get count')));
  await servers().patch('cache', {
    merge: { metadata: { annotations: { 'opkit.dev/backup-now': 'first' } } },
  });
  const dump = await saved(servers(), 'cache');
  expect(dump).toMatchObject({ lastRequest: 'first', dueTime: expect.stringContaining('-02-29T00:00:00Z') });
  expect(dump.lastFailure).toBeUndefined();
  const last = Number(await shell(shop, 'cache-redis-0', 'redis-cli get count'));

  // The schedule's turn. One of its times has passed since the CronJob was made, or soon will.
  await expect.poll(async () => (await scrapes()).length).toBeGreaterThan(2);
  const scraped = await scrapes();
  await stacks.patch('team', { merge: { spec: { prometheus: { backup: { schedule: '* * * * *' } } } } });
  expect((await saved(stacks, 'team')).lastFailure).toBeUndefined();
  const flags = JSON.parse(await cluster.get('team-prometheus:9090', '/api/v1/status/flags', shop)).data;
  expect(flags['web.enable-admin-api']).toBe('false');

  // What the alert on a late backup reads, with the labels that it goes by.
  const due = `opkit_backup_due_timestamp_seconds{job="operator",controller="redis",exported_namespace="${shop}",name="cache"}`;
  await expect
    .poll(() => bundledPrometheus(cluster).query(due))
    .toMatchObject([{ value: Date.parse(dump.dueTime) / 1000 }]);

  await cluster.kubectl(['delete', 'namespace', shop, '--wait=false']);

  // Meanwhile, under another namespace and name: each mistake stops it with the cause, and its mending lets it go on.
  const elsewhere = servers(cluster.namespace);
  const stops = (cause: string) =>
    expect
      .poll(async () => (await elsewhere.get('copy')).status)
      .toMatchObject({
        restore: expect.stringContaining(cause),
        conditions: expect.arrayContaining([
          expect.objectContaining({ type: 'Ready', message: expect.stringContaining(cause) }),
        ]),
      });
  await secret(cluster.namespace, 'backups', { ...keys, RESTIC_PASSWORD: 'wrong-password' });
  await elsewhere.create({ metadata: { name: 'copy' }, spec: { storage, resources, restoreFrom: place } });
  await stops('RESTIC_PASSWORD in Secret backups is the wrong password');
  await secret(cluster.namespace, 'backups', { ...keys, RESTIC_PASSWORD: 'right-password\n' });
  await stops(`no redis snapshot of ${cluster.namespace}/copy`);
  await elsewhere.patch('copy', { merge: { spec: { restoreFrom: { namespace: shop, name: 'cache' } } } });

  await cluster.kubectl(['wait', 'namespace', shop, '--for=delete', '--timeout=4m']);
  await openShop();
  await servers().create({ metadata: { name: 'cache' }, spec: { storage, resources, restoreFrom: place } });
  await stacks.create({
    metadata: { name: 'team' },
    spec: { grafana, prometheus: { storage, resources, config, restoreFrom: place } },
  });

  for (const [namespace, name] of [
    [cluster.namespace, 'copy'],
    [shop, 'cache'],
  ]) {
    const { status } = await cluster.settles(Redis, name, 'Reconciled', namespace);
    expect(status.restore).toContain(`Restored snapshot ${dump.lastSuccess.snapshot}, taken at 2`);
    const read = 'redis-cli get colour; redis-cli get count; redis-cli llen steps';
    const [colour, count, steps] = (await shell(namespace, `${name}-redis-0`, read)).split('\n');
    expect([colour, steps]).toEqual(['teal', count]);
    expect(Number(count)).toBeGreaterThan(counted);
    expect(Number(count)).toBeLessThan(last);
  }

  await expect.poll(scrapes).toEqual(expect.arrayContaining(scraped));

  // Once: what is written after the restore outlives a restart, for which the store is not needed.
  await shell(shop, 'cache-redis-0', 'redis-cli set colour plum');
  await cluster.kubectl(['delete', 'pod', 's3']);
  await cluster.kubectl(['delete', 'pod', '-n', shop, 'cache-redis-0']);
  await expect.poll(() => shell(shop, 'cache-redis-0', 'redis-cli get colour')).toBe('plum');
});
