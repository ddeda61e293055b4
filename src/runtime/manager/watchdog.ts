import type { AddressInfo } from 'node:net';
import { Worker } from 'node:worker_threads';
import type { Address } from './flags.js';
import type { Timing } from '../timing.js';
import {
  watchdogThread,
  type FromThread,
  type LeaseAccess,
  type Probe,
  type ThreadData,
  type ToThread,
} from './watchdog-thread.js';

/**
 * A small second thread, for what must go on while a pass blocks the main one: it answers the probes, and renews
 * the Lease when the main thread is late.
 */
export class Watchdog {
  private readonly heartbeat = new BigInt64Array(new SharedArrayBuffer(8));
  private readonly renewal = new BigInt64Array(new SharedArrayBuffer(8));
  private worker?: Worker;
  private timer?: NodeJS.Timeout;

  /** The thread starts at first use. */
  constructor(
    private readonly timing: Timing,
    private readonly onError: (error: Error) => void,
  ) {}

  /** When the latest renewal was sent, by either thread, on the clock of `performance.now`. */
  get renewedAt(): number {
    const at = Atomics.load(this.renewal, 0);
    return at ? performance.now() - Number(process.hrtime.bigint() - at) / 1e6 : -Infinity;
  }

  /** -Infinity gives up leadership, and stops the thread's renewals. */
  set renewedAt(time: number) {
    const ageNs = (performance.now() - time) * 1e6;
    Atomics.store(
      this.renewal,
      0,
      ageNs < Infinity ? process.hrtime.bigint() - BigInt(Math.ceil(ageNs)) : 0n,
    );
  }

  /** Call it after each renewal, as credentials change. */
  guardLease(lease: LeaseAccess): void {
    this.tell({ lease });
  }

  /** Serves `/healthz` and `/readyz`. Each check gives the list of what is wrong. */
  serveProbes(address: Address, checks: Record<Probe, () => string[]>): Promise<AddressInfo> {
    return new Promise((resolve, reject) => {
      this.tell({ listen: address })
        .on('error', reject)
        .on('message', (message: FromThread) => {
          if ('listening' in message) resolve(message.listening);
          else if ('listenError' in message) reject(new Error(message.listenError));
          else
            this.worker?.postMessage({
              id: message.id,
              problems: checks[message.probe](),
            } satisfies ToThread);
        });
    });
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await this.worker?.terminate();
  }

  private tell(message: ToThread): Worker {
    this.worker ??= this.start();
    this.worker.postMessage(message);
    return this.worker;
  }

  private start(): Worker {
    const { timing, heartbeat, renewal } = this;
    const beat = (): unknown => Atomics.store(heartbeat, 0, process.hrtime.bigint());
    beat();
    this.timer = setInterval(beat, Math.min(1000, timing.unhealthyMs / 10));
    return new Worker(`(${watchdogThread.toString()})(require)`, {
      eval: true,
      workerData: { timing, heartbeat, renewal } satisfies ThreadData,
      // It has no use for a loader or a tracer that the process was started with.
      execArgv: [],
      env: {},
      resourceLimits: { maxYoungGenerationSizeMb: 1 },
    }).on('error', this.onError);
  }
}
