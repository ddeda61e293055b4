import { parseQuantity } from 'cdk8s-operator-kit';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  decideMemory,
  decideVolume,
  type MemoryFacts,
} from '../../../../operators/shared/autoscaling/decide.js';
import {
  autoscalingProblems,
  type Autoscaling,
  type MemoryStatus,
} from '../../../../operators/shared/autoscaling/fields.js';

const [Mi, Gi, minute, hour] = [2 ** 20, 2 ** 30, 60_000, 3_600_000];
const bounds = { min: '128Mi', max: '4Gi', cooldown: '10m', shrinkAfter: '24h' };
const spec: Autoscaling = { mode: 'Apply', interval: '30s', memory: bounds, storage: { max: '10Gi' } };
const silence = { missing: 'no answer' };

/** A server of `start` Mi whose Pod follows each decision at once, unless `facts` say otherwise. */
function server(start: number, policy = spec, sized = true) {
  let status: MemoryStatus | undefined;
  let applied = sized ? start * Mi : undefined;
  let now = Date.parse('2026-01-01T00:00:00Z');
  const restarts: { at: number; size?: number }[] = [];
  function look(use: number | undefined, after = minute, facts: Partial<MemoryFacts> = {}) {
    now += after;
    const need = use === undefined ? silence : { bytes: use * Mi };
    status = decideMemory(
      policy,
      { hasVolume: true, pod: 'current', applied, size: applied ?? start * Mi, need, ...facts },
      status,
      now,
    );
    const next = status.applied ? parseQuantity(status.applied) : undefined;
    if (next !== applied) restarts.push({ at: now, size: next });
    applied = next;
    return status;
  }
  return { look, restarts, now: () => now };
}

describe('memory', () => {
  test('grows to twice its use once that is over 70%, and then waits for the cooldown', () => {
    const { look } = server(256);
    expect(look(179)).toMatchObject({ reason: 'Steady', recommended: '256Mi', applied: '256Mi' });
    expect(look(192)).toMatchObject({ reason: 'Resizing', applied: '384Mi' });
    expect(look(320, 9 * minute)).toMatchObject({
      reason: 'HighUse',
      recommended: '640Mi',
      applied: '384Mi',
    });
    expect(look(320).applied).toBe('640Mi');
    expect(look(9000, hour).applied).toBe('4Gi');
    expect(look(9000, hour)).toMatchObject({ reason: 'AtMaximum', applied: '4Gi' });
  });

  test('shrinks after a whole day of low use, to fit the peak of that day', () => {
    const { look } = server(2048);
    look(100);
    look(512, hour);
    expect(look(100, 22 * hour)).toMatchObject({ reason: 'LowUse', recommended: '1Gi', applied: '2Gi' });
    expect(look(100, hour).applied).toBe('1Gi');
  });

  test.each([1000, undefined])('starts that day again after a use of %s', (use) => {
    const { look, restarts } = server(2048);
    for (const each of [100, use, 100, 100]) look(each, 20 * hour);
    expect(restarts).toEqual([]);
  });

  test('keeps its recommendation while metrics are missing', () => {
    const { look } = server(256, { ...spec, mode: 'Recommend' }, false);
    expect(look(250)).toMatchObject({ reason: 'HighUse', recommended: '512Mi', applied: undefined });
    expect(look(undefined)).toMatchObject({ reason: 'MetricsMissing', recommended: '512Mi' });
  });

  test('gets its first limit only from metrics, and never one that its data would not fit', () => {
    const { look } = server(128, spec, false);
    expect(look(undefined).applied).toBeUndefined();
    expect(look(3900)).toMatchObject({ reason: 'AtMaximum', applied: undefined });
    expect(look(1024).applied).toBe('2Gi');
    expect(server(2048, spec, false).look(10).applied).toBe('2Gi');
    expect(server(64, spec, false).look(30).applied).toBe('128Mi');
  });

  test('grows by half when it was OOMKilled, and does not shrink back to that size', () => {
    const { look, now, restarts } = server(1024);
    expect(look(undefined, minute, { oomKilledAt: now() - 25 * hour }).reason).toBe('MetricsMissing');
    expect(look(undefined, minute, { oomKilledAt: now() }).applied).toBe('1536Mi');
    for (let day = 0; day < 3; day++) look(50, 24 * hour);
    expect(restarts).toHaveLength(1);
  });

  test('a server that is down waits out no cooldown, and is sized for its restore in one step', () => {
    const { look, now } = server(256);
    expect(look(250).applied).toBe('512Mi');
    expect(look(undefined, minute, { oomKilledAt: now() }).applied).toBe('512Mi');
    expect(look(undefined, minute, { oomKilledAt: now(), down: true }).applied).toBe('768Mi');
    expect(look(undefined, minute, { restoreNeed: 100 * Mi, down: true }).applied).toBe('768Mi');
    expect(look(undefined, minute, { restoreNeed: 1536 * Mi, down: true }).applied).toBe('3Gi');
  });

  test('goes back when the larger Pod finds no place in five minutes, and stays so for a day', () => {
    const { look } = server(256);
    look(250);
    // The time that the old Pod takes to stop does not count.
    expect(look(undefined, 6 * minute, { pod: 'outdated' }).applied).toBe('512Mi');
    look(undefined, minute, { pod: 'unplaced' });
    expect(look(undefined, 4 * minute, { pod: 'unplaced' }).applied).toBe('512Mi');
    expect(look(undefined, minute, { pod: 'unplaced' })).toMatchObject({
      reason: 'DoesNotFit',
      applied: '256Mi',
    });
    expect(look(250, 23 * hour)).toMatchObject({
      reason: 'DoesNotFit',
      applied: '256Mi',
      recommended: '512Mi',
    });
    expect(look(250, hour).applied).toBe('512Mi');
    // Once a Pod has run with it, the size is not to blame.
    look(250);
    for (let times = 0; times < 3; times++)
      expect(look(undefined, hour, { pod: 'unplaced' }).applied).toBe('512Mi');
  });

  const use = fc.integer({ min: 0, max: 8000 });
  const start = fc.integer({ min: 128, max: 4096 });
  const history = fc.array(fc.tuple(fc.option(use, { nil: undefined }), fc.integer({ min: 1, max: 900 })), {
    maxLength: 60,
    size: 'max',
  });
  const runs = { seed: 15, numRuns: 200 };

  test('whatever the use, it stays in its bounds, keeps its cooldown and holds still without metrics', () => {
    fc.assert(
      fc.property(start, history, (size, samples) => {
        const { look, restarts } = server(size);
        for (const [amount, minutes] of samples) {
          const before = restarts.length;
          look(amount, minutes * minute);
          if (amount === undefined) expect(restarts).toHaveLength(before);
        }
        restarts.forEach(({ at, size: bytes = 0 }, index) => {
          expect(bytes >= 128 * Mi && bytes <= 4 * Gi).toBe(true);
          expect(at - (restarts[index - 1]?.at ?? 0)).toBeGreaterThanOrEqual(10 * minute);
        });
      }),
      runs,
    );
  });

  test('a use that wavers by a quarter restarts it once at most', () => {
    const noise = fc.array(fc.double({ min: 1, max: 1.25, noNaN: true }), { minLength: 40, maxLength: 40 });
    fc.assert(
      fc.property(start, use, noise, (size, level, factors) => {
        const { look, restarts } = server(size);
        for (const factor of factors) look(level * factor, 6 * hour);
        expect(restarts.length).toBeLessThanOrEqual(1);
      }),
      runs,
    );
  });

  test('it is never restarted with no volume, no bounds or no Apply, and still has a recommendation', () => {
    const cases = fc.constantFrom<[Autoscaling, boolean]>(
      [spec, false],
      [{ ...spec, memory: undefined }, true],
      [{ ...spec, mode: 'Recommend' }, true],
    );
    fc.assert(
      fc.property(start, history, cases, (size, samples, [policy, hasVolume]) => {
        const { look, restarts } = server(size, policy, false);
        for (const [amount, minutes] of samples) {
          const { recommended } = look(amount, minutes * minute, { hasVolume });
          if (amount !== undefined) expect(recommended).toBeDefined();
        }
        expect(restarts).toEqual([]);
      }),
      runs,
    );
  });
});

describe('a volume', () => {
  const decide = (use: number, facts = {}, policy = spec) =>
    decideVolume(
      policy,
      { requested: 2 * Gi, capacity: 2 * Gi, need: { bytes: use * Gi }, ...facts },
      undefined,
    );

  test.each([
    [decide(1.5), 'Steady', '2Gi'],
    [decide(1.6), 'Growing', '4Gi'],
    [decide(9), 'Growing', '10Gi'],
    [decide(1.6, {}, { ...spec, mode: 'Recommend' }), 'HighUse', '4Gi'],
    [decide(1.6, {}, { ...spec, storage: undefined }), 'HighUse', '4Gi'],
    [decide(1.6, { capacity: 8 * Gi }), 'Steady', '8Gi'],
    [decide(1.9, { requested: 3 * Gi }), 'Resizing', '3Gi'],
    [decide(11, { capacity: 12 * Gi }), 'AtMaximum', '12Gi'],
    [decide(1.9, { need: silence }), 'MetricsMissing', undefined],
    [decide(0, { need: silence, full: true }), 'Growing', '4Gi'],
    [decide(0.1, { full: true }), 'Growing', '4Gi'],
    [decide(1.9, { capacity: undefined }), 'MetricsMissing', undefined],
  ])('case %#', (advice, reason, recommended) => expect(advice).toMatchObject({ reason, recommended }));

  test('never shrinks, and never grows past its bound', () => {
    const bytes = fc.integer({ min: 1, max: 20 * Gi });
    fc.assert(
      fc.property(bytes, bytes, bytes, (requested, capacity, use) => {
        const { reason, recommended = 0 } = decideVolume(
          spec,
          { requested, capacity, need: { bytes: use } },
          undefined,
        );
        expect(parseQuantity(recommended)).toBeGreaterThanOrEqual(Math.max(requested, capacity));
        if (reason === 'Growing') expect(parseQuantity(recommended)).toBeLessThanOrEqual(10 * Gi);
      }),
      { seed: 15, numRuns: 500 },
    );
  });
});

test.each([
  [{ memory: undefined, storage: undefined }, 'autoscaling.mode'],
  [{ interval: '0' }, 'autoscaling.interval'],
  [{ memory: { ...bounds, min: '128m' } }, 'autoscaling.memory.min'],
  [{ memory: { ...bounds, max: '100Mi' } }, 'autoscaling.memory.max'],
  [{ storage: { max: '1Gi' } }, 'autoscaling.storage.max'],
])('%j is refused', (change, path) => {
  expect([
    ...autoscalingProblems({ autoscaling: { ...spec, ...change }, storage: { size: '2Gi' } }),
  ]).toMatchObject([{ path }]);
});
