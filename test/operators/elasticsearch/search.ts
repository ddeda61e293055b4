import { useElasticsearchOperator } from './operator.js';
import { createSite, type eckVersions } from './site.js';

export type Site = Awaited<ReturnType<typeof createSite>>;

export const elastic_configuration = { cpu: 2, memory: '4Gi' };
export const pair = [{ name: 'data', count: 2 }];
export const specOf = async (site: Site) => (await site.clusters.get('search'))?.spec;

/** The operator, and what a user does to one resource named `search`. */
export function useSearch(version: (typeof eckVersions)[number]) {
  const { plane, caughtUp } = useElasticsearchOperator(version);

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

  return { plane, caughtUp, create, change, running };
}
