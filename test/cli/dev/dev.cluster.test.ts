import { existsSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../../../src/client/client.js';
import { ConfigMap, Deployment, externalKind } from '../../../src/index.js';
import { newProject, quiet, useSource, write } from '../support.js';
import { usePlane } from '../../support/plane.js';
import { Gadget, gadget, workloadSpec } from '../../testing/gadget.js';
import { writerIn } from '../../runtime/webhooks/writers.js';
import { opkit, startOpkit } from '../preview/support.js';

const plane = usePlane({ audit: true, controllerManager: false });
const slow = { timeout: 150_000 };

const source = (greeting: string, { webhook = true, owns = 'kit.ConfigMap' } = {}) => `
import { ApiObject } from 'cdk8s';
import * as kit from 'cdk8s-operator-kit';
const Gadget = kit.defineKind({
  group: 'test.opkit.dev', version: 'v1', kind: 'Gadget', spec: kit.z.object({ text: kit.z.string().default('you'), image: kit.schema.image().optional() }),
});
const controller = kit.defineController(Gadget, {
  owns: [${owns}],
  render(scope, { metadata: { name }, spec }) {
    const data = { text: '${greeting} ' + spec.text };
    new ApiObject(scope, 'map', { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });
    if (${owns.includes('Deployment')})
      new ApiObject(scope, 'web', { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec: ${JSON.stringify(workloadSpec())} });
  },
});
const webhook = kit.defineWebhook(Gadget, { default: ({ spec }) => void (spec.text = spec.text.toUpperCase()) });
export const operator = kit.defineOperator({ name: 'demo', controllers: [controller], webhooks: [${webhook ? 'webhook' : ''}] });
`;

async function project() {
  quiet();
  const root = await newProject();
  useSource(root);
  write(root, { 'operators/operator.ts': source('hello'), 'gadget.json': JSON.stringify(gadget) });
  return root;
}

test('it runs a project on a control plane of its own, and follows what is saved', async () => {
  const root = await project();
  const foreign = { ...Gadget.crd(), metadata: { name: 'gadgets.other.opkit.dev' } };
  foreign.spec = { ...foreign.spec, group: 'other.opkit.dev' };
  write(root, { 'imports/crds/other.json': JSON.stringify(foreign) });
  const since = (await plane.auditLog()).length;
  const env = { KUBECONFIG: plane.kubeconfig };
  const { child, output, ended } = startOpkit(['dev', '-f', 'gadget.json'], { cwd: root, env });
  await expect.poll(() => output.stderr, slow).toContain('gadget.test.opkit.dev/g created');
  const [, kubeconfig] = /^export KUBECONFIG=(.+)\n$/.exec(output.stdout)!;
  const client = connect({ kubeconfig });
  const gadgets = client.resource(Gadget);
  const text = async () => (await client.resource(ConfigMap).find('g'))?.data?.text;
  await expect.poll(text).toBe('hello YOU');
  expect(
    await client
      .resource(externalKind({ ...foreign.spec.names, group: 'other.opkit.dev', version: 'v1' }))
      .list(),
  ).toEqual([]);

  // A file that does not compile leaves the last build running.
  write(root, { 'operators/operator.ts': 'export const operator = ;' });
  await expect.poll(() => output.stderr, slow).toMatch(/Not reloaded: [^]*operator\.ts/);
  await gadgets.patch('g', { merge: { spec: { text: 'all' } } });
  await expect.poll(text).toBe('hello ALL');
  await expect
    .poll(() => output.stderr)
    .toMatch(
      /opkit dev: Gadget default\/g: spec\.text changed by \S+ -> apply ConfigMap g \(rendering changed: data\.text\); status -> ready \(\d+ ms\)\n/,
    );

  // This build needs a new right, and no longer serves the webhook. The edit above stays.
  write(root, {
    'operators/operator.ts': source('bye', { webhook: false, owns: 'kit.ConfigMap, kit.Deployment' }),
  });
  await expect.poll(text, slow).toBe('bye ALL');
  await gadgets.patch('g', { merge: { spec: { text: 'all' } } });
  await expect.poll(text).toBe('bye all');
  await expect.poll(async () => (await client.resource(Deployment).find('g'))?.status?.readyReplicas).toBe(1);
  await expect.poll(async () => (await gadgets.get('g')).status?.conditions?.[0]?.status).toBe('True');
  expect(output.stderr).not.toContain('keeps triggering itself');

  const withClock = source('bye', { webhook: false, owns: 'kit.ConfigMap, kit.Deployment' }).replace(
    "'Deployment', metadata: { name }",
    "'Deployment', metadata: { name, annotations: { at: String(Date.now()) } }",
  );
  write(root, { 'operators/operator.ts': withClock });
  await expect
    .poll(() => output.stderr, slow)
    .toMatch(/keeps triggering itself: .* metadata\.annotations\.at of Deployment g\./);
  await client.close();

  child.kill('SIGINT');
  expect((await ended).code).toBe(0);
  expect(existsSync(kubeconfig!)).toBe(false);
  expect(readdirSync(`${root}/dist`)).toEqual(['.gitkeep']);
  expect((await plane.auditLog()).slice(since)).toEqual([]);
}, 600_000);

test('with --context it runs there as the ServiceAccount, does not outlive the command, and keeps off a deployed operator', async () => {
  const root = await project();
  const context = connect({ kubeconfig: plane.kubeconfig }).context;
  const args = ['dev', '--kubeconfig', plane.kubeconfig, '--context', context];
  const { child, output, ended } = startOpkit([...args, '-f', 'gadget.json', '--', '--log-level=debug'], {
    cwd: root,
  });
  const path = '/api/v1/namespaces/default/configmaps/g';
  await expect.poll(() => plane.request('GET', path), slow).toMatchObject({ data: { text: 'hello you' } });
  expect(output.stderr).toContain('no webhook runs');
  const made = (await plane.auditLog()).find(
    ({ verb, resource, name }) => verb === 'patch' && resource === 'configmaps' && name === 'g',
  );
  expect(made?.user).toBe('system:serviceaccount:demo-system:demo-controller-manager');
  expect(
    await plane.kubectl([
      'get',
      'deployments,mutatingwebhookconfigurations',
      '-A',
      '-l=app!=crowd',
      '-o',
      'name',
    ]),
  ).toBe('');

  const editor = await writerIn(plane, 'default', [], [['create', Gadget]]);
  await expect.poll(() => editor.create(Gadget, { image: 'mine' })).toContain('spec.image.needs-create-pods');
  expect(await editor.create(Gadget, {})).toBe('');

  child.kill('SIGKILL');
  expect((await ended).stderr).toContain('"msg":"Stopped"');

  await plane.request('POST', '/apis/apps/v1/namespaces/demo-system/deployments', {
    metadata: { name: 'demo-controller-manager' },
    spec: workloadSpec(),
  });
  expect(await opkit(args, { cwd: root })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('scale deployment/demo-controller-manager --replicas=0'),
  });
}, 600_000);

test.each([
  [['--kubeconfig', 'config'], '--kubeconfig needs --context'],
  [['--context', ''], '--context is empty'],
])('it refuses %j', async (args, message) => {
  expect(await opkit(['dev', ...args])).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});
