// One manifest for install and disaster. test/constructs/backup has the rarer cases, as local processes.
import { beforeAll, test } from 'vitest';
import { MonitorStack } from '../../operators/monitor-stack/kind.js';
import { Redis } from '../../operators/redis/kind.js';
import { Pod } from '../../src/kube/built-in.js';
import { whyText } from '../cli/why/support.js';
import { until, useCluster } from './harness/cluster.js';
import { prometheusAt, selfScrape } from './harness/prometheus.js';
import { keys, repositoryIn, startStore, weedShell } from './harness/store.js';

const cluster = useCluster('recovery');
const [servers, stacks, pods] = [Redis, MonitorStack, Pod].map(cluster.resource);
const resources = { requests: { cpu: '10m' } };
const grafana = { enabled: false };
const limited = (memory: string) => ({ requests: { cpu: '10m', memory: '32Mi' }, limits: { memory } });
const autoscaling = { mode: 'Apply', memory: { min: '32Mi', max: '1Gi', cooldown: '1h' } };

beforeAll(() => startStore(cluster));

const setSecret = (name: string, RESTIC_PASSWORD: string) =>
  cluster.apply({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name },
    stringData: { ...keys, RESTIC_PASSWORD },
  });

/** A repository and a Secret of this name. */
async function newBackup(name: string) {
  await setSecret(name, 'correct-horse');
  return {
    repository: repositoryIn(cluster, name),
    secretRef: { name },
    schedule: '0 0 29 2 *',
    keep: 1,
    resources,
  };
}

const cli = (name: string, ...args: string[]) => cluster.exec(`${name}-redis-0`, 'redis-cli', ...args);
const eventsOf = (name: string) =>
  cluster.kubectl(['get', 'events', `--field-selector=involvedObject.name=${name}`]);
const askForBackup = (kind: any, name: string, value: string) =>
  kind.patch(name, { merge: { metadata: { annotations: { 'opkit.dev/backup-now': value } } } });

async function backUp(kind: any, name: string, value: string): Promise<string> {
  await askForBackup(kind, name, value);
  return until(`the backup ${value} of ${name}`, async () => {
    const { backup } = (await kind.get(name)).status;
    if (backup?.lastRequest === value) return backup.lastSuccess.snapshot;
    throw new Error(JSON.stringify(backup));
  });
}

/** Deletes the claim and the Pod, and waits until the next Pod is ready. */
async function loseVolume(workload: string) {
  await cluster.kubectl(['delete', 'pvc', `${workload}-data`, '--wait=false']);
  await cluster.kubectl(['delete', 'pod', `${workload}-0`]);
  await until(
    `${workload} to be back`,
    async () => (await pods.get(`${workload}-0`)).status.containerStatuses[0].ready,
  );
}

test.concurrent(
  'a Redis comes back from its own backups, and restoreFrom acts once for each value',
  async ({ expect }) => {
    const backup = await newBackup('orders');
    const restoreFrom = { repository: backup.repository, secretRef: backup.secretRef };
    await servers.create({ metadata: { name: 'orders' }, spec: { resources, backup, restoreFrom } });
    expect((await cluster.settles(Redis, 'orders')).status.restore).toMatch(/^Started empty/);
    await cli('orders', 'set', 'balance', '100');
    const first = await backUp(servers, 'orders', 'first');
    await loseVolume('orders-redis');
    expect(await cli('orders', 'incrby', 'balance', '100')).toBe('200');
    await backUp(servers, 'orders', 'second');

    // The lost volume's snapshot is still there, though keep is 1.
    await servers.patch('orders', { merge: { spec: { restoreFrom: { snapshot: first } } } });
    await expect
      .poll(() => cluster.settles(Redis, 'orders'))
      .toMatchObject({
        status: { warnings: [expect.stringMatching(/^restoreFrom has not acted/)] },
      });
    await loseVolume('orders-redis');
    expect(await cli('orders', 'incrby', 'balance', '899')).toBe('999');
    await backUp(servers, 'orders', 'third');
    await loseVolume('orders-redis');
    expect(await cli('orders', 'get', 'balance')).toBe('999');
  },
);

test.concurrent(
  'a Prometheus comes back from its own backups, with its memory, or starts anew',
  async ({ expect }) => {
    const backup = await newBackup('team');
    const prometheus = { resources: limited('512Mi'), config: selfScrape, backup };
    await stacks.create({ metadata: { name: 'team' }, spec: { grafana, prometheus } });
    await cluster.settles(MonitorStack, 'team');
    const scraped = (name: string, time?: number) =>
      prometheusAt(cluster, `${name}-prometheus`).query('timestamp(up)', time);
    const { value: time } = await until('a scrape', async () => (await scraped('team'))[0]);
    // A scheduled Job's Pod stays, and with it the claim.
    await cluster.kubectl(['create', 'job', 'nightly', '--from=cronjob/team-prometheus-backup']);
    const snapshot = await until(
      'a backup',
      async () => (await stacks.get('team')).status.backup.lastSuccess.snapshot,
    );
    await loseVolume('team-prometheus');
    await expect.poll(() => scraped('team', time + 0.5)).toHaveLength(1);
    await backUp(stacks, 'team', 'second');

    const restoreFrom = { repository: backup.repository, secretRef: backup.secretRef, snapshot };
    const copy = { resources: limited('128Mi'), autoscaling, restoreFrom };
    await stacks.create({ metadata: { name: 'copy' }, spec: { grafana, prometheus: copy } });
    await stacks.patch('team', { merge: { spec: { prometheus: { restoreFrom: { snapshot: 'none' } } } } });
    await cluster.settles(MonitorStack, 'team');
    await loseVolume('team-prometheus');
    await expect.poll(() => scraped('team', time + 0.5)).toEqual([]);
    await expect.poll(async () => (await stacks.get('copy')).status.autoscaling.memory.applied).toBe('512Mi');
    await expect.poll(() => scraped('copy', time + 0.5)).toHaveLength(1);

    const { uid } = (await pods.get('team-prometheus-0')).metadata;
    await setSecret('team', 'hunter2');
    await askForBackup(stacks, 'team', 'third');
    await expect.poll(() => eventsOf('team')).toMatch(/Warning +BackupFailed .* is the wrong password/);
    expect((await pods.get('team-prometheus-0')).metadata.uid).toBe(uid);
  },
);

test.concurrent('a restore evicts nothing, and a damaged repository takes no backup', async ({ expect }) => {
  const backup = await newBackup('big');
  await servers.create({ metadata: { name: 'big' }, spec: { resources, backup } });
  await cluster.settles(Redis, 'big');
  const fill = "for i = 1, 100000 do redis.call('set', i, string.rep(redis.sha1hex(i), 20)) end";
  await cli('big', 'eval', fill, '0');
  await backUp(servers, 'big', 'first');

  const restoreFrom = { repository: backup.repository, secretRef: backup.secretRef, name: 'big' };
  // On the sealed node its volume is too small as well.
  const tight = cluster.sealed && {
    storage: { size: '4Mi', storageClass: 'sized' },
    autoscaling: { ...autoscaling, storage: { max: '1Gi' } },
  };
  const spec = {
    resources: limited('64Mi'),
    maxmemoryPolicy: 'allkeys-lru',
    autoscaling,
    restoreFrom,
    ...tight,
  };
  await servers.create({ metadata: { name: 'small' }, spec });
  expect((await cluster.settles(Redis, 'small')).status.restore).toMatch(/^Restored snapshot/);
  expect(await cli('small', 'dbsize')).toBe('100000');
  expect(await cli('small', 'info', 'stats')).toMatch(/^evicted_keys:0\b/m);

  // restic cuts a file at random, and a dump's first and last piece always change. Only one this long is sure to share
  // a piece with the next, and a backup that shares none is whole.
  await cli('big', 'eval', "for i = 1, 400000 do redis.call('append', 'long', redis.sha1hex(i)) end", '0');
  await backUp(servers, 'big', 'second');
  // As a lifecycle rule would. The files that list what is stored stay.
  await weedShell(cluster, 'fs.rm -r /buckets/backups/big/data');
  await askForBackup(servers, 'big', 'third');
  await expect
    .poll(() => eventsOf('big'))
    .toMatch(/Warning +BackupFailed .*Cannot (back up|read the new snapshot back)/);
  expect((await servers.get('big')).status.backup.lastRequest).toBe('second');
  await expect
    .poll(() => whyText(cluster.client, 'redis/big'), { interval: 4000 })
    .toMatch(/says that it is ready, but\nCause: The last backup failed: Cannot/);
});

test.concurrent(
  'a mistyped image leaves the server running, and a mended spec replaces the backup that cannot start',
  async ({ expect }) => {
    const backup = await newBackup('stuck');
    const change = (image: string | null) =>
      stacks.patch('stuck', { merge: { spec: { prometheus: { backup: { image } } } } });
    await stacks.create({
      metadata: { name: 'stuck' },
      spec: { grafana, prometheus: { resources, backup } },
    });
    await cluster.settles(MonitorStack, 'stuck');
    const { uid } = (await pods.get('stuck-prometheus-0')).metadata;
    await change('restic/restic:0.18.99');
    expect((await cluster.settles(MonitorStack, 'stuck', 'StepFailed')).status.message).toMatch(
      /restic.*Pull/,
    );
    await cluster.kubectl(['create', 'job', 'typo', '--from=cronjob/stuck-prometheus-backup']);
    await expect.poll(() => eventsOf('stuck')).toMatch(/Warning +BackupFailed .*Job typo cannot start/);

    await change(null);
    await until('a backup', async () => (await stacks.get('stuck')).status.backup.lastSuccess);
    expect(await cluster.kubectl(['get', 'jobs'])).not.toMatch(/^typo /m);
    expect((await pods.get('stuck-prometheus-0')).metadata.uid).toBe(uid);
  },
);
