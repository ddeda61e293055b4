import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, symlinkSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { folderOf } from '../apply/support.js';

const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

/** An HTTP server on loopback, for one test. */
export async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** A repository that Git's own HTTP server offers on loopback, for one test. */
export async function serveRepository(token?: string, format = 'sha1') {
  const folder = folderOf({});
  const pipe = (input: string, ...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
      cwd: folder,
      env,
      input,
      encoding: 'utf8',
    }).trim();
  const git = (...args: string[]) => pipe('', ...args);
  git('init', '--quiet', '--initial-branch=main', `--object-format=${format}`);

  const repository = {
    url: '',
    folder,
    /** The Authorization header of each request. */
    logins: [] as (string | undefined)[],
    /** Capabilities that it does not offer. */
    without: [] as string[],
    git,
    /** Runs git with this on its standard input. */
    pipe,
    token,
    /** How often a commit was asked for. */
    downloads: 0,
    /** Awaited before a commit is sent. `false` breaks the connection halfway. */
    beforeDownload: undefined as (() => unknown) | undefined,
    /** Commits these files and links. A file that is null is removed. */
    commit(files: Record<string, string | Buffer | object | null>, links: Record<string, string> = {}) {
      for (const [name, content] of Object.entries(files)) {
        if (content === null) rmSync(join(folder, name));
        else folderOf({ [name]: content }, folder);
      }
      for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
      git('add', '--all');
      git('commit', '--quiet', '--allow-empty', '--message=change');
      return git('rev-parse', 'HEAD');
    },
  };

  const { url } = await serve(async (request, response) => {
    const { pathname, search } = new URL(request.url!, repository.url);
    repository.logins.push(request.headers.authorization);
    // Like GitLab, it sends only the first request on to the address with `.git`.
    if (pathname === '/shop/info/refs')
      return response.writeHead(301, { location: `/shop.git/info/refs${search}` }).end();
    const login = `Basic ${Buffer.from(`x-access-token:${repository.token}`).toString('base64')}`;
    if (repository.token && request.headers.authorization !== login) return response.writeHead(401).end();
    const input = await buffer(request);
    const downloading = request.method === 'POST';
    if (downloading) repository.downloads++;
    const whole = !downloading || (await repository.beforeDownload?.()) !== false;
    const backend = spawn('git', ['http-backend'], {
      stdio: ['pipe', 'pipe', 'ignore'],
      env: {
        ...env,
        GIT_PROJECT_ROOT: folder,
        GIT_HTTP_EXPORT_ALL: '1',
        PATH_INFO: pathname.replace('/shop.git', '/.git'),
        QUERY_STRING: search.slice(1),
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers['content-type'],
      },
    });
    backend.stdin.on('error', () => undefined).end(input);
    const output = await buffer(backend.stdout);
    for (const word of downloading ? [] : repository.without)
      output.write('_'.repeat(word.length), output.indexOf(word));
    const split = output.indexOf('\r\n\r\n');
    const headers = Object.fromEntries(
      String(output.subarray(0, split))
        .split('\r\n')
        .map((line) => line.split(': ')),
    );
    response.writeHead(parseInt(headers.Status ?? '200'), headers);
    if (whole) response.end(output.subarray(split + 4));
    else response.write(output.subarray(split + 4, -30), () => response.destroy());
  });
  repository.url = `${url}/shop.git`;
  return repository;
}
