import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';

/** ` (at FILE:LINE)` for the first frame of `stack` in the code of the project at `root`, or nothing. */
export function placeIn(stack: string, root: string): string {
  const place = [...stack.matchAll(/^ {4}at (?:async )?(?:.*? \()?(.+:\d+):\d+\)?(?: \{)?$/gm)]
    .map(([, file = '']) => relative(root, file.startsWith('file:') ? fileURLToPath(file) : file))
    .find((file) => !/^(\.\.|node:)|node_modules/.test(file));
  return place ? ` (at ${place})` : '';
}
