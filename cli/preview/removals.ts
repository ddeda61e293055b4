import type { Fields } from '../../src/controller/drift.js';
import { isRecord } from '../../src/util/json.js';

/**
 * A strategic merge patch that does what applying `want` would, had `fields` been applied before: it sets the
 * one, and removes the rest of the other.
 */
export function withRemovals(want: unknown, fields: Fields): unknown {
  const paths = Object.keys(fields).filter((path) => path !== '.');
  const under = (prefix: string): [string, Fields][] =>
    paths.filter((path) => path.startsWith(prefix)).map((path) => [path.slice(2), fields[path] as Fields]);

  if (Array.isArray(want)) {
    const items = [...(want as Record<string, unknown>[])];
    for (const [text, own] of under('k:')) {
      const id = JSON.parse(text) as Record<string, unknown>;
      // A key may include a default that was not written, such as a port's protocol.
      const index = (want as typeof items).findIndex((item) =>
        Object.entries(id).every(([name, value]) => (item[name] ?? value) === value),
      );
      if (index < 0) items.push({ ...id, $patch: 'delete' });
      else items[index] = withRemovals(items[index], own) as Record<string, unknown>;
    }
    return items;
  }
  if (!isRecord(want)) return want;
  if (paths.length === 0) return { ...want, $patch: 'replace' };

  const patch = { ...want };
  for (const [name, own] of under('f:')) {
    const inner = Object.keys(own);
    // Others may have items or keys of their own in a list or a map, so these are emptied one by one.
    const shared = /^(labels|annotations|data)$/.test(name) || !inner.includes('.');
    const empty = inner.some((path) => path.startsWith('k:')) ? [] : inner.length > 0 && shared ? {} : null;
    patch[name] = withRemovals(want[name] ?? empty, own);
  }
  return patch;
}
