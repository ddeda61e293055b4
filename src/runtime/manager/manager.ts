import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { Client } from '../../client/client.js';
import { loadConfig, type ClusterConfig } from '../../client/config.js';
import { Transport, type TransportHooks } from '../../client/transport.js';
import type { Controller } from '../../controller/define.js';
import type { Operator } from '../../controller/operator.js';
import { configured } from '../../controller/settings.js';
import type { Writer } from '../../converge/writer.js';
import { versionsOf } from '../../kind/versions.js';
import { resourceName, type Kind, type Live } from '../../kube/kind.js';
import { messageOf } from '../../util/errors.js';
import type { Cache, CacheContext } from '../cache/cache.js';
import type { Cluster } from '../cache/cluster.js';
import type { Loop } from '../loop/loop.js';
import type { Enqueue, Role } from '../loop/role.js';
import type { PassRecord } from '../record/types.js';
import { rolesOf } from '../shard/roles.js';
import type { Webhooks } from '../webhooks/serve.js';
import { Connections } from './connections.js';
import { ControllerGroup } from './controller-group.js';
import { serveHealth, serveMetrics, type Endpoint } from './endpoints.js';
import type { Address, Flags } from './flags.js';
import { Metrics } from './metrics.js';
import { defaultTiming, type Timing } from '../timing.js';
import { Watchdog } from './watchdog.js';

export interface ManagerProps {
  readonly operator: Operator;
  readonly flags: Flags;
  readonly log: Logger;
  /** @default - the process's */
  readonly env?: NodeJS.ProcessEnv;
  /** Wraps what every write of a pass goes through, to watch or fail them. */
  readonly writer?: (real: Writer) => Writer;
  readonly source?: CacheContext['source'];
  /** By their names in `uses`: what to give the controllers in place of opening a connection. */
  readonly connections?: Readonly<Record<string, unknown>>;
  readonly timing?: Partial<Timing>;
}

const startOf = (record: string): number => Date.parse((JSON.parse(record) as PassRecord).started);

/** One running operator: its servers, its connections and its controllers. */
export class Manager {
  readonly metrics = new Metrics();
  readonly endpoints: { health?: Endpoint; metrics?: Endpoint } = {};
  private readonly props: ManagerProps;
  private readonly config: ClusterConfig;
  /** For what every replica does. The controllers have their own transport, which only a leader can write on. */
  private readonly client: Client;
  private readonly connections: Connections;
  private readonly roles: readonly Role[];
  private readonly leader: ControllerGroup;
  /** One for each role, the leader's first. */
  private readonly groups: readonly ControllerGroup[];
  private readonly timing: Timing;
  private readonly watchdog: Watchdog;
  private readonly stopping = new AbortController();
  private webhooks?: Webhooks;

  constructor(given: ManagerProps) {
    const { flags, log, env } = given;
    const source = { given: flags.settings, env: env ?? process.env };
    const runs = ({ name }: { name: string }): boolean => flags.controllers?.includes(name) ?? true;
    const unchecked = (live: Live): string | undefined => this.webhooks?.unchecked?.(live);
    const prepared = (controller: Controller): Controller =>
      configured({ ...controller, definition: { ...controller.definition, unchecked } }, source);
    // Only what runs here needs its settings.
    const operator = {
      ...given.operator,
      controllers: given.operator.controllers.map((each) => (runs(each) ? prepared(each) : each)),
      webhooks: given.operator.webhooks.map((each) =>
        flags.webhookBindAddress ? configured(each, source) : each,
      ),
    };
    const props = (this.props = { ...given, operator });
    setMaxListeners(0, this.stopping.signal);
    this.config = loadConfig(flags, env, { podFirst: true });
    this.timing = { ...defaultTiming, ...props.timing };
    const watchdog = (): Watchdog =>
      new Watchdog(this.timing, (error) =>
        log.error({ error: messageOf(error) }, 'The thread that answers the probes has failed'),
      );
    this.watchdog = watchdog();
    const warned = new Set<string>();
    const hooks: TransportHooks = {
      userAgent: `${operator.name} opkit`,
      timing: this.timing,
      onResponse: (method, code) => this.metrics.requested(this.config.server.host, method, code),
      onWarning(message) {
        if (warned.size < 100 && warned.size < warned.add(message).size)
          log.warn(`The API server warns: ${message}`);
      },
    };
    this.client = new Client(new Transport(this.config, hooks), operator.name);

    const controllers = operator.controllers.filter(runs);
    this.connections = new Connections({
      controllers,
      source,
      replaced: props.connections,
      log,
      metrics: this.metrics.registry,
      enqueue: (kind, which) => this.enqueue(kind, which),
    });
    const shared = {
      ...props,
      config: this.config,
      hooks,
      timing: this.timing,
      metrics: this.metrics,
      connections: this.connections,
      stopping: this.stopping.signal,
    };
    const [leader, ...others] = rolesOf({ operator, controllers, flags, timing: this.timing, log });
    this.roles = [leader, ...others];
    this.leader = new ControllerGroup({ ...shared, role: leader, watchdog: this.watchdog });
    this.groups = [
      this.leader,
      ...others.map((role) => new ControllerGroup({ ...shared, role, watchdog: watchdog() })),
    ];
    this.metrics.watching(() => this.caches);
  }

  /** That of the controllers which only the leader runs. */
  get cluster(): Cluster {
    return this.leader.cluster;
  }

  /** Every cache is full, and no pass runs, waits or is due for a retry. */
  get idle(): boolean {
    // A replica that stands by for the leader's work may have work of its own.
    const working = this.groups.filter(
      (group) => group !== this.leader || group.working || this.groups.length === 1,
    );
    return working.every(({ loops }) => loops.every(({ idle }) => idle));
  }

  private get loops(): readonly Loop[] {
    return this.groups.flatMap(({ loops }) => loops);
  }

  private get caches(): readonly Cache[] {
    return this.groups.flatMap(({ caches }) => caches);
  }

  /** Runs until `stop`. It rejects when a server cannot start or a Lease is lost, having cleaned up. */
  async run(): Promise<void> {
    try {
      await this.serve();
      await this.webhooks?.guarded;
      if (this.stopping.signal.aborted) return;
      await this.connections.open();
      const onLeading = (): void => this.connections.lead(this.stopping.signal);
      await Promise.all(this.groups.map((group) => group.run(group === this.leader ? onLeading : undefined)));
    } finally {
      this.stop();
      for (const group of this.groups) group.halt();
      await this.connections.close();
      await this.webhooks?.close();
      for (const endpoint of Object.values(this.endpoints)) endpoint.close();
      await Promise.all([this.client.close(), ...this.groups.map((group) => group.close())]);
    }
  }

  /** Starts no more passes, lets those under way finish, and releases its Leases. */
  stop(): void {
    this.stopping.abort();
  }

  private async serve(): Promise<void> {
    const { operator, flags, log } = this.props;
    const bound = ({ host, port }: Address): Address => ({
      port,
      host: host ?? (this.config.inCluster ? undefined : '127.0.0.1'),
    });
    if (flags.webhookBindAddress) {
      const { serveWebhooks } = await import('../webhooks/serve.js');
      this.webhooks = await serveWebhooks({
        operator,
        client: this.client,
        log,
        address: bound(flags.webhookBindAddress),
        certDir: flags.webhookCertDir,
        guardService: flags.rightsWebhookService,
        namespaces: flags.namespace,
        name: flags.webhookName ?? operator.name,
        observe: (path, code, seconds) => this.metrics.reviewed(path, code, seconds),
        signal: this.stopping.signal,
      });
    }
    if (flags.metricsBindAddress) {
      const reviewer = flags.metricsSecure ? this.client : undefined;
      this.endpoints.metrics = await serveMetrics(
        bound(flags.metricsBindAddress),
        this.metrics,
        (resource, key) =>
          this.loops
            .filter(({ services }) => resourceName(services.controller.kind) === resource)
            .flatMap(({ recorder }) => recorder.history.of(key))
            .sort((a, b) => startOf(a) - startOf(b)),
        reviewer,
        log,
      );
    }
    if (flags.healthProbeBindAddress) {
      const checks = {
        healthz: () => [
          ...this.watchProblems(({ downMs }) => downMs > this.timing.unhealthyMs),
          ...this.connections.problems('live'),
        ],
        readyz: () => this.unready(),
      };
      this.endpoints.health = await serveHealth(
        bound(flags.healthProbeBindAddress),
        checks,
        this.watchdog,
        log,
      );
    }
  }

  /** Asks for a pass of one resource, or with no name of each. */
  enqueue(kind: Kind, { name, namespace }: Omit<Enqueue, 'resource'> = {}): void {
    const request = { resource: resourceName(kind), namespace, name };
    if (!this.props.operator.controllers.some((each) => resourceName(each.kind) === request.resource))
      throw new Error(`enqueue: there is no controller for ${kind.kind}`);
    for (const group of this.groups) group.enqueue(request);
    for (const role of this.roles) role.onEnqueue?.(request);
  }

  private unready(): string[] {
    // Listing a kind with several versions needs our own webhook, and its Service routes only to ready Pods.
    const converted = this.props.operator.kinds
      .filter((kind) => versionsOf(kind).length > 1)
      .map(resourceName);
    const needsUs = ({ kind }: Cache): boolean => !!this.webhooks && converted.includes(resourceName(kind));
    // The webhooks read no cache, and after a failover this may be the only replica that can serve them.
    const isBad = ({ filled, downMs }: Cache): boolean => downMs > 0 || (!filled && !this.webhooks);
    return [
      this.stopping.signal.aborted ? 'stopping' : undefined,
      ...this.groups.map(({ problem }) => problem),
      this.webhooks?.problem(),
      ...this.connections.problems('ready'),
      ...this.watchProblems((cache) => !needsUs(cache) && isBad(cache)),
      ...this.caches.map(({ forbidden }) => forbidden?.message),
    ].filter((problem) => problem !== undefined);
  }

  private watchProblems(isBad: (cache: Cache) => boolean): string[] {
    return this.caches
      .filter(isBad)
      .map(
        ({ kind, downMs }) =>
          `the watch on ${resourceName(kind)} ${downMs > 0 ? `has been down for ${Math.ceil(downMs / 1000)} s` : 'has not started'}`,
      );
  }
}
