import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { bundle } from '../../../cli/bundle.js';
import { newProject, quiet, read, scratch, useSource, write } from '../../cli/support.js';

/** Bundles a manager, and runs it where there is no node_modules. */
async function bundled(code: string) {
  quiet();
  const [root, cwd] = [await newProject(), scratch()];
  useSource(root);
  write(root, {
    'operators/manager.ts': `
      import { Testing } from 'cdk8s';
      import { ConfigMap } from 'cdk8s-operator-kit';
      import { Manifest, OperatorChart } from 'cdk8s-operator-kit/constructs';
      import { run } from 'cdk8s-operator-kit/runtime';
      import { operator } from './operator.js';
      if (process.argv[2]) await run(operator);
      console.log(${code});`,
  });
  await bundle(root, cwd);
  const printed = execFileSync(process.execPath, ['manager.js'], { cwd, env: {}, encoding: 'utf8' });
  return { printed, hasPlus: read(cwd, 'manager.js').includes('cdk8s-plus-28') };
}

test('an operator that imports other constructs gets no cdk8s-plus in its bundle', async () => {
  const code = "new Manifest(Testing.chart(), 'map', ConfigMap, {}).kind";
  expect(await bundled(code)).toEqual({ printed: 'ConfigMap\n', hasPlus: false });
});

test('one that renders an OperatorChart takes it along', async () => {
  const code = "new OperatorChart(Testing.app(), 'a', { operator, image: 'a:1' }).deployment.name";
  expect(await bundled(code)).toEqual({ printed: 'demo-controller-manager\n', hasPlus: true });
});
