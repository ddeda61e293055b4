import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '../../client/client.js';
import type { Log } from '../../controller/define.js';
import type { Operator } from '../../controller/operator.js';
import type { Resource } from '../../controller/status.js';
import { conversionPath, managerUser, planWebhooks } from '../../controller/webhook-plan.js';
import type { KeyPair } from '../../util/certificate.js';
import { messageOf } from '../../util/errors.js';
import { admissionEndpoint } from './admission.js';
import { authorizeEndpoint } from './authorize.js';
import { conversionEndpoint } from './conversion.js';
import { OwnGuards } from './own-guards.js';
import { serverSource } from './readers.js';
import { checkPair, expiryOf } from './rotation.js';
import { SecretSource } from './secret-source.js';
import { startServer, type ServerProps } from './server.js';

const defaultTiming = { lifetimeMs: 365 * 24 * 3_600_000, settleMs: 300_000, checkMs: 5_000, drainMs: 5_000 };

export interface ServeWebhooksProps extends Pick<ServerProps, 'address' | 'observe'> {
  readonly operator: Operator;
  /** Its namespace is that of the Service and the Secret. */
  readonly client: Client;
  readonly log: Log;
  /** A folder with tls.crt and tls.key. @default - the operator keeps a certificate of its own */
  readonly certDir?: string;
  /** With `certDir`: the Service for which it keeps the webhooks that check writers' rights. @default - the installer does */
  readonly guardService?: string;
  /** Where the operator works, and so has rights. @default - everywhere */
  readonly namespaces?: readonly string[];
  /** What the names of the chart's objects start with. */
  readonly name: string;
  /** Ends the upkeep of the certificate. Requests are answered until `close`. */
  readonly signal: AbortSignal;
  /** Lets a test see a year go by. */
  readonly timing?: Partial<typeof defaultTiming>;
}

export interface Webhooks {
  /** Why the API server cannot be answered, if it cannot. */
  problem(): string | undefined;
  /** Where it keeps the checks of writers' rights: it settles once they are in force, or the signal has aborted. */
  readonly guarded?: Promise<void>;
  /** From then on: why a resource may not be acted on, if it was written before. */
  readonly unchecked?: (live: Resource) => string | undefined;
  close(): Promise<void>;
}

/** Serves the operator's webhooks. It resolves once it listens; the certificate follows in the background. */
export async function serveWebhooks(props: ServeWebhooksProps): Promise<Webhooks> {
  const { client, log, certDir } = props;
  const timing = { ...defaultTiming, ...props.timing };
  const plan = planWebhooks(props.operator, props.name);
  if (plan.callers.length === 0) return { problem: () => undefined, close: () => Promise.resolve() };

  const objects = serverSource(client, props.namespaces);
  const endpoints = new Map(plan.routes.map((route) => [route.path, admissionEndpoint(route, log, objects)]));
  const manager = managerUser(props.name, client.namespace);
  for (const each of plan.guarded) endpoints.set(each.path, authorizeEndpoint(each, client, manager));
  if (plan.converted.length > 0) endpoints.set(conversionPath, conversionEndpoint(plan.converted, log));
  const server = await startServer({ ...props, ...timing, endpoints });

  let served: { cert: string; expiry: number } | undefined;
  const use = (pair: KeyPair): void => {
    if (pair.cert === served?.cert) return;
    checkPair(pair);
    server.use({ cert: pair.cert, key: pair.key });
    served = { cert: pair.cert, expiry: expiryOf(pair) };
    log.info({ expires: new Date(served.expiry).toISOString() }, 'Serving webhooks with a new certificate');
  };

  const closing = new AbortController();
  const signal = AbortSignal.any([props.signal, closing.signal]);
  const alarm = new Alarm();
  signal.addEventListener('abort', alarm.ring);
  const { guardService: service } = props;
  const guards =
    service && plan.guarded.length > 0
      ? new OwnGuards({ client, plan, service, manager, log, signal })
      : undefined;
  const fromFolder = async (folder: string): Promise<void> => {
    const pair = await readPair(folder);
    try {
      await guards?.sync(pair.cert);
    } finally {
      // Last, so that no write gets past our other webhooks just before its rights are checked.
      use(pair);
    }
  };
  const source = certDir
    ? { sync: () => fromFolder(certDir) }
    : new SecretSource({ ...timing, client, plan, log, signal, use, wake: alarm.ring });

  let failure: string | undefined;
  const sync = async (): Promise<void> => {
    try {
      await source.sync();
      failure = undefined;
    } catch (error) {
      const place = certDir ?? `Secret ${client.namespace}/${plan.secret}`;
      const kept = `the webhook certificate in ${place}${guards ? ` and ${plan.ownGuards}` : ''}`;
      const message = `Cannot keep ${kept} current: ${messageOf(error)}`;
      if (message !== failure && !signal.aborted) log.error(message);
      failure = message;
    }
  };
  const isUnguarded = (): boolean => guards?.inForce === false;
  const repeatWhile = async (condition: () => boolean): Promise<void> => {
    while (!signal.aborted && condition()) {
      await alarm.wait(served && !isUnguarded() ? timing.checkMs : Math.min(timing.checkMs, 500));
      if (!signal.aborted) await sync();
    }
  };
  const first = sync();
  const guarded = first.then(() => repeatWhile(isUnguarded));
  const upkeep = guarded.then(() => repeatWhile(() => true));
  if (guards) await first;

  return {
    ...(guards && { guarded, unchecked: (live) => guards.unchecked(live) }),
    problem() {
      if (!served || isUnguarded()) return failure ?? 'The webhook server has no certificate yet';
      return served.expiry > Date.now() ? undefined : (failure ?? 'The webhook certificate has expired');
    },
    async close() {
      closing.abort();
      await Promise.all([server.close(), upkeep]);
    },
  };
}

/** Read afresh each time: the kubelet swaps a link to the folder, which a watch on the files would miss. */
async function readPair(folder: string): Promise<KeyPair> {
  const read = (name: string): Promise<string> => readFile(join(folder, name), 'utf8');
  return { cert: await read('tls.crt'), key: await read('tls.key') };
}

/** A sleep that can be interrupted, also by a wake-up that came before it began. */
class Alarm {
  private rung = false;
  private end?: () => void;

  readonly ring = (): void => {
    this.rung = true;
    this.end?.();
  };

  async wait(ms: number): Promise<void> {
    if (!this.rung) {
      const timer = setTimeout(this.ring, ms);
      await new Promise<void>((resolve) => (this.end = resolve));
      clearTimeout(timer);
    }
    this.rung = false;
  }
}
