import type { Client } from '../../client/client.js';
import { isApiError } from '../../client/errors.js';
import type { Informer } from '../../client/informer.js';
import type { Log } from '../../controller/define.js';
import type { WebhookPlan } from '../../controller/webhook-plan.js';
import { Secret } from '../../kube/built-in.js';
import type { Kind, Stored } from '../../kube/kind.js';
import type { KeyPair } from '../../util/certificate.js';
import { editable, type Frozen } from '../../util/frozen.js';
import { injection } from './inject.js';
import {
  advance,
  bundleOf,
  decodeKeys,
  encodeKeys,
  freshKeys,
  type ServingPair,
  type Keys,
} from './rotation.js';

export interface SecretSourceProps {
  readonly client: Client;
  readonly plan: WebhookPlan;
  readonly log: Log;
  readonly lifetimeMs: number;
  /** How long replicas and API servers are given to learn of one step of a rotation. */
  readonly settleMs: number;
  readonly signal: AbortSignal;
  /** Called when something has changed that `sync` should look at. */
  readonly wake: () => void;
  readonly use: (pair: KeyPair) => void;
}

const fieldManager = 'opkit-webhook-certificate';

/**
 * Keeps the certificate in a Secret and its authority in the objects that call the operator. Every replica does
 * so, with no leader: each write names the version that it replaces, so one wins and the others follow.
 */
export class SecretSource {
  private readonly secrets: Informer<typeof Secret>;
  private readonly callers: { kind: Kind; name: string; informer: Informer<Kind> }[];
  private readonly rotation: { host: string; lifetimeMs: number };
  private serving?: ServingPair;
  /** Since when this version of the Secret has been seen with its bundle in place everywhere. */
  private injected?: { version: string; since: number };

  constructor(private readonly props: SecretSourceProps) {
    const { client, plan, lifetimeMs } = props;
    this.rotation = { host: `${plan.service}.${client.namespace}.svc`, lifetimeMs };
    this.secrets = this.watch(Secret, plan.secret);
    this.callers = plan.callers.map((caller) => ({
      ...caller,
      informer: this.watch(caller.kind, caller.name),
    }));
  }

  /** Takes the next step. It sends no request when there is none. */
  async sync(): Promise<void> {
    const { client, plan, signal, settleMs } = this.props;
    await this.secrets.synced({ signal });
    const secret = this.secrets.lister.get(plan.secret, client.namespace);
    const keys = decodeKeys(secret?.data, this.rotation.host);
    try {
      if (!secret || !keys) return await this.store(secret, await freshKeys(this.serving, this.rotation));
      const version = secret.metadata.resourceVersion;
      const injected =
        this.injected?.version === version ? this.injected : { version, since: performance.now() };
      this.injected = undefined;
      if (await this.inject(version, keys)) return;
      this.injected = injected;
      const next = await advance(keys, performance.now() - injected.since >= settleMs, this.rotation);
      if (next) await this.store(secret, next);
    } catch (error) {
      // Another replica was first, and the watch is about to bring what it wrote.
      if (!isApiError(error, 'Conflict')) throw error;
    } finally {
      // Last, so that a new Pod is ready only once it is trusted, and yet serves if it cannot inject.
      if (keys) this.props.use((this.serving = keys.current));
    }
  }

  private watch<K extends Kind>(kind: K, name: string): Informer<K> {
    const { client, log, wake, signal } = this.props;
    // With this selector a right to the one name is enough to list and watch.
    const informer = client.informer(kind, {
      namespace: kind.namespaced ? client.namespace : undefined,
      fieldSelector: `metadata.name=${name}`,
    });
    const error = ({ message }: Error): void => log.warn(`Cannot watch ${kind.kind} ${name}: ${message}`);
    signal.addEventListener('abort', informer.on({ add: wake, update: wake, delete: wake, error }));
    return informer;
  }

  /** Says whether any caller lacked the bundle. */
  private async inject(secretVersion: string, keys: Keys): Promise<boolean> {
    const { client, plan, signal, log } = this.props;
    await Promise.all(this.callers.map(({ informer }) => informer.synced({ signal })));
    const service = { name: plan.service, namespace: client.namespace };
    const patches = this.callers.flatMap(({ kind, name, informer }) => {
      const caller = informer.lister.get(name);
      const json = caller ? injection(caller, service, bundleOf(keys)) : [];
      return json.length > 0 ? [{ kind, name, json }] : [];
    });
    if (patches.length === 0) return false;
    // A replica whose cache is behind must not put an older bundle back.
    const latest = await client.resource(Secret).find(plan.secret, { signal });
    if (latest?.metadata.resourceVersion !== secretVersion) return true;
    const results = await Promise.allSettled(
      patches.map(async ({ kind, name, json }) => {
        await client.resource(kind).patch(name, { json }, { fieldManager, signal });
        log.info(`Injected the CA bundle into ${kind.kind} ${name}`);
      }),
    );
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    return true;
  }

  private async store(seen: Frozen<Stored<typeof Secret>> | undefined, keys: Keys): Promise<void> {
    const { client, plan, signal, log } = this.props;
    const secrets = client.resource(Secret);
    // RBAC can limit creation to one name only when it comes by apply. An apply cannot lose a race, though,
    // so it makes an empty Secret, and the update decides whose keys go in.
    const secret =
      seen ?? (await secrets.apply({ metadata: { name: plan.secret } }, { fieldManager, signal }));
    if (!seen && secret.data) return;
    await secrets.update({ ...editable(secret), data: encodeKeys(keys) }, { fieldManager, signal });
    const step = keys.next
      ? 'the next certificate'
      : keys.previousCa
        ? 'the switch to it'
        : 'one certificate';
    log.info({ secret: plan.secret }, `Webhook certificates: stored ${step}`);
  }
}
