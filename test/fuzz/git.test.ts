import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Pack } from '../../src/git-sync/pack.js';
import { manifestsIn } from '../../src/git-sync/tree.js';
import { serveRepository } from '../git-sync/git-server.js';
import { needs } from '../support/needs.js';
import { fuzz } from './mutate.js';

needs('git');

test('a damaged pack gives the very files of the commit, or is refused', async () => {
  const repository = await serveRepository();
  const text = Array.from({ length: 40 }, (_, line) => `line ${line * 7919}\n`).join('');
  const files = { 'a.yaml': text, 'b/c.yaml': `${text}more`, 'd.yaml': `first${text}` };
  const commit = repository.commit(files);
  const packs = [[], ['--delta-base-offset']].map((flags) =>
    execFileSync('git', ['pack-objects', '-q', '--revs', '--stdout', ...flags], {
      cwd: repository.folder,
      input: commit,
    }),
  );
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat(9999)), fc.nat(255)), { maxLength: 2 });
  await fuzz(fc.tuple(fc.constantFrom(...packs), edits), 400, async ([pack, edits]) => {
    const bytes = Buffer.from(pack);
    for (const [place, byte] of edits) bytes[place % bytes.length] = byte;
    const found = await Pack.open(bytes, new AbortController().signal)
      .then((opened) => manifestsIn(opened, commit, '.', true))
      .catch((error: Error) => error);
    if (found instanceof Error && edits.length > 0)
      expect(found.message).toMatch(/damaged|commit|larger than/);
    else
      expect(
        Object.fromEntries((found as any[]).map(({ name, content }) => [name, String(content)])),
      ).toEqual(files);
  });
});
