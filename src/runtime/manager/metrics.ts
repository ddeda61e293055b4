import { collectDefaultMetrics, Counter, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client';
import type { Controller } from '../../controller/define.js';
import { resourceName } from '../../kube/kind.js';
import type { Cache } from '../cache/cache.js';
import type { ControllerMetrics, Sample } from '../loop/loop.js';

const passBuckets = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
const queueBuckets = exponentialBuckets(0.0001, 10, 8);
// Each takes a series for the life of the process. Those past this are counted with no name.
const maxBlockers = 100;
// Authors choose reasons, and may make them from data. Those past this many are counted as `Other`.
const maxReasons = 50;
// An outage can leave every resource not ready, and each takes a series.
const maxUnreadySeries = 1000;
const byController = ['controller'];
const byQueue = ['name', 'controller'];

/** The operator's metrics, under controller-runtime's names so that dashboards made for that work. */
export class Metrics {
  readonly registry = new Registry();
  private readonly samplers: (() => void)[] = [];

  private readonly passes = this.counter('controller_runtime_reconcile_total', 'Passes, by result', [
    'controller',
    'result',
  ]);
  private readonly errors = this.counter(
    'controller_runtime_reconcile_errors_total',
    'Passes that failed',
    byController,
  );
  private readonly terminal = this.counter(
    'controller_runtime_terminal_reconcile_errors_total',
    'Passes that failed and are not retried',
    byController,
  );
  private readonly time = this.histogram(
    'controller_runtime_reconcile_time_seconds',
    'Length of a pass',
    byController,
    passBuckets,
  );
  private readonly limit = this.gauge(
    'controller_runtime_max_concurrent_reconciles',
    'Most passes at a time',
    byController,
  );
  private readonly active = this.gauge('controller_runtime_active_workers', 'Passes under way', byController);
  private readonly overdue = this.gauge(
    'opkit_overdue_passes',
    'Passes that have timed out and not yet returned',
    byController,
  );
  private readonly triggers = this.counter('opkit_reconcile_triggers_total', 'What has asked for a pass', [
    'controller',
    'trigger',
  ]);
  private readonly unready = this.gauge(
    'opkit_resources_not_ready',
    'Resources that their last pass left not ready',
    ['controller', 'reason'],
  );
  private readonly unreadyResources = this.gauge(
    'opkit_resource_not_ready',
    '1 for each resource that its last pass left not ready, unless it is paused',
    ['controller', 'namespace', 'name'],
  );
  private readonly perResource = new Map<string, Gauge>();
  private readonly depth = this.gauge('workqueue_depth', 'Keys that wait', byQueue);
  private readonly adds = this.counter('workqueue_adds_total', 'Keys added', byQueue);
  private readonly retries = this.counter('workqueue_retries_total', 'Keys put back to be retried', byQueue);
  private readonly waited = this.histogram(
    'workqueue_queue_duration_seconds',
    'How long a key waited',
    byQueue,
    queueBuckets,
  );
  private readonly worked = this.histogram(
    'workqueue_work_duration_seconds',
    'How long a key took',
    byQueue,
    queueBuckets,
  );
  private readonly leader = this.gauge('leader_election_master_status', '1 on the leader, else 0', ['name']);
  private readonly requests = this.counter('rest_client_requests_total', 'Requests to the API server', [
    'code',
    'method',
    'host',
  ]);
  private readonly reviews = this.counter('controller_runtime_webhook_requests_total', 'Webhook requests', [
    'webhook',
    'code',
  ]);
  private readonly reviewTime = this.histogram(
    'controller_runtime_webhook_latency_seconds',
    'Length of a webhook request',
    ['webhook'],
    passBuckets,
  );

  private readonly forbidden = this.gauge(
    'opkit_watch_forbidden',
    '1 for each kind and namespace that may not be watched',
    ['resource', 'watched_namespace'],
  );
  private readonly blocks = this.counter(
    'opkit_reconcile_blocking_total',
    'Times that a pass held the thread for long',
    ['controller', 'resource'],
  );
  private readonly blockers = new Set<string>();

  /** Adds the process's own figures, which cost a timer and so are off until something serves them. */
  includeProcess(): void {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
  }

  text(): Promise<string> {
    for (const gauge of this.perResource.values()) gauge.reset();
    this.unreadyResources.reset();
    this.triggers.reset();
    for (const sample of this.samplers) sample();
    return this.registry.metrics();
  }

  forController(
    { name: controller, definition }: Controller,
    concurrency: number,
    sample: () => Sample,
  ): ControllerMetrics {
    const own = { controller };
    const queued = { name: controller, controller };
    // A series that starts at zero lets rate() see its first step.
    for (const result of ['success', 'error', 'requeue', 'requeue_after'])
      this.passes.inc({ controller, result }, 0);
    for (const counter of [this.errors, this.terminal]) counter.inc(own, 0);
    for (const counter of [this.adds, this.retries]) counter.inc(queued, 0);
    for (const histogram of [this.waited, this.worked]) histogram.zero(queued);
    this.time.zero(own);
    this.limit.set(own, concurrency);
    const reasons = new Set<string>();
    this.samplers.push(() => {
      const { queue, triggers: counts, states } = sample();
      this.depth.set(queued, queue.depth);
      this.active.set(own, queue.active);
      this.overdue.set(own, [...states.values()].filter(({ overdue }) => overdue).length);

      const unready = new Map(
        [...states].flatMap(([key, state]) => (state.unready ? [[key, state.unready]] : [])),
      );
      for (const [trigger, count] of Object.entries(counts))
        this.triggers.inc({ controller, trigger }, count);
      const totals = new Map([...reasons, 'Other'].map((reason) => [reason, 0]));
      for (const each of unready.values()) {
        if (reasons.size < maxReasons) reasons.add(each);
        const reason = reasons.has(each) ? each : 'Other';
        totals.set(reason, (totals.get(reason) ?? 0) + 1);
      }
      for (const [reason, total] of totals) this.unready.set({ controller, reason }, total);
      const unpaused = [...unready].filter(([key]) => !states.get(key)?.paused);
      for (const [key] of unpaused.slice(0, maxUnreadySeries)) {
        const [name = '', namespace = ''] = key.split('/').reverse();
        this.unreadyResources.set({ controller, namespace, name }, 1);
      }
    });
    for (const [name, measure] of Object.entries(definition.gauges ?? {})) {
      const gauge =
        this.perResource.get(name) ?? this.gauge(name, measure.help, ['controller', 'namespace', 'name']);
      this.perResource.set(name, gauge);
      this.samplers.push(() => {
        for (const resource of sample().resources) {
          const { namespace = '', name } = resource.metadata;
          try {
            const value = measure.value(resource);
            if (value !== undefined) gauge.set({ controller, namespace, name }, value);
          } catch {
            // One resource that breaks its schema must not cost the others their metrics.
          }
        }
      });
    }
    return {
      added: () => this.adds.inc(queued),
      retried: () => this.retries.inc(queued),
      blocked: (key) => {
        if (this.blockers.size < maxBlockers) this.blockers.add(key);
        this.blocks.inc({ ...own, resource: this.blockers.has(key) ? key : '' });
      },
      worked: (waited, took) => {
        this.waited.observe(queued, waited);
        this.worked.observe(queued, took);
      },
      reconciled: ({ state, raced, requeueMs }, seconds) => {
        const terminal = state === 'refused' && requeueMs === undefined;
        const failed = state === 'failed' || terminal;
        const label = raced
          ? 'requeue'
          : failed
            ? 'error'
            : requeueMs === undefined
              ? 'success'
              : 'requeue_after';
        this.passes.inc({ controller, result: label });
        if (label === 'error') this.errors.inc(own);
        if (terminal) this.terminal.inc(own);
        this.time.observe(own, seconds);
      },
    };
  }

  watching(caches: () => readonly Cache[]): void {
    this.samplers.push(() => {
      this.forbidden.reset();
      for (const { kind, forbiddenIn } of caches())
        for (const namespace of forbiddenIn)
          this.forbidden.set({ resource: resourceName(kind), watched_namespace: namespace }, 1);
    });
  }

  leading(name: string, isLeader: () => boolean): void {
    this.samplers.push(() => this.leader.set({ name }, Number(isLeader())));
  }

  requested(host: string, method: string, code: number | undefined): void {
    this.requests.inc({ code: code ?? '<error>', method, host });
  }

  reviewed(webhook: string, code: number, seconds: number): void {
    this.reviews.inc({ webhook, code });
    this.reviewTime.observe({ webhook }, seconds);
  }

  private counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  private gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.registry] });
  }

  private histogram(name: string, help: string, labelNames: string[], buckets: number[]): Histogram {
    return new Histogram({ name, help, labelNames, buckets, registers: [this.registry] });
  }
}
