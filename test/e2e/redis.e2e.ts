import { test } from 'vitest';
import { Redis } from '../../operators/redis/kind.js';
import { PersistentVolumeClaim, Pod, Secret } from '../../src/kube/built-in.js';
import { until, useCluster } from './harness/cluster.js';

const cluster = useCluster('redis', { podSecurity: 'restricted' });
const [servers, secrets, pods, claims] = [Redis, Secret, Pod, PersistentVolumeClaim].map(cluster.resource);
const resources = { requests: { cpu: '10m' } };

/** Sends a command to the server's Service. The password is the Pod's own, unless one is given. */
function ask(
  name: string,
  command: string[],
  { port = 6379, password = undefined as string | undefined } = {},
) {
  const login =
    password === undefined ? [] : password ? [`REDISCLI_AUTH=${password}`] : ['-u', 'REDISCLI_AUTH'];
  const cli = ['env', ...login, 'redis-cli', '-h', `${name}-redis`, '-p', `${port}`, ...command];
  return cluster.exec(`${name}-redis-0`, 'sh', '-c', '"$@" 2>&1', 'sh', ...cli);
}

test.concurrent(
  'keeps its data through a new port, a larger volume, a lost Pod and its own deletion',
  async ({ expect }) => {
    const spec = { resources, storage: { size: '1Gi' } };
    await servers.create({ metadata: { name: 'cache' }, spec });
    await cluster.settles(Redis, 'cache');
    await expect.poll(() => ask('cache', ['set', 'colour', 'green'])).toBe('OK');
    expect(await ask('cache', ['get', 'colour'], { password: '' })).toMatch(/^NOAUTH/);
    expect(await ask('cache', ['get', 'colour'], { password: 'wrong' })).toMatch(/WRONGPASS[^]*NOAUTH/);

    // kind's volumes cannot grow.
    const changed = { ...spec, port: 6380, storage: { size: cluster.sealed ? '2Gi' : '1Gi' } };
    await servers.patch('cache', { merge: { spec: changed } });
    expect((await cluster.settles(Redis, 'cache')).status.endpoint).toMatch(/:6380$/);
    const colour = () => ask('cache', ['get', 'colour'], { port: 6380 });
    await expect.poll(colour).toBe('green');
    await expect
      .poll(async () => (await claims.get('cache-redis-data')).status.capacity.storage)
      .toBe(changed.storage.size);

    await ask('cache', ['set', 'colour', 'red'], { port: 6380 });
    await cluster.kubectl(['delete', 'pod', 'cache-redis-0']);
    await expect.poll(colour).toBe('red');

    await servers.delete('cache');
    await until('the Pod to go', async () => !(await pods.find('cache-redis-0')));
    await servers.create({ metadata: { name: 'cache' }, spec: changed });
    await cluster.settles(Redis, 'cache');
    await expect.poll(colour).toBe('red');
  },
);

test.concurrent(
  'takes any password as text, keeps it out of its log, and follows a change of it',
  async ({ expect }) => {
    const password = `a "b" 'c' $HOME $(id) \`id\` \\n é\nport 1 #`;
    await secrets.create({ metadata: { name: 'mine' }, stringData: { word: password } });
    const spec = { resources, storage: { size: '1Gi' }, passwordSecretRef: { name: 'mine', key: 'word' } };
    await servers.create({ metadata: { name: 'odd' }, spec });
    await cluster.settles(Redis, 'odd');
    await expect.poll(() => ask('odd', ['set', 'colour', 'blue'], { password })).toBe('OK');
    expect(await ask('odd', ['ping'], { password: password.split('\n')[0] })).toContain('WRONGPASS');
    expect(await cluster.kubectl(['logs', 'odd-redis-0'])).not.toContain('$HOME');

    await secrets.patch('mine', { merge: { stringData: { word: 'second' } } });
    await expect.poll(() => ask('odd', ['get', 'colour'], { password: 'second' })).toBe('blue');
  },
);
