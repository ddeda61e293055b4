// Builds the image, deploys it, waits until the samples are Ready, and removes it all again.
//
//   npm run test:e2e -- --context kind-kind
//   npm run test:e2e -- --context staging --image registry.example.com/__name__:test
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { parseArgs } from 'node:util';
import { operator } from '../operators/operator.js';

const { values } = parseArgs({ options: { context: { type: 'string' }, image: { type: 'string' } } });
const { context, image = `__name__:e2e-${Date.now()}` } = values;
const kindCluster = /^kind-(.+)/.exec(context ?? '')?.[1];
const namespace = `e2e-${Date.now()}`;

function run(program: string, ...args: string[]): string {
  return execFileSync(program, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    maxBuffer: 2 ** 28,
  });
}
const kubectl = (...args: string[]) => run('kubectl', `--context=${context}`, ...args);

await test('the operator runs in a Pod, and its samples become Ready', () => {
  assert(context, 'Name the cluster with --context; the current one is never used');
  assert(
    kindCluster ?? values.image,
    `${context} is not a kind cluster; pass --image with a name that it can pull`,
  );
  run('opkit', 'synth');
  // Removing a CRD deletes every resource of its kind.
  const installed = kubectl('get', '-f', 'dist', '--ignore-not-found', '-o', 'name');
  assert(
    !installed,
    `This test removes the operator when it ends, and ${context} already has:\n${installed}`,
  );

  run('opkit', 'image', `--tag=${image}`, values.image ? '--push' : '--builder=docker');
  if (!values.image) run('kind', 'load', 'docker-image', image, `--name=${kindCluster}`);

  kubectl('create', 'namespace', namespace);
  try {
    run('opkit', 'deploy', `--context=${context}`, `--image=${image}`, '--wait');
    const hasSamples = existsSync('dist/samples') && readdirSync('dist/samples').length > 0;
    const samples = hasSamples ? kubectl('apply', '-n', namespace, '-f', 'dist/samples', '-o', 'name') : '';
    // Only a controller sets Ready.
    const kinds = operator.controllers.map(({ kind }) => `${kind.kind.toLowerCase()}.${kind.group}/`);
    for (const sample of samples.split('\n').filter((name) => kinds.some((kind) => name.startsWith(kind)))) {
      kubectl('wait', '-n', namespace, sample, '--for=condition=Ready', '--timeout=5m');
      console.log(`${sample} is Ready`);
    }
  } catch (error) {
    console.error(kubectl('get', 'pods', '--all-namespaces'), kubectl('get', 'events', '-n', namespace));
    throw error;
  } finally {
    run('opkit', 'undeploy', `--context=${context}`, '--yes');
    kubectl('delete', 'namespace', namespace);
  }
});
