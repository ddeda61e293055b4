import { expect, inject, test } from 'vitest';
import { scratch } from '../cli/support.js';
import { sh } from '../package/shell.js';
import { need } from '../support/needs.js';
import { buildRelease, releases } from './release.js';

test("a project that the last release scaffolded passes its own checks after the changelog's one step", async (context) => {
  need(context, inject('binaries'), 'etcd, kube-apiserver and kubectl');
  const release = await buildRelease(releases.at(-1)!.commit);
  const out = scratch();
  const cwd = scratch();
  await release.opkit('init --name shop --domain example.com --package 0.1.0', { cwd });
  release.installInto(cwd);
  await release.opkit('create api --group apps --version v1 --kind Website', { cwd });
  await release.opkit('create webhook --kind Website', { cwd });
  await release.opkit('synth', { cwd });
  const run = (script: string) => sh(script, { cwd, env: { TARBALL: inject('tarball') } });
  // Its linter would read only files that have not changed.
  await run(`mv dist ${out}/dist
    rm -r node_modules
    npm pkg set "dependencies.cdk8s-operator-kit=file:$TARBALL"
    npm pkg delete devDependencies.{eslint,typescript-eslint,@eslint/js}
    npm install --save-dev cdk8s-cli esbuild`);

  await run(`npm run typecheck
    npm run synth
    npm run build
    npx opkit check --against ${out}/dist`);
  expect(await run('npm test -- --maxWorkers=1')).toMatch(/Tests +5 passed \(5\)/);
});
