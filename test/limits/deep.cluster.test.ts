import { ConfigMap, defineController, defineKind, defineOperator, schema, z } from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';
import { open } from '../client/fixtures.js';
import { group, workspace } from '../runtime/fixtures.js';
import { installOperator, startOperator } from '../support/operator.js';
import { usePlane } from '../support/plane.js';

const plane = usePlane({ controllerManager: false });
const Nest = defineKind({ group, version: 'v1', kind: 'Nest', spec: z.object({ free: schema.freeForm() }) });
const operator = defineOperator({
  name: 'nests',
  controllers: [
    defineController(Nest, {
      owns: [ConfigMap],
      render(scope, { metadata: { name }, spec }) {
        new Manifest(scope, 'map', ConfigMap, {
          metadata: { name },
          data: { free: JSON.stringify(spec.free) },
        });
      },
    }),
  ],
});

test('a resource nested 9,000 deep is refused, in a list and in a watch, and the others go on', async () => {
  const account = await installOperator(plane, operator);
  const { create, settles, path, patch } = await workspace(plane);
  const client = open({ kubeconfig: plane.kubeconfig });
  function createDeep(name: string) {
    const nest = { apiVersion: Nest.apiVersion, kind: 'Nest', metadata: { name }, spec: { free: { a: 0 } } };
    const body = JSON.stringify(nest).replace(':0}', `:${'['.repeat(9000)}${']'.repeat(9000)}}`);
    return client.request({ method: 'POST', path: path(Nest), body });
  }
  await createDeep('listed');
  const { logs } = await startOperator(plane, operator, account);
  await createDeep('watched');
  await create(Nest, 'plain', { spec: { free: { a: [1] } } });
  await settles(Nest, 'plain');
  for (const name of ['listed', 'watched']) {
    const { status } = await settles(Nest, name, 'InvalidSpec');
    expect(JSON.stringify(status)).toContain('nested over 256 levels');
  }
  await create(Nest, 'numbered', { spec: { free: { a: Array(2001).fill({ 1000: 1 }) } } });
  expect(JSON.stringify((await settles(Nest, 'numbered', 'InvalidSpec')).status)).toContain(
    'more than 2000 maps',
  );
  await patch(Nest, 'listed', { spec: { free: { a: 1 } } });
  await settles(Nest, 'listed');
  expect(JSON.stringify(logs)).not.toContain('call stack');
});
