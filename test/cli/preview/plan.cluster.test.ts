import * as kit from 'cdk8s-operator-kit';
import { markReady, startOperator } from 'cdk8s-operator-kit/testing';
import { describe, expect, test } from 'vitest';
import { dryRunClient, plan } from '../../../cli/preview/plan.js';
import { restartOf } from '../../../cli/preview/restart.js';
import { operator } from '../../../operators/operator.js';
import { loadConfig } from '../../../src/client/config.js';
import { until } from '../../../src/control-plane/until.js';
import { eckCrds } from '../../support/foreign-crds.js';
import { usePlane } from '../../support/plane.js';
import { add, Gadget, gadget, operatorOf, workloadSpec } from '../../testing/gadget.js';
import { opkit } from './support.js';

const plane = usePlane({ audit: true });

/** Everything that was stored, or that someone tried to store, from `since` on. */
async function realWrites(since: number) {
  return (await plane.auditLog())
    .slice(since)
    .filter(({ verb, uri }) => !['get', 'list', 'watch'].includes(verb) && !uri.includes('dryRun=All'));
}

describe('a new build', () => {
  const build = ({
    config = 'a',
    image = 'g:1',
    password = 'hunter2',
    app = 'g',
    extra = 'old',
    before = () => {},
  } = {}) =>
    kit.defineController(Gadget, {
      owns: [kit.ConfigMap, kit.Secret, kit.Deployment, kit.StatefulSet],
      finalize: () => undefined,
      render(scope, _self, _uses, pass) {
        pass.event('Normal', 'Rendered', 'again');
        before();
        add(scope, kit.ConfigMap, 'config', { data: { config } });
        add(scope, kit.ConfigMap, extra);
        add(scope, kit.Secret, 'password', { stringData: { password } });
        const volumes = [{ name: 'config', configMap: { name: 'config' } }];
        add(scope, kit.Deployment, 'web', { spec: workloadSpec({ volumes }) });
        const labels = { app };
        const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image }] } };
        add(scope, kit.StatefulSet, 'db', {
          spec: { serviceName: 'db', selector: { matchLabels: labels }, template },
        });
      },
    });

  let namespace: string;
  plane.beforeAll(async () => {
    const running = await startOperator(plane, operatorOf(build()));
    namespace = await plane.namespace();
    const gadgets = running.client.resource(Gadget, namespace);
    await gadgets.create(gadget);
    await until('Ready', async () => {
      await markReady(plane, namespace);
      return (await gadgets.get('g')).status?.conditions?.[0]?.status === 'True';
    });
    await running.stop();
  });

  async function planOf(controller: kit.Controller, more = {}) {
    const since = (await plane.auditLog()).length;
    const config = loadConfig({ kubeconfig: plane.kubeconfig });
    const props = { config, operatorName: 'gadgets', controllers: [controller], warn: () => undefined };
    const plans = await plan({ ...props, ...more });
    expect(await realWrites(since)).toEqual([]);
    return JSON.parse(JSON.stringify(plans).replaceAll(namespace, 'ns'));
  }

  test('that is the same changes nothing', async () => {
    expect(await planOf(build())).toEqual([{ resource: 'Gadget ns/g', changes: [] }]);
  });

  test('shows what it would create, update and delete, and which workloads would restart and why', async () => {
    const [{ changes, blocked }] = await planOf(build({ config: 'b', image: 'g:2', extra: 'new' }));
    expect(blocked).toBeUndefined();
    expect(changes.map(({ object, action, restart }: any) => [object, action, restart?.reason])).toEqual([
      ['ConfigMap ns/config', 'update', undefined],
      ['ConfigMap ns/new', 'create', undefined],
      ['ConfigMap ns/old', 'delete', undefined],
      ['Deployment ns/web', 'update', 'a ConfigMap or Secret that it uses changes'],
      ['StatefulSet ns/db', 'update', 'its Pod template changes'],
    ]);
    expect(changes[4].diff.match(/^[-+] .*/gm)).toEqual(['-      - image: g:1', '+      - image: g:2']);
  });

  test("shows that a Secret's value changes, and neither value", async () => {
    const [{ changes }] = await planOf(build({ password: 'swordfish' }));
    expect(changes[0].diff.match(/^[-+] .*/gm)).toEqual([
      '-  password: "*** (before)"',
      '+  password: "*** (after)"',
    ]);
  });

  test('shows what the server would refuse', async () => {
    const [{ error }] = await planOf(build({ app: 'other' }));
    expect(error).toMatch(/StatefulSet ns\/db: spec.selector cannot be changed/);
  });

  test.each([
    [new kit.TerminalError('TooOld', 'no longer supported'), { blocked: 'TooOld: no longer supported' }],
    [new Error('a bug'), { error: 'a bug' }],
  ])('shows a controller that throws %s', async (error, shown) => {
    const before = () => {
      throw error;
    };
    expect(await planOf(build({ before }))).toEqual([{ resource: 'Gadget ns/g', changes: [], ...shown }]);
  });

  test('can be limited to namespaces and labels', async () => {
    expect(await planOf(build(), { namespaces: ['default'] })).toEqual([]);
    expect(await planOf(build(), { selector: 'canary' })).toEqual([]);
  });

  test('shows what goes into a namespace that is only planned', async () => {
    const Tenant = kit.defineKind({
      group: Gadget.group,
      version: 'v1',
      kind: 'Tenant',
      scope: 'Cluster',
      spec: kit.z.object({}),
    });
    await plane.installCrds(Tenant.crd());
    await plane.request('POST', `/apis/${Tenant.apiVersion}/tenants`, { ...gadget, kind: 'Tenant' });
    const controller = kit.defineController(Tenant, {
      owns: [kit.Namespace, kit.ConfigMap],
      render(scope) {
        add(scope, kit.Namespace, 'tenant');
        add(scope, kit.ConfigMap, 'quota', { metadata: { namespace: 'tenant' } });
      },
    });
    expect(await planOf(controller)).toEqual([
      {
        resource: 'Tenant g',
        changes: ['ConfigMap tenant/quota', 'Namespace tenant'].map((object) => ({
          object,
          action: 'create',
          diff: expect.stringContaining('+kind: '),
        })),
      },
    ]);
  });

  test('shows all the writes to one object together', async () => {
    const controller = kit.defineController(Gadget, {
      uses: { apps: kit.access(kit.Deployment, 'read', 'patch', 'status', 'scale') },
      preview: true,
      finalize: () => undefined,
      async reconcile(_self, { apps }) {
        let app = await apps.edit(
          apps.get('web')!,
          (draft) => (draft.spec!.template.metadata!.annotations = { a: '1' }),
        );
        app = await apps.edit(app, (draft) => (draft.spec!.template.metadata!.annotations!.b = '2'));
        await apps.scale(await apps.editStatus(app, (draft) => (draft.status!.replicas = 9)), 3);
      },
    });
    const [{ changes, error }] = await planOf(controller);
    expect([error, changes.length, !!changes[0].restart]).toEqual([undefined, 1, true]);
    for (const line of [/^\+ +a: "1"/m, /^\+ +b: "2"/m, /^\+ +replicas: 3/m])
      expect(changes[0].diff).toMatch(line);
  });

  test('fails at once for a user who may not read', async () => {
    const config = loadConfig({ kubeconfig: await plane.kubeconfigForUser({ name: 'visitor' }) });
    await expect(planOf(build(), { config })).rejects.toThrow(/Cannot read .*"visitor" cannot list/);
  });

  test('cannot store anything, even past the code that makes writes dry runs', async () => {
    const client = dryRunClient(loadConfig({ kubeconfig: plane.kubeconfig }));
    const path = `/api/v1/namespaces/${namespace}/configmaps/config`;
    for (const request of [{ method: 'PUT' }, { method: 'DELETE', query: { dryRun: 'All' } }])
      await expect(client.request({ path, ...request } as any)).rejects.toThrow('A plan may not send');
    await client.close();
  });
});

test.each([
  ['Deployment', { replicas: 0 }, undefined],
  ['Deployment', { paused: true }, 'later'],
  ['StatefulSet', { updateStrategy: { type: 'OnDelete' } }, 'later'],
  ['DaemonSet', {}, 'yes'],
  ['ReplicaSet', {}, undefined],
])('a new template in a %s with %j restarts: %s', (kind, spec, certainty) => {
  const workload = (image: string): any => ({
    apiVersion: 'apps/v1',
    kind,
    spec: { ...spec, template: { spec: { image } } },
  });
  expect(restartOf(workload('a'), workload('b'))?.certainty).toBe(certainty);
  expect(restartOf(workload('a'), workload('a'))).toBeUndefined();
});

test('the command exits 0 for no change, 1 for some and 2 for a failure', async () => {
  await plane.installCrds(...(await eckCrds('3.5.0')));
  const running = await startOperator(plane, operator);
  const namespace = await plane.namespace();
  const kubectl = (...args: string[]) => plane.kubectl(['-n', namespace, ...args]);
  await kubectl('apply', '-f', 'dist/samples/redis.k8s.yaml', '-f', 'dist/samples/elasticsearch.k8s.yaml');
  const reasons = () => kubectl('get', 'redis,mycustomresource1', '-o', 'jsonpath={..conditions[*].reason}');
  await expect.poll(reasons).toBe('Progressing Progressing');
  await running.stop();

  const run = (...args: string[]) =>
    opkit(['plan', '--kubeconfig', plane.kubeconfig, '-n', namespace, ...args]);
  expect(await run()).toMatchObject({
    code: 0,
    stdout: '0 of 2 resources affected: 0 to create, 0 to update, 0 to delete, 0 to restart.\n',
  });

  await kubectl('patch', 'redis/cache', '--type=merge', '-p', '{"spec":{"tag":"8.0.0"}}');
  await kubectl(
    'patch',
    'mycustomresource1/search',
    '--type=merge',
    '-p',
    '{"spec":{"elastic_configuration":{"cpu":3}}}',
  );
  const since = (await plane.auditLog()).length;
  const { code, stdout } = await run();
  expect(await realWrites(since)).toEqual([]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^\+ +image: \S*redis:8.0.0$/m);
  expect(stdout.replaceAll(namespace, 'ns').split('\n\n').at(-1)).toBe(`Would restart:
  StatefulSet ns/cache-redis: its Pod template changes
May restart:
  Elasticsearch ns/search: its Pod settings change, and its own operator decides
2 of 2 resources affected: 0 to create, 2 to update, 0 to delete, 1 to restart.
`);
  expect(await run('--controllers', 'nope')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('use any of'),
  });
}, 400_000);
