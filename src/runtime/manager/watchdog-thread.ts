import type * as Http from 'node:http';
import type * as Https from 'node:https';
import type { AddressInfo } from 'node:net';
import type * as Threads from 'node:worker_threads';
import type { DirectAccess } from '../../client/transport.js';
import type { Timing } from '../timing.js';

export interface ThreadData {
  readonly timing: Timing;
  /** Each holds one time, in nanoseconds of `process.hrtime`: when the main thread last ran. */
  readonly heartbeat: BigInt64Array;
  /** When the last renewal that succeeded was sent, by either thread. Zero unless we lead. */
  readonly renewal: BigInt64Array;
}

/** All that it takes to renew the Lease. */
export type LeaseAccess = DirectAccess & { readonly identity: string };

export type Probe = 'healthz' | 'readyz';

export type ToThread =
  | { readonly listen: { readonly host: string | undefined; readonly port: number } }
  | { readonly lease: LeaseAccess }
  | { readonly id: number; readonly problems: readonly string[] };

export type FromThread =
  | { readonly listening: AddressInfo }
  | { readonly listenError: string }
  | { readonly id: number; readonly probe: Probe };

/**
 * The watchdog's own thread. It is started from this function's text, so that it needs no second file in a
 * bundle. It can therefore use nothing from outside, and holds methods where one would expect inner functions,
 * which bundlers wrap in a helper of theirs.
 */
export function watchdogThread(load: (name: string) => unknown): void {
  const threads = load('node:worker_threads') as typeof Threads;
  const http = load('node:http') as typeof Http;
  const main = threads.parentPort as Threads.MessagePort;
  const { timing, heartbeat, renewal } = threads.workerData as ThreadData;
  // Well within the second that the kubelet waits by default.
  const answerMs = 300;
  const probes = new Map<number, Http.ServerResponse>();
  let lastId = 0;
  let lease: LeaseAccess | undefined;

  const self = {
    tell(message: FromThread): void {
      main.postMessage(message);
    },

    ageMs(time: BigInt64Array): number {
      return Number(process.hrtime.bigint() - Atomics.load(time, 0)) / 1e6;
    },

    reply(response: Http.ServerResponse | undefined, code: number, text: string): void {
      if (response && !response.headersSent)
        response.writeHead(code, { 'content-type': 'text/plain; charset=utf-8' }).end(text);
    },

    onProbe({ url = '', method }: Http.IncomingMessage, response: Http.ServerResponse): void {
      const probe = url.split('?')[0]?.slice(1);
      if (probe !== 'healthz' && probe !== 'readyz') return self.reply(response, 404, 'Not Found');
      if (method !== 'GET' && method !== 'HEAD') return self.reply(response, 405, 'Method Not Allowed');
      const id = ++lastId;
      probes.set(
        id,
        response.on('close', () => probes.delete(id)),
      );
      self.tell({ id, probe });
      // Readiness waits for the main thread, as a blocked one answers no webhook either.
      if (probe === 'readyz') return;
      setTimeout(() => {
        const blockedMs = self.ageMs(heartbeat);
        if (blockedMs < timing.unhealthyMs) self.reply(response, 200, 'ok');
        else
          self.reply(response, 503, `the main thread has been blocked for ${Math.ceil(blockedMs / 1000)} s`);
      }, answerMs);
    },

    listen(address: { host: string | undefined; port: number }): void {
      const server = http.createServer((request, response) => self.onProbe(request, response));
      Object.assign(server, { headersTimeout: 10_000, requestTimeout: 10_000, maxConnections: 256 });
      server.on('error', ({ message }) => self.tell({ listenError: message }));
      server.listen(address, () => self.tell({ listening: server.address() as AddressInfo }));
    },

    async send({ url, options }: LeaseAccess, method: string, body?: string): Promise<string> {
      const { request } = load('node:https') as typeof Https;
      const signal = AbortSignal.timeout(timing.leaseRequestMs);
      const response = await new Promise<Http.IncomingMessage>((resolve, reject) => {
        request(url, { ...options, method, signal, agent: false }, resolve)
          .on('error', reject)
          .end(body);
      });
      let text = '';
      for await (const chunk of response.setEncoding('utf8')) text += chunk as string;
      if (response.statusCode !== 200) throw new Error(`${method} gave ${response.statusCode}`);
      return text;
    },

    /** Renews only a Lease that is still ours, with its resourceVersion, so it can never acquire one. */
    async renewIfLate(): Promise<void> {
      const seen = Atomics.load(renewal, 0);
      const ageMs = self.ageMs(renewal);
      if (!lease || !seen || ageMs < timing.renewMs * 1.5 || ageMs >= timing.renewDeadlineMs) return;
      // A main thread that is stuck for good must not block a failover.
      if (self.ageMs(heartbeat) >= timing.unhealthyMs) return;
      const sentAt = process.hrtime.bigint();
      const stored = JSON.parse(await self.send(lease, 'GET')) as { spec?: Record<string, unknown> };
      if (stored.spec?.holderIdentity !== lease.identity)
        return void Atomics.compareExchange(renewal, 0, seen, 0n);
      stored.spec.renewTime = new Date().toISOString().replace('Z', '000Z');
      await self.send(lease, 'PUT', JSON.stringify(stored));
      Atomics.compareExchange(renewal, 0, seen, sentAt);
    },

    async keepLease(): Promise<never> {
      for (;;) {
        await new Promise((resolve) => setTimeout(resolve, timing.renewMs / 4));
        // It is tried again, and the main thread reports a Lease that cannot be reached.
        await self.renewIfLate().catch(() => undefined);
      }
    },
  };

  main.on('message', (message: ToThread) => {
    if ('listen' in message) self.listen(message.listen);
    else if ('lease' in message) {
      if (!lease) void self.keepLease();
      lease = message.lease;
    } else
      self.reply(
        probes.get(message.id),
        message.problems.length > 0 ? 503 : 200,
        message.problems.join('\n') || 'ok',
      );
  });
}
