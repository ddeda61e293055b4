// `npx tsx bench/shards.ts [RESOURCES] [NODE]`: what each of three shards uses, beside one instance that does it all.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { shardLabel } from '../src/controller/ring.js';
import { contenders } from './contenders.js';
import { App } from './kit/operators/operator.js';
import { Running } from './running.js';
import { Site } from './site.js';
import { inParallel } from './workload.js';

interface Use {
  readonly name: string;
  readonly idleCpu: number;
  readonly idleMiB: number;
  /** These two are above idle. */
  readonly cpu: number;
  readonly peakMiB: number;
}

const [given = '10000', node] = process.argv.slice(2);
const size = Number(given);
if (!Number.isInteger(size) || size < 3)
  throw new Error(`The number of resources is ${given}; use 3 or more`);
const command = await contenders.kit({ workers: 16, node });

/** Starts the processes on an empty cluster, then creates the resources. It plays the sharder, and deals them in turn. */
function measure(shards: readonly string[]): Promise<Use[]> {
  return Site.with(async (site) => {
    const env = await site.install(true);
    const replicas = (shards.length > 0 ? shards : ['one instance']).map((name) => {
      const flags = shards.length > 0 ? ['--shard-ring=bench', `--shard-name=${name}`] : ['--leader-elect'];
      const log = join(dirname(site.plane.kubeconfig), `${name}.log`);
      return { name, log, running: new Running([...command, ...flags], env, log, 3600) };
    });
    try {
      const started = shards.length > 0 ? 'Starting the shard' : 'Starting the controllers';
      for (const { log, running } of replicas) {
        while (!readFileSync(log, 'utf8').includes(started)) await running.awaiting('its Lease', sleep(200));
        await running.quiet();
      }
      const idle = replicas.map(({ name, running }) => ({
        name,
        running,
        idleCpu: running.cpuSeconds,
        idleMiB: running.peakMiB,
      }));
      const converged = (await site.statuses(size, () => true))();
      const apps = site.client.resource(App, 'apps');
      const created = inParallel([...Array(size).keys()], 16, (index) => {
        const [name, shard] = [`app-${index}`, shards[index % shards.length]];
        return apps.create({
          metadata: { name, labels: shard ? { [shardLabel('bench')]: shard } : undefined },
          spec: { image: 'example.com/app:0', message: `Hello from ${name}` },
        });
      });
      const done = Promise.all([created, converged]);
      await Promise.all(replicas.map(({ running }) => running.awaiting('every status', done)));
      return idle.map(({ running, ...use }) => ({
        ...use,
        cpu: running.cpuSeconds - use.idleCpu,
        peakMiB: running.peakMiB - use.idleMiB,
      }));
    } finally {
      await Promise.all(replicas.map(({ running }) => running.stop()));
    }
  });
}

function print(use: Use, whole: Use): void {
  const share = (field: 'cpu' | 'peakMiB'): string => `${Math.round((100 * use[field]) / whole[field])}%`;
  console.log(
    `${use.name}: idle ${use.idleCpu.toFixed(1)} s and ${use.idleMiB.toFixed(0)} MiB; above that ` +
      `${use.cpu.toFixed(1)} s (${share('cpu')}) and ${use.peakMiB.toFixed(0)} MiB (${share('peakMiB')})`,
  );
}

const [whole] = (await measure([])) as [Use];
print(whole, whole);
for (const use of await measure(['shard-a', 'shard-b', 'shard-c'])) print(use, whole);
