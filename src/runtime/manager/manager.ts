import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { Client } from '../../client/client.js';
import { loadConfig, type ClusterConfig } from '../../client/config.js';
import { objectPath } from '../../client/paths.js';
import { Resource } from '../../client/resource.js';
import { Transport, type TransportHooks } from '../../client/transport.js';
import type { Operator } from '../../controller/operator.js';
import { ServerWriter, type Writer } from '../../converge/writer.js';
import { versionsOf } from '../../kind/versions.js';
import { Lease } from '../../kube/built-in.js';
import { resourceName, type Kind } from '../../kube/kind.js';
import { digest } from '../../util/digest.js';
import { messageOf } from '../../util/errors.js';
import { wait } from '../../util/wait.js';
import type { Cache } from '../cache/cache.js';
import { Cluster } from '../cache/cluster.js';
import { EventRecorder } from '../reconcile/events.js';
import { Loop } from '../reconcile/loop.js';
import { Stopping } from '../reconcile/result.js';
import { TracedTransport } from '../record/tracing.js';
import { Connections } from './connections.js';
import { serveHealth, serveMetrics, type Endpoint } from './endpoints.js';
import type { Address, Flags } from './flags.js';
import { Election } from './lease.js';
import { Metrics } from './metrics.js';
import { NamespaceSelector } from './namespaces.js';
import { defaultTiming, type Timing } from './timing.js';
import { Watchdog } from './watchdog.js';

export interface ManagerProps {
  readonly operator: Operator;
  readonly flags: Flags;
  readonly log: Logger;
  /** @default - the process's */
  readonly env?: NodeJS.ProcessEnv;
  /** Wraps what every write of a pass goes through, to watch or fail them. */
  readonly writer?: (real: Writer) => Writer;
  /** By their names in `uses`: what to give the controllers in place of opening a connection. */
  readonly connections?: Readonly<Record<string, unknown>>;
  readonly timing?: Partial<Timing>;
}

/** One running operator: its servers, its caches, its lease, and while it leads, its loops. */
export class Manager {
  readonly metrics = new Metrics();
  readonly endpoints: { health?: Endpoint; metrics?: Endpoint } = {};
  private readonly config: ClusterConfig;
  /** For what every replica does. The controllers have their own transport, which only a leader can write on. */
  private readonly client: Client;
  private readonly leadersClient: Client;
  private readonly connections: Connections;
  readonly cluster: Cluster;
  private readonly events: EventRecorder;
  private readonly loops: Loop[];
  private readonly election?: Election;
  /** The Lease's own, as a failure drops all its connections. */
  private readonly leaseTransport: Transport;
  private readonly namespaces?: NamespaceSelector;
  private readonly timing: Timing;
  private readonly watchdog: Watchdog;
  private readonly stopping = new AbortController();
  private readonly halted = new AbortController();
  private webhooks?: { problem(): string | undefined; close(): Promise<void> };
  private watching = false;
  private working = false;
  /** The caches that a standby has asked to catch up, each with the promise that it has. */
  private caughtUp = new Map<Cache, Promise<unknown>>();

  constructor(private readonly props: ManagerProps) {
    const { operator, flags, log, env } = props;
    setMaxListeners(0, this.stopping.signal, this.halted.signal);
    this.config = loadConfig(flags, env, { podFirst: true });
    this.timing = { ...defaultTiming, ...props.timing };
    this.watchdog = new Watchdog(this.timing, (error) =>
      log.error({ error: messageOf(error) }, 'The thread that answers the probes has failed'),
    );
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
    const transport = new TracedTransport(this.config, {
      ...hooks,
      guard: ({ method = 'GET' }) => {
        if (method !== 'GET' && !this.mayWrite) throw new Error('This replica may no longer write');
      },
    });

    this.leadersClient = new Client(transport, operator.name);
    const writer = new ServerWriter(this.leadersClient);

    const controllers = operator.controllers.filter(({ name }) => flags.controllers?.includes(name) ?? true);
    const selector = flags.selector || undefined;
    const cluster = new Cluster({
      operatorName: operator.name,
      controllers,
      selector,
      namespaces: flags.namespaceSelector ? [] : flags.namespace,
      client: this.leadersClient,
      writer: props.writer?.(writer) ?? writer,
      log,
    });
    const events = new EventRecorder(transport, operator.name, log);
    this.connections = new Connections({
      controllers,
      settings: flags.settings,
      env: env ?? process.env,
      replaced: props.connections,
      log,
      metrics: this.metrics.registry,
      enqueue: (kind, which) => this.enqueue(kind, which),
    });
    const shared = {
      cluster,
      events,
      outside: this.connections,
      log,
      metrics: this.metrics,
      concurrency: flags.concurrency,
      blockingMs: this.timing.blockingMs,
    };
    this.loops = controllers.map((controller) => new Loop({ ...shared, controller }));
    this.cluster = cluster;
    this.events = events;
    if (flags.namespaceSelector)
      this.namespaces = new NamespaceSelector(flags.namespaceSelector, cluster.caches, {
        transport,
        log,
        managers: [],
      });
    this.metrics.watching(() => this.caches);

    // Instances that split the work between them must not shut each other out.
    const share =
      (selector ?? flags.controllers)
        ? `-${digest(JSON.stringify([selector, flags.controllers])).slice(0, 10)}`
        : '';
    const lease = `${operator.name}-leader${share}`;
    this.leaseTransport = new Transport(this.config, hooks);
    if (flags.leaderElect) this.election = this.electionFor(lease);
    this.metrics.leading(lease, () => this.working && this.mayWrite);
  }

  /** Every cache is full, and no pass runs, waits or is due for a retry. */
  get idle(): boolean {
    return this.loops.every(({ idle }) => idle);
  }

  private get mayWrite(): boolean {
    return !this.halted.signal.aborted && (this.election?.leading ?? true);
  }

  private get caches(): readonly Cache[] {
    return this.namespaces ? [this.namespaces.cache, ...this.cluster.caches] : this.cluster.caches;
  }

  /** Runs until `stop`. It rejects when a server cannot start or the lease is lost, having cleaned up. */
  async run(): Promise<void> {
    try {
      await this.serve();
      await this.connections.open();
      await this.election?.acquire(this.stopping.signal, {
        wait: () => this.watch(),
        prepare: () => (this.watching ? this.catchUp() : undefined),
      });
      await this.lead();
    } finally {
      this.stop();
      this.halt();
      await this.connections.close();
      await this.webhooks?.close();
      for (const endpoint of Object.values(this.endpoints)) endpoint.close();
      await Promise.all([
        this.client.close(),
        this.leadersClient.close(),
        this.leaseTransport.close(),
        this.watchdog.close(),
      ]);
    }
  }

  /** Starts no more passes, lets those under way finish, and releases the lease. */
  stop(): void {
    this.stopping.abort();
  }

  private electionFor(name: string): Election {
    const { leaseTransport: transport, watchdog, timing } = this;
    const { namespace } = this.config;
    return new Election({
      name,
      timing,
      log: this.props.log,
      leases: new Resource(transport, Lease, namespace, 'opkit'),
      lead: watchdog,
      onRenewed(identity) {
        const access = transport.directAccess(objectPath(Lease, namespace, name));
        if (access) watchdog.guardLease({ ...access, identity });
      },
      // The pool may hold more dead connections than there is time to try.
      onBroken: () => transport.reconnect(),
    });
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
            .flatMap(({ recorder }) => recorder.history.of(key)),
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

  private watch(): void {
    if (this.watching) return;
    this.watching = true;
    if (this.namespaces) this.namespaces.start(this.halted.signal);
    else for (const cache of this.cluster.caches) cache.start(this.halted.signal);
  }

  /** One kind that cannot be watched must not keep every controller from working, so the wait has an end. */
  private async catchUp(): Promise<void> {
    const selected = this.namespaces?.cache.catchUp();
    this.caughtUp = new Map(
      this.cluster.caches.map((cache) => [cache, Promise.all([selected, cache.catchUp()])]),
    );
    this.props.log.info({ lease: this.election?.name }, 'The lease is free; catching up');
    await Promise.race([
      Promise.all(this.caughtUp.values()),
      wait(this.timing.catchUpMs, this.halted.signal).catch(() => undefined),
    ]);
  }

  private async lead(): Promise<void> {
    const { election, stopping, halted } = this;
    const { log } = this.props;
    if (stopping.signal.aborted) return election?.release();
    log.info(
      { server: this.client.server, lease: election?.name, identity: election?.identity },
      'Starting the controllers',
    );
    this.working = true;
    this.watch();
    for (const loop of this.loops)
      void Promise.all(loop.caches.flatMap((cache) => this.caughtUp.get(cache) ?? [])).then(() =>
        loop.start(),
      );
    this.connections.lead(stopping.signal);

    const until = (signal: AbortSignal): Promise<void> =>
      new Promise((resolve) => signal.addEventListener('abort', () => resolve()));
    const kept = election?.keep(halted.signal) ?? until(halted.signal);
    const drained = until(stopping.signal).then(async () => {
      const finished = Promise.all(this.loops.map(({ queue }) => queue.stop())).then(() =>
        this.events.flushed(),
      );
      await Promise.race([finished, wait(this.timing.drainMs, halted.signal).catch(() => undefined)]);
    });
    const lost = await Promise.race([kept.then(() => true), drained.then(() => false)]);
    // A write that is cut off may still land, and then the lease has to run out by itself.
    const clean = this.cluster.pending === 0;
    this.halt();
    if (lost)
      throw new Error(`Lost the lease ${election?.name}; stopping, so that two replicas never write at once`);
    await kept;
    if (clean) await election?.release();
    log.info('Stopped');
  }

  private enqueue(kind: Kind, which: Parameters<Loop['enqueue']>[0]): void {
    const isFor = (controller: { kind: Kind }): boolean =>
      resourceName(controller.kind) === resourceName(kind);
    if (!this.props.operator.controllers.some(isFor))
      throw new Error(`enqueue: there is no controller for ${kind.kind}`);
    this.loops.find(({ services }) => isFor(services.controller))?.enqueue(which);
  }

  private halt(): void {
    this.halted.abort();
    for (const loop of this.loops) {
      void loop.queue.stop();
      loop.abort(new Stopping('The operator is stopping'));
    }
  }

  private unready(): string[] {
    // Listing a kind with several versions needs our own webhook, which only a ready Pod is asked to serve.
    const converted = this.props.operator.kinds
      .filter((kind) => versionsOf(kind).length > 1)
      .map(resourceName);
    const needsUs = ({ kind }: Cache): boolean => !!this.webhooks && converted.includes(resourceName(kind));
    // The webhooks read no cache, and after a failover this may be the only replica that can serve them.
    const isBad = ({ filled, downMs }: Cache): boolean => downMs > 0 || (!filled && !this.webhooks);
    return [
      this.stopping.signal.aborted ? 'stopping' : undefined,
      this.election?.problem,
      this.webhooks?.problem(),
      ...this.connections.problems('ready'),
      ...this.watchProblems((cache) => !needsUs(cache) && isBad(cache)),
      ...this.caches.map(({ forbidden }) => forbidden?.message),
    ].filter((problem) => problem !== undefined);
  }

  private watchProblems(isBad: (cache: Cache) => boolean): string[] {
    return (this.watching ? this.caches.filter(isBad) : []).map(
      ({ kind, downMs }) =>
        `the watch on ${resourceName(kind)} ${downMs > 0 ? `has been down for ${Math.ceil(downMs / 1000)} s` : 'has not started'}`,
    );
  }
}
