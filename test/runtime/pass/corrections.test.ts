import { ConfigMap } from 'cdk8s-operator-kit';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Corrections } from '../../../src/runtime/pass/corrections.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

/** Gives a correction that resolves to 0 when it is written, or else to how long it has to wait. */
function corrector() {
  const memory = {};
  const ref = { kind: ConfigMap, metadata: { name: 'web' } };
  return async (more = {}, generation = 1) => {
    const correction = { ref, change: 'x', undone: 'deleted' as const, ...more };
    return (
      (await new Corrections(memory, generation).attempt(correction, async () => undefined))?.requeueMs ?? 0
    );
  };
}

test('three corrections are free, and then the wait doubles up to 15 minutes', async () => {
  const correct = corrector();
  for (let count = 0; count < 3; count++) expect(await correct()).toBe(0);
  const waits = [];
  for (let count = 0; count < 10; count++) {
    waits.push((await correct()) / 1000);
    vi.advanceTimersByTime(waits.at(-1)! * 1000);
    expect(await correct()).toBe(0);
  }
  expect(waits).toEqual([5, 10, 20, 40, 80, 160, 320, 640, 900, 900]);
});

test.each([
  ['a new spec', () => [{}, 2]],
  ['another change', () => [{ change: 'y' }]],
  ['two quiet hours', () => (vi.advanceTimersByTime(2 * 3600_000), [])],
])('%s starts the count again', async (_name, next: () => any[]) => {
  const correct = corrector();
  for (let count = 0; count < 3; count++) await correct();
  const args = next();
  expect([await correct(...args), await correct(...args)]).toEqual([0, 0]);
});

test('a write that an author repeats on a timer is no fight', async () => {
  const correct = corrector();
  for (let count = 0; count < 10; count++) {
    expect(await correct({ mayRecur: true })).toBe(0);
    vi.advanceTimersByTime(4000);
  }
});
