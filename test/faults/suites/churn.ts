import { test } from 'vitest';
import { logged, openSite } from '../site.js';
import { player, stepsFor } from '../steps.js';
import type { TestPlane } from '../../support/plane.js';

export function churnTests(plane: TestPlane) {
  // `npm run soak -- --minutes N` sets these.
  const seed = Number(process.env.OPKIT_SEED ?? 1);
  const soakMs = Number(process.env.OPKIT_SOAK_MINUTES ?? 0) * 60_000;

  const maxGrowth = 0.05;
  const report = (line: string) => soakMs && process.stderr.write(`${line}\n`);
  const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;
  const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;

  test(
    `random changes and faults end in the right state (seed ${seed})`,
    { timeout: soakMs + 600_000 },
    async (context) => {
      const { expect } = context;
      const site = await openSite(plane, context);
      const { play, remove, count, wanted, tally } = player(plane, site);
      // With no lease, as a leader rightly exits when faults or a busy machine keep it from renewing.
      const spawn = async () => {
        const running = await site.spawn(['--log-level=info'], {
          env: { NODE_OPTIONS: '--expose-gc' },
        });
        await expect.poll(() => logged(running, 'Starting the controllers')).toHaveLength(1);
        return running;
      };

      let rounds = 0;
      /** New names each time, so that whatever is kept for a name piles up. */
      async function round(steps: number, midway?: () => unknown) {
        const leftovers = [...wanted.keys()];
        rounds++;
        for (const [index, step] of stepsFor(seed + rounds * 7919, steps).entries()) {
          if (index === steps / 2) await midway?.();
          if (leftovers[index]) await remove(leftovers[index]);
          await play(`r${rounds}`, step);
        }
        site.proxy.heal();
        await site.converged();
        const found = (await site.list('widgets')).map(
          ({ metadata, spec }) => [metadata.name, spec] as const,
        );
        expect(new Map(found)).toEqual(wanted);
        site.proxy.requests.length = 0;
      }

      let operator = await spawn();
      await round(soakMs ? 100 : 50, site.proxy.reset);
      expect(Math.min(tally.creates!, tally.edits!, tally.deletes!)).toBeGreaterThan(1);
      // The generated histories have kills and expired watches too.
      if (!soakMs) return;
      await round(100, async () => {
        await operator.kill('SIGKILL');
        count('kill -9');
        operator = await spawn();
      });
      await round(100, () => site.proxy.endWatches(410));

      // From here on it is one process, whose memory is read after each round, with the garbage collected.
      const samples: { heapUsed: number; rss: number; handles: number }[] = [];
      for (const end = Date.now() + soakMs; Date.now() < end || samples.length < 8;) {
        await round(200, rounds % 10 === 9 ? () => (count('silence'), site.proxy.silence()) : undefined);
        operator.logs.length = 0;
        operator.child.kill('SIGUSR2');
        await expect.poll(() => logged(operator, 'Memory')).toHaveLength(1);
        const [sample] = logged(operator, 'Memory');
        samples.push(sample);
        const { heapUsed, rss, handles } = sample;
        report(
          `Round ${rounds}: heap ${megabytes(heapUsed)}, resident ${megabytes(rss)}, ${handles} sockets and timers`,
        );
      }

      // The first quarter is left to the compiler and to the caches that have a fixed size.
      const quarter = samples.length >> 2;
      const heaps = samples.map(({ heapUsed }) => heapUsed);
      const [early, late] = [median(heaps.slice(quarter, 2 * quarter)), median(heaps.slice(-quarter))];
      report(
        Object.entries(tally)
          .sort()
          .map(([what, times]) => `${what}: ${times}`)
          .join('\n'),
      );
      report(`Median heap: ${megabytes(early)} in the second quarter, ${megabytes(late)} in the last`);
      expect(late / early - 1, 'the growth of the heap').toBeLessThan(maxGrowth);
    },
  );
}
