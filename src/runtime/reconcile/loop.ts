import { parentKey } from '../../controller/ownership.js';
import { keyOf, resourceName, type Live } from '../../kube/kind.js';
import type { Cache, Change } from '../cache/cache.js';
import { meterBlocking } from '../manager/blocking.js';
import type { ControllerMetrics, Metrics } from '../manager/metrics.js';
import { Recorder } from '../record/recorder.js';
import { tracer } from '../record/tracing.js';
import type { PassRecord, TriggerType } from '../record/types.js';
import { Moves } from '../shard/moves.js';
import { Contention } from './contention.js';
import { Dependencies } from './dependencies.js';
import type { EventRecorder } from './events.js';
import { idOf, originOf, RunningPass, type Services } from './pass.js';
import { WorkQueue, type Lane, type Next } from './queue.js';
import { abandonFactor, reconcile } from './reconcile.js';
import { isSameProgress, judgedByRollout } from './status-only.js';
import { Stale, type Result } from './result.js';

export interface LoopProps extends Omit<Services, 'dependencies' | 'contention' | 'events'> {
  readonly events: EventRecorder;
  readonly concurrency: number;
  readonly metrics: Metrics;
  /** A pass that holds the thread for this long is reported. */
  readonly blockingMs: number;
}

const passEnded = new Error('The pass has ended; await every call that it makes');

function isUnanswered({ metadata, status }: Live & { status?: { observedGeneration?: number } }): boolean {
  return !!metadata.deletionTimestamp || status?.observedGeneration !== metadata.generation;
}

/** One controller at work: it turns changes into keys, and keys into passes. */
export class Loop {
  readonly queue: WorkQueue;
  readonly services: Services;
  readonly recorder = new Recorder();
  private readonly metrics: ControllerMetrics;
  private readonly primary: Cache;
  /** All that its passes read. */
  readonly caches: readonly Cache[];
  /** Until `start` it takes no notice of changes: they are another replica's to act on. */
  private started = false;
  private filled = false;
  private swept = false;
  private readonly moves?: Moves;
  private readonly blockingMs: number;
  private readonly passes = new Set<RunningPass>();
  /** The keys whose pass has timed out and not yet returned. They hold their resource, but no worker. */
  private readonly overdue = new Set<string>();
  /** By key, then by `idOf`: the children that others have deleted, as they were last seen. */
  private readonly departed = new Map<string, Map<string, Live>>();

  constructor({ concurrency, metrics, blockingMs, ...shared }: LoopProps) {
    this.blockingMs = blockingMs;
    const { controller, cluster } = shared;
    const log = shared.log.child({ controller: controller.name });
    const dependencies = new Dependencies();
    this.services = { ...shared, log, dependencies, contention: new Contention() };
    this.primary = cluster.primary(controller.kind);
    this.metrics = metrics.forController(controller, concurrency, () => ({
      queue: this.queue,
      overdue: this.overdue.size,
      recorder: this.recorder,
      resources: this.started ? this.primary.store.objects.values() : [],
    }));
    const turn = (key: string, failures: number): Promise<Next> =>
      this.moves && !this.overdue.has(key)
        ? this.moves.around(key, () => this.work(key, failures))
        : this.work(key, failures);
    this.queue = new WorkQueue(turn, concurrency, {
      ...this.metrics,
      due: (key, next) =>
        this.recorder.triggered(key, next === 'retry' ? next : next.scheduled ? 'schedule' : 'timer'),
    });

    const isNews = (key: string | undefined, { origin }: Change): key is string =>
      this.started && !!key && origin !== 'list' && origin !== originOf(controller, key);
    const add = (key: string, type: TriggerType, cache: Cache, change: Change): void => {
      this.recorder.changed(key, type, cache, change);
      this.queue.add(key);
    };
    const wake = (
      key: string | undefined,
      type: TriggerType,
      cache: Cache,
      change: Change,
      remakes = false,
    ): void => {
      if (!isNews(key, change)) return;
      // A child often goes because its resource has, and the two watches need not tell of it in that order.
      const metadata = remakes && !change.next && this.primary.store.objects.get(key)?.metadata;
      if (metadata)
        cluster.writerFor(originOf(controller, key)).markUncertain({ kind: controller.kind, metadata });
      add(key, type, cache, change);
    };
    this.primary.onChange.push((change) => {
      if (!this.started) return;
      const { key, next, previous } = change;
      if (previous && previous.metadata.uid !== next?.metadata.uid) {
        shared.events.forget(previous.metadata.uid);
        this.departed.delete(key);
        this.recorder.forget(key);
      }
      // A pass that changed its own spec has yet to act on that.
      if (next && previous && next.metadata.generation !== previous.metadata.generation)
        add(key, 'resource', this.primary, change);
      else wake(key, 'resource', this.primary, change);
    });
    const owned = new Set(controller.definition.owns.map((kind) => cluster.children(kind)));
    const byRollout = judgedByRollout(controller);
    for (const cache of owned) {
      const name = resourceName(cache.kind);
      cache.onChange.push((change) => {
        if (byRollout.has(name) && !dependencies.childKinds.has(name) && isSameProgress(cache.kind, change))
          return;
        const { next, previous } = change;
        const key = previous && parentKey(controller.kind, previous);
        if (previous && !next && isNews(key, change) && this.primary.store.objects.has(key)) {
          const gone = this.departed.get(key) ?? new Map<string, Live>();
          this.departed.set(key, gone.set(idOf({ kind: cache.kind, metadata: previous.metadata }), previous));
        }
        wake(key, 'child', cache, change, true);
        const nextKey = next && parentKey(controller.kind, next);
        if (nextKey !== key) wake(nextKey, 'child', cache, change, true);
      });
    }
    const readable = Object.values(controller.definition.uses).filter(({ verbs }) => verbs.includes('read'));
    const used = new Set([
      ...readable.map((access) => cluster.used(access)),
      ...Object.values(cluster.podCaches(controller) ?? {}),
    ]);
    for (const cache of used) {
      const creates = readable.some((each) => cluster.used(each) === cache && each.verbs.includes('create'));
      cache.onChange.push((change) => {
        for (const key of dependencies.concerned(cache, change))
          wake(key, 'dependency', cache, change, creates);
      });
    }

    this.caches = [...new Set([this.primary, ...owned, ...used])];
    for (const cache of this.caches) {
      cache.onState.push(() => {
        // No pass runs before every cache is full: it would take what it cannot see yet for missing.
        this.filled = this.caches.every(({ filled }) => filled);
        this.sweep();
      });
    }
    if (cluster.props.shard)
      this.moves = new Moves({
        ...this.services,
        shard: cluster.props.shard,
        caches: this.caches,
        onArrived: (key, self) => this.queue.add(key, isUnanswered(self) ? 'fresh' : 'backlog'),
        onLeft: (key) => {
          for (const pass of this.passes)
            if (pass.key === key) pass.abort(new Stale('It has left this shard'));
        },
      });
  }

  /** Call it once this replica may act, on caches that hold all that the last leader wrote or have yet to list. */
  start(): void {
    this.started = true;
    // What a standby has seen go unanswered is not to wait behind the backlog.
    if (this.services.controller.definition.writesStatus)
      for (const [key, self] of this.primary.store.objects)
        if (isUnanswered(self)) this.trigger(key, 'start');
    this.sweep();
  }

  /** Nothing runs, waits, is due for a retry or has yet to return. */
  get idle(): boolean {
    return this.queue.idle && this.overdue.size === 0 && (this.moves?.idle ?? true);
  }

  /** Asks for a pass of one resource, or with no name of each in the namespace or in all. */
  enqueue(
    { name, namespace }: { readonly name?: string; readonly namespace?: string } = {},
    why: TriggerType = 'outside',
  ): void {
    const { objects } = this.primary.store;
    const { kind } = this.services.controller;
    if (name !== undefined) {
      if (kind.namespaced && !namespace)
        throw new Error(`enqueue needs the namespace of ${kind.kind} ${name}`);
      const key = keyOf({ name, namespace: kind.namespaced ? namespace : undefined });
      if (this.started && objects.has(key)) this.trigger(key, why);
    } else if (this.started)
      for (const key of objects.keys())
        if (!namespace || key.startsWith(`${namespace}/`)) this.trigger(key, why, 'backlog');
  }

  /** Starts nothing more, and resolves when what is under way has finished. */
  async stop(): Promise<void> {
    await Promise.all([this.queue.stop(), this.moves?.stop()]);
  }

  /** Abandons the passes under way. */
  abort(reason: Error): void {
    for (const pass of this.passes) pass.abort(reason);
  }

  private trigger(key: string, why: TriggerType, lane?: Lane): void {
    this.recorder.triggered(key, why);
    this.queue.add(key, lane);
  }

  private sweep(): void {
    if (!this.started || !this.filled) return;
    // Someone is waiting for these, while a pass of the others most likely finds nothing to do.
    if (this.services.controller.definition.writesStatus)
      for (const [key, self] of this.primary.store.objects)
        if (isUnanswered(self)) this.queue.add(key, 'backlog');
    this.enqueue({}, this.swept ? 'resync' : 'start');
    this.swept = true;
    this.queue.start();
  }

  private forget(key: string): void {
    this.recorder.forget(key);
    const { dependencies, cluster, controller } = this.services;
    dependencies.clear(key);
    cluster.writerFor(originOf(controller, key)).forget();
  }

  /** Those that went during the pass stay for the next. */
  private forgetDeparted(key: string, dealtWith: readonly [string, Live][]): void {
    const gone = this.departed.get(key);
    for (const [id, child] of dealtWith) if (gone?.get(id) === child) gone.delete(id);
    if (gone?.size === 0) this.departed.delete(key);
  }

  private async work(key: string, failures: number): Promise<Next> {
    if (this.overdue.has(key)) return 'retry';
    const self = this.primary.store.objects.get(key);
    // What is left of a kind that can no longer be listed may be long gone.
    if (!self || this.primary.problem(self.metadata.namespace)) return void this.forget(key);
    // Its namespace has just been selected. Each cache queues it again when it has listed there.
    const { namespace } = self.metadata;
    if (namespace && !this.caches.every((cache) => cache.covers(namespace))) return;
    this.services.dependencies.clear(key);
    const gone = [...(this.departed.get(key) ?? [])];
    const pass = new RunningPass(this.services, self, () => this.departed.get(key));
    const started = performance.now();
    this.passes.add(pass);
    const run = (): ReturnType<Loop['run']> => this.run(pass, failures, started);
    const { result } = await (tracer ? tracer.pass(pass, run) : run());
    this.passes.delete(pass);
    // A write that the author did not await would race the next pass.
    pass.abort(passEnded);
    if (pass.working) this.holdUntilReturned(key, pass.working, started);
    // Removing the last finalizer is our own write, and brings no further pass to clear these.
    if (!this.primary.store.objects.has(key)) this.forget(key);
    else if (result.state !== 'failed' && result.reason !== 'Contested') this.forgetDeparted(key, gone);

    this.metrics.reconciled(result, (performance.now() - started) / 1000);
    if (result.state === 'failed') return 'retry';
    return result.requeueMs === undefined
      ? undefined
      : { afterMs: result.requeueMs, scheduled: result.scheduled };
  }

  private async run(
    pass: RunningPass,
    failures: number,
    started: number,
  ): Promise<{ result: Result; record: PassRecord }> {
    const triggers = this.recorder.take(pass.key);
    const result = await meterBlocking(
      () => reconcile(pass, failures),
      this.blockingMs,
      (ms) => {
        pass.log.warn(
          { blockedMs: Math.round(ms) },
          'The pass blocked the thread, and with it all other work',
        );
        this.metrics.blocked(pass.key);
      },
    );
    return { result, record: this.recorder.finished(pass, triggers, result, performance.now() - started) };
  }

  /** Code that has timed out may still act on an outside system, where no signal stops it. */
  private holdUntilReturned(key: string, working: Promise<unknown>, started: number): void {
    const { controller, log } = this.services;
    this.overdue.add(key);
    const limitMs = Math.min(
      started + abandonFactor * controller.definition.timeoutMs - performance.now(),
      2 ** 31 - 1,
    );
    let timer: NodeJS.Timeout;
    const limit = new Promise<true>((resolve) => (timer = setTimeout(resolve, limitMs, true).unref()));
    void Promise.race([working, limit]).then((abandoned) => {
      clearTimeout(timer);
      if (abandoned === true)
        log.error({ key }, 'A pass has never returned, and no longer holds its resource');
      this.overdue.delete(key);
      this.trigger(key, 'retry');
    });
  }
}
