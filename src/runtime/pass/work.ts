// The stages of a pass up to its status: finalize, or render, plan, execute, judge the children's health, and act.
import { Construct } from 'constructs';
import { isApiError } from '../../client/errors.js';
import { notReadyAnnotation } from '../../controller/cause.js';
import type { Log } from '../../controller/define.js';
import { Outcome, ready, TerminalError } from '../../controller/outcome.js';
import { finalizerOf, isPaused } from '../../controller/ownership.js';
import { scheduleAnnotation } from '../../controller/records.js';
import { joined, type Status } from '../../controller/status.js';
import type { Issue } from '../../kind/validate/admit.js';
import { describeObject, type Live } from '../../kube/kind.js';
import { problemWithShape } from '../../util/json-size.js';
import { traced } from '../record/tracing.js';
import type { Redactor } from '../redactor.js';
import type { AuthorContext } from './context.js';
import type { Correction, Corrections } from './corrections.js';
import type { Executor } from './execute.js';
import { healthOfChildren } from './health.js';
import type { Observer } from './observe.js';
import type { OwnResource } from './own-resource.js';
import { planJobRecords } from './plan/jobs.js';
import { allWritten, lacksConfig, plan } from './plan/plan.js';
import { unrenderedChildren } from './plan/prune.js';
import type { PlanInput } from './plan/types.js';
import type { Reads } from './reads.js';
import type { Rendering } from './render/child.js';
import { childrenIn, scopeFor } from './render/synthesize.js';
import { inWaves } from './render/waves.js';
import { isRetryable, pollMs, reconciled, resultOfError, type PassResult } from './result.js';
import type { Services } from './services.js';

export interface WorkProps {
  readonly services: Services;
  /** The resource as the author sees it, and what its schema finds wrong with it. */
  readonly admitted: { readonly value: Live; readonly issues: readonly Issue[] };
  readonly self: OwnResource;
  /** It had the finalizer when it left `only`. */
  readonly wasHeld: boolean;
  readonly log: Log;
  readonly author: AuthorContext;
  readonly planInput: PlanInput;
  readonly observer: Observer;
  readonly executor: Executor;
  readonly corrections: Corrections;
  readonly reads: Reads;
  readonly secrets: Redactor;
  readonly signal: AbortSignal;
}

/** It keeps how far it has come, since a timeout or an error may cut it off. */
export class Work {
  /** The author's status so far. */
  status?: Status;
  /** Each of the author's functions has run, and ended ready. The children may still be rolling out. */
  endedReady = false;
  rendering?: Rendering;
  /** When a child is to be looked at again, whatever the result. */
  requeueMs?: number;

  constructor(private readonly props: WorkProps) {}

  async run(): Promise<PassResult> {
    const { services, admitted, self, corrections, executor, planInput } = this.props;
    if (!self.live.metadata.deletionTimestamp) {
      executor.noteRecordedJobs();
      const stopped = await executor.run(() => planJobRecords(planInput));
      if (stopped) return stopped;
    }
    if (isPaused(self.live))
      return { state: 'waiting', reason: 'Paused', message: '', cause: { code: 'Paused' } };

    const finalizer = finalizerOf(self.peers.scope);
    const { finalize, only } = services.controller.definition;
    const finalizers = self.peers.finalizersOn(self.live);
    const held = finalizers.length > 0;
    if (self.live.metadata.deletionTimestamp || only?.matches(self.live) === false) return this.release(held);
    // An earlier release may have had `finalize`, and nothing else would ever remove what it added.
    if (held && !finalize) await self.setFinalizers([]);
    const misshapen = problemWithShape(self.live);
    if (misshapen) throw new TerminalError('InvalidSpec', `It ${misshapen}`);
    // The server does not check again what it stored under an earlier schema.
    if (admitted.issues.length > 0)
      throw new TerminalError('InvalidSpec', admitted.issues.map(({ message }) => message).join('. '));
    if (finalize && finalizers.join() !== finalizer) {
      const ref = { kind: self.kind, metadata: self.live.metadata };
      const correction: Correction = {
        ref,
        change: finalizer,
        isNew: true,
        undone: 'stripped of its finalizer',
      };
      const contested = await corrections.attempt(correction, () => self.setFinalizers([finalizer]));
      if (contested) return contested;
    }
    return this.monitor(await this.sync().catch(resultOfError));
  }

  /** A failure of `monitor` must not hide an earlier failure of the pass. */
  private async monitor(result: PassResult): Promise<PassResult> {
    const { services, admitted, author, signal, secrets, log } = this.props;
    const { monitor } = services.controller.definition;
    if (!monitor || signal.aborted || services.preview?.acts === false) return result;
    const [{ endedReady }, { scheduled }] = [this, author];
    this.endedReady = false;
    try {
      this.conclude(await traced('monitor', () => monitor(admitted.value, author.uses, author.api)));
      if (!scheduled) await this.recordScheduledRun();
      this.endedReady = endedReady;
      return result;
    } catch (error) {
      const failure = resultOfError(error);
      if (result.state === 'ready' || result.state === 'waiting') return failure;
      log.error({ error: secrets.redact(failure.message) }, 'monitor has failed too');
      this.requeueMs = Math.min(this.requeueMs ?? pollMs, pollMs);
      return result;
    }
  }

  /** For a resource that is being deleted, or has left `only`. */
  private async release(held: boolean): Promise<PassResult> {
    const { services, admitted, author, self, wasHeld } = this.props;
    const { finalize, onDeleting, render } = services.controller.definition;
    const isDeleted = !!self.live.metadata.deletionTimestamp;
    const args = [admitted.value, author.uses, author.api] as const;
    if (isDeleted && onDeleting) await traced('onDeleting', () => onDeleting(...args));
    if (finalize && (held || wasHeld)) {
      const outcome = this.conclude(await traced('finalize', () => finalize(...args)));
      if (outcome.state !== 'ready') return resultOfOutcome(outcome);
    }
    if (!isDeleted) {
      // It still exists, so the garbage collector will not delete its children.
      const pruned = render ? await this.writeChildren({ ...inWaves([]), seen: new Map() }) : reconciled;
      if (pruned.state !== 'ready') return pruned;
      await self.annotate({
        ...self.marking(notReadyAnnotation, undefined),
        ...self.marking(scheduleAnnotation, undefined),
      });
    }
    if (held) await self.setFinalizers([]);
    return { state: 'ready', reason: 'Released', message: '', cause: { code: 'Released' } };
  }

  private async sync(): Promise<PassResult> {
    const { services, planInput } = this.props;
    const { render, reconcile } = services.controller.definition;
    let [rendered, children] = [reconciled, reconciled];
    if (render) {
      const outcome = await this.render(render);
      rendered = resultOfOutcome(outcome);
      if (!this.rendering) return rendered;
      const { rendering } = this;
      children = await traced('write children', () => this.writeChildren(rendering));
      this.requeueMs = children.requeueMs;
      // A child that is held or refused is the cause of whatever the author then has to wait for.
      if (children.state === 'failed') return children;
      if (!allWritten(rendering, planInput.observed))
        return lacksConfig(planInput.observed) && children.state === 'waiting'
          ? this.actEarly(children)
          : children;
    }
    const acted = await this.act();
    const skipped = !!reconcile && services.preview?.acts === false;
    this.endedReady = rendered.state === 'ready' && acted.state === 'ready' && !skipped;
    if (children.state === 'stuck') return children;
    return [acted, rendered, children].find(({ state }) => state !== 'ready') ?? reconciled;
  }

  /** `reconcile` may be what creates the missing object. If it fails, that may be the cause or only an effect. */
  private async actEarly(children: PassResult): Promise<PassResult> {
    const acted = await this.act().catch(resultOfError);
    if (isRetryable(acted)) return acted;
    if (acted.state === 'ready' || acted.state === 'waiting') return children;
    const message = `${children.message}; reconcile has failed meanwhile: ${acted.message}`;
    return { ...acted, reason: children.reason, cause: children.cause, message };
  }

  private async act(): Promise<PassResult> {
    const { services, admitted, author } = this.props;
    const { controller, preview } = services;
    const { reconcile } = controller.definition;
    let [acted, isDone] = [reconciled, true];
    if (reconcile && (preview?.acts ?? true)) {
      const outcome = this.conclude(
        await traced('reconcile', () => reconcile(admitted.value, author.uses, author.api)),
      );
      [acted, isDone] = [resultOfOutcome(outcome), outcome.applies];
    }
    if (isDone) await this.recordScheduledRun();
    return acted;
  }

  private async recordScheduledRun(): Promise<void> {
    const { services, author, self } = this.props;
    if (author.scheduled?.due && !author.postponed && !services.preview)
      await self.record(self.marking(scheduleAnnotation, author.scheduled.last?.toISOString()));
  }

  /** Sets `rendering`, unless `render` returns `waiting()`. */
  private async render(
    render: NonNullable<Services['controller']['definition']['render']>,
  ): Promise<Outcome<Status>> {
    const { services, admitted, author, reads, secrets, signal, planInput } = this.props;
    const { controller } = services;
    const scope = scopeFor(controller.kind, admitted.value);
    reads.rendering = true;
    try {
      const returned = await traced('render', () => render(scope, admitted.value, author.uses, author.api));
      // As `(scope) => new MyChart(scope, 'app')` does, or code that makes an App of its own.
      const construct = Construct.isConstruct(returned) ? returned : undefined;
      const outcome = this.conclude(construct ? undefined : returned);
      if (!outcome.applies) return outcome;
      signal.throwIfAborted();
      const owner = {
        operatorName: planInput.owner.operatorName,
        controller,
        namespace: admitted.value.metadata.namespace,
      };
      const children = traced('synthesize', () =>
        childrenIn([scope, construct ?? scope], author.orders, owner),
      );
      for (const { object } of children) secrets.track(object);
      this.rendering = { ...inWaves(author.generated.placedIn(children)), seen: author.seen };
      return outcome;
    } finally {
      reads.rendering = false;
    }
  }

  private async writeChildren(rendering: Rendering): Promise<PassResult> {
    const { planInput, observer, executor } = this.props;
    observer.refresh(planInput.observed, rendering.children.values());
    const stopped = await executor.run(() => plan(rendering, planInput));
    observer.watchWritable(rendering.children.values());
    const result = stopped ?? healthOfChildren(rendering, planInput.observed);
    if (result.state === 'ready') return observer.unprunable(rendering.waves.flat()) ?? result;
    // A child under its old name may hold a port, a host name or the last of a quota, and it goes only after this one.
    const kind = isApiError(result.error, 'Invalid', 'Forbidden', 'BadRequest') && result.cause?.object?.kind;
    const earlier = kind
      ? unrenderedChildren(rendering, planInput).filter(({ live }) => live.kind === kind)
      : [];
    if (earlier.length === 0) return result;
    const names = earlier.map(({ live }) => describeObject(live)).sort();
    const hint = `What is no longer rendered is pruned only once all children are written; delete it if it is in the way: ${names.join(', ')}`;
    return { ...result, message: `${result.message}. ${hint}` };
  }

  private conclude(returned: unknown): Outcome<Status> {
    const outcome =
      returned instanceof Outcome ? (returned as Outcome<Status>) : ready(returned as Status | undefined);
    this.status = joined(this.status, outcome.status);
    return outcome;
  }
}

function resultOfOutcome({ state, reason, message }: Outcome<Status>): PassResult {
  return { state, reason, message };
}
