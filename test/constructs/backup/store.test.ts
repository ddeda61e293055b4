// What a backup and a restore say of an S3 store that is in trouble.
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { needs } from '../../support/needs.js';
import { folder } from '../../support/run-container.js';
import { dumpOf, filled, keys, newRepository, place, render } from './site.js';

needs('restic');

/** Options for a container that uses this store, and has less patience with it. */
async function storeThat(answers: RequestListener) {
  const store = createServer(answers).listen(0, '127.0.0.1');
  onTestFinished(() => void store.close());
  await once(store, 'listening');
  const restic = `"$real" "$@" 2>"$0.err" & until grep -q retrying "$0.err"; do /bin/sleep 0.1; done; kill $!; wait; cat "$0.err" >&2; exit 124`;
  return {
    repository: `s3:http://127.0.0.1:${(store.address() as any).port}/bucket`,
    secret: { ...keys, AWS_DEFAULT_REGION: 'here' },
    wrap: { restic },
  };
}

test('one that is down starts no server empty', { timeout: 120_000 }, async () => {
  const options = await storeThat((_request, response) => response.writeHead(503).end());
  const { server } = render('prometheus', { backup: { ...place, schedule: '0 0 * * *' } });
  const volume = folder();
  expect(await newRepository('prometheus').initialize(server, volume, options)).toEqual({
    code: 1,
    message: expect.stringMatching(/^Cannot open the repository: .*503 Service Unavailable/),
  });
  expect(readdirSync(volume)).toEqual([]);
});

test('one that is full fails the backup at its first call', { timeout: 120_000 }, async () => {
  const { restic, repository, backUp } = newRepository('redis');
  restic('init');
  const options = await storeThat((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'http://store');
    const path = join(repository, pathname.slice('/bucket'.length));
    const prefix = searchParams.get('prefix');
    request.resume();
    if (request.method === 'PUT') {
      const error = '<Code>XMinioStorageFull</Code><Message>The store is full</Message>';
      response.writeHead(507).end(`<Error>${error}</Error>`);
    } else if (prefix) {
      const items = readdirSync(join(repository, prefix)).map(
        (name) => `<Contents><Key>${prefix}${name}</Key><Size>1</Size></Contents>`,
      );
      response.end(`<ListBucketResult>${items.join('')}</ListBucketResult>`);
    } else if (existsSync(path)) {
      const body = readFileSync(path);
      response.writeHead(200, { 'content-length': body.length, 'last-modified': new Date().toUTCString() });
      response.end(body);
    } else response.writeHead(404).end();
  });
  expect(await backUp(filled({ 'dump.rdb': dumpOf('a') }), {}, options)).toEqual({
    code: 1,
    message: expect.stringMatching(/^Cannot open the repository: .*The store is full/),
  });
});
