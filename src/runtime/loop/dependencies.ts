import { isDeepStrictEqual } from 'node:util';
import type { Live } from '../../kube/kind.js';
import type { Cache, Change } from '../cache/cache.js';
import { listTopic, type Interest } from '../pass/reads.js';
import type { Read, ResourceState } from './resource-state.js';

/** An index of what each resource's latest pass has read, to tell which resources a change concerns. */
export class Dependencies {
  /** By cache, then by topic, then by the reader's key. */
  private readonly readers = new Map<Cache, Map<string, Map<string, Read[]>>>();

  add(reader: string, state: ResourceState, read: Read): void {
    const { cache, topic } = read;
    const topics = ensure(this.readers, cache, () => new Map<string, Map<string, Read[]>>());
    const readers = ensure(topics, topic, () => new Map<string, Read[]>());
    ensure(readers, reader, (): Read[] => []).push(read);
    (state.reads ??= []).push(read);
    // Code that reads again has seen the change. The children stay as they are until the next pass.
    state.outdated &&= state.outdated.filter(
      (each) => each.forChildren || each.cache !== cache || each.topic !== topic,
    );
  }

  clear(reader: string, state: ResourceState): void {
    for (const { cache, topic } of state.reads ?? []) {
      const topics = this.readers.get(cache);
      if (topics?.get(topic)?.delete(reader) && topics.get(topic)?.size === 0) topics.delete(topic);
    }
    state.reads = state.outdated = undefined;
  }

  readersOf(cache: Cache, topic: string): Iterable<string> {
    return this.readers.get(cache)?.get(topic)?.keys() ?? [];
  }

  /** Each reader, with its reads that the change matters to. */
  *concerned(cache: Cache, { key, next, previous }: Change): Generator<[string, Read[]]> {
    const topics = this.readers.get(cache);
    if (!topics?.size) return;
    for (const topic of new Set([
      key,
      listTopic(undefined),
      listTopic((next ?? previous)?.metadata.namespace),
    ])) {
      for (const [reader, interests] of topics.get(topic) ?? []) {
        const affected = interests.filter((interest) => matters(interest, next, previous));
        if (affected.length > 0) yield [reader, affected];
      }
    }
  }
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
