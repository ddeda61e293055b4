import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandLine } from './contenders.js';

const ticksPerSecond = 100;

/** A contender's process. Its processor time and memory are the kernel's figures, so this needs Linux. */
export class Running {
  readonly startedAt = performance.now();
  private readonly child: ChildProcess;
  private readonly ended: Promise<string>;
  private readonly kill = (): boolean => this.child.kill('SIGKILL');

  constructor(
    [program, ...args]: CommandLine,
    env: Readonly<Record<string, string>>,
    private readonly logFile: string,
    private readonly timeoutSeconds: number,
    private readonly quietMs = 1500,
  ) {
    // A file, so that nobody waits for the harness to read its log.
    const log = openSync(logFile, 'a');
    this.child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ['ignore', log, log] });
    closeSync(log);
    this.ended = new Promise((resolve) => {
      this.child.on('error', ({ message }) => resolve(message));
      this.child.on('exit', (code, signal) => resolve(signal ?? `exit code ${code}`));
    });
    process.on('exit', this.kill);
  }

  get cpuSeconds(): number {
    const stat = readFileSync(`/proc/${this.child.pid}/stat`, 'utf8');
    const [user, system] = stat
      .slice(stat.lastIndexOf(')') + 2)
      .split(' ')
      .slice(11);
    return (Number(user) + Number(system)) / ticksPerSecond;
  }

  /** The most that it has had resident. */
  get peakMiB(): number {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${this.child.pid}/status`, 'utf8'))?.[1]) / 1024;
  }

  /** The result of `work`, unless the process ends or the time runs out first. */
  async awaiting<T>(what: string, work: Promise<T>): Promise<T> {
    const finished = new AbortController();
    const fail = (problem: string): never => {
      const tail = readFileSync(this.logFile, 'utf8').trimEnd().split('\n').slice(-8).join('\n');
      throw new Error(`${problem} while waiting for ${what}${tail && `. Its log ends:\n${tail}`}`);
    };
    try {
      return await Promise.race([
        work,
        this.ended.then((how) => fail(`it ended with ${how}`)),
        sleep(this.timeoutSeconds * 1000, null, finished).then(() => fail(`${this.timeoutSeconds} s passed`)),
      ]);
    } finally {
      finished.abort();
    }
  }

  /** Waits until it has all but stopped using the processor: the one sign of an empty queue that all of them give. */
  quiet(): Promise<void> {
    const watch = async (): Promise<void> => {
      for (let before = -1; this.cpuSeconds - before > 0.025; await sleep(this.quietMs))
        before = this.cpuSeconds;
    };
    return this.awaiting('it to fall quiet', watch());
  }

  /** With SIGTERM it may finish its passes and release its lease. */
  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    this.child.kill(signal);
    await this.ended;
    process.off('exit', this.kill);
  }
}
