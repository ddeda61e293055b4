import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Remote, type RemoteOptions } from '../../src/git-sync/remote.js';
import { filesIn } from '../cli/project.js';
import { needs } from '../support/needs.js';
import { serve, serveRepository } from '../git-sync/git-server.js';
import { folderOf, root } from '../apply/support.js';

needs('git');
const { signal } = new AbortController();

async function fetchFrom({ url }: { url: string }, options: Partial<RemoteOptions> = {}) {
  const remote = new Remote({ repository: url, recursive: true, ...options });
  const head = await remote.head(signal);
  const { commit, files } = await remote.download(head, signal);
  expect(commit).toBe(head.commit);
  return Object.fromEntries(
    (await files).map(({ name, content }) => [name, Buffer.from(content).toString()]),
  );
}

test.for(['sha1', 'sha256'])(
  'a ref is a branch, a tag or a commit, by default the default branch (%s)',
  async (format) => {
    const repository = await serveRepository(undefined, format);
    const first = repository.commit({ 'a.yaml': '1' });
    repository.git('tag', 'light');
    repository.git('tag', '--annotate', '--message=release', 'v1');
    repository.git('branch', 'release/old');
    repository.commit({ 'a.yaml': '2' });
    for (const ref of [undefined, 'main', 'refs/heads/main']) {
      expect(await fetchFrom(repository, { ref })).toEqual({ 'a.yaml': '2' });
    }
    for (const ref of ['light', 'v1', 'release/old', first]) {
      expect(await fetchFrom(repository, { ref })).toEqual({ 'a.yaml': '1' });
    }
    await expect(fetchFrom(repository, { ref: 'mian' })).rejects.toThrow('has no branch or tag mian');
  },
);

test('a path is a folder or a file, and links within the repository are followed', async () => {
  const repository = await serveRepository();
  repository.commit(
    {
      'app/a.yaml': 'a',
      'app/more/b.json': 'b',
      'app/notes.md': '',
      'app/.ci/c.yaml': '',
      'base/d.yaml': 'd',
    },
    { 'app/d.yaml': '../base/d.yaml', current: 'base' },
  );
  const top = { 'app/a.yaml': 'a', 'app/d.yaml': 'd' };
  expect(await fetchFrom(repository, { path: './app/' })).toEqual({ ...top, 'app/more/b.json': 'b' });
  expect(await fetchFrom(repository, { path: 'app', recursive: false })).toEqual(top);
  expect(await fetchFrom(repository, { path: 'current/d.yaml' })).toEqual({ 'current/d.yaml': 'd' });
  await expect(fetchFrom(repository, { path: 'ap' })).rejects.toThrow('ap: there is no such file or folder');
});

test('a folder with a kustomization gives what that lists, so dist/ gives no samples', async () => {
  const repository = await serveRepository();
  const dist = Object.entries(filesIn(join(root, 'dist'))).map(([path, text]) => [`app/dist/${path}`, text]);
  const flux = 'apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n';
  repository.commit({
    ...Object.fromEntries(dist),
    'app/flux/kustomization.yaml': flux,
    'site/kustomization.yml':
      '\ufeff---\r\n# Saved on Windows\r\nresources:\r\n- ../app/dist/\r\n- ./a.yaml \r\n',
    'site/a.yaml': 'a',
    'site/unlisted.yaml': 'b',
    'patched/Kustomization': 'resources: []\nnamespace: other\n',
    'remote/Kustomization': 'resources: [https://example.com/a.yaml]',
    'empty/Kustomization': '',
    'loop/Kustomization': 'resources: [.]',
    'gone/Kustomization': 'resources: [a.yaml]',
    'out/Kustomization': 'resources: [../../a.yaml]',
  });
  const names = async (path: string) => Object.keys(await fetchFrom(repository, { path }));
  const operator = ['app/dist/operator.k8s.yaml', 'app/dist/self-monitoring.k8s.yaml'];
  expect(await names('app/dist')).toEqual(operator);
  expect(await names('app')).toEqual([...operator, 'app/flux/kustomization.yaml']);
  expect(await names('site')).toEqual([...operator, 'site/a.yaml']);
  expect(await names('app/dist/samples')).toContain('app/dist/samples/redis.k8s.yaml');
  await expect(names('patched')).rejects.toThrow(/^patched.Kustomization:2: .* not "namespace"/);
  await expect(names('remote')).rejects.toThrow('a list of relative paths');
  await expect(names('empty')).rejects.toThrow('lists no "resources"');
  await expect(names('loop')).rejects.toThrow('lead back to it');
  await expect(names('gone')).rejects.toThrow('gone/a.yaml: there is no such file');
  await expect(names('out')).rejects.toThrow('leaves the repository');
});

test('a path or a link that leaves the repository is refused', async () => {
  const outside = join(folderOf({ 'outside.yaml': 'private' }), 'outside.yaml');
  const repository = await serveRepository();
  const links = {
    'absolute/a.yaml': outside,
    'relative/a.yaml': '../../outside.yaml',
    'loop/a.yaml': 'a.yaml',
    up: '..',
  };
  repository.commit({ 'absolute/.keep': '', 'relative/.keep': '', 'loop/.keep': '' }, links);
  for (const path of ['absolute', 'relative', 'up']) {
    await expect(fetchFrom(repository, { path })).rejects.toThrow('a link leaves the repository');
  }
  await expect(fetchFrom(repository, { path: 'loop' })).rejects.toThrow('loop/a.yaml: its links do not end');
  await expect(fetchFrom(repository, { path: 'loop/../..' })).rejects.toThrow('may not hold ".."');
});

test('the token is read afresh for each use, and is in no message', async () => {
  const repository = await serveRepository('hunter2');
  repository.commit({ 'a.yaml': 'a' });
  const folder = folderOf({ token: 'hunter1' });
  const remote = new Remote({ repository: repository.url, tokenFile: join(folder, 'token') });
  await expect(remote.head(signal)).rejects.toThrow(
    /^(?!.*hunter).*401.*check the address, and that the token/,
  );
  folderOf({ token: 'hunter2\r\n' }, folder);
  expect(await (await remote.download(await remote.head(signal), signal)).files).toHaveLength(1);
});

test.each([
  [{ repository: 'git@example.com:shop.git' }, 'SSH is not supported'],
  [{ repository: 'https://me:hunter2@example.com/shop.git' }, /^(?!.*hunter).*holds credentials/],
  [{ repository: 'http://example.com/shop.git', tokenFile: 'token' }, 'not sent over http://'],
])('%j is refused before any request', (options, message) => {
  expect(() => new Remote(options)).toThrow(message);
});

test.for([[''], ['ofs-delta'], ['ofs-delta', 'sha256'], ['side-band-64k']])(
  'files that Git sends as deltas arrive whole, from a server without %j',
  async ([without, format]) => {
    const repository = await serveRepository(undefined, format);
    repository.without = without ? [without] : [];
    const noise = (seed: string, lines: number) =>
      Array.from({ length: lines }, (_, line) =>
        createHash('sha1')
          .update(seed + line)
          .digest('hex'),
      );
    const lines = noise('shared', 200);
    const long = noise('long', 30_000).join('\n');
    const files: Record<string, string> = {
      'é/empty.yaml': '',
      'long.yaml': long,
      'longer.yaml': `a${long}b`,
    };
    for (let index = 0; index < 60; index++) {
      lines.splice((index * 37) % 200, 1, ...noise(`${index}`, 2));
      files[`${index}/a.yaml`] = lines.join('\n');
    }
    repository.commit(files);
    repository.git('repack', '-adq');
    expect(
      repository.git('cat-file', '--batch-all-objects', '--batch-check=%(deltabase)').match(/^0*[^0\n]/gm)!
        .length,
    ).toBeGreaterThan(50);
    expect(await fetchFrom(repository)).toEqual(files);
  },
);

describe('a redirect', () => {
  const redirecting = (to: (path: string) => string) =>
    serve((request, response) => void response.writeHead(302, { location: to(request.url!) }).end());
  const tokenFile = () => join(folderOf({ token: 'hunter2' }), 'token');

  test('of the first request moves the later ones, as at GitLab without .git', async () => {
    const repository = await serveRepository('hunter2');
    repository.commit({ 'a.yaml': 'a' });
    const url = repository.url.replace('.git', '/');
    expect(await fetchFrom({ url }, { tokenFile: tokenFile() })).toEqual({ 'a.yaml': 'a' });
  });

  test('to another host is followed without the token', async () => {
    const repository = await serveRepository();
    repository.commit({ 'a.yaml': 'a' });
    const moved = await redirecting((path) => repository.url + path);
    expect(await fetchFrom(moved, { tokenFile: tokenFile() })).toEqual({ 'a.yaml': 'a' });
    repository.token = 'hunter2';
    await expect(fetchFrom(moved, { tokenFile: tokenFile() })).rejects.toThrow(
      'no token is sent to another host',
    );
    expect(repository.logins).toEqual([undefined, undefined, undefined, undefined]);
  });

  test('in a circle, or to a page for signing in, is named', async () => {
    await expect(fetchFrom(await redirecting((path) => path))).rejects.toThrow(
      "configure the repository's own address",
    );
    const page = await serve((_request, response) => void response.end('<html>'));
    await expect(fetchFrom(await redirecting(() => `${page.url}/login?key=hunter2`))).rejects.toThrow(
      `it redirects to ${page.url}/login, which is no repository`,
    );
    await expect(fetchFrom(page)).rejects.toThrow("not in Git's protocol");
  });
});

test('many files that Git packs as chains of deltas are not taken for gigabytes', async () => {
  const repository = await serveRepository();
  const text = (at: number) => `${'# a line that all of them have\n'.repeat(5)}at: ${at}\n`;
  const files = Array.from({ length: 20_000 }, (_, at) => [`${at}.yaml`, text(at)] as const);
  const changes = files.map(([name, text]) => `M 644 inline ${name}\ndata ${text.length}\n${text}`);
  const commit = 'commit refs/heads/main\ncommitter a <a@example.com> 1 +0000\ndata 0\n';
  repository.pipe(commit + changes.join(''), 'fast-import', '--quiet');
  expect(await fetchFrom(repository)).toEqual(Object.fromEntries(files));
}, 120_000);

test('two manifests whose names are not UTF-8 do not hide each other', async () => {
  const repository = await serveRepository();
  for (const name of ['é', 'è'])
    writeFileSync(
      Buffer.concat([Buffer.from(repository.folder), Buffer.from(`/${name}.yaml`, 'latin1')]),
      '',
    );
  repository.commit({});
  await expect(fetchFrom(repository)).rejects.toThrow('two files have this name; name them in UTF-8');
});

test('a commit that the server lacks is named', async () => {
  const repository = await serveRepository();
  repository.commit({ 'a.yaml': 'a' });
  await expect(fetchFrom(repository, { ref: '1'.repeat(40) })).rejects.toThrow(/not our ref 1{40}/);
});

test('a download that breaks halfway fails', async () => {
  const repository = await serveRepository();
  repository.commit({ 'a.yaml': 'a' });
  repository.beforeDownload = () => false;
  await expect(fetchFrom(repository)).rejects.toThrow(`${repository.url}: other side closed`);
});
