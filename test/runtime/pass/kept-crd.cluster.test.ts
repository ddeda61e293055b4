// A port of a Go operator keeps its CRD: as it is, or shipped by the chart.
import { Testing } from 'cdk8s';
import { expect, test } from 'vitest';
import { Manifest, OperatorChart } from '../../../constructs/index.js';
import {
  ConfigMap,
  defineController,
  defineOperator,
  externalKind,
  kindFromCrd,
  waiting,
  type Kind,
} from '../../../src/index.js';
import { checkController } from '../../../testing/index.js';
import { workspace } from '../fixtures.js';
import { installOperator, settles, startOperator, writesOf } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { crdWith, object, text } from '../../kind/foreign-crd.js';

const plane = usePlane({ audit: true, crowd: false });
const spec = object({ mode: text });
const conditions = { type: 'array', items: object({ type: text, status: text, reason: text }) };
const rootWith = (status: object) => object({ spec, status: object({ phase: text, ...status }) });

function operatorFor(kind: Kind<any>) {
  const controller = defineController(kind, {
    writesStatus: true,
    owns: [ConfigMap],
    render(chart, { metadata, spec }: any) {
      if (spec.mode === 'wait') return waiting('Told', 'It was told to', { phase: 'Waiting' } as never);
      new Manifest(chart, 'map', ConfigMap, { metadata: { name: metadata.name } });
      return { phase: 'Up' } as never;
    },
  });
  return defineOperator({ name: kind.plural, controllers: [controller] });
}

test.each([
  ['Bare', 'no conditions', rootWith({}), { status: {} }],
  ['Brief', 'conditions with fewer fields', rootWith({ conditions }), { status: {} }],
  [
    'Inline',
    'no status subresource',
    rootWith({ conditions, observedGeneration: { type: 'integer' } }),
    undefined,
  ],
])('%s, a CRD with %s, gets its status and no write after a restart', async (name, _, root, subresources) => {
  const crd = crdWith(root, subresources, name);
  await plane.installCrds(crd);
  await expect
    .poll(async () => JSON.stringify(await plane.request('GET', '/openapi/v3/apis/kept.example.com/v1')))
    .toContain(crd.spec.names.plural);
  const kind = externalKind({ group: crd.spec.group, version: 'v1', ...crd.spec.names });
  const operator = operatorFor(kind);
  const account = await installOperator(plane, operator);
  const { namespace, create, get } = await workspace(plane);
  await create(kind, 'up', { spec: {} });
  await create(kind, 'waiting', { spec: { mode: 'wait' } });

  const first = await startOperator(plane, operator, account);
  const phases = () =>
    Promise.all(['up', 'waiting'].map(async (each) => (await get(kind, each)).status?.phase));
  await expect.poll(phases).toEqual(['Up', 'Waiting']);
  await first.settled();
  await first.stop();
  const before = await writesOf(plane, account, namespace);
  const second = await startOperator(plane, operator, account);
  await second.settled();
  await second.stop();
  expect(await writesOf(plane, account, namespace)).toEqual(before);

  if (name === 'Brief') return;
  const resource = (mode: string) => ({
    apiVersion: kind.apiVersion,
    kind: name,
    metadata: { name: 'a' },
    spec: { mode },
  });
  await checkController(plane, { operator, resource: resource('up') });
  await expect(
    checkController(plane, { operator, resource: resource('wait'), patienceMs: 1000 }),
  ).rejects.toThrow('It is not ready, for Told');
});

test('the chart takes a CRD over, and its stored resources gain conditions and lose nothing', async () => {
  const crd = crdWith(rootWith({}), undefined, 'Shipped');
  await plane.installCrds(crd);
  const kind = kindFromCrd(crd, 'v1');
  const { namespace, create } = await workspace(plane);
  await create(kind, 'old', { spec: { mode: 'a' }, status: { phase: 'Old' } });

  const operator = operatorFor(kind);
  const objects = Testing.synth(new OperatorChart(Testing.app(), 'a', { operator, image: 'a:1' }));
  const input = objects.filter((each) => each.kind === 'CustomResourceDefinition');
  await plane.kubectl(['apply', '-f', '-'], { input });
  const path = `/apis/${kind.apiVersion}/namespaces/${namespace}/shippeds/old`;
  await expect
    .poll(async () => (await plane.request<any>('GET', `${path}/status`)).status)
    .toEqual({ phase: 'Old' });

  const running = await startOperator(plane, operator, await installOperator(plane, operator));
  try {
    expect(await settles(plane, path)).toMatchObject({
      spec: { mode: 'a' },
      status: { phase: 'Up', observedGeneration: 1 },
    });
  } finally {
    await running.stop();
  }
});
