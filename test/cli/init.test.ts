import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { packageRoot } from '../../cli/package.js';
import { init } from '../../cli/scaffold/init.js';
import { givenSpec } from '../../cli/scaffold/origin.js';
import { filesOf, gitUrl, newProject, quiet, read, scratch } from './support.js';

beforeEach(() => void quiet());
const options = { domain: 'example.com', package: gitUrl, name: 'demo' };

test('a new project has our top level, depends on the package, and keeps no placeholder', async () => {
  const root = await newProject();
  const files = filesOf(root);
  const top = new Set(Object.keys(files).map((path) => path.split('/')[0]!));
  expect([...top]).toEqual(
    expect.arrayContaining(['main.ts', 'cdk8s.yaml', 'constructs', 'imports', 'dist']),
  );
  expect([...top].filter((name) => !existsSync(join(packageRoot, name)))).toEqual([]);
  expect(JSON.parse(files['package.json']!)).toMatchObject({
    name: 'demo',
    opkit: { domain: 'example.com' },
    dependencies: {
      'cdk8s-operator-kit': gitUrl,
      cdk8s: expect.stringMatching(/^\^2/),
      'cdk8s-plus-28': expect.stringMatching(/^\^2/),
    },
  });
  expect(Object.values(files).join()).not.toMatch(/__\w+__/);
});

test('its workflow runs on the Node of its image', async () => {
  const root = await newProject();
  const [, major] = /BASE=node:(\d+)\./.exec(read(root, 'Dockerfile'))!;
  expect(read(root, '.github/workflows/ci.yaml').match(/node-version: .*/g)).toEqual([
    `node-version: ${major}`,
  ]);
});

test('what git init and npm init left is kept', async () => {
  const root = scratch({
    'README.md': 'Mine',
    '.gitignore': '.env\r\nnode_modules\r\n*.log',
    'package.json': `\uFEFF${JSON.stringify({
      name: '@team/demo',
      type: 'commonjs',
      scripts: { test: 'echo "Error: no test specified" && exit 1', lint: 'mine' },
      devDependencies: { 'cdk8s-operator-kit': 'file:kit.tgz', typescript: '5.9.0' },
    })}`,
  });
  await init(root, { ...options, package: undefined });
  expect(read(root, 'README.md')).toBe('Mine');
  expect(read(root, '.gitignore')).toBe('.env\r\nnode_modules\r\n*.log\n/build\n/helm\n/olm\n');
  const written = JSON.parse(read(root, 'package.json'));
  expect(written).toMatchObject({
    name: '@team/demo',
    type: 'module',
    scripts: { test: 'vitest run', lint: 'mine' },
    dependencies: { 'cdk8s-operator-kit': 'file:kit.tgz' },
    devDependencies: { typescript: '5.9.0' },
  });
  expect(written.devDependencies).not.toHaveProperty('cdk8s-operator-kit');
});

test("the folder's name becomes the operator's", async () => {
  const root = join(scratch(), 'My_Web Operator');
  await init(root, { ...options, name: undefined });
  expect(read(root, 'operators/operator.ts')).toContain("name: 'my-web-operator'");
});

test.each([
  [{ 'main.ts': 'mine' }, {}, 'holds main.ts; name a new or empty folder'],
  [{ 'operators/operator.ts': 'mine' }, {}, 'is a project already'],
  [{ 'package.json': '{' }, {}, /Cannot read .*package.json/],
  [{}, { domain: 'Example.com' }, '--domain is "Example.com"; use a lower-case domain with a dot'],
  [{}, { domain: 'k8s.io' }, 'which Kubernetes reserves'],
  [{}, { name: "it's" }, 'use up to 40 lower-case letters, digits and "-"'],
  [{}, { package: 'missing.tgz' }, 'there is no such file'],
  [{}, { package: packageRoot }, 'which is not a tarball'],
  [{}, { package: 'git+https://token@git.example.com/kit.git' }, /^--package holds credentials, [^@]*$/],
])('in %j with %j it refuses, and writes nothing', async (files, more, message) => {
  const root = scratch(files);
  await expect(init(root, { ...options, ...more })).rejects.toThrow(message);
  expect(filesOf(root)).toEqual(files);
});

test('a path counts from the current folder, and any other source is left as it is', () => {
  const folder = scratch({ 'a kit.tgz': '' });
  const file = join(folder, 'a kit.tgz');
  for (const spec of [file, relative('.', file), `file:${file}`, `file://${encodeURI(file)}`]) {
    expect(givenSpec(spec, join(folder, 'demo'))).toBe(`file:${file}`);
    expect(givenSpec(spec, folder)).toBe('file:a kit.tgz');
  }
  for (const spec of ['git+file:///kit#v1', 'git@git.example.com:a/kit.git', 'git+ssh://git@h/k', '^0.1.0']) {
    expect(givenSpec(spec, folder)).toBe(spec);
  }
});
