import { checkController, markReady, startOperator, type CheckOptions } from 'cdk8s-operator-kit/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { DailyJob } from '../../examples/daily-job/kind.js';
import { operator as dailyJob } from '../../examples/daily-job/operator.js';
import { Cache } from '../../examples/failover/kind.js';
import { operator as failover } from '../../examples/failover/operator.js';
import { DatabaseUser, Server } from '../../examples/postgres/kinds.js';
import { operator as postgres } from '../../examples/postgres/operator.js';
import { operator as replicator } from '../../examples/replicator/operator.js';
import { Elasticsearch } from '../../operators/elasticsearch/eck.js';
import { operator } from '../../operators/operator.js';
import { Redis } from '../../operators/redis/kind.js';
import { readManifests } from '../../src/manifests/read.js';
import { playStatefulSets } from '../examples/failover-stand-ins.js';
import { fixture } from '../operators/elasticsearch/site.js';
import { eckCrds } from '../support/foreign-crds.js';
import { root } from '../support/operator.js';
import { usePlane } from '../support/plane.js';

// No Pod runs here, so there is no Redis to ask.
vi.mock('../../examples/failover/redis.js', () => import('../examples/failover-stand-ins.js'));
vi.setConfig({ testTimeout: 1_800_000 });
const plane = usePlane();
plane.beforeAll(async () => plane.installCrds(...(await eckCrds('3.5.0'))));

const sample = (name: string) => `${root}dist/samples/${name}.k8s.yaml`;

/** With one controller it has none of the others' rights to lean on. */
const only = (name: string) => ({
  ...operator,
  controllers: operator.controllers.filter((controller) => controller.name === name),
});

const playEck: CheckOptions['simulate'] = async (client, namespace) => {
  const clusters = client.resource(Elasticsearch, namespace);
  for (const { metadata } of await clusters.list()) {
    const status = { observedGeneration: metadata.generation, phase: 'Ready', health: 'green' };
    await clusters.patch(metadata.name, { merge: { status } }, { subresource: 'status' });
  }
};

// Every field is tried with any number of steps. More give more combinations, and more changes on the API server.
const { OPKIT_SEED: seed = 1, OPKIT_RUNS: steps = 1 } = process.env;
const explore = (values = {}) => ({ seed: Number(seed), steps: Number(steps), values });

const keys = ['password', 'token', 'ca.crt', 'RESTIC_PASSWORD', 'AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'];
const secret = {
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'keys' },
  stringData: Object.fromEntries(keys.map((key) => [key, 'given'])),
};
const secretRefs = (...fields: string[]) =>
  Object.fromEntries(fields.map((field) => [field, [{ name: 'keys' }]]));
const serverValues = (at: string) => ({
  ...secretRefs(`${at}.backup.secretRef`, `${at}.restoreFrom.secretRef`),
  [`${at}.backup.repository`]: ['s3:https://a.invalid/a', 's3:https://b.invalid/b', ''],
  [`${at}.restoreFrom.repository`]: ['s3:https://c.invalid/c', ''],
  [`${at}.autoscaling.memory.min`]: ['64Mi', '128Mi', '10T'],
});

test('Elasticsearch, with a cluster of its own', async () => {
  const dataClaim = {
    metadata: { name: 'elasticsearch-data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '2Gi' } } },
  };
  const { drifts, crashes, explored } = await checkController(plane, {
    operator: only('mycustomresource1'),
    resource: sample('elasticsearch'),
    update: { spec: { version: '9.1.0', elastic_configuration: { memory: '8Gi' } } },
    // Elasticsearch cannot go back a version, so one that someone has raised is refused and not put back.
    ignore: ['Elasticsearch.spec.version', 'MyCustomResource1.status.version'],
    simulate: playEck,
    explore: explore({
      'spec.nodeSets[].roles': [['master', 'data'], ['master']],
      'spec.nodeSets[].volumeClaimTemplates': [[dataClaim]],
    }),
  });
  expect(explored!.untried).toEqual([]);
  expect(explored!.fields).toEqual(expect.arrayContaining(['spec.version', 'spec.nodeSets[].storage']));
  expect(drifts).toEqual([
    expect.stringMatching(/^changed \d+ of/),
    'deleted Elasticsearch search',
    'changed spec.nodeSets.0.name in Elasticsearch search',
    'changed spec.nodeSets.0.podTemplate.spec.containers.0.name in Elasticsearch search',
  ]);
  expect(crashes).toBeGreaterThanOrEqual(6);
});

test("Elasticsearch, sizing someone else's cluster", async () => {
  const [given, resource] = fixture('elastic-existing.yaml');
  const { writes, drifts } = await checkController(plane, {
    operator: only('mycustomresource1'),
    resource,
    given,
    simulate: playEck,
  });
  expect(writes).toContain('PATCH elasticsearches/logs');
  expect(drifts).toEqual([expect.stringMatching(/^changed \d+ of the fields of Elasticsearch logs$/)]);
});

test('Redis', async () => {
  const { drifts, explored } = await checkController(plane, {
    operator: only('redis'),
    resource: sample('redis'),
    update: { spec: { port: 6380 } },
    given: secret,
    explore: explore({ ...secretRefs('spec.passwordSecretRef'), ...serverValues('spec') }),
  });
  expect(explored!.untried).toEqual([]);
  expect(explored!.fields).toEqual(expect.arrayContaining(['spec.backup.keep', 'spec.storage.size']));
  expect(drifts).toEqual(
    expect.arrayContaining(['deleted Secret cache-redis-password', 'deleted StatefulSet cache-redis']),
  );
});

test('MonitorStack', async () => {
  const [{ object: resource }] = await readManifests(sample('monitor-stack'));
  const { prometheus, grafana } = (resource as any).spec;
  prometheus.config = 'scrape_configs: [{job_name: a, bearer_token: canary1}]';
  prometheus.remoteWrite = [{ url: 'http://a/canary2', headers: { Key: 'canary3' } }];
  Object.assign(grafana, {
    adminPassword: 'canary4',
    dashboards: [{ name: 'a', url: 'http://a?key=canary5' }],
  });
  const credentials = ['remoteWrite', 'alertmanagers'].flatMap((list) =>
    ['basicAuth.passwordSecretRef', 'bearerTokenSecretRef', 'caSecretRef'].map(
      (ref) => `spec.prometheus.${list}[].${ref}`,
    ),
  );
  const values = {
    ...secretRefs('spec.grafana.adminPasswordSecretRef', ...credentials),
    ...serverValues('spec.prometheus'),
    ...Object.fromEntries(
      ['prometheus', 'grafana'].flatMap((program) => [
        [`spec.${program}.tolerations[].key`, ['a', 'example.com/b', 'a b']],
        [`spec.${program}.tolerations[].effect`, ['NoExecute', 'NoSchedule', 'PreferNoSchedule']],
      ]),
    ),
    'spec.prometheus.rules[].rules': [
      [{ record: 'a', expr: 'up' }],
      [{ alert: 'A', expr: 'up', for: '1d' }],
      [],
    ],
  };
  const { writes, crashes, sensitive, explored } = await checkController(plane, {
    operator: only('monitorstack'),
    resource,
    update: { spec: { prometheus: { retention: '1d' } } },
    given: secret,
    explore: explore(values),
  });
  expect(explored!.untried).toEqual([]);
  expect(explored!.fields).toEqual(
    expect.arrayContaining(['spec.grafana.service.type', 'spec.grafana.enabled']),
  );
  expect(writes.join()).toMatch(/rolebindings/);
  expect(crashes).toBeGreaterThanOrEqual(12);
  expect(sensitive).toHaveLength(5);
});

test('Redis reports its endpoint, as the page on testing shows', async () => {
  const running = await startOperator(plane, operator);
  onTestFinished(running.stop);
  const namespace = await plane.namespace();
  const servers = running.client.resource(Redis, namespace);
  await servers.create({ metadata: { name: 'cache' }, spec: { port: 6380 } });

  const status = async () => {
    await markReady(plane, namespace);
    return (await servers.get('cache')).status;
  };
  await expect.poll(status).toMatchObject({
    endpoint: expect.stringContaining(':6380'),
    conditions: [{ type: 'Ready', status: 'True' }],
  });
});

describe('the example', () => {
  const resourceOf = ({ apiVersion, kind }: any, spec: object, name = 'a') => ({
    apiVersion,
    kind,
    metadata: { name },
    spec,
  });

  test('daily-job', async () => {
    const resource = resourceOf(DailyJob, { image: 'a:1', at: { hour: 3 } });
    const { explored } = await checkController(plane, {
      operator: dailyJob,
      resource,
      explore: explore(),
    });
    expect(explored).toMatchObject({ untried: [], hints: [] });
  });

  test('failover', async () => {
    const { explored } = await checkController(plane, {
      operator: failover,
      resource: resourceOf(Cache, { servers: 2 }),
      simulate: playStatefulSets,
      explore: explore(),
    });
    expect(explored).toMatchObject({ untried: [], hints: [], delayed: expect.arrayContaining(['pods']) });
  });

  test("postgres's Server", async () => {
    const spec = { image: 'a:1', migrate: ['migrate'], user: 'one', host: 'db', database: 'shop' };
    const { explored } = await checkController(plane, {
      operator: postgres,
      resource: resourceOf(Server, spec),
      update: { spec: { image: 'a:2' } },
      given: ['one', 'two'].map((name) => resourceOf(DatabaseUser, {}, name)),
      // Its own test explores DatabaseUser, on a real PostgreSQL.
      connections: { roles: { ensure: async () => 'unchanged', drop: async () => true } },
      explore: explore({ 'spec.user': ['two', 'absent'] }),
    });
    expect(explored).toMatchObject({ untried: [], hints: [] });
  });

  test('replicator', async () => {
    const annotated = (name: string, key: string, value: string) => ({
      name,
      annotations: { [`replicator.example.com/${key}`]: value },
    });
    const to = 'metadata.annotations["replicator.example.com/to"]';
    const { explored } = await checkController(plane, {
      operator: replicator,
      resource: {
        ...secret,
        stringData: { a: 'b' },
        metadata: { ...annotated('tls', 'to', 'shop'), namespace: 'certs' },
      },
      given: ['shop', 'blog'].map((name) => ({
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: annotated(name, 'accept-from', 'certs'),
      })),
      // A copy that has lost its label is someone else's Secret.
      ignore: ['Secret.metadata.labels'],
      explore: explore({ [to]: ['blog', 'shop,blog', 'absent', ''] }),
    });
    expect(explored!.fields).toEqual(['data', 'data.*', 'metadata.name', to]);
  });
});
