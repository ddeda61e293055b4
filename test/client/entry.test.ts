import { build } from 'esbuild';
import { expect, test } from 'vitest';

async function modulesOf(entry: string) {
  const { metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    metafile: true,
    write: false,
  });
  return Object.values(metafile.inputs).flatMap(({ imports }) => imports.map(({ path }) => path));
}

test('the client loads its own layers and three libraries: no cdk8s, no runtime', async () => {
  const outside = (await modulesOf('src/client/index.ts')).filter(
    (path) => !/^(node:|src\/(client|kube|util)\/)/.test(path),
  );
  expect([...new Set(outside.map((path) => path.split('/')[0]))].sort()).toEqual([
    'p-limit',
    'undici',
    'yaml',
  ]);
});

test('nor does a service that also imports a kind', async () => {
  const modules = await modulesOf('examples/guestbook-watcher/main.ts');
  expect(modules).toContain('src/kind/define.ts');
  expect(modules.filter((path) => /^(cdk8s|constructs|src\/runtime)/.test(path))).toEqual([]);
});
