import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { memoryProblem } from '../../../operators/elasticsearch/memory.js';
import { nameProblem } from '../../../operators/elasticsearch/names.js';
import { resizeElasticsearch } from '../../../operators/elasticsearch/sizing.js';

const fixture = readFileSync(new URL('fixtures/elastic-existing.yaml', import.meta.url), 'utf8');
const logs = () => parseAllDocuments(fixture)[0].toJS();
const cluster = (...nodeSets: object[]): any => ({
  metadata: { name: 'logs', namespace: 'a' },
  spec: { nodeSets: nodeSets.map((nodeSet) => ({ name: 'data', ...nodeSet })) },
});
const pod = (container: object) => ({
  podTemplate: { spec: { containers: [{ name: 'elasticsearch', ...container }] } },
});
const both = (cpu: unknown, memory: unknown) => ({ requests: { cpu, memory }, limits: { cpu, memory } });
const size = { cpu: 2, memory: '4Gi' };

test('sizes every nodeSet when none is named', () => {
  const draft = logs();
  expect(resizeElasticsearch(draft, { cpu: 1, memory: '8Gi' })).toBeUndefined();
  expect(
    draft.spec.nodeSets.map((each: any) => each.podTemplate.spec.containers.at(-1).resources.requests),
  ).toEqual(Array(3).fill({ cpu: '1', memory: '8Gi' }));
});

test('a refusal in one nodeSet leaves the ones before it alone', () => {
  const draft = logs();
  expect(resizeElasticsearch(draft, { cpu: 1, memory: '2Gi' })).toEqual({
    reason: 'HeapTooLarge',
    message: expect.stringMatching(/nodeSet hot of Elasticsearch logs .*-Xmx3g.*2Gi.*use 6144Mi/),
  });
  expect(draft).toEqual(logs());
});

test('keeps the spelling of an equal value, and replaces text that is no quantity', () => {
  const draft = cluster(
    pod({ resources: { ...both('2000m', 4294967296), limits: { cpu: 'lots', memory: null } } }),
  );
  resizeElasticsearch(draft, size);
  expect(draft).toEqual(
    cluster(pod({ resources: { ...both('2000m', 4294967296), limits: both('2', '4Gi').limits } })),
  );
});

test("reads the empty fields of ECK's rewrite as absent", () => {
  const resources = { limits: {}, requests: {} };
  const draft = cluster({ resources, podTemplate: { spec: { containers: null } } });
  resizeElasticsearch(draft, size);
  expect(draft).toEqual(cluster({ resources, ...pod({ resources: both('2', '4Gi') }) }));
});

test.each([
  ['lots', '4Gi'],
  [0, '4Gi'],
  [1, '-4Gi'],
  [1, '4GB'],
  [1, '4m'],
])('refuses cpu %s, memory %s', (cpu, memory) => {
  expect(resizeElasticsearch(logs(), { cpu, memory })?.reason).toBe('InvalidSize');
});

test.each([
  ['-Xms4g -Xmx4g', true],
  ['-Xmx3500M', true],
  ['-Xmx3g', false],
  ['-Xmx8g -Xmx2g', false],
  ['-Xmx2g\n"-Xmx8G"', true],
  ['-Xms5g', true],
  ['-XX:MaxHeapSize=4194304k', true],
  ['-Xmx4294967296', true],
  ['-Dnote=-Xmx8g -XX:MaxRAMPercentage=50', false],
])('with ES_JAVA_OPTS %j, 4Gi is refused: %s', (value, refused) => {
  const draft = cluster(pod({ env: [{ name: 'ES_JAVA_OPTS', value: `${value} -Dpassword=hunter2` }] }));
  const refusal = resizeElasticsearch(draft, size);
  expect(refusal?.reason).toBe(refused ? 'HeapTooLarge' : undefined);
  expect(refusal?.message ?? '').not.toContain('hunter2');
});

test('a tight heap does not stop a change that leaves it no tighter', () => {
  const tight = () =>
    cluster(pod({ env: [{ name: 'ES_JAVA_OPTS', value: '-Xmx3600m' }], resources: both(1, '4Gi') }));
  expect(resizeElasticsearch(tight(), size)).toBeUndefined();
  expect(resizeElasticsearch(tight(), { cpu: 2, memory: '4000Mi' })?.reason).toBe('HeapTooLarge');
});

describe('autoscaling', () => {
  const policies = [{ roles: ['ingest', 'data'] }];
  const autoscaler = (name = 'logs', namespace = 'a'): any => ({
    metadata: { name: 'auto', namespace },
    spec: { elasticsearchRef: { name }, policies },
  });

  test.each([
    [{ 'node.roles': ['data', 'ingest'] }, 'Autoscaled'],
    [{ node: { roles: ['data', 'ingest'] } }, 'Autoscaled'],
    [{ 'node.roles': 'data, ingest' }, 'Autoscaled'],
    [{ 'node.roles': ['data'] }, undefined],
    [undefined, undefined],
  ])('config %j gives %s', (config, reason) => {
    expect(resizeElasticsearch(cluster({ config }), size, [autoscaler()])?.reason).toBe(reason);
  });

  test("ignores another cluster's autoscaler, and obeys the old annotation", () => {
    const draft = cluster({ config: { 'node.roles': ['data', 'ingest'] } });
    expect(resizeElasticsearch(draft, size, [autoscaler('other'), autoscaler('logs', 'b')])).toBeUndefined();
    draft.metadata.annotations = {
      'elasticsearch.alpha.elastic.co/autoscaling-spec': JSON.stringify({ policies }),
    };
    expect(resizeElasticsearch(draft, size)?.reason).toBe('Autoscaled');
  });
});

test('changes nothing but cpu and memory of the one container, and nothing at all the second time', () => {
  const amounts = fc.dictionary(
    fc.constantFrom('cpu', 'memory', 'ephemeral-storage'),
    fc.constantFrom('1', '9Gi'),
  );
  const resources = fc.record({ requests: amounts, limits: amounts }, { requiredKeys: [] });
  const sidecars = fc.array(fc.record({ name: fc.constantFrom('a', 'b'), resources }), { maxLength: 2 });
  fc.assert(
    fc.property(sidecars, resources, sidecars, fc.jsonValue({ maxDepth: 2 }), (before, own, after, extra) => {
      const build = (resources: object) => {
        const containers = [...before, { name: 'elasticsearch', resources }, ...after];
        return JSON.parse(
          JSON.stringify(cluster({ config: { extra }, podTemplate: { spec: { containers } } })),
        );
      };
      const wanted = { cpu: '2', memory: '4Gi' };
      const expected = build({
        requests: { ...own.requests, ...wanted },
        limits: { ...own.limits, ...wanted },
      });
      const draft = build(own);
      resizeElasticsearch(draft, size);
      expect(draft).toEqual(expected);
      resizeElasticsearch(draft, { cpu: '2000m', memory: '4096Mi' });
      expect(draft).toEqual(expected);
    }),
    { seed: 2, numRuns: 200 },
  );
});

test.each([
  ['4m', 'memory is 4m, which means 0.004 bytes (m is a thousandth); did you mean 4Gi?'],
  ['512m', 'memory is 512m, which means 0.512 bytes (m is a thousandth); did you mean 512Mi?'],
  [4096, 'memory is 4096, which means 4096 bytes; did you mean 4096Mi?'],
  ['4Mi', 'memory is 4Mi, too little for Elasticsearch; use 128Mi or more'],
  ['4G', undefined],
  ['4294967296000m', undefined],
])('memory %s', (memory, message) => {
  expect(memoryProblem('memory', memory)).toBe(message);
});

test.each([
  ['a'.repeat(36), 'default', 1, undefined],
  ['a'.repeat(37), 'a', 1, 'NameTooLong'],
  ['a'.repeat(36), 'b'.repeat(11), 9, undefined],
  ['a'.repeat(36), 'b'.repeat(11), 10, 'NameTooLong'],
  ['logs.eu', 'default', 1, 'InvalidName'],
  ['1st', 'default', 1, 'InvalidName'],
])('cluster %s with nodeSet %s of %d nodes gives %s', (cluster, name, count, reason) => {
  expect(nameProblem(cluster, [{ name, count }])?.reason).toBe(reason);
});
