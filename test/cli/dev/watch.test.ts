import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Watcher } from '../../../cli/dev/watch.js';
import { scratch, write } from '../support.js';

const { signal } = new AbortController();

test('it sees a file that is written, replaced, added or removed, and nothing that is not source', async () => {
  const root = scratch({ 'main.ts': 'a', 'operators/a.ts': 'a', 'operators/gone.ts': 'a' });
  const outside = scratch({ 'sample.txt': 'a' });
  symlinkSync(root, join(root, 'operators/loop'));
  const watcher = new Watcher(root, [join(outside, 'sample.txt')]);

  const noise = [
    'dev.log',
    'dist/a.yaml',
    'node_modules/a/a.js',
    '.git/a.json',
    'operators/a.test.ts',
    'main.ts~',
  ];
  write(root, Object.fromEntries(noise.map((path) => [path, 'b'])));
  write(root, { 'main.ts': 'bb', 'operators/.a.ts.tmp': 'a', 'operators/build/new.ts': 'a' });
  renameSync(join(root, 'operators/.a.ts.tmp'), join(root, 'operators/a.ts'));
  rmSync(join(root, 'operators/gone.ts'));
  expect((await watcher.changes(signal)).sort()).toEqual([
    'main.ts',
    'operators/a.ts',
    'operators/build/new.ts',
    'operators/gone.ts',
  ]);

  write(outside, { 'sample.txt': 'bb' });
  expect(await watcher.changes(signal)).toEqual([expect.stringMatching(/sample\.txt$/)]);
  expect(await watcher.changes(AbortSignal.abort())).toEqual([]);
});
