import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { Client } from '../../client/client.js';
import type { ClusterConfig } from '../../client/config.js';
import { objectPath } from '../../client/paths.js';
import { Resource } from '../../client/resource.js';
import { Transport, type TransportHooks } from '../../client/transport.js';
import type { Operator } from '../../controller/operator.js';
import { ServerWriter, type Writer } from '../../converge/writer.js';
import { Lease } from '../../kube/built-in.js';
import { resourceName } from '../../kube/kind.js';
import { digest } from '../../util/digest.js';
import { wait } from '../../util/wait.js';
import type { Cache, CacheContext } from '../cache/cache.js';
import { Cluster } from '../cache/cluster.js';
import { EventRecorder } from '../loop/events.js';
import { Loop } from '../loop/loop.js';
import type { Enqueue, Fence, Role } from '../loop/role.js';
import { stopping as stoppingError } from '../pass/run.js';
import type { OpenConnections } from '../pass/services.js';
import { TracedTransport } from '../record/tracing.js';
import type { Flags } from './flags.js';
import { Election, type ElectionProps } from './lease.js';
import type { Metrics } from './metrics.js';
import { NamespaceSelector } from './namespaces.js';
import type { Timing } from '../timing.js';
import type { Watchdog } from './watchdog.js';

export interface ControllerGroupProps {
  readonly operator: Operator;
  readonly role: Role;
  readonly flags: Flags;
  readonly config: ClusterConfig;
  readonly hooks: TransportHooks;
  readonly timing: Timing;
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly connections: OpenConnections;
  /** The group's own, as a watchdog renews one Lease. */
  readonly watchdog: Watchdog;
  readonly stopping: AbortSignal;
  readonly writer?: (real: Writer) => Writer;
  readonly source?: CacheContext['source'];
}

/** The controllers that run under one Lease. Their caches are always kept, and their loops run while it is held. */
export class ControllerGroup {
  readonly cluster: Cluster;
  readonly loops: readonly Loop[];
  /** It holds its Lease, and has begun. */
  working = false;
  private readonly election?: Election;
  private readonly fence?: Fence;
  /** It can write only while the Lease is held. */
  private readonly client: Client;
  /** Only for the Lease, since a failed request there makes the whole pool reconnect. */
  private readonly leaseTransport: Transport;
  private readonly events: EventRecorder;
  private readonly namespaces?: NamespaceSelector;
  private readonly halted = new AbortController();
  private watching = false;
  /** The caches that have been asked to catch up, each with the promise that it has. */
  private caughtUp = new Map<Cache, Promise<unknown>>();

  constructor(private readonly props: ControllerGroupProps) {
    const { operator, role, flags, config, hooks, timing, log, metrics } = props;
    const { controllers } = role;
    setMaxListeners(0, this.halted.signal);
    const transport = new TracedTransport(config, {
      ...hooks,
      guard: ({ method = 'GET' }) => {
        if (method !== 'GET' && !this.mayWrite) throw new Error('This replica may no longer write');
      },
    });
    this.client = new Client(transport, operator.name);

    const selector = flags.selector || undefined;
    // Instances that split the work by --selector or --controllers each need a Lease of their own.
    const share =
      (selector ?? flags.controllers)
        ? `-${digest(JSON.stringify([selector, flags.controllers])).slice(0, 10)}`
        : '';
    const leader = `${operator.name}-leader${share}`;
    this.leaseTransport = new Transport(config, hooks);
    const leases = new Resource(this.leaseTransport, Lease, config.namespace, 'opkit');
    if (flags.leaderElect) this.election = this.electionFor(role.ownLease ?? leader, leases);
    this.fence = role.fence?.({ leaderLease: leader, leases, enqueue: (request) => this.enqueue(request) });
    if (!role.ownLease) metrics.leading(leader, () => this.working && this.mayWrite);

    const writer = this.fenced(new ServerWriter(this.client));
    this.cluster = new Cluster({
      operatorName: operator.name,
      controllers,
      allControllers: operator.controllers,
      selector,
      partition: role.partition,
      partlyCached: role.partlyCached,
      namespaces: flags.namespaceSelector ? [] : flags.namespace,
      client: this.client,
      writer: props.writer?.(writer) ?? writer,
      source: props.source,
      log,
    });
    this.events = new EventRecorder(transport, operator.name, log);
    const shared = {
      cluster: this.cluster,
      events: this.events,
      connections: props.connections,
      gate: role.gate,
      log,
      metrics,
      concurrency: flags.concurrency,
      blockingMs: timing.blockingMs,
    };
    this.loops = controllers.map((controller) => new Loop({ ...shared, controller }));
    if (flags.namespaceSelector && controllers.length > 0)
      this.namespaces = new NamespaceSelector(flags.namespaceSelector, this.cluster.caches, {
        transport,
        log,
        managers: [],
      });
  }

  /** Empty until they have been started. */
  get caches(): readonly Cache[] {
    if (!this.watching) return [];
    return this.namespaces ? [this.namespaces.cache, ...this.cluster.caches] : this.cluster.caches;
  }

  /** Why the Lease cannot be acquired. A group that waits for its fence has not tried, and must not block a rollout. */
  get problem(): string | undefined {
    return this.fence?.valid === false ? undefined : this.election?.problem;
  }

  private get mayWrite(): boolean {
    return !this.halted.signal.aborted && (this.election?.leading ?? true) && (this.fence?.valid ?? true);
  }

  /** Runs until `stopping`. It rejects when the Lease is lost. */
  async run(onStart?: () => void): Promise<void> {
    const { election, fence } = this;
    const { role, stopping, log } = this.props;
    await fence?.acquire(stopping);
    await election?.acquire(stopping, {
      wait: () => this.watch(),
      prepare: () => (this.watching ? this.catchUp() : undefined),
    });
    if (stopping.aborted) return role.takeover ? undefined : election?.release();

    const halted = this.halted.signal;
    const until = (signal: AbortSignal): Promise<void> =>
      new Promise((resolve) => signal.addEventListener('abort', () => resolve()));
    const kept = election?.keep(halted) ?? until(halted);
    const drained = until(stopping).then(async () => {
      const finished = Promise.all(this.loops.map((loop) => loop.stop())).then(() => this.events.flushed());
      await Promise.race([finished, wait(this.props.timing.drainMs, halted).catch(() => undefined)]);
    });
    const ends = [
      drained,
      kept.then(() => `Lost the lease ${election?.name}`),
      ...(fence ? [fence.keep(halted)] : []),
    ];
    // It rejects only when it is halted.
    void this.start(onStart).catch(() => undefined);
    const trouble = await Promise.race(ends);
    // A write that was cut off may still land, so the Lease is then left to expire.
    const clean = this.cluster.pending === 0 && !role.takeover;
    this.halt();
    if (trouble) throw new Error(`${trouble}; stopping, so that two replicas never write at once`);
    await kept;
    if (clean) await election?.release();
    log.info({ lease: election?.name }, 'Stopped');
  }

  enqueue({ resource, ...which }: Enqueue): void {
    for (const loop of this.loops)
      if (resourceName(loop.services.controller.kind) === resource) loop.enqueue(which);
  }

  /** Abandons all work, and refuses every further write. */
  halt(): void {
    this.halted.abort();
    for (const loop of this.loops) {
      void loop.stop();
      loop.abort(stoppingError);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.client.close(), this.leaseTransport.close(), this.props.watchdog.close()]);
  }

  private async start(onStart?: () => void): Promise<void> {
    const { election, halted } = this;
    const { role, log } = this.props;
    if (role.takeover) {
      await role.takeover(halted.signal);
      await this.catchUp();
      halted.signal.throwIfAborted();
    }
    log.info(
      { server: this.client.server, lease: election?.name, identity: election?.identity },
      `Starting the ${role.title}`,
    );
    this.working = true;
    this.watch();
    onStart?.();
    for (const loop of this.loops) {
      const current = loop.caches.flatMap((cache) => this.caughtUp.get(cache) ?? []);
      void Promise.all(current).then(() => loop.start());
    }
  }

  private watch(): void {
    if (this.watching) return;
    this.watching = true;
    if (this.namespaces) this.namespaces.start(this.halted.signal);
    else for (const cache of this.cluster.caches) cache.start(this.halted.signal);
  }

  /** The wait is bounded, so that one kind that cannot be watched does not block every controller. */
  private async catchUp(): Promise<void> {
    const selected = this.namespaces?.cache.catchUp();
    this.caughtUp = new Map(
      this.cluster.caches.map((cache) => [cache, Promise.all([selected, cache.catchUp()])]),
    );
    this.props.log.info({ lease: this.election?.name }, 'The lease is free; catching up');
    await Promise.race([
      Promise.all(this.caughtUp.values()),
      wait(this.props.timing.catchUpMs, this.halted.signal).catch(() => undefined),
    ]);
  }

  /** The watchdog keeps the Lease through a pass that blocks the thread, but not the fence. */
  private fenced(writer: Writer): Writer {
    const { fence } = this;
    if (!fence) return writer;
    return {
      stores: writer.stores,
      find: (ref, signal) => writer.find(ref, signal),
      async send(write, signal) {
        if (!fence.valid) await fence.renew();
        return writer.send(write, signal);
      },
    };
  }

  private electionFor(name: string, leases: ElectionProps['leases']): Election {
    const { leaseTransport: transport } = this;
    const { role, config, watchdog, timing, log } = this.props;
    return new Election({
      name,
      identity: role.ownLease,
      timing,
      log,
      leases,
      lead: watchdog,
      metadata: (stored, identity) => role.leaseMetadata(stored, identity),
      onRenewed(identity) {
        const access = transport.directAccess(objectPath(Lease, config.namespace, name));
        if (access) watchdog.guardLease({ ...access, identity });
      },
      // The pool may hold more dead connections than can be tried before the renew deadline.
      onBroken: () => transport.reconnect(),
    });
  }
}
