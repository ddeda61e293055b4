import type { Client } from '../../client/client.js';
import { Collection } from '../../client/collection.js';
import type { Access, ListFilter } from '../../controller/access.js';
import { isSecret } from '../../kube/groups.js';
import { keyOf, type Kind, type Live, type StoredObject } from '../../kube/kind.js';
import { compileSelector, formatSelector, matchesFields } from '../../kube/selector.js';
import { deepFreeze } from '../../util/frozen.js';
import { throwingOnOmitted, withoutData } from '../cache/cached-form.js';

interface Scope {
  /** Undefined for a cluster-scoped kind, or in a list for every namespace. */
  readonly namespace: string | undefined;
  readonly signal: AbortSignal;
}

/** Where webhooks read. */
export interface ObjectSource {
  find(kind: Kind, name: string, scope: Scope): Promise<StoredObject | undefined>;
  list(kind: Kind, labelSelector: string, scope: Scope): AsyncIterable<StoredObject> | Iterable<StoredObject>;
}

/** The API server itself: a standby answers webhooks too, and has no cache. */
export function serverSource(client: Client, watched: readonly string[] | undefined): ObjectSource {
  return {
    find: (kind, name, { namespace, signal }) => client.resource(kind, namespace).find(name, { signal }),
    async *list(kind, labelSelector, { namespace: one, signal }) {
      for (const namespace of (kind.namespaced && !one && watched) || [one]) {
        const props = { namespace, labelSelector, metadataOnly: isSecret(kind) };
        for await (const { items } of new Collection(client.transport, kind, props).pages(signal))
          yield* items;
      }
    },
  };
}

/** The handles of one request, by the names in `uses`. `own` has the namespace of the object under review. */
export function readersFor(uses: Readonly<Record<string, Access>>, source: ObjectSource, own: Scope): object {
  const readerOf = ({ kind, selector = '', fieldSelector }: Access): object => ({
    async get(name: string, given = own.namespace): Promise<Live | undefined> {
      if (kind.namespaced && !given) throw new Error(`get needs the namespace of ${kind.kind} ${name}`);
      const found = await source.find(kind, name, { ...own, namespace: kind.namespaced ? given : undefined });
      const selected =
        found && compileSelector(selector)(found.metadata.labels) && matchesFields(found, fieldSelector);
      return selected ? deepFreeze(found) : undefined;
    },
    async list({
      namespace = own.namespace,
      allNamespaces,
      labelSelector = '',
      where,
    }: ListFilter<Live> = {}): Promise<Live[]> {
      const scope = { ...own, namespace: allNamespaces || !kind.namespaced ? undefined : namespace };
      const labels = [selector, formatSelector(labelSelector)].filter((each) => each.trim()).join(',');
      const kept: Live[] = [];
      for await (const found of source.list(kind, labels, scope)) {
        const object = isSecret(kind) ? throwingOnOmitted(withoutData(found)) : deepFreeze(found);
        if (matchesFields(found, fieldSelector) && (!where || where(object))) kept.push(object);
      }
      return kept.sort((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
    },
  });
  return Object.fromEntries(Object.entries(uses).map(([name, access]) => [name, readerOf(access)]));
}
