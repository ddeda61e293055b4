// From a Git URL, on Node 24, with no generated file touched. The tutorial's test covers the tarball and Node 20.
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { read, scratch, write } from '../cli/support.js';
import { foreignCrd } from '../support/foreign-crds.js';
import { need } from '../support/needs.js';
import { markReady, settles } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { freshClone, sh, start } from './shell.js';

const plane = usePlane();

test('an untouched project passes its own checks, and reconciles', async (context) => {
  const node = process.env.OPKIT_TEST_NODE_24;
  need(context, node, 'OPKIT_TEST_NODE_24, the path of a Node 24');
  const issuer = await foreignCrd(context, 'Issuer');
  const cwd = join(scratch(), 'my operator');
  write(cwd, { 'package.json': '{}', '../issuer.json': JSON.stringify(issuer) });
  const options = { cwd, path: [dirname(node)], env: { KUBECONFIG: plane.kubeconfig } };
  const run = (script: string) => sh(script, options);
  expect(await run('node --version')).toMatch(/^v24\./);

  const url = `git+file://${await freshClone()}`;
  await run(`npm install ${url}
    npx opkit init ../other --domain example.com
    npx opkit init --domain example.com
    npm install`);
  const { dependencies } = JSON.parse(read(cwd, '../other/package.json'));
  expect(dependencies['cdk8s-operator-kit']).toContain(`${url}#`);

  await run(`npx opkit create api --group apps --version v1 --kind Website
    npx opkit create webhook --kind Website
    npx opkit create api --group serving --version v1alpha1 --kind Service --no-controller
    npx opkit create api --group serving --version v1alpha1 --kind Service
    npx opkit create api --group apps --version v1 --kind Portal --scope Cluster
    npx opkit create webhook --kind Portal
    npx opkit import ../issuer.json
    npm run lint
    npm run typecheck
    npm run synth
    npm run build`);
  expect(await run('npm test -- --maxWorkers=1')).toMatch(/Tests +12 passed \(12\)/);

  await run('npx opkit install && npx opkit apply -f dist/samples');
  const operator = start(['node_modules/.bin/opkit', 'run', '--health-probe-bind-address', '0'], options);
  await expect.poll(() => plane.kubectl(['get', 'deployments', '-o', 'name'])).toContain('website-sample');
  await markReady(plane, 'default');
  const { status } = await settles(
    plane,
    '/apis/apps.example.com/v1/namespaces/default/websites/website-sample',
  );
  expect(status.endpoint).toBe('website-sample.default.svc:8080');
  expect(await operator.interrupt()).toBe(0);

  expect(await run('node build/manager.js --help')).toContain('Runs the operator my-operator');
});
