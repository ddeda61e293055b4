import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { EnvHttpProxyAgent } from 'undici';
import { messageOf } from '../util/errors.js';
import { send } from '../util/http.js';

const maxBytes = 512 * 2 ** 20;
const progressStep = 10 * 2 ** 20;

/** Where downloads are kept between runs. */
export function cacheDir(env: NodeJS.ProcessEnv): string {
  return resolve(env.OPKIT_CACHE_DIR || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'opkit'));
}

/** Fetches a file, through the proxy that the environment names, if any. */
export async function download(url: string, progress: (line: string) => void): Promise<Buffer> {
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: 30_000, bodyTimeout: 60_000 });
  try {
    const response = await send(new URL(url), { dispatcher, followRedirects: true });
    if (response.code !== 200) throw new Error(`HTTP ${response.code}`);
    const chunks: Uint8Array[] = [];
    let size = 0;
    let reported = 0;
    for await (const chunk of response.read()) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) throw new Error(`it is larger than ${maxBytes / 2 ** 20} MiB`);
      if (size - reported >= progressStep) {
        reported = size;
        progress(`  ${Math.round(size / 2 ** 20)} MiB so far`);
      }
    }
    return Buffer.concat(chunks);
  } catch (error) {
    throw new Error(`cannot download ${url}: ${messageOf(error)}`, { cause: error });
  } finally {
    await dispatcher.destroy();
  }
}

/** Throws unless `content`, which came from `source`, has this checksum. */
export function verify(source: string, content: Buffer, hash: 'sha256' | 'sha512', expected: string): void {
  const actual = createHash(hash).update(content).digest('hex');
  if (actual !== expected) throw new Error(`${source} has ${hash} ${actual}, not the pinned ${expected}`);
}
