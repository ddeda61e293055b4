// The servers around the loop. Status has a port of its own, because the webhook's faces the internet.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Logger } from 'pino';
import { Counter, Gauge, Registry } from 'prom-client';
import { messageOf } from '../util/errors.js';
import { readSecret } from './remote.js';
import type { Syncer, SyncStatus } from './syncer.js';
import { receive, type Answer } from './webhook.js';

export interface Address {
  readonly host?: string;
  readonly port: number;
}

export interface ServiceOptions {
  readonly interval: number;
  readonly webhookSecretFile?: string;
  readonly webhookBindAddress: Address;
  readonly statusBindAddress: Address;
}

type Routes = Readonly<Record<string, (request: IncomingMessage) => Answer | Promise<Answer>>>;

const refusalLogMs = 1000;
const maxConnections = 1024;

/** Serves and syncs until `stop` aborts. */
export async function serve(
  syncer: Syncer,
  options: ServiceOptions,
  log: Logger,
  stop: AbortSignal,
): Promise<void> {
  const { webhookSecretFile } = options;
  const deliveries = new Counter({
    name: 'opkit_sync_webhook_requests_total',
    help: 'Webhook deliveries, by the status code answered.',
    labelNames: ['code'],
    registers: [],
  });
  let [refused, loggedAt] = [0, -Infinity];
  // Anyone can send these, so a flood of them must not flood the log.
  function logRefusal({ socket }: IncomingMessage, cause: string): void {
    refused++;
    if (performance.now() - loggedAt < refusalLogMs) return;
    log.warn({ from: socket.remoteAddress, refused }, `Refused a delivery: ${cause}`);
    [refused, loggedAt] = [0, performance.now()];
  }
  const servers: Server[] = [];
  async function listen(address: Address, routes: Routes): Promise<AddressInfo> {
    const server = createServer({ headersTimeout: 10_000, requestTimeout: 30_000 }, (request, response) => {
      void answer(request, routes, log).then(({ code, text, type = 'text/plain' }) =>
        response.writeHead(code, { 'content-type': type, connection: 'close' }).end(`${text.trimEnd()}\n`),
      );
    });
    server.maxConnections = maxConnections;
    servers.push(server);
    await once(server.listen(address), 'listening');
    return server.address() as AddressInfo;
  }

  try {
    let webhook: AddressInfo | undefined;
    if (webhookSecretFile) {
      await readSecret(webhookSecretFile);
      webhook = await listen(options.webhookBindAddress, {
        async '/webhook'(request) {
          const result = await receive(request, webhookSecretFile, () => syncer.notify());
          deliveries.inc({ code: result.code });
          if (result.code === 401) logRefusal(request, result.text);
          return result;
        },
      });
    }
    const status = await listen(options.statusBindAddress, {
      '/healthz': () => ({ code: 200, text: 'ok' }),
      '/status': () => ({
        code: 200,
        type: 'application/json',
        text: JSON.stringify(syncer.status, null, 2),
      }),
      async '/metrics'() {
        const registry = metricsOf(syncer.status);
        registry.registerMetric(deliveries);
        return { code: 200, type: registry.contentType, text: await registry.metrics() };
      },
    });
    log.info(
      {
        webhookHost: webhook?.address,
        webhookPort: webhook?.port,
        statusHost: status.address,
        statusPort: status.port,
      },
      webhookSecretFile ? 'Listening' : 'Only polling: there is no webhook secret',
    );
    await syncer.loop(options.interval, stop);
  } finally {
    for (const server of servers) server.close().closeAllConnections();
  }
}

async function answer(request: IncomingMessage, routes: Routes, log: Logger): Promise<Answer> {
  const [path = ''] = (request.url ?? '').split('?');
  const route = Object.hasOwn(routes, path) ? routes[path] : undefined;
  try {
    return (await route?.(request)) ?? { code: 404, text: `Use ${Object.keys(routes).join(', ')}` };
  } catch (error) {
    if (!request.destroyed) log.error({ path }, messageOf(error));
    return { code: 500, text: 'The request failed' };
  }
}

function metricsOf({ lastApplied, lastError, lastSuccessAt, runs }: SyncStatus): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string, value: number, commit?: string | null): void => {
    const metric = new Gauge({
      name: `opkit_sync_${name}`,
      help,
      labelNames: ['commit'],
      registers: [registry],
    });
    metric.set(commit ? { commit } : {}, value);
  };
  gauge(
    'applied_info',
    '1, with the last commit applied; 0 before the first.',
    lastApplied ? 1 : 0,
    lastApplied?.commit,
  );
  gauge('failing', '1, with the commit tried, if the last run failed.', lastError ? 1 : 0, lastError?.commit);
  gauge(
    'last_success_timestamp_seconds',
    'When a run last succeeded.',
    lastSuccessAt ? Date.parse(lastSuccessAt) / 1000 : 0,
  );
  const counter = new Counter({
    name: 'opkit_sync_runs_total',
    help: 'Runs, by result.',
    labelNames: ['result'],
    registers: [registry],
  });
  for (const [result, count] of Object.entries(runs)) counter.inc({ result }, count);
  return registry;
}
