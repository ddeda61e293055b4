// One pass: observe, render, plan, execute, health, status. This file joins the stages, and none of them sees it.
import { setMaxListeners } from 'node:events';
import { isApiError } from '../../client/errors.js';
import { isPaused, Parent } from '../../controller/ownership.js';
import { withoutRecords } from '../../controller/records.js';
import { joined, type Resource, type Status } from '../../controller/status.js';
import type { Desired } from '../../converge/desired.js';
import { isCustomKind } from '../../kind/define.js';
import { admit } from '../../kind/validate/admit.js';
import { describeObject, idOf, keyOf, type Live } from '../../kube/kind.js';
import { fitMessage } from '../../kube/refusal.js';
import { plainRollout } from '../../kube/rollout.js';
import { stackOf } from '../../util/errors.js';
import { clipMiddle } from '../../util/text.js';
import { Journal } from '../record/journal.js';
import { traced } from '../record/tracing.js';
import { Redactor } from '../redactor.js';
import { AuthorContext } from './context.js';
import { Corrections } from './corrections.js';
import { Inspector } from './evidence.js';
import { Executor } from './execute.js';
import { PassLog } from './log.js';
import type { Memory } from './memory.js';
import { Observer } from './observe.js';
import { OwnResource } from './own-resource.js';
import { isToBeKept, withOwner } from './plan/keep.js';
import type { Owner, PlanInput } from './plan/types.js';
import { healthOf } from './pod-health.js';
import { Reads, type Watch } from './reads.js';
import type { Child, Rendering } from './render/child.js';
import { Interrupt, isRetryable, resultOf, resultOfError, stale, type PassResult } from './result.js';
import { originOf, type Services } from './services.js';
import { StatusWriter } from './status.js';
import { asAuthorSees, storedFields } from './stored-status.js';
import { Work, type WorkProps } from './work.js';
import { PassWriter } from './writer.js';

// Fewer transient failures in a row than this are not reported in status.
const maxSilentRetries = 5;
// `requeueAfter(0)` before a failure must not make a hot loop.
const minRequeueOnFailureMs = 1000;
// Container runtimes split a log line at 16 KB.
const maxLogged = 7000;
/** A pass that is still running after this many times `timeoutMs` no longer holds its resource. */
export const abandonFactor = 10;

export interface PassProps {
  readonly services: Services;
  readonly live: Resource;
  readonly memory: Memory;
  readonly watch: Watch;
  /** How many passes in a row have failed before this one. */
  readonly failures: number;
}

interface Stages extends Pick<WorkProps, 'admitted' | 'planInput' | 'author'> {
  readonly inspector: Inspector;
  readonly work: Work;
  readonly status: StatusWriter;
}

/** The operator may write no more, so the pass ends where it is. */
export const stopping = new Error('The operator is stopping');

export class RunningPass {
  readonly journal = new Journal();
  readonly log: PassLog;
  readonly secrets: Redactor;
  readonly self: OwnResource;
  /** The author's code, until it has really returned. */
  working?: Promise<unknown>;

  private readonly aborter = new AbortController();
  private readonly aborted: Promise<never>;
  private reject!: (reason: Error) => void;
  private readonly writer: PassWriter;
  private readonly owner: Owner;

  constructor(private readonly props: PassProps) {
    const { services, live, memory } = props;
    const { controller, cluster, connections, preview } = services;
    const { operatorName } = cluster.props;
    // Each request in flight listens, and how many there are is the author's choice.
    setMaxListeners(0, this.aborter.signal);
    this.aborted = new Promise((_resolve, reject) => (this.reject = reject));
    this.aborted.catch(() => undefined);
    this.log = new PassLog(services.log, live, this.journal);
    this.secrets = new Redactor(connections.secrets);
    this.secrets.track(live);
    const origin = originOf(controller, keyOf(live.metadata));
    this.writer = new PassWriter({
      cluster,
      origin,
      memory,
      signal: this.aborter.signal,
      journal: this.journal,
    });
    this.owner = {
      operatorName,
      manager: cluster.managerOf(controller),
      self: live,
      parent: new Parent(operatorName, controller.kind, live),
      preview: !!preview,
      nameWasTaken: (memory.reported?.cause ?? live.status?.opkit?.cause)?.code === 'NameTaken',
      adopts: (object) => !!controller.definition.adopt?.(object, live),
      requiredLabels: (kind) => cluster.requiredLabels(kind),
    };
    this.self = new OwnResource(
      controller.kind,
      live,
      this.writer,
      this.owner.manager,
      memory,
      cluster.peersOf(controller),
    );
  }

  abort(reason: Error): void {
    this.reject(reason);
    this.aborter.abort(reason);
  }

  /** It never rejects. */
  async run(): Promise<PassResult> {
    try {
      const { services, live } = this.props;
      const cached = (): Live | undefined =>
        services.cluster.primary(services.controller).store.objects.get(keyOf(live.metadata));
      const before = cached();
      if ((await this.writer.readBack()) && cached() !== before)
        return this.settled(stale(`${describeObject(live)} has changed`));
      return await this.runStages();
    } catch (error) {
      return this.settled(resultOfError(error));
    }
  }

  private async runStages(): Promise<PassResult> {
    const { live, memory, failures } = this.props;
    const stages = this.stages();
    const { work, status, author, planInput } = stages;
    const unchecked = this.props.services.controller.definition.unchecked?.(live);
    let result = unchecked
      ? resultOf('refused', { code: 'WriterUnchecked' }, unchecked)
      : this.settled(await this.withDeadline(work.run()).catch(resultOfError));
    const isSilent = result.error === stopping || (isRetryable(result) && failures < maxSilentRetries);
    if (isPaused(live)) await status.writePause();
    else if (!isSilent && result.cause?.code !== 'Released') result = await this.report(result, stages);

    if (author.scheduled || result.state !== 'failed')
      memory.nextScheduled = author.scheduled?.next.getTime();
    const { rendering } = work;
    const marked = (child: Child): Desired =>
      withOwner(child.object, isToBeKept(child, rendering as Rendering, planInput), this.owner);
    const children =
      rendering && this.owner.preview ? [...rendering.children.values()].map(marked) : undefined;
    return { ...withRequeue(result, work.requeueMs, author.requeueMs, memory.nextScheduled), children };
  }

  /** Gives each stage what it needs, and no more. */
  private stages(): Stages {
    const { owner, self, writer, secrets, log } = this;
    const { services, live, memory, watch } = this.props;
    const { controller, cluster, events } = services;
    const [{ kind }, { signal }, { manager }] = [controller, this.aborter, owner];
    const reads = new Reads(watch);
    const corrections = new Corrections(memory, live.metadata.generation);
    const observer = new Observer(controller, cluster, owner, reads, writer, memory);
    const inspector = new Inspector(services, live, reads, writer, secrets);
    const status = new StatusWriter({ services, self, observer, corrections, memory, writer, log, manager });
    const planInput: PlanInput = { owner, memory, observed: observer.observe(live) };
    const executor = new Executor(planInput, {
      ...{ self, observer, inspector, writer, corrections, memory, events, log, signal },
      client: cluster.props.client,
      harmless: cluster.harmless,
      storeJobRecords: (jobs) => status.writeJobRecords(jobs),
    });

    const visible = withoutRecords(owner.operatorName, live);
    const admitted = isCustomKind(kind)
      ? admit(kind, asAuthorSees(kind, visible))
      : { value: visible, issues: [] };
    const tools = {
      services,
      self,
      reads,
      writer,
      secrets,
      corrections,
      log,
      signal,
      manager,
      edited: new Map<string, string>(),
    };
    const author = new AuthorContext(tools, owner, observer, (part) => status.writeInterim(part, signal));
    const wasHeld = memory.departed?.heldUid === live.metadata.uid;
    const work = new Work({ ...tools, wasHeld, admitted, author, planInput, observer, executor });
    return { admitted, planInput, inspector, author, work, status };
  }

  private async report(ending: PassResult, stages: Stages): Promise<PassResult> {
    const { admitted, planInput, status } = stages;
    let result = ending;
    let statement = status.author.statement(undefined, false);
    try {
      const returned = this.authorsStatus(result, stages);
      statement = status.author.statement(returned, stages.work.endedReady);
    } catch (error) {
      // A function written for valid resources is not at fault when it fails on an invalid one.
      if (!(error instanceof Interrupt) && result.state !== 'failed' && admitted.issues.length === 0)
        result = this.settled(resultOfError(error));
    }
    try {
      return await status.write(result, statement, planInput.observed);
    } catch (error) {
      const failure = this.settled(resultOfError(error));
      // The status itself was refused, so only an Event can say so.
      if (!isRetryable(failure) && !isApiError(error, 'NotFound') && !this.aborter.signal.aborted)
        status.announce(failure);
      return failure;
    }
  }

  /** JavaScript cannot stop a handler that hangs. It is left behind, with a signal that fails its every write. */
  private async withDeadline<T>(working: Promise<T>): Promise<T> {
    const { timeoutMs } = this.props.services.controller.definition;
    const returned = (): void => void (this.working = undefined);
    this.working = working.then(returned, returned);
    const message = `The pass took longer than ${timeoutMs / 1000} s. The next starts when it has returned, or after ${(abandonFactor * timeoutMs) / 1000} s`;
    const timer = setTimeout(() => this.abort(new Error(message)), timeoutMs);
    try {
      return await Promise.race([working, this.aborted]);
    } finally {
      clearTimeout(timer);
    }
  }

  private authorsStatus(
    { state, reason, message, cause }: PassResult,
    { admitted, author, planInput, inspector, work, status }: Stages,
  ): Status | undefined {
    const { status: hook } = this.props.services.controller.definition;
    if (!hook || cause?.code === 'WriterUnchecked') return work.status;
    const stored = work.endedReady ? undefined : storedFields(this.self.kind, this.self.live);
    const report: Parameters<typeof hook>[1] = {
      state,
      reason,
      message,
      cause,
      status: joined(joined(stored, status.author.interim), work.status),
      child: (kind, name, namespace) => author.api.child(kind, name, namespace),
      rollout(kind, name, namespace) {
        const ref = author.childRef(kind, name, namespace);
        const outcome = planInput.observed.outcomes.get(idOf(ref));
        if (outcome?.is === 'written') return plainRollout(outcome.health);
        const live = author.api.child(kind, name, namespace);
        return live && plainRollout(healthOf(live, inspector.cached(kind, live), Date.now()));
      },
    };
    return traced('status', () => hook(admitted.value, report, author.uses));
  }

  /** `result` with no Secret in its message. A failure is logged. */
  private settled(result: PassResult): PassResult {
    const { log, secrets } = this;
    const { error } = result;
    const message = result.message && secrets.redact(result.message);
    if (result.state !== 'failed') return { ...result, message };
    const raced = error === stopping || (!!result.raced && this.props.failures < maxSilentRetries);
    // Only the text is logged: an error's other fields may hold a whole request.
    const stack =
      error instanceof Error && !isApiError(error) && !isRetryable(result)
        ? clipMiddle(secrets.redact(stackOf(error)), maxLogged)
        : undefined;
    if (error === stopping) log.warn('The pass was abandoned, as the operator is stopping');
    else
      log[raced ? 'debug' : 'error'](
        { error: fitMessage(message, maxLogged), stack },
        'The pass failed, and will be retried',
      );
    return { ...result, message, raced };
  }
}

/** A failed pass is retried with backoff, which a scheduled time cuts short, and so does the author's own timer. */
function withRequeue(
  result: PassResult,
  forChildren: number | undefined,
  asked: number | undefined,
  nextScheduled: number | undefined,
): PassResult {
  const failed = result.state === 'failed';
  const untilNextMs = nextScheduled && nextScheduled - Date.now();
  const due =
    untilNextMs === undefined || (failed && untilNextMs <= 0) ? undefined : Math.max(0, untilNextMs);
  const timers = failed
    ? [asked === undefined ? asked : Math.max(asked, minRequeueOnFailureMs)]
    : [result.requeueMs, forChildren, asked];
  const delays = [...timers, due].filter((ms) => ms !== undefined);
  const requeueMs = delays.length > 0 ? Math.min(...delays) : undefined;
  return { ...result, requeueMs, scheduled: requeueMs !== undefined && requeueMs === due };
}
