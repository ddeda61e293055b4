import {
  defineController,
  defineKind,
  defineOperator,
  Pod,
  ready,
  schema,
  Secret,
  z,
} from 'cdk8s-operator-kit';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';
import { olmBundle } from '../../../cli/olm/bundle.js';
import { synthesized } from '../project.js';
import { startOperator, until } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { store, writerAs, writerIn } from '../../runtime/webhooks/writers.js';
import { installLikeOlm } from './install.js';

const plane = usePlane({ controllerManager: false, crowd: false });

const App = defineKind({
  group: 'example.com',
  version: 'v1',
  kind: 'App',
  spec: z.object({
    image: schema.image().optional(),
    token: schema.secretKeyRef({ key: 'token' }).optional(),
    replicas: schema.requires(z.int(), 'create', Pod).default(1),
  }),
  status: z.object({ replicas: z.int().optional() }),
  scale: { spec: 'spec.replicas', status: 'status.replicas' },
});
const controller = defineController(App, { reconcile: () => ready(), finalize: () => undefined });
const operator = defineOperator({ name: 'apps', controllers: [controller] });

test('under OLM, an operator with no webhook of its own lends nobody its rights', async () => {
  const [home, ns] = [await plane.namespace(), await plane.namespace()];
  const project = synthesized(
    operator,
    (app) => void new OperatorChart(app, 'operator', { operator, image: 'a:1' }),
  );
  const { account, args } = await installLikeOlm(plane, olmBundle(project), home, [ns]);
  const writer = await writerIn(plane, ns, ['apps-app-editor-role']);
  const spec = { image: 'mine', token: { name: 'db' } };
  await until(async () => (await writer.create(App, spec)).includes('failed calling webhook "authorize.'));

  await startOperator(plane, operator, account, { args });
  await expect
    .poll(() => writer.create(App, spec))
    .toMatch(/spec.image needs create pods .* spec.token needs get secrets "db"/);
  expect(await writer.create(App, {})).toBe('');

  await store(plane, App, ns, 'a', spec);
  const stored = () => plane.request<any>('GET', `/apis/example.com/v1/namespaces/${ns}/apps/a`);
  await expect
    .poll(stored)
    .toMatchObject({ metadata: { finalizers: [expect.any(String)] }, status: { observedGeneration: 1 } });
  const own = writerAs(await plane.kubeconfigFor(account), ns).client;
  const edited = await own.resource(App, ns).patch('a', { merge: { spec: { image: 'own' } } });
  expect(edited.spec.image).toBe('own');
  const scale = () => writer.update(App, 'a', (object) => (object.spec.replicas = 2), '/scale');
  await expect.poll(scale).toContain('spec.replicas needs create pods');

  await writer.grant([
    ['create', Pod],
    ['get', Secret, 'db'],
  ]);
  expect([await writer.create(App, spec), await scale()]).toEqual(['', '']);
});
