// examples/failover, with real Redis.
import { expect, test } from 'vitest';
import { Cache } from '../../examples/failover/kind.js';
import { operator } from '../../examples/failover/operator.js';
import { Pod, Service } from '../../src/kube/built-in.js';
import { until, useCluster } from './harness/cluster.js';

const cluster = useCluster('failover', { podSecurity: 'restricted' });
const [caches, pods] = [cluster.resource(Cache), cluster.resource(Pod)];
const names = ['shop-0', 'shop-1', 'shop-2'];
const cli = (pod: string, ...words: string[]) => cluster.exec(pod, 'redis-cli', '-e', ...words);
const change = (spec: object) => caches.patch('shop', { merge: { spec } });

/** Writes through the Service once it leads to a primary other than `old`, and gives that one's Pod. */
const newPrimary = (old?: string) =>
  until('a primary', async () => {
    const pod = (await cluster.resource(Service).get('shop')).spec!.selector![
      'statefulset.kubernetes.io/pod-name'
    ]!;
    return pod !== old && (await cli(pod, '-h', 'shop', 'set', 'by', pod)) === 'OK' ? pod : '';
  });

/** Waits until each of these servers has the first write, and the last one of `primary`. */
async function expectData(primary: string, where = names) {
  for (const pod of where) await expect.poll(() => cli(pod, 'mget', 'first', 'by')).toBe(`kept\n${primary}`);
}

test('a replica takes over from a lost primary, whatever the spec, and the primary rolls last', async () => {
  await cluster.startOperator(operator);
  await caches.create({ metadata: { name: 'shop' }, spec: {} });
  await cluster.settles(Cache, 'shop');
  const first = await newPrimary();
  await cli(first, 'set', 'first', 'kept');
  await expectData(first);

  // It comes back empty at the same address, where its replicas are still looking for it.
  await change({ resources: { limits: { memory: '1Mi' } } });
  await cluster.settles(Cache, 'shop', 'InvalidSpec');
  await cli(first, 'shutdown', 'nosave', 'now').catch(() => undefined);
  const second = await newPrimary(first);
  await expectData(second);

  // The rollout of an image that does not exist stops at one replica.
  await change({ resources: null, image: 'redis:typo' });
  await cluster.settles(Cache, 'shop', 'RolloutStuck');
  await cluster.kubectl(['delete', 'pod', second]);
  const third = await newPrimary(second);
  await expectData(third, [third]);

  await change({ image: 'redis:8.2.9' });
  await cluster.settles(Cache, 'shop');
  await expectData(await newPrimary(third));
  const all = await Promise.all(names.map((name) => pods.get(name)));
  expect(all.map(({ spec }) => spec!.containers[0]!.image)).toEqual(names.map(() => 'redis:8.2.9'));
  expect(await cluster.kubectl(['get', 'events'])).toMatch(/Normal +Promoted /);

  // With all three in sync, each replica goes before the primary does.
  const last = await newPrimary(third);
  const { uid } = (await pods.get(last)).metadata;
  await change({ maxmemory: '50Mi' });
  await until('the primary to go', async () => {
    const { metadata } = await pods.get(last);
    return metadata.deletionTimestamp || metadata.uid !== uid;
  });
  for (const replica of names.filter((name) => name !== last))
    expect(await cli(replica, 'config', 'get', 'maxmemory')).toBe(`maxmemory\n${50 * 2 ** 20}`);
  await expectData(await newPrimary(last));
});
