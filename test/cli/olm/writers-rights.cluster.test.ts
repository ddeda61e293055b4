import {
  defineController,
  defineKind,
  defineOperator,
  Pod,
  ready,
  schema,
  Secret,
  waiting,
  z,
} from 'cdk8s-operator-kit';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';
import { olmBundle } from '../../../cli/olm/bundle.js';
import { synthesized } from '../project.js';
import { settles, startOperator, until } from '../../support/operator.js';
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
const seen = new Set<string>();
const controller = defineController(App, {
  reconcile: ({ metadata }) => (
    seen.add(metadata.name),
    metadata.labels?.wait ? waiting(metadata.labels.wait) : ready()
  ),
  status: ({ metadata }) => (seen.add(metadata.name), {}),
});
const operator = defineOperator({ name: 'apps', controllers: [controller] });
const configuration =
  '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/apps-writer-rights';

test('under OLM, the operator lends nobody its rights, and a rightful writer does without it', async () => {
  const [home, ns, unwatched] = [await plane.namespace(), await plane.namespace(), await plane.namespace()];
  const project = synthesized(
    operator,
    (app) => void new OperatorChart(app, 'operator', { operator, image: 'a:1' }),
  );
  const { account, args } = await installLikeOlm(plane, olmBundle(project), home, [ns]);
  const roles = ['apps-app-editor-role'];
  const [writer, elsewhere] = [await writerIn(plane, ns, roles), await writerIn(plane, unwatched, roles)];
  const holder = await writerIn(plane, ns, roles, [
    ['create', Pod],
    ['get', Secret, 'db'],
  ]);
  const spec = { image: 'mine', token: { name: 'db' } };
  const path = (name: string) => `/apis/example.com/v1/namespaces/${ns}/apps/${name}`;

  // Before its first start nothing can check a writer, so what demands a right waits for someone who holds it.
  const apps = writer.client.resource(App, ns);
  await apps.create({ metadata: { name: 'early', annotations: { 'opkit.dev/approved': 'true' } }, spec });
  await apps.create({ metadata: { name: 'plain' }, spec: {} });
  let running = await startOperator(plane, operator, account, { args });
  await store(plane, App, ns, 'later', spec);
  for (const name of ['plain', 'later']) await settles(plane, path(name));
  await settles(plane, path('early'), 'WriterUnchecked');
  await apps.patch('early', { merge: { spec: { token: null } } as any });
  const { status } = await settles(plane, path('early'), 'WriterUnchecked');
  expect([...seen].sort()).toEqual(['later', 'plain']);
  const approval = {
    metadata: { annotations: { 'opkit.dev/approved': status.conditions[0].message.split('=').at(-1) } },
  };
  await expect(apps.patch('early', { merge: approval })).rejects.toThrow('spec.image needs create pods');
  await holder.client.resource(App, ns).patch('early', { merge: approval });
  await settles(plane, path('early'));

  // An author's reason is not the runtime's verdict, however it is spelled.
  const plain = holder.client.resource(App, ns);
  await plain.patch('plain', { merge: { metadata: { labels: { wait: 'WriterUnchecked' } } } });
  await settles(plane, path('plain'), 'WriterUnchecked');
  await plain.patch('plain', { merge: { metadata: { labels: null }, spec: { image: 'mine' } } as any });
  await settles(plane, path('plain'));

  expect(await writer.create(App, spec)).toMatch(
    /spec.image needs create pods .* spec.token needs get secrets "db"/,
  );
  expect(await elsewhere.create(App, spec)).toContain('spec.image needs create pods');
  const scale = (as: typeof writer) =>
    as.update(App, 'later', (object) => (object.spec.replicas = 2), '/scale');
  expect(await scale(writer)).toContain('spec.replicas needs create pods');
  const own = writerAs(await plane.kubeconfigFor(account), ns).client;
  await own.resource(App, ns).patch('later', { merge: { spec: { image: 'own' } } });
  await expect(own.request({ path: configuration.replace('apps-writer', 'other') })).rejects.toThrow(
    'forbidden',
  );

  await running.stop();
  expect([await holder.create(App, spec), await scale(holder), await writer.create(App, {})]).toEqual([
    '',
    '',
    '',
  ]);
  await holder.client.resource(App, ns).scale('later', 3);
  expect(await writer.update(App, 'later', ({ spec }) => (spec.replicas = 1), '/scale')).toBe('');
  expect(await scale(writer)).toContain('"scale.spec.replicas.needs-create-pods.');
  expect(await writer.create(App, spec)).toMatch(/failed calling webhook "spec.(image|token).needs-/);

  // It goes with the CRD, a restart leaves it as it is, and a running operator puts it back.
  const { metadata } = await plane.request<any>('GET', configuration);
  expect(metadata.ownerReferences).toMatchObject([
    { kind: 'CustomResourceDefinition', name: 'apps.example.com' },
  ]);
  running = await startOperator(plane, operator, account, { args });
  expect(JSON.stringify(running.logs)).not.toContain('Applied ValidatingWebhookConfiguration');
  await plane.request('DELETE', configuration);
  await until(() => plane.request('GET', configuration));
});
