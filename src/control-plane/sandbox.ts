import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../util/errors.js';

// Each line of input lists the processes alive at that moment. Input ends when the parent does, however it
// dies, so this covers SIGKILL and crashes, which no handler in the parent could.
const reaperScript = `
trap '' INT TERM HUP
while read -r line; do pids=$line; done
[ -z "$pids" ] || kill -9 $pids
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`;

const startTimeoutMs = 240_000;

export interface Daemon {
  /** Repeats `probe` until it resolves. Rejects with the end of the log if the process ends first. */
  waitFor<T>(probe: () => Promise<T>): Promise<T>;
  kill(): Promise<void>;
}

/** A private folder, and processes that run in it. Neither outlives this process. */
export class Sandbox {
  readonly dir = mkdtempSync(join(tmpdir(), 'opkit-plane-'));
  private readonly running = new Map<ChildProcess, Daemon>();
  private readonly reaper = spawn('/bin/sh', ['-c', reaperScript, 'opkit-reaper', this.dir], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  private readonly reaped = once(this.reaper, 'exit');
  private closed = false;

  /** Writes a file that only this user can read, and gives its path. */
  write(name: string, content: string | object): string {
    const path = join(this.dir, name);
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o600 });
    return path;
  }

  start(program: string, args: readonly string[]): Daemon {
    if (this.closed) throw new Error('The control plane has been stopped; start a new one');
    const name = basename(program);
    const logPath = join(this.dir, `${name}.log`);
    const log = openSync(logPath, 'w');
    // No variables but Go's tuning, because etcd reads ETCD_* and all of them read proxy settings.
    // Detached, so that Ctrl-C reaches only the parent, which can then stop its clients first.
    const child = spawn(program, args, {
      cwd: this.dir,
      env: { GOGC: process.env.GOGC, GOMAXPROCS: process.env.GOMAXPROCS },
      detached: true,
      stdio: ['ignore', log, log],
    });
    closeSync(log);

    let ending: string | undefined;
    const ended = once(child, 'exit')
      .then(([code, signal]) => `ended with ${String(signal ?? `exit code ${String(code)}`)}`)
      .catch((error) => `could not be run (${messageOf(error)})`)
      .then((how) => {
        ending = how;
        this.running.delete(child);
        this.tellReaper();
      });
    const failure = (what: string): Error => {
      const tail = readFileSync(logPath, 'utf8').trimEnd().split('\n').slice(-15).join('\n');
      return new Error(`${program} ${what}${tail && `. Its log ends:\n${tail}`}`);
    };

    const daemon: Daemon = {
      async waitFor(probe) {
        const deadline = Date.now() + startTimeoutMs;
        for (;;) {
          try {
            return await probe();
          } catch (error) {
            if (ending) throw failure(ending);
            if (Date.now() > deadline) throw failure(`did not become ready (${messageOf(error)})`);
          }
          await sleep(150);
        }
      },
      async kill() {
        // The data is thrown away, and a graceful stop waits up to a minute for open watches.
        child.kill('SIGKILL');
        await ended;
      },
    };
    this.running.set(child, daemon);
    this.tellReaper();
    return daemon;
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.running.values()].map((daemon) => daemon.kill()));
    this.reaper.stdin.end();
    await this.reaped;
  }

  private tellReaper(): void {
    this.reaper.stdin.write(`${[...this.running.keys()].map((child) => child.pid).join(' ')}\n`);
  }
}
