import type { Live } from '../../controller/ownership.js';
import type { Cache, Change } from '../cache/cache.js';

type Test = (object: Live) => boolean;

/** What each resource's latest pass has read, and so which resources a change concerns. */
export class Dependencies {
  /** By cache, then by an object's key or a list's topic, then by reader. */
  private readonly readers = new Map<Cache, Map<string, Map<string, Test[]>>>();
  private readonly reads = new Map<string, [Cache, string][]>();

  addObject(reader: string, cache: Cache, key: string): void {
    this.add(reader, cache, key, () => true);
  }

  /** `namespace` is undefined for a list across all of them. */
  addList(reader: string, cache: Cache, namespace: string | undefined, test: Test): void {
    this.add(reader, cache, listTopic(namespace), test);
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
      for (const [reader, tests] of topics.get(topic) ?? []) {
        if (tests.some((test) => passes(test, next) || passes(test, previous))) yield reader;
      }
    }
  }

  private add(reader: string, cache: Cache, topic: string, test: Test): void {
    const topics = ensure(this.readers, cache, () => new Map<string, Map<string, Test[]>>());
    const readers = ensure(topics, topic, () => new Map<string, Test[]>());
    ensure(readers, reader, (): Test[] => []).push(test);
    ensure(this.reads, reader, (): [Cache, string][] => []).push([cache, topic]);
  }
}

// No key ends in a slash.
function listTopic(namespace: string | undefined): string {
  return `${namespace ?? ''}/`;
}

function passes(test: Test, object: Live | undefined): boolean {
  try {
    return object !== undefined && test(object);
  } catch {
    // The author's filter will throw again in the pass, where the error has somewhere to go.
    return true;
  }
}

function ensure<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as V;
}
