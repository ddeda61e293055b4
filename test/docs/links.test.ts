import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { docs, pages, read } from './pages.js';

const prose = (page: string) => read(page).replace(/^```[^]*?^```/gm, '');

/** Where a page's links lead within the repository. */
function linksOf(page: string) {
  const text = prose(page).replace(/`[^`\n]*`/g, '');
  return [...text.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    file: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

/** As GitHub makes them. */
function anchorsOf(page: string) {
  return [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^-\w ]/g, '')
      .replaceAll(' ', '-'),
  );
}

test.each(pages)('every link in %s leads somewhere', (page) => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page, or to its folder', () => {
  const linked = linksOf('README.md').map(({ file }) => file);
  expect(docs.filter((page) => !linked.includes(page) && !linked.includes(dirname(page)))).toEqual([]);
});

test('the manual has at most 25,000 words, as wc counts them', () => {
  const manual = ['README.md', ...docs.filter((page) => dirname(page) === 'docs')];
  expect(manual.flatMap((page) => read(page).match(/\S+/g)).length).toBeLessThanOrEqual(25_000);
});
