import { isApiError, isTransient } from '../../client/errors.js';
import { TerminalError } from '../../controller/outcome.js';
import { pausedAnnotation } from '../../controller/ownership.js';
import { withoutRingLabels } from '../../controller/ring.js';
import type { Status } from '../../controller/status.js';
import { isCustomKind } from '../../kind/define.js';
import { admit } from '../../kind/validate/admit.js';
import { fitMessage } from '../../kube/refusal.js';
import { explain, stackOf } from '../../util/errors.js';
import { clipMiddle } from '../../util/text.js';
import { traced } from '../record/tracing.js';
import { Judge } from './judge.js';
import { idOf, type RunningPass } from './pass.js';
import { asAuthorSees, checkedStatus, report, reportPause, storedFields, writeInterim } from './report.js';
import { Halt, Stale, Stopping, type Result } from './result.js';
import { joined, work, type Call } from './work.js';

// Fewer failures in a row than this, of a kind that passes by itself, are not worth a word in status.
const patience = 5;
// Container runtimes split a log line at 16 KB.
const maxLogged = 7000;
/** A pass that is still running after this many times `timeoutMs` no longer holds its resource. */
export const abandonFactor = 10;

/** One whole pass: the controller's work, then the status. It never rejects. */
export async function reconcile(pass: RunningPass, failures: number): Promise<Result> {
  let result: Result;
  try {
    result = await workAndReport(pass, failures);
  } catch (error) {
    result = error instanceof Halt ? statusContested(pass, error) : failure(pass, error, failures);
  }
  const untilNextMs = pass.scheduled && Math.max(0, pass.scheduled.next.getTime() - Date.now());
  const delays = [result.requeueMs, pass.requeueMs, untilNextMs].filter((ms) => ms !== undefined);
  if (delays.length === 0) return result;
  const requeueMs = Math.min(...delays);
  return { ...result, requeueMs, scheduled: requeueMs === untilNextMs };
}

async function workAndReport(pass: RunningPass, failures: number): Promise<Result> {
  const { kind } = pass.services.controller;
  const live = withoutRingLabels(pass.self.live);
  if (live.metadata.annotations?.[pausedAnnotation] === 'true') {
    await reportPause(pass);
    return { state: 'waiting', reason: 'Paused', message: '' };
  }

  const { value: self, issues } = isCustomKind(kind)
    ? admit(kind, asAuthorSees(kind, live))
    : { value: live, issues: [] };
  let turn = Promise.resolve();
  const writeStatus = (given: object): Promise<void> => {
    const write = async (): Promise<void> => {
      pass.signal.throwIfAborted();
      await writeInterim(pass, given);
    };
    // Tasks that run side by side would refuse each other, in every pass.
    return (turn = turn.then(write, write));
  };
  const call: Call = { self, ...pass.forAuthor(writeStatus) };
  const judge = new Judge(pass);
  let result: Result;
  try {
    const verdict = await withDeadline(pass, work(pass, call, issues, judge));
    if (!verdict) return { state: 'ready', reason: 'Released', message: '' };
    result = verdict.message ? { ...verdict, message: pass.secrets.redact(verdict.message) } : verdict;
  } catch (error) {
    if (error instanceof Halt) result = error.result;
    else if (error instanceof TerminalError)
      result = { state: 'refused', reason: error.reason, message: pass.secrets.redact(explain(error)) };
    else {
      result = failure(pass, error, failures);
      if (error instanceof Stopping || (isRetryable(error) && failures < patience)) return result;
    }
  }

  let given: Status | undefined;
  try {
    given = checkedStatus(pass, authorsStatus(pass, call, result, judge));
  } catch (error) {
    // A function written for valid resources is not at fault when it fails on an invalid one.
    if (!(error instanceof Halt) && result.state !== 'failed' && issues.length === 0)
      result = failure(pass, error, failures);
  }
  try {
    return { ...result, ...(await report(pass, result, given)) };
  } catch (error) {
    if (!isApiError(error, 'NotFound') || !error.status.details?.name) throw error;
    if (isCustomKind(kind) || !(await pass.writer.find({ kind, metadata: live.metadata }))) return result;
    throw new Error(`${kind.kind} has no status subresource, so "writesStatus" cannot work`, {
      cause: error,
    });
  }
}

/** JavaScript cannot stop a handler that hangs. It is left behind, with a signal that fails its every write. */
async function withDeadline<T>(pass: RunningPass, working: Promise<T>): Promise<T> {
  const { timeoutMs } = pass.services.controller.definition;
  const returned = (): void => void (pass.working = undefined);
  pass.working = working.then(returned, returned);
  const message = `The pass took longer than ${timeoutMs / 1000} s. The next starts when it has returned, or after ${(abandonFactor * timeoutMs) / 1000} s`;
  const timer = setTimeout(() => pass.abort(new Error(message)), timeoutMs);
  try {
    return await Promise.race([working, pass.aborted]);
  } finally {
    clearTimeout(timer);
  }
}

function authorsStatus(
  pass: RunningPass,
  { self, uses, api }: Call,
  { state, reason, message }: Result,
  judge: Judge,
): Status | undefined {
  const { status: hook, render, reconcile: acts } = pass.services.controller.definition;
  // What `reconcile` said last time stands until it has run again.
  const partial = pass.status && render && acts && !pass.reconciled;
  const status = partial ? joined(storedFields(pass.self), pass.status) : pass.status;
  if (!hook) return status;
  return traced('status', () =>
    hook(
      self,
      {
        state,
        reason,
        message,
        status,
        child: (kind, name, namespace) => api.child(kind, name, namespace),
        rollout(kind, name, namespace) {
          const ref = pass.childRef(kind, name, namespace);
          const live = pass.family.find(ref);
          return pass.rollouts.get(idOf(ref)) ?? (live && judge.cached(kind, live));
        },
      },
      uses,
    ),
  );
}

/** Status is the one place where that cannot be said. */
function statusContested(pass: RunningPass, { result }: Halt): Result {
  pass.services.events.record(pass.self.live, 'Warning', result.reason, result.message);
  pass.log.warn({ reason: result.reason }, result.message);
  return result;
}

function isRace(error: unknown): boolean {
  return error instanceof Stale || isApiError(error, 'Conflict', 'AlreadyExists');
}

function isRetryable(error: unknown): boolean {
  return isRace(error) || isTransient(error);
}

function failure(pass: RunningPass, error: unknown, failures: number): Result {
  const message = pass.secrets.redact(explain(error));
  const raced = error instanceof Stopping || (isRace(error) && failures < patience);
  // Only the text is logged: an error's other fields may hold a whole request.
  const stack =
    error instanceof Error && !isApiError(error) && !isRetryable(error)
      ? clipMiddle(pass.secrets.redact(stackOf(error)), maxLogged)
      : undefined;
  if (error instanceof Stopping) pass.log.warn('The pass was abandoned, as the operator is stopping');
  else
    pass.log[raced ? 'debug' : 'error'](
      { error: fitMessage(message, maxLogged), stack },
      'The pass failed, and will be retried',
    );
  return { state: 'failed', reason: 'ReconcileError', message, raced };
}
