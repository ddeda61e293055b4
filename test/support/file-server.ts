import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder that lasts for one test. */
export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'opkit test '));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Serves these paths on loopback for one test, behind a redirect as GitHub's releases are. The rest is 404. */
export async function serveFiles(files: Record<string, string | Buffer>) {
  const requests: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    if (!url.startsWith('/blob/')) {
      requests.push(url);
      return response.writeHead(302, { location: `/blob${url}` }).end();
    }
    const content = files[url.slice('/blob'.length)];
    response.writeHead(content === undefined ? 404 : 200).end(content);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
