import { describe, expect, test } from 'vitest';
import { beforeNextWrite } from './intercept.js';
import { useElasticsearchOperator } from './operator.js';
import { both, containerOf, createSite, eckVersions, fixture, fixtureText } from './site.js';

const [logs, logsSize] = fixture('elastic-existing.yaml');
const aimedAt = (nodeSets: string[] | undefined, memory = '8Gi') => ({
  elasticsearchRef: { name: 'logs', nodeSets },
  elastic_configuration: { cpu: '1500m', memory },
});

/** The spec of "logs" as the header of its file describes it after sizing. */
function sizedSpec() {
  const spec = structuredClone(logs.spec);
  const { requests, limits } = both('1500m', '8Gi');
  containerOf({ spec }, 'hot').resources = { requests, limits: { ...limits, 'ephemeral-storage': '1Gi' } };
  spec.nodeSets[2].podTemplate = {
    spec: { containers: [{ name: 'elasticsearch', resources: { requests, limits } }] },
  };
  return spec;
}

describe.each(eckVersions)("someone else's cluster, on ECK %s", (version) => {
  const { plane } = useElasticsearchOperator(version);

  async function withLogs(spec = logs.spec) {
    const site = await createSite(plane);
    await site.clusters.create('logs', spec);
    return site;
  }

  test('gets cpu and memory in the named nodeSets and nothing else, and outlives the resource', async () => {
    const site = await createSite(plane);
    await site.kubectl(['apply', '-f', '-'], fixtureText('elastic-existing.yaml'));
    await site.settles('logs-size', 'Progressing');
    const cluster = await site.clusters.get('logs');
    expect(cluster.spec).toEqual(sizedSpec());
    expect([cluster.metadata.ownerReferences, cluster.metadata.labels]).toEqual([undefined, undefined]);
    expect(cluster.metadata.managedFields.map((entry: any) => entry.manager)).toContain(
      'my-custom-resource-operator',
    );
    expect(await site.clusters.get('logs-size')).toBeUndefined();

    await site.eck.report('logs', 'Stalled', 'yellow');
    await site.settles('logs-size', 'RolloutStuck');
    await site.eck.report('logs', 'Ready', 'green');
    await site.settles('logs-size', 'Reconciled');
    expect((await site.resources.get('logs-size')).status).toMatchObject({ phase: 'Ready', health: 'green' });

    await site.resources.delete('logs-size');
    await site.resources.create('next', logsSize.spec);
    await site.settles('next', 'Reconciled');
    expect((await site.clusters.get('logs')).spec).toEqual(sizedSpec());
    expect(await site.writes()).toHaveLength(1);
  });

  test('is waited for and never created; with no names, all its nodeSets are sized, new ones too', async () => {
    const site = await createSite(plane);
    await site.resources.create('size', aimedAt(undefined));
    await site.settles('size', 'ClusterMissing');
    await site.clusters.create('logs', logs.spec);
    await site.settles('size', 'Progressing');
    await site.clusters.patch('logs', [
      { op: 'add', path: '/spec/nodeSets/-', value: { name: 'new', count: 1 } },
    ]);
    for (const name of ['masters', 'hot', 'bare', 'new']) {
      await expect
        .poll(async () => containerOf(await site.clusters.get('logs'), name)?.resources)
        .toMatchObject(both('1500m', '8Gi'));
    }
    await site.clusters.delete('logs');
    await site.settles('size', 'ClusterMissing');
    expect(await site.clusters.get('logs')).toBeUndefined();
  });

  test('loses nothing to a writer that moves the nodeSets between the read and the write', async () => {
    const site = await withLogs();
    const first = { name: 'first', count: 7 };
    await beforeNextWrite(plane, site.namespace, 'logs', () =>
      site.clusters.patch('logs', [{ op: 'add', path: '/spec/nodeSets/0', value: first }]),
    );
    await site.resources.create('size', logsSize.spec);
    await site.settles('size', 'Progressing');
    const expected = sizedSpec();
    expected.nodeSets.unshift(first);
    expect((await site.clusters.get('logs')).spec).toEqual(expected);
    const codes = (await site.writes()).map(({ code }) => code);
    expect(codes).toEqual([422, 200]);
    // A lost race is no failure to report.
    const events = await site.kubectl(['get', 'events', '--field-selector=type=Warning', '-o', 'name']);
    expect(events).toBe('');
  });

  test('is not brought back when it is deleted between the read and the write', async () => {
    const site = await withLogs();
    await beforeNextWrite(plane, site.namespace, 'logs', () => site.clusters.delete('logs'));
    await site.resources.create('size', logsSize.spec);
    await site.settles('size', 'ClusterMissing');
    expect(await site.writes()).not.toEqual([]);
    expect(await site.clusters.get('logs')).toBeUndefined();
  });

  test('gets no write for an equal quantity, nor after ECK has rewritten it', async () => {
    const site = await withLogs(sizedSpec());
    await site.resources.create('size', {
      ...logsSize.spec,
      elastic_configuration: { cpu: '1.5', memory: '8192Mi' },
    });
    await site.settles('size', 'Progressing');
    await site.eck.rewrite('logs');
    await site.eck.report('logs', 'Ready', 'green');
    await site.settles('size', 'Reconciled');
    expect(await site.writes()).toEqual([]);
  });

  test('is sized after ECK has rewritten it', async () => {
    const site = await withLogs();
    await site.eck.rewrite('logs');
    await site.resources.create('size', logsSize.spec);
    await site.settles('size', 'Progressing');
    expect(containerOf(await site.clusters.get('logs'), 'bare').resources).toEqual(both('1500m', '8Gi'));
  });

  if (version === '3.5.0') {
    test('gets nodeSets[].resources where that is in use, and podTemplate elsewhere', async () => {
      const spec = structuredClone(logs.spec);
      spec.nodeSets[1].resources = { limits: { memory: '7Gi' } };
      const site = await withLogs(spec);
      await site.resources.create('size', logsSize.spec);
      await site.settles('size', 'Progressing');
      const expected = sizedSpec();
      expected.nodeSets[1] = { ...logs.spec.nodeSets[1], resources: both('1500m', '8Gi') };
      expect((await site.clusters.get('logs')).spec).toEqual(expected);
    });
  }

  test.each([
    [
      'HeapTooLarge',
      aimedAt(['bare', 'hot'], '2Gi'),
      'nodeSet hot of Elasticsearch logs fixes its heap with -Xmx3g',
    ],
    ['UnknownNodeSet', aimedAt(['bare', 'warm']), 'has no nodeSet warm; it has masters, hot, bare'],
    ['InvalidSize', aimedAt(['bare'], '4m'), 'spec.elastic_configuration.memory is 4m'],
  ])('is left alone on %s, and sized once the resource is mended', async (reason, spec, message) => {
    const site = await withLogs();
    await site.resources.create('size', spec);
    expect(await site.refused('size', reason)).toContain(message);
    expect(await site.writes()).toEqual([]);
    await site.resources.patch('size', { spec: logsSize.spec });
    await site.settles('size', 'Progressing');
    expect((await site.clusters.get('logs')).spec).toEqual(sizedSpec());
  });

  test('is left alone while a chosen nodeSet is autoscaled', async () => {
    const site = await withLogs();
    await site.autoscale('logs', ['data_content', 'data_hot']);
    // The heap stops any write until the operator's cache is known to hold the autoscaler.
    await site.resources.create('size', aimedAt(['hot', 'bare'], '2Gi'));
    await site.settles('size', 'Autoscaled');
    await site.resize('size', { memory: '8Gi' });
    expect(await site.refused('size', 'Autoscaled')).toContain('nodeSet hot of Elasticsearch logs');
    expect(await site.writes()).toEqual([]);
    await site.autoscalers.delete('auto');
    await site.settles('size', 'Progressing');
  });

  test('has one resource for each nodeSet: the one that came first, until it goes', async () => {
    const site = await withLogs();
    await site.resources.create('a-masters', aimedAt(['masters'], '2Gi'));
    await site.resources.create('z-first', aimedAt(['hot', 'bare']));
    await site.settles('a-masters', 'Progressing');
    await site.settles('z-first', 'Progressing');
    const { generation } = (await site.clusters.get('logs')).metadata;

    await site.resources.create('second', aimedAt(['hot'], '16Gi'));
    expect(await site.refused('second', 'NodeSetTaken')).toContain('taken by MyCustomResource1 z-first');
    // Being older does not let a resource take what another already holds.
    await site.resources.patch('a-masters', { spec: aimedAt(['masters', 'bare'], '2Gi') });
    await site.refused('a-masters', 'NodeSetTaken');
    expect((await site.clusters.get('logs')).metadata.generation).toBe(generation);

    await site.resources.delete('z-first');
    await site.settles('second', 'Progressing');
    await site.settles('a-masters', 'Progressing');
    const cluster = await site.clusters.get('logs');
    expect(['hot', 'bare'].map((name) => containerOf(cluster, name).resources.limits.memory)).toEqual([
      '16Gi',
      '2Gi',
    ]);
  });

  test('has drift put back, but a writer that keeps reverting it is reported and not fought', async () => {
    const site = await withLogs();
    await site.resources.create('size', logsSize.spec);
    await site.settles('size', 'Progressing');
    const revert = () => site.clusters.patch('logs?fieldManager=gitops', { spec: logs.spec });
    await revert();
    await expect.poll(async () => (await site.clusters.get('logs')).spec).toEqual(sizedSpec());

    // The condition lasts only until the next correction is due, so it is read once.
    let contested: any;
    await expect
      .poll(() => revert().then(async () => (contested = await site.condition('size'))))
      .toMatchObject({ status: 'False', reason: 'Contested', message: expect.stringContaining('gitops') });
    await expect
      .poll(() => site.events('size'))
      .toContainEqual(
        expect.objectContaining({ type: 'Warning', reason: 'Contested', message: contested.message }),
      );
    const before = (await site.writes()).length;
    for (const health of ['yellow', 'green', 'yellow']) {
      await revert();
      // A correction that falls due makes a new generation, and ECK reports on each.
      const reported = async () => {
        await site.eck.report('logs', 'Ready', health);
        return (await site.resources.get('size')).status.health;
      };
      await expect.poll(reported).toBe(health);
    }
    expect((await site.writes()).length - before).toBeLessThan(3);
  });
});
