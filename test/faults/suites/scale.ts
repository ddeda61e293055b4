import { expect, test } from 'vitest';
import { Client } from '../../../src/client/client.js';
import { loadConfig } from '../../../src/client/config.js';
import { Transport } from '../../../src/client/transport.js';
import { ConfigMap } from '../../../src/kube/built-in.js';
import { inBatches } from '../../client/fixtures.js';
import { installOperator, settles, spawnOperator, type Account } from '../../support/operator.js';
import { pathOf } from '../histories/journal.js';
import { plainTraits, Shop, shops } from '../operators/shop.js';
import { startRelay } from '../relay.js';
import { ask, logged, program } from '../site.js';
import type { TestPlane } from '../../support/plane.js';

export function scaleTests(plane: TestPlane) {
  let account: Account;
  plane.beforeAll(async () => (account = await installOperator(plane, shops)));

  const env = { OPERATOR: 'shops', NODE_OPTIONS: '--max-old-space-size=112' };
  const range = (count: number) => [...Array(count).keys()];

  /** Shows that the operator works in this namespace. */
  async function served(namespace: string) {
    const { apiVersion, kind } = Shop;
    const spec = { ...plainTraits, edit: 1, release: 1, suffix: 'a' };
    await plane.request('POST', pathOf('shops', namespace), {
      apiVersion,
      kind,
      metadata: { name: 'a' },
      spec,
    });
    await settles(plane, pathOf('shops', namespace, 'a'), 'WaitingForStep');
  }

  test('watches that share a connection outlive its reset, and its falling silent', async (context) => {
    const relay = await startRelay(context, plane.url);
    const timing = {
      watchSeconds: 3,
      watchGraceMs: 2000,
      firstBackoffMs: 100,
      maxBackoffMs: 1000,
      requestMs: 6000,
    };
    const config = loadConfig({ kubeconfig: relay.kubeconfig(plane.kubeconfig) });
    const client = new Client(new Transport(config, { timing }), 'tests');
    context.onTestFinished(() => client.close());
    const namespace = await plane.namespace();
    const informers = [];
    for (const index of range(40)) {
      const informer = client.informer(ConfigMap, { namespace, labelSelector: `!label-${index}` });
      informer.on({ error: () => undefined });
      await informer.synced();
      informers.push(informer);
    }
    const all = informers;
    for (const [name, fault] of Object.entries({ none() {}, reset: relay.reset, silence: relay.silence })) {
      fault();
      await plane.request('POST', `/api/v1/namespaces/${namespace}/configmaps`, { metadata: { name } });
      await expect.poll(() => all.filter(({ lister }) => !lister.get(name, namespace)).length).toBe(0);
    }
  });

  test('100 namespaces are watched over fewer than 200 connections', async (context) => {
    const relay = await startRelay(context, plane.url);
    const last = await plane.namespace('z');
    const namespaces = [...range(99).map((index) => `absent-${index}`), last];
    const operator = await spawnOperator(plane, await program(), account, {
      env,
      kubeconfig: relay.kubeconfig(await plane.kubeconfigFor(account)),
      args: namespaces.map((namespace) => `--namespace=${namespace}`),
    });
    context.onTestFinished(async () => void (await operator.kill()));
    await expect.poll(() => logged(operator, 'Starting the controllers')).toHaveLength(1);
    await expect.poll(() => ask(operator, '/readyz'), { timeout: 150_000, interval: 500 }).toBe('200 ok');
    await served(last);
    await context.annotate(`${relay.opened()} connections`);
    expect(relay.opened()).toBeLessThan(200);
  });

  test('400 unrelated Secrets with 255 KB of annotations each fit in a heap that could not hold them', async (context) => {
    const namespace = await plane.namespace();
    await inBatches(range(400), (index) =>
      plane.request('POST', `/api/v1/namespaces/${namespace}/secrets`, {
        metadata: { name: `large-${index}`, annotations: { large: String(index).padEnd(255_000, 'x') } },
      }),
    );
    const operator = await spawnOperator(plane, await program(), account, {
      env,
      args: [`--namespace=${namespace}`],
    });
    context.onTestFinished(async () => void (await operator.kill()));
    await served(namespace);
    expect(operator.child.exitCode).toBeNull();
  });
}
