// KIND, spelled any way that kubectl takes it.
import type { Client } from '../../src/client/client.js';
import { externalKind, resourceName, type Kind } from '../../src/kube/kind.js';

export interface ServedKind extends Kind {
  readonly singular: string;
  readonly shortNames: readonly string[];
  readonly hasStatus: boolean;
}

export interface Catalog {
  /** In the server's order of preference, of groups and of each group's versions. */
  readonly kinds: readonly ServedKind[];
  /** The API versions whose server does not answer, so that their kinds may be missing. */
  readonly stale: readonly string[];
}

interface Group {
  readonly metadata?: { readonly name?: string };
  readonly versions?: readonly {
    readonly version: string;
    readonly freshness?: string;
    readonly resources?: readonly {
      readonly resource: string;
      readonly responseKind?: { readonly kind: string };
      readonly scope: 'Namespaced' | 'Cluster';
      readonly singularResource?: string;
      readonly shortNames?: readonly string[];
      readonly subresources?: readonly { readonly subresource: string }[];
    }[];
  }[];
}

// Kubernetes has v2 from 1.30.
const accept = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .join();

/** Every kind that the cluster serves, in two requests. */
export async function readCatalog(client: Client): Promise<Catalog> {
  const lists = await Promise.all(
    ['/api', '/apis'].map((path) => client.request<{ items?: Group[] }>({ path, accept })),
  );
  if (lists.some(({ items }) => !items))
    throw new Error(`${client.server} has no aggregated discovery, which Kubernetes has from 1.27`);
  const kinds: ServedKind[] = [];
  const stale: string[] = [];
  for (const { metadata: { name: group = '' } = {}, versions = [] } of lists.flatMap(
    ({ items = [] }) => items,
  )) {
    for (const { version, freshness, resources = [] } of versions) {
      if (freshness === 'Stale') stale.push(`${group}/${version}`);
      for (const { resource: plural, responseKind: { kind = '' } = {}, scope, ...more } of resources) {
        kinds.push({
          ...externalKind({ group, version, kind, plural, scope }),
          singular: more.singularResource || kind.toLowerCase(),
          shortNames: more.shortNames ?? [],
          hasStatus: !!more.subresources?.some(({ subresource }) => subresource === 'status'),
        });
      }
    }
  }
  return { kinds, stale };
}

/**
 * The kinds that `spelling` can mean, one for each group, with kubectl's choice first. It is a plural, a singular, a kind
 * or a short name, in any case, and then perhaps `.GROUP` or `.VERSION.GROUP`. The start of a group's name will do.
 */
export function kindsSpelled({ kinds, stale }: Catalog, spelling: string): [ServedKind, ...ServedKind[]] {
  const [name = '', ...rest] = spelling.toLowerCase().split('.');
  const [version, group, versionsGroup] = [rest[0], rest.join('.'), rest.slice(1).join('.')];
  const places: ((kind: Kind) => boolean)[] = [
    (kind) => rest.length > 1 && kind.version === version && kind.group === versionsGroup,
    (kind) => !group || kind.group === group,
    (kind) => rest.length > 1 && kind.version === version && kind.group.startsWith(versionsGroup),
    (kind) => kind.group.startsWith(group),
  ];
  const named = kinds.filter((each) => [each.plural, each.singular, each.kind.toLowerCase()].includes(name));
  for (const candidates of [named, kinds.filter(({ shortNames }) => shortNames.includes(name))]) {
    for (const isThere of places) {
      const found = candidates.filter(isThere);
      const [first, ...others] = found.filter(
        (kind) => kind === found.find((each) => resourceName(each) === resourceName(kind)),
      );
      if (first) return [first, ...others];
    }
  }
  const doubt = stale.length > 0 ? `, unless it is in ${stale.join(' or ')}, which does not answer` : '';
  throw new Error(`The cluster serves no kind "${spelling}"${doubt}; see "kubectl api-resources"`);
}
