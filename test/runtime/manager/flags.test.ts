import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseFlags } from '../../../src/runtime/manager/flags.js';
import { createLog } from '../../../src/runtime/manager/log.js';
import { sites } from '../fixtures.js';

const parse = (line: string) => parseFlags(sites, line.split(' ').filter(Boolean));

test("the defaults are kubebuilder's", () => {
  expect(parse('')).toEqual({
    leaderElect: false,
    metricsBindAddress: false,
    metricsSecure: true,
    healthProbeBindAddress: { host: undefined, port: 8081 },
    webhookBindAddress: false,
    concurrency: 16,
    logLevel: 'info',
    settings: {},
  });
});

test.each([
  ['--leader-elect', { leaderElect: true }],
  ['--leader-elect=false --metrics-secure=False', { leaderElect: false, metricsSecure: false }],
  ['--health-probe-bind-address=0', { healthProbeBindAddress: false }],
  ['--metrics-bind-address [::1]:8443', { metricsBindAddress: { host: '::1', port: 8443 } }],
  ['--namespace b --namespace=a,b', { namespace: ['a', 'b'] }],
  ['--target-namespaces=b,a', { namespace: ['a', 'b'] }],
])('%s', (line, flags) => expect(parse(line)).toMatchObject(flags));

test.each([
  ['--shard-ring=Sites', 'lower-case'],
  [`--shard-ring=sites --shard-name=${'a'.repeat(64)}`, 'up to 63'],
  ['--shard-name=a', 'needs --shard-ring'],
  ['--shard-ring=sites --selector=a', 'cannot be used with'],
  ['--concurrency=0', 'Use 1 to 1000'],
  ['--concurrency=1001', 'Use 1 to 1000'],
  ['--metrics-bind-address=8080', 'Use host:port'],
  ['--metrics-bind-address=:70000', 'Use host:port'],
  ['--namespace=Team_A', 'lower-case'],
  ['--namespace=', 'lower-case'],
  ['--controllers=nope', 'Use any of site'],
  ['--selector=a=b=c', 'Label selector'],
  ['--leader-elect=yes', 'Use true or false'],
  ['--log-level=loud', 'debug, info, warn, error'],
  ['--leader-elekt', 'Did you mean --leader-elect'],
])('%s is refused', (line, hint) => {
  const printed = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => printed.mockRestore());
  expect(() => parse(line)).toThrow(hint);
});

test('logs are JSON lines', async () => {
  const lines: string[] = [];
  (await createLog('info', { write: (line) => lines.push(line) })).info({ name: 'a\nb' }, 'Created');
  expect(lines.map((line) => JSON.parse(line))).toEqual([
    { level: 'info', time: expect.stringMatching(/^\d{4}-.*Z$/), name: 'a\nb', msg: 'Created' },
  ]);
});

const node = (args: string[], env: object = {}) =>
  promisify(execFile)(process.execPath, ['--import=tsx', ...args], {
    env: { PATH: process.env.PATH, ...env },
  });

test('on a terminal, logs are lines for people', async () => {
  const script = `process.stderr.isTTY = true;
    const { createLog } = await import('./src/runtime/manager/log.ts');
    (await createLog('info')).warn({ name: 'web', reconcileID: 'x' }, 'Careful');`;
  const { stderr } = await node(['--input-type=module', '-e', script], { NO_COLOR: '1' });
  expect(stderr).toMatch(/^\[[\d:.]+\] WARN.*web.*Careful.*\n$/);
});

test('with no cluster configured, the operator says so and guesses no address', async () => {
  const HOME = mkdtempSync(join(tmpdir(), 'home-'));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  const { code, stderr } = await node(['operators/manager.ts'], { HOME }).catch((error) => error);
  expect(code).toBe(1);
  expect(stderr).toMatch(/^No cluster is configured.*KUBECONFIG.*\n$/);
});
