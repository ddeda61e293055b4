import { execFile, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parseQuantity } from 'cdk8s-operator-kit';
import { describe, expect, onTestFinished, test } from 'vitest';
import { decode, readyOf, useSite } from '../../monitor-stack/site.js';
import { needs } from '../../../support/needs.js';

// No kubelet runs here. Real servers do, each on a loopback address that its Pod is given.
needs('redis-server', 'redis-cli');
const { plane, site, place } = useSite('redis');
const run = promisify(execFile);
const Mi = 2 ** 20;
const autoscaling = { mode: 'Apply', interval: '1s', memory: { min: '32Mi', max: '1Gi', cooldown: '0' } };
const storage = { size: '1Gi', storageClass: 'growing' };
const pod = 'demo-redis-0';

/** A Redis resource, and a server that holds 40 MB for it. */
async function start(spec: object) {
  const here = await place();
  await here.create(spec);
  await here.rollOut();
  const password = decode((await here.get('secrets', 'demo-redis-password')).data.password);
  const address = `127.${randomInt(1, 90)}.${randomInt(256)}.${randomInt(1, 255)}`;
  const dir = mkdtempSync(join(tmpdir(), 'opkit-redis-'));
  const args = ['--bind', address, '--dir', dir, '--appendonly', 'yes', '--requirepass', password];
  const server = spawn('redis-server', args, { stdio: 'ignore' });
  const ended = once(server, 'exit');
  const stop = () => (server.kill('SIGKILL'), ended);
  onTestFinished(async () => {
    await stop();
    await here.remove();
    rmSync(dir, { recursive: true });
  });
  const cli = async (...words: string[]) =>
    (await run('redis-cli', ['-h', address, ...words], { env: { ...process.env, REDISCLI_AUTH: password } }))
      .stdout;
  await expect.poll(() => cli('ping')).toContain('PONG');
  await cli('eval', "for i = 1, 80 do redis.call('set', i, string.rep('x', 500000)) end", '0');
  // Until a busy disk has taken the log, its buffer holds all of that again, and would count as use that then falls.
  const holdsItOnce = async () => {
    const amounts = (await cli('info', 'memory')).match(/(?<=^used_memory(_rss)?:)\d+/gm)!.map(Number);
    return amounts.map((bytes) => bytes > 40e6 && bytes < 70e6);
  };
  await expect.poll(holdsItOnce).toEqual([true, true]);

  const workload = () => here.get('statefulsets', 'demo-redis');
  const container = async () => (await workload()).spec.template.spec.containers[0];
  const status = async () => (await here.get('redis', 'demo')).status.autoscaling;
  const removePod = () =>
    plane.request('DELETE', `${here.path('pods', pod)}?gracePeriodSeconds=0`).catch(() => undefined);
  /** Replaces the Pod, as the StatefulSet's controller and a kubelet would. */
  async function runPod({ owned = true, podStatus = {} } = {}) {
    await removePod();
    const {
      metadata,
      spec: { template },
    } = await workload();
    const owner = {
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      name: metadata.name,
      uid: metadata.uid,
      controller: true,
    };
    await plane.request('POST', here.path('pods'), {
      metadata: { ...template.metadata, name: pod, ownerReferences: owned ? [owner] : [] },
      spec: { ...template.spec, nodeName: 'node' },
    });
    const running = { phase: 'Running', podIP: address, conditions: [{ type: 'Ready', status: 'True' }] };
    await here.patch('pods', `${pod}/status`, { status: { ...running, ...podStatus } });
  }
  async function reaches(part: string, reason: string) {
    let found: any;
    await expect.poll(async () => (found = (await status())?.[part])).toMatchObject({ reason });
    return found;
  }
  const events = () => plane.kubectl(['get', 'events', '-n', here.namespace]);
  return { here, cli, stop, workload, container, status, runPod, removePod, reaches, events };
}

test('Recommend tells the size and changes nothing, and holds still when the server is gone', async () => {
  const { here, runPod, reaches, workload, stop, status } = await start({
    storage,
    resources: { limits: { memory: '48Mi' } },
    autoscaling: { interval: '1s' },
  });
  await runPod();
  const { recommended } = await reaches('memory', 'HighUse');
  expect(parseQuantity(recommended)).toBeGreaterThan(80 * Mi);
  expect(await reaches('storage', 'Steady')).toMatchObject({ recommended: '1Gi' });
  await stop();
  // A server that is killed between a question and its answer gives an empty one first.
  await expect
    .poll(async () => (await status()).memory)
    .toMatchObject({
      reason: 'MetricsMissing',
      recommended: expect.any(String),
      message: expect.stringMatching(/ECONN/),
    });
  expect((await workload()).metadata.generation).toBe(1);
  await here.change({ autoscaling: null }, 'Reconciled');
  expect(await status()).toBeUndefined();
});

test('only the Pod that its own StatefulSet controls is asked', async () => {
  const { runPod, reaches, cli, status } = await start({ storage, autoscaling });
  await cli('config', 'resetstat');
  await runPod({ owned: false });
  await site.running.settled();
  expect((await status()).memory.message).toContain('it has no Pod');
  expect(await cli('info', 'commandstats')).not.toContain('cmdstat_info');
  await runPod();
  await reaches('memory', 'Resizing');
});

test('an applied size outlasts a hand edit, a lost status, a refused spec and a restart', async () => {
  const { here, runPod, reaches, container, workload, events } = await start({ storage, autoscaling });
  expect((await container()).resources).toEqual({
    requests: { cpu: '100m', memory: '32Mi' },
    limits: { memory: '32Mi' },
  });
  await runPod();
  const { applied } = await reaches('memory', 'Resizing');
  const sized = { requests: { cpu: '100m', memory: applied }, limits: { memory: applied } };
  await expect.poll(async () => (await container()).resources).toEqual(sized);
  expect((await container()).args.slice(-2)).toEqual(['--maxmemory', String(parseQuantity(applied) * 0.75)]);
  await expect.poll(events).toMatch(/Scaled.*over 70% of 32Mi/);
  await runPod();
  await reaches('memory', 'Steady');

  const path = '/spec/template/spec/containers/0/resources';
  const edited = { requests: { memory: '2Gi' }, limits: { memory: '2Gi' } };
  await here.patch('statefulsets', 'demo-redis', [{ op: 'replace', path, value: edited }]);
  await expect.poll(async () => (await container()).resources).toEqual(sized);
  const { generation } = (await workload()).metadata;
  await here.patch('redis', 'demo/status', { status: null });
  expect(await reaches('memory', 'Steady')).toMatchObject({ applied });
  const refused = await here.change({ maxmemory: '32Mi' }, 'InvalidSpec');
  expect(readyOf(refused).message).toContain('autoscaling.memory.min cannot hold');
  expect(refused.status.autoscaling.memory.applied).toBe(applied);
  await here.change({ maxmemory: null });
  await here.expectQuietRestart();
  expect((await workload()).metadata.generation).toBe(generation);
});

test('a server that has data is not limited before its use is known, and goes back if the new Pod has no place', async () => {
  const { here, runPod, removePod, reaches, container, workload } = await start({ storage });
  const before = await container();
  await here.change({ autoscaling, maxmemory: '60%' }, 'Reconciled');
  await reaches('memory', 'MetricsMissing');
  expect((await workload()).metadata.generation).toBe(1);

  await runPod();
  await expect.poll(async () => (await container()).resources.limits?.memory).toBeDefined();
  await removePod();
  await expect.poll(async () => (await reaches('memory', 'Resizing')).pendingSince).toBeDefined();
  await here.patch('redis', 'demo/status', {
    status: { autoscaling: { memory: { pendingSince: '2020-01-01T00:00:00Z' } } },
  });
  await expect.poll(container).toEqual(before);
  await runPod();
  await reaches('memory', 'DoesNotFit');
  expect(await container()).toEqual(before);
});

test('a server that is OOMKilled as it starts is given half as much again', async () => {
  const { runPod, container } = await start({ storage, autoscaling });
  const terminated = { reason: 'OOMKilled', exitCode: 137, finishedAt: new Date().toISOString() };
  const crashed = {
    name: 'redis',
    image: 'redis',
    imageID: '',
    ready: false,
    restartCount: 1,
    lastState: { terminated },
  };
  await runPod({ podStatus: { conditions: [], containerStatuses: [crashed] } });
  await expect.poll(async () => (await container()).resources.limits.memory).toBe('48Mi');
});

describe('a volume', () => {
  const growing = { mode: 'Apply', interval: '1s', storage: { max: '100Mi' } };

  test('grows to its bound with no restart, and is not shrunk to the size in the spec', async () => {
    const { here, runPod, reaches, workload } = await start({
      storage: { ...storage, size: '64Mi' },
      autoscaling: growing,
    });
    const claim = 'demo-redis-data';
    const requested = async () =>
      (await here.get('persistentvolumeclaims', claim)).spec.resources.requests.storage;
    await here.patch('persistentvolumeclaims', `${claim}/status`, {
      status: { capacity: { storage: '64Mi' } },
    });
    await runPod();
    await reaches('storage', 'Resizing');
    expect(await requested()).toBe('100Mi');
    await here.patch('persistentvolumeclaims', `${claim}/status`, {
      status: { capacity: { storage: '100Mi' } },
    });
    await reaches('storage', 'AtMaximum');
    await here.change({ autoscaling: { mode: 'Recommend' } }, 'Reconciled');
    expect([await requested(), (await workload()).metadata.generation]).toEqual(['100Mi', 1]);
    expect(readyOf(await here.change({ autoscaling: null }, 'VolumeCannotShrink')).message).toContain(
      '100Mi',
    );
  });

  test('that cannot grow is told of, and stops nothing else', async () => {
    const { here, runPod, reaches, events } = await start({
      storage: { size: '64Mi' },
      autoscaling: growing,
    });
    await runPod();
    expect((await reaches('storage', 'CannotGrow')).message).toContain('must support resize');
    await expect.poll(events).toMatch(/Warning +CannotGrow/);
    await here.reaches('Reconciled');
  });
});
