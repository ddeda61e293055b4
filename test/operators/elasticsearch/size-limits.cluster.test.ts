// Sizes that a LimitRange or a quota would refuse only after ECK has deleted a Pod.
import { describe, expect, test } from 'vitest';
import { elastic_configuration, pair, useSearch, type Site } from './search.js';
import { both, containerOf, createSite, eckVersions } from './site.js';

describe.each(eckVersions)('on ECK %s', (version) => {
  const { plane, create, change, running } = useSearch(version);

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

    test("must be given for ECK's monitoring sidecar if a quota counts it", async () => {
      const site = await underQuota({ hard: { cpu: 10 } }, { cpu: 4 });
      await change(site, { monitoring: { metrics: { elasticsearchRefs: [{ name: 'watcher' }] } } });
      expect(await site.refused('search', 'QuotaExceeded')).toContain(
        'container metricbeat of nodeSet data has none',
      );
      const containers = [{ name: 'metricbeat', resources: { limits: { cpu: 1 } } }];
      await change(site, { nodeSets: [{ ...pair[0], podTemplate: { spec: { containers } } }] });
      await site.settles('search', 'Progressing');
    });

    test('that is over the quota already stops a change that restarts nodes, and no other', async () => {
      const site = await underQuota({ hard: { cpu: 2 } }, { cpu: 4 });
      await site.eck.rewrite('search');
      await change(site, { revisionHistoryLimit: 3 });
      await site.settles('search', 'Progressing');
      const restarts = [
        { nodeSets: [{ ...pair[0], config: { 'node.attr.rack': 'a' } }] },
        { nodeSets: [{ ...pair[0], config: { 'xpack.ml.enabled': false } }] },
        { nodeSets: [{ ...pair[0], zoneAwareness: {} }] },
        { transport: { tls: { certificateAuthorities: { configMapName: 'trust' } } } },
        { transport: { tls: { selfSignedCertificates: { disabled: true } } } },
        { remoteClusterServer: { enabled: true } },
      ];
      for (const spec of restarts) {
        await change(site, { nodeSets: pair, transport: null });
        await change(site, spec);
        await site.settles('search', 'QuotaExceeded');
      }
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
});
