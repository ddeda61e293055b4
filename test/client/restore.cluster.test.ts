import { existsSync } from 'node:fs';
import { ConfigMap } from 'cdk8s-operator-kit/client';
import { expect, test } from 'vitest';
import { Client } from '../../src/client/client.js';
import { loadConfig } from '../../src/client/config.js';
import { Transport } from '../../src/client/transport.js';
import { etcdctlOf, snapshotEtcd } from '../support/etcd.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { need } from '../support/needs.js';
import { usePlane } from '../support/plane.js';
import { inBatches, open } from './fixtures.js';

const plane = usePlane({ controllerManager: false, crowd: false });
const timing = { firstBackoffMs: 100, maxBackoffMs: 800, watchSeconds: 600 };

test('informers follow a restore of etcd, whether or not the server is past their version again', async (context) => {
  need(context, existsSync(etcdctlOf(plane)), 'etcdctl');
  const namespace = await plane.namespace();
  const direct = open({ kubeconfig: plane.kubeconfig }).resource(ConfigMap, namespace);
  const set = (name: string, text: string) => direct.apply({ metadata: { name }, data: { text } });
  const advance = (count: number) => inBatches([...Array(count).keys()], () => plane.namespace());

  async function watcher(more = {}) {
    const proxy = await startFaultProxy(plane);
    const config = loadConfig({ kubeconfig: proxy.kubeconfig(plane.kubeconfig) });
    const client = new Client(new Transport(config, { timing: { ...timing, ...more } }), 'tests');
    context.onTestFinished(() => client.close().then(proxy.close));
    const informer = client.informer(ConfigMap, { namespace });
    informer.on({ error: () => undefined });
    await informer.synced();
    const cached = () =>
      Object.fromEntries(informer.lister.list().map((each) => [each.metadata.name, each.data!.text]));
    return { proxy, cached };
  }

  await set('edited', 'old');
  await set('deleted', 'old');
  const restore = await snapshotEtcd(plane);
  const [hidden, late, overtaken] = [
    await watcher(),
    await watcher(),
    await watcher({ watchSeconds: 3, watchGraceMs: 600_000, requestMs: 600_000 }),
  ];
  await advance(50);
  await direct.delete('deleted');
  await set('edited', 'lost');
  await set('added', 'lost');
  for (const { cached } of [hidden, late, overtaken])
    await expect.poll(cached).toEqual({ edited: 'lost', added: 'lost' });

  // One proxy holds requests until the server is back, so its client sees no outage. The other one's client does.
  const held: (() => void)[] = [];
  hidden.proxy.inject(
    () => true,
    ({ forward }) => held.push(forward),
  );
  hidden.proxy.endWatches();
  // A third holds them until the server is past its client's version too.
  const heldLonger: (() => void)[] = [];
  // Its open watch may be about to time out, and would then not count as cut short. The one after it does.
  overtaken.proxy.inject(
    ({ watch }) => watch,
    ({ reply }) => reply(''),
    1,
  );
  overtaken.proxy.inject(
    () => true,
    ({ forward }) => heldLonger.push(forward),
  );
  overtaken.proxy.endWatches();
  await expect.poll(() => heldLonger.length).toBeGreaterThan(0);
  late.proxy.disconnect();
  await restore();
  hidden.proxy.heal();
  for (const forward of held) forward();
  await expect.poll(hidden.cached).toEqual({ edited: 'old', deleted: 'old' });

  await advance(100);
  await set('new', 'new');
  late.proxy.heal();
  overtaken.proxy.heal();
  for (const forward of heldLonger) forward();
  for (const { cached } of [hidden, late, overtaken])
    await expect.poll(cached).toEqual({ edited: 'old', deleted: 'old', new: 'new' });
});
