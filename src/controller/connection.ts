import { unescape } from 'node:querystring';
import type { Registry } from 'prom-client';
import type { z } from 'zod';
import type { Kind } from '../kube/kind.js';
import type { Log } from './define.js';

type Flags = Readonly<Record<string, z.ZodType>>;

/** What the runtime lends a connection. */
export interface ConnectionContext<F extends Flags = Flags> {
  /** Each setting, from its flag or else its variable, as its schema has parsed it. */
  readonly flags: { readonly [Name in keyof F]: z.output<F[Name]> };
  /** It blanks the settings' passwords, and logs an error as its message. */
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

export interface ConnectionProps<T, F extends Flags> {
  /** Its settings, as text. `postgres-url` is the flag `--postgres-url` and the variable `POSTGRES_URL`. */
  readonly flags?: F;
  /** Called once on every replica, and again with backoff for as long as it throws or takes over a minute. */
  open(context: ConnectionContext<F>): T | Promise<T>;
  /** Called at shutdown, after the last pass. */
  close?(opened: T): unknown;
}

/** An outside system, for a controller's `uses`. Its handle is what `open` gave. */
export interface Connection<T = unknown> {
  readonly flags: Flags;
  open(context: ConnectionContext): T | Promise<T>;
  close?(opened: T): unknown;
}

/** Declares an outside system, such as a database pool, that the runtime opens and closes. */
export function defineConnection<T, F extends Flags = Record<never, never>>(
  props: ConnectionProps<T, F>,
): Connection<T> {
  for (const name of Object.keys(props.flags ?? {})) {
    if (!/^(?!no-)[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(name))
      throw new Error(`The flag "${name}": use lower-case words joined by "-", not starting with "no-"`);
  }
  return { ...props, flags: props.flags ?? {} };
}

export function variableOf(flag: string): string {
  return flag.toUpperCase().replaceAll('-', '_');
}

/** The passwords in a URL, each as it is written and as it is meant. The URL need not be valid. */
export function passwordsIn(text: string): string[] {
  const written = [/:\/\/[^:/]*:([^]+)@/.exec(text)?.[1], /[?&;]\w*password=([^&]+)/i.exec(text)?.[1]];
  // In a valid URL, an "@" may as well be in the path or the query.
  if (URL.canParse(text) && new URL(text).host) written[0] = new URL(text).password;
  return written.flatMap((each) => (each ? [each, unescape(each)] : []));
}

/** Every connection of `controllers`, with the first name that it has in a `uses`. */
export function connectionsOf(
  controllers: readonly {
    readonly definition: { readonly connections: Readonly<Record<string, Connection>> };
  }[],
): Map<Connection, string> {
  const named = controllers.flatMap(({ definition }) => Object.entries(definition.connections));
  return new Map(named.reverse().map(([name, connection]) => [connection, name]));
}

/** The flags of all those connections, each once. */
export function settingsOf(controllers: Parameters<typeof connectionsOf>[0]): [string, z.ZodType][] {
  return [...new Map([...connectionsOf(controllers).keys()].flatMap(({ flags }) => Object.entries(flags)))];
}
