import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as send } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import { parse } from 'yaml';
import { renderKubeconfig } from '../../src/control-plane/credentials.js';
import { createAuthority, issueCertificate } from '../../src/util/certificate.js';

/** A request that reached the proxy. */
export interface Seen {
  readonly method: string;
  readonly path: string;
  readonly query: URLSearchParams;
  readonly watch: boolean;
  readonly write: boolean;
  readonly token?: string;
  /** By `performance.now()`. */
  readonly at: number;
  /** Set once an answer has begun. */
  code?: number;
}

/** What a fault can do with a request. One that does none of these leaves it hanging. */
export interface Exchange {
  /** Passes it on, as if there were no fault. */
  forward(): void;
  /** Lets the API server act on it, and keeps the answer from the client. Gives the answer. */
  swallow(): Promise<{ code: number; text: string }>;
  /** Answers with a Status, as the API server would. */
  refuse(code: number, headers?: Record<string, string>): void;
  /** Answers with this text, by default as 200. */
  reply(text: string, code?: number): void;
  reset(): void;
}

export type Fault = (exchange: Exchange, seen: Seen) => unknown;

interface Rule {
  readonly when: (seen: Seen) => boolean;
  readonly fault: Fault;
  readonly times: number;
  /** How often it has struck. */
  hits: number;
}

const reasons: Record<number, string> = { 410: 'Expired', 429: 'TooManyRequests', 500: 'InternalError' };

function status(code: number) {
  const message = `the proxy made this ${code}`;
  return { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason: reasons[code], message };
}

/** The line with which the API server ends a watch that has failed. */
export function errorEvent(code: number) {
  return `${JSON.stringify({ type: 'ERROR', object: status(code) })}\n`;
}

export type FaultProxy = Awaited<ReturnType<typeof startFaultProxy>>;

/** An HTTPS proxy on loopback that passes requests to a real API server, until it is told to misbehave. */
export async function startFaultProxy(plane: { readonly url: string; readonly ca: string }) {
  const lifetimeMs = 30 * 24 * 60 * 60_000;
  const authority = await createAuthority({ commonName: 'fault-proxy', lifetimeMs });
  const identity = await issueCertificate(authority, {
    commonName: 'proxy',
    hosts: ['127.0.0.1'],
    lifetimeMs,
  });
  const folder = mkdtempSync(join(tmpdir(), 'opkit-proxy-'));
  const agent = new Agent({ secureContext: createSecureContext({ ca: plane.ca }), keepAlive: true });
  const requests: Seen[] = [];
  const rules = new Set<Rule>();
  const expiredTokens = new Set<string | undefined>();
  // By the client's port, which the TCP socket and the TLS socket on top of it share.
  const connections = new Map<number | undefined, { socket: Socket; silent: boolean }>();
  const watches = new Set<(lastLine?: string) => void>();
  const lags = new Set<(seen: Seen) => boolean>();
  /** Each passes on what a watch has held back. */
  const flushes = new Set<() => void>();
  let connected = true;
  let files = 0;

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const connection = connections.get(request.socket.remotePort);
    const body = await buffer(request);
    if (!connection || connection.silent) return;
    const { method = 'GET', url = '/' } = request;
    const { pathname: path, searchParams: query } = new URL(url, plane.url);
    const token = request.headers.authorization?.replace('Bearer ', '');
    const watch = query.get('watch') === 'true';
    const seen: Seen = { method, path, query, token, watch, write: method !== 'GET', at: performance.now() };
    requests.push(seen);

    const reset = () =>
      void (connection.silent || connection.socket.destroyed || connection.socket.resetAndDestroy());
    const begin = (code: number, headers: object) => response.writeHead((seen.code = code), { ...headers });
    const upstream = async (signal?: AbortSignal) => {
      // The real server turns the token down, in its own words.
      const headers = {
        ...request.headers,
        ...(expiredTokens.has(token) && { authorization: 'Bearer expired' }),
      };
      const [answer] = await once(
        send(plane.url + url, { method, headers, agent, signal })
          .on('error', reset)
          .end(body),
        'response',
      );
      return answer as IncomingMessage;
    };
    const relay = (answer: IncomingMessage) => {
      answer.on('error', () => response.writableEnded || reset());
      if (request.socket.destroyed || connection.silent) return void answer.destroy();
      begin(answer.statusCode!, answer.headers).flushHeaders();
      // A watch is passed on in whole lines, so that it can be ended between two events.
      let held = Buffer.alloc(0);
      const finish = (last: string | Buffer = '') => {
        watches.delete(finish);
        if (!connection.silent) response.end(last);
        answer.destroy();
      };
      if (watch && answer.statusCode === 200) watches.add(finish);
      const flush = () => {
        if (connection.silent || response.writableEnded) return;
        if (watch && [...lags].some((when) => when(seen))) return;
        const whole = watch ? held.lastIndexOf('\n') + 1 : held.length;
        response.write(held.subarray(0, whole));
        held = held.subarray(whole);
      };
      flushes.add(flush);
      response.on('close', () => (watches.delete(finish), flushes.delete(flush), answer.destroy()));
      answer.on('end', () => finish(held));
      answer.on('data', (chunk: Buffer) => {
        held = Buffer.concat([held, chunk]);
        flush();
      });
    };
    const exchange: Exchange = {
      reset,
      forward() {
        // As with no proxy between them, the server hears that its client has gone.
        const gone = new AbortController();
        response.on('close', () => response.headersSent || gone.abort());
        if (!request.socket.destroyed) upstream(gone.signal).then(relay, reset);
      },
      async swallow() {
        const answer = await upstream();
        return { code: answer.statusCode!, text: await text(answer) };
      },
      refuse: (code, headers) => void begin(code, { ...headers }).end(JSON.stringify(status(code))),
      reply: (text, code = 200) => void begin(code, {}).end(text),
    };

    const rule = [...rules].find(({ when, hits, times }) => hits < times && when(seen));
    if (!rule) return exchange.forward();
    rule.hits++;
    await rule.fault(exchange, seen);
  }

  const server = createServer({ ...identity, requestTimeout: 0 }, (request, response) => {
    handle(request, response).catch(() => request.socket.destroy());
  });
  server.keepAliveTimeout = 0;
  server.on('connection', (socket: Socket) => {
    if (!connected) return void socket.resetAndDestroy();
    const port = socket.remotePort;
    connections.set(port, { socket, silent: false });
    socket.on('close', () => connections.get(port)?.socket === socket && connections.delete(port));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const url = `https://127.0.0.1:${port}`;

  const reset = () => {
    for (const { socket } of connections.values()) if (!socket.destroyed) socket.resetAndDestroy();
  };

  return {
    url,
    ca: authority.cert,
    /** Every request so far, oldest first. */
    requests,
    /** How many watches the API server is feeding now. */
    openWatches: () => watches.size,
    /** A kubeconfig like this one, which must hold a token, that leads through the proxy. */
    kubeconfig(original: string) {
      const { users, contexts } = parse(readFileSync(original, 'utf8'));
      const file = join(folder, `kubeconfig-${files++}`);
      writeFileSync(
        file,
        renderKubeconfig(url, authority.cert, users[0].user.token, contexts[0].context.namespace),
      );
      return file;
    },
    /** Leads the environment from `inClusterEnv` through the proxy. */
    inCluster(env: Record<string, string>): Record<string, string> {
      writeFileSync(join(env.OPKIT_SERVICE_ACCOUNT_DIR!, 'ca.crt'), authority.cert);
      return { ...env, KUBERNETES_SERVICE_PORT: String(port) };
    },
    /** Hands the next `times` requests that match to `fault`. */
    inject(when: Rule['when'], fault: Fault, times = Infinity) {
      const rule = { when, fault, times, hits: 0, remove: () => void rules.delete(rule) };
      rules.add(rule);
      return rule;
    },
    /** Holds back the events of the watches that match, until the result is called. */
    lag(when: (seen: Seen) => boolean) {
      lags.add(when);
      return () => {
        lags.delete(when);
        for (const flush of flushes) flush();
      };
    },
    /** Sends a TCP reset on every connection. */
    reset,
    /** Every connection that is open now stays open, and never carries another byte. New ones work. */
    silence() {
      for (const connection of connections.values()) connection.silent = true;
    },
    /** Resets every connection, and each new one until `heal`. */
    disconnect() {
      connected = false;
      reset();
    },
    /** Ends every watch: cleanly, or after an error event with this code. */
    endWatches(code?: number) {
      for (const finish of [...watches]) finish(code ? errorEvent(code) : '');
    },
    /** From now on this token gets 401. */
    expireToken: (token: string) => void expiredTokens.add(token),
    /** Takes connections again, and drops every injected fault. */
    heal() {
      connected = true;
      rules.clear();
    },
    async close() {
      reset();
      agent.destroy();
      await once(server.close(), 'close');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
