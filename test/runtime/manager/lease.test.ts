import { expect, onTestFinished, test, vi } from 'vitest';
import { Election, type Standby } from '../../../src/runtime/manager/lease.js';
import { defaultTiming } from '../../../src/runtime/timing.js';
import { unlessAborted, wait } from '../../../src/util/wait.js';
import { pass, refusal, usePausedClock } from '../../client/scripted.js';

usePausedClock();

/** One stored Lease, written by its version. */
function leaseStore() {
  let version = 0;
  const store = {
    lease: undefined as any,
    put: (lease: any) => (store.lease = { ...lease, metadata: { resourceVersion: String(++version) } }),
    holder: () => store.lease?.spec.holderIdentity,
  };
  return store;
}

/** A replica that campaigns at once. Its `link` can be made slow or silent. */
function replica(store: ReturnType<typeof leaseStore>, standby?: Standby) {
  const link = { silent: false, answerMs: 0, calls: [] as string[] };
  const call =
    (verb: string, act: (lease: any) => unknown) =>
    async (lease: any, { signal }: any) => {
      link.calls.push(verb);
      if (link.silent) await unlessAborted(new Promise(() => undefined), signal);
      const answer = act(lease);
      if (link.answerMs) await wait(link.answerMs, signal);
      return answer as any;
    };
  const refuse = (code: number) => {
    throw refusal(code);
  };
  const leases = {
    find: call('get', () => store.lease),
    create: call('create', (lease) => (store.lease ? refuse(409) : store.put(lease))),
    update: call('update', (lease) => {
      if (!store.lease) refuse(404);
      return store.lease.metadata.resourceVersion === lease.metadata.resourceVersion
        ? store.put(lease)
        : refuse(409);
    }),
  };
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const [lead, onBroken] = [{ renewedAt: -Infinity }, vi.fn()];
  const election = new Election({
    name: 'a',
    leases,
    timing: defaultTiming,
    log,
    lead,
    onBroken,
    onRenewed() {},
  });
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const times: { led?: number; ended?: number } = {};
  void (async () => {
    await election.acquire(stop.signal, standby);
    times.led = performance.now();
    await election.keep(stop.signal);
    times.ended = performance.now();
  })();
  return { election, link, lead, times, onBroken, stop: () => stop.abort() };
}

async function pair() {
  const store = leaseStore();
  const leader = replica(store);
  await pass();
  const standby = replica(store);
  await pass();
  return { store, leader, standby, start: performance.now() };
}

test('the real timings', () => {
  expect(defaultTiming).toEqual({
    requestMs: 30_000,
    versionCheckMs: 120_000,
    verifyMs: 300_000,
    watchSeconds: 25,
    watchGraceMs: 8000,
    watchProvenMs: 1000,
    watchStableMs: 10_000,
    firstBackoffMs: 800,
    maxBackoffMs: 30_000,
    maxMissingBackoffMs: 5000,
    leaseSeconds: 15,
    renewDeadlineMs: 10_000,
    renewMs: 2000,
    standbyMs: 1000,
    leaseRequestMs: 4000,
    catchUpMs: 5000,
    drainMs: 20_000,
    unhealthyMs: 300_000,
    blockingMs: 1000,
  });
});

test('a leader renews with one write every 2 s, and the standby only reads', async () => {
  const { leader, standby } = await pair();
  await pass(60_000);
  expect(leader.link.calls).toEqual(['get', 'create', ...Array(30).fill('update')]);
  expect(standby.link.calls).toEqual(Array(61).fill('get'));
  expect([leader.election.leading, standby.election.leading]).toEqual([true, false]);
});

test('a leader that is cut off stops after 10 s, and the standby starts after 15', async () => {
  const { store, leader, standby, start } = await pair();
  leader.link.silent = true;
  await pass(20_000);
  expect([leader.times.ended! - start, standby.times.led! - start]).toEqual([10_000, 15_000]);
  expect(leader.onBroken).toHaveBeenCalledTimes(2);
  expect(leader.election.problem).toContain('lease a: no answer in');
  expect(store.lease.spec).toMatchObject({ holderIdentity: standby.election.identity, leaseTransitions: 1 });
});

test('the lead counts from when a renewal was sent, not from its answer', async () => {
  const { leader, start } = await pair();
  leader.link.answerMs = 3000;
  await pass(2500);
  leader.link.silent = true;
  await pass(20_000);
  expect(leader.times.ended! - start).toBe(12_000);
});

test('a leader stays through an outage that ends in time', async () => {
  const { leader, standby } = await pair();
  leader.link.silent = true;
  await pass(5000);
  leader.link.silent = false;
  await pass(30_000);
  expect([leader.times.ended, leader.election.problem, standby.times.led]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('a release hands over within a second', async () => {
  const { leader, standby, start } = await pair();
  leader.stop();
  await leader.election.release();
  expect(leader.election.leading).toBe(false);
  await pass(5000);
  expect(standby.times.led! - start).toBe(1000);
});

test('the timestamps in the Lease count for nothing, and its duration does', async () => {
  const store = leaseStore();
  store.put({
    spec: { holderIdentity: 'other', renewTime: '1999-01-01T00:00:00Z', leaseDurationSeconds: 40 },
  });
  const start = performance.now();
  const { times } = replica(store);
  await pass(60_000);
  expect(times.led! - start).toBe(40_000);
});

test('a deleted Lease is no invitation, as its holder may still be writing', async () => {
  const { store, leader, standby, start } = await pair();
  leader.link.silent = true;
  store.lease = undefined;
  await pass(30_000);
  expect(standby.times.led! - start).toBe(16_000);
});

test('a leader makes its deleted Lease again, and gives way to another name for good', async () => {
  const { store, leader, start } = await pair();
  store.lease = undefined;
  await pass(2000);
  expect(store.holder()).toBe(leader.election.identity);
  store.put({ spec: { holderIdentity: 'other' } });
  await pass(2000);
  expect(leader.election.leading).toBe(false);
  store.put({ spec: { holderIdentity: '' } });
  await pass(30_000);
  expect(leader.times.ended! - start).toBe(4000);
  expect(store.holder()).not.toBe(leader.election.identity);
});

test('renewals by the watchdog count as its own', async () => {
  const { leader, start } = await pair();
  leader.link.silent = true;
  await pass(9000);
  leader.lead.renewedAt = performance.now();
  await pass(30_000);
  expect(leader.times.ended! - start).toBe(19_000);
});

test('a standby prepares before it takes a free lease, and again if another has led meanwhile', async () => {
  const store = leaseStore();
  const release = () => store.put({ spec: { holderIdentity: '' } });
  release();
  const prepare = vi.fn(() => wait(1000));
  const standby = replica(store, { wait() {}, prepare });
  await pass(500);
  release();
  await pass(1000);
  expect(store.holder()).toBe('');
  await pass(600);
  expect(store.holder()).toBe(standby.election.identity);
  expect(prepare).toHaveBeenCalledTimes(2);
});
