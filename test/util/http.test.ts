import { brotliCompressSync, gzipSync } from 'node:zlib';
import { readManifests } from 'cdk8s-operator-kit/apply';
import { describe, expect, test } from 'vitest';
import { download } from '../../src/control-plane/download.js';
import { GitHttp } from '../../src/git-sync/http.js';
import { serve } from '../git-sync/git-server.js';

const manifest = '{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"a"}}';

async function advertisement(url: string) {
  const http = new GitHttp(new URL(url), undefined, new AbortController().signal);
  return http.advertisement().finally(() => http.close());
}

describe.for([
  ['a manifest URL', async (url: string) => JSON.stringify((await readManifests(url))[0]!.object)],
  ['a Git server', advertisement],
  ['a mirror', (url: string) => download(url, () => undefined)],
] as const)('%s', ([, read]) => {
  async function answering(encoding: string, content: Buffer) {
    const accepted: unknown[] = [];
    const { url } = await serve((request, response) => {
      accepted.push(request.headers['accept-encoding']);
      response.writeHead(200, { 'content-encoding': encoding }).end(content);
    });
    return { url, accepted };
  }

  test('is not asked for Brotli, and is refused if it sends it', async () => {
    const { url, accepted } = await answering('br', brotliCompressSync(manifest));
    await expect(read(url)).rejects.toThrow('the answer has the encoding "br", and only gzip is read');
    expect(accepted).toEqual(['gzip']);
  });

  test('may send gzip, but not half of it', async () => {
    expect(String(await read((await answering('gzip', gzipSync(manifest))).url))).toBe(manifest);
    const { url } = await answering('gzip', gzipSync(manifest).subarray(0, -10));
    await expect(read(url)).rejects.toThrow('unexpected end of file');
  });
});

test("a manifest URL's redirect is followed, and its password stays with the first host", async () => {
  const logins: unknown[] = [];
  const other = await serve(
    ({ headers }, response) => (logins.push(headers.authorization), response.end(manifest)),
  );
  const first = await serve(({ headers }, response) => {
    logins.push(headers.authorization);
    response.writeHead(302, { location: other.url }).end();
  });
  expect(await readManifests(first.url.replace('//', '//a:b@'))).toHaveLength(1);
  expect(logins).toEqual([`Basic ${btoa('a:b')}`, undefined]);
});
