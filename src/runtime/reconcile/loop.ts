import { parentKey } from '../../controller/ownership.js';
import type { Cache, Change } from '../cache/cache.js';
import type { ControllerMetrics, Metrics } from '../manager/metrics.js';
import { Contention } from './contention.js';
import { Dependencies } from './dependencies.js';
import { originOf, RunningPass, type Services } from './pass.js';
import { WorkQueue, type Next } from './queue.js';
import { logFailure, reconcile } from './reconcile.js';

export interface LoopProps extends Omit<Services, 'dependencies' | 'contention'> {
  readonly concurrency: number;
  readonly metrics: Metrics;
}

const passEnded = new Error('The pass has ended; await every call that it makes');

/** One controller at work: it turns changes into keys, and keys into passes. */
export class Loop {
  readonly queue: WorkQueue;
  private readonly services: Services;
  private readonly metrics: ControllerMetrics;
  private readonly primary: Cache;
  private readonly passes = new Set<RunningPass>();

  constructor({ concurrency, metrics, ...shared }: LoopProps) {
    const { controller, cluster } = shared;
    const log = shared.log.child({ controller: controller.name });
    const dependencies = new Dependencies();
    this.services = { ...shared, log, dependencies, contention: new Contention() };
    this.metrics = metrics.forController(controller.name, concurrency, () => this.queue);
    this.queue = new WorkQueue((key, failures) => this.work(key, failures), concurrency, this.metrics);

    const wake = (key: string | undefined, { origin, next }: Change, remakes = false): void => {
      if (!key || origin === 'list' || origin === originOf(controller, key)) return;
      // A child often goes because its resource has, and the two watches need not tell of it in that order.
      const metadata = remakes && !next && this.primary.store.objects.get(key)?.metadata;
      if (metadata)
        cluster.doubt({ kind: controller.kind, metadata, controller, origin: originOf(controller, key) });
      this.queue.add(key);
    };
    this.primary = cluster.primary(controller.kind);
    this.primary.onChange.push((change) => {
      const { key, next, previous } = change;
      if (previous && previous.metadata.uid !== next?.metadata.uid)
        shared.events.forget(previous.metadata.uid);
      // A pass that changed its own spec has yet to act on that.
      if (next && previous && next.metadata.generation !== previous.metadata.generation) this.queue.add(key);
      else wake(key, change);
    });
    const owned = new Set(controller.definition.owns.map((kind) => cluster.children(kind)));
    for (const cache of owned) {
      cache.onChange.push((change) => {
        for (const child of [change.next, change.previous])
          wake(child && parentKey(controller.kind, child), change, true);
      });
    }
    const readable = Object.values(controller.definition.uses).filter(({ verbs }) => verbs.includes('read'));
    const used = new Set(readable.map((access) => cluster.used(access)));
    for (const cache of used) {
      const creates = readable.some((each) => cluster.used(each) === cache && each.verbs.includes('create'));
      cache.onChange.push((change) => {
        for (const key of dependencies.concerned(cache, change)) wake(key, change, creates);
      });
    }

    // No pass runs before every cache is full: it would take what it cannot see yet for missing.
    const caches = [...new Set([this.primary, ...owned, ...used])];
    for (const cache of caches) {
      cache.onState.push(() => {
        if (!caches.every(({ filled }) => filled)) return;
        for (const key of this.primary.store.objects.keys()) this.queue.add(key, 'backlog');
        this.queue.start();
      });
    }
  }

  /** Abandons the passes under way. */
  abort(reason: Error): void {
    for (const pass of this.passes) pass.abort(reason);
  }

  private forget(key: string): void {
    const { dependencies, cluster, controller } = this.services;
    dependencies.clear(key);
    cluster.doubts.delete(originOf(controller, key));
  }

  private async work(key: string, failures: number): Promise<Next> {
    const self = this.primary.store.objects.get(key);
    if (!self) return void this.forget(key);
    this.services.dependencies.clear(key);
    const pass = new RunningPass(this.services, self);
    const started = performance.now();
    this.passes.add(pass);
    // A fault of our own must not cost a worker for good.
    const result = await reconcile(pass, failures).catch((error) => logFailure(pass, error, failures));
    this.passes.delete(pass);
    // A write that the author did not await would race the next pass.
    pass.abort(passEnded);
    // Removing the last finalizer is our own write, and brings no further pass to clear these.
    if (!this.primary.store.objects.has(key)) this.forget(key);

    const { requeueMs } = pass;
    const next =
      result === 'error' || result === 'raced'
        ? 'retry'
        : requeueMs === undefined
          ? undefined
          : { afterMs: requeueMs };
    this.metrics.reconciled(result, requeueMs !== undefined, (performance.now() - started) / 1000);
    return next;
  }
}
