import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Client } from '../../client/client.js';
import type { Log } from '../../controller/define.js';
import { messageOf } from '../../util/errors.js';
import type { Address } from './flags.js';
import type { Metrics } from './metrics.js';
import { metricsGuard } from './metrics-auth.js';

export interface Endpoint {
  readonly url: string;
  close(): void;
}

interface Reply {
  readonly code: number;
  readonly text: string;
  readonly type?: string;
}

type Routes = Readonly<Record<string, (request: http.IncomingMessage) => Reply | Promise<Reply>>>;

/** `/healthz` and `/readyz`. Each check gives the list of what is wrong. */
export function serveHealth(
  address: Address,
  checks: Record<'healthz' | 'readyz', () => string[]>,
  log: Log,
): Promise<Endpoint> {
  const reply = (problems: string[]): Reply => ({
    code: problems.length > 0 ? 503 : 200,
    text: problems.join('\n') || 'ok',
  });
  const routes = { '/healthz': () => reply(checks.healthz()), '/readyz': () => reply(checks.readyz()) };
  return serve('health probes', http.createServer(), address, routes, log);
}

/** `/metrics`. With `reviewer`, it is served over HTTPS to those whom that client's API server allows. */
export async function serveMetrics(
  address: Address,
  metrics: Metrics,
  reviewer: Client | undefined,
  log: Log,
): Promise<Endpoint> {
  const guard = reviewer && metricsGuard(reviewer);
  const server = guard ? https.createServer(await selfSigned()) : http.createServer();
  metrics.includeProcess();
  const scrape = async ({ headers }: http.IncomingMessage): Promise<Reply> => {
    const code = (await guard?.(headers.authorization)) ?? 200;
    if (code !== 200) return { code, text: http.STATUS_CODES[code] ?? '' };
    return { code, text: await metrics.text(), type: metrics.registry.contentType };
  };
  return serve('metrics', server, address, { '/metrics': scrape }, log);
}

async function selfSigned(): Promise<https.ServerOptions> {
  const { createAuthority, issueCertificate } = await import('../../util/certificate.js');
  // It lives only in this process, which may run for years.
  const lifetimeMs = 10 * 365 * 86_400_000;
  const authority = await createAuthority({ commonName: 'metrics-ca', lifetimeMs });
  return issueCertificate(authority, {
    commonName: 'metrics',
    hosts: ['localhost', '127.0.0.1'],
    lifetimeMs,
  });
}

async function serve(
  what: string,
  server: http.Server,
  { host, port }: Address,
  routes: Routes,
  log: Log,
): Promise<Endpoint> {
  async function answer(request: http.IncomingMessage): Promise<Reply> {
    const path = request.url?.split('?')[0] ?? '';
    const route = Object.hasOwn(routes, path) ? routes[path] : undefined;
    if (!route) return { code: 404, text: 'Not Found' };
    if (request.method !== 'GET' && request.method !== 'HEAD')
      return { code: 405, text: 'Method Not Allowed' };
    try {
      return await route(request);
    } catch (error) {
      log.warn({ path, error: messageOf(error) }, `Cannot serve ${what}`);
      return { code: 500, text: 'Internal Server Error' };
    }
  }

  Object.assign(server, { headersTimeout: 10_000, requestTimeout: 10_000, maxConnections: 256 });
  server.on('request', (request: http.IncomingMessage, response: http.ServerResponse) => {
    void answer(request).then(({ code, text, type = 'text/plain; charset=utf-8' }) =>
      response.writeHead(code, { 'content-type': type }).end(text),
    );
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new Error(`Cannot serve ${what}: ${messageOf(error)}. Choose another address, or 0 for none.`);
  });
  const bound = server.address() as AddressInfo;
  const name = bound.family === 'IPv6' ? `[${bound.address}]` : bound.address;
  const url = `${server instanceof https.Server ? 'https' : 'http'}://${name}:${bound.port}`;
  log.info({ url }, `Serving ${what}`);
  return {
    url,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
