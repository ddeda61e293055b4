import { Testing } from 'cdk8s';
import { ConfigMap, defineController, defineOperator, Deployment, Service } from 'cdk8s-operator-kit';
import { childName, OperatorChart } from 'cdk8s-operator-kit/constructs';
import * as kplus from 'cdk8s-plus-28';
import { expect, test } from 'vitest';
import { createApi } from '../../../cli/scaffold/create.js';
import { newProject, quiet, useSource } from '../../cli/support.js';
import { installOperator, markReady, startOperator, writesOf } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { Site, workspace } from '../fixtures.js';

const plane = usePlane({ audit: true, controllerManager: false });

const controller = defineController(Site, {
  owns: [ConfigMap, Deployment, Service],
  render(scope, { spec }) {
    const config = new kplus.ConfigMap(scope, 'config', { data: { text: spec.text } });
    const container = {
      image: spec.image,
      portNumber: spec.port,
      envFrom: [kplus.Env.fromConfigMap(config)],
    };
    new kplus.Deployment(scope, 'web', { containers: [container] }).exposeViaService();
  },
});
const operator = defineOperator({ name: 'plus', controllers: [controller] });

test('cdk8s-plus constructs, with their made-up names and many false fields, are written once', async () => {
  const account = await installOperator(plane, operator);
  const { create, settles, patch, get } = await workspace(plane);
  const first = await startOperator(plane, operator, account);
  for (const name of ['a', 'b']) await create(Site, name, { spec: {} });
  for (const name of ['a', 'b']) await settles(Site, name, 'Progressing');
  await first.stop();
  await (await startOperator(plane, operator, account)).settled();
  expect(await writesOf(plane, account)).toHaveLength(2 * 4);

  await patch(Site, 'a', { spec: { text: 'new' } });
  await settles(Site, 'a', 'Progressing');
  // Users' clusters hold these names, so the construct path that they come from may never change.
  const { items } = await get(Deployment, '');
  expect(items.map(({ metadata }: any) => `${metadata.name} ${metadata.generation}`)).toMatchInlineSnapshot(`
    [
      "site-a-web-c8a8d818 2",
      "site-b-web-c817d8c1 1",
    ]
  `);
});

/** Has the API server check the Pod of `deployment`, in a namespace with the restricted profile. */
async function admitPod({ spec: { template } }: any) {
  const namespace = await plane.namespace();
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await plane.request('PATCH', `/api/v1/namespaces/${namespace}`, { metadata: { labels } });
  const account = { metadata: { name: 'pod' } };
  await plane.request('POST', `/api/v1/namespaces/${namespace}/serviceaccounts`, account);
  const spec = { ...template.spec, serviceAccountName: 'pod' };
  const pod = { metadata: { ...template.metadata, name: 'pod' }, spec };
  return plane.request<any>('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, pod);
}

test("the operator's Pod, with containers added by cdk8s-plus, meets the restricted profile", async () => {
  const chart = new OperatorChart(Testing.app(), 'operator', { operator, image: 'a:1' });
  chart.deployment.addInitContainer({ image: 'first:1' });
  chart.deployment.addContainer({ image: 'proxy:1' }).mount('/a', kplus.Volume.fromEmptyDir(chart, 'a', 'a'));
  const { spec } = await admitPod(Testing.synth(chart).find(({ kind }) => kind === 'Deployment'));
  expect([...spec.initContainers, ...spec.containers].map(({ image }) => image)).toEqual([
    'first:1',
    'a:1',
    'proxy:1',
  ]);
});

test.for(['Namespaced', 'Cluster'])('a generated %s kind runs a resource of any name', async (scope) => {
  quiet();
  const root = await newProject();
  createApi(root, { group: 'apps', version: 'v1', kind: `${scope}Site`, scope, controller: true });
  useSource(root);
  const { operator } = await import(`${root}/operators/operator.ts`);
  const running = await startOperator(plane, operator, await installOperator(plane, operator));
  const { namespace, create, settles, get, patch } = await workspace(plane);
  const [kind] = operator.kinds;
  expect(kind.crd().spec.scope).toBe(scope);

  const long = 'a'.repeat(252);
  const names = [
    'www.example.com',
    'www-example-com',
    childName('www.example.com'),
    '2048',
    `${long}1`,
    `${long}2`,
  ];
  const spec = { image: 'web:1', ...(scope === 'Cluster' && { namespace }) };
  for (const name of names) await create(kind, name, { spec });
  for (const name of names) await settles(kind, name, 'Progressing');
  await markReady(plane, namespace);

  const { items } = await get(Deployment, '');
  expect(items).toHaveLength(names.length);
  for (const name of names) {
    const { status } = await settles(kind, name);
    const service = await get(Service, status.endpoint.split('.')[0]);
    const selected = items.filter((each: any) =>
      Object.entries(service.spec.selector).every(
        ([key, value]) => each.spec.template.metadata.labels[key] === value,
      ),
    );
    expect(selected).toMatchObject([{ metadata: { ownerReferences: [{ name }] } }]);
  }
  for (const deployment of items) await admitPod(deployment);

  if (scope === 'Cluster') {
    const other = await workspace(plane);
    await patch(kind, '2048', { spec: { namespace: other.namespace } });
    await expect.poll(() => other.get(Deployment, childName('2048'))).toBeDefined();
    await expect.poll(() => get(Deployment, childName('2048'))).toBeUndefined();
  }
  await running.stop();
});
