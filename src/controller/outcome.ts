/** How a pass ended, as made by `ready`, `progressing` and `waiting`. */
export class Outcome<Status = never> {
  /** Keeps a plain status from passing for an outcome. */
  declare private readonly nominal: never;

  /** @internal */
  constructor(
    readonly state: 'ready' | 'waiting',
    readonly reason: string,
    readonly message: string,
    readonly status?: Status,
    /** @internal */
    readonly applies = state === 'ready',
  ) {}
}

/** The resource is as its spec asks. `status`, if given, is the whole of its status. */
export function ready<Status = never>(status?: Status): Outcome<Status> {
  return new Outcome('ready', 'Reconciled', '', status);
}

/**
 * The resource is not ready, and no retry is due: the next pass comes when something that this one read has
 * changed. Returned from `render`, it leaves the children as they are. `status` is merged over the stored one.
 */
export function waiting<Status = never>(reason: string, message = '', status?: Status): Outcome<Status> {
  return new Outcome('waiting', checkReason(reason), message, status);
}

/** Like `waiting`, but the children that `render` has added are applied, and `reconcile` runs. */
export function progressing<Status = never>(reason: string, message = '', status?: Status): Outcome<Status> {
  return new Outcome('waiting', checkReason(reason), message, status, true);
}

/**
 * Throw this when trying again cannot help. The reason and message go to the `Ready` condition and an Event,
 * and the children stay as they are. Any other error is retried with backoff.
 */
export class TerminalError extends Error {
  override readonly name = 'TerminalError';
  readonly reason: string;

  constructor(reason: string, message: string, options?: { readonly cause?: unknown }) {
    super(message, options);
    this.reason = checkReason(reason);
  }
}

function checkReason(reason: string): string {
  if (/^[A-Za-z]([A-Za-z0-9_,:]{0,126}[A-Za-z0-9_])?$/.test(reason)) return reason;
  throw new Error(`The reason "${reason}" is not one word in CamelCase, such as ClusterMissing`);
}
