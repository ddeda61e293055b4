// Generated histories, held against laws 2 to 5. `npm run soak` plays more of them.
import { existsSync } from 'node:fs';
import { afterAll, test } from 'vitest';
import { etcdctlOf } from '../support/etcd.js';
import { need, needControllerManager } from '../support/needs.js';
import { installOperator, type Account } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { modeOf, playRound, seedsInRound } from './histories/round.js';
import { shops } from './operators/shop.js';

const { OPKIT_SEED: first, OPKIT_SOAK_COUNT: count } = process.env;

const plane = usePlane();
let account: Account;
plane.beforeAll(async () => {
  account = await installOperator(plane, shops);
  if (plane.binaries.controllerManager) await plane.restartControllerManager();
});

const tally: Record<string, number> = {};
afterAll(() => void (count && console.table(Object.fromEntries(Object.entries(tally).sort()))));

const range = (from: number, length: number) => Array.from({ length }, (_, index) => from + index);
// CI plays five seeds in each mode.
const all = count
  ? range(Number(first), Number(count))
  : [0, 1, 2].flatMap((mode) => range(mode * seedsInRound, 5));
const rounds: number[][] = [];
for (const seed of all) {
  if (seed === all[0] || seed % seedsInRound === 0) rounds.push([]);
  rounds.at(-1)!.push(seed);
}

for (const seeds of rounds)
  test(
    `seeds ${seeds[0]} to ${seeds.at(-1)} break no law, on ${modeOf(seeds[0]!)}`,
    { timeout: 900_000 },
    async (context) => {
      needControllerManager(context);
      need(context, existsSync(etcdctlOf(plane)), 'etcdctl');
      const held = tally['passes held'] ?? 0;
      const failures = await playRound(plane, account, seeds, tally);
      context.expect(failures.length, `\n${failures.join('\n\n')}\n\nBreaches`).toBe(0);
      if (!count) context.expect(tally['passes held']).toBeGreaterThan(held);
    },
  );
