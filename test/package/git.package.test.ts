// From a Git URL, on Node 24, with no generated file touched. The tutorial's test covers the tarball and Node 20.
import { dirname, join } from 'node:path';
import { beforeEach, expect, inject, test } from 'vitest';
import { filesOf, read, scratch, write } from '../cli/support.js';
import { serveFiles } from '../support/file-server.js';
import { foreignCrd } from '../support/foreign-crds.js';
import { need } from '../support/needs.js';
import { markReady, settles } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { freshClone, sh, start } from './shell.js';

const plane = usePlane();
const node = process.env.OPKIT_TEST_NODE_24 ?? '';
beforeEach((context) => need(context, node, 'OPKIT_TEST_NODE_24, the path of a Node 24'));

// The tests are steps in the life of one project.
const cwd = join(scratch(), 'my operator');
const options = () => ({
  cwd,
  path: [dirname(node), join(cwd, 'node_modules/.bin')],
  env: { KUBECONFIG: plane.kubeconfig, CDK8S_CHECK_UPGRADE: 'false' },
});
const run = (script: string) => sh(script, options());

test('it installs what the tarball holds, in at most 50 MB with its dependencies, and starts projects', async () => {
  write(cwd, { 'package.json': '{}' });
  expect(await run('node --version')).toMatch(/^v24\./);
  const url = `git+file://${await freshClone()}`;
  await run(`npm install ${url}`);
  expect(parseInt(await run('du -sk node_modules')) * 1024).toBeLessThanOrEqual(50_000_000);
  expect(Object.keys(filesOf(join(cwd, 'node_modules/cdk8s-operator-kit')))).toEqual(
    Object.keys(filesOf(inject('unpacked'))),
  );

  await run('npx opkit init ../other --domain example.com && opkit init --domain example.com');
  const { dependencies } = JSON.parse(read(cwd, '../other/package.json'));
  expect(dependencies['cdk8s-operator-kit']).toContain(`${url}#`);
});

test('with no optional peer every entry point loads, and what needs one says how to install it', async () => {
  const { exports } = JSON.parse(read(inject('unpacked'), 'package.json'));
  const entries = Object.keys(exports).filter((path) => path !== './package.json');
  write(cwd, {
    'bare.js': `${entries.map((path) => `import 'cdk8s-operator-kit${path.slice(1)}';`).join('')}
      import { App } from 'cdk8s';
      import { defineOperator } from 'cdk8s-operator-kit';
      import { OperatorChart } from 'cdk8s-operator-kit/constructs';
      new OperatorChart(new App(), 'a', { operator: defineOperator({ name: 'a', controllers: [] }), image: 'a:1' });`,
  });
  await expect(run('trap "rm bare.js" EXIT; node bare.js')).rejects.toThrow(
    'OperatorChart needs cdk8s-plus-28; run "npm install cdk8s-plus-28" in the project',
  );
  const tools = { synth: 'cdk8s-cli', build: 'esbuild', docs: 'tsx', install: 'tsx' };
  for (const [command, tool] of Object.entries(tools)) {
    await expect(run(`opkit ${command}`)).rejects.toThrow(
      `failed:\nopkit: This command needs ${tool}; run "npm install --save-dev ${tool}" in the project\n`,
    );
  }
});

test('an untouched project passes its own checks', async (context) => {
  const mirror = await serveFiles({ '/issuer.json': JSON.stringify(await foreignCrd(context, 'Issuer')) });
  await run(`npm install
    cdk8s import
    opkit create api --group apps --version v1 --kind Website
    opkit create webhook --kind Website
    opkit create api --group serving --version v1alpha1 --kind Service --no-controller
    opkit create api --group serving --version v1alpha1 --kind Service
    opkit create api --group apps --version v1 --kind Portal --scope Cluster
    opkit create webhook --kind Portal
    opkit import ${mirror.url}/issuer.json
    npm run lint
    npm run typecheck
    cdk8s synth
    npm run build`);
  // Each of these starts a control plane, so one of each sort runs. scaffold-tests.test.ts runs the offline ones.
  const files = 'website/controller portal/controller website/webhook service/kind';
  expect(await run(`npm test -- --maxWorkers=1 ${files}`)).toMatch(/Test Files +4 passed \(4\)/);
});

test('its operator reconciles, and its bundle says how to get traces', async () => {
  await run('opkit install && opkit apply -f dist/samples');
  const operator = start(['node_modules/.bin/opkit', 'run', '--health-probe-bind-address', '0'], options());
  await expect.poll(() => plane.kubectl(['get', 'deployments', '-o', 'name'])).toContain('website-sample');
  await markReady(plane, 'default');
  const { status } = await settles(
    plane,
    '/apis/apps.example.com/v1/namespaces/default/websites/website-sample',
  );
  expect(status.endpoint).toBe('website-sample.default.svc:8080');
  expect(await operator.interrupt()).toBe(0);

  const traced = 'OTEL_TRACES_EXPORTER=console exec node build/manager.js --health-probe-bind-address 0';
  const bundled = start(['bash', '-c', traced], options());
  await expect.poll(bundled.output).toContain('Tracing is off');
  await bundled.interrupt();
  const { peerDependenciesMeta } = JSON.parse(read(inject('unpacked'), 'package.json'));
  const sdk = Object.keys(peerDependenciesMeta).filter((name) => name.startsWith('@opentelemetry/'));
  expect(bundled.output()).toContain(`npm install ${sdk.join(' ')}`);
});
