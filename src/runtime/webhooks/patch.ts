import { isDeepStrictEqual } from 'node:util';
import type { JsonPatchOperation } from '../../client/resource.js';
import { isRecord } from '../../util/json.js';

/**
 * The JSON Patch from `before` to `after`. Its time grows in step with a list's length, where that of a
 * shortest patch grows with the square: anyone who may create an object chooses that length.
 */
export function patchBetween(before: unknown, after: unknown, path = ''): JsonPatchOperation[] {
  if (Array.isArray(before) && Array.isArray(after)) return listPatch(before, after, path);
  if (!isRecord(before) || !isRecord(after))
    return before === after ? [] : [{ op: 'replace', path, value: after }];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) => {
    const at = `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
    if (!Object.hasOwn(after, key)) return [{ op: 'remove', path: at }];
    if (!Object.hasOwn(before, key)) return [{ op: 'add', path: at, value: after[key] }];
    return patchBetween(before[key], after[key], at);
  });
}

function listPatch(before: unknown[], after: unknown[], path: string): JsonPatchOperation[] {
  let [from, to] = [before.length, after.length];
  // Leaving out a common end keeps an insertion from looking like a change to every later item.
  while (from !== to && from > 0 && to > 0 && isDeepStrictEqual(before[from - 1], after[to - 1])) {
    from--;
    to--;
  }
  return Array.from({ length: Math.max(from, to) }, (_, index): JsonPatchOperation[] => {
    if (index >= to) return [{ op: 'remove', path: `${path}/${to}` }];
    if (index >= from) return [{ op: 'add', path: `${path}/${index}`, value: after[index] }];
    return patchBetween(before[index], after[index], `${path}/${index}`);
  }).flat();
}
