import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { Controller, Pass, Verdict } from '../../controller/define.js';
import { creatorOf, isChildOf, type Live } from '../../controller/ownership.js';
import { isSecret } from '../../kube/groups.js';
import { describeObject, keyOf, resourceName, type Kind, type Stored } from '../../kube/kind.js';
import type { Frozen } from '../../util/frozen.js';
import type { Cache } from '../cache/cache.js';
import type { Cluster, Target } from '../cache/cluster.js';
import type { Contention } from './contention.js';
import type { Dependencies } from './dependencies.js';
import type { EventRecorder } from './events.js';

/** What the passes of one controller share. */
export interface Services {
  readonly controller: Controller;
  readonly cluster: Cluster;
  readonly dependencies: Dependencies;
  readonly contention: Contention;
  readonly events: EventRecorder;
  readonly log: Logger;
}

/** Ends a pass early with a verdict that is no failure, so no retry follows. */
export class Halt extends Error {
  constructor(readonly verdict: Verdict) {
    super(verdict.message);
  }
}

/** The pass acted on a cache that has since been corrected, and should simply run again. */
export class Stale extends Error {}

/** The operator may write no more, so the pass ends where it is. */
export class Stopping extends Error {}

export function originOf(controller: Controller, key: string): string {
  return `${controller.name} ${key}`;
}

export function kindMissing(kind: Kind): Halt {
  const message = `The cluster does not serve ${resourceName(kind)} ${kind.version}; install its CRD`;
  return new Halt({ state: 'waiting', reason: 'KindMissing', message });
}

/** One pass: what the author's code is given, and what the runtime notes along the way. */
export class RunningPass implements Pass {
  readonly key: string;
  readonly signal: AbortSignal;
  /** Rejects when the pass is aborted. */
  readonly aborted: Promise<never>;
  requeueMs?: number;
  private reject!: (reason: Error) => void;
  private readonly aborter = new AbortController();
  private readonly secrets: object[] = [];
  private logger?: Logger;

  constructor(
    readonly services: Services,
    /** The resource as last read or written. */
    public self: Live,
  ) {
    this.key = keyOf(self.metadata);
    this.signal = this.aborter.signal;
    // Each request in flight listens, and how many there are is the author's choice.
    setMaxListeners(0, this.signal);
    this.aborted = new Promise((_resolve, reject) => (this.reject = reject));
  }

  // Made on first use, as most passes log nothing.
  get log(): Logger {
    const { name, namespace } = this.self.metadata;
    return (this.logger ??= this.services.log.child({ namespace, name, reconcileID: randomUUID() }));
  }

  // These three are bound, so that authors can destructure them.
  readonly child = <K extends Kind>(
    kind: K,
    name: string,
    namespace?: string,
  ): Frozen<Stored<K>> | undefined => {
    const { cluster, controller } = this.services;
    const owned = controller.definition.owns.find(
      (each) => each.apiVersion === kind.apiVersion && each.kind === kind.kind,
    );
    if (!owned) throw new Error(`Controller ${controller.name} does not own ${kind.kind}; add it to "owns"`);
    const live = cluster.children(owned).store.get(name, this.namespaceFor(kind, namespace));
    return (live && this.owns(live) ? this.noting(live) : undefined) as Frozen<Stored<K>> | undefined;
  };

  readonly event = (type: 'Normal' | 'Warning', reason: string, message: string): void =>
    this.services.events.record(this.self, type, reason, message);

  readonly requeueAfter = (ms: number): void => {
    if (!(ms >= 0)) throw new Error(`requeueAfter was given ${ms}; use 0 or more milliseconds`);
    this.requeueMs = Math.min(ms, this.requeueMs ?? Infinity);
  };

  abort(reason: Error): void {
    this.reject(reason);
    this.aborter.abort(reason);
  }

  owns(live: Live): boolean {
    return isChildOf(this.services.controller.kind, this.self, live);
  }

  namespaceFor(kind: Kind, given: string | undefined): string | undefined {
    if (!kind.namespaced) return undefined;
    const namespace = given ?? this.self.metadata.namespace;
    if (namespace) return namespace;
    throw new Error(
      `${describeObject(this.self)} has no namespace, so name the namespace of the ${kind.kind}`,
    );
  }

  /** Refuses to answer from a cache that cannot know. */
  checkWatched(cache: Cache, namespace: string | undefined): void {
    if (!cache.covers(namespace))
      throw new Error(`Namespace ${namespace} is not watched; add it with --namespace`);
  }

  target(kind: Kind, metadata: Target['metadata']): Target {
    const { controller } = this.services;
    return { kind, metadata, controller, origin: originOf(controller, this.key) };
  }

  /** Remembers `object` if it is a Secret, for `redact`. */
  noting<T extends Pick<Live, 'apiVersion' | 'kind'> | undefined>(object: T): T {
    if (object && isSecret(object)) this.secrets.push(object);
    return object;
  }

  /** Errors often quote their input. This blanks the values of the Secrets that the pass has handled. */
  redact(text: string): string {
    const values = (this.secrets as { data?: object; stringData?: object }[]).flatMap(
      ({ data, stringData }) => [
        ...Object.values(stringData ?? {}).map(String),
        ...Object.values(data ?? {}).flatMap((value) => [
          String(value),
          Buffer.from(String(value), 'base64').toString().trim(),
        ]),
      ],
    );
    return values
      .filter((value) => value.length >= 4)
      .sort((a, b) => b.length - a.length)
      .reduce((result, value) => result.replaceAll(value, '[redacted]'), text);
  }

  /** Runs a write that puts `target` right, unless another writer has kept undoing that very write. */
  async correcting(target: Target, live: Live, change: string, write: () => Promise<Live>): Promise<Live> {
    const { cluster, contention } = this.services;
    const id = `${target.origin} ${resourceName(target.kind)} ${keyOf(target.metadata)}`;
    const signature = `${this.self.metadata.uid} ${this.self.metadata.generation} ${change}`;
    const delayMs = contention.delayMs(id, signature);
    if (delayMs === 0) {
      const written = await write();
      if (written.metadata.resourceVersion !== live.metadata.resourceVersion)
        contention.corrected(id, signature);
      return written;
    }
    this.requeueAfter(delayMs);
    const full = await cluster.resource(target).find(live.metadata.name, { signal: this.signal });
    const ours = cluster.managerOf(target.controller);
    const others = (full?.metadata.managedFields ?? []).filter(
      ({ manager, subresource }) =>
        manager !== ours && manager !== creatorOf(ours) && subresource !== 'status',
    );
    // The times are whole seconds, so several writers may be the latest.
    const latest = others
      .map(({ time }) => time)
      .sort()
      .at(-1);
    const rival = others.flatMap(({ time, manager }) => (time === latest ? [manager] : [])).join(' or ');
    const message = `${describeObject(live)} keeps being changed back by ${rival || 'another writer'}, so it is corrected less and less often; make the two agree`;
    throw new Halt({ state: 'refused', reason: 'Contested', message });
  }
}
