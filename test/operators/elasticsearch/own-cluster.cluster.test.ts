import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { needRealEck } from '../../support/foreign-crds.js';
import { needControllerManager } from '../../support/needs.js';
import { useElasticsearchOperator } from './operator.js';
import { both, containerOf, createSite, eckVersions, fixtureText } from './site.js';

const elastic_configuration = { cpu: 2, memory: '4Gi' };

describe.each(eckVersions)('a cluster of its own, on ECK %s', (version) => {
  const { plane } = useElasticsearchOperator(version);

  async function running(spec: object = {}) {
    const site = await createSite(plane);
    await site.resources.create('search', { elastic_configuration, ...spec });
    await site.settles('search', 'Progressing');
    return site;
  }

  test('is created by server-side apply, and follows the resource', async () => {
    const site = await createSite(plane);
    await site.kubectl(['apply', '-f', '-'], fixtureText('elastic.yaml'));
    await site.settles('search', 'Progressing');
    const cluster = await site.clusters.get('search');
    expect(containerOf(cluster, 'default').resources).toEqual(both('2', '4Gi'));
    expect(cluster.spec).toMatchObject({ version: '8.19.19', nodeSets: [{ name: 'default', count: 1 }] });
    expect(cluster.metadata.managedFields).toMatchObject([
      { manager: 'my-custom-resource-operator', operation: 'Apply' },
    ]);

    await site.resize('search', { cpu: '0.5', memory: '8Gi' });
    await site.settles('search', 'Progressing');
    expect(containerOf(await site.clusters.get('search'), 'default').resources).toEqual(both('500m', '8Gi'));
  });

  test('has the version and the nodeSets of the spec', async () => {
    const site = await running({
      version: '8.15.0',
      allowMmap: true,
      nodeSets: [
        { name: 'hot', count: 3, roles: ['master', 'data'], storage: '100Gi', storageClassName: 'fast' },
        { name: 'router', roles: [], memory: '1Gi' },
      ],
    });
    const cluster = await site.clusters.get('search');
    const claim = { storageClassName: 'fast', resources: { requests: { storage: '100Gi' } } };
    expect(cluster.spec).toMatchObject({
      version: '8.15.0',
      nodeSets: [
        {
          count: 3,
          config: { 'node.roles': ['master', 'data'], 'node.store.allow_mmap': true },
          volumeClaimTemplates: [{ metadata: { name: 'elasticsearch-data' }, spec: claim }],
        },
        { count: 1, config: { 'node.roles': [] } },
      ],
    });
    expect(containerOf(cluster, 'hot').resources).toEqual(both('2', '4Gi'));
    expect(containerOf(cluster, 'router').resources).toEqual(both('2', '1Gi'));
  });

  test("status shows ECK's phase and health, but only for the latest spec", async () => {
    const site = await running();
    await site.eck.report('search', 'Ready', 'green');
    await site.kubectl(['wait', '--for=condition=Ready', '--timeout=60s', 'mycustomresource1/search']);
    expect(await site.kubectl(['get', 'mycustomresource1'])).toMatch(
      /NAME +CPU +MEMORY +READY +REASON +PHASE +HEALTH +AGE\nsearch +2 +4Gi +True +Reconciled +Ready +green/,
    );

    await site.resize('search', { memory: '8Gi' });
    await site.settles('search', 'Progressing');
    const { status } = await site.resources.get('search');
    expect([status.observedGeneration, status.phase, status.health]).toEqual([2, undefined, undefined]);

    await site.eck.report('search', 'Ready', 'red');
    await expect
      .poll(() => site.condition('search'))
      .toMatchObject({ status: 'False', message: expect.stringContaining('health is red') });
    await site.eck.report('search', 'Invalid', 'unknown');
    await expect.poll(async () => (await site.condition('search')).message).toContain('phase is Invalid');
    expect((await site.condition('search')).reason).toBe('RolloutStuck');
  });

  const container = '/spec/nodeSets/0/podTemplate/spec/containers/0';
  test.each([
    ['a changed limit', { op: 'replace', path: `${container}/resources/limits/memory`, value: '1Gi' }],
    ['a removed field', { op: 'remove', path: `${container}/resources` }],
    ['an added nodeSet', { op: 'add', path: '/spec/nodeSets/-', value: { name: 'extra', count: 1 } }],
    [
      'an added heap',
      { op: 'add', path: `${container}/env`, value: [{ name: 'ES_JAVA_OPTS', value: '-Xmx9g' }] },
    ],
    ['a removed volume policy', { op: 'remove', path: '/spec/volumeClaimDeletePolicy' }],
  ])('puts back %s', async (_, change) => {
    const site = await running();
    const { spec } = await site.clusters.get('search');
    expect((await site.clusters.patch('search', [change])).spec).not.toEqual(spec);
    await expect.poll(async () => (await site.clusters.get('search')).spec).toEqual(spec);
  });

  test('is made again when deleted, at the version it had', async () => {
    const site = await running({ version: '9.1.0' });
    await site.resources.patch('search', { spec: { version: null } });
    await site.settles('search', 'Progressing');
    const { uid } = (await site.clusters.get('search')).metadata;
    await site.clusters.delete('search');
    await expect.poll(async () => (await site.clusters.get('search'))?.metadata.uid ?? uid).not.toBe(uid);
    expect((await site.clusters.get('search')).spec.version).toBe('9.1.0');
  });

  test('goes with the resource, and keeps its volumes unless the spec says otherwise', async (context) => {
    needControllerManager(context);
    await plane.restartControllerManager();
    const site = await running();
    const policy = async () => (await site.clusters.get('search')).spec.volumeClaimDeletePolicy;
    expect(await policy()).toBe('DeleteOnScaledownOnly');
    const volumeClaimDeletePolicy = 'DeleteOnScaledownAndClusterDeletion';
    await site.resources.patch('search', { spec: { volumeClaimDeletePolicy } });
    await expect.poll(policy).toBe(volumeClaimDeletePolicy);
    await site.resources.delete('search');
    await expect.poll(() => site.clusters.get('search')).toBeUndefined();
  });

  test('never takes over a cluster of the same name, and proceeds once that is gone', async () => {
    const site = await createSite(plane);
    const theirs = await site.clusters.create('search', {
      version: '8.1.0',
      nodeSets: [{ name: 'a', count: 5 }],
    });
    await site.eck.report('search', 'Ready', 'green');
    await site.resources.create('search', { elastic_configuration });
    await site.refused('search', 'NameTaken');
    expect(await site.clusters.get('search')).toMatchObject({
      metadata: { generation: 1 },
      spec: theirs.spec,
    });
    expect((await site.writes()).filter(({ code }) => code < 300)).toEqual([]);
    expect((await site.resources.get('search')).status).not.toHaveProperty('health');

    await site.clusters.delete('search');
    await site.settles('search', 'Progressing');
    expect((await site.clusters.get('search')).spec.version).toBe('8.19.19');
  });

  test('gets no write for an equal quantity, nor after ECK has rewritten it', async () => {
    const site = await running({ nodeSets: [{ name: 'data', storage: '1024Mi' }] });
    await site.resize('search', { cpu: '2000m', memory: '4096Mi' });
    await site.settles('search', 'Progressing');
    await site.eck.rewrite('search');
    await site.eck.report('search', 'Ready', 'yellow');
    await site.settles('search', 'Reconciled');
    expect(await site.writes()).toHaveLength(1);

    // ECK now holds nodeSets, and a real change must still get through.
    await site.resize('search', { memory: '6Gi' });
    await site.settles('search', 'Progressing');
    expect(containerOf(await site.clusters.get('search'), 'data').resources).toEqual(both('2', '6Gi'));
  });

  test("has the rest of ECK's spec, with cpu and memory laid over it", async () => {
    const site = await createSite(plane);
    const page = readFileSync('operators/elasticsearch/README.md', 'utf8');
    const [, example = ''] = /```yaml\n([^`]*secureSettings[^`]*)```/.exec(page) ?? [];
    await site.kubectl(['apply', '-f', '-'], example);
    await site.settles('search', 'Progressing');
    const { elastic_configuration: size, nodeSets, ...rest } = parse(example).spec;
    const cluster = await site.clusters.get('search');
    expect(Object.keys(rest)).toEqual(expect.arrayContaining(['http', 'image', 'secureSettings']));
    expect(cluster.spec).toMatchObject(rest);
    expect(cluster.spec.nodeSets[0]).toMatchObject({
      config: nodeSets[0].config,
      podTemplate: nodeSets[0].podTemplate,
    });
    expect(containerOf(cluster, 'data').resources).toEqual(both(String(size.cpu), size.memory));

    const sidecar = { name: 'shipper', image: 'example.invalid/shipper', resources: both('100m', '64Mi') };
    const main = {
      name: 'elasticsearch',
      resources: { limits: { memory: '1Gi', 'ephemeral-storage': '1Gi' } },
    };
    const config = { node: { store: { allow_mmap: true } } };
    const http = { service: { spec: { ports: [{ port: 443, targetPort: 9200 }] } } };
    const changed = [{ ...nodeSets[0], config, podTemplate: { spec: { containers: [sidecar, main] } } }];
    await site.resources.patch('search', { spec: { secureSettings: null, http, nodeSets: changed } });
    await site.settles('search', 'Progressing');
    const { spec } = await site.clusters.get('search');
    expect(spec).toMatchObject({ http });
    expect([spec.secureSettings, spec.nodeSets[0].config]).toEqual([undefined, config]);
    expect(spec.nodeSets[0].podTemplate.spec.containers).toMatchObject([
      sidecar,
      { resources: { limits: { memory: size.memory, 'ephemeral-storage': '1Gi' } } },
    ]);
  });

  test("names a field that ECK's CRD does not have", async (context) => {
    await needRealEck(context, version);
    const site = await createSite(plane);
    await site.resources.create('search', { elastic_configuration, http: { servise: {} } });
    await expect.poll(async () => (await site.condition('search'))?.message).toContain('.spec.http.servise');
    expect(await site.clusters.get('search')).toBeUndefined();
  });

  const withPod = (spec: object, more = {}) => ({
    nodeSets: [{ name: 'a', podTemplate: { spec }, ...more }],
  });
  const heap = [{ name: 'ES_JAVA_OPTS', value: '-Xmx4g' }];
  test.each([
    ['role', { nodeSets: [{ name: 'a', roles: ['master', 'data_hott'] }] }, 'UnknownRole', 'role data_hott'],
    [
      'role',
      { nodeSets: [{ name: 'a', config: { node: { roles: 'master, dta' } } }] },
      'UnknownRole',
      'config has the role dta',
    ],
    [
      'master',
      {
        nodeSets: [
          { name: 'a', roles: ['data'] },
          { name: 'b', roles: ['master', 'voting_only'] },
        ],
      },
      'NoMaster',
      'spec.nodeSets has no node',
    ],
    [
      'twice',
      { nodeSets: [{ name: 'a', roles: ['master'], config: { 'node.roles': ['master'] } }] },
      'InvalidSpec',
      'also set',
    ],
    ['heap', withPod({ containers: [{ name: 'elasticsearch', env: heap }] }), 'HeapTooLarge', '-Xmx4g'],
    [
      'shape',
      withPod({ containers: { name: 'a' } }),
      'InvalidSpec',
      'podTemplate.spec.containers must be of the type array',
    ],
    [
      'unit',
      withPod({ containers: [{ name: 'b', resources: both('1', '1GB') }] }),
      'InvalidSpec',
      'containers[0].resources.requests.memory',
    ],
    [
      'volume',
      withPod({ volumes: [{ name: 'elasticsearch-data' }] }, { storage: '5Gi' }),
      'InvalidSpec',
      'storage cannot stand beside',
    ],
    ['ref', { elasticsearchRef: { name: 'logs' }, image: 'a' }, 'InvalidSpec', 'spec.image has no effect'],
    ['a'.repeat(37), {}, 'NameTooLong', 'has 37 characters; ECK allows 36'],
    ['a'.repeat(30), { nodeSets: [{ name: 'b'.repeat(20) }] }, 'NameTooLong', 'shorten them by 3'],
    ['tiny', { nodeSets: [{ name: 'a', memory: '4m' }] }, 'InvalidSize', 'spec.nodeSets[0].memory is 4m'],
  ])('is not created for %s with %j', async (name, spec, reason, message) => {
    const site = await createSite(plane);
    await site.resources.create(name, { elastic_configuration, ...spec });
    expect(await site.refused(name, reason)).toContain(message);
    expect(await site.writes()).toEqual([]);
  });

  test('stays as it is when a change is refused', async () => {
    const site = await running({ nodeSets: [{ name: 'data', roles: ['master', 'data'] }] });
    await site.resize('search', { memory: '4m' });
    expect(await site.refused('search', 'InvalidSize')).toContain('did you mean 4Gi?');
    await site.autoscale('search', ['data', 'master']);
    await site.resize('search', { memory: '4Gi' });
    expect(await site.refused('search', 'Autoscaled')).toContain('ElasticsearchAutoscaler auto');
    expect(await site.writes()).toHaveLength(1);
  });

  test('cannot be sized by a second resource', async () => {
    const site = await running();
    const spec = { elasticsearchRef: { name: 'search' }, elastic_configuration: { cpu: 1, memory: '2Gi' } };
    await site.resources.create('second', spec);
    expect(await site.refused('second', 'NodeSetTaken')).toContain('belongs to MyCustomResource1 search');
    expect(await site.writes()).toHaveLength(1);
  });
});
