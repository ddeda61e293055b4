import { App as CdkApp, Chart } from 'cdk8s';
import { ConfigMap, defineController } from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { runPass } from 'cdk8s-operator-kit/testing';
import { expect, test } from 'vitest';
import { App } from '../../scripted.js';

const resource = { metadata: { name: 'web' }, spec: {} };
const add = (scope: any, metadata: object = {}) =>
  new Manifest(scope, 'map', ConfigMap, { metadata: { name: 'web', ...metadata } });

test.each<[string, (scope: any) => any]>([
  ['a chart beside its scope', (scope) => void add(new Chart(scope.node.root, 'beside'))],
  ['the construct that it returns', (scope) => add(new Chart(scope, 'app'))],
  ['an App of its own that it returns', () => add(new Chart(new CdkApp(), 'app')).node.root],
])('render gives the objects of %s', async (_name, render) => {
  expect(await runPass(defineController(App, { owns: [ConfigMap], render }), { resource })).toMatchObject({
    state: 'ready',
    children: [{ metadata: { name: 'web', namespace: 'default' } }],
  });
});

test('a child that is rendered with its own stored annotations comes to rest', async () => {
  const controller = defineController(App, {
    owns: [ConfigMap],
    render: (scope, _self, _uses, pass) =>
      add(scope, { annotations: { ...pass.child(ConfigMap, 'web')?.metadata.annotations, a: 'b' } }),
  });
  const after = await runPass(controller, { resource });
  expect((await runPass(controller, { resource, after })).writes).toEqual([]);
});
