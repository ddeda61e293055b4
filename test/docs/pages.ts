import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((path) => join(folder, path));

export const docs = filesUnder('docs').filter((path) => path.endsWith('.md'));

/** The manual, the generated reference, and the pages beside the code. */
export const pages = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...docs,
  ...readdirSync('bench').flatMap((path) => (path.endsWith('.md') ? join('bench', path) : [])),
  ...['constructs', 'examples', 'operators', 'src', 'testing']
    .flatMap(filesUnder)
    .filter((path) => path.endsWith('/README.md')),
];

export const read = (page: string) => readFileSync(page, 'utf8');

/** The TypeScript blocks of a page's text. `line` is that of the opening fence, and `file` is from `ts file=PATH`. */
export function blocksOf(text: string) {
  return [...text.matchAll(/^ *```(?:ts|typescript)\b(.*)\n([^]*?)^ *```$/gm)].map((match) => ({
    line: text.slice(0, match.index).split('\n').length,
    file: /file=(\S+)/.exec(match[1])?.[1],
    code: match[2],
  }));
}
