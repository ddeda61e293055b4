import pLimit from 'p-limit';
import type { Client } from '../../src/client/client.js';
import { Collection, type Filter } from '../../src/client/collection.js';
import { isApiError } from '../../src/client/errors.js';
import { objectPath } from '../../src/client/paths.js';
import { resourceName, type Kind, type Stored } from '../../src/kube/kind.js';
import { messageOf } from '../../src/util/errors.js';

const maxListed = 10_000;
const requestsAtOnce = 8;
// Their metadata tells all that is needed, so no Secret's data is ever asked for.
const byMetadata = ['secrets', 'configmaps', 'roles', 'clusterroles'];

const isByMetadata = ({ plural, group }: Kind): boolean =>
  byMetadata.includes(plural) && (!group || group.endsWith('.k8s.io'));

/** One object, as it is now. Rejects with the server's refusal. */
export async function getObject<K extends Kind>(
  client: Client,
  kind: K,
  namespace: string | undefined,
  name: string,
): Promise<Stored<K>> {
  const accept = isByMetadata(kind)
    ? 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1'
    : undefined;
  const object = await client.request<Stored<K>>({ path: objectPath(kind, namespace, name), accept });
  return { ...object, apiVersion: kind.apiVersion, kind: kind.kind };
}

/** One look at a cluster. What cannot be read is undefined, never empty, and is noted in `unread`. */
export class Reader {
  readonly unread = new Set<string>();
  private readonly lists = new Map<string, Promise<unknown>>();
  private readonly limit = pLimit(requestsAtOnce);

  constructor(readonly client: Client) {}

  /** Null if the server says that there is none. */
  get<K extends Kind>(
    kind: K,
    namespace: string | undefined,
    name: string,
  ): Promise<Stored<K> | null | undefined> {
    return this.attempt(`get ${resourceName(kind)}/${name}${placeOf(kind, namespace)}`, () =>
      getObject(this.client, kind, namespace, name).catch((error: unknown) => {
        if (isApiError(error, 'NotFound')) return null;
        throw error;
      }),
    );
  }

  /** Without a namespace, in all. The same list is asked for once. */
  list<K extends Kind>(
    kind: K,
    namespace: string | undefined,
    filter: Filter = {},
  ): Promise<Stored<K>[] | undefined> {
    const what = `list ${resourceName(kind)}${placeOf(kind, namespace)}`;
    const read = async (): Promise<Stored<K>[]> => {
      const props = { ...filter, namespace, metadataOnly: isByMetadata(kind) };
      const all: Stored<K>[] = [];
      for await (const { items } of new Collection<Stored<K>>(this.client.transport, kind, props).pages()) {
        if (all.push(...items) > maxListed) throw new Error(`there are more than ${maxListed}`);
      }
      return all;
    };
    const key = what + JSON.stringify(filter);
    if (!this.lists.has(key)) this.lists.set(key, this.attempt(what, read));
    return this.lists.get(key) as Promise<Stored<K>[] | undefined>;
  }

  /** `what` follows "You may not". */
  async attempt<T>(what: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await this.limit(work);
    } catch (error) {
      this.unread.add(
        isApiError(error, 'Forbidden') ? `You may not ${what}` : `Cannot ${what}: ${messageOf(error)}`,
      );
      return undefined;
    }
  }
}

function placeOf(kind: Kind, namespace: string | undefined): string {
  return kind.namespaced ? ` in ${namespace ?? 'all namespaces'}` : '';
}
