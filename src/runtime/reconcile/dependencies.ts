import { isDeepStrictEqual } from 'node:util';
import type { Live } from '../../kube/kind.js';
import type { Cache, Change } from '../cache/cache.js';

/** Which objects a read was about, and what in them matters. */
export interface Interest {
  /** @default - any */
  readonly test?: (object: Live) => boolean;
  /** @default - all of it */
  readonly pick?: (object: Live) => unknown;
}

/** What each resource's latest pass has read, and so which resources a change concerns. */
export class Dependencies {
  /** By `resourceName`: the kinds of which the author's code has ever read a child. */
  readonly childKinds = new Set<string>();
  /** By cache, then by an object's key or a list's topic, then by reader. */
  private readonly readers = new Map<Cache, Map<string, Map<string, Interest[]>>>();
  private readonly reads = new Map<string, [Cache, string][]>();

  addObject(reader: string, cache: Cache, key: string, interest: Interest): void {
    this.add(reader, cache, key, interest);
  }

  /** `namespace` is undefined for a list across all of them. */
  addList(reader: string, cache: Cache, namespace: string | undefined, interest: Interest): void {
    this.add(reader, cache, listTopic(namespace), interest);
  }

  clear(reader: string): void {
    for (const [cache, topic] of this.reads.get(reader) ?? []) {
      const topics = this.readers.get(cache);
      if (topics?.get(topic)?.delete(reader) && topics.get(topic)?.size === 0) topics.delete(topic);
    }
    this.reads.delete(reader);
  }

  *concerned(cache: Cache, { key, next, previous }: Change): Generator<string> {
    const topics = this.readers.get(cache);
    if (!topics?.size) return;
    for (const topic of new Set([
      key,
      listTopic(undefined),
      listTopic((next ?? previous)?.metadata.namespace),
    ])) {
      for (const [reader, interests] of topics.get(topic) ?? []) {
        if (interests.some((interest) => matters(interest, next, previous))) yield reader;
      }
    }
  }

  private add(reader: string, cache: Cache, topic: string, interest: Interest): void {
    const topics = ensure(this.readers, cache, () => new Map<string, Map<string, Interest[]>>());
    const readers = ensure(topics, topic, () => new Map<string, Interest[]>());
    ensure(readers, reader, (): Interest[] => []).push(interest);
    ensure(this.reads, reader, (): [Cache, string][] => []).push([cache, topic]);
  }
}

// No key ends in a slash.
function listTopic(namespace: string | undefined): string {
  return `${namespace ?? ''}/`;
}

function matters({ test, pick }: Interest, next: Live | undefined, previous: Live | undefined): boolean {
  try {
    const [after, before] = [next, previous].map((object) =>
      object && (test?.(object) ?? true) ? object : undefined,
    );
    if (!pick || !after || !before || after.metadata.uid !== before.metadata.uid) return !!(after ?? before);
    return !isDeepStrictEqual(pick(after), pick(before));
  } catch {
    // The author's filter will throw again in the pass, where the error has somewhere to go.
    return true;
  }
}

function ensure<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as V;
}
