import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkPages, writePages } from '../../cli/reference-pages.js';
import { Guestbook } from '../../operators/guestbook/kind.js';
import { defineKind, schema, z } from '../../src/index.js';
import { referencePage } from '../../src/kind/reference.js';
import { filesOf, quiet, scratch } from '../cli/support.js';
import { kindWith } from './kinds.js';

const docs = (...args: string[]) =>
  spawnSync(process.execPath, ['--import', 'tsx', 'cli/main.ts', 'docs', ...args], { encoding: 'utf8' });

test("a row gives a field's type, default, limits and description", () => {
  expect(referencePage(Guestbook)).toContain(
    '| `spec.display.pageSize` | integer | `20` | 10 to 100; a multiple of 10 | Entries on one page. |',
  );
});

test("an author's text cannot break the table", () => {
  const field = z.string().regex(/a|`/).describe('One | two\n<name> `<b>`');
  expect(referencePage(kindWith(z.object({ field })))).toContain(
    '| matches `` a\\|` `` | One \\| two &lt;name> `<b>` |',
  );
});

test('the committed pages are current', () => {
  expect(docs('--check')).toMatchObject({ status: 0, stderr: '' });
});

test('a stale or left-over page fails the check, and is mended', () => {
  quiet();
  const page = referencePage(Guestbook);
  const folder = scratch({
    'guestbook.md': page.replace('10 to 100', '1 to 2'),
    'gone.md': page,
    'notes.md': 'Not generated.',
    'folder.md/a.md': '',
  });
  expect(() => checkPages([Guestbook], folder)).toThrow(/are stale[^]*guestbook\.md[^]*gone\.md$/);
  writePages([Guestbook], folder);
  expect(filesOf(folder)).toEqual({
    'guestbook.md': page,
    'notes.md': 'Not generated.',
    'folder.md/a.md': '',
  });
});

test('a page that was saved with a BOM and CRLF is current', () => {
  const folder = scratch({ 'guestbook.md': `\uFEFF${referencePage(Guestbook).replaceAll('\n', '\r\n')}` });
  expect(() => checkPages([Guestbook], folder)).not.toThrow();
});

test("a user's own page is not overwritten", () => {
  const folder = scratch({ 'guestbook.md': 'Mine' });
  expect(() => writePages([Guestbook], folder)).toThrow('guestbook.md was not written by "opkit docs"');
  expect(filesOf(folder)).toEqual({ 'guestbook.md': 'Mine' });
  expect(() => writePages([Guestbook], join(folder, 'guestbook.md'))).toThrow('is a file');
});

test('kinds of one name get a page each', () => {
  quiet();
  const folder = join(scratch(), 'new');
  const box = (group: string) => defineKind({ group, version: 'v1', kind: 'Box', spec: z.object({}) });
  writePages([box('a.example.com'), box('b.example.com')], folder);
  expect(Object.keys(filesOf(folder))).toEqual(['box.a.example.com.md', 'box.b.example.com.md']);
});

test('docs/kinds.md spells out everything in the schema namespace', () => {
  const page = readFileSync('docs/kinds.md', 'utf8');
  expect(Object.keys(schema).filter((name) => !new RegExp(`schema\\.${name}[(<]`).test(page))).toEqual([]);
});
