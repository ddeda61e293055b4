import { expect, test } from 'vitest';
import { eckCrds } from '../../support/foreign-crds.js';
import { useElasticsearchOperator } from './operator.js';
import { createSite } from './site.js';

const { plane } = useElasticsearchOperator();
const elastic_configuration = { cpu: 2, memory: '4Gi' };
const elasticsearchRef = { name: 'logs' };

test("without ECK's CRD it says so, and proceeds once that is installed", async () => {
  const site = await createSite(plane);
  await site.resources.create('own', { elastic_configuration });
  await site.resources.create('other', { elastic_configuration, elasticsearchRef });
  for (const name of ['own', 'other']) {
    await expect
      .poll(() => site.condition(name))
      .toMatchObject({
        status: 'False',
        message: expect.stringContaining('elasticsearches.elasticsearch.k8s.elastic.co'),
      });
  }

  // The autoscaler's CRD is left out: with none, nothing can be autoscaled.
  const [elasticsearch] = await eckCrds('2.13.0');
  await plane.installCrds(elasticsearch);
  await site.settles('own', 'Progressing');
  await site.settles('other', 'ClusterMissing');
  expect(await site.clusters.get('own')).toBeDefined();
});

test('kubectl apply refuses a malformed quantity', async () => {
  const site = await createSite(plane);
  const spec = { elastic_configuration: { cpu: 2, memory: '4GB' } };
  const object = {
    apiVersion: 'example.my.domain/v1',
    kind: 'MyCustomResource1',
    metadata: { name: 'a' },
    spec,
  };
  await expect(site.kubectl(['apply', '-f', '-'], object)).rejects.toThrow(
    'spec.elastic_configuration.memory',
  );
});

test.each([0, -1, '0', '0m', '0.0Gi', '-4Gi', '4 Gi', '4gi', 'lots', ''])(
  'the API server refuses %j',
  async (bad) => {
    const { resources } = await createSite(plane);
    for (const field of ['cpu', 'memory']) {
      await expect(
        resources.create('a', { elastic_configuration: { ...elastic_configuration, [field]: bad } }),
      ).rejects.toThrow(`spec.elastic_configuration.${field}`);
    }
    for (const field of ['cpu', 'memory', 'storage']) {
      await expect(
        resources.create('a', { elastic_configuration, nodeSets: [{ name: 'a', [field]: bad }] }),
      ).rejects.toThrow(`spec.nodeSets[0].${field}`);
    }
  },
);

test('elasticsearchRef can be changed, but neither added nor removed', async () => {
  const { resources } = await createSite(plane);
  await resources.create('own', { elastic_configuration });
  await resources.create('other', { elastic_configuration, elasticsearchRef });
  const message = 'elasticsearchRef cannot be added or removed';
  await expect(resources.patch('own', { spec: { elasticsearchRef } })).rejects.toThrow(message);
  await expect(resources.patch('other', { spec: { elasticsearchRef: null } })).rejects.toThrow(message);
  const moved = await resources.patch('other', { spec: { elasticsearchRef: { name: 'metrics' } } });
  expect(moved.spec.elasticsearchRef.name).toBe('metrics');
});

test('fields that would be ignored are refused', async () => {
  const { resources } = await createSite(plane);
  await expect(
    resources.create('a', { elastic_configuration, elasticsearchRef, version: '9.0.0' }),
  ).rejects.toThrow('with elasticsearchRef only cpu and memory are set');
  await expect(
    resources.create('a', { elastic_configuration, nodeSets: [{ name: 'a' }, { name: 'a' }] }),
  ).rejects.toThrow('Duplicate value');
});
