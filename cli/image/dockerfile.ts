import { readFileSync } from 'node:fs';
import { decodeText } from '../../src/util/text.js';

export interface Dockerfile {
  /** The last stage's image, where that is written out or is the argument BASE. */
  readonly base?: string;
  readonly takesBase: boolean;
  /** Its instructions, but for those that name the base. */
  readonly steps: readonly string[];
}

export function readDockerfile(path: string): Dockerfile {
  const instructions = decodeText(readFileSync(path))
    .replace(/^\s*#.*/gm, '')
    .replace(/\\[ \t]*\r?\n\s*/g, ' ')
    .split('\n')
    .map((line) =>
      line
        .trim()
        .replace(/\s+/g, ' ')
        .replace(/^\w+/, (word) => word.toUpperCase()),
    )
    .filter(Boolean);
  const last = (pattern: RegExp): string | undefined =>
    instructions.map((line) => pattern.exec(line)?.[1]).findLast(Boolean);
  const from = last(/^FROM (?:--\S+ )*(\S+)/);
  const takesBase = from === '${BASE}' || from === '$BASE';
  const base = takesBase ? last(/^ARG BASE=["']?([^"' ]+)/) : from;
  return {
    base: base?.includes('$') ? undefined : base,
    takesBase,
    steps: instructions.filter((line) => !/^(FROM |ARG BASE\b)/.test(line)),
  };
}
