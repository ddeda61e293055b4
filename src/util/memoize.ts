import { digest } from './digest.js';
import { stringify } from './exact-json.js';

const maxCharacters = 8_000_000;
// What an entry takes besides its result.
const overhead = 200;

/**
 * `work`, but it remembers its latest results. Its arguments and its result must be plain JSON. Each caller gets
 * a copy of its own, and no argument is kept.
 */
export function memoize<A extends unknown[], R>(work: (...input: A) => R): (...input: A) => R {
  const results = new Map<string, string>();
  let size = 0;
  return (...input) => {
    const key = digest(stringify(input));
    let result = results.get(key);
    if (result === undefined) size += (result = JSON.stringify(work(...input))).length + overhead;
    // A Map keeps the order of insertion, so the first is the one that was used longest ago.
    results.delete(key);
    results.set(key, result);
    for (const [oldest, { length }] of results) {
      if (size <= maxCharacters) break;
      results.delete(oldest);
      size -= length + overhead;
    }
    return JSON.parse(result) as R;
  };
}
