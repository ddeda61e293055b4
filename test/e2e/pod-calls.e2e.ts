import { ExecError, Pod } from 'cdk8s-operator-kit/client';
import { beforeAll, expect, test } from 'vitest';
import { busyboxImage, until, useCluster } from './harness/cluster.js';

const cluster = useCluster('pod-calls');
const pods = cluster.resource(Pod);
const failure = (promise: Promise<unknown>): Promise<any> => promise.catch((error: unknown) => error);

beforeAll(async () => {
  const container = (name: string, script: string) => ({
    name,
    image: busyboxImage,
    command: ['sh', '-c', `${script}; exec sleep 3600`],
    resources: { requests: { cpu: '10m' } },
  });
  await pods.create({
    metadata: { name: 'box', labels: { app: 'box' } },
    spec: {
      terminationGracePeriodSeconds: 1,
      containers: [container('main', 'echo one; echo twö'), container('other', 'echo other')],
    },
  });
  await until('the Pod to be ready', async () =>
    (await pods.get('box')).status?.conditions?.some(
      ({ type, status }) => type === 'Ready' && status === 'True',
    ),
  );
});

const run = (script: string, options = {}) =>
  pods.exec('box', ['sh', '-c', script], { container: 'main', ...options });

test('logs gives one container’s lines, or a part of them', async () => {
  await expect.poll(() => pods.logs('box', { container: 'main' })).toBe('one\ntwö\n');
  expect(await pods.logs('box', { container: 'main', tailLines: 1 })).toBe('twö\n');
  expect(await pods.logs('box', { container: 'main', limitBytes: 2 })).toBe('on');
  await expect(pods.logs('box')).rejects.toThrow('a container name must be specified');
});

test('exec keeps the streams apart, and passes arguments as they are', async () => {
  expect(await run('echo out; echo err >&2')).toEqual({ stdout: 'out\n', stderr: 'err\n' });
  const odd = 'a b&command=c+ü%20$HOME';
  expect((await pods.exec('box', ['echo', odd], { container: 'main' })).stdout).toBe(`${odd}\n`);
});

test('exec sends its input, and ends it', async () => {
  const stdin = 'ü'.repeat(200_000);
  expect((await run('cat', { stdin })).stdout).toBe(stdin);
  expect((await run('wc -c', { stdin: '' })).stdout.trim()).toBe('0');
});

test('a command that fails rejects with its code, and keeps its output out of the message', async () => {
  const error = await failure(run('echo hunter2 >&2; exit 3'));
  expect(error).toBeInstanceOf(ExecError);
  expect([error.exitCode, error.stderr]).toEqual([3, 'hunter2\n']);
  expect(error.stack + JSON.stringify(error)).not.toContain('hunter2');
  await expect(pods.exec('box', ['absent'], { container: 'main' })).rejects.toThrow('absent');
});

test('exec ends at its limits, and on its signal', async () => {
  await expect(run('head -c 200000 /dev/zero', { maxBytes: 100_000 })).rejects.toThrow(
    'printed more than 100000',
  );
  await expect(run('sleep 60', { timeoutMs: 1500 })).rejects.toThrow('took longer than 1.5 s');
  expect((await failure(run('sleep 60', { signal: AbortSignal.timeout(1500) }))).name).toBe('TimeoutError');
});

test('evict waits for no budget, and removes the Pod once there is none', async () => {
  const budgets = `/apis/policy/v1/namespaces/${cluster.namespace}/poddisruptionbudgets`;
  const spec = { minAvailable: 1, selector: { matchLabels: { app: 'box' } } };
  await cluster.request('POST', budgets, { metadata: { name: 'box' }, spec });
  expect((await failure(pods.evict('box'))).reason).toBe('TooManyRequests');
  await cluster.request('DELETE', `${budgets}/box`);
  await pods.evict('box');
  await until('the Pod to go', async () => !(await pods.find('box')));
});
