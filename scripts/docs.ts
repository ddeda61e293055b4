// Writes docs/reference/, a page for each kind. With --check it writes nothing, and fails if a page is stale.
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { kinds } from '../operators/kinds.js';
import { referencePage } from '../src/kind/reference.js';
import { messageOf } from '../src/util/errors.js';

try {
  const { values } = parseArgs({ options: { check: { type: 'boolean' }, out: { type: 'string' } } });
  const folder = values.out ?? fileURLToPath(new URL('../docs/reference', import.meta.url));
  const pages = new Map(kinds.map((kind) => [`${kind.kind.toLowerCase()}.md`, referencePage(kind)]));
  if (!values.check) await mkdir(folder, { recursive: true });

  for (const name of new Set([...pages.keys(), ...(await readdir(folder).catch(() => []))])) {
    const path = join(folder, name);
    const page = pages.get(name);
    const old = await readFile(path, 'utf8').catch(() => undefined);
    // Git may have checked the page out with CRLF line ends.
    if (old?.replaceAll('\r\n', '\n') === page) continue;
    if (page === undefined && !old?.includes('Written by `npm run docs`')) continue;
    if (values.check) {
      console.error(`${path} is stale; run "npm run docs"`);
      process.exitCode = 1;
    } else {
      await (page === undefined ? rm(path) : writeFile(path, page));
      console.log(`${page === undefined ? 'Removed' : 'Wrote'} ${path}`);
    }
  }
} catch (error) {
  console.error(`Cannot write the reference pages: ${messageOf(error)}`);
  process.exitCode = 1;
}
