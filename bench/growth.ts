// What the kit costs where one start or one change concerns many resources.
import { dirname, join } from 'node:path';
import { ConfigMap, Namespace } from 'cdk8s-operator-kit/client';
import { shardLabel } from '../src/controller/ring.js';
import type { CommandLine } from './contenders.js';
import { App, shared } from './kit/operators/operator.js';
import type { Options } from './options.js';
import type { Figures } from './results.js';
import { Running } from './running.js';
import { Site } from './site.js';
import { inParallel } from './workload.js';

type Start = (flags: readonly string[], env?: Record<string, string>) => Running;

function withKit(
  command: CommandLine,
  { timeout, quick }: Options,
  measure: (site: Site, start: Start) => Promise<Figures>,
): Promise<Figures> {
  return Site.with(async (site) => {
    const account = await site.install(true);
    const log = join(dirname(site.plane.kubeconfig), 'contender.log');
    const started: Running[] = [];
    const start: Start = (flags, env) => {
      const quietMs = quick ? 250 : undefined;
      started.push(new Running([...command, ...flags], { ...account, ...env }, log, timeout, quietMs));
      return started.at(-1) as Running;
    };
    try {
      return await measure(site, start);
    } finally {
      await Promise.all(started.map((running) => running.stop()));
    }
  });
}

/** A shard restarts, with each of its resources in a namespace of its own. */
export function measureNamespaces(command: CommandLine, size: number, options: Options): Promise<Figures> {
  return withKit(command, options, async (site, start) => {
    const flags = ['--shard-ring=bench', '--shard-name=only'];
    const labels = { [shardLabel('bench')]: 'only' };
    const names = Array.from({ length: size - 1 }, (_, index) => `team-${index}`);
    await inParallel(names, 16, (name) => site.client.resource(Namespace).create({ metadata: { name } }));
    await inParallel(['probes', ...names], 16, (namespace) => site.createApps(namespace, 1, labels));
    const converged = await site.statuses(size, () => true);
    const first = start(flags);
    await first.awaiting('every status', converged());
    // It releases its Leases, so that the wait for them is not on the clock.
    await first.stop('SIGTERM');

    const since = Date.now();
    const second = start(flags);
    await second.awaiting('an edit after the restart', site.timeEdits(1, 0));
    const shardRestart = (performance.now() - second.startedAt) / 1000;
    const lists = (await site.requests()).filter(
      ({ receivedAt, verb }) => receivedAt >= since && verb === 'list',
    );
    return { shardRestart, shardLists: lists.length };
  });
}

/** Every resource lists one ConfigMap, and shows it in its status. That ConfigMap changes. */
export function measureReaders(command: CommandLine, size: number, options: Options): Promise<Figures> {
  return withKit(command, options, async (site, start) => {
    const configMaps = site.client.resource(ConfigMap, 'apps');
    const everyStatusShows = async (value: string): Promise<() => Promise<void>> => {
      const follow = await site.watch(App);
      const done = new Set<string>();
      return () =>
        follow(({ metadata, status }) => status?.endpoint === value && done.add(metadata.uid).size === size);
    };
    await configMaps.create({ metadata: { name: 'shared', labels: shared }, data: { endpoint: 'old' } });
    await site.createApps('apps', size);
    const converged = await everyStatusShows('old');
    const running = start([], { BENCH_READERS: 'true' });
    await running.awaiting('every status', converged());
    await running.quiet();

    const changed = await everyStatusShows('new');
    const [startedAt, cpuBefore] = [performance.now(), running.cpuSeconds];
    const edit = configMaps.patch('shared', { merge: { data: { endpoint: 'new' } } });
    await running.awaiting('every status to follow', Promise.all([changed(), edit]));
    return {
      readers: (performance.now() - startedAt) / 1000,
      readersCpu: running.cpuSeconds - cpuBefore,
      readersMemory: running.peakMiB,
    };
  });
}
