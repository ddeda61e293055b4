import { checkController, markReady, startOperator, type CheckOptions } from 'cdk8s-operator-kit/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Elasticsearch } from '../../operators/elasticsearch/eck.js';
import { operator } from '../../operators/operator.js';
import { Redis } from '../../operators/redis/kind.js';
import { readManifests } from '../../src/manifests/read.js';
import { fixture } from '../operators/elasticsearch/site.js';
import { eckCrds } from '../support/foreign-crds.js';
import { root } from '../support/operator.js';
import { usePlane } from '../support/plane.js';

vi.setConfig({ testTimeout: 900_000 });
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

test('Elasticsearch, with a cluster of its own', async () => {
  const { drifts, crashes } = await checkController(plane, {
    operator: only('mycustomresource1'),
    resource: sample('elasticsearch'),
    update: { spec: { version: '9.1.0', elastic_configuration: { memory: '8Gi' } } },
    // Elasticsearch cannot go back a version, so one that someone has raised is refused and not put back.
    ignore: ['Elasticsearch.spec.version'],
    simulate: playEck,
  });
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
  const { drifts } = await checkController(plane, {
    operator: only('redis'),
    resource: sample('redis'),
    update: { spec: { port: 6380 } },
  });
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
  const { writes, crashes, sensitive } = await checkController(plane, {
    operator: only('monitorstack'),
    resource,
  });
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
