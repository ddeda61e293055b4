// One run of one contender at one size, on a control plane of its own.
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandLine, Contender } from './contenders.js';
import { checkEndState } from './end-state.js';
import { App } from './kit/operators/operator.js';
import type { Options } from './options.js';
import { percentile, type Figures } from './results.js';
import { Running } from './running.js';
import { Site } from './site.js';

const maxProbes = 200;
const maxBacklog = 2000;
const firstProbe = 'probes/app-00000';
const idleEditMs = 40;
const backlogEditMs = 25;

interface Run {
  readonly site: Site;
  readonly size: number;
  readonly probes: number;
  readonly quick: boolean;
  readonly start: (...flags: string[]) => Running;
  /** Kills every process that was started. */
  readonly stop: () => Promise<unknown>;
}

/** Counts the contender's requests from `since` on, a time of the clock. */
async function count(site: Site, since: number, except?: string): Promise<{ reads: number; writes: number }> {
  const requests = (await site.requests()).filter(
    ({ receivedAt, namespace, name }) => receivedAt >= since && `${namespace}/${name}` !== except,
  );
  const reads = requests.filter(({ verb }) => ['get', 'list', 'watch'].includes(verb)).length;
  return { reads, writes: requests.length - reads };
}

/** The resources are there before the contender starts, and the clock runs from its start to the last status. */
async function converge({ site, size, probes, start }: Run): Promise<[Running, Figures]> {
  await site.createApps('probes', probes);
  await site.createApps('apps', size - probes);
  const follow = await site.watch(App);
  const serverBefore = await site.serverCpuSeconds();
  const running = start();
  const done = new Set<string>();
  let [firstAt, lastAt] = [0, 0];
  await running.awaiting(
    'every status',
    follow(({ metadata, status }) => {
      if (status?.observedGeneration !== metadata.generation) return false;
      lastAt = performance.now();
      firstAt ||= lastAt;
      return done.add(metadata.uid).size === size;
    }),
  );
  const cpu = running.cpuSeconds;
  const serverCpu = (await site.serverCpuSeconds()) - serverBefore;
  await running.quiet();
  const { reads, writes } = await count(site, 0);
  const seconds = (at: number): number => (at - running.startedAt) / 1000;
  return [
    running,
    {
      converge: seconds(lastAt),
      firstStatus: seconds(firstAt),
      cpu,
      serverCpu,
      writes: writes / size,
      reads,
      convergeMemory: running.peakMiB,
    },
  ];
}

async function steady({ site, quick }: Run, running: Running): Promise<Figures> {
  const since = Date.now();
  await running.awaiting('the steady state to pass', sleep(quick ? 200 : 5000));
  return { steadyWrites: (await count(site, since)).writes };
}

async function idle({ site, probes }: Run, running: Running): Promise<Figures> {
  const times = await running.awaiting('edits', site.timeEdits(probes, idleEditMs));
  await running.quiet();
  return { idleP50: percentile(times, 50), idleP99: percentile(times, 99) };
}

/** Each Deployment's status changes three times. The first and the last change its App's status too. */
async function rollout({ site, size }: Run, running: Running): Promise<Figures> {
  const report = await site.rollouts();
  const begun = await site.statuses(
    size,
    ({ message }) => !!message?.endsWith('0 of 1 replicas are available'),
  );
  const [since, startedAt, cpuBefore] = [Date.now(), performance.now(), running.cpuSeconds];
  // It waits between the changes that show, or a slow contender would merge them and so do less.
  await running.awaiting(
    'rollouts to begin',
    Promise.all([begun(), report({ replicas: 1, updatedReplicas: 1 })]),
  );
  await running.awaiting('Pods to be ready', report({ readyReplicas: 1 }));
  const ended = await site.statuses(size, ({ status }) => status === 'True');
  await running.awaiting('rollouts to end', Promise.all([ended(), report({ availableReplicas: 1 })]));
  const figures = {
    rollout: (performance.now() - startedAt) / 1000,
    rolloutCpu: running.cpuSeconds - cpuBefore,
  };
  await running.quiet();
  return { ...figures, rolloutWrites: (await count(site, since)).writes / size };
}

/** A release that adds a field to every child takes over. Each App is then no longer ready. */
async function upgrade({ site, size, start, stop }: Run): Promise<[Running, Figures]> {
  await stop();
  const done = await site.statuses(size, ({ status }) => status === 'False');
  const since = Date.now();
  const running = start();
  await running.awaiting('the upgrade', done());
  const figures = { upgrade: (performance.now() - running.startedAt) / 1000, upgradeCpu: running.cpuSeconds };
  await running.quiet();
  return [running, { ...figures, upgradeWrites: (await count(site, since)).writes / size }];
}

/** The leader steps down while a standby is warm. An edit is sent the moment that the Lease names the standby. */
async function failover({ site, start, stop }: Run): Promise<Figures> {
  await stop();
  const elected = await site.newLeader();
  const leader = start('--leader-elect');
  const holder = await leader.awaiting('it to lead', elected());
  const standby = start('--leader-elect');
  await Promise.all([leader.quiet(), standby.quiet()]);
  const standbyMemory = standby.peakMiB;
  const replaced = await site.newLeader(holder);
  const since = Date.now();
  let [stoppedAt, wonAt] = [NaN, NaN];
  const ready = async (): Promise<void> => {
    stoppedAt = performance.now();
    void leader.stop('SIGTERM');
    await replaced();
    wonAt = performance.now();
  };
  await standby.awaiting('an edit after the failover', site.timeEdits(1, 0, { ready }));
  const failoverTime = (performance.now() - wonAt) / 1000;
  const failoverGap = failoverTime + (wonAt - stoppedAt) / 1000;
  await standby.quiet();
  return {
    failoverTime,
    failoverGap,
    failoverWrites: (await count(site, since, firstProbe)).writes,
    standbyMemory,
  };
}

async function restart({ site, start, stop }: Run): Promise<[Running, Figures]> {
  await stop();
  const since = Date.now();
  const running = start();
  // One edit shows that it is at work. Without that, one that never started would score no writes too.
  await running.awaiting('an edit after the restart', site.timeEdits(1, 0));
  const restartTime = (performance.now() - running.startedAt) / 1000;
  await running.quiet();
  return [running, { restartTime, restartWrites: (await count(site, since, firstProbe)).writes }];
}

/** It starts on all the old resources and many new ones. Edits run from the first new status to near the last. */
async function backlog({ site, size, probes, start, stop }: Run): Promise<Figures> {
  const total = Math.min(2 * size, maxBacklog);
  await stop();
  await site.createApps('backlog', total);
  const follow = await site.watch(App, 'backlog');
  const running = start();
  const done = new Set<string>();
  const begun = new Promise<void>((resolve, reject) => {
    follow(({ metadata, status }) => {
      if (!status?.observedGeneration) return false;
      resolve();
      return done.add(metadata.uid).size === total;
    }).catch(reject);
  });
  await running.awaiting('the backlog to move', begun);
  const edits = site.timeEdits(probes, backlogEditMs, { enough: () => done.size > 0.9 * total });
  const times = await running.awaiting('edits during the backlog', edits);
  return { backlogP50: percentile(times, 50), backlogP99: percentile(times, 99), backlogEdits: times.length };
}

/** Gives `record` the figures in parts, each as soon as the state that it left has been checked. */
export function runOperator(
  name: Contender,
  command: CommandLine,
  size: number,
  options: Options,
  record: (figures: Figures) => void,
): Promise<void> {
  const wants = (measure: Options['measure'][number]): boolean =>
    options.measure.includes(measure) &&
    // The floor converges once, and that is all. kopf watches no children, and has no warm standby.
    name !== 'floor' &&
    !(name === 'kopf' && (measure === 'life' || measure === 'failover'));
  return Site.with(async (site) => {
    const env = { ...(await site.install(name === 'kit')), BENCH_WORKERS: String(options.workers) };
    const log = join(dirname(site.plane.kubeconfig), 'contender.log');
    const started: Running[] = [];
    let upgraded = false;
    const run: Run = {
      site,
      size,
      probes: Math.min(size, maxProbes),
      quick: !!options.quick,
      start(...flags) {
        const release = { ...env, BENCH_UPGRADED: String(upgraded) };
        const quietMs = options.quick ? 250 : undefined;
        const running = new Running([...command, ...flags], release, log, options.timeout, quietMs);
        started.push(running);
        return running;
      },
      stop: () => Promise.all(started.splice(0).map((running) => running.stop())),
    };
    try {
      const [first, figures] = await converge(run);
      const restartPeaks: number[] = [];
      if (wants('steady')) Object.assign(figures, await steady(run, first));
      if (wants('idle')) Object.assign(figures, await idle(run, first));
      if (wants('life')) {
        Object.assign(figures, await rollout(run, first), { firstMemory: first.peakMiB });
        upgraded = true;
        const [second, more] = await upgrade(run);
        restartPeaks.push(second.peakMiB);
        const all = Object.assign(figures, more) as Required<Figures>;
        all.life = all.converge + all.rollout + all.upgrade;
        all.lifeCpu = all.cpu + all.rolloutCpu + all.upgradeCpu;
      } else figures.firstMemory = first.peakMiB;
      if (wants('restart')) {
        const [third, more] = await restart(run);
        Object.assign(figures, more);
        restartPeaks.push(third.peakMiB);
      }
      if (restartPeaks.length > 0) figures.restartMemory = Math.max(...restartPeaks);
      await checkEndState(site.client, size, upgraded);
      record(figures);
      if (wants('failover')) record(await failover(run));
      if (wants('backlog')) record(await backlog(run));
    } finally {
      await run.stop();
    }
  });
}
