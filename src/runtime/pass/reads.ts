import { idOf, keyOf, resourceName, type Kind, type Live } from '../../kube/kind.js';
import type { Cache } from '../cache/cache.js';
import { Interrupt, resultOf, unlistable, type PassResult } from './result.js';

/** Which objects a read was about, and what in them matters. */
export interface Interest {
  /** @default - any */
  readonly test?: (object: Live) => boolean;
  /** @default - all of it */
  readonly pick?: (object: Live) => unknown;
  /** `render` or the plan read it, and neither gets the answer to a later write of the same pass. */
  readonly forChildren?: boolean;
}

/** Has a change bring another pass. `topic` is an object's key, a `listTopic` or a `namespaceTopic`. */
export type Watch = (cache: Cache, topic: string, interest: Interest) => void;

/** No key ends in a slash. `namespace` is undefined for a list across all of them. */
export function listTopic(namespace: string | undefined): string {
  return `${namespace ?? ''}/`;
}

/** For a read that has to wait until `namespace` is watched. */
export function namespaceTopic(namespace: string): string {
  return `${namespace}/*`;
}

/** What one pass reads from the caches. Each read is watched, and one that cannot know ends the pass. */
export class Reads {
  rendering = false;
  /** The kinds of which the author has asked whether they are installed. */
  private readonly optional = new Set<string>();
  /**
   * By `idOf`: each ConfigMap and Secret as `render` first read it, undefined if it was absent. A workload's checksum
   * is taken from these, so that it never rolls for a version that `render` had no chance to refuse.
   */
  readonly renderedFrom = new Map<string, Live | undefined>();

  constructor(private readonly watch: Watch) {}

  /** Notes what the author's code was given for this object, with its data. */
  given(kind: Kind, metadata: { name?: string; namespace?: string }, object: Live | undefined): void {
    if (!this.rendering || !['configmaps', 'secrets'].includes(resourceName(kind))) return;
    const id = idOf({ kind, metadata });
    if (!this.renderedFrom.has(id)) this.renderedFrom.set(id, object);
  }

  /** Once the author has asked, listing a kind that is not served gives an empty list and does not end the pass. */
  installed(cache: Cache): boolean {
    this.optional.add(resourceName(cache.kind));
    return cache.installed;
  }

  /** Why `cache` cannot say what is in `namespace`, if it cannot. Another pass comes when it can. */
  unreadable(cache: Cache, namespace: string | undefined): PassResult | undefined {
    if (namespace && !cache.covers(namespace)) {
      this.watch(cache, namespaceTopic(namespace), {});
      const message = `Namespace ${namespace} is not watched; add it to --namespace, or label it to match --namespace-selector`;
      return resultOf(
        'waiting',
        { code: 'NamespaceNotWatched', object: { kind: 'Namespace', name: namespace } },
        message,
      );
    }
    const problem = cache.problem(namespace);
    return problem && unlistable(problem);
  }

  /** Ends the pass unless `cache` knows what is in `namespace`. False for an optional kind that is not installed. */
  isServed(cache: Cache, namespace: string | undefined): boolean {
    const result = this.unreadable(cache, namespace);
    if (!result) return true;
    if (result.cause?.code === 'KindMissing' && this.optional.has(resourceName(cache.kind))) return false;
    throw new Interrupt(result);
  }

  /** Watches an object that the plan has read. */
  planned(cache: Cache, metadata: { name?: string; namespace?: string }): void {
    this.watch(cache, keyOf(metadata), { forChildren: true });
  }

  get(
    cache: Cache,
    metadata: { name?: string; namespace?: string },
    pick?: Interest['pick'],
  ): Live | undefined {
    const result = this.unreadable(cache, metadata.namespace);
    if (result) throw new Interrupt(result);
    this.watch(cache, keyOf(metadata), { pick, forChildren: this.rendering });
    return cache.store.objects.get(keyOf(metadata));
  }

  /** `namespace` is undefined for all. The order is fixed, or what is rendered from a list would change for no reason. */
  list(
    cache: Cache,
    namespace: string | undefined,
    test: (object: Live) => boolean,
    pick?: Interest['pick'],
  ): Live[] {
    if (!this.isServed(cache, namespace)) return [];
    this.watch(cache, listTopic(namespace), { test, pick, forChildren: this.rendering });
    const objects = cache.store.list({ namespace }).filter(test);
    return objects.sort((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
  }
}
