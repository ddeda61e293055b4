import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { planRetention } from '../../../constructs/backup/retention.js';

/** Backs up each state in turn: a size, and maybe a mark of the flushes so far. Gives the positions of those left. */
function left(keep: number, ...states: (number | string)[]) {
  let snapshots: { id: string; tags: string[] }[] = [];
  states.forEach((state, at) => {
    const [size, flushes] = String(state).split(' ');
    const tags = [`size=${size}`, ...(flushes ? [`flushes=${flushes}`] : [])];
    const input = snapshots.map(({ id, tags }) => `${id} "tags":${JSON.stringify(tags)}\n`).join('');
    const [losses, ...needless] = execFileSync(
      'awk',
      ['-v', `keep=${keep}`, '-v', `tags=${tags.join()}`, planRetention],
      { input, encoding: 'utf8' },
    ).split('\n');
    snapshots = snapshots.filter(({ id }) => !needless.includes(id));
    snapshots.push({ id: String(at), tags: [...tags, `losses=${losses}`] });
  });
  return snapshots.map(({ id }) => Number(id));
}

test.each([
  ['data that only changes', 2, [0, 100, 60, 300, 200], [3, 4]],
  ['data that is emptied', 2, [100, 100, 100, 0, 0, 0], [1, 2, 4, 5]],
  ['a flush, and as many new keys', 1, [100, '100 a', '200 a', '200 a'], [0, 3]],
  ['a flush that a restart hides', 1, [100, 3, 90, 200], [0, 3]],
  ['a restart after an old flush', 1, ['100 a', 100, 100], [2]],
  ['a decline in steps', 2, [100, 70, 45, 45, 45], [0, 1, 3, 4]],
  ['flushes of an empty server', 1, [100, '0 a', '0 b', '0 c', '0 d', '0 e'], [0, 5]],
  ['a flush before every backup', 1, [9, '100 a', '5 b', '5 c', '5 d', '5 e', '5 f', '5 g'], [1, 4, 5, 6, 7]],
  ['a queue, within keep', 9, [8, 1, 8, 1, 8, 1, 8, 1, 8, 1], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]],
])('%s', (_name, keep, states, expected) => {
  expect(left(keep, ...states)).toEqual(expected);
});
