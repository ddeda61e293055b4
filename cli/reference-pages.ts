// A folder with a reference page for each kind. Users' own pages may stand in it too.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { CustomKind } from '../src/kind/define.js';
import { generatedMark, referencePage } from '../src/kind/reference.js';

interface StalePage {
  readonly path: string;
  /** Undefined for the page of a kind that is gone. */
  readonly page?: string;
}

function stalePages(kinds: readonly CustomKind[], folder: string): StalePage[] {
  if (existsSync(folder) && !statSync(folder).isDirectory())
    throw new Error(`${folder} is a file; name a folder`);
  const pages = new Map(kinds.map((kind) => [fileOf(kind, kinds), referencePage(kind)]));
  const present = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.md')) : [];
  return [...new Set([...pages.keys(), ...present])].flatMap((name) => {
    const path = relative(process.cwd(), join(folder, name));
    const page = pages.get(name);
    const isFile = statSync(path, { throwIfNoEntry: false })?.isFile();
    const old = isFile ? new TextDecoder().decode(readFileSync(path)) : '';
    // Git may have checked the page out with CRLF line ends.
    if (old.replaceAll('\r\n', '\n') === page?.replaceAll('\r\n', '\n')) return [];
    if (old.includes(generatedMark)) return [{ path, page }];
    if (page === undefined) return [];
    if (old.trim())
      throw new Error(`${path} was not written by "opkit docs"; move it, or name another folder with --out`);
    return [{ path, page }];
  });
}

function fileOf(kind: CustomKind, kinds: readonly CustomKind[]): string {
  const name = kind.kind.toLowerCase();
  const namesake = kinds.some((other) => other !== kind && other.kind.toLowerCase() === name);
  return namesake ? `${name}.${kind.group}.md` : `${name}.md`;
}

export function checkPages(kinds: readonly CustomKind[], folder: string): void {
  const paths = stalePages(kinds, folder).map(({ path }) => `\n  ${path}`);
  if (paths.length > 0) throw new Error(`These pages are stale; run "opkit docs":${paths.join('')}`);
}

export function writePages(kinds: readonly CustomKind[], folder: string): void {
  const stale = stalePages(kinds, folder);
  if (stale.length === 0)
    console.log(kinds.length > 0 ? 'The pages are current' : 'The operator has no kinds');
  for (const { path, page } of stale) {
    mkdirSync(folder, { recursive: true });
    if (page === undefined) rmSync(path);
    else writeFileSync(path, page);
    console.log(`${page === undefined ? 'Removed' : 'Wrote'} ${path}`);
  }
}
