import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import {
  access,
  ConfigMap,
  defineController,
  defineOperator,
  Deployment,
  Secret,
  Service,
} from 'cdk8s-operator-kit';
import { expect, test } from 'vitest';
import { installOperator, markReady, startOperator, writesOf, type Account } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { passes, readyOf, Site, siteController, sites, workspace } from '../fixtures.js';

const plane = usePlane({ audit: true });
let account: Account;
plane.beforeAll(async () => (account = await installOperator(plane, sites)));

/** A Site with every sort of child, and an operator that looks after just its namespace. */
async function steady(context: { onTestFinished(end: () => any): void }) {
  const space = await workspace(plane);
  const start = async () => {
    const running = await startOperator(plane, sites, account, { args: [`--namespace=${space.namespace}`] });
    context.onTestFinished(running.stop);
    await running.settled();
    return running;
  };
  await space.create(Secret, 'login', { stringData: { password: 'open-sesame' } });
  const running = await start();
  await space.create(Site, 'web', { spec: { pages: ['a'], secret: 'login', volume: 'kept', grant: 'get' } });
  await space.settles(Site, 'web', 'Progressing');
  await running.settled();
  return {
    ...space,
    running,
    start,
    writes: () => writesOf(plane, account, space.namespace),
    passCount: () => passes.filter((key) => key.startsWith(space.namespace)).length,
  };
}

test('a new resource costs one pass, one write for each child and one for status', async (context) => {
  const { writes, passCount } = await steady(context);
  expect((await writes()).map(({ resource, code }) => `${resource} ${code}`).sort()).toEqual([
    'configmaps 201',
    'configmaps 201',
    'deployments 201',
    'persistentvolumeclaims 201',
    'rolebindings 201',
    'roles 201',
    'services 201',
    'sites 200',
  ]);
  expect(passCount()).toBe(1);
});

test('a restart writes nothing, whatever the server has defaulted or respelled', async (context) => {
  const { namespace, running, start, writes, passCount, get, settles } = await steady(context);
  await markReady(plane, namespace);
  await settles(Site, 'web');
  await running.stop();
  const [container] = (await get(Deployment, 'web')).spec.template.spec.containers;
  expect(container).toMatchObject({
    imagePullPolicy: 'IfNotPresent',
    resources: { requests: { cpu: '500m' } },
  });

  const [written, passed] = [await writes(), passCount()];
  await start();
  expect(passCount()).toBe(passed + 1);
  expect(await writes()).toEqual(written);
});

test('one dry run serves all children that change alike, unless it finds a stale default', async (context) => {
  const { running, writes, create, patch, get, settles } = await steady(context);
  const names = ['one', 'two'];
  const dryRunsFor = async (image: string) => {
    const before = (await writes()).length;
    for (const name of names) {
      await patch(Site, name, { spec: { image } });
      await settles(Site, name, 'Progressing');
    }
    await running.settled();
    const sent = (await writes()).slice(before).filter(({ uri }) => uri.includes('dryRun'));
    return [...new Set(sent.map(({ name }) => name))];
  };
  for (const name of names) await create(Site, name, { spec: { image: 'web:1' } });
  for (const name of names) await settles(Site, name, 'Progressing');

  expect(await dryRunsFor('web:2')).toEqual(['one']);
  expect(await dryRunsFor('web:latest')).toEqual(expect.arrayContaining(names));
  for (const name of names)
    expect((await get(Deployment, name)).spec.template.spec.containers[0].imagePullPolicy).toBe('Always');
});

test('what a pass has listed does not keep that pass in memory', async (context) => {
  const { namespace, create, settles } = await workspace(plane);
  let signal: WeakRef<AbortSignal>;
  const reader = defineController(Site, {
    uses: { secrets: access(Secret, 'read') },
    reconcile(_site, { secrets }, pass) {
      secrets.list();
      signal = new WeakRef(pass.signal);
    },
  });
  const operator = defineOperator({ name: sites.name, controllers: [reader] });
  const running = await startOperator(plane, operator, account, { args: [`--namespace=${namespace}`] });
  context.onTestFinished(running.stop);
  await create(Site, 'web', { spec: {} });
  await settles(Site, 'web');
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  // `poll` keeps the value of a failed attempt, so it must never be given the signal itself.
  await expect.poll(() => (collect(), !signal.deref()), { interval: 1000 }).toBe(true);
});

test("a child's status costs a pass only when its rollout moves on", async (context) => {
  const { running, passCount, patch, get, settles } = await steady(context);
  const { generation } = (await get(Deployment, 'web')).metadata;
  const report = (status: object) => patch(Deployment, 'web/status', { status });
  await report({ observedGeneration: generation, replicas: 1, updatedReplicas: 1 });
  await expect.poll(async () => readyOf(await get(Site, 'web')).message).toContain('are available');
  await running.settled();

  const passed = passCount();
  await report({ readyReplicas: 1 });
  await running.settled();
  expect(passCount()).toBe(passed);
  await report({ conditions: [{ type: 'Progressing', status: 'False', message: 'too slow' }] });
  await settles(Site, 'web', 'RolloutStuck');
});

test('any change to a status is heard by a controller that reads the child', async (context) => {
  const { namespace, create, patch, get, settles } = await workspace(plane);
  const { owns, uses, grants, render } = siteController.definition as any;
  const reader = defineController(Site, {
    owns,
    uses,
    grants,
    render(scope, self, handles, pass) {
      render(scope, self, handles, pass);
      return { url: `ready: ${pass.child(Deployment, 'web')?.status?.readyReplicas}` };
    },
  });
  const operator = defineOperator({ name: sites.name, controllers: [reader] });
  const running = await startOperator(plane, operator, account, { args: [`--namespace=${namespace}`] });
  context.onTestFinished(running.stop);
  await create(Site, 'web', { spec: {} });
  await settles(Site, 'web', 'Progressing');
  await running.settled();
  await patch(Deployment, 'web/status', { status: { replicas: 1, readyReplicas: 1 } });
  await expect.poll(async () => (await get(Site, 'web')).status.url).toBe('ready: 1');
});

test("another controller's harmless edits are left alone", async (context) => {
  const { running, writes, passCount, patch, get, path } = await steady(context);
  const written = await writes();
  const edits = [
    () => patch(Service, 'web', { metadata: { labels: { theirs: 'yes' }, annotations: { theirs: 'yes' } } }),
    // An autoscaler, a sidecar injector and "kubectl rollout restart".
    () => patch(Deployment, 'web', { spec: { replicas: 5 } }),
    () =>
      patch(Deployment, 'web', [
        { op: 'add', path: '/spec/template/spec/containers/0', value: { name: 'sidecar', image: 'proxy' } },
        { op: 'add', path: '/spec/template/metadata/annotations/restartedAt', value: 'now' },
      ]),
    async () => {
      const map = await get(ConfigMap, 'web-a');
      await plane.request('PUT', path(ConfigMap, 'web-a'), {
        ...map,
        data: { ...map.data, extra: 'theirs' },
      });
    },
  ];
  for (const edit of edits) {
    const passed = passCount();
    await edit();
    await expect.poll(passCount).toBeGreaterThan(passed);
    await running.settled();
  }
  expect((await writes()).slice(written.length)).toEqual([]);
});

test('each kind is listed in pages and watched once, and no Secret data or managedFields is cached', async (context) => {
  const { namespace, running, create } = await steady(context);
  await create(ConfigMap, 'not-a-child');
  await running.settled();
  const reads = (await plane.auditLog()).filter(
    (entry) => entry.user === account.user && entry.namespace === namespace,
  );
  const lists = reads.filter(({ verb }) => verb === 'list');
  expect(lists.map(({ resource }) => resource).sort()).toEqual(
    'configmaps deployments persistentvolumeclaims rolebindings roles secrets services sites'.split(' '),
  );
  for (const { uri, resource } of lists) {
    expect(uri).toContain('limit=500');
    expect(uri.includes('labelSelector=opkit.dev%2Foperator%3Dsites')).toBe(
      !['sites', 'secrets'].includes(resource!),
    );
  }
  const watches = reads.filter(({ verb }) => verb === 'watch');
  expect(new Set(watches.map(({ resource }) => resource)).size).toBe(lists.length);
  for (const { uri } of watches) expect(uri).toContain('allowWatchBookmarks=true');

  const cached = JSON.stringify(
    (running.manager as any).cluster.caches.map((cache: any) => cache.store.list()),
  );
  expect(cached).toContain('"name":"login"');
  expect(cached).not.toMatch(new RegExp(`managedFields|not-a-child|${btoa('open-sesame')}`));
});

test('a fresh change goes ahead of the start-up backlog', async (context) => {
  const { namespace, create, patch, settles } = await workspace(plane);
  const names = Array.from({ length: 150 }, (_, index) => `site-${String(index).padStart(3, '0')}`);
  for (const name of names) await create(Site, name, { spec: {} });
  const args = [`--namespace=${namespace}`, '--concurrency=1'];
  context.onTestFinished((await startOperator(plane, sites, account, { args })).stop as any);
  const order = () => passes.filter((key) => key.startsWith(namespace));
  await expect.poll(order, { interval: 5 }).not.toEqual([]);

  await patch(Site, 'site-149', { spec: { text: 'urgent' } });
  await settles(Site, 'site-149', 'Progressing');
  expect(order().indexOf(`${namespace}/site-149`)).toBeLessThan(100);
});

test('after a restart, what was edited meanwhile goes first', async (context) => {
  const { namespace, running, start, create, patch, settles } = await steady(context);
  await create(Site, 'zoo', { spec: {} });
  await settles(Site, 'zoo', 'Progressing');
  await running.stop();
  await patch(Site, 'zoo', { spec: { text: 'urgent' } });
  const before = passes.length;
  await start();
  expect(passes.slice(before).filter((key) => key.startsWith(namespace))).toEqual([
    `${namespace}/zoo`,
    `${namespace}/web`,
  ]);
});
