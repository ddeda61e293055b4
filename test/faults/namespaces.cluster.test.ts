import { ConfigMap, defineController, defineKind, defineOperator, Namespace, z } from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { describe, expect, test } from 'vitest';
import { installOperator, settles, startOperator, writesOf } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { widgets, type WidgetOptions } from './operators/widget.js';
import { logged, quick, readyOf, widgetsIn } from './site.js';
import { scaleTests } from './suites/scale.js';

const plane = usePlane({ controllerManager: false, audit: true });

async function setup(
  name: string,
  props: object,
  args: string[],
  { onTestFinished }: any,
  before?: WidgetOptions['before'],
) {
  const fixture = widgets({ name, before });
  const account = await installOperator(plane, fixture.operator, props);
  const proxy = await startFaultProxy(plane);
  onTestFinished(() => proxy.close());
  const kubeconfig = proxy.kubeconfig(await plane.kubeconfigFor(account));
  return {
    account,
    proxy,
    fixture,
    async start() {
      const running = await startOperator(plane, fixture.operator, account, {
        args,
        kubeconfig,
        timing: quick,
      });
      onTestFinished(running.stop);
      const ready = async () => (await fetch(`${running.manager.endpoints.health!.url}/readyz`)).text();
      return { ...running, ready };
    },
  };
}

test('a namespace that is not there yet, or is forbidden later, is reported while the others go on', async (context) => {
  const first = await plane.namespace();
  const args = [`--namespace=${first}`, '--namespace=later'];
  const { fixture, proxy, start } = await setup('listed', { watchNamespaces: [first] }, args, context);
  const [one, two] = [widgetsIn(plane, first, fixture), widgetsIn(plane, 'later', fixture)];
  await one.create('a');
  const operator = await start();
  const forbidden = async () =>
    (await operator.manager.metrics.text()).match(
      /(?<=^opkit_watch_forbidden\{resource="secrets",watched_namespace=")[^"]+/gm,
    );
  await expect.poll(one.problems).toEqual([]);
  await expect.poll(operator.ready).toBe('ok');
  await expect.poll(forbidden).toEqual(['later']);
  expect(logged(operator, 'Cannot watch')).toContainEqual(
    expect.objectContaining({ namespace: 'later', error: expect.stringContaining('forbidden') }),
  );

  await plane.request('POST', '/api/v1/namespaces', { metadata: { name: 'later' } });
  await installOperator(plane, fixture.operator, { watchNamespaces: [first, 'later'] });
  await two.create('b');
  await expect.poll(two.problems).toEqual([]);
  await expect.poll(forbidden).toBeNull();

  // As when the namespace is deleted, which takes its RoleBinding along.
  const revoke = async (namespace: string) => {
    const bindings = `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}/rolebindings`;
    await plane.request('DELETE', `${bindings}/listed-manager-rolebinding`);
    await expect.poll(() => (proxy.endWatches(), forbidden()), { interval: 1000 }).toContain(namespace);
  };
  await revoke(first);
  await two.edit('b', { text: 'second' });
  await expect.poll(two.problems).toEqual([]);
  await expect.poll(operator.ready).toBe('ok');
  expect(await one.problems()).toEqual([]);

  await revoke('later');
  await expect.poll(operator.ready).toContain('is forbidden');
});

test('--namespace-selector is followed as labels change, and after a restart', async (context) => {
  const props = { watchNamespaceSelector: { matchLabels: { team: 'a' } } };
  const { fixture, account, proxy, start } = await setup(
    'chosen',
    props,
    ['--namespace-selector=team=a'],
    context,
  );
  const here = widgetsIn(plane, await plane.namespace(), fixture);
  const label = (team: string | null) =>
    plane.request('PATCH', `/api/v1/namespaces/${here.namespace}`, { metadata: { labels: { team } } });
  const writes = async () => (await writesOf(plane, account, here.namespace)).length;
  await here.create('a');
  const operator = await start();
  await operator.settled();
  expect([await operator.ready(), await writes()]).toEqual(['ok', 0]);

  await label('a');
  await expect.poll(here.problems).toEqual([]);
  await operator.settled();
  const before = await writes();

  await label(null);
  await expect.poll(proxy.openWatches).toBe(1);
  await here.create('b');
  await operator.settled();
  expect(await writes()).toBe(before);
  await here.remove('b');

  // A pass that ran before its receipt was listed would make a second one.
  const held: (() => void)[] = [];
  const rule = proxy.inject(
    ({ query }) => query.get('labelSelector') === 'receipt',
    ({ forward }) => held.push(forward),
  );
  await label('a');
  await expect.poll(proxy.openWatches).toBe(5);
  await operator.settled();
  rule.remove();
  for (const forward of held) forward();
  await expect.poll(proxy.openWatches).toBe(6);
  await operator.settled();
  expect([await writes(), await here.problems()]).toEqual([before, []]);

  await operator.stop();
  await here.edit('a', { text: 'second' });
  await start();
  await expect.poll(here.problems).toEqual([]);
});

const selecting = (team: string) =>
  [{ watchNamespaceSelector: { matchLabels: { team } } }, [`--namespace-selector=team=${team}`]] as [
    object,
    string[],
  ];
const setTeam = (namespace: string, team: string | null) =>
  plane.request('PATCH', `/api/v1/namespaces/${namespace}`, { metadata: { labels: { team } } });

test('a namespace that comes or goes brings no pass of the resources in others', async (context) => {
  const passes: string[] = [];
  const { fixture, proxy, start } = await setup('quiet', ...selecting('b'), context, (name) =>
    passes.push(name),
  );
  const [here, empty] = [widgetsIn(plane, await plane.namespace(), fixture), await plane.namespace()];
  await setTeam(here.namespace, 'b');
  await here.create('a');
  const operator = await start();
  await expect.poll(here.problems).toEqual([]);
  await operator.settled();

  passes.length = 0;
  for (const [team, watches] of [
    ['b', 11],
    [null, 6],
  ] as const) {
    await setTeam(empty, team);
    await expect.poll(proxy.openWatches).toBe(watches);
    await operator.settled();
  }
  expect(passes).toEqual([]);
});

test('a pass whose namespace stops matching writes nothing more', async (context) => {
  let hold = Promise.resolve();
  let passes = 0;
  const { fixture, account, proxy, start } = await setup(
    'left',
    ...selecting('c'),
    context,
    () => (passes++, hold),
  );
  const here = widgetsIn(plane, await plane.namespace(), fixture);
  await setTeam(here.namespace, 'c');
  await here.create('a');
  const operator = await start();
  await expect.poll(here.problems).toEqual([]);
  await operator.settled();

  let resume!: () => void;
  hold = new Promise((resolve) => (resume = resolve));
  passes = 0;
  const before = await writesOf(plane, account, here.namespace);
  await here.edit('a', { text: 'second' });
  await expect.poll(() => passes).toBe(1);
  await setTeam(here.namespace, null);
  await expect.poll(proxy.openWatches).toBe(1);
  resume();
  await operator.settled();
  expect(await writesOf(plane, account, here.namespace)).toEqual(before);
  expect(operator.logs.filter(({ level }) => level === 'error')).toEqual([]);
});

test('a child waits until its namespace is watched, also one that is rendered with it', async ({
  onTestFinished,
}) => {
  const Tenant = defineKind({
    group: 'tenants.example.com',
    version: 'v1',
    kind: 'Tenant',
    scope: 'Cluster',
    spec: z.object({ team: z.string() }),
  });
  const controller = defineController(Tenant, {
    owns: [Namespace, ConfigMap],
    render(scope, { metadata: { name }, spec: { team } }) {
      new Manifest(scope, 'home', Namespace, { metadata: { name, labels: { team } } });
      new Manifest(scope, 'settings', ConfigMap, { metadata: { name: 'settings', namespace: name } });
    },
  });
  const operator = defineOperator({ name: 'tenants', controllers: [controller] });
  const [props, args] = selecting('d');
  const running = await startOperator(plane, operator, await installOperator(plane, operator, props), {
    args,
    timing: quick,
  });
  onTestFinished(async () => void (await running.stop()));

  const tenants = `/apis/${Tenant.apiVersion}/tenants`;
  for (const [name, team] of [
    ['matching', 'd'],
    ['other', 'e'],
  ])
    await plane.request('POST', tenants, {
      apiVersion: Tenant.apiVersion,
      kind: 'Tenant',
      metadata: { name },
      spec: { team },
    });
  await settles(plane, `${tenants}/matching`);
  await expect(
    plane.request('GET', '/api/v1/namespaces/matching/configmaps/settings'),
  ).resolves.toBeDefined();
  const { status } = await settles(plane, `${tenants}/other`, 'NamespaceNotWatched');
  expect(readyOf({ status }).message).toContain('Namespace other is not watched');
});

test('a pass that blocks the thread is logged and counted, with its resource', async (context) => {
  const { fixture, start } = await setup('slow', {}, [], context);
  const here = widgetsIn(plane, await plane.namespace(), fixture);
  await here.create('slow', { blockMs: 1100 });
  const operator = await start();
  await expect
    .poll(() => logged(operator, 'The pass blocked the thread, and with it all other work'))
    .toContainEqual(
      expect.objectContaining({ controller: 'widget', namespace: here.namespace, name: 'slow' }),
    );
  expect(await operator.manager.metrics.text()).toContain(
    `opkit_reconcile_blocking_total{controller="widget",resource="${here.namespace}/slow"}`,
  );
});

// Last, as it fills the cluster.
describe('scale', () => scaleTests(plane));
