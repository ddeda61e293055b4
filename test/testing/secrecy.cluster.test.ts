import { ConfigMap, defineController, defineKind, Deployment, schema, Secret, z } from 'cdk8s-operator-kit';
import { checkController } from 'cdk8s-operator-kit/testing';
import { expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { usePlane } from '../support/plane.js';
import { add, operatorOf, workloadSpec } from './gadget.js';

vi.setConfig({ testTimeout: 600_000 });
const plane = usePlane();

const Vault = defineKind({
  group: 'test.opkit.dev',
  version: 'v1',
  kind: 'Vault',
  spec: z.object({
    user: z.string(),
    file: schema.sensitive(z.string()),
    headers: z.record(z.string(), schema.sensitive(z.string())),
    hooks: z.array(z.object({ url: schema.sensitive(z.string()) })),
  }),
  status: z.object({ note: z.string().optional() }),
});
const spec = {
  user: 'alice1234',
  file: 'user: alice1234\npassword: opensesame\n',
  headers: { key: 'two "words"' },
  hooks: [{ url: 'https://example.com/t0ps3cret' }],
};

function check(leak: (scope: any, given: any, pass: any) => unknown) {
  const controller = defineController(Vault, {
    owns: [ConfigMap, Secret, Deployment],
    render(scope, self, _, pass): any {
      add(scope, Secret, 'v', { stringData: { all: JSON.stringify(self.spec) } });
      return leak(scope, self.spec, pass);
    },
  });
  const resource = { apiVersion: Vault.apiVersion, kind: 'Vault', metadata: { name: 'v' }, spec };
  return checkController(plane, { operator: operatorOf(controller), resource, patienceMs: 1000 });
}

test('a controller that writes sensitive fields only to a Secret passes', async () => {
  const { sensitive } = await check((_, { user }) => ({ note: user }));
  expect(sensitive).toEqual(['spec.file', 'spec.headers.key', 'spec.hooks.0.url']);
});

const inConfigMap = (body: (given: any) => object) => (scope: any, given: any) =>
  add(scope, ConfigMap, 'v', body(given));

test.each<[string, string, Parameters<typeof check>[0]]>([
  [
    'spec.file',
    'configmaps/v, at data.a',
    inConfigMap(({ file }) => ({ data: { a: JSON.stringify(parse(file)) } })),
  ],
  [
    'spec.file',
    'configmaps/v, at binaryData.a',
    inConfigMap(({ file }) => ({ binaryData: { a: btoa(file) } })),
  ],
  [
    'spec.headers.key',
    'deployments/v, at spec.template.spec.containers.0.args.0',
    (scope, { headers }) => {
      const containers = [{ name: 'main', image: 'g:1', args: [JSON.stringify(headers)] }];
      add(scope, Deployment, 'v', { spec: workloadSpec({ containers }) });
    },
  ],
  ['spec.hooks.0.url', 'at status.note', (_, { hooks }) => ({ note: new URL(hooks[0].url).pathname })],
  ['spec.hooks.0.url', 'the log', (_, { hooks }, pass) => pass.log.info(hooks[0], 'Calling')],
  ['spec.hooks.0.url', 'an Event', (_, { hooks }, pass) => pass.event('Normal', 'Called', hooks[0].url)],
])('%s is found in %s', async (field, place, leak) => {
  const { message } = await check(leak).catch((error) => error);
  expect(message).toContain('fails the check of secrecy');
  expect(message).toContain(`${field} is sensitive`);
  expect(message).toContain(place);
  expect(message).not.toMatch(/opensesame|t0ps3cret/);
});
