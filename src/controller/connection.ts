import type { Registry } from 'prom-client';
import type { z } from 'zod';
import type { Kind } from '../kube/kind.js';
import type { Log } from './define.js';
import { checkFlagNames, type FlagSchemas } from './flags.js';

/** What a connection's `open` is given. */
export interface ConnectionContext<F extends FlagSchemas = FlagSchemas> {
  /** Each setting, from its flag or else its variable, as its schema has parsed it. */
  readonly flags: { readonly [Name in keyof F]: z.output<F[Name]> };
  /** It redacts the settings' passwords, and logs an error as its message. */
  readonly log: Log;
  /** Aborts just before `close`, or when this call of `open` has failed. */
  readonly signal: AbortSignal;
  /** For metrics of your own, which are served with the operator's. */
  readonly metrics: Registry;
  /** A check fails its probe by throwing, by giving false, or by taking over 3 s. */
  readonly health: Readonly<Record<'ready' | 'live', (name: string, check: () => unknown) => void>>;
  /** Asks for a pass of one resource, or with no name of each in the namespace or in all. It sends no request. */
  readonly enqueue: (kind: Kind, which?: { readonly name?: string; readonly namespace?: string }) => void;
  /** Runs `work` only on the leader, until its signal aborts. If it throws, it is run again with backoff. */
  readonly whileLeading: (work: (signal: AbortSignal) => unknown) => void;
}

export interface ConnectionProps<T, F extends FlagSchemas> {
  /** Its settings, as text. `postgres-url` is the flag `--postgres-url` and the variable `POSTGRES_URL`. */
  readonly flags?: F;
  /** Called once on every replica, and again with backoff for as long as it throws or takes over a minute. */
  open(context: ConnectionContext<F>): T | Promise<T>;
  /** Called at shutdown, after the last pass. */
  close?(opened: T): unknown;
}

/** An external system, for a controller's `uses`. Its handle is what `open` gave. */
export interface Connection<T = unknown, Inputs = Record<string, unknown>> {
  readonly flags: FlagSchemas;
  /** For type inference only, and never set. */
  readonly types?: { readonly inputs: Inputs };
  open(context: ConnectionContext): T | Promise<T>;
  close?(opened: T): unknown;
}

/** Declares an external system, such as a database pool, that the runtime opens and closes. */
export function defineConnection<T, F extends FlagSchemas = Record<never, never>>(
  props: ConnectionProps<T, F>,
): Connection<T, { [Name in keyof F]: string | z.input<F[Name]> }> {
  checkFlagNames(props.flags ?? {});
  return { ...props, flags: props.flags ?? {} };
}

/** Every connection of `controllers`, with the first name that it has in a `uses`. */
export function connectionsOf(
  controllers: readonly {
    readonly definition: { readonly connections?: Readonly<Record<string, Connection>> };
  }[],
): Map<Connection, string> {
  const named = controllers.flatMap(({ definition }) => Object.entries(definition.connections ?? {}));
  return new Map(named.reverse().map(([name, connection]) => [connection, name]));
}
