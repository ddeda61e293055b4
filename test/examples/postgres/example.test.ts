// The example with no cluster and no database.
import { Testing } from 'cdk8s';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { runPass } from 'cdk8s-operator-kit/testing';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { operator } from '../../../examples/postgres/operator.js';
import { roleName } from '../../../examples/postgres/roles.js';
import { serverController } from '../../../examples/postgres/server.js';
import { userController } from '../../../examples/postgres/user.js';

const spec = { image: 'shop:1', migrate: ['migrate', 'up'], user: 'shop', host: 'db', database: 'shop' };
const resource = { metadata: { name: 'shop' }, spec };
const login = [
  {
    apiVersion: 'postgres.example.com/v1',
    kind: 'DatabaseUser',
    metadata: { name: 'shop' },
    status: { secret: 'shop' },
  },
  {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'shop' },
    stringData: { username: 'u', password: 'p' },
  },
];
const migration = (type: string) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'shop-migrate' },
  status: { conditions: [{ type, status: 'True', reason: type }] },
});
const images = ({ children }) =>
  children.map(({ kind, spec }) => `${kind} ${spec.template.spec.containers[0].image}`);

test('a server waits for its user, and then for the migration of each image', async () => {
  expect(await runPass(serverController, { resource })).toMatchObject({
    reason: 'UserMissing',
    children: [],
  });

  const first = await runPass(serverController, { resource, given: login });
  expect(images(first)).toEqual(['Job shop:1']);
  expect(first).toMatchSnapshot();
  const running = await runPass(serverController, {
    resource,
    children: [migration('Complete')],
    after: first,
  });
  expect(images(running)).toEqual(['Deployment shop:1', 'Job shop:1']);

  const upgrade = { ...resource, spec: { ...spec, image: 'shop:2' } };
  const after = await runPass(serverController, { resource: upgrade, after: running });
  const failed = await runPass(serverController, {
    resource: upgrade,
    children: [migration('Failed')],
    after,
  });
  expect([failed.reason, images(failed)]).toEqual(['StepFailed', ['Deployment shop:1', 'Job shop:2']]);
  const done = await runPass(serverController, {
    resource: upgrade,
    children: [migration('Complete')],
    after,
  });
  expect(images(done)).toEqual(['Deployment shop:2', 'Job shop:2']);
});

test("a user's role gets the password that is in its Secret", async () => {
  const ensure = vi.fn(async () => 'created');
  const options = {
    resource: { metadata: { name: 'shop' } },
    connections: { roles: { ensure } },
    showSecrets: true,
  };
  const { children, status } = await runPass(userController, options);
  const { username, password } = children[0].stringData as any;
  expect(ensure.mock.calls).toEqual([['default.shop', { connectionLimit: 10, password }]]);
  expect([username, status?.role]).toEqual(['default.shop', 'default.shop']);
});

test('no two resources have one role, and none is longer than PostgreSQL keeps', () => {
  const long = 'a'.repeat(58);
  const namespace = fc.stringMatching(/^a[a-]{0,3}$/).chain((end) => fc.constantFrom(end, long + end));
  const name = fc.stringMatching(/^a[a.-]{0,3}$/).chain((end) => fc.constantFrom(end, long + end));
  const keys = fc.uniqueArray(fc.record({ namespace, name }), {
    minLength: 50,
    selector: (key) => JSON.stringify(key),
  });
  const property = fc.property(keys, (all) => {
    const roles = all.map(roleName);
    return new Set(roles).size === all.length && roles.every((role) => role.length <= 63);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

const chartWith = (settings) =>
  new OperatorChart(Testing.app(), 'operator', { operator, image: 'test:1', settings });

test('a setting stays text in the chart', () => {
  const deployment = Testing.synth(chartWith({ 'cluster-name': '$(HOME)' })).find(
    ({ kind }) => kind === 'Deployment',
  );
  expect(deployment.spec.template.spec.containers[0].env).toContainEqual({
    name: 'CLUSTER_NAME',
    value: '$$(HOME)',
  });
});

test.each([
  [{ 'postgres-ulr': 'postgres://db' }, 'is no flag of the operator; there are postgres-url, cluster-name'],
  [{ 'postgres-url': 'mysql://db' }, 'is refused'],
  [{ 'postgres-url': 'postgres://me:hunter2@db' }, 'holds a password'],
  [{ 'postgres-url': 'postgres://me@db?password=hunter2' }, 'holds a password'],
])('the chart refuses %j', (settings, message) => expect(() => chartWith(settings)).toThrow(message));
