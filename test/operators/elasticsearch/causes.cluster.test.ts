// What status and Events say when ECK refuses a change or does not finish it.
import { describe, expect, test } from 'vitest';
import { cause, denial, field, values } from './denials.js';
import { onWrite } from './intercept.js';
import { useSearch, type Site } from './search.js';
import { createSite, eckVersions } from './site.js';

describe.each(eckVersions)('on ECK %s', (version) => {
  const { plane, create, running } = useSearch(version);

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

    const messageOf = async (site: Site) => (await site.condition('search'))?.message;

    test('give the reason of a stalled downscale', async () => {
      const site = await sized();
      const explanation = 'shard [0] [primary] of index [logs] cannot move';
      const nodes = [{ name: 'search-es-default-1', shutdownStatus: 'STALLED', explanation }];
      const inProgressOperations = { downscale: { nodes, stalled: true }, upgrade: {}, upscale: {} };
      await site.eck.report('search', 'Stalled', 'green', { inProgressOperations });
      expect(await site.refused('search', 'RolloutStuck')).toContain(
        `search-es-default-1 cannot leave yet: ${explanation}`,
      );
    });

    test('give the reason why ECK finds the spec invalid', async () => {
      const site = await sized();
      await site.eck.event(await site.clusters.get('search'), 'Validation', 'Unsupported version');
      await site.eck.report('search', 'Invalid', 'unknown');
      await expect.poll(() => messageOf(site)).toContain('Unsupported version');
      await site.refused('search', 'RolloutStuck');
    });

    test('give the refusal of a Pod, until there is one', async () => {
      const site = await sized();
      await site.eck.report('search', 'ApplyingChanges', 'unknown');
      const refusal =
        'pods "search-es-default-0" is forbidden: failed quota: team: must specify cpu for: metricbeat';
      await site.eck.event(await site.eck.statefulSet('search', 'default', 1), 'FailedCreate', refusal);
      expect(await site.refused('search', 'RolloutStuck')).toContain('must specify cpu for: metricbeat');
      await site.eck.pod('search', 'default-0');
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
