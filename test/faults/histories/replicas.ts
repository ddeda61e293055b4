import { setTimeout as sleep } from 'node:timers/promises';
import type { spawnOperator } from '../../support/operator.js';
import { shortLease } from '../site.js';

export type Mode = 'a leader and a standby' | 'two shards' | 'one process';
type Process = Awaited<ReturnType<typeof spawnOperator>>;

export const lease = { ...shortLease, renewMs: 1000, standbyMs: 500 };

/** The operator's processes. As the kubelet would, it starts each again when it ends. */
export class Replicas {
  /** Each time that the operator may have lost what it had in memory, or watch events. */
  readonly disruptions: { at: number; text: string }[] = [];
  readonly logs: any[][] = [];
  private readonly running = new Map<string, Process>();
  private readonly frozen = new Set<Process>();
  private leader = 'a';
  private supervised: Promise<void>[] = [];
  private stopped = false;

  constructor(
    readonly mode: Mode,
    private readonly spawn: (args: string[]) => Promise<Process>,
    /** Ends the hold of a process that is dead, to save the wait for its Lease to expire. */
    private readonly expire: (lease: string, holder: string) => Promise<unknown>,
  ) {}

  start() {
    this.supervised = (this.mode === 'one process' ? ['a'] : ['a', 'b']).map((name) => this.supervise(name));
  }

  async stop() {
    this.stopped = true;
    for (const each of this.running.values()) void each.kill();
    await Promise.all(this.supervised);
  }

  disrupted(text: string) {
    this.disruptions.push({ at: performance.now(), text });
  }

  /** Kills the shard of this name, or without one the leader. */
  async kill(shard?: string) {
    this.disrupted(`${shard ?? this.leader} is killed`);
    await this.running.get(shard ?? this.leader)?.kill();
  }

  /** Stops it for the time of `meanwhile`, whose argument resolves once its Lease has run out. */
  async freeze(shard: string | undefined, meanwhile: (expired: Promise<unknown>) => Promise<void>) {
    const name = shard ?? this.leader;
    const process = this.running.get(name);
    if (!process || this.frozen.has(process)) return meanwhile(Promise.resolve(false));
    this.frozen.add(process);
    process.child.kill('SIGSTOP');
    this.disrupted(`${name} is frozen`);
    const expired = sleep(lease.leaseSeconds * 1000 + 500, true);
    await Promise.all([meanwhile(expired), expired]).finally(() => process.child.kill('SIGCONT'));
    this.frozen.delete(process);
  }

  private async supervise(name: string) {
    const role = {
      'a leader and a standby': ['--leader-elect'],
      'two shards': ['--shard-ring=shops', `--shard-name=${name}`],
      'one process': [],
    }[this.mode];
    while (!this.stopped) {
      const process = await this.spawn(role);
      this.running.set(name, process);
      this.logs.push(process.logs);
      if (this.stopped) void process.kill();
      process.child.stderr.on('data', (text) => {
        if (/Starting the (controllers|shard)/.test(text)) this.disrupted(`${name} takes over`);
        if (/Starting the controllers/.test(text)) this.leader = name;
      });
      const code = await process.exited;
      if (code !== null) this.disrupted(`${name} exits: ${process.logs.at(-1)?.msg}`);
      for (const { lease, identity } of process.logs)
        if (identity) await this.expire(String(lease), String(identity));
    }
  }
}
