import { setImmediate as turn, setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { meterBlocking } from '../../../src/runtime/loop/blocking.js';

let now = 0;
const block = (ms: number) => void (now += ms);
beforeEach(() => void vi.spyOn(performance, 'now').mockImplementation(() => now));
afterEach(() => vi.restoreAllMocks());

test('a block is put down to the work that caused it, wherever in that work it comes', async () => {
  const works = {
    first: async () => block(1500),
    afterAwait: async () => (await sleep(1), block(2000)),
    async inPieces() {
      for (let count = 0; count < 12; count++) await Promise.resolve(block(100));
    },
    async yielding() {
      for (let count = 0; count < 12; count++) await sleep(2, block(100));
    },
    waiting: () => sleep(30),
  };
  const blamed: Record<string, number> = {};
  await Promise.all(
    Object.entries(works).map(([name, work]) => meterBlocking(work, 1000, (ms) => (blamed[name] = ms))),
  );
  block(5000);
  await turn();
  expect(blamed).toEqual({ first: 1500, afterAwait: 2000, inPieces: 1200 });
});
