import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { beforeEach, expect, inject, onTestFinished, test, vi } from 'vitest';
import { reserveAddress } from '../../src/control-plane/address.js';
import { startControlPlane } from '../../src/control-plane/control-plane.js';
import { need } from '../support/needs.js';
import { scratch } from '../support/file-server.js';

const binaries = inject('binaries')!;
beforeEach((context) => need(context, binaries, 'etcd, kube-apiserver and kubectl'));

function processes() {
  return execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,comm='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state, name]) => !state.startsWith('Z') && /(etcd|kube-.*|sh)$/.test(name))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}
const childrenOf = (pid: number) => processes().filter(({ parent }) => parent === pid);

function privateTmp() {
  const dir = scratch();
  vi.stubEnv('TMPDIR', dir);
  onTestFinished(() => void vi.unstubAllEnvs());
  return () => readdirSync(dir).filter((name) => name.startsWith('opkit-plane-'));
}

test('stop() leaves nothing, and may be called twice', async () => {
  const folders = privateTmp();
  const plane = await startControlPlane({ controllerManager: false });
  expect([folders().length, childrenOf(process.pid).length]).toEqual([1, 3]);
  await expect(plane.restartControllerManager()).rejects.toThrow('runs no kube-controller-manager');
  await expect(plane.auditLog()).rejects.toThrow('{ audit: true }');
  await Promise.all([plane.stop(), plane.stop()]);
  expect([folders(), childrenOf(process.pid)]).toEqual([[], []]);
  await expect(plane.restartApiServer()).rejects.toThrow('has been stopped');
});

test.each([
  [{ apiServerFlags: ['--no-such-flag'] }, /kube-apiserver ended with exit code 1.*no-such-flag/s],
  [{ binaries: { ...binaries, apiServer: '/absent/kube-apiserver' } }, /kube-apiserver could not be run/],
])('a failure to start says why, and leaves nothing (%#)', async (options, message) => {
  const folders = privateTmp();
  await expect(startControlPlane(options)).rejects.toThrow(message);
  expect([folders(), childrenOf(process.pid)]).toEqual([[], []]);
});

// Ctrl-C signals the whole process group. SIGKILL stands for every ending that runs no handler.
test.each(['SIGINT', 'SIGKILL'] as const)('nothing outlives a parent that gets %s', async (signal) => {
  const folders = privateTmp();
  const module = JSON.stringify(new URL('../../src/control-plane/control-plane.ts', import.meta.url));
  const script = `const { startControlPlane } = await import(${module});
    await startControlPlane({ controllerManager: false });
    console.log('up');`;
  const parent = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], {
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void parent.kill('SIGKILL'));
  await once(createInterface(parent.stdout), 'line');
  const started = childrenOf(parent.pid!).map(({ pid }) => pid);
  expect([folders().length, started.length]).toEqual([1, 3]);

  process.kill(-parent.pid!, signal);
  await expect.poll(() => processes().filter(({ pid }) => started.includes(pid))).toEqual([]);
  expect(folders()).toEqual([]);
});

test('control planes that start together share no port and no Service range', async () => {
  const addresses = await Promise.all(Array.from({ length: 60 }, reserveAddress));
  for (const address of addresses) address.release();
  expect(new Set(addresses.map(({ port }) => port)).size).toBe(60);
  expect(new Set(addresses.map(({ servicePrefix }) => servicePrefix)).size).toBe(60);
});
