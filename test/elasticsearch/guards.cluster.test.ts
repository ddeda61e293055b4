import { describe, expect, test } from 'vitest';
import { cause, denial, field, values } from './denials.js';
import { onWrite } from './intercept.js';
import { useElasticsearchOperator } from './operator.js';
import { both, containerOf, createSite, eckVersions } from './site.js';

const elastic_configuration = { cpu: 2, memory: '4Gi' };
const pair = [{ name: 'data', count: 2 }];
const claim = (node: string) => `elasticsearch-data-search-es-${node}`;

describe.each(eckVersions)('on ECK %s', (version) => {
  const { plane, caughtUp } = useElasticsearchOperator(version);
  type Site = Awaited<ReturnType<typeof createSite>>;

  async function create(site: Site, spec: object = {}) {
    await caughtUp();
    await site.resources.create('search', { elastic_configuration, ...spec });
  }

  async function change(site: Site, spec: object) {
    await caughtUp();
    await site.resources.patch('search', { spec });
  }

  async function running(spec: object = {}) {
    const site = await createSite(plane);
    await site.resources.create('search', { elastic_configuration, ...spec });
    await site.settles('search', 'Progressing');
    await site.eck.report('search', 'Ready', 'green');
    await site.settles('search', 'Reconciled');
    return site;
  }

  const specOf = async (site: Site) => (await site.clusters.get('search'))?.spec;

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

    test('goes on once the claims are deleted or set aside', async () => {
      const site = await deleted();
      await create(site);
      await site.settles('search', 'VolumesAtRisk');
      await site.core('DELETE', `persistentvolumeclaims/${claim('data-0')}`);
      await site.kubectl(['label', 'pvc', claim('data-1'), 'elasticsearch.k8s.elastic.co/cluster-name-']);
      await site.settles('search', 'Progressing');
      expect((await specOf(site)).version).toBe('8.19.19');
    });

    test('takes neither an older version nor another major one', async () => {
      const site = await deleted();
      await create(site, { nodeSets: pair, version: '8.9.0' });
      expect(await site.refused('search', 'Downgrade')).toContain('from 8.15.0');
      await change(site, { version: '9.1.0' });
      expect(await site.refused('search', 'VersionMismatch')).toContain('start on 8.15.0');
      expect(await specOf(site)).toBeUndefined();
      await change(site, { version: '8.16.0' });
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

  describe('a size', () => {
    const limit = (site: Site, ...limits: object[]) =>
      site.core('POST', 'limitranges', { metadata: { name: 'sizes' }, spec: { limits } });
    const sidecar = { name: 'shipper', image: 'example.invalid/shipper' };

    test.each([
      [
        { type: 'Container', max: { memory: '6Gi' } },
        '6Gi',
        '6145Mi',
        'at most 6Gi of memory, and container elasticsearch of nodeSet data would have 6145Mi',
      ],
      [{ type: 'Container', min: { memory: '3Gi' } }, '3Gi', '2Gi', 'at least 3Gi of memory'],
      [{ type: 'Pod', max: { memory: '9Gi' } }, '6Gi', '7Gi', 'each Pod of nodeSet data would have 10Gi'],
    ])(
      'is judged by the LimitRange %j as the API server judges its Pod',
      async (range, good, bad, message) => {
        const site = await running({
          nodeSets: [{ name: 'data', podTemplate: { spec: { containers: [sidecar] } } }],
        });
        const defaults = { type: 'Container', default: { memory: '3Gi' } };
        await limit(site, ...(range.type === 'Pod' ? [defaults, range] : [{ ...defaults, ...range }]));
        await change(site, { elastic_configuration: { memory: bad } });
        expect(await site.refused('search', 'OutsideLimitRange')).toContain(message);
        expect(await site.writes()).toHaveLength(1);
        const containers = [sidecar, { ...sidecar, name: 'elasticsearch', resources: both('2', bad) }];
        await expect(
          site.core('POST', 'pods?dryRun=All', { metadata: { name: 'a' }, spec: { containers } }),
        ).rejects.toThrow(`memory usage per ${range.type}`);

        await change(site, { elastic_configuration: { memory: good } });
        await site.settles('search', 'Progressing');
        await site.eck.pod('search', 'data-0', '?dryRun=All');
      },
    );

    test.each([
      [
        { restartPolicy: 'Always', resources: both('1', '7Gi') },
        'at most 6Gi of memory, and container shipper',
      ],
      [{ resources: both('1', '10Mi') }, 'at least 64Mi of memory, and container shipper'],
    ])('of the init container %j is held to a LimitRange', async (container, message) => {
      const site = await running();
      await limit(site, { type: 'Container', min: { memory: '64Mi' }, max: { memory: '6Gi' } });
      const spec = { initContainers: [{ ...sidecar, ...container }] };
      await change(site, { nodeSets: [{ name: 'default', podTemplate: { spec } }] });
      expect(await site.refused('search', 'OutsideLimitRange')).toContain(message);
    });

    test('of a volume is held to a LimitRange, which does not stop a cluster that stays as it is', async () => {
      const site = await running();
      await limit(
        site,
        { type: 'PersistentVolumeClaim', max: { storage: '5Gi' } },
        { type: 'Container', max: { cpu: 1 } },
      );
      await change(site, { nodeSets: [{ name: 'default', storage: '6Gi' }] });
      expect(await site.refused('search', 'OutsideLimitRange')).toContain('at most 5Gi of storage');
      await change(site, { nodeSets: null });
      await site.settles('search', 'Reconciled');
    });

    /** Two nodes of 4Gi, with the usage that the quota controller would count. */
    async function underQuota(spec: object, used: object) {
      const site = await running({ nodeSets: pair });
      for (const node of ['data-0', 'data-1']) {
        await site.eck.pod('search', node);
        await site.eck.claim('search', node);
      }
      const { spec: stored } = await site.core('POST', 'resourcequotas', {
        metadata: { name: 'team' },
        spec,
      });
      await site.core('PATCH', 'resourcequotas/team/status', { status: { hard: stored.hard, used } });
      return site;
    }

    test('must fit a quota with all its nodes, and goes on when the quota is raised', async () => {
      const site = await underQuota({ hard: { 'limits.memory': '12Gi' } }, { 'limits.memory': '8Gi' });
      await change(site, { elastic_configuration: { memory: '7Gi' } });
      expect(await site.refused('search', 'QuotaExceeded')).toContain(
        'ResourceQuota team allows 12Gi of limits.memory, and the change needs 14Gi, with 8Gi in use now',
      );
      // The old nodes run until the new ones have their data.
      await change(site, { elastic_configuration, nodeSets: [{ name: 'renamed', count: 2 }] });
      expect(await site.refused('search', 'QuotaExceeded')).toContain('needs 16Gi');
      await change(site, { elastic_configuration: { memory: '7Gi' }, nodeSets: pair });
      await site.settles('search', 'QuotaExceeded');
      expect(await site.writes()).toHaveLength(1);
      await site.core('PATCH', 'resourcequotas/team', { spec: { hard: { 'limits.memory': '14Gi' } } });
      await site.settles('search', 'Progressing');
    });

    test('must be given for a new sidecar if a quota counts it', async () => {
      const site = await underQuota({ hard: { cpu: 10 } }, { cpu: 4 });
      const add = (container: object) =>
        change(site, { nodeSets: [{ ...pair[0], podTemplate: { spec: { containers: [container] } } }] });
      await add(sidecar);
      expect(await site.refused('search', 'QuotaExceeded')).toContain(
        'needs requests.cpu on every container, and container shipper of nodeSet data has none',
      );
      await expect(
        site.core('POST', 'pods?dryRun=All', { metadata: { name: 'a' }, spec: { containers: [sidecar] } }),
      ).rejects.toThrow('must specify cpu');
      await add({ ...sidecar, resources: { limits: { cpu: 1 } } });
      await site.settles('search', 'Progressing');
    });

    const highOnly = { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['high'] }] };
    test.each([
      [{ hard: { pods: 2 } }, { pods: 2 }, { count: 3 }, 'QuotaExceeded'],
      [{ hard: { pods: 2 } }, { pods: 2 }, { cpu: 3 }, 'Progressing'],
      [
        { hard: { 'requests.storage': '9Gi' } },
        { 'requests.storage': '2Gi' },
        { storage: '5Gi' },
        'QuotaExceeded',
      ],
      // Already over it, so the first Pod to go could not come back.
      [{ hard: { cpu: 2 } }, { cpu: 4 }, { cpu: 1 }, 'QuotaExceeded'],
      [{ hard: { cpu: 4 }, scopes: ['NotTerminating'] }, { cpu: 4 }, { cpu: 3 }, 'QuotaExceeded'],
      [{ hard: { cpu: 1 }, scopeSelector: highOnly }, { cpu: 0 }, { cpu: 3 }, 'Progressing'],
    ])('under the quota %j with %j used, changed by %j, gives %s', async (quota, used, nodeSet, reason) => {
      const site = await underQuota(quota, used);
      await change(site, { nodeSets: [{ ...pair[0], ...nodeSet }] });
      await site.settles('search', reason);
    });

    test("of someone else's cluster is held to the same limits", async () => {
      const site = await createSite(plane);
      await site.clusters.create('logs', { version: '8.19.19', nodeSets: pair });
      await limit(site, { type: 'Container', max: { cpu: 1 } });
      await create(site, { elasticsearchRef: { name: 'logs' } });
      await site.refused('search', 'OutsideLimitRange');
      await site.core('POST', 'resourcequotas', {
        metadata: { name: 'team' },
        spec: { hard: { memory: '7Gi' } },
      });
      await change(site, { elastic_configuration: { cpu: 1 } });
      await site.refused('search', 'QuotaExceeded');
      expect(await site.writes()).toEqual([]);
    });

    test('is judged for any number of nodes and volumes, with no list of them all', async () => {
      const site = await createSite(plane);
      const hard = { pods: 100_000, persistentvolumeclaims: 1_000_000 };
      await site.core('POST', 'resourcequotas', { metadata: { name: 'team' }, spec: { hard } });
      const volumeClaimTemplates = Array.from({ length: 32 }, (_, at) => ({
        metadata: { name: `v${at}` },
        spec: {},
      }));
      const nodeSets = Array.from({ length: 64 }, (_, at) => ({
        name: `n${at}`,
        count: 1000,
        volumeClaimTemplates,
      }));
      await create(site, { nodeSets });
      expect(await site.refused('search', 'QuotaExceeded')).toContain('the change needs 2000Ki');

      await site.clusters.create('logs', { version: '8.19.19', nodeSets: [{ name: 'data', count: 2e9 }] });
      await site.resources.create('logs', { elastic_configuration, elasticsearchRef: { name: 'logs' } });
      await site.refused('logs', 'QuotaExceeded');
    });

    test('too small to start in is applied, with a warning', async () => {
      const site = await running({ elastic_configuration: { cpu: 1, memory: '256Mi' } });
      const { warnings } = (await site.resources.get('search')).status;
      expect(warnings).toEqual([
        expect.stringContaining('memory is 256Mi, in which Elasticsearch is likely'),
      ]);
      await expect
        .poll(() => site.events('search'))
        .toMatchObject([{ type: 'Warning', message: warnings[0] }]);
      expect(containerOf(await site.clusters.get('search'), 'default').resources).toEqual(both('1', '256Mi'));
    });
  });

  describe.each(['its own cluster', "someone else's"])('for %s, status and Events', (whose) => {
    async function sized() {
      if (whose === 'its own cluster') return running();
      const site = await createSite(plane);
      await site.clusters.create('search', { version: '8.19.19', nodeSets: [{ name: 'default', count: 1 }] });
      await create(site, { elasticsearchRef: { name: 'search' } });
      await site.settles('search', 'Progressing');
      return site;
    }

    test("give the cause of ECK's denial, until it relents", async () => {
      const site = await sized();
      let text: string | undefined = denial(`${field}: Invalid value: ${values[version]}: ${cause}`);
      await onWrite(plane, site.namespace, 'search', () => text);
      await site.resize('search', { memory: '8Gi' });
      expect(await site.refused('search', 'Denied')).toBe(`ECK refuses the change: ${cause} (${field})`);
      text = undefined;
      await site.settles('search', 'Progressing');
    });

    test("give ECK's reason for not being done, and before it a Pod that cannot be scheduled", async () => {
      const site = await sized();
      const message = 'Nodes upgrade: some nodes are not back in the cluster yet';
      const conditions = [{ type: 'ReconciliationComplete', status: 'False', message }];
      await site.eck.report('search', 'ApplyingChanges', 'yellow', { conditions });
      const expected = `Elasticsearch search: ${message}; phase is ApplyingChanges and health is yellow`;
      await expect.poll(() => site.condition('search')).toMatchObject({ message: expected });
      await expect
        .poll(() => site.events('search'))
        .toContainEqual(expect.objectContaining({ message: expected }));

      await site.eck.pod('search', 'default-0');
      const unscheduled = {
        type: 'PodScheduled',
        status: 'False',
        reason: 'Unschedulable',
        message: '0/3 nodes are available: 3 Insufficient memory.',
      };
      await site.core('PATCH', 'pods/search-es-default-0/status', { status: { conditions: [unscheduled] } });
      expect(await site.refused('search', 'Unschedulable')).toMatch(
        /^Pod search-es-default-0: .*3 Insufficient memory\. Elasticsearch search: Nodes upgrade/,
      );
      await site.eck.report('search', 'Ready', 'green', { conditions: null });
      await site.settles('search', 'Reconciled');
    });
  });
});
