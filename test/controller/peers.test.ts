// What the tools make of several controllers for one kind.
import { Testing } from 'cdk8s';
import { ConfigMap, defineController, defineOperator, Service } from 'cdk8s-operator-kit';
import { Manifest, OperatorChart } from 'cdk8s-operator-kit/constructs';
import { runPass } from 'cdk8s-operator-kit/testing';
import { expect, test } from 'vitest';
import { renderChildren } from '../../cli/preview/render.js';
import { operator as replicator } from '../../examples/replicator/operator.js';
import { readManifests } from '../../src/apply/index.js';
import { compareControllers } from '../../src/check/controllers.js';
import { Site } from '../runtime/fixtures.js';

const renders = (kind: any, props: object = {}) =>
  defineController(Site, {
    owns: [kind],
    render: (scope) => void new Manifest(scope, 'it', kind, { metadata: { name: 'web' } }),
    ...props,
  });
const operatorWith = (props: object) =>
  defineOperator({
    name: 'sites',
    controllers: [renders(Service, { name: 'network', writesStatus: false, ...props }), renders(ConfigMap)],
  });
const synth = (props: object, chart: object = {}) =>
  Testing.synth(
    new OperatorChart(Testing.app(), 'operator', {
      operator: operatorWith(props),
      image: 'test:1',
      ...chart,
    }),
  );

test('the ring lists the kind once, with the children of both', () => {
  const ring = synth({}, { sharding: true, replicas: 2 }).find(({ kind }) => kind === 'ControllerRing');
  expect(ring.spec.resources).toMatchObject([
    { resource: 'sites', controlledResources: [{ resource: 'configmaps' }, { resource: 'services' }] },
  ]);
});

test('opkit check tells when the second drops finalize', () => {
  expect(compareControllers(synth({ finalize() {} }), synth({}))).toMatchObject([
    { message: expect.stringContaining('its controller network is gone or no longer has "finalize"') },
  ]);
});

test.each([
  [{}, ['Service', 'ConfigMap'], []],
  [
    { only: 'public=true' },
    ['ConfigMap'],
    [expect.stringContaining('outside the "only" of controller network')],
  ],
])(
  'opkit render gives the children of each that selects the resource: %j',
  async (props, kinds, expected) => {
    const entries = await readManifests([
      { apiVersion: Site.apiVersion, kind: 'Site', metadata: { name: 'web' }, spec: {} },
    ] as any);
    const warnings: string[] = [];
    const options = {
      namespace: 'team',
      showSecrets: false,
      warn: (message: string) => void warnings.push(message),
    };
    const children = await renderChildren(operatorWith(props), entries, options);
    expect([children.map(({ kind }) => kind), warnings]).toEqual([kinds, expected]);
  },
);

test('runPass runs a controller for Secrets, and finalizes one that has left only', async () => {
  const controller = replicator.controllers[0]!;
  const secret = (to: string | null): any => ({
    metadata: { name: 'tls', annotations: { 'replicator.example.com/to': to } },
    stringData: { key: 'value' },
  });
  const annotations = { 'replicator.example.com/accept-from': 'default' };
  const given = [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', annotations } }];
  const copied = await runPass(controller, { resource: secret('shop'), given });
  expect(copied.writes).toEqual(['add finalizer to Secret default/tls', 'create Secret shop/tls']);
  const left = await runPass(controller, { resource: secret(null), after: copied });
  expect(left.writes).toEqual(['delete Secret shop/tls', 'remove finalizer from Secret default/tls']);
});
