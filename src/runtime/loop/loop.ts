import type { Controller } from '../../controller/define.js';
import { isSecret } from '../../kube/groups.js';
import type { Live } from '../../kube/kind.js';
import type { Cache } from '../cache/cache.js';
import type { Services } from '../pass/services.js';
import type { Recorder } from '../record/recorder.js';
import { Enqueuer, hasUnobservedSpec } from './enqueuer.js';
import type { EventRecorder } from './events.js';
import { WorkQueue, type Next, type QueueObserver } from './queue.js';
import type { ResourceState } from './resource-state.js';
import { ResourceStates } from './resource-states.js';
import type { Gate, GateProps } from './role.js';
import { Worker, type PassMetrics } from './worker.js';

export type ControllerMetrics = QueueObserver & PassMetrics;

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

/** One controller at work: its `Enqueuer` turns changes into keys, and its `Worker` turns keys into passes. */
export class Loop {
  readonly queue: WorkQueue;
  readonly services: Services;
  readonly recorder: Recorder;
  /** All that its passes read. */
  readonly caches: readonly Cache[];
  private readonly states: ResourceStates;
  private readonly enqueuer: Enqueuer;
  private readonly worker: Worker;
  private readonly gate?: Gate;

  constructor(props: LoopProps) {
    const { controller, cluster, events, connections, concurrency, blockingMs } = props;
    const log = props.log.child({ controller: controller.name });
    const services = (this.services = { controller, cluster, events, connections, log });
    const states = (this.states = new ResourceStates(services, cluster.primary(controller)));
    this.recorder = states.recorder;
    const metrics = props.metrics.forController(controller, concurrency, () => ({
      queue: this.queue,
      triggers: this.recorder.counts,
      states: states.byKey,
      resources: this.enqueuer.started ? this.resources() : [],
    }));
    const turn = (key: string, failures: number): Promise<Next> =>
      this.gate && !states.byKey.get(key)?.overdue
        ? this.gate.around(key, () => this.worker.work(key, failures))
        : this.worker.work(key, failures);
    this.queue = new WorkQueue(turn, concurrency, {
      ...metrics,
      due: (key, why) => this.recorder.triggered(states.of(key), why),
    });
    this.enqueuer = new Enqueuer(services, states, this.queue);
    this.worker = new Worker(services, states, this.enqueuer, { queue: this.queue, metrics, blockingMs });
    this.caches = this.enqueuer.caches;
    this.gate = props.gate?.({
      ...this.services,
      caches: this.caches,
      writerFor: (key) => states.writerFor(key),
      onArrived: (key, self) => this.queue.add(key, hasUnobservedSpec(self) ? 'fresh' : 'backlog'),
    });
  }

  /** Call it once this replica may act, on caches that hold all that the last leader wrote or have yet to list. */
  start(): void {
    this.enqueuer.start();
  }

  /** Nothing runs, waits, is due for a retry or has yet to return. */
  get idle(): boolean {
    return (
      this.queue.idle &&
      this.worker.overdue === 0 &&
      this.enqueuer.departures.idle &&
      (this.gate?.idle ?? true)
    );
  }

  enqueue(...request: Parameters<Enqueuer['enqueue']>): void {
    this.enqueuer.enqueue(...request);
  }

  /** Starts nothing more, and resolves when what is under way has finished. */
  async stop(): Promise<void> {
    this.enqueuer.departures.stop();
    await Promise.all([this.queue.stop(), this.gate?.stop()]);
  }

  /** Abandons the passes under way. */
  abort(reason: Error): void {
    for (const { pass } of this.states.byKey.values()) pass?.abort(reason);
  }

  private *resources(): Generator<Live> {
    const { store, props, kind } = this.services.cluster.primary(this.services.controller);
    for (const [key, cached] of store.objects) {
      const whole = props.metadataOnly && !isSecret(kind) ? this.states.byKey.get(key)?.fetched : cached;
      if (whole) yield whole;
    }
  }
}
