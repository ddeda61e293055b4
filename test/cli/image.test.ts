// No Docker engine is assumed: a script in its place records how it is called. crane runs for real.
import { execFileSync } from 'node:child_process';
import { chmodSync, lstatSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { bundle } from '../../cli/bundle.js';
import { readDockerfile } from '../../cli/image/dockerfile.js';
import { buildImage } from '../../cli/image/image.js';
import { layer } from '../../cli/image/layer.js';
import { startRegistry } from '../package/registry.js';
import { sh } from '../package/shell.js';
import { needProgram } from '../support/needs.js';
import { filesOf, newProject, quiet, read, scratch, write } from './support.js';

let root: string;
beforeEach(async () => {
  quiet();
  root = await newProject();
  write(root, { 'operators/manager.ts': "console.log(require('node:path').sep);" });
});
afterEach(() => vi.unstubAllEnvs());

/** Makes these the only programs on PATH, each with this exit code. The base image has amd64 and arm64. Gives the calls so far. */
function onlyPrograms(programs: Record<string, number>) {
  const index = JSON.stringify({
    manifests: ['amd64', 'arm64'].map((architecture) => ({ platform: { os: 'linux', architecture } })),
  });
  const bin = scratch({ calls: '' });
  for (const [name, code] of Object.entries(programs)) {
    write(bin, {
      [name]: `#!/bin/sh\necho ${name} "$@" >>${bin}/calls\n[ "$3" != inspect ] || echo '${index}'\nexit ${code}\n`,
    });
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
    'docker buildx imagetools inspect --raw node:24',
    `${build} --tag=r.example.com/demo:1 --build-arg=BASE=node:24 --platform=linux/arm64 ${root}`,
    'docker push r.example.com/demo:1',
  ]);
});

test('Docker pushes amd64 and arm64 by default, and then their index', async () => {
  const calls = onlyPrograms({ docker: 0 });
  const tag = 'r.example.com:5000/demo';
  await buildImage(root, { tag, push: true });
  const [amd, arm] = ['amd64', 'arm64'].map((name) => `${tag}:latest-linux-${name}`);
  const build = `docker build --file=${root}/Dockerfile`;
  expect(calls().slice(2)).toEqual([
    `${build} --tag=${amd} --platform=linux/amd64 ${root}`,
    `docker push ${amd}`,
    `${build} --tag=${arm} --platform=linux/arm64 ${root}`,
    `docker push ${arm}`,
    `docker buildx imagetools create --tag=${tag} ${amd} ${arm}`,
  ]);
  const several = buildImage(root, { tag, platform: 'linux/amd64, linux/arm64' });
  await expect(several).rejects.toThrow('add --push');
});

test('crane pushes one index, where each platform has its own base and its own helm', async (context) => {
  needProgram(context, 'crane');
  const { host, base } = await startRegistry();
  const elf = (machine: number) => `\x7fELF${'\0'.repeat(14)}${String.fromCharCode(machine)}\0`;
  const helms = scratch({ amd64: Buffer.from(elf(62), 'latin1'), arm64: Buffer.from(elf(183), 'latin1') });
  const tag = `${host}/demo:1`;
  const push = (options: object) => buildImage(root, { tag, base, push: true, builder: 'crane', ...options });
  const platforms = async () =>
    JSON.parse(await sh(`crane manifest ${tag}`)).manifests?.map((each: any) => each.platform.architecture);

  await push({ helm: [join(helms, 'arm64'), join(helms, 'amd64')] });
  expect(await platforms()).toEqual(['amd64', 'arm64']);
  expect(await sh(`crane ls ${host}/demo`)).toBe('1\n');
  for (const name of ['amd64', 'arm64']) {
    const image = `--platform=linux/${name} ${tag}`;
    const { config } = JSON.parse(await sh(`crane config ${image}`));
    expect(config).toMatchObject({ Labels: { base: name }, Entrypoint: ['node', '/app/manager.js'] });
    await sh(`crane export ${image} - | tar -xOf - usr/local/bin/helm | cmp - ${join(helms, name)}`);
  }

  // What was not asked for by name is left out where it would not run. What was, is refused.
  const warnings = quiet();
  const armOnly = { base: `${base}-arm64` };
  for (const options of [armOnly, { helm: join(helms, 'arm64') }]) {
    warnings.mockClear();
    await push(options);
    expect(warnings.mock.calls.join()).toContain('linux/amd64, so that platform is left out');
    expect(await platforms()).toBeUndefined();
    expect(JSON.parse(await sh(`crane config ${tag}`)).architecture).toBe('arm64');
    await expect(push({ ...options, platform: 'linux/amd64' })).rejects.toThrow('Cannot build the image');
  }
  await expect(push({ platform: 'linux/amd64,linux/s390x' })).rejects.toThrow('has no linux/s390x');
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
  [{ tag: 'demo:1', platform: 'linux/amd64,' }, 'name one or several'],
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
});

test('a bundle runs outside its project, and the user in the image can read it', async () => {
  const out = scratch({ 'manager.js': '' });
  chmodSync(join(out, 'manager.js'), 0o600);
  const [manager] = await bundle(root, out);
  expect(execFileSync(process.execPath, [manager!], { encoding: 'utf8' })).toBe('/\n');
  expect(statSync(manager!).mode & 0o777).toBe(0o644);
});

test.each([
  ['schema.image()', false],
  ["schema.k8s('Volume')", true],
  ["['Volume'].map(schema.k8s)[0]", true],
  ["(() => { const { k8s: builtIn } = schema; return builtIn('Volume'); })()", true],
])("a bundle has Kubernetes' own schemas only if it uses one: %s", async (field, uses) => {
  const kit = JSON.stringify(resolve('src/index.js'));
  write(root, {
    'operators/manager.ts': `import { defineKind, schema, z } from ${kit};
      const kind = defineKind({ group: 'a.b', version: 'v1', kind: 'A', spec: z.object({ a: ${field} }) });
      console.log(JSON.stringify(kind.crd()));`,
  });
  const [manager] = await bundle(root);
  const printed = execFileSync(process.execPath, [manager!], { encoding: 'utf8' });
  for (const text of [printed, readFileSync(manager!, 'utf8')])
    expect(text.includes('awsElasticBlockStore')).toBe(uses);
});

test('a bundle loads a large library only at its first use', async () => {
  const from = (path: string) => JSON.stringify(resolve(path));
  const uses = {
    'cdk8s-yaml': ["Yaml.stringify({ a: 'b' })", 'a: b\n'],
    cel: ["parseCel('a && b').op", '&&'],
    croner: ["parseSchedule('@daily').next(new Date(0)).getTime()", 86_400_000],
    re2js: ["matches('^a+$', 'aa')", true],
    undici: ["typeof new (await import('./exec.js')).Handshake().compose", 'function'],
    x509: [
      "(await (await import('./certificate.js')).createAuthority({ commonName: 'a', lifetimeMs: 1000 })).cert.slice(5, 10)",
      'BEGIN',
    ],
    yaml: ["writeYaml('0o17')", '"0o17"\n'],
    'zod-locales': [
      'z.string().safeParse(1, { error: z.locales.de().localeError }).error.issues[0].message.slice(0, 9)',
      'Ungültige',
    ],
  };
  write(root, {
    'operators/exec.ts': `export * from ${from('src/client/exec.js')};`,
    'operators/certificate.ts': `export * from ${from('src/util/certificate.js')};`,
    'operators/manager.ts': `import { Yaml } from ${from('node_modules/cdk8s')};
      import { parseSchedule, z } from ${from('src/index.js')};
      import { parseCel } from ${from('src/kind/cel.js')};
      import { matches } from ${from('src/kind/validate/pattern.js')};
      import { writeYaml } from ${from('src/util/yaml/write.js')};
      console.log(JSON.stringify(process.argv[2] ? [${Object.values(uses).map(([code]) => code)}] : []));`,
  });
  const [manager, ...others] = await bundle(root);
  const libraries = Object.keys(uses).map((name) => join(root, `build/${name}.js`));
  expect(others.filter((path) => path.endsWith('.js'))).toEqual(libraries);
  const run = (...args: string[]) =>
    JSON.parse(execFileSync(process.execPath, [manager!, ...args], { encoding: 'utf8' }));
  expect(run('use')).toEqual(Object.values(uses).map(([, result]) => result));
  for (const path of libraries) rmSync(path);
  expect(run()).toEqual([]);
});

test('a fault in the code stops the bundle, with its place', async () => {
  write(root, { 'operators/manager.ts': "\nimport './gone.js';" });
  await expect(bundle(root)).rejects.toThrow('operators/manager.ts:2: Could not resolve "./gone.js"');
});
