import { isApiError, isTransient } from '../../client/errors.js';
import type { Cause, Explained } from '../../controller/cause.js';
import { TerminalError } from '../../controller/outcome.js';
import type { Desired } from '../../converge/desired.js';
import { explain } from '../../util/errors.js';
import type { Problem } from '../cache/cache.js';

/** How a pass, or its work on one object, ended. Status, Events, previews, tests and the recorder all read this. */
export interface PassResult extends Explained {
  /** Another pass is due in this many milliseconds. One that has `failed` is also retried with backoff. */
  readonly requeueMs?: number;
  /** That pass is the next of its schedule. */
  readonly scheduled?: boolean;
  /** It failed only because another writer was quicker, which is no fault. */
  readonly raced?: boolean;
  /** What a failed pass threw. It may quote a Secret. */
  readonly error?: unknown;
  /** As `render` gave them. */
  readonly children?: readonly Desired[];
}

/** How often to check what we do not watch, such as the deletion of someone else's object. */
export const pollMs = 10_000;

export const reconciled: PassResult = { state: 'ready', reason: 'Reconciled', message: '' };

export function resultOf(
  state: PassResult['state'],
  cause: Cause,
  message: string,
  requeueMs?: number,
): PassResult {
  return { state, reason: cause.code, message, cause, requeueMs };
}

/** The pass acted on something that has changed since, and should simply run again. */
export function stale(message: string): PassResult {
  return { ...resultOf('failed', { code: 'ReconcileError' }, message), raced: true };
}

export function unlistable({ reason, message }: Problem): PassResult {
  return resultOf('waiting', { code: reason }, message);
}

export function namespaceTerminating(name = ''): PassResult {
  const cause = { code: 'NamespaceTerminating', object: { kind: 'Namespace', name } } as const;
  return resultOf(
    'waiting',
    cause,
    `Namespace ${name} is being deleted, so nothing is created in it`,
    pollMs,
  );
}

/** Unwinds the author's code when the pass cannot go on. */
export class Interrupt extends Error {
  constructor(readonly result: PassResult) {
    super(result.message);
  }
}

export function resultOfError(error: unknown): PassResult {
  if (error instanceof Interrupt) return error.result;
  if (error instanceof TerminalError)
    return { state: 'refused', reason: error.reason, message: explain(error) };
  const raced = isApiError(error, 'Conflict', 'AlreadyExists');
  return { ...resultOf('failed', { code: 'ReconcileError' }, explain(error)), error, raced };
}

/** Whether a retry is likely to succeed with no change to anything. */
export function isRetryable({ raced, error }: PassResult): boolean {
  return !!raced || isTransient(error);
}
