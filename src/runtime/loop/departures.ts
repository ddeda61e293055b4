// Objects that stopped matching a controller's `only` while no replica was watching.
import type { Client } from '../../client/client.js';
import { Collection } from '../../client/collection.js';
import { parentKey } from '../../controller/ownership.js';
import { keyOf } from '../../kube/kind.js';
import type { Services } from '../pass/services.js';

/** The keys of those that still have children or the finalizer, in `namespace` or wherever it watches. */
export async function* departedUnseen(
  { controller, cluster }: Pick<Services, 'controller' | 'cluster'>,
  namespace: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const { kind, definition } = controller;
  const primary = cluster.primary(controller);
  for (const owned of definition.owns) {
    for (const child of cluster.children(owned).store.list({ namespace })) {
      const key = parentKey(kind, child);
      if (key && !primary.store.objects.has(key)) yield key;
    }
  }
  // With a test, the cache itself keeps what has the finalizer. No selector can ask for that.
  if (!definition.only?.selector || !definition.finalize) return;
  for (const each of namespace && kind.namespaced ? [namespace] : primary.namespaces) {
    if (primary.problem(each)) continue;
    const filter = { namespace: each, labelSelector: cluster.props.selector, metadataOnly: true };
    const all = new Collection((cluster.props.client as Client).transport, kind, filter);
    for await (const { items } of all.pages(signal)) {
      for (const object of items) {
        const isHeld = cluster.peersOf(controller).finalizersOn(object).length > 0;
        if (isHeld && !definition.only.matches(object)) yield keyOf(object.metadata);
      }
    }
  }
}
