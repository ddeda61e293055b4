import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Client } from '../../client/client.js';
import type { Log } from '../../controller/define.js';
import { keyOf } from '../../kube/kind.js';
import { messageOf } from '../../util/errors.js';
import { passesPath } from '../record/types.js';
import type { Address } from './flags.js';
import type { Metrics } from './metrics.js';
import { metricsGuard } from './metrics-auth.js';
import type { Watchdog } from './watchdog.js';

export interface Endpoint {
  readonly url: string;
  close(): void;
}

interface Reply {
  readonly code: number;
  readonly text: string;
  readonly type?: string;
}

/** `/healthz` and `/readyz`, from the watchdog's thread. Each check gives the list of what is wrong. */
export async function serveHealth(
  address: Address,
  checks: Record<'healthz' | 'readyz', () => string[]>,
  watchdog: Watchdog,
  log: Log,
): Promise<Endpoint> {
  const url = await announce('health probes', 'http', watchdog.serveProbes(address, checks), log);
  return { url, close: () => void watchdog.close() };
}

/** The recorded passes of one resource, each as JSON. `resource` is such as `deployments.apps`. */
export type PassesOf = (resource: string, key: string) => readonly string[];

/** `/metrics` and `/passes`. With `reviewer`, they are served over HTTPS to those whom that client's API server allows. */
export async function serveMetrics(
  address: Address,
  metrics: Metrics,
  passesOf: PassesOf,
  reviewer: Client | undefined,
  log: Log,
): Promise<Endpoint> {
  const guard = reviewer && metricsGuard(reviewer);
  const server = guard ? https.createServer(await selfSigned()) : http.createServer();
  metrics.includeProcess();

  function passes(query: URLSearchParams): Reply {
    const [resource, namespace, name] = ['resource', 'namespace', 'name'].map(
      (each) => query.get(each) ?? '',
    );
    if (!resource || !name)
      return { code: 400, text: `Ask for ${passesPath}?resource=PLURAL.GROUP&namespace=NAMESPACE&name=NAME` };
    const text = `{"passes":[${passesOf(resource, keyOf({ namespace, name })).join()}]}`;
    return { code: 200, text, type: 'application/json' };
  }

  async function answer({ url = '', method, headers }: http.IncomingMessage): Promise<Reply> {
    const bare = (code: number): Reply => ({ code, text: http.STATUS_CODES[code] ?? '' });
    const [path = ''] = url.split('?');
    if (path !== '/metrics' && path !== passesPath) return bare(404);
    if (method !== 'GET' && method !== 'HEAD') return bare(405);
    try {
      const code = (await guard?.(headers.authorization)) ?? 200;
      if (code !== 200) return bare(code);
      if (path === passesPath) return passes(new URLSearchParams(url.slice(path.length)));
      return { code, text: await metrics.text(), type: metrics.registry.contentType };
    } catch (error) {
      log.warn({ path, error: messageOf(error) }, 'Cannot serve metrics');
      return bare(500);
    }
  }

  Object.assign(server, { headersTimeout: 10_000, requestTimeout: 10_000, maxConnections: 256 });
  server.on('request', (request: http.IncomingMessage, response: http.ServerResponse) => {
    void answer(request).then(({ code, text, type = 'text/plain; charset=utf-8' }) =>
      response.writeHead(code, { 'content-type': type }).end(text),
    );
  });
  const bound = once(server.listen(address.port, address.host), 'listening').then(
    () => server.address() as AddressInfo,
  );
  return {
    url: await announce('metrics', guard ? 'https' : 'http', bound, log),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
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

/** Gives a server's address once it listens. */
async function announce(
  what: string,
  scheme: string,
  bound: Promise<AddressInfo>,
  log: Log,
): Promise<string> {
  const { family, address, port } = await bound.catch((error: unknown) => {
    throw new Error(`Cannot serve ${what}: ${messageOf(error)}. Choose another address, or 0 for none.`);
  });
  const url = `${scheme}://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
  log.info({ url }, `Serving ${what}`);
  return url;
}
