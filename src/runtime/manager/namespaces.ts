import { Namespace } from '../../kube/built-in.js';
import { Cache, type CacheContext } from '../cache/cache.js';

/** Keeps `caches` on the namespaces that match a label selector. */
export class NamespaceSelector {
  /** The namespaces that match. */
  readonly cache: Cache;
  private started = false;
  private due = false;

  constructor(
    selector: string,
    private readonly caches: readonly Cache[],
    private readonly context: CacheContext,
  ) {
    this.cache = new Cache({ kind: Namespace, selector, metadataOnly: true }, context);
  }

  /** Starts `caches` once the namespaces are known: until then, a list across them would be wrongly empty. */
  start(signal: AbortSignal): void {
    const follow = (): void => {
      this.due = false;
      if (signal.aborted || !this.cache.filled || this.cache.problem()) return;
      const namespaces = [...this.cache.store.objects.keys()];
      this.context.log.info({ namespaces: namespaces.length }, 'Watching the selected namespaces');
      for (const cache of this.caches) cache.setNamespaces(namespaces);
      if (!this.started) for (const cache of this.caches) cache.start(signal);
      this.started = true;
    };
    // A list's many changes are handled together.
    const soon = (): void => {
      if (!this.due) queueMicrotask(follow);
      this.due = true;
    };
    this.cache.onState.push(soon);
    this.cache.onChange.push(({ next, previous }) => (!next || !previous) && soon());
    this.cache.start(signal);
  }
}
