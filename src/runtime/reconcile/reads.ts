import { keyOf, type Live } from '../../kube/kind.js';
import type { Cache, Problem } from '../cache/cache.js';
import type { Dependencies, Interest } from './dependencies.js';
import { Halt } from './result.js';

export function unlistable({ reason, message }: Problem): Halt {
  return new Halt({ state: 'waiting', reason, message });
}

/** What one pass reads from the caches. Each read is watched, and one that cannot know is not taken for an answer. */
export class Reads {
  /** A kind that it has listed although the cluster does not serve it. Such a pass deletes nothing. */
  blind?: Problem;
  /** Whether that list gave objects, which are as they were last seen. */
  outdated = false;
  private readonly askedFor = new Set<Cache>();

  constructor(
    private readonly dependencies: Dependencies,
    private readonly reader: string,
    private readonly signal: AbortSignal,
  ) {}

  /** Ends the pass unless `cache` knows what is in `namespace`. */
  require(cache: Cache, namespace: string | undefined): void {
    const problem = this.problem(cache, namespace);
    if (problem) throw unlistable(problem);
  }

  /** False if the cache cannot know, since the kind is not served. That is noted in `blind`. */
  attempt(cache: Cache, namespace: string | undefined): boolean {
    const problem = this.problem(cache, namespace);
    if (problem?.reason === 'Forbidden') throw unlistable(problem);
    if (problem && !this.askedFor.has(cache)) this.blind ??= problem;
    return !problem;
  }

  /** Whoever asks this knows what an empty list means. */
  installed(cache: Cache): boolean {
    this.askedFor.add(cache);
    return cache.installed;
  }

  get(
    cache: Cache,
    metadata: { name: string; namespace?: string },
    pick?: Interest['pick'],
  ): Live | undefined {
    this.require(cache, metadata.namespace);
    if (!this.signal.aborted) this.dependencies.addObject(this.reader, cache, keyOf(metadata), { pick });
    return cache.store.objects.get(keyOf(metadata));
  }

  /** `namespace` is undefined for all. The order is fixed, or what is rendered from a list would change for no reason. */
  list(
    cache: Cache,
    namespace: string | undefined,
    interest: Required<Pick<Interest, 'test'>> & Interest,
  ): Live[] {
    const known = this.attempt(cache, namespace);
    if (!known && this.askedFor.has(cache)) return [];
    if (!this.signal.aborted) this.dependencies.addList(this.reader, cache, namespace, interest);
    const objects = cache.store.list({ namespace }).filter(interest.test);
    this.outdated ||= !known && objects.length > 0;
    return objects.sort((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
  }

  /** Call before deleting anything. */
  checkNotBlind(): void {
    if (!this.blind) return;
    const message = `${this.blind.message}. Until then nothing is deleted, as its objects may only be out of sight`;
    throw unlistable({ ...this.blind, message });
  }

  private problem(cache: Cache, namespace: string | undefined): Problem | undefined {
    if (namespace && !cache.covers(namespace))
      throw new Error(`Namespace ${namespace} is not watched; add it with --namespace`);
    return cache.problem(namespace);
  }
}
