import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../cli/package.js';
import { createApi } from '../../cli/scaffold/create.js';
import { runProgram } from '../../src/control-plane/run-program.js';
import { newProject, quiet, read, useSource, write } from './support.js';

test("a new kind's offline tests pass at once in CI, snapshot and all", async () => {
  quiet();
  const root = await newProject();
  for (const [kind, scope] of Object.entries({ Website: undefined, HTTPRoute: 'Cluster' }))
    createApi(root, { group: 'apps', version: 'v1', kind, scope, controller: true });
  useSource(root);
  const { paths } = JSON.parse(read(root, 'tsconfig.json')).compilerOptions;
  const alias = Object.keys(paths)
    .map((find) => ({ find, replacement: paths[find][0] }))
    .reverse();
  const config = { resolve: { alias }, test: { isolate: false, maxWorkers: 1, testTimeout: 60_000 } };
  write(root, { 'vitest.config.ts': `export default ${JSON.stringify(config)}` });

  const vitest = join(packageRoot, 'node_modules/vitest/vitest.mjs');
  const { code, stdout, stderr } = await runProgram(
    process.execPath,
    [vitest, 'run', '--root', root, 'pass.test'],
    {
      env: { PATH: process.env.PATH, CI: 'true', NO_COLOR: '1' },
    },
  );
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/Tests +4 passed \(4\)/);
});
