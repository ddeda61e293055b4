// The release's own backup container fills a repository, and today's containers read it and add to it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { filled, keys, newRepository } from '../constructs/backup/site.js';
import { sh } from '../package/shell.js';
import { needs } from '../support/needs.js';
import { folder, runContainer } from '../support/run-container.js';
import { buildRelease, sinceFormat2 } from './release.js';

needs('restic', 'redis-server', 'redis-cli');

const render = `
  import { Chart, Testing } from 'cdk8s';
  import { MonitoringStack, RedisServer } from 'cdk8s-operator-kit/constructs';
  const chart = new Chart(Testing.app(), 'chart', { namespace: 'shop' });
  const place = { repository: 's3:https://s3.example.com/bucket', secretRef: { name: 'backups' } };
  const props = { storage: { size: '1Gi' }, backup: { ...place, schedule: '0 0 * * *', owner: 'uid-1' } };
  if (process.env.PROGRAM === 'redis')
    new RedisServer(chart, 'a', { name: 'cache', passwordSecretRef: { name: 'a', key: 'a' }, ...props });
  else new MonitoringStack(chart, 'a', { name: 'cache', prometheus: props, grafana: { enabled: false } });
  const { spec } = Testing.synth(chart).find(({ kind }) => kind === 'CronJob');
  console.log(JSON.stringify(spec.jobTemplate.spec.template.spec.containers[0]));
`;

/** Runs the release's backup of `shop/cache` on the folder `data`, and gives the snapshot's ID. */
async function backUpWith(commit: string, program: string, repository: string, data: string) {
  const { folder: cwd } = await buildRelease(commit);
  const env = { RENDER: render, PROGRAM: program };
  const container = JSON.parse(await sh('node --input-type=module --eval "$RENDER"', { cwd, env }));
  const tmp = folder();
  const paths = {
    '/data': data,
    '/tmp': tmp,
    '/etc/restic': filled(keys),
    '/dev/termination-log': join(tmp, 'log'),
  };
  const { exited, output } = runContainer(container, paths, {
    RESTIC_REPOSITORY: repository,
    NAMESPACE: 'shop',
  });
  expect(await exited, output()).toBe(0);
  return /^Saved snapshot (\w{8})$/m.exec(output())![1]!;
}

/** Starts a Redis on `data`, and gives the answer to its last command. */
async function askRedis(data: string, flags: string[], ...commands: string[]) {
  const socket = join(folder(), 'socket');
  const server = runContainer(
    { command: ['redis-server', '--port', '0', '--unixsocket', socket, '--dir', '/data', ...flags] },
    { '/data': data },
  );
  const ask = async (command: string) => (await sh(`redis-cli -s ${socket} ${command}`)).trim();
  await expect.poll(() => ask('PING')).toBe('PONG');
  let answer;
  for (const command of commands) answer = await ask(command);
  await server.kill();
  return answer;
}

const series = { 'wal/00000000': 'log', '01ARZ3NDEKTSV4RRFFQ69G5FAV/chunks/000001': 'block' };

const programs = {
  redis: {
    async fill() {
      const data = folder();
      await askRedis(data, [], 'SET key value', 'SAVE');
      return data;
    },
    async check(volume: string) {
      expect(await askRedis(volume, ['--appendonly', 'yes'], 'GET key')).toBe('value');
    },
  },
  prometheus: {
    fill: async () => filled(series),
    async check(volume: string) {
      for (const [path, text] of Object.entries(series))
        expect(readFileSync(join(volume, path), 'utf8')).toBe(text);
    },
  },
};

describe.each(sinceFormat2)('a backup of format $format', ({ commit }) => {
  test.for(['redis', 'prometheus'] as const)(
    'of %s is restored, as the latest and by its ID',
    { timeout: 600_000 },
    async (program) => {
      const { fill, check } = programs[program];
      const today = newRepository(program);
      // The release's script would make it too, and then wait ten seconds for others that might be doing so.
      today.restic('init');
      const data = await fill();
      const id = await backUpWith(commit, program, today.repository, data);

      const [latest, copy] = [folder(), folder()];
      expect(await today.restore(latest)).toMatchObject({ code: 0, message: expect.stringContaining(id) });
      await check(latest);

      // The same resource goes on backing up into that repository.
      expect(await today.backUp(data, { keep: 2 })).toMatchObject({ code: 0 });
      expect(today.snapshots()).toEqual([id, expect.any(String)]);
      expect(await today.restore(copy, { snapshot: id }, { name: 'copy' })).toMatchObject({ code: 0 });
      await check(copy);
    },
  );
});
