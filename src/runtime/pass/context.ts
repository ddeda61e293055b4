// The last two arguments of the author's functions, and what the author has asked for through them.
import type { ApiRequest } from '../../client/transport.js';
import type { Pass, Scheduled } from '../../controller/define.js';
import { scheduleAnnotation } from '../../controller/records.js';
import { settingsHandles } from '../../controller/settings.js';
import type { Ref } from '../../converge/writer.js';
import { Secret } from '../../kube/built-in.js';
import { idOf, type Kind, type Live } from '../../kube/kind.js';
import { redactedLog } from '../redacted-log.js';
import { clientFor, handleFor, namespaceFor, type HandleContext } from './handles.js';
import type { Observer } from './observe.js';
import { childIn } from './plan/ownership.js';
import type { Owner } from './plan/types.js';
import { Generated } from './render/generated.js';
import type { Order } from './render/synthesize.js';
import { scheduled } from './schedule.js';

export class AuthorContext {
  readonly uses: object;
  readonly api: Pass;
  readonly orders: Order[] = [];
  readonly generated = new Generated();
  /** By `idOf`: the children that `render` has read. */
  readonly seen = new Map<string, Live | undefined>();
  scheduled?: Scheduled;
  postponed = false;
  requeueMs?: number;

  constructor(
    private readonly tools: HandleContext,
    private readonly owner: Owner,
    private readonly observer: Observer,
    writeStatus: Pass['writeStatus'],
  ) {
    const { services, reads, secrets, signal, log } = tools;
    const { controller, cluster, connections, events } = services;
    const { definition } = controller;
    this.uses = Object.fromEntries([
      ...Object.entries(definition.uses).map(([name, access]) => [name, handleFor(access, tools)]),
      ...Object.entries(definition.connections).map(([name, each]) => [name, connections.handle(name, each)]),
      ...Object.entries(settingsHandles(definition, (text) => secrets.trackText(text))),
    ] as [string, unknown][]);
    this.api = {
      // Not a getter: V8 allocates those in the old generation, where one would keep the whole pass until a full GC.
      log: redactedLog(log, secrets),
      signal,
      preview: owner.preview,
      child: (kind, name, namespace) => {
        const ref = this.childRef(kind, name, namespace);
        const cache = cluster.children(ref.kind);
        if (!reads.isServed(cache, ref.metadata.namespace)) return undefined;
        reads.get(cache, ref.metadata);
        return secrets.track(this.child(ref)) as never;
      },
      generated: (secret, key, { namespace, make } = {}) => {
        const ref = this.childRef(Secret, secret, namespace);
        // Not watched as a read: our own write only stores what this has given.
        reads.isServed(cluster.children(ref.kind), ref.metadata.namespace);
        const text = this.generated.get(ref, this.child(ref), key, make);
        secrets.trackText(text);
        return text;
      },
      order: (...steps) => {
        if (!reads.rendering) throw new Error('order() was called after render had returned');
        this.orders.push(steps);
      },
      schedule: (cron, timeZone = 'UTC') => this.schedule(cron, timeZone),
      event: (type, reason, message, object = owner.self) =>
        events.record(object, type, reason, secrets.redact(message)),
      requeueAfter: (ms) => {
        if (!(ms >= 0)) throw new Error(`requeueAfter was given ${ms}; use 0 or more milliseconds`);
        this.requeueMs = Math.min(ms, this.requeueMs ?? Infinity);
      },
      writeStatus,
      request: async (request: ApiRequest) =>
        clientFor(services, 'send a request of its own', (request.method ?? 'GET') !== 'GET').request({
          ...request,
          signal,
        }),
    };
  }

  childRef(kind: Kind, name: string, namespace: string | undefined): Ref {
    const { controller } = this.tools.services;
    const owned = controller.definition.owns.find(
      (each) => each.apiVersion === kind.apiVersion && each.kind === kind.kind,
    );
    if (!owned) throw new Error(`Controller ${controller.name} does not own ${kind.kind}; add it to "owns"`);
    return { kind: owned, metadata: { name, namespace: namespaceFor(kind, namespace, this.owner.self) } };
  }

  /** The child of this name, also one that is about to be adopted. */
  child(ref: Ref): Live | undefined {
    const live = childIn(this.observer.cached(ref), this.owner);
    if (this.tools.reads.rendering && !this.seen.has(idOf(ref))) this.seen.set(idOf(ref), live);
    return live;
  }

  private schedule(cron: string, timeZone: string): Scheduled {
    if (this.scheduled)
      throw new Error('schedule() was called twice in one pass; a resource has one schedule');
    const { creationTimestamp, annotations } = this.owner.self.metadata;
    const now = Date.now();
    const [name = ''] = this.tools.self.peers.annotationsOn(this.owner.self, scheduleAnnotation);
    const recorded = Date.parse(annotations?.[name] ?? '') || undefined;
    const created = creationTimestamp ? Date.parse(creationTimestamp) : now;
    const postpone = (): void => void (this.postponed = true);
    return (this.scheduled = { ...scheduled({ cron, timeZone }, { created, recorded, now }), postpone });
  }
}
