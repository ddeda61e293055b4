import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { Chart, Testing } from 'cdk8s';
import { RedisServer } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';
import { needs } from '../../support/needs.js';
import { folder, runContainer } from '../../support/run-container.js';

needs('redis-server', 'redis-cli', 'cc');

/** Builds the least that Redis loads: a module that says its name. */
function build(modules: string, name: string) {
  const input = `int RedisModule_OnLoad(void **context) {
    void (*describe)(void *, const char *, int, int);
    ((int (*)(const char *, void *))context[0])("RedisModule_SetModuleAttribs", &describe);
    describe(context, "${name}", 1, 1);
    return 0;
  }`;
  execFileSync('cc', ['-shared', '-fPIC', '-x', 'c', '-o', join(modules, `${name}.so`), '-'], { input });
}

function start(modules: boolean, shipped: string) {
  const chart = new Chart(Testing.app(), 'chart');
  new RedisServer(chart, 'a', { name: 'a', passwordSecretRef: { name: 'a', key: 'a' }, modules });
  const [container] = Testing.synth(chart).at(-1).spec.template.spec.containers;
  const [data, env] = [folder(), { REDISCLI_AUTH: 'word' }];
  const socket = join(data, 'socket');
  const paths = { '/data': data, '/usr/local/lib/redis/modules': shipped };
  const list = () =>
    spawnSync('redis-cli', ['-s', socket, 'info', 'modules'], {
      env: { ...process.env, ...env },
    }).stdout.toString();
  return { ...runContainer(container, paths, env, ['--port', '0', '--unixsocket', socket]), list };
}

test('loads each module of the image when asked to, and none otherwise', async () => {
  const shipped = folder();
  for (const name of ['first', 'second']) build(shipped, name);
  const [on, off] = [start(true, shipped), start(false, shipped)];
  await expect.poll(on.list).toContain('name=first');
  expect(on.list()).toContain('name=second');
  await expect.poll(off.list).toContain('# Modules');
  expect(off.list()).not.toMatch(/first|second/);
});

test('says so when the image has none', async () => {
  const server = start(true, folder());
  expect(await server.exited).toBe(1);
  expect(server.output()).toContain('The image has no modules');
});
