import type { ListWatch } from '../../client/reflector.js';
import type { StoredObject } from '../../kube/kind.js';

/** `source` as if the server had selected by `test`: an object that stops passing it looks deleted. */
export function filtered(
  source: ListWatch<StoredObject>,
  test: (object: StoredObject) => boolean,
): ListWatch<StoredObject> {
  return {
    // With no cluster there is none, and none is asked for.
    get timing() {
      return source.timing;
    },
    latestVersion: (signal) => source.latestVersion(signal),
    async *pages(signal, limit) {
      for await (const page of source.pages(signal, limit)) yield { ...page, items: page.items.filter(test) };
    },
    watch: (position, watcher) =>
      source.watch(position, {
        ...watcher,
        onEvent: ({ type, object }) => watcher.onEvent({ type: test(object) ? type : 'DELETED', object }),
      }),
  };
}
