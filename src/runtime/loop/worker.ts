import { isSecret } from '../../kube/groups.js';
import type { Live } from '../../kube/kind.js';
import { messageOf } from '../../util/errors.js';
import type { Cache } from '../cache/cache.js';
import { pollMs, type PassResult } from '../pass/result.js';
import { abandonFactor, RunningPass } from '../pass/run.js';
import type { Services } from '../pass/services.js';
import { tracer } from '../record/tracing.js';
import type { PassRecord } from '../record/types.js';
import { meterBlocking } from './blocking.js';
import type { Enqueuer } from './enqueuer.js';
import { backoffMs, type Next, type WorkQueue } from './queue.js';
import type { ResourceState } from './resource-state.js';
import type { ResourceStates } from './resource-states.js';

export interface PassMetrics {
  reconciled(result: PassResult, seconds: number): void;
  blocked(key: string): void;
}

interface WorkerProps {
  readonly queue: WorkQueue;
  readonly metrics: PassMetrics;
  readonly blockingMs: number;
}

const passEnded = new Error('The pass has ended; await every call that it makes');
// Passes that keep changing what they read are slowed down after this many, as a clock in `render` would never stop.
const freeFollowUps = 8;

/** Turns each key that the queue hands out into a pass, and says when the next is due. */
export class Worker {
  /** How many passes have timed out and not yet returned. */
  overdue = 0;
  private readonly primary: Cache;

  constructor(
    private readonly services: Services,
    private readonly states: ResourceStates,
    private readonly enqueuer: Enqueuer,
    private readonly props: WorkerProps,
  ) {
    this.primary = services.cluster.primary(services.controller);
  }

  async work(key: string, failures: number): Promise<Next> {
    const state = this.states.of(key);
    if (state.overdue) return { retry: true };
    const cached = this.primary.store.objects.get(key);
    if (cached) state.departed = undefined;
    const namespace = key.split('/').at(-2);
    // What is left of a kind that can no longer be listed may be long gone.
    if (!(cached ?? state.departed) || this.primary.problem(namespace) || !this.primary.covers(namespace))
      return void this.states.forget(key);
    // Its namespace has just been selected. Each cache queues it again when it has listed there.
    if (namespace && !this.enqueuer.caches.every((cache) => cache.covers(namespace))) return;
    if (cached && !this.primary.props.metadataOnly) return this.workOn(key, state, cached, failures);

    const { departed, fetched } = state;
    if (fetched && fetched.metadata.resourceVersion === cached?.metadata.resourceVersion)
      return this.workOn(key, state, fetched, failures);
    // The pass will see what changes during this read, so that needs no pass of its own.
    this.states.dependencies.clear(key, state);
    let live: Live | undefined;
    try {
      live = await this.enqueuer.departures.fetch(key, !cached);
    } catch (error) {
      this.services.log.error({ key, error: messageOf(error) }, 'Cannot read the resource; trying again');
      return { retry: true };
    }
    // It has changed meanwhile, which has queued it again.
    if (this.states.byKey.get(key) !== state || state.departed !== departed) return;
    return live ? this.workOn(key, state, live, failures) : void this.states.forget(key);
  }

  private async workOn(key: string, state: ResourceState, live: Live, failures: number): Promise<Next> {
    this.states.dependencies.clear(key, state);
    const deleted = [...(state.deleted ?? [])];
    const pass: RunningPass = new RunningPass({
      services: this.services,
      live,
      memory: state,
      failures,
      // Code that has outlived its pass watches nothing.
      watch: (cache, topic, interest) =>
        state.pass === pass && this.states.dependencies.add(key, state, { ...interest, cache, topic }),
    });
    const started = performance.now();
    state.pass = pass;
    const run = (): ReturnType<Worker['run']> => this.run(key, state, pass, live, started);
    const { result } = await (tracer ? tracer.pass(this.services.controller.name, pass.journal, run) : run());
    // A write that the author did not await would race the next pass.
    pass.abort(passEnded);
    state.pass = undefined;
    if (pass.working) this.holdUntilReturned(key, pass.working, started);
    if (this.primary.props.metadataOnly && !isSecret(live)) state.fetched = pass.self.live;
    if (result.cause?.code === 'Released') state.departed = undefined;
    // Removing the last finalizer is our own write, and brings no further pass to clear this.
    if (!this.primary.store.objects.has(key) && !state.departed) this.states.forget(key);
    else if (result.state !== 'failed' && result.cause?.code !== 'Contested') forgetDeleted(state, deleted);

    this.props.metrics.reconciled(result, (performance.now() - started) / 1000);
    // No watch tells of an object that has departed.
    const requeueMs = state.departed ? Math.min(result.requeueMs ?? pollMs, pollMs) : result.requeueMs;
    return this.next(key, state, { ...result, requeueMs });
  }

  private next(key: string, state: ResourceState, { state: ending, requeueMs, scheduled }: PassResult): Next {
    if (ending === 'failed') return { retry: true, afterMs: requeueMs, scheduled };
    state.followUps = state.outdated?.length ? (state.followUps ?? 0) + 1 : 0;
    for (const { cache, change } of state.outdated ?? [])
      this.states.recorder.changed(state, 'dependency', cache, change);
    if (state.followUps > freeFollowUps)
      return { afterMs: Math.min(backoffMs(state.followUps - freeFollowUps), requeueMs ?? Infinity) };
    if (state.followUps > 0) this.props.queue.add(key);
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
    const triggers = this.states.recorder.take(state);
    const result = await meterBlocking(
      () => pass.run(),
      this.props.blockingMs,
      (ms) => {
        pass.log.warn(
          { blockedMs: Math.round(ms) },
          'The pass blocked the thread, and with it all other work',
        );
        this.props.metrics.blocked(key);
      },
    );
    const record = this.states.recorder.finished(state, {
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
    this.states.of(key).overdue = true;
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
      this.states.of(key).overdue = undefined;
      this.overdue--;
      this.enqueuer.trigger(key, 'retry');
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
