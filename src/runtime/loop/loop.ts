import { isDeepStrictEqual } from 'node:util';
import type { Controller } from '../../controller/define.js';
import { parentKey } from '../../controller/ownership.js';
import type { Resource } from '../../controller/status.js';
import { isSecret } from '../../kube/groups.js';
import { idOf, keyOf, resourceName, type Live } from '../../kube/kind.js';
import { messageOf } from '../../util/errors.js';
import type { Cache, Change } from '../cache/cache.js';
import { isSameButForPeers } from '../pass/own-resource.js';
import { namespaceTopic } from '../pass/reads.js';
import { Interrupt, pollMs, stale, type PassResult } from '../pass/result.js';
import { abandonFactor, RunningPass } from '../pass/run.js';
import { originOf, type Services } from '../pass/services.js';
import { PassWriter } from '../pass/writer.js';
import { Recorder } from '../record/recorder.js';
import { tracer } from '../record/tracing.js';
import type { PassRecord, TriggerType } from '../record/types.js';
import { meterBlocking } from './blocking.js';
import { Departures } from './departures.js';
import { Dependencies } from './dependencies.js';
import type { EventRecorder } from './events.js';
import { backoffMs, WorkQueue, type Lane, type Next, type QueueObserver } from './queue.js';
import type { ResourceState } from './resource-state.js';
import type { Gate, GateProps } from './role.js';
import { isSameProgress, judgedByRollout } from './status-only.js';

export interface ControllerMetrics extends QueueObserver {
  reconciled(result: PassResult, seconds: number): void;
  blocked(key: string): void;
}

/** A controller at the moment of a scrape. */
export interface Sample {
  readonly queue: WorkQueue;
  readonly triggers: Recorder['counts'];
  readonly states: ReadonlyMap<string, Readonly<ResourceState>>;
  readonly resources: Iterable<Live>;
}

export interface LoopProps extends Services {
  readonly events: EventRecorder;
  readonly concurrency: number;
  readonly metrics: {
    forController(controller: Controller, concurrency: number, sample: () => Sample): ControllerMetrics;
  };
  /** A pass that holds the thread for this long is reported. */
  readonly blockingMs: number;
  readonly gate?: (props: GateProps) => Gate;
}

const passEnded = new Error('The pass has ended; await every call that it makes');
// Passes that keep changing what they read are slowed down after this many, as a clock in `render` would never stop.
const freeFollowUps = 8;

function hasUnobservedSpec({ metadata, status }: Resource): boolean {
  return !!metadata.deletionTimestamp || status?.observedGeneration !== metadata.generation;
}

/** One controller at work: it turns changes into keys, and keys into passes. */
export class Loop {
  readonly queue: WorkQueue;
  readonly services: Services;
  readonly recorder = new Recorder();
  /** All that its passes read. */
  readonly caches: readonly Cache[];
  private readonly states = new Map<string, ResourceState>();
  private readonly dependencies = new Dependencies();
  private readonly metrics: ControllerMetrics;
  private readonly primary: Cache;
  private readonly gate?: Gate;
  private readonly departures: Departures;
  /** Until `start` it takes no notice of changes: they are another replica's to act on. */
  private started = false;
  private filled = false;
  private swept = false;
  private overdue = 0;

  constructor(private readonly props: LoopProps) {
    const { controller, cluster, events, connections, concurrency } = props;
    this.services = {
      controller,
      cluster,
      events,
      connections,
      log: props.log.child({ controller: controller.name }),
    };
    this.primary = cluster.primary(controller);
    this.departures = new Departures(this.services, (key, heldUid) => {
      this.stateOf(key).departed ??= { heldUid };
      this.trigger(key, 'resource');
    });
    this.metrics = props.metrics.forController(controller, concurrency, () => ({
      queue: this.queue,
      triggers: this.recorder.counts,
      states: this.states,
      resources: this.started ? this.resources() : [],
    }));
    const turn = (key: string, failures: number): Promise<Next> =>
      this.gate && !this.states.get(key)?.overdue
        ? this.gate.around(key, () => this.work(key, failures))
        : this.work(key, failures);
    this.queue = new WorkQueue(turn, concurrency, {
      ...this.metrics,
      due: (key, why) => this.recorder.triggered(this.stateOf(key), why),
    });

    const owned = new Set(controller.definition.owns.map((kind) => cluster.children(kind)));
    const readable = Object.values(controller.definition.uses).filter(({ verbs }) => verbs.includes('read'));
    const used = [
      ...readable.map((access) => cluster.used(access)),
      ...Object.values(cluster.podCaches(controller) ?? {}),
    ];
    this.caches = [...new Set([this.primary, ...owned, ...used])];
    const byRollout = judgedByRollout(controller);
    this.primary.onChange.push((change) => this.onResourceChange(change));
    for (const cache of this.caches) {
      const isPlain = byRollout.has(resourceName(cache.kind));
      const creates = readable.some((each) => cluster.used(each) === cache && each.verbs.includes('create'));
      cache.onChange.push((change) => {
        const isNews = owned.has(cache) && !(isPlain && isSameProgress(cache.kind, change));
        const woken = isNews ? this.onChildChange(cache, change) : [];
        this.onDependencyChange(cache, change, woken, creates);
      });
      cache.onState.push((namespace) => {
        if (namespace && this.swept) return this.onNamespaceChange(cache, namespace);
        // No pass runs before every cache is full: it would treat objects that are not listed yet as missing.
        this.filled = this.caches.every(({ filled }) => filled);
        this.sweep();
      });
    }
    this.gate = props.gate?.({
      ...this.services,
      caches: this.caches,
      writerFor: (key) => this.writerFor(key),
      onArrived: (key, self) => this.queue.add(key, hasUnobservedSpec(self) ? 'fresh' : 'backlog'),
    });
  }

  /** Call it once this replica may act, on caches that hold all that the last leader wrote or have yet to list. */
  start(): void {
    this.started = true;
    // An edit that came while this replica stood by is not to wait behind the backlog.
    if (this.services.controller.definition.writesStatus)
      for (const [key, self] of this.primary.store.objects)
        if (hasUnobservedSpec(self)) this.trigger(key, 'start');
    this.sweep();
  }

  /** Nothing runs, waits, is due for a retry or has yet to return. */
  get idle(): boolean {
    return this.queue.idle && this.overdue === 0 && this.departures.idle && (this.gate?.idle ?? true);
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
    this.departures.stop();
    await Promise.all([this.queue.stop(), this.gate?.stop()]);
  }

  /** Abandons the passes under way. */
  abort(reason: Error): void {
    for (const { pass } of this.states.values()) pass?.abort(reason);
  }

  private *resources(): Generator<Live> {
    const { store, props, kind } = this.primary;
    for (const [key, cached] of store.objects) {
      const whole = props.metadataOnly && !isSecret(kind) ? this.states.get(key)?.fetched : cached;
      if (whole) yield whole;
    }
  }

  private stateOf(key: string): ResourceState {
    let state = this.states.get(key);
    if (!state) this.states.set(key, (state = {}));
    return state;
  }

  /** For a resource that is gone. One that has taken its name inherits only what is still under way. */
  private forget(key: string): void {
    const state = this.stateOf(key);
    this.dependencies.clear(key, state);
    this.recorder.history.take(key);
    const { pass, overdue, uncertain } = state;
    if (!pass && !overdue && !this.primary.store.objects.has(key)) return void this.states.delete(key);
    // In place, as a pass that is under way holds it.
    for (const name of Object.keys(state)) delete state[name as keyof ResourceState];
    Object.assign(state, { pass, overdue, uncertain });
  }

  private writerFor(key: string): PassWriter {
    const { cluster, controller } = this.services;
    return new PassWriter({ cluster, origin: originOf(controller, key), memory: this.stateOf(key) });
  }

  private isOutside(key: string, { origin }: Change): boolean {
    return this.started && origin !== 'list' && origin !== originOf(this.services.controller, key);
  }

  private wake(key: string, type: TriggerType, cache: Cache, change: Change): void {
    this.recorder.changed(this.stateOf(key), type, cache, change);
    this.queue.add(key);
  }

  /** An object is often deleted because its resource was, and the two watch events may arrive in either order. */
  private doubtResource(key: string): void {
    const metadata = this.primary.store.objects.get(key)?.metadata;
    if (metadata) this.writerFor(key).markUncertain({ kind: this.primary.kind, metadata });
  }

  private onResourceChange(change: Change): void {
    if (!this.started) return;
    const { key, next, previous } = change;
    if (previous && previous.metadata.uid !== next?.metadata.uid) {
      // It is deleted, replaced, or another replica's now.
      if (this.isOutside(key, change))
        this.states.get(key)?.pass?.abort(new Interrupt(stale('The resource is gone')));
      this.props.events.forget(previous.metadata.uid);
      this.forget(key);
      if (!next) this.departures.onUncached(previous);
    }
    // A pass that changed its own spec has yet to act on that.
    const hasNewSpec = next && previous && next.metadata.generation !== previous.metadata.generation;
    if (hasNewSpec || (this.isOutside(key, change) && !this.isPeersBookkeeping(change)))
      this.wake(key, 'resource', this.primary, change);
  }

  /** Otherwise two failing controllers would trigger each other with their annotations, and never back off. */
  private isPeersBookkeeping({ next, previous, origin }: Change): boolean {
    const peers = this.services.cluster.peersOf(this.services.controller);
    if (peers.others.length === 0 || !next || !previous) return false;
    // Metadata does not show what else has changed, unless this is just our own write of a mark.
    const marks = ({ metadata }: Live): unknown => [metadata.finalizers, metadata.annotations];
    if (this.primary.props.metadataOnly && (!origin || isDeepStrictEqual(marks(next), marks(previous))))
      return false;
    return isSameButForPeers(peers, next, previous);
  }

  /** A namespace that comes or goes concerns only its own resources, and those that have had to wait for it. */
  private onNamespaceChange(cache: Cache, namespace: string): void {
    if (!cache.covers(namespace)) return;
    this.enqueue({ namespace }, 'resync');
    void this.departures.search(namespace);
    for (const key of this.dependencies.readersOf(cache, namespaceTopic(namespace)))
      this.trigger(key, 'resync');
  }

  /** Gives the keys that it has woken. */
  private onChildChange(cache: Cache, change: Change): string[] {
    const { next, previous } = change;
    const parents = new Set([previous, next].map((child) => child && parentKey(this.primary.kind, child)));
    const keys = [...parents].filter((key): key is string => !!key && this.isOutside(key, change));
    for (const key of keys) {
      if (previous && !next && this.primary.store.objects.has(key)) {
        (this.stateOf(key).deleted ??= new Map()).set(
          idOf({ kind: cache.kind, metadata: previous.metadata }),
          previous,
        );
        this.doubtResource(key);
      }
      this.wake(key, 'child', cache, change);
    }
    return keys;
  }

  private onDependencyChange(cache: Cache, change: Change, woken: readonly string[], creates: boolean): void {
    const isEdit = !!change.next && !!change.previous;
    for (const [key, reads] of this.dependencies.concerned(cache, change)) {
      if (woken.includes(key)) continue;
      if (this.isOutside(key, change)) {
        if (creates && !change.next) this.doubtResource(key);
        this.wake(key, 'dependency', cache, change);
      } else if (change.origin !== 'list') {
        // An edit gives its answer to the code that made it, so that code has not missed it.
        const missed = reads.filter(({ byRender }) => byRender || !isEdit);
        (this.stateOf(key).outdated ??= []).push(...missed.map((read) => ({ ...read, change })));
      }
    }
  }

  private trigger(key: string, why: TriggerType, lane?: Lane): void {
    this.recorder.triggered(this.stateOf(key), why);
    this.queue.add(key, lane);
  }

  private sweep(): void {
    if (!this.started || !this.filled) return;
    // Someone is waiting for these, while a pass of the others most likely finds nothing to do.
    if (this.services.controller.definition.writesStatus)
      for (const [key, self] of this.primary.store.objects)
        if (hasUnobservedSpec(self)) this.queue.add(key, 'backlog');
    this.enqueue({}, this.swept ? 'resync' : 'start');
    void this.departures.search();
    this.swept = true;
    this.queue.start();
  }

  private async work(key: string, failures: number): Promise<Next> {
    const state = this.stateOf(key);
    if (state.overdue) return { retry: true };
    const cached = this.primary.store.objects.get(key);
    if (cached) state.departed = undefined;
    const namespace = key.split('/').at(-2);
    // What is left of a kind that can no longer be listed may be long gone.
    if (!(cached ?? state.departed) || this.primary.problem(namespace) || !this.primary.covers(namespace))
      return void this.forget(key);
    // Its namespace has just been selected. Each cache queues it again when it has listed there.
    if (namespace && !this.caches.every((cache) => cache.covers(namespace))) return;
    if (cached && !this.primary.props.metadataOnly) return this.workOn(key, state, cached, failures);

    const { departed, fetched } = state;
    if (fetched && fetched.metadata.resourceVersion === cached?.metadata.resourceVersion)
      return this.workOn(key, state, fetched, failures);
    // The pass will see what changes during this read, so that needs no pass of its own.
    this.dependencies.clear(key, state);
    let live: Live | undefined;
    try {
      live = await this.departures.fetch(key, !cached);
    } catch (error) {
      this.services.log.error({ key, error: messageOf(error) }, 'Cannot read the resource; trying again');
      return { retry: true };
    }
    // It has changed meanwhile, which has queued it again.
    if (this.states.get(key) !== state || state.departed !== departed) return;
    return live ? this.workOn(key, state, live, failures) : void this.forget(key);
  }

  private async workOn(key: string, state: ResourceState, live: Live, failures: number): Promise<Next> {
    this.dependencies.clear(key, state);
    const deleted = [...(state.deleted ?? [])];
    const pass: RunningPass = new RunningPass({
      services: this.services,
      live,
      memory: state,
      failures,
      // Code that has outlived its pass watches nothing.
      watch: (cache, topic, interest) =>
        state.pass === pass && this.dependencies.add(key, state, { ...interest, cache, topic }),
    });
    const started = performance.now();
    state.pass = pass;
    const run = (): ReturnType<Loop['run']> => this.run(key, state, pass, live, started);
    const { result } = await (tracer ? tracer.pass(this.services.controller.name, pass.journal, run) : run());
    // A write that the author did not await would race the next pass.
    pass.abort(passEnded);
    state.pass = undefined;
    if (pass.working) this.holdUntilReturned(key, pass.working, started);
    if (this.primary.props.metadataOnly && !isSecret(live)) state.fetched = pass.self.live;
    if (result.cause?.code === 'Released') state.departed = undefined;
    // Removing the last finalizer is our own write, and brings no further pass to clear this.
    if (!this.primary.store.objects.has(key) && !state.departed) this.forget(key);
    else if (result.state !== 'failed' && result.cause?.code !== 'Contested') forgetDeleted(state, deleted);

    this.metrics.reconciled(result, (performance.now() - started) / 1000);
    // No watch tells of an object that has departed.
    const requeueMs = state.departed ? Math.min(result.requeueMs ?? pollMs, pollMs) : result.requeueMs;
    return this.next(key, state, { ...result, requeueMs });
  }

  private next(key: string, state: ResourceState, { state: ending, requeueMs, scheduled }: PassResult): Next {
    if (ending === 'failed') return { retry: true, afterMs: requeueMs, scheduled };
    state.followUps = state.outdated?.length ? (state.followUps ?? 0) + 1 : 0;
    for (const { cache, change } of state.outdated ?? [])
      this.recorder.changed(state, 'dependency', cache, change);
    if (state.followUps > freeFollowUps)
      return { afterMs: Math.min(backoffMs(state.followUps - freeFollowUps), requeueMs ?? Infinity) };
    if (state.followUps > 0) this.queue.add(key);
    return requeueMs === undefined ? undefined : { afterMs: requeueMs, scheduled };
  }

  private async run(
    key: string,
    state: ResourceState,
    pass: RunningPass,
    live: Live,
    started: number,
  ): Promise<{ result: PassResult; record: PassRecord }> {
    const { controller, cluster, log } = this.services;
    const triggers = this.recorder.take(state);
    const result = await meterBlocking(
      () => pass.run(),
      this.props.blockingMs,
      (ms) => {
        pass.log.warn(
          { blockedMs: Math.round(ms) },
          'The pass blocked the thread, and with it all other work',
        );
        this.metrics.blocked(key);
      },
    );
    const record = this.recorder.finished(state, {
      ...{ controller, triggers, result },
      manager: cluster.managerOf(controller),
      generation: live.metadata.generation,
      self: pass.self.live,
      journal: pass.journal,
      secrets: pass.secrets,
      log: pass.log,
      verbose: log.isLevelEnabled('debug'),
      durationMs: performance.now() - started,
    });
    return { result, record };
  }

  /** Code that has timed out may still act on an external system, where no signal stops it. */
  private holdUntilReturned(key: string, working: Promise<unknown>, started: number): void {
    const { controller, log } = this.services;
    this.stateOf(key).overdue = true;
    this.overdue++;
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
      this.stateOf(key).overdue = undefined;
      this.overdue--;
      this.trigger(key, 'retry');
    });
  }
}

/** Children that were deleted during the pass are left for the next one. */
function forgetDeleted(state: ResourceState, dealtWith: readonly [string, Live][]): void {
  for (const [id, child] of dealtWith) {
    if (state.deleted?.get(id) !== child) continue;
    state.deleted.delete(id);
    state.unchanged?.delete(id);
    if (state.recordedJobs?.get(id) === child.metadata.uid) state.recordedJobs.delete(id);
  }
  if (state.deleted?.size === 0) state.deleted = undefined;
}
