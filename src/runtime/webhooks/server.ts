import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { Socket } from 'node:net';
import type { Log } from '../../controller/define.js';
import { drainPath } from '../../controller/webhook-plan.js';
import type { KeyPair } from '../../util/certificate.js';
import { explain, messageOf } from '../../util/errors.js';
import { parse, stringify } from '../../util/exact-json.js';
import { measureJson } from '../../util/json-size.js';

/** Ends a request with an HTTP error, which the API server treats by the webhook's failure policy. */
export class HttpError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** What answers on one path. */
export interface Endpoint {
  readonly maxBytes: number;
  answer(review: unknown, signal: AbortSignal): object | Promise<object>;
}

export interface ServerProps {
  readonly address: { readonly host: string | undefined; readonly port: number };
  readonly endpoints: ReadonlyMap<string, Endpoint>;
  readonly log: Log;
  readonly observe: (webhookPath: string, code: number, seconds: number) => void;
  /** How long the preStop hook is kept waiting. */
  readonly drainMs: number;
}

export interface WebhookServer {
  /** New connections get this certificate; open ones go on. Throws if it cannot be used. */
  use(pair: KeyPair): void;
  /** Finishes the requests under way, then stops. */
  close(): Promise<void>;
}

export const mebibyte = 2 ** 20;
// For all requests together, so that many large ones cannot exhaust the Pod's memory.
const maxBufferedBytes = 96 * mebibyte;
// Parsed, a value takes up to 100 bytes, however short its text, and admission makes several copies.
const maxValues = 1_500_000;
const bytesPerValue = 24;
const maxValuesUnderWay = 500_000;
const maxDepth = 1000;
const busy = 'Too many large requests are under way; try again';
const closeTimeoutMs = 10_000;

/** Listens for reviews. Until it is given a certificate, every handshake fails. */
export async function startServer(props: ServerProps): Promise<WebhookServer> {
  const { address, endpoints, log } = props;
  const sockets = new Set<Socket>();
  const underWay = new Set<Promise<unknown>>();
  let buffered = 0;
  let parsedValues = 0;
  let leaving = 0;

  function send(response: ServerResponse, code: number, body: string): void {
    response.writeHead(code, {
      'content-type': code === 200 ? 'application/json' : 'text/plain; charset=utf-8',
      // An open connection would keep bringing requests to a Pod that has left the Service.
      ...(leaving > 0 && { connection: 'close' }),
    });
    response.end(body);
  }

  function read(request: IncomingMessage, response: ServerResponse, maxBytes: number): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const tooLarge = (): void => reject(new HttpError(413, `The body is over ${maxBytes / mebibyte} MiB`));
      if (Number(request.headers['content-length']) > maxBytes) return tooLarge();
      const chunks: Buffer[] = [];
      let size = 0;
      const collect = (chunk: Buffer): void => {
        size += chunk.length;
        buffered += chunk.length;
        chunks.push(chunk);
        if (size <= maxBytes && buffered <= maxBufferedBytes) return;
        request.off('data', collect);
        chunks.length = 0;
        if (size > maxBytes) tooLarge();
        else reject(new HttpError(503, busy));
      };
      request.on('data', collect);
      request.once('end', () => resolve(Buffer.concat(chunks.splice(0))));
      response.once('close', () => {
        request.off('data', collect);
        buffered -= size;
        reject(new HttpError(400, 'The body was cut short'));
      });
    });
  }

  async function answer(
    request: IncomingMessage,
    response: ServerResponse,
    endpoint: Endpoint,
  ): Promise<object> {
    if (request.method !== 'POST') throw new HttpError(405, 'Use POST');
    if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? ''))
      throw new HttpError(415, 'Use the content type application/json');
    const gone = new AbortController();
    response.once('close', () => response.writableEnded || gone.abort(new Error('The caller has gone')));
    const text = new TextDecoder().decode(await read(request, response, endpoint.maxBytes));
    const limits = {
      depth: maxDepth,
      values: Math.min(Math.floor(endpoint.maxBytes / bytesPerValue), maxValues),
    };
    const { values, excess } = measureJson(text, limits);
    if (excess) throw new HttpError(400, `The body ${excess}`);
    if (parsedValues > maxValuesUnderWay) throw new HttpError(503, busy);
    parsedValues += values;
    try {
      return await endpoint.answer(parseBody(text), gone.signal);
    } finally {
      parsedValues -= values;
    }
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ''] = (request.url ?? '').split('?');
    if (path === drainPath) {
      leaving++;
      const timer = setTimeout(() => send(response, 200, '{}'), props.drainMs);
      response.once('close', () => {
        leaving--;
        clearTimeout(timer);
      });
      return;
    }
    const endpoint = endpoints.get(path);
    if (!endpoint) return send(response, 404, 'This operator has no such webhook');
    const start = performance.now();
    try {
      send(response, 200, stringify(await answer(request, response, endpoint)));
    } catch (error) {
      const code = error instanceof HttpError ? error.code : 500;
      log[code >= 500 ? 'error' : 'debug']({ webhook: path, code }, explain(error));
      send(response, code, messageOf(error));
    }
    props.observe(path, response.statusCode, (performance.now() - start) / 1000);
  }

  const server = createServer(
    {
      handshakeTimeout: 10_000,
      headersTimeout: 10_000,
      requestTimeout: 30_000,
      connectionsCheckingInterval: 2_000,
      // Longer than the API server's 90 seconds, so it never sends on a connection that is just being closed.
      keepAliveTimeout: 120_000,
    },
    (request, response) => {
      const done = new Promise((resolve) => response.once('close', resolve));
      underWay.add(done);
      void done.then(() => underWay.delete(done));
      void handle(request, response);
    },
  );
  server.maxConnections = 4096;
  server.on('connection', (socket: Socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  });
  await once(server.listen(address.port, address.host), 'listening').catch((cause: unknown) => {
    const where = `${address.host ?? ''}:${address.port}`;
    throw new Error(`Cannot serve webhooks on ${where}: ${messageOf(cause)}; change --webhook-bind-address`, {
      cause,
    });
  });
  server.on('error', (error) => log.error(`The webhook server failed to accept: ${error.message}`));

  return {
    use: (pair) => server.setSecureContext({ ...pair, minVersion: 'TLSv1.2' }),
    async close() {
      leaving++;
      const closed = new Promise((resolve) => server.close(resolve));
      const cut = (): void => sockets.forEach((socket) => socket.destroy());
      const timer = setTimeout(cut, closeTimeoutMs);
      while (underWay.size > 0) await Promise.all(underWay);
      clearTimeout(timer);
      cut();
      await closed;
    },
  };
}

function parseBody(text: string): unknown {
  try {
    return parse(text);
  } catch {
    // The parser's own message quotes the text, which may hold a secret.
    throw new HttpError(400, 'The body is not JSON');
  }
}
