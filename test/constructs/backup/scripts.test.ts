import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createAuthority, issueCertificate } from '../../../src/util/certificate.js';
import { needs } from '../../support/needs.js';
import { folder } from '../../support/run-container.js';
import { dumpOf, filled, keys, newRepository, place, render, restoredDump } from './site.js';

needs('restic', 'redis-server', 'redis-cli');
// Each call of restic spends half a second on its key, on an idle machine.
const slow = { timeout: 240_000 };

const idOf = ({ message }: { message: string }) =>
  /^Saved snapshot (\w{8})$/.exec(message)?.[1] ?? expect.fail(message);
const contents = (root: string) =>
  Object.fromEntries(
    readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.name.startsWith('.restored'))
      .map((entry) => join(entry.parentPath, entry.name))
      .map((path) => [path.slice(root.length + 1), readFileSync(path, 'utf8')]),
  );
const dump = (text: string) => filled({ 'dump.rdb': dumpOf(text) });

test("retention forgets a resource's own snapshots, and no other's", slow, async () => {
  const { backUp, restore, snapshots } = newRepository('redis');
  const mine = { keep: 1, owner: 'uid-1' };
  const old = idOf(await backUp(dump('old'), mine));
  // A namesake, such as its predecessor; and one with no owner of its own in another namespace.
  const namesake = idOf(await backUp(dump('namesake'), { keep: 1, owner: 'uid-10' }));
  const latest = idOf(await backUp(dump('new'), mine));
  const neighbour = idOf(await backUp(dump('neighbour'), mine, { namespace: 'other' }));
  expect(snapshots()).toEqual([namesake, latest, neighbour]);

  const [first, second, third] = [folder(), folder(), folder()];
  expect((await restore(first)).message).toMatch(
    new RegExp(`^Restored snapshot ${latest}, taken at 20[-\\d]+ [:\\d]+ [-+]\\d+$`),
  );
  expect(restoredDump(first)).toBe(dumpOf('new'));
  await restore(second, { snapshot: namesake }, { name: 'copy' });
  expect(restoredDump(second)).toBe(dumpOf('namesake'));
  expect(await restore(third, { snapshot: old })).toEqual({
    code: 1,
    message: `The repository has no snapshot ${old}`,
  });
  expect(readdirSync(third)).toEqual([]);
});

describe('the first backup', () => {
  test('with a blank password makes no repository, so a mended Secret can', slow, async () => {
    const { backUp } = newRepository('redis');
    expect(await backUp(dump('a'), {}, { secret: { ...keys, RESTIC_PASSWORD: '\n' } })).toEqual({
      code: 1,
      message: expect.stringContaining('Secret backups must exist, with RESTIC_PASSWORD'),
    });
    idOf(await backUp(dump('a')));
  });

  test('two that create one repository at once can both use it', slow, async () => {
    const { backUp, snapshots } = newRepository('redis');
    const marks = folder();
    const until = (test: string) => `until ${test}; do /bin/sleep 0.1; done`;
    // Both find nothing there, and both write a key and a config. A pause lasts until what it is for has happened.
    const race = `"$real" init -r ${marks}/$NAME && ${until(`[ -e ${marks}/a/config -a -e ${marks}/b/config ]`)}
      flock ${marks} cp -rfT ${marks}/$NAME "$RESTIC_REPOSITORY" && touch ${marks}/$NAME.done`;
    const wrap = {
      restic: `[ "$1" = init ] || exec "$real" "$@"\n${race}`,
      sleep: `${until(`[ -e ${marks}/a.done -a -e ${marks}/b.done ]`)}
        [ "$1" = 10 ] || ${until('[ -n "$(ls "$RESTIC_REPOSITORY/snapshots")" ]')}`,
    };
    const both = await Promise.all(['a', 'b'].map((name) => backUp(dump(name), {}, { name, wrap })));
    expect(snapshots().sort()).toEqual(both.map(idOf).sort());
  });

  test(
    'that is killed as it creates the repository is finished by the next, and a wrong password is told',
    slow,
    async () => {
      const { backUp, snapshots } = newRepository('redis');
      const secret = { ...keys, RESTIC_PASSWORD: `${keys.RESTIC_PASSWORD}\r\n` };
      expect((await backUp(dump('a'), {}, { secret, wrap: { sleep: 'kill -9 0' } })).code).toBe(null);
      const id = idOf(await backUp(dump('a'), {}, { secret }));
      expect(await backUp(dump('a'), {}, { secret: { ...keys, RESTIC_PASSWORD: 'wrong' } })).toEqual({
        code: 1,
        message: 'Cannot open the repository: RESTIC_PASSWORD in Secret backups is the wrong password',
      });
      expect(snapshots()).toEqual([id]);
    },
  );

  test(
    'that is killed while it holds the lock to set the password is finished by the next',
    slow,
    async () => {
      const { backUp, snapshots } = newRepository('redis');
      // restic has the lock by the time it reads the new password, which never comes.
      const pipe = join(folder(), 'pipe');
      const restic = `[ "$1" = key ] || exec "$real" "$@"
      mkfifo ${pipe}; "$real" key passwd --new-password-file ${pipe} &
      exec 3>${pipe}; kill -9 $!; wait; kill -9 0`;
      expect((await backUp(dump('a'), {}, { wrap: { restic } })).code).toBe(null);
      const id = idOf(await backUp(dump('a')));
      expect(snapshots()).toEqual([id]);
    },
  );
});

test('a backup that is stopped passes the signal on to restic, and says so', async () => {
  const started = join(folder(), 'started');
  const run = newRepository('redis').backUp(
    dump('a'),
    {},
    { wrap: { restic: `touch ${started}; exec tail -f /dev/null` } },
  );
  await expect.poll(() => existsSync(started)).toBe(true);
  run.stop();
  expect(await run).toEqual({ code: 1, message: 'It was stopped before it had finished' });
});

describe('a restore', () => {
  test('leaves a volume with data alone, and needs no Secret for that', async () => {
    const data = filled({ 'appendonlydir/appendonly.aof.manifest': 'mine' });
    const message = expect.stringMatching(/^restoreFrom has not acted, as the volume holds data/);
    expect(await newRepository('redis').restore(data, {}, { secret: {} })).toEqual({ code: 0, message });
    expect(contents(data)).toEqual({ 'appendonlydir/appendonly.aof.manifest': 'mine' });
  });

  test('stops with the cause, and makes no repository', async () => {
    const { restore } = newRepository('redis');
    expect(await restore(folder())).toEqual({
      code: 1,
      message: expect.stringContaining('there is no repository at'),
    });
    const blank = { secret: { ...keys, AWS_SECRET_ACCESS_KEY: '\n' } };
    expect(await restore(folder(), {}, blank)).toEqual({
      code: 1,
      message: expect.stringContaining('Secret backups must exist, with'),
    });
  });

  test("trusts ca.crt, and gives a store's refusal without the keys that it quotes", slow, async () => {
    const props = { commonName: 'store', lifetimeMs: 3_600_000 };
    const authority = await createAuthority(props);
    const pair = await issueCertificate(authority, { ...props, commonName: 's3', hosts: ['127.0.0.1'] });
    const store = createServer(pair, (request, response) => {
      const id = /Credential=([^/]*)/.exec(request.headers.authorization ?? '')?.[1];
      const message = `No entry for ${id} with ${keys.AWS_SECRET_ACCESS_KEY}`;
      response.writeHead(400).end(`<Error><Code>InvalidArgument</Code><Message>${message}</Message></Error>`);
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void store.close());
    await once(store, 'listening');
    const run = newRepository('redis').restore(
      folder(),
      {},
      {
        repository: `s3:https://127.0.0.1:${(store.address() as any).port}/bucket`,
        // As an editor on Windows saves it.
        secret: {
          ...keys,
          'ca.crt': authority.cert,
          AWS_ACCESS_KEY_ID: `\ufeff${keys.AWS_ACCESS_KEY_ID}\r\n`,
        },
        wrap: { timeout: 'shift; exec "$real" 5 "$@"' },
      },
    );
    expect(await run).toEqual({
      code: 1,
      message: expect.stringMatching(/^Cannot open the repository: .*No entry for \*\*\* with \*\*\*/),
    });
    expect(run.output()).not.toMatch(/an-id|a-key/);
  });
});

describe('Prometheus', () => {
  const [older, newer] = ['01HZZZZZZZZZZZZZZZZZZZZZZA', '01HZZZZZZZZZZZZZZZZZZZZZZB'];
  const files = {
    [`${older}/chunks/000001`]: 'old samples',
    'wal/00000001': 'samples',
    'wal/00000002': 'more',
  };
  const others = {
    lock: '',
    'chunks_head/000001': 'x',
    [`${newer}.tmp-for-creation/index`]: 'x',
    'wal/checkpoint.1.tmp/0': 'x',
  };

  test('a compaction while it links or uploads loses nothing', slow, async () => {
    const { backUp, restore } = newRepository('prometheus');
    const data = filled({ ...files, ...others });
    // Just after the blocks were listed, a segment turns into a block. During the upload, everything goes.
    const compact = `mkdir ${newer} && mv wal/00000001 ${newer}/index`;
    const wrap = {
      cp: `[ -e ${newer} ] || { ${compact}; }; exec "$real" "$@"`,
      restic: `[ "$1" != backup ] || rm -r ${data}/wal ${data}/01*; exec "$real" "$@"`,
    };
    idOf(await backUp(data, {}, { wrap }));
    expect(readdirSync(data).sort()).toEqual(['chunks_head', 'lock']);
    const volume = filled({ 'lost+found/a': '' });
    expect((await restore(volume)).code).toBe(0);
    expect(contents(volume)).toEqual({
      'lost+found/a': '',
      [`${older}/chunks/000001`]: 'old samples',
      [`${newer}/index`]: 'samples',
      'wal/00000002': 'more',
    });
  });

  test(
    'a restore that is killed at any step is finished by the next, and not backed up meanwhile',
    slow,
    async () => {
      const { backUp, restore, snapshots } = newRepository('prometheus');
      const id = idOf(await backUp(filled(files)));
      const volume = folder();
      const half = {
        restic: '"$real" "$@"; [ "$1" != restore ] || { echo half >.restore.part/wal/00000003; kill -9 0; }',
      };
      expect((await restore(volume, {}, { wrap: half })).code).toBe(null);
      // Each start gets one rename further: the download, its acceptance, the block, the log and the two records.
      for (let step = 0; step < 6; step++) {
        expect((await restore(volume, {}, { wrap: { mv: '"$real" "$@"; kill -9 0' } })).code).toBe(null);
        if (step === 3)
          expect((await backUp(volume)).message).toBe('Cannot link the data: Prometheus has not started yet');
      }
      const done = { code: 0, message: expect.stringContaining(`Restored snapshot ${id}`) };
      expect(await restore(volume)).toEqual(done);
      expect(contents(volume)).toEqual(files);

      rmSync(join(volume, older), { recursive: true });
      expect(await restore(volume)).toEqual(done);
      expect(existsSync(join(volume, older))).toBe(false);
      expect(snapshots()).toEqual([id]);
    },
  );

  test(
    'one that its size bound would cut waits for a larger one, and says what memory it had',
    slow,
    async () => {
      const { restic, start, initialize } = newRepository('prometheus');
      restic('init');
      const backup = { ...place, schedule: '0 0 * * *' };
      const { job } = render('prometheus', { backup, resources: { limits: { memory: '1Gi' } } });
      idOf(
        await start(
          job.spec.containers[0],
          filled({ ...files, 'wal/00000003': 'x'.repeat(3 * 2 ** 20) }),
          {},
        ),
      );
      const volume = folder();
      const restoreInto = (props: object) =>
        initialize(render('prometheus', { backup, ...props }).server, volume);
      expect(await restoreInto({ storage: { size: '3Mi' } })).toEqual({
        code: 1,
        message: 'The snapshot has 3Mi, of which Prometheus would keep 2Mi; raise storage.size',
      });
      expect((await restoreInto({ retentionSize: '1Mi' })).message).toMatch(/raise retentionSize$/);
      expect((await restoreInto({})).message).toMatch(/^Restored snapshot .* needs about 512Mi of memory$/);
      // Its next backups are of other data.
      expect(readdirSync(join(volume, 'wal'))).toEqual(['00000001', '00000002', '00000003']);
    },
  );

  test(
    'a damaged repository takes no backup and gives no part of one, until it is repaired',
    slow,
    async () => {
      const { backUp, restore, restic, snapshots, losePack } = newRepository('prometheus');
      restic('init');
      const data = filled({ ...files, [`${older}/chunks/000001`]: randomBytes(50_000).toString('hex') });
      const first = idOf(await backUp(data, { keep: 1 }));
      losePack();
      expect((await backUp(data, { keep: 1 })).message).toMatch(/^Cannot read the new snapshot back: /);
      expect(snapshots()).toEqual([first]);
      const volume = folder();
      expect((await restore(volume)).message).toMatch(`Cannot restore snapshot ${first}: `);
      expect(readdirSync(volume)).toEqual([]);

      restic('repair', 'index');
      idOf(await backUp(data, { keep: 1 }));
      // As after a retention of 15m where 15d was meant.
      const [whole] = snapshots();
      rmSync(join(data, older), { recursive: true });
      const cut = idOf(await backUp(data, { keep: 1 }));
      expect(snapshots()).toEqual([whole, cut]);
    },
  );

  test('a snapshot that lacks a file is not kept, and one of Redis is not restored', slow, async () => {
    const { backUp, restore, restic, snapshots } = newRepository('prometheus');
    // restic's way of saying that it saved what it could read.
    const wrap = {
      restic: '"$real" "$@" || exit; [ "$1" != backup ] || { echo "error: cannot read" >&2; exit 3; }',
    };
    expect(await backUp(filled(files), {}, { wrap })).toEqual({
      code: 1,
      message: 'Cannot back up: error: cannot read',
    });
    expect(snapshots()).toEqual([]);
    restic('backup', dump('keys'));
    const [snapshot] = snapshots();
    const volume = folder();
    expect(await restore(volume, { snapshot })).toEqual({
      code: 1,
      message: `Snapshot ${snapshot} is not a backup of prometheus`,
    });
    expect(readdirSync(volume)).toEqual([]);
  });
});
