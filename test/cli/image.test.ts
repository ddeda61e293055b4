// No Docker engine is assumed: a script in its place records how it is called. test/package runs crane for real.
import { execFileSync } from 'node:child_process';
import { chmodSync, lstatSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { bundle } from '../../cli/bundle.js';
import { readDockerfile } from '../../cli/image/dockerfile.js';
import { buildImage } from '../../cli/image/image.js';
import { layer } from '../../cli/image/layer.js';
import { filesOf, newProject, quiet, read, scratch, write } from './support.js';

let root: string;
beforeEach(async () => {
  quiet();
  root = await newProject();
  write(root, { 'operators/manager.ts': "console.log(require('node:path').sep);" });
});
afterEach(() => vi.unstubAllEnvs());

/** Makes these the only programs on PATH, each with this exit code. Gives the calls so far. */
function onlyPrograms(programs: Record<string, number>) {
  const bin = scratch({ calls: '' });
  for (const [name, code] of Object.entries(programs)) {
    write(bin, { [name]: `#!/bin/sh\necho ${name} "$@" >>${bin}/calls\nexit ${code}\n` });
    chmodSync(join(bin, name), 0o755);
  }
  vi.stubEnv('PATH', bin);
  return () => read(bin, 'calls').trim().split('\n');
}

test('where an engine answers, Docker builds, and pushes only when asked', async () => {
  const calls = onlyPrograms({ docker: 0, crane: 0 });
  await buildImage(root, { tag: 'demo:1' });
  await buildImage(root, {
    tag: 'r.example.com/demo:1',
    push: true,
    base: 'node:24',
    platform: 'linux/arm64',
  });
  const build = `docker build --file=${root}/Dockerfile`;
  expect(calls()).toEqual([
    'docker version',
    `${build} --tag=demo:1 ${root}`,
    'docker version',
    `${build} --tag=r.example.com/demo:1 --build-arg=BASE=node:24 --platform=linux/arm64 ${root}`,
    'docker push r.example.com/demo:1',
  ]);
});

test('with neither builder, it says what to install', async () => {
  onlyPrograms({ docker: 1 });
  await expect(buildImage(root, { tag: 'demo:1' })).rejects.toThrow('start Docker, or install crane');
});

test('a step that crane would leave out stops it, unless crane was asked for', async () => {
  const calls = onlyPrograms({ docker: 1, crane: 0 });
  write(root, { Dockerfile: `${read(root, 'Dockerfile')}run apt-get \\\n  update\n` });
  await expect(buildImage(root, { tag: 'demo:1' })).rejects.toThrow('cannot carry out "RUN apt-get update"');
  await buildImage(root, { tag: 'demo:1', builder: 'crane' });
  expect(calls().at(-1)).toMatch(
    /^crane mutate .* --output=\S+build\/image.tar -- node:24\.\d+\.\d+-\w+-slim$/,
  );
});

test.each([
  [{ tag: 'Demo:1' }, '--tag is "Demo:1"; use a lower-case name'],
  [{ tag: '--push' }, '--tag is "--push"'],
  [{ tag: 'demo:1', base: 'a b' }, '--base is "a b"'],
  [{ tag: 'demo:1', platform: 'linux/amd64,linux/arm64' }, 'name one'],
])('%j is refused', async (options, message) => {
  onlyPrograms({});
  await expect(buildImage(root, options)).rejects.toThrow(message);
});

test('a Dockerfile saved on Windows reads the same', () => {
  const text = read(root, 'Dockerfile');
  const folder = scratch({
    windows: `\uFEFF${text.replaceAll('\n', ' \r\n')}`,
    plain: 'from node:22 AS a\n',
  });
  expect(readDockerfile(join(folder, 'windows'))).toEqual(readDockerfile(join(root, 'Dockerfile')));
  expect(readDockerfile(join(folder, 'plain'))).toEqual({ base: 'node:22', takesBase: false, steps: [] });
});

test('tar unpacks a layer, at any size of file and length of name', () => {
  const files = Object.fromEntries([
    ...[0, 1, 511, 512, 513].map((size) => [`app/${size}.js`, 'x'.repeat(size)]),
    ...[47, 48, 49, 120].map((length) => [`app/${'é'.repeat(length)}/a`, 'deep']),
  ]) as Record<string, string>;
  const folder = scratch();
  const entries = Object.entries(files).map(
    ([name, text]) => [name, { content: Buffer.from(text), mode: 0o644 }] as const,
  );
  execFileSync('tar', ['-x', '-f', '-', '-C', folder], { input: layer(new Map(entries)) });
  expect(filesOf(folder)).toEqual(files);
});

test('assets and helm are laid out for the image, readable by its user, and nothing stale stays', async () => {
  const outside = scratch({ 'linked.yaml': 'linked', helm: '\x7fELF', 'helm-for-mac': 'other' });
  write(root, { 'operators/assets/chart/.helmignore': 'a', 'build/files/app/stale': '' });
  chmodSync(join(root, 'operators/assets/chart/.helmignore'), 0o600);
  symlinkSync(join(outside, 'linked.yaml'), join(root, 'operators/assets/b.yaml'));
  onlyPrograms({ docker: 0 });
  await buildImage(root, { tag: 'demo:1', helm: join(outside, 'helm') });
  const staged = join(root, 'build/files');
  const modes = Object.keys(filesOf(staged)).map((path) => [
    path,
    lstatSync(join(staged, path)).mode.toString(8),
  ]);
  expect(modes).toEqual([
    ['app/operators/assets/b.yaml', '100644'],
    ['app/operators/assets/chart/.helmignore', '100644'],
    ['usr/local/bin/helm', '100755'],
  ]);

  const withHelm = (name: string) => buildImage(root, { tag: 'demo:1', helm: join(outside, name) });
  await expect(withHelm('helm-for-mac')).rejects.toThrow('is no Linux program');
  await expect(withHelm('absent')).rejects.toThrow('cannot be read');
  write(root, { Dockerfile: read(root, 'Dockerfile').replace('COPY build/files/ /\n', '') });
  await expect(buildImage(root, { tag: 'demo:1' })).rejects.toThrow('would leave out operators/assets');
});

test('a bundle runs outside its project, and the user in the image can read it', async () => {
  const out = scratch({ 'manager.js': '' });
  chmodSync(join(out, 'manager.js'), 0o600);
  const [manager] = await bundle(root, out);
  expect(execFileSync(process.execPath, [manager!], { encoding: 'utf8' })).toBe('/\n');
  expect(statSync(manager!).mode & 0o777).toBe(0o644);
});

test('a fault in the code stops the bundle, with its place', async () => {
  write(root, { 'operators/manager.ts': "\nimport './gone.js';" });
  await expect(bundle(root)).rejects.toThrow('operators/manager.ts:2: Could not resolve "./gone.js"');
});
