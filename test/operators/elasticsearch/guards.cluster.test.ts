// Changes that would cost a cluster its data: other nodes, an older version, another volume.
import { describe, expect, test } from 'vitest';
import { elastic_configuration, pair, specOf, useSearch } from './search.js';
import { both, createSite, eckVersions } from './site.js';

const claim = (node: string) => `elasticsearch-data-search-es-${node}`;

describe.each(eckVersions)('on ECK %s', (version) => {
  const { plane, caughtUp, create, change, running } = useSearch(version);

  /** What is left of a resource of two nodes on 8.15.0 once it is deleted. */
  async function deleted() {
    const site = await running({ version: '8.15.0', nodeSets: pair });
    for (const node of ['data-0', 'data-1']) {
      await site.eck.claim('search', node);
      await expect
        .poll(
          async () => (await site.core('GET', `persistentvolumeclaims/${claim(node)}`)).metadata.annotations,
        )
        .toMatchObject({ 'opkit.dev/elasticsearch-version': '8.15.0' });
    }
    await site.resources.delete('search');
    await caughtUp();
    await site.kubectl(['delete', 'elasticsearch/search', '--ignore-not-found']);
    return site;
  }

  describe('a cluster that is made again', () => {
    test('is refused with other or fewer nodes, and comes back with its own and its version', async () => {
      const site = await deleted();
      await create(site);
      const message = await site.refused('search', 'VolumesAtRisk');
      expect(message).toContain(`${claim('data-0')}, ${claim('data-1')}, which`);
      expect(message).toContain('(data with count 2)');
      await change(site, { nodeSets: [{ name: 'data' }] });
      expect(await site.refused('search', 'VolumesAtRisk')).toContain(`Claims ${claim('data-1')}, which`);
      expect(await specOf(site)).toBeUndefined();

      await change(site, { nodeSets: pair });
      await site.settles('search', 'Progressing');
      expect((await specOf(site)).version).toBe('8.15.0');

      // Only a node that runs can hand over its data.
      await change(site, { nodeSets: [{ name: 'data' }] });
      await site.settles('search', 'VolumesAtRisk');
      await site.eck.report('search', 'Ready', 'green');
      await expect.poll(async () => (await specOf(site)).nodeSets[0].count).toBe(1);
    });

    test('keeps its nodeSets until its nodes have formed a cluster on the data', async () => {
      const site = await deleted();
      await create(site, { nodeSets: pair });
      await site.settles('search', 'Progressing');
      await site.eck.report('search', 'ApplyingChanges', 'unknown');
      await change(site, { nodeSets: [{ name: 'renamed', count: 2 }] });
      expect(await site.refused('search', 'VolumesAtRisk')).not.toContain('delete those');

      // ECK sets status.version as soon as there is a StatefulSet.
      await site.eck.statefulSet('search', 'data', 2);
      await caughtUp();
      await site.eck.report('search', 'ApplyingChanges', 'unknown', { version: '8.15.0' });
      await change(site, { nodeSets: [{ name: 'data', count: 1 }] });
      await site.settles('search', 'VolumesAtRisk');
      await site.eck.report('search', 'ApplyingChanges', 'yellow');
      await expect.poll(async () => (await specOf(site)).nodeSets[0].count).toBe(1);
    });

    test('keeps a node that no StatefulSet has yet, although the others run', async () => {
      const site = await deleted();
      await create(site, { nodeSets: pair });
      await site.settles('search', 'Progressing');
      await site.eck.statefulSet('search', 'data', 1);
      await site.eck.report('search', 'ApplyingChanges', 'yellow', { version: '8.15.0' });
      await change(site, { nodeSets: [{ name: 'data', count: 1 }] });
      expect(await site.refused('search', 'VolumesAtRisk')).toContain(`Claims ${claim('data-1')}, which`);
    });

    test('comes back on the version that ran, not on one that never started', async () => {
      const site = await deleted();
      await create(site, { nodeSets: pair, version: '8.91.0' });
      await site.settles('search', 'Progressing');
      await site.eck.report('search', 'ApplyingChanges', 'unknown', { version: '8.91.0' });
      await caughtUp();
      await site.resources.delete('search');
      await caughtUp();
      await site.kubectl(['delete', 'elasticsearch/search', '--ignore-not-found']);
      await create(site, { nodeSets: pair, version: '8.15.0' });
      await site.settles('search', 'Progressing');
    });

    test('goes on once the claims are deleted or set aside', async () => {
      const site = await deleted();
      await create(site);
      await site.settles('search', 'VolumesAtRisk');
      await site.core('DELETE', `persistentvolumeclaims/${claim('data-0')}`);
      await site.kubectl(['label', 'pvc', claim('data-1'), 'elasticsearch.k8s.elastic.co/cluster-name-']);
      await site.settles('search', 'Progressing');
      expect((await specOf(site)).version).toBe('8.19.19');
    });

    test('takes neither an older version nor one with no upgrade path', async () => {
      const site = await deleted();
      await create(site, { nodeSets: pair, version: '8.9.0' });
      const message = await site.refused('search', 'Downgrade');
      expect(message).toContain('from 8.15.0');
      expect(message).not.toContain('delete');
      await change(site, { version: '9.1.0' });
      expect(await site.refused('search', 'VersionMismatch')).toContain('start on 8.15.0');
      expect(await specOf(site)).toBeUndefined();
      await change(site, { version: '8.16.0' });
      await site.settles('search', 'Progressing');
    });

    test('takes the next major version where ECK does', async () => {
      const site = await createSite(plane);
      await site.eck.claim('search', 'default-0');
      await site.kubectl(['annotate', 'pvc', claim('default-0'), 'opkit.dev/elasticsearch-version=8.19.0']);
      await create(site, { version: '9.1.0' });
      await site.settles('search', 'Progressing');
    });

    test('on claims with no record of their version needs spec.version', async () => {
      const site = await createSite(plane);
      await site.eck.claim('search', 'default-0');
      await site.eck.claim('other', 'data-0');
      await create(site);
      expect(await site.refused('search', 'VersionUnknown')).toContain(claim('default-0'));
      expect(await site.writes()).toEqual([]);
      await change(site, { version: '8.15.0' });
      await site.settles('search', 'Progressing');
    });

    test("is not told to delete the claims of someone else's cluster", async () => {
      const site = await createSite(plane);
      await site.clusters.create('search', { version: '8.1.0', nodeSets: pair });
      await site.eck.claim('search', 'data-0');
      await create(site, { version: '8.1.0' });
      await site.refused('search', 'NameTaken');
      await site.clusters.delete('search');
      await site.settles('search', 'VolumesAtRisk');
      expect(await specOf(site)).toBeUndefined();
    });
  });

  test('a new cluster that never started can rename its nodeSet', async () => {
    const site = await createSite(plane);
    await create(site);
    await site.settles('search', 'Progressing');
    await site.eck.statefulSet('search', 'default', 1);
    await site.eck.claim('search', 'default-0');
    await change(site, { nodeSets: pair });
    await expect.poll(async () => (await specOf(site)).nodeSets[0].name).toBe('data');
  });

  test('a nodeSet can have a count of 0, but not the last master', async () => {
    const site = await running({ nodeSets: [...pair, { name: 'warm' }] });
    await change(site, { nodeSets: [...pair, { name: 'warm', count: 0 }] });
    await expect.poll(async () => (await specOf(site)).nodeSets[1].count).toBe(0);
    await change(site, { nodeSets: [{ name: 'data', count: 0 }] });
    await site.settles('search', 'NoMaster');
  });

  test('a version is recorded once one node is ready on it', async () => {
    const site = await running({ version: '8.15.0', nodeSets: pair });
    await site.eck.claim('search', 'data-0');
    const recorded = async () =>
      (await site.core('GET', `persistentvolumeclaims/${claim('data-0')}`)).metadata.annotations?.[
        'opkit.dev/elasticsearch-version'
      ];
    await expect.poll(recorded).toBe('8.15.0');
    await change(site, { version: '8.16.0' });
    await site.settles('search', 'Progressing');
    await site.eck.pod('search', 'data-0');
    await site.kubectl(['label', 'pod', 'search-es-data-0', 'elasticsearch.k8s.elastic.co/version=8.16.0']);
    await caughtUp();
    expect(await recorded()).toBe('8.15.0');
    await site.core('PATCH', 'pods/search-es-data-0/status', {
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    });
    await expect.poll(recorded).toBe('8.16.0');
  });

  test("a downgrade is refused with no webhook of ECK's, also of an upgrade by hand", async () => {
    const site = await running({ version: '8.15.0' });
    await change(site, { version: '8.9.0' });
    expect(await site.refused('search', 'Downgrade')).toContain('from 8.15.0 to spec.version 8.9.0');
    await change(site, { version: '8.15.0' });
    await site.settles('search', 'Reconciled');
    await site.clusters.patch('search', { spec: { version: '8.91.0' } });
    await site.settles('search', 'Downgrade');
    expect(await site.writes()).toHaveLength(1);

    await site.kubectl([
      'annotate',
      'elasticsearch/search',
      'eck.k8s.elastic.co/disable-downgrade-validation=true',
    ]);
    await expect.poll(async () => (await specOf(site)).version).toBe('8.15.0');
  });

  test('a restored cluster, whose owner has a new uid and no status, keeps its version', async () => {
    const site = await running({ version: '8.15.0' });
    const { apiVersion, kind, metadata, spec } = await site.clusters.get('search');
    const { labels, annotations } = metadata;
    await site.resources.delete('search');
    await caughtUp();
    await site.kubectl(['delete', 'elasticsearch/search', '--ignore-not-found']);
    // A backup tool strips the owner references, which name uids that are gone.
    const restored = { name: 'search', labels, annotations };
    await site.kubectl(['create', '-f', '-'], { apiVersion, kind, metadata: restored, spec });
    await create(site);
    await site.settles('search', 'Progressing');
    const cluster = await site.clusters.get('search');
    expect(cluster.metadata.ownerReferences[0].uid).toBe((await site.resources.get('search')).metadata.uid);
    expect(cluster.spec).toEqual(spec);
  });

  describe('a volume', () => {
    const template = (storage: string) => ({
      metadata: { name: 'elasticsearch-data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
    });

    test('of a new cluster grows with no other change to its template, which an edit cannot remove', async () => {
      const site = await running();
      const templates = async () => (await specOf(site)).nodeSets[0].volumeClaimTemplates;
      expect(await templates()).toEqual([template('1Gi')]);
      await change(site, { nodeSets: [{ name: 'default', storage: '10Gi' }] });
      await expect.poll(templates).toEqual([template('10Gi')]);
      await site.clusters.patch('search', [{ op: 'remove', path: '/spec/nodeSets/0/volumeClaimTemplates' }]);
      await expect.poll(templates).toEqual([template('10Gi')]);
      expect((await site.resources.get('search')).status).not.toHaveProperty('warnings');
    });

    test('of a cluster that began with no template is left as it is, and the way is told', async () => {
      const site = await createSite(plane);
      // Refused at first, so that the cluster can be laid down as the first release made it.
      await create(site, { elastic_configuration: { cpu: 2, memory: '4m' } });
      const { apiVersion, kind, metadata } = await site.resources.get('search');
      const containers = [{ name: 'elasticsearch', resources: both('2', '4Gi') }];
      const nodeSet = {
        name: 'default',
        count: 1,
        config: { 'node.store.allow_mmap': false },
        podTemplate: { spec: { containers } },
      };
      const spec = {
        version: '8.19.19',
        volumeClaimDeletePolicy: 'DeleteOnScaledownOnly',
        nodeSets: [nodeSet],
      };
      await site.kubectl(
        ['apply', '--server-side', '--field-manager=my-custom-resource-operator', '-f', '-'],
        {
          apiVersion: 'elasticsearch.k8s.elastic.co/v1',
          kind: 'Elasticsearch',
          metadata: {
            name: 'search',
            labels: { 'opkit.dev/operator': 'opkit' },
            ownerReferences: [{ apiVersion, kind, name: 'search', uid: metadata.uid, controller: true }],
          },
          spec,
        },
      );
      await site.eck.report('search', 'Ready', 'green');
      await change(site, { elastic_configuration });
      await site.settles('search', 'Reconciled');
      expect(await site.clusters.get('search')).toMatchObject({ metadata: { generation: 1 }, spec });
      const [warning] = (await site.resources.get('search')).status.warnings;
      expect(warning).toContain('give it a new name and its storage');

      await change(site, { nodeSets: [{ name: 'default', storage: '10Gi' }] });
      expect(await site.refused('search', 'VolumeFixed')).toBe(warning);
      expect(await specOf(site)).toEqual(spec);
      await change(site, { nodeSets: [{ name: 'roomy', storage: '10Gi' }] });
      await site.settles('search', 'Progressing');
      expect((await specOf(site)).nodeSets[0].volumeClaimTemplates).toEqual([template('10Gi')]);
      expect((await site.resources.get('search')).status).not.toHaveProperty('warnings');
    });
  });
});
