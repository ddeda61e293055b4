import { isDeepStrictEqual } from 'node:util';
import { isApiError, isTransient } from '../../client/errors.js';
import type { Verdict } from '../../controller/define.js';
import { TerminalError, type Outcome } from '../../controller/outcome.js';
import { finalizerOf, type Live } from '../../controller/ownership.js';
import { render, toOutcome } from '../../controller/render.js';
import { conditionsOf, nextStatus, readyCondition, type Status } from '../../controller/status.js';
import { isCustomKind, type CustomKind } from '../../kind/define.js';
import { admit, admitStatus, type Issue } from '../../kind/validate/admit.js';
import { describeObject, type StoredObject } from '../../kube/kind.js';
import { messageOf } from '../../util/errors.js';
import { editable } from '../../util/frozen.js';
import { childRollout, syncChildren } from './children.js';
import { handlesFor } from './handles.js';
import { Halt, originOf, Stale, Stopping, type RunningPass } from './pass.js';

/** How a pass ended. `raced` lost to another writer, which is no fault, and runs again. */
export type Result = 'success' | 'terminal' | 'error' | 'raced';

/** What the work has come to so far. It is filled in as it goes, since the work may be abandoned. */
interface Progress {
  status?: Status;
  /** The resource is being deleted and we hold it no longer, so its status is not ours to write. */
  released?: boolean;
}

// Fewer failures in a row than this, of a kind that passes by itself, are not worth a word in status.
const patience = 5;

/** One whole pass: the controller's work, then the status. */
export async function reconcile(pass: RunningPass, failures: number): Promise<Result> {
  const { kind } = pass.services.controller;
  const { value: self, issues } = isCustomKind(kind)
    ? admit(kind, pass.self)
    : { value: pass.self, issues: [] };
  const uses = handlesFor(pass);
  const progress: Progress = {};
  let verdict: Verdict;
  let result: Result = 'success';
  try {
    verdict = await withDeadline(pass, work(pass, self, issues, uses, progress));
  } catch (error) {
    if (error instanceof Stopping) {
      pass.log.warn('The pass was abandoned, as the operator is stopping');
      return 'raced';
    }
    if (error instanceof Halt) verdict = error.verdict;
    else if (error instanceof TerminalError) {
      verdict = { state: 'refused', reason: error.reason, message: pass.redact(error.message) };
      result = 'terminal';
    } else {
      result = logFailure(pass, error, failures);
      if (isPassing(error) && failures < patience) return result;
      verdict = { state: 'failed', reason: 'ReconcileError', message: pass.redact(messageOf(error)) };
    }
  }
  if (progress.released) return result;

  let given = progress.status;
  try {
    given = checkedStatus(pass, authorsStatus(pass, self, verdict, given, uses));
  } catch (error) {
    given = undefined;
    // A function written for valid resources is not at fault when it fails on an invalid one.
    if (!(error instanceof Halt) && result !== 'error' && issues.length === 0) {
      result = logFailure(pass, error, failures);
      verdict = { state: 'failed', reason: 'ReconcileError', message: pass.redact(messageOf(error)) };
    }
  }
  try {
    await report(pass, verdict, given);
  } catch (error) {
    if (!isApiError(error, 'NotFound') || !error.status.details?.name)
      return logFailure(pass, error, failures);
  }
  return result;
}

async function work(
  pass: RunningPass,
  self: Live,
  issues: Issue[],
  uses: object,
  progress: Progress,
): Promise<Verdict> {
  const { controller, cluster } = pass.services;
  const { operatorName } = cluster.props;
  const { finalize } = controller.definition;
  const finalizer = finalizerOf(operatorName);
  const { finalizers = [], deletionTimestamp } = self.metadata;
  const conclude = ({ state, reason, message, status }: Outcome<object>): Verdict => {
    progress.status = status;
    return { state, reason, message };
  };

  const origin = originOf(controller, pass.key);
  if (cluster.doubts.has(origin)) {
    await cluster.readBack(origin, pass.signal);
    if (cluster.primary(controller.kind).store.objects.get(pass.key) !== pass.self)
      throw new Stale(`${describeObject(self)} has changed`);
  }

  if (deletionTimestamp) {
    const held = finalize && finalizers.includes(finalizer);
    const outcome = toOutcome(held ? await finalize(self, uses, pass) : undefined);
    if (held && outcome.state === 'ready')
      await setFinalizers(
        pass,
        finalizers.filter((each) => each !== finalizer),
      );
    progress.released = outcome.state === 'ready';
    return conclude(outcome);
  }

  // The server does not check again what it stored under an earlier schema.
  if (issues.length > 0)
    throw new TerminalError('InvalidSpec', issues.map(({ message }) => message).join('. '));
  if (finalize && !finalizers.includes(finalizer)) await setFinalizers(pass, [...finalizers, finalizer]);
  const { outcome, children } = await render(operatorName, controller, self, uses, pass);
  const verdict = conclude(outcome);
  pass.signal.throwIfAborted();
  return (children && (await syncChildren(pass, children))) ?? verdict;
}

/** JavaScript cannot stop a handler that hangs. It is left behind, with a signal that fails its every write. */
async function withDeadline<T>(pass: RunningPass, working: Promise<T>): Promise<T> {
  const { timeoutMs } = pass.services.controller.definition;
  const timer = setTimeout(
    () => pass.abort(new Error(`The pass took longer than ${timeoutMs / 1000} s`)),
    timeoutMs,
  );
  try {
    return await Promise.race([working, pass.aborted]);
  } finally {
    clearTimeout(timer);
  }
}

async function setFinalizers(pass: RunningPass, finalizers: string[]): Promise<void> {
  const { name, resourceVersion } = pass.self.metadata;
  pass.self = await pass.services.cluster.write(
    pass.target(pass.services.controller.kind, pass.self.metadata),
    (resource) =>
      resource.patch(name, { merge: { metadata: { finalizers, resourceVersion } } }, { signal: pass.signal }),
  );
}

function authorsStatus(
  pass: RunningPass,
  self: Live,
  verdict: Verdict,
  status: Status | undefined,
  uses: object,
): Status | undefined {
  const { child } = pass;
  const hook = pass.services.controller.definition.status;
  if (!hook) return status;
  return hook(
    self,
    {
      ...verdict,
      status,
      child,
      rollout(kind, name, namespace) {
        const live = child(kind, name, namespace);
        return live && childRollout(pass, kind, live);
      },
    },
    uses,
  );
}

function checkedStatus(pass: RunningPass, given: Status | undefined): Status | undefined {
  const { kind } = pass.services.controller;
  if (!given || !isCustomKind(kind)) return undefined;
  const { conditions, ...fields } = editable(given);
  const { value, issues } = admitStatus(kind, fields);
  if (issues.length === 0) return { ...value, conditions };
  throw new Error(
    `The controller gave a status that its schema refuses: ${issues.map(({ message }) => message).join('. ')}`,
  );
}

async function report(pass: RunningPass, verdict: Verdict, given: Status | undefined): Promise<void> {
  const { controller } = pass.services;
  const self = pass.self as Live & { status?: Status };
  const { state, reason, message } = verdict;
  const before = readyCondition(self.status);
  let after = undefined;
  if (isCustomKind(controller.kind)) {
    const status = nextStatus(self.status, given, verdict, self.metadata.generation);
    if (isDeepStrictEqual(status, self.status)) return;
    try {
      await writeStatus(pass, status);
    } catch (error) {
      const sound = isApiError(error, 'Invalid') ? soundPart(controller.kind, self.status) : undefined;
      const mended = sound && nextStatus(sound, given, verdict, self.metadata.generation);
      if (!mended || isDeepStrictEqual(mended, status)) throw error;
      await writeStatus(pass, mended);
    }
    after = readyCondition(status);
  }
  if (state === 'ready' || state === 'waiting' || (after && isDeepStrictEqual(after, before))) return;
  pass.event('Warning', reason, message);
  if (state !== 'failed') pass.log.warn({ reason }, `${describeObject(self)}: ${message}`);
}

async function writeStatus(pass: RunningPass, status: Status): Promise<void> {
  const { cluster, controller } = pass.services;
  // The whole object carries its version, so a status worked out from an old spec is refused.
  const object = { ...pass.self, status } as StoredObject;
  await cluster.write(pass.target(controller.kind, object.metadata), (resource) =>
    resource.updateStatus(object),
  );
}

/** A stored status without what its schema now refuses, which would block every later write. */
function soundPart(kind: CustomKind, stored: Status | undefined): Status {
  const passes = (part: object): boolean => admitStatus(kind, part).issues.length === 0;
  return {
    ...Object.fromEntries(
      Object.entries<unknown>({ ...stored }).filter(([name, value]) => passes({ [name]: value })),
    ),
    conditions: conditionsOf(stored).filter((condition) => passes({ conditions: [condition] })),
  };
}

function isRace(error: unknown): boolean {
  return error instanceof Stale || isApiError(error, 'Conflict', 'AlreadyExists');
}

function isPassing(error: unknown): boolean {
  return isRace(error) || isTransient(error);
}

export function logFailure(pass: RunningPass, error: unknown, failures: number): Result {
  const raced = isRace(error) && failures < patience;
  // Only the text is logged: an error's other fields may hold a whole request.
  const stack =
    error instanceof Error && !isApiError(error) && !isPassing(error)
      ? pass.redact(error.stack ?? '')
      : undefined;
  pass.log[raced ? 'debug' : 'error'](
    { error: pass.redact(messageOf(error)), stack },
    'The pass failed, and will be retried',
  );
  return raced ? 'raced' : 'error';
}
