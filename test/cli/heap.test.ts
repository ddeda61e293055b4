import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { fitHeap, heapFlags } from '../../cli/heap.js';
import { need } from '../support/needs.js';

const node = 'execve' in process ? process.execPath : process.env.OPKIT_TEST_NODE_24;
const folder = mkdtempSync(join(tmpdir(), 'opkit-heap-'));
afterAll(() => rmSync(folder, { recursive: true }));
beforeEach((context) => need(context, node, 'Node 24, as OPKIT_TEST_NODE_24'));

/** Runs a program as if its cgroup allowed `mebibytes`. The end-to-end tests use a real one. */
function start(mebibytes: number, env: object = { KUBERNETES_SERVICE_HOST: '127.0.0.1' }) {
  const report = 'console.log(JSON.stringify([process.execArgv, process.argv.slice(2)]))';
  const file = join(folder, 'program.mjs');
  writeFileSync(file, `process.constrainedMemory = () => ${mebibytes} * 2 ** 20;${fitHeap};${report}`);
  return JSON.parse(execFileSync(node!, [file, '--flag', 'a b'], { env: { ...env }, encoding: 'utf8' }));
}

test.each([
  [128, 64],
  [256, 144],
  [512, 336],
  [16_384, 12_240],
])('a limit of %i MiB gives a heap of %i', (limit, heap) => {
  expect(start(limit)).toEqual([
    [`--max-old-space-size=${heap}`, ...heapFlags(limit).slice(1)],
    ['--flag', 'a b'],
  ]);
});

test('Node chooses with no limit and outside a Pod, and a size in NODE_OPTIONS wins', () => {
  const chosen = { KUBERNETES_SERVICE_HOST: '127.0.0.1', NODE_OPTIONS: '--max_old_space_size=99' };
  for (const [flags] of [start(0), start(2 ** 44), start(512, {}), start(512, chosen)])
    expect(flags).toEqual([]);
});
