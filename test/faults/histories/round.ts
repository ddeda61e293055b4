// A round plays several seeds at once, on one set of replicas, as starting those costs more than a seed does.
import { setTimeout as sleep } from 'node:timers/promises';
import { allow } from '../../../src/control-plane/fixtures.js';
import { snapshotEtcd } from '../../support/etcd.js';
import { startFaultProxy, type FaultProxy } from '../../support/fault-proxy.js';
import { spawnOperator, type Account } from '../../support/operator.js';
import type { TestPlane } from '../../support/plane.js';
import { program, quick } from '../site.js';
import { Journal, pathOf } from './journal.js';
import { playerOf } from './player.js';
import { lease, Replicas, type Mode } from './replicas.js';

export const seedsInRound = 10;
/** The operator's clock is ahead, so that a schedule of each minute is due for a new Shop. */
export const skewMs = 60_000;
/** Only ends a history that is stuck. */
const stuckMs = 180_000;

const modes: Mode[] = ['a leader and a standby', 'two shards', 'one process'];
export const modeOf = (seed: number) => modes[Math.floor(seed / seedsInRound) % modes.length]!;

export interface Round {
  readonly plane: TestPlane;
  readonly proxy: FaultProxy;
  readonly journal: Journal;
  readonly replicas: Replicas;
  /** The namespaces of the Shops, and of their copies. */
  readonly home: string;
  readonly away: string;
  count(what: string): void;
  /** Waits for something that may never come, to act at a telling moment. */
  soon(check: () => unknown, ms?: number): Promise<boolean>;
  /** Rejects if it does not come. */
  eventually(what: string, check: () => unknown): Promise<void>;
}

async function soon(check: () => unknown, ms = 5000) {
  for (const end = performance.now() + ms, start = performance.now(); performance.now() < end;) {
    if (await check()) return true;
    await sleep(50 + Math.min(500, (performance.now() - start) / 10));
  }
  return !!(await check());
}

/** Gives the failures, and adds what it has done to `tally`. The seeds must have one mode. */
export async function playRound(
  plane: TestPlane,
  account: Account,
  seeds: number[],
  tally: Record<string, number>,
) {
  const [home, away] = [await plane.namespace('home'), await plane.namespace('away')];
  const proxy = await startFaultProxy(plane);
  const kubeconfig = proxy.kubeconfig(await plane.kubeconfigFor(account));
  const env = {
    OPERATOR: 'shops',
    CLOCK_SKEW_MS: String(skewMs),
    TIMING: JSON.stringify({ ...quick, ...lease }),
  };
  const leases = `/apis/coordination.k8s.io/v1/namespaces/${account.namespace}/leases`;
  const path = '/spec/holderIdentity';
  const replicas = new Replicas(
    modeOf(seeds[0]!),
    async (args) => spawnOperator(plane, await program(), account, { kubeconfig, env, args }),
    (name, holder) =>
      plane
        .request('PATCH', `${leases}/${name}`, [
          { op: 'test', path, value: holder },
          { op: 'replace', path, value: '' },
        ])
        .catch(allow(422)),
  );
  const journal = new Journal(plane, [home, away]);
  const round: Round = {
    ...{ plane, proxy, journal, replicas, home, away, soon },
    count: (what) => void (tally[what] = (tally[what] ?? 0) + 1),
    async eventually(what, check) {
      if (!(await soon(check, stuckMs))) throw new Error(`Waited in vain for ${what}`);
    },
  };
  const players = seeds.map((seed) => playerOf(round, seed, 30_000 + (seed % seedsInRound)));
  const play = (from: number, to?: number) => Promise.all(players.map((player) => player.play(from, to)));
  const judge = async () => {
    await journal.catchUp();
    for (const player of players) player.judge();
  };

  try {
    await journal.start();
    replicas.start();
    await Promise.all(players.map((player) => player.begin()));
    // With a Lease the operator would exit while the control plane is down, and so have nothing to notice.
    if (replicas.mode === 'one process') {
      await play(0, 3);
      const saved = await journal.catchUp();
      const restore = await snapshotEtcd(plane);
      const rewinds = players.map((player) => player.mark());
      await play(3, 6);
      await judge();
      journal.stop();
      // Or the journal would miss what the operator does first.
      proxy.disconnect();
      await restore();
      replicas.disrupted('etcd is restored');
      round.count('restores of etcd');
      for (const rewind of rewinds) rewind();
      await journal.start(saved);
      proxy.heal();
      await play(6);
    } else await play(0);
    await judge();
  } finally {
    journal.stop();
    await replicas.stop();
    await proxy.close();
  }
  // The next round must find no Shop, node port or Lease of this one.
  for (const namespace of [home, away]) {
    for (const { metadata } of (await plane.request<any>('GET', pathOf('shops', namespace))).items)
      await plane.request('PATCH', pathOf('shops', namespace, metadata.name), {
        metadata: { finalizers: null },
      });
    await plane.request('DELETE', pathOf('shops', namespace));
  }
  await plane.request('DELETE', pathOf('services', home));
  await plane.request('DELETE', leases);
  return players.flatMap((player) => player.failures());
}
