import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findBinariesIn } from '../../src/control-plane/binaries.js';
import { envtestChecksums } from '../../src/control-plane/envtest-checksums.js';
import { scratch, serveFiles } from '../support/file-server.js';

const programs = ['etcd', 'kube-apiserver', 'kubectl'];
const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;

function writePrograms(dir: string, names: string[], script = 'echo packed') {
  mkdirSync(dir, { recursive: true });
  for (const name of names) writeFileSync(join(dir, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return dir;
}

/** A machine with an empty cache and PATH, and a release server that holds an archive laid out as envtest's. */
async function machine(version = '1.34.1') {
  const dir = scratch();
  writePrograms(join(dir, 'controller-tools/envtest'), programs);
  const archive = execFileSync('tar', ['-czf', '-', '-C', dir, 'controller-tools']);
  const file = `envtest-v${version}-${platform}.tar.gz`;
  const path = `/envtest-v${version}/${file}`;
  const server = await serveFiles({ [path]: archive });
  const lines: string[] = [];
  const sources = {
    env: { OPKIT_CACHE_DIR: join(dir, 'cache'), PATH: join(dir, 'path') } as Record<string, string>,
    progress: (line: string) => void lines.push(line),
    releasesUrl: server.url,
    checksums: { [file]: createHash('sha512').update(archive).digest('hex') },
  };
  return { dir, path, server, lines, sources, env: sources.env };
}

test('KUBEBUILDER_ASSETS comes first', async () => {
  const { dir, sources, env, server } = await machine();
  env.KUBEBUILDER_ASSETS = writePrograms(join(dir, 'assets'), [...programs, 'kube-controller-manager']);
  expect(await findBinariesIn(sources)).toMatchObject({
    apiServer: join(dir, 'assets/kube-apiserver'),
    controllerManager: join(dir, 'assets/kube-controller-manager'),
  });
  expect(server.requests).toEqual([]);
});

test('a KUBEBUILDER_ASSETS that lacks a program is an error, not a reason to install another version', async () => {
  const { dir, sources, env } = await machine();
  env.KUBEBUILDER_ASSETS = writePrograms(join(dir, 'assets'), ['kubectl']);
  await expect(findBinariesIn(sources)).rejects.toThrow('has no executable etcd, kube-apiserver; correct it');
});

test('downloads the envtest archive once, showing progress', async () => {
  const { sources, server, lines, path } = await machine();
  const binaries = await findBinariesIn(sources);
  expect(execFileSync(binaries.etcd, { encoding: 'utf8' })).toBe('packed\n');
  expect(binaries.controllerManager).toBeUndefined();
  expect(lines).toContain(`Downloading ${server.url}${path}`);
  expect(await findBinariesIn(sources)).toEqual(binaries);
  expect(server.requests).toEqual([path]);
});

test('OPKIT_KUBERNETES_VERSION chooses the version', async () => {
  const { sources, env } = await machine('1.29.4');
  env.OPKIT_KUBERNETES_VERSION = 'v1.29.4';
  expect((await findBinariesIn(sources)).kubectl).toContain('kubernetes-1.29.4');
  env.OPKIT_KUBERNETES_VERSION = '1.30';
  await expect(findBinariesIn(sources)).rejects.toThrow('is 1.30; use 1.34.3 or 1.29.4');
});

test('refuses an archive that is not the published one, keeps none of it, and says what to do', async () => {
  const { sources, env } = await machine();
  const error = await findBinariesIn({ ...sources, checksums: envtestChecksums }).catch((error) => error);
  expect(error.message).toContain(`not the pinned ${envtestChecksums[`envtest-v1.34.1-${platform}.tar.gz`]}`);
  expect(error.message).toContain('neither micromamba nor conda is on PATH');
  expect(error.message).toContain('set KUBEBUILDER_ASSETS');
  expect(readdirSync(env.OPKIT_CACHE_DIR)).toEqual([]);
});

test('two installations at once both succeed, and a damaged cache is replaced', async () => {
  const { sources, env } = await machine();
  const [first, second] = await Promise.all([findBinariesIn(sources), findBinariesIn(sources)]);
  expect(first).toEqual(second);
  rmSync(first.etcd);
  expect(await findBinariesIn(sources)).toEqual(first);
  expect(readdirSync(env.OPKIT_CACHE_DIR)).toHaveLength(1);
});

test.each(['micromamba', 'conda'])('prefers %s, with conda-forge as its only channel', async (tool) => {
  const { dir, sources, env, server } = await machine();
  const script = `echo "$@" > "${dir}/args"; /bin/mkdir "$4"; /bin/cp -R "${dir}/controller-tools/envtest" "$4/bin"`;
  writePrograms(env.PATH, [tool], script);
  expect((await findBinariesIn(sources)).etcd).toContain(env.OPKIT_CACHE_DIR);
  expect(readFileSync(join(dir, 'args'), 'utf8')).toContain(
    '--override-channels --channel conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd',
  );
  expect(server.requests).toEqual([]);
});

test('goes on to the archive when micromamba fails, and reports both failures', async () => {
  const { sources, env } = await machine('0.0.0');
  writePrograms(env.PATH, ['micromamba'], 'echo "no such package" >&2; exit 3');
  await expect(findBinariesIn({ ...sources, checksums: envtestChecksums })).rejects.toThrow(
    /exit code 3: no such package\n.*envtest archive: cannot download .*HTTP 404/,
  );
});
