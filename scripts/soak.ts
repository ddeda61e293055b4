// The long forms of the randomized fault tests.
import { randomInt } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError, Option } from 'commander';
import { startVitest } from 'vitest/node';

function between(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Use a whole number from ${least} to ${most}.`);
  };
}

const maxSeed = 1_000_000_000;
const {
  count,
  minutes,
  seed = randomInt(maxSeed),
} = new Command('npm run soak --')
  .description('Plays generated histories against an operator, on a local control plane.')
  .option('--count <number>', 'how many seeds to play', between(1, 100_000), 100)
  .option('--seed <number>', 'the first seed (default: a random one)', between(0, maxSeed))
  .addOption(
    new Option('--minutes <count>', "instead, churn for this long and fail if the operator's heap grows")
      .argParser(between(1, 7 * 24 * 60))
      .conflicts('count'),
  )
  .parse()
  .opts<{ count: number; minutes?: number; seed?: number }>();

console.error(
  minutes ? `Churning for ${minutes} min with seed ${seed}` : `Playing ${count} seeds from ${seed}`,
);
// Under CI a missing program is a failure, where it would otherwise skip the test and pass.
Object.assign(process.env, {
  OPKIT_SEED: seed,
  OPKIT_SOAK_COUNT: count,
  OPKIT_SOAK_MINUTES: minutes ?? 0,
  CI: 'true',
});
await startVitest('test', [`test/faults/${minutes ? 'outages' : 'random'}.cluster.test.ts`], {
  root: fileURLToPath(new URL('..', import.meta.url)),
  run: true,
  testNamePattern: minutes ? /^churn / : undefined,
});
