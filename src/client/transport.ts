import type { RequestOptions } from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { Dispatcher } from 'undici';
// undici's index also loads fetch, WebSocket, caches and mocks, which takes as long as starting Node.
import Pool from 'undici/lib/dispatcher/pool.js';
import ProxyAgent from 'undici/lib/dispatcher/proxy-agent.js';
import { messageOf } from '../util/errors.js';
import { parse, stringify } from '../util/exact-json.js';
import { unlessAborted, wait } from '../util/wait.js';
import { lineBody, wholeBody, type Body } from './body.js';
import type { ClusterConfig } from './config.js';
import { loadCredentials, type Credentials } from './credentials.js';
import { ConfigError, ConnectionError, failureOf, hasCause } from './errors.js';
import { Multiplexer } from './multiplexer.js';
import { proxyFor } from './proxy.js';
import { clientTiming, type ClientTiming } from './timing.js';

/** One call to the API server. */
export interface ApiRequest {
  /** @default 'GET' */
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Such as `/apis/apps/v1`, already escaped. */
  readonly path: string;
  /** Undefined values are left out, and a list repeats its name. */
  readonly query?: Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;
  /** A string is sent as it is, anything else as JSON. */
  readonly body?: unknown;
  /** @default 'application/json' */
  readonly contentType?: string;
  /** @default 'application/json' */
  readonly accept?: string;
  readonly signal?: AbortSignal;
  /** How long one attempt may take, its answer included. @default 30000 */
  readonly timeoutMs?: number;
  /** @internal A longer answer is abandoned with a TooLargeError. */
  readonly maxBytes?: number;
  /** @internal Lets the server compress a large answer. */
  readonly gzip?: boolean;
}

export interface ApiResponse {
  readonly code: number;
  readonly text: string;
  readonly warnings: readonly string[];
}

export interface TransportHooks {
  readonly userAgent?: string;
  readonly timing?: Partial<ClientTiming>;
  /** Called with each warning that the server sends, such as for a deprecated version. */
  readonly onWarning?: (message: string) => void;
  /** Called after every attempt; `code` is undefined when no answer came. */
  readonly onResponse?: (method: string, code: number | undefined) => void;
  /** Called at the last moment before each attempt is sent. It throws to forbid it. */
  readonly guard?: (request: ApiRequest) => void;
}

export interface DirectAccess {
  readonly url: string;
  readonly options: RequestOptions;
}

interface Stream {
  readonly onOpen?: () => void;
  readonly onLine?: (line: string) => void;
  /** Asks for a WebSocket, and hands the connection over. */
  readonly upgrade?: {
    readonly headers: Readonly<Record<string, string>>;
    readonly onUpgrade: NonNullable<Dispatcher.DispatchHandler['onRequestUpgrade']>;
  };
}

interface Session {
  readonly credentials: Credentials;
  readonly dispatcher: Dispatcher;
  readonly multiplexer?: Multiplexer;
}

type Attempt = ApiResponse & { readonly retryAfter: number };

const maxAttempts = 6;
const maxRetryAfterSeconds = 60;
// This many watches get a connection each, so that one broken connection ends only one. The rest share HTTP/2.
const maxDedicatedWatches = 32;
// Shorter than any request's timeout, so that a network fault leaves no dead connection in the pool.
const keepAlive = { keepAliveTimeout: 10_000, keepAliveMaxTimeout: 10_000 };

/** Authenticated HTTP to one API server, over kept-alive connections. */
export class Transport {
  readonly timing: ClientTiming;
  private session?: Session;
  private loading?: Promise<Session>;
  private staleAt = 0;
  private closed = false;
  private dedicatedWatches = 0;
  /** How to end each attempt that is under way. The tables that a Set discards would keep ended ones until a full GC. */
  private readonly active: ((error: Error) => void)[] = [];

  constructor(
    readonly config: ClusterConfig,
    private readonly hooks: TransportHooks = {},
  ) {
    this.timing = { ...clientTiming, ...hooks.timing };
  }

  async json<T>(request: ApiRequest): Promise<T> {
    const { text } = await this.send(request);
    try {
      return parse<T>(text);
    } catch {
      // The parser's message quotes the text, which may be a Secret's.
      const where = `${request.method ?? 'GET'} ${this.config.server.origin}${request.path}`;
      throw new ConnectionError(`${where}: the answer is not JSON; is this an API server?`);
    }
  }

  /**
   * Sends a request, and retries it where that is safe. With `stream`, a good answer goes there line
   * by line as it comes, and is not kept.
   */
  async send(request: ApiRequest, stream?: Stream): Promise<ApiResponse> {
    const { method = 'GET', signal } = request;
    let renewed = false;
    for (let attempt = 1; ; attempt++) {
      this.checkOpen(signal);
      const session =
        this.session && Date.now() < this.staleAt ? this.session : await unlessAborted(this.renew(), signal);
      let response: Attempt;
      try {
        response = await this.attempt(session, request, stream);
      } catch (error) {
        // The server may close an idle connection just as it is reused. Only a read is safe to repeat.
        if (error instanceof ConnectionError && error.cause && method === 'GET' && !stream && attempt === 1)
          continue;
        throw error;
      }
      for (const warning of response.warnings) this.hooks.onWarning?.(warning);
      if (response.code < 300) return response;
      const failure = failureOf(`${method} ${request.path}`, response.code, response.text);
      if (response.code === 401 && !renewed) {
        renewed = true;
        if (session === this.session) this.staleAt = 0;
      } else if (
        response.retryAfter >= 0 &&
        (response.code === 429 || response.code >= 500) &&
        attempt < maxAttempts &&
        // This 429 is not throttling: a PodDisruptionBudget may refuse evictions for hours.
        !hasCause(failure, 'DisruptionBudget')
      ) {
        await wait(Math.min(response.retryAfter, maxRetryAfterSeconds) * 1000 + Math.random() * 250, signal);
      } else throw failure;
    }
  }

  /** What another thread needs to reach `path` as we do now. Undefined through a proxy, or without TLS. */
  directAccess(path: string): DirectAccess | undefined {
    if (!this.session?.multiplexer) return undefined;
    const { server, cluster } = this.config;
    const { tls, headers } = this.session.credentials;
    return {
      url: server.origin + server.pathname.replace(/\/$/, '') + path,
      options: {
        ...tls,
        allowPartialTrustChain: true,
        servername: cluster['tls-server-name'],
        rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
        headers: {
          ...headers,
          'user-agent': this.hooks.userAgent ?? 'opkit',
          'content-type': 'application/json',
        },
      },
    };
  }

  /** Drops every connection, so that the next request cannot be sent down a dead one. */
  reconnect(): void {
    if (!this.session || this.closed) return;
    const { credentials, dispatcher, multiplexer } = this.session;
    this.session = this.open(credentials);
    multiplexer?.destroy();
    void dispatcher.destroy();
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const fail of [...this.active]) fail(new Error('The client is closed'));
    this.session?.multiplexer?.destroy();
    await this.session?.dispatcher.destroy();
  }

  private checkOpen(signal?: AbortSignal): void {
    signal?.throwIfAborted();
    if (this.closed) throw new Error('The client is closed');
  }

  private renew(): Promise<Session> {
    this.loading ??= loadCredentials(this.config)
      .then((credentials) => {
        const previous = this.session;
        const same = previous && JSON.stringify(previous.credentials.tls) === JSON.stringify(credentials.tls);
        this.session = same ? { ...previous, credentials } : this.open(credentials);
        this.staleAt = credentials.staleAt;
        // Requests under way finish on the connections they have.
        if (previous && !same) previous.dispatcher.close().catch(() => undefined);
        return this.session;
      })
      .finally(() => (this.loading = undefined));
    return this.loading;
  }

  private open(credentials: Credentials): Session {
    const { cluster, server, name } = this.config;
    let secureContext: SecureContext;
    try {
      // Made once, or each connection would parse the certificates again.
      // Like Go, it trusts every certificate in the bundle, also an intermediate one.
      secureContext = createSecureContext({ ...credentials.tls, allowPartialTrustChain: true });
    } catch (error) {
      throw new ConfigError(
        `Context "${name}": its client certificate or key is unusable (${messageOf(error)})`,
      );
    }
    const tls = {
      secureContext,
      servername: cluster['tls-server-name'],
      rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
    };
    // Each attempt has its own deadline, so undici's are off.
    const options = { ...keepAlive, headersTimeout: 0, bodyTimeout: 0 };
    const proxy = proxyFor(server, cluster['proxy-url'], process.env);
    if (proxy)
      return { credentials, dispatcher: new ProxyAgent({ ...options, uri: proxy, requestTls: tls }) };
    const dispatcher = new Pool(server.origin, { ...options, connect: tls });
    const multiplexer = server.protocol === 'https:' ? new Multiplexer(server, tls, dispatcher) : undefined;
    return { credentials, dispatcher, multiplexer };
  }

  private attempt(session: Session, request: ApiRequest, stream?: Stream): Promise<Attempt> {
    const { method = 'GET', body, signal, timeoutMs = this.timing.requestMs } = request;
    const { server } = this.config;
    const { guard, onResponse, userAgent = 'opkit' } = this.hooks;
    this.checkOpen(signal);
    const payload = body === undefined || typeof body === 'string' ? body : stringify(body);
    const path = server.pathname.replace(/\/$/, '') + request.path + queryString(request.query);

    const { onLine, upgrade } = stream ?? {};
    const multiplexer =
      onLine && this.dedicatedWatches >= maxDedicatedWatches ? session.multiplexer : undefined;
    const dedicated = Number(!!onLine && !multiplexer);
    this.dedicatedWatches += dedicated;

    return new Promise((resolve, reject) => {
      let control: Dispatcher.DispatchController | undefined;
      let ended = false;
      let code = 0;
      let answer: Body | undefined;
      let onSilence: (() => void) | undefined;
      let headers: Record<string, string | string[] | undefined> = {};

      const end = (tried: boolean): void => {
        ended = true;
        this.dedicatedWatches -= dedicated;
        this.active.splice(this.active.indexOf(fail), 1);
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
        if (tried) onResponse?.(method, code || undefined);
      };
      const fail = (error: Error): void => {
        if (ended) return;
        end(control !== undefined || error instanceof ConnectionError);
        reject(error);
        control?.abort(new Error('abandoned'));
      };
      const broken = (why: string, cause?: Error): void =>
        fail(new ConnectionError(`${method} ${server.origin}${request.path}: ${why}`, cause && { cause }));
      const onAbort = (): void => fail(signal?.reason as Error);
      const timer = setTimeout(() => {
        broken(`no whole answer in ${timeoutMs / 1000} s`);
        onSilence?.();
      }, timeoutMs);
      signal?.addEventListener('abort', onAbort);
      this.active.push(fail);

      const options: Dispatcher.DispatchOptions = {
        origin: server.origin,
        method: upgrade ? 'GET' : method,
        upgrade: upgrade && 'websocket',
        path,
        headers: {
          ...session.credentials.headers,
          ...upgrade?.headers,
          ...(request.gzip && { 'accept-encoding': 'gzip' }),
          'user-agent': userAgent,
          accept: request.accept ?? 'application/json',
          ...(body !== undefined && { 'content-type': request.contentType ?? 'application/json' }),
        },
        body: payload,
        // By default undici closes the connection after a DELETE with a body, which costs a TLS handshake for each.
        reset: !!upgrade,
      };
      const handler: Dispatcher.DispatchHandler = {
        // Runs once a connection stands, which may be long after the call.
        onRequestStart(controller) {
          try {
            guard?.(request);
          } catch (error) {
            fail(error as Error);
          }
          if (ended) controller.abort(new Error('abandoned'));
          else control = controller;
        },
        onRequestUpgrade(controller, status, received, socket) {
          if (ended) return void socket.destroy();
          code = status;
          end(true);
          upgrade?.onUpgrade(controller, status, received, socket);
          resolve({ code, text: '', warnings: warningsOf(received.warning), retryAfter: -1 });
        },
        onResponseStart(_controller, status, received) {
          code = status;
          headers = received;
          answer =
            onLine && code < 300
              ? lineBody((line) => ended || onLine(line))
              : wholeBody(received['content-encoding'] === 'gzip', request.maxBytes);
          if (code < 300) stream?.onOpen?.();
        },
        onResponseData(_controller, chunk) {
          try {
            answer?.write(chunk);
          } catch (error) {
            fail(error as Error);
          }
        },
        onResponseEnd() {
          if (ended) return;
          if (!answer) return broken('the connection was closed');
          let text: string;
          try {
            text = answer.end();
          } catch (error) {
            return fail(error as Error);
          }
          end(true);
          const seconds = String(headers['retry-after']);
          const retryAfter = /^\d+$/.test(seconds) ? Number(seconds) : code === 429 ? 1 : -1;
          resolve({ code, text, warnings: warningsOf(headers.warning), retryAfter });
        },
        onResponseError(_controller, error) {
          broken(messageOf(error) || String((error as NodeJS.ErrnoException).code), error);
        },
      };
      if (multiplexer) onSilence = multiplexer.dispatch(options, handler);
      else session.dispatcher.dispatch(options, handler);
    });
  }
}

function queryString(query: ApiRequest['query'] = {}): string {
  let text = '';
  for (const [key, value] of Object.entries(query)) {
    if (value === undefined || value === null) continue;
    for (const each of typeof value === 'object' ? value : [value])
      text += `${text ? '&' : '?'}${key}=${encodeURIComponent(each)}`;
  }
  return text;
}

function warningsOf(header: string | string[] | undefined): string[] {
  if (!header) return [];
  const text = Buffer.from(String(header), 'latin1').toString();
  return [...text.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, quoted = '']) =>
    quoted.replace(/\\(.)/g, '$1'),
  );
}
