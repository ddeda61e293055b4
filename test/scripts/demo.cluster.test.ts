import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { beforeEach, expect, inject, onTestFinished, test } from 'vitest';
import { runProgram } from '../../src/control-plane/run-program.js';
import { need } from '../support/needs.js';
import { root } from '../support/operator.js';

beforeEach((context) => need(context, inject('binaries'), 'etcd, kube-apiserver and kubectl'));

test('npm run demo prints the Elasticsearch before and after, and exits 0', async () => {
  const { code, stdout, stderr } = await runProgram('npm', ['--prefix', root, 'run', 'demo']);
  expect(code, stderr).toBe(0);
  const [, before, after] = stdout.split(/== The Elasticsearch (?:before|after)/);
  expect(before!.match(/memory: \w+/g)).toEqual(['memory: 4Gi', 'memory: 4Gi']);
  expect(after!.match(/memory: \w+/g)).toEqual(['memory: 8Gi', 'memory: 8Gi']);
  expect(stderr).not.toMatch(/"level":"error"/);
});

test('with --keep it stays up, webhooks included, until it is interrupted', async () => {
  const demo = spawn(process.execPath, ['--import=tsx', 'scripts/demo.ts', '--keep'], {
    cwd: root,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void demo.kill('SIGKILL'));
  const exited = once(demo, 'exit');
  let output = '';
  demo.stdout.on('data', (chunk) => (output += chunk));
  await expect.poll(() => output, { timeout: 170_000 }).toMatch(/export KUBECONFIG=\S+\n/);

  const [, kubeconfig] = /export KUBECONFIG=(\S+)/.exec(output)!;
  const kubectl = async (...args: string[]) => {
    const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: `${kubeconfig}-cache` };
    const { stdout, stderr } = await runProgram(inject('binaries')!.kubectl, args, { env });
    return stdout + stderr;
  };
  // Only the webhook makes a quantity of an unquoted 0.5.
  const patch = '{"spec":{"elastic_configuration":{"cpu":0.5}}}';
  expect(await kubectl('patch', 'mycustomresource1/search', '--type=merge', '-p', patch)).toContain(
    'patched',
  );
  await expect.poll(() => kubectl('get', 'elasticsearch/search', '-o', 'yaml')).toContain('cpu: 500m');

  demo.kill('SIGINT');
  expect(await exited).toEqual([0, null]);
  expect(existsSync(kubeconfig!)).toBe(false);
});
