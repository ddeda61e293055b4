import type { Status } from 'kubernetes-types/meta/v1.js';
import { isRecord } from '../util/json.js';

const reasons = {
  400: 'BadRequest',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  405: 'MethodNotAllowed',
  409: 'Conflict',
  410: 'Expired',
  413: 'RequestEntityTooLarge',
  415: 'UnsupportedMediaType',
  422: 'Invalid',
  429: 'TooManyRequests',
  500: 'InternalError',
  503: 'ServiceUnavailable',
  504: 'Timeout',
} as const;

/** Why the API server refused a request. */
export type ApiErrorReason =
  (typeof reasons)[keyof typeof reasons] | 'AlreadyExists' | 'Gone' | 'ServerTimeout' | 'Unknown';

/** The API server answered with a failure. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  /** The HTTP status code. */
  readonly code: number;
  readonly reason: ApiErrorReason;
  /** The Status that the server sent. `status.details.causes` names the fields at fault. */
  readonly status: Status;

  constructor(status: Status) {
    super(status.message);
    this.status = status;
    this.code = status.code ?? 500;
    const known: Partial<Record<number, ApiErrorReason>> = reasons;
    this.reason = (status.reason as ApiErrorReason | undefined) || (known[this.code] ?? 'Unknown');
  }
}

/** No whole answer came. A write that ends so may or may not have happened. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';
}

/** No cluster is configured, or its configuration cannot be used. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}

/** A command in a Pod ended with a code other than 0. */
export class ExecError extends Error {
  override readonly name = 'ExecError';
  readonly exitCode: number;
  // Private, so that logging the error does not print what may be secret.
  readonly #output: { readonly stdout: string; readonly stderr: string };

  constructor(message: string, exitCode: number, output: { stdout: string; stderr: string }) {
    super(message);
    this.exitCode = exitCode;
    this.#output = output;
  }

  get stdout(): string {
    return this.#output.stdout;
  }

  get stderr(): string {
    return this.#output.stderr;
  }
}

/** Whether `error` came from the API server, and for one of `wanted` if any are given. */
export function isApiError(error: unknown, ...wanted: ApiErrorReason[]): error is ApiError {
  return error instanceof ApiError && (wanted.length === 0 || wanted.includes(error.reason));
}

/** For `catch`: gives undefined for an API error with this reason, and rethrows any other. */
export function ignoring(reason: ApiErrorReason): (error: unknown) => undefined {
  return (error) => {
    if (!isApiError(error, reason)) throw error;
  };
}

/** Whether the server says that an object does not exist. A 404 that names none is about the kind, or is a proxy's. */
export function isAbsent(error: unknown): boolean {
  return isApiError(error, 'NotFound') && !!error.status.details?.name;
}

export function hasCause(error: unknown, cause: string): boolean {
  return isApiError(error) && !!error.status.details?.causes?.some(({ reason }) => reason === cause);
}

/** Whether a retry may succeed. */
export function isTransient(error: unknown): boolean {
  return error instanceof ConnectionError || (isApiError(error) && (error.code === 429 || error.code >= 500));
}

/** Proxies, and the server itself for an unknown path, answer in plain text where a Status is expected. */
export function failureOf(request: string, code: number, text: string): ApiError {
  try {
    const status: unknown = JSON.parse(text);
    if (isRecord(status) && status.kind === 'Status') return new ApiError({ ...status, code });
  } catch {
    // Not JSON: the text itself is the message.
  }
  return new ApiError({ code, message: `${request} gave ${code}: ${text.trim().slice(0, 200)}` });
}
