// One manifest for install and disaster: the rendered containers of a Redis, as local processes.
import { execFile } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { needs } from '../../support/needs.js';
import { folder, runContainer } from '../../support/run-container.js';
import { filled, keys, newRepository, place, render } from './site.js';

needs('restic', 'redis-server', 'redis-cli');
const slow = { timeout: 300_000 };
const backup = { ...place, schedule: '0 0 * * *', keep: 1 };
const auth = { REDISCLI_AUTH: 'word' };

function newSite() {
  const site = newRepository('redis');

  /** Starts the Pod of a Redis with these props on `volume`. */
  async function startPod(props: object = {}, { volume = folder(), name = 'cache' } = {}) {
    const { server, job } = render('redis', { backup, ...props }, name);
    const { code, message } = await site.initialize(server, volume);
    expect(code, message).toBe(0);
    const host = `127.${randomInt(100, 250)}.${randomInt(256)}.${randomInt(1, 255)}`;
    const cli = async (...words: string[]) =>
      (
        await promisify(execFile)('redis-cli', ['-h', host, ...words], { env: { ...process.env, ...auth } })
      ).stdout.trim();
    const startServer = async () => {
      const args = ['--bind', host, '--repl-diskless-sync-delay', '0'];
      const running = runContainer(server.spec.containers[0], { '/data': volume }, auth, args);
      await expect.poll(() => cli('ping')).toBe('PONG');
      return running;
    };
    async function tryBackup(options = {}) {
      const [data, tmp] = [folder(), folder()];
      expect(
        (await site.start(job.spec.initContainers[0], data, { tmp, env: { ...auth, HOST: host } })).code,
      ).toBe(0);
      return site.start(job.spec.containers[0], data, { tmp, ...options });
    }
    const backUp = async (options = {}) => {
      const { message } = await tryBackup(options);
      return /^Saved snapshot (\w{8})$/.exec(message)?.[1] ?? expect.fail(message);
    };
    return { message, volume, cli, tryBackup, backUp, startServer, stop: (await startServer()).kill };
  }

  /** What stops the Pod from starting on `volume`. */
  async function refusal(props: object = {}, { volume = folder(), ...options } = {}) {
    const { code, message } = await site.initialize(
      render('redis', { backup, ...props }).server,
      volume,
      options,
    );
    expect(code, message).toBe(1);
    expect(readdirSync(volume).filter((name) => !name.startsWith('.restore.'))).toEqual([]);
    return message;
  }
  return { ...site, startPod, refusal };
}

test('a lost volume comes back with its keys, and no other data pushes its snapshots out', slow, async () => {
  const { startPod, snapshots } = newSite();
  // The manifest may name its own backups as well.
  const first = await startPod({ restoreFrom: place });
  expect(first.message).toBe('Started empty, as the repository has no snapshot of shop/cache');
  await first.cli('set', 'a', '1');
  const lost = await first.backUp();

  const second = await startPod({ restoreFrom: place });
  expect(second.message).toMatch(`Restored snapshot ${lost}, taken at 2`);
  expect(await second.cli('get', 'a')).toBe('1');
  await second.backUp();
  await second.stop();
  // A restart is the same data, so its snapshot replaces that one.
  const third = await startPod({}, { volume: second.volume });
  const full = await third.backUp();
  await third.cli('flushall');
  // It has as many keys as before, and they are others.
  await third.cli('set', 'c', '3');
  await third.backUp();
  const flushed = await third.backUp();

  // Someone clears the log to end a crash loop. Only the container restarts.
  await third.stop();
  rmSync(join(third.volume, 'appendonlydir'), { recursive: true });
  await third.startServer();
  await third.cli('set', 'b', '2');
  const anew = await third.backUp();
  expect(snapshots()).toEqual([lost, full, flushed, anew]);
});

test('restoreFrom acts once for each value, and the snapshot that it names stays', slow, async () => {
  const { startPod, snapshots } = newSite();
  const old = await startPod({}, { name: 'old' });
  await old.cli('set', 'balance', '100');
  await old.backUp();

  const copied = { restoreFrom: { name: 'old' } };
  const copy = await startPod(copied);
  expect(await copy.cli('incrby', 'balance', '899')).toBe('999');
  const snapshot = await copy.backUp();
  await copy.stop();
  expect(await (await startPod(copied)).cli('get', 'balance')).toBe('999');

  const pinned = { restoreFrom: { snapshot } };
  const waiting = await startPod(pinned, { volume: copy.volume });
  expect(waiting.message).toMatch(/^restoreFrom has not acted/);
  await waiting.cli('set', 'balance', '-1');
  await waiting.backUp();
  expect(snapshots()).toContain(snapshot);
  expect(await (await startPod(pinned)).cli('get', 'balance')).toBe('999');

  const none = { restoreFrom: { snapshot: 'none' } };
  const anew = await startPod(none);
  expect(await anew.cli('incr', 'balance')).toBe('1');
  await anew.backUp();
  expect(await (await startPod(none)).cli('get', 'balance')).toBe('1');
});

test('a damaged repository takes no backup, and never passes for an empty one', slow, async () => {
  const { startPod, refusal, snapshots, restic, repository, losePack } = newSite();
  const server = await startPod();
  await server.cli('eval', "for i = 1, 300000 do redis.call('set', i, redis.sha1hex(i)) end", '0');
  const good = await server.backUp();
  losePack();
  expect(await server.tryBackup()).toEqual({
    code: 1,
    message: expect.stringMatching(
      /^Cannot read the new snapshot back: .*(no such file|does not exist).*restic check/,
    ),
  });
  expect(snapshots()).toEqual([good]);
  expect(await refusal()).toMatch(`Cannot restore snapshot ${good}: `);

  restic('repair', 'index');
  const latest = await server.backUp();
  const file = readdirSync(join(repository, 'snapshots')).find((name) => name.startsWith(latest))!;
  rmSync(join(repository, 'snapshots', file));
  writeFileSync(join(repository, 'snapshots', file), 'x'.repeat(300));
  expect(await refusal()).toMatch(`Cannot list the snapshots: Ignoring "${latest}`);
  expect(await refusal({}, { secret: { ...keys, RESTIC_PASSWORD: 'wrong' } })).toMatch('the wrong password');
  rmSync(join(repository, 'config'));
  expect(await refusal()).toMatch(/^Cannot create the repository: .*already contains/);
});

test('a restore that would evict keys does not start, and says how much memory it needs', slow, async () => {
  const { startPod, refusal, start } = newSite();
  const first = await startPod();
  await first.cli('eval', "for i = 1, 20 do redis.call('setrange', i, 1000000, 'x') end", '0');
  await first.backUp();

  const volume = folder();
  const small = { maxmemory: '16Mi', maxmemoryPolicy: 'allkeys-lru' };
  expect(await refusal(small, { volume })).toMatch(
    /^The snapshot takes 2\dMi, so Redis would evict keys .* 16Mi/,
  );
  // The download is kept, so the store is not needed again.
  const [restore] = render('redis', { backup }).server.spec.initContainers;
  const { message } = await start(restore, volume, { secret: {} });
  expect(message).toMatch(/^Downloaded snapshot .*, which needs about [2-4]\dMi of memory$/);
  const second = await startPod({ ...small, maxmemory: '64Mi' }, { volume });
  expect([await second.cli('dbsize'), second.message]).toEqual(['20', expect.stringMatching(/^Restored/)]);
});

test('a snapshot that Redis cannot load stops it with the cause', slow, async () => {
  const { backUp, refusal } = newSite();
  await backUp(filled({ 'dump.rdb': 'REDIS0099' }));
  expect(await refusal()).toMatch(/^Redis cannot load the snapshot: .*RDB format version 99/);
});

test("the repository's password is changed as the manual says", slow, async () => {
  const { startPod, restic } = newSite();
  const server = await startPod();
  const secret = { ...keys, RESTIC_PASSWORD: 'new' };
  restic('key', 'add', '--new-password-file', join(filled(secret), 'RESTIC_PASSWORD'));
  await server.backUp({ secret });
});
