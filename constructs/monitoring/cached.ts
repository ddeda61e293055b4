import { LRUCache } from 'lru-cache';
import { digest } from '../../src/util/digest.js';
import { stringify } from '../../src/util/exact-json.js';

/** Caches the latest results of `work`, which takes and returns plain JSON. Each caller gets its own copy. */
export function cached<A extends unknown[], R>(work: (...input: A) => R): (...input: A) => R {
  const results = new LRUCache<string, string, () => R>({
    maxSize: 8_000_000,
    sizeCalculation: (result) => result.length + 200,
    memoMethod: (_key, _stale, { context }) => JSON.stringify(context()),
  });
  return (...input) =>
    JSON.parse(results.memo(digest(stringify(input)), { context: () => work(...input) })) as R;
}
