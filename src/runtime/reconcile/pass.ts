import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { Client } from '../../client/client.js';
import type { ApiRequest } from '../../client/transport.js';
import type { Access } from '../../controller/access.js';
import type { Connection } from '../../controller/connection.js';
import type { Controller, Log, Pass, Scheduled } from '../../controller/define.js';
import { readyCondition, type Status } from '../../controller/status.js';
import { holdsVolumes } from '../../converge/volumes.js';
import type { Ref } from '../../converge/writer.js';
import { Secret } from '../../kube/built-in.js';
import { describeObject, keyOf, resourceName, type Kind, type Live, type Rollout } from '../../kube/kind.js';
import type { Cache } from '../cache/cache.js';
import type { Cluster } from '../cache/cluster.js';
import type { PassWriter } from '../cache/pass-writer.js';
import { Journal } from '../record/journal.js';
import { redactedLog } from '../redacted-log.js';
import { Redactor } from '../redactor.js';
import type { ChildContext } from './child.js';
import type { Contention, Correction } from './contention.js';
import type { Dependencies } from './dependencies.js';
import type { EventRecorder } from './events.js';
import { Family } from './family.js';
import { Generated } from './generated.js';
import { handleFor, type HandleContext } from './handles.js';
import { OwnResource } from './own-resource.js';
import { Reads } from './reads.js';
import type { Child, Order } from './render.js';
import { scheduleAnnotation, scheduled } from './schedule.js';

/** The outside systems, as passes see them. */
export interface Outside {
  /** What the connection of this name in `uses` has opened, or a stand-in that throws when it is used. */
  handle(name: string, connection: Connection): unknown;
  /** Values of its settings that must not be shown. */
  readonly secrets: readonly string[];
}

/** What the passes of one controller share. */
export interface Services {
  readonly controller: Controller;
  readonly cluster: Cluster;
  readonly dependencies: Dependencies;
  readonly contention: Contention;
  readonly events: Pick<EventRecorder, 'record'>;
  readonly outside: Outside;
  readonly log: Logger;
  /** Set for `opkit render` and `plan`. `acts` says whether they were asked to run `reconcile`. */
  readonly preview?: { readonly acts: boolean };
}

export function originOf(controller: Controller, key: string): string {
  return `${controller.name} ${key}`;
}

export function idOf({ kind, metadata }: Ref): string {
  return `${resourceName(kind)} ${keyOf(metadata)}`;
}

/** One pass: it joins the parts that the work needs, and holds what the work has come to, since that may be cut off. */
export class RunningPass implements ChildContext, HandleContext {
  readonly key: string;
  readonly namespace: string | undefined;
  /** Of the spec that it acts on. */
  readonly generation: number | undefined;
  readonly journal = new Journal();
  readonly signal: AbortSignal;
  /** Rejects when the pass is aborted. */
  readonly aborted: Promise<never>;
  readonly manager: string;
  readonly wasTaken: boolean;
  readonly writer: PassWriter;
  readonly reads: Reads;
  readonly secrets: Redactor;
  readonly self: OwnResource;
  readonly family: Family;
  readonly generated: Generated;

  /** The author's status so far. */
  status?: Status;
  /** `reconcile` has returned, or the resource is being finalized. */
  reconciled = false;
  /** Undefined until `render` has given them. */
  children?: Child[];
  /** By `idOf`. */
  readonly rollouts = new Map<string, Rollout>();
  readonly orders: Order[] = [];
  scheduled?: Scheduled;
  requeueMs?: number;
  /** The author's code, until it has really returned. */
  working?: Promise<unknown>;

  private reject!: (reason: Error) => void;
  private readonly aborter = new AbortController();
  private logger?: Logger;

  /** @param gone gives the children that others have deleted since the last pass, by `idOf` */
  constructor(
    readonly services: Services,
    live: Live & { readonly status?: Status },
    private readonly gone?: () => ReadonlyMap<string, Live> | undefined,
  ) {
    const { controller, cluster, dependencies, outside } = services;
    this.key = keyOf(live.metadata);
    this.namespace = live.metadata.namespace;
    this.generation = live.metadata.generation;
    this.signal = this.aborter.signal;
    // Each request in flight listens, and how many there are is the author's choice.
    setMaxListeners(0, this.signal);
    this.aborted = new Promise((_resolve, reject) => (this.reject = reject));
    this.aborted.catch(() => undefined);
    this.manager = cluster.managerOf(controller);
    this.wasTaken = readyCondition(live.status)?.reason === 'NameTaken';
    this.writer = cluster.writerFor(originOf(controller, this.key), this.signal, this.journal);
    this.reads = new Reads(dependencies, this.key, this.signal);
    this.secrets = new Redactor(outside.secrets);
    this.self = new OwnResource(controller.kind, live, this.writer, this.manager);
    this.family = new Family(controller, live, cluster, this.reads, this.writer);
    this.generated = new Generated(this.family);
  }

  // Made on first use, as most passes log nothing.
  get log(): Logger {
    const { name, namespace } = this.self.live.metadata;
    const { id, traceId } = this.journal;
    return (this.logger ??= this.services.log.child({ namespace, name, reconcileID: id, trace_id: traceId }));
  }

  abort(reason: Error): void {
    this.reject(reason);
    this.aborter.abort(reason);
  }

  /** The second and third arguments of the author's functions. */
  forAuthor(writeStatus: Pass['writeStatus']): { uses: object; api: Pass } {
    const { controller, outside, events, preview } = this.services;
    const { uses, connections } = controller.definition;
    const handles = [
      ...Object.entries(uses).map(([name, access]) => [name, handleFor(access, this)]),
      ...Object.entries(connections).map(([name, connection]) => [name, outside.handle(name, connection)]),
    ] as [string, unknown][];
    const logOf = (): Log => redactedLog(this.log, this.secrets);
    const api: Pass = {
      get log() {
        return logOf();
      },
      signal: this.signal,
      preview: !!preview,
      child: (kind, name, namespace) => {
        const ref = this.childRef(kind, name, namespace);
        this.services.dependencies.childKinds.add(resourceName(ref.kind));
        return this.secrets.track(this.family.find(ref)) as never;
      },
      generated: (secret, key, { namespace, make } = {}) => {
        const text = this.generated.get(this.childRef(Secret, secret, namespace), key, make);
        this.secrets.trackText(text);
        return text;
      },
      order: (...steps) => {
        if (this.children) throw new Error('order() was called after render had returned');
        this.orders.push(steps);
      },
      schedule: (cron, timeZone = 'UTC') => this.schedule(cron, timeZone),
      event: (type, reason, message) =>
        events.record(this.self.live, type, reason, this.secrets.redact(message)),
      requeueAfter: (ms) => this.requeueAfter(ms),
      writeStatus,
      request: async (request: ApiRequest) =>
        this.client('send a request of its own', (request.method ?? 'GET') !== 'GET').request({
          ...request,
          signal: this.signal,
        }),
    };
    return { uses: Object.fromEntries(handles), api };
  }

  requeueAfter(ms: number): void {
    if (!(ms >= 0)) throw new Error(`requeueAfter was given ${ms}; use 0 or more milliseconds`);
    this.requeueMs = Math.min(ms, this.requeueMs ?? Infinity);
  }

  childRef(kind: Kind, name: string, namespace: string | undefined): Ref {
    const owned = this.family.owned(kind);
    if (!owned)
      throw new Error(
        `Controller ${this.services.controller.name} does not own ${kind.kind}; add it to "owns"`,
      );
    return { kind: owned, metadata: { name, namespace: this.namespaceFor(kind, namespace) } };
  }

  namespaceFor(kind: Kind, given: string | undefined): string | undefined {
    if (!kind.namespaced) return undefined;
    const namespace = given ?? this.namespace;
    if (namespace) return namespace;
    throw new Error(
      `${describeObject(this.self.live)} has no namespace, so name the namespace of the ${kind.kind}`,
    );
  }

  cacheOf(access: Access): Cache {
    return this.services.cluster.used(access);
  }

  client(what: string, acts: boolean): Client {
    const { cluster, preview } = this.services;
    if (cluster.props.client && !(preview && acts)) return cluster.props.client;
    throw new Error(`A pass cannot ${what} ${cluster.props.client ? 'in a preview' : 'without a cluster'}`);
  }

  departed(ref: Ref): Live | undefined {
    return this.gone?.()?.get(idOf(ref));
  }

  correct<T extends Live | undefined>(correction: Correction, write: () => Promise<T>): Promise<T> {
    return this.services.contention.correct(this.self.live, correction, write);
  }

  holdsVolumes(live: Live): Promise<boolean> {
    // With no cluster there is nothing to lose.
    if (!this.services.cluster.props.client) return Promise.resolve(false);
    return holdsVolumes(this.client('look for volumes', false), live, this.signal);
  }

  private schedule(cron: string, timeZone: string): Scheduled {
    if (this.scheduled)
      throw new Error('schedule() was called twice in one pass; a resource has one schedule');
    const { creationTimestamp, annotations } = this.self.live.metadata;
    const now = Date.now();
    const recorded = Date.parse(
      annotations?.[scheduleAnnotation(this.services.cluster.props.operatorName)] ?? '',
    );
    const created = creationTimestamp ? Date.parse(creationTimestamp) : now;
    return (this.scheduled = scheduled(
      { cron, timeZone },
      { created, recorded: recorded || undefined, now },
    ));
  }
}
