// From paths and URLs to bytes.
import { createReadStream } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../util/errors.js';
import { readAtMost } from '../util/stream.js';
import { ManifestError } from './errors.js';
import { limits, tooLarge } from './limits.js';

export interface RawFile {
  readonly name: string;
  readonly content: string | Uint8Array;
}

export interface ReadOptions {
  /** Reads the folders within a folder too. @default false */
  readonly recursive?: boolean;
  /** Told of what does not stop the work, but may surprise. */
  readonly onWarning?: (message: string) => void;
  readonly signal?: AbortSignal;
}

/** Which files of a folder are read. */
export const manifestName = /\.(json|yaml|yml)$/;

export async function* load(source: string | URL, options: ReadOptions = {}): AsyncGenerator<RawFile> {
  const location =
    source instanceof URL && source.protocol === 'file:' ? fileURLToPath(source) : String(source);
  if (location === '-') yield await named('standard input', () => collect(process.stdin));
  else if (/^https?:\/\//.test(location)) {
    // Credentials and the query, which may hold a token, stay out of messages.
    const name = location.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/, '');
    yield await named(name, () => download(new URL(location), options.signal));
  } else {
    const files = await attempt(location, () => filesAt(location, options));
    if (files.length === 0) options.onWarning?.(`${location} holds no .yaml, .yml or .json file`);
    for (const file of files) {
      yield await named(file, async () => {
        const stats = await stat(file);
        if (stats.size > limits.bytes) throw new Error(tooLarge);
        // A pipe does not know its size.
        return stats.isFile() ? readFile(file) : collect(createReadStream(file));
      });
    }
  }
}

async function named(name: string, read: () => Promise<Uint8Array>): Promise<RawFile> {
  return { name, content: await attempt(name, read) };
}

async function attempt<T>(name: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const { code, cause } = error as NodeJS.ErrnoException;
    const why = code === 'ENOENT' ? 'there is no such file or folder' : messageOf(cause ?? error);
    throw new ManifestError([`${name}: ${why}`]);
  }
}

async function filesAt(path: string, options: ReadOptions): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const files: string[] = [];
  const entries = await readdir(path, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const child = join(path, entry.name);
    if (entry.isDirectory()) files.push(...(options.recursive ? await filesAt(child, options) : []));
    else if (manifestName.test(entry.name)) files.push(child);
    else if (
      options.recursive &&
      entry.isSymbolicLink() &&
      (await stat(child).catch(() => undefined))?.isDirectory()
    )
      options.onWarning?.(`${child} is a link to a folder, which is not followed, as in kubectl`);
  }
  return files;
}

async function download(url: URL, signal?: AbortSignal): Promise<Uint8Array> {
  // Loading undici takes as long as starting Node, and most runs name no URL.
  const [{ send }, { agentFor }] = await Promise.all([
    import('../util/http.js'),
    import('../client/http.js'),
  ]);
  const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64');
  const headers = url.username ? { authorization: `Basic ${login}` } : undefined;
  url.username = url.password = '';
  const dispatcher = agentFor(url);
  try {
    const signals = [AbortSignal.timeout(60_000), ...(signal ? [signal] : [])];
    const response = await send(url, {
      headers,
      dispatcher,
      signal: AbortSignal.any(signals),
      followRedirects: true,
    });
    // A 204 or a 206 would pass for the whole file.
    if (response.code !== 200) throw new Error(`the server answered ${response.status}`);
    return await collect(response.read());
  } finally {
    await dispatcher.destroy();
  }
}

function collect(stream: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  return readAtMost(stream, limits.bytes, tooLarge);
}
