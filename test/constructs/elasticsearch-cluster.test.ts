import { Testing } from 'cdk8s';
import { expect, test } from 'vitest';
import { ElasticsearchCluster } from '../../constructs/elasticsearch-cluster.js';
import { elasticsearchSample } from '../../operators/elasticsearch/sample.js';

const base = { name: 'logs', version: '8.19.19' };

test('renders an Elasticsearch that keeps its volumes', () => {
  const chart = Testing.chart();
  const podTemplate = {
    spec: { containers: [{ name: 'elasticsearch', resources: { limits: { memory: '4Gi' } } }] },
  };
  const cluster = new ElasticsearchCluster(chart, 'cluster', {
    ...base,
    image: 'example.invalid/elasticsearch:8.19.19',
    nodeSets: [
      { name: 'data', count: 3, podTemplate, storage: { size: '100Gi', className: 'fast' } },
      { name: 'router', config: { 'node.roles': [] } },
    ],
  });
  const [object] = Testing.synth(chart);
  expect(cluster.serviceName).toBe('logs-es-http');
  expect(object.metadata.name).toBe('logs');
  expect(object.spec.volumeClaimDeletePolicy).toBe('DeleteOnScaledownOnly');
  expect(object.spec.nodeSets[0].podTemplate).toEqual(podTemplate);
  expect(object.spec.nodeSets[0].volumeClaimTemplates[0].spec.resources.requests).toEqual({
    storage: '100Gi',
  });
  // Without the empty list, the node would take every role.
  expect(object.spec.nodeSets[1]).toEqual({ name: 'router', count: 1, config: { 'node.roles': [] } });
  expect(object).toMatchSnapshot();
});

test.each([
  [[], 'Elasticsearch logs: nodeSets is empty'],
  [[{ name: 'a' }, { name: 'a' }], 'Elasticsearch logs: two nodeSets are named a'],
])('refuses nodeSets %j', (nodeSets, message) => {
  expect(() => new ElasticsearchCluster(Testing.chart(), 'cluster', { ...base, nodeSets })).toThrow(message);
});

test('the sample spells elastic_configuration as the API does', () => {
  const chart = Testing.chart();
  elasticsearchSample(chart);
  expect(Testing.synth(chart)[0].spec).toEqual({ elastic_configuration: { cpu: 2, memory: '4Gi' } });
});
