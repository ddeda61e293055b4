import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { WorkQueue, type Next } from '../../../src/runtime/loop/queue.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A queue whose every turn takes `turnMs`, and ends as `next` says. */
function queueOf({
  concurrency = 1,
  turnMs = 0,
  next = (_key: string, _failures: number): Next => undefined,
} = {}) {
  const began = Date.now();
  const turns: [string, number][] = [];
  const work = async (key: string, failures: number) => {
    turns.push([key, Date.now() - began]);
    if (turnMs) await new Promise((resolve) => setTimeout(resolve, turnMs));
    return next(key, failures);
  };
  const queue = new WorkQueue(work, concurrency, { added() {}, retried() {}, worked() {} });
  return { queue, turns, keys: () => turns.map(([key]) => key) };
}

test('nothing runs before the start, and a key waits once however often it is added', async () => {
  const { queue, keys } = queueOf();
  for (const key of ['a', 'b', 'a', 'a']) queue.add(key);
  await vi.runAllTimersAsync();
  expect([keys(), queue.depth, queue.idle]).toEqual([[], 2, false]);
  queue.start();
  await vi.runAllTimersAsync();
  expect([keys(), queue.idle]).toEqual([['a', 'b'], true]);
});

test('a key added during its turn gets one more, never at the same time', async () => {
  const { queue, turns } = queueOf({ concurrency: 4, turnMs: 1000 });
  queue.start();
  queue.add('a');
  await vi.advanceTimersByTimeAsync(500);
  queue.add('a');
  queue.add('a');
  await vi.runAllTimersAsync();
  expect(turns.map(([, at]) => Math.floor(at / 1000))).toEqual([0, 1]);
});

test('fresh keys go first, also one that was in the backlog', async () => {
  const { queue, keys } = queueOf();
  for (const key of ['a', 'b', 'c']) queue.add(key, 'backlog');
  queue.add('d');
  queue.add('c');
  queue.add('d', 'backlog');
  queue.start();
  await vi.runAllTimersAsync();
  expect(keys()).toEqual(['d', 'c', 'a', 'b']);
});

test('the backlog yields most workers while a fresh key runs, but never all, and gets them back', async () => {
  const { queue } = queueOf({ concurrency: 16, turnMs: 1000 });
  for (let index = 0; index < 100; index++) queue.add(`old-${index}`, 'backlog');
  queue.add('fresh');
  queue.start();
  await vi.advanceTimersByTimeAsync(500);
  expect(queue.active).toBe(1 + 2);
  await vi.advanceTimersByTimeAsync(1000);
  expect(queue.active).toBe(16);
});

test('retries double from 5 ms to 1,000 s, and a success starts them over', async () => {
  const { queue, turns } = queueOf({
    next: (_key, failures) => (failures < 20 ? { retry: true } : undefined),
  });
  const gaps = async () => {
    turns.length = 0;
    queue.add('a');
    await vi.runAllTimersAsync();
    return turns.slice(1).map(([, at], index) => at - turns[index][1]);
  };
  queue.start();
  for (const round of [await gaps(), await gaps()]) {
    expect(round).toHaveLength(20);
    // The fake clock moves a millisecond for a setImmediate inside a timer.
    round.forEach((gap, index) => expect(gap - Math.min(5 * 2 ** index, 1_000_000)).toBeOneOf([0, 1]));
  }
});

test('a change does not wait for a retry, and replaces a later turn', async () => {
  const { queue, turns } = queueOf({ next: () => (turns.length === 1 ? { afterMs: 60_000 } : undefined) });
  queue.start();
  queue.add('a');
  await vi.advanceTimersByTimeAsync(1000);
  queue.add('a');
  await vi.runAllTimersAsync();
  expect(turns.map(([, at]) => Math.round(at / 1000))).toEqual([0, 1]);
});

test("a scheduled time cuts a retry's backoff short", async () => {
  const { queue, turns } = queueOf({
    next: (_key, failures) => (failures < 16 ? { retry: true, afterMs: 1000 } : undefined),
  });
  queue.start();
  queue.add('a');
  await vi.runAllTimersAsync();
  const gaps = turns.slice(1).map(([, at], index) => at - turns[index]![1]);
  expect([gaps.length, Math.round(Math.max(...gaps) / 100)]).toEqual([16, 10]);
});

test('a delay longer than a timer can hold does not fire at once', async () => {
  const { queue, turns } = queueOf({ next: () => ({ afterMs: 90 * 86_400_000 }) });
  queue.start();
  queue.add('a');
  await vi.advanceTimersByTimeAsync(86_400_000);
  expect(turns).toHaveLength(1);
});

test('stop waits for the turns under way, and starts no other', async () => {
  const { queue, keys } = queueOf({ concurrency: 2, turnMs: 1000, next: () => ({ retry: true }) });
  queue.start();
  for (const key of ['a', 'b', 'c']) queue.add(key);
  await vi.advanceTimersByTimeAsync(500);
  const stopped = vi.fn();
  void queue.stop().then(stopped);
  await vi.advanceTimersByTimeAsync(400);
  expect(stopped).not.toHaveBeenCalled();
  await vi.runAllTimersAsync();
  expect(stopped).toHaveBeenCalled();
  expect(keys()).toEqual(['a', 'b']);
});
