// The life of the connections in `uses`: opened with backoff, checked, given to passes, and closed.
import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { connectionsOf, type Connection, type ConnectionContext } from '../../controller/connection.js';
import type { Controller } from '../../controller/define.js';
import { readFlags, type FlagSource } from '../../controller/flags.js';
import { explain } from '../../util/errors.js';
import { unlessAborted, wait } from '../../util/wait.js';
import type { OpenConnections } from '../pass/services.js';
import { redactedLog } from '../redacted-log.js';
import { Redactor } from '../redactor.js';

export interface ConnectionsProps extends Pick<ConnectionContext, 'metrics' | 'enqueue'> {
  readonly controllers: readonly Controller[];
  readonly source: FlagSource;
  readonly log: Logger;
  /** By their names in `uses`: stand-ins, which are used instead of opening them. */
  readonly replaced?: Readonly<Record<string, unknown>>;
}

type Probe = 'ready' | 'live';
interface Check {
  readonly title: string;
  error?: string;
}
type State =
  { readonly open: true; readonly value: unknown } | { readonly open: false; readonly why: string };

const firstRetryMs = 500;
const maxRetryMs = 30_000;
const checkEveryMs = 5000;
const checkMs = 3000;
const openMs = 60_000;
// With the 20 s for draining passes, these fit in the default termination grace period of 30 s.
const workEndsMs = 2000;
const closeMs = 5000;
// An external system that does not answer must not keep the other controllers from starting.
const firstTryMs = 5000;

/** Throws whenever it is used, so that a pass which does without it can go on. */
export function unavailable(message: string): unknown {
  const fail = (): never => {
    throw new Error(message);
  };
  return new Proxy(fail, { get: (_target, key) => (key === 'then' ? undefined : fail()), apply: fail });
}

export class Connections implements OpenConnections {
  readonly secrets: string[] = [];
  private readonly flags = new Map<Connection, { name: string; flags: Record<string, unknown> }>();
  private readonly states = new Map<Connection, State>();
  /** Two checks may have one title, as when one function makes two connections. */
  private readonly failing = { ready: new Set<Check>(), live: new Set<Check>() };
  /** The background work that has begun, until it has returned. */
  private readonly working = new Set<Promise<void>>();
  private readonly closing = new AbortController();
  private startLeading!: (signal: AbortSignal) => void;
  private readonly leading = new Promise<AbortSignal>((resolve) => (this.startLeading = resolve));

  /** Throws if a setting is missing or wrong. */
  constructor(private readonly props: ConnectionsProps) {
    setMaxListeners(0, this.closing.signal);
    const names = props.controllers.flatMap(({ definition }) => Object.entries(definition.connections));
    for (const name of Object.keys(props.replaced ?? {})) {
      const meant = names.filter(([each]) => each === name);
      if (meant.length === 0) throw new Error(`No controller has a connection named "${name}" in "uses"`);
      for (const [, connection] of meant)
        this.states.set(connection, { open: true, value: props.replaced?.[name] });
    }
    for (const [connection, name] of connectionsOf(props.controllers))
      if (!this.states.has(connection)) this.flags.set(connection, { name, flags: this.parse(connection) });
  }

  handle(name: string, connection: Connection): unknown {
    const state = this.states.get(connection);
    return state?.open
      ? state.value
      : unavailable(`The connection ${name} is not open: ${state?.why ?? 'it has not answered yet'}`);
  }

  problems(probe: Probe): string[] {
    const closed = [...this.flags].filter(
      ([connection]) => probe === 'ready' && !this.states.get(connection)?.open,
    );
    // A probe's answer is open to anyone who can reach the Pod, so the cause is only logged.
    return [
      ...closed.map(([, { name }]) => `the connection ${name} is not open`),
      ...[...this.failing[probe]].map(({ title }) => `the check ${title} fails`),
    ];
  }

  /** Resolves when each has been tried once. Those that failed go on being tried. */
  async open(): Promise<void> {
    const tried = [...this.flags.keys()].map(
      (connection) => new Promise<void>((resolve) => void this.keepOpening(connection, resolve)),
    );
    await unlessAborted(Promise.all(tried), AbortSignal.timeout(firstTryMs)).catch(() => undefined);
  }

  /** Starts the work that only a leader does. `signal` ends it. */
  lead(signal: AbortSignal): void {
    this.startLeading(signal);
  }

  async close(): Promise<void> {
    this.closing.abort();
    // It may still be using what is about to be closed.
    await unlessAborted(Promise.all(this.working), AbortSignal.timeout(workEndsMs)).catch(() =>
      this.props.log.warn('Background work has not ended with its signal'),
    );
    await Promise.all(
      [...this.flags.keys()].map((connection) => this.closeOne(connection, this.states.get(connection))),
    );
  }

  private parse(connection: Connection): Record<string, unknown> {
    const { values, secrets } = readFlags(connection.flags, this.props.source, /password|token|secret|key/);
    this.secrets.push(...secrets);
    return values;
  }

  private explain(error: unknown): string {
    return new Redactor(this.secrets).redact(explain(error));
  }

  private async keepOpening(connection: Connection, tried: () => void): Promise<void> {
    const { name, flags } = this.flags.get(connection) as { name: string; flags: Record<string, unknown> };
    const { controllers, metrics, enqueue } = this.props;
    const log = this.props.log.child({ connection: name });
    for (let failures = 0; !this.closing.signal.aborted; failures++) {
      const attempt = new AbortController();
      const signal = AbortSignal.any([attempt.signal, this.closing.signal]);
      // Its checks and background work start only once `open` has succeeded. If that fails, its metrics are unregistered.
      const starts: (() => Promise<void>)[] = [];
      const own = new Set<string>();
      const registry = Object.assign(Object.create(metrics) as typeof metrics, {
        registerMetric(metric: Parameters<typeof metrics.registerMetric>[0]): void {
          if (attempt.signal.aborted) return;
          metrics.registerMetric(metric);
          own.add((metric as unknown as { name: string }).name);
        },
      });
      const start = (task: () => Promise<void>): void =>
        void (!signal.aborted && this.states.get(connection)?.open ? task() : starts.push(task));
      const check = (probe: Probe) => (title: string, run: () => unknown) =>
        start(() => this.keepChecking(probe, title, run, log));
      const timer = setTimeout(
        () => attempt.abort(new Error(`It did not answer in ${openMs / 1000} s`)),
        openMs,
      ).unref();
      const open = async (): Promise<unknown> => {
        const value = await connection.open({
          flags,
          log: redactedLog(log, new Redactor(this.secrets)),
          signal,
          metrics: registry,
          enqueue,
          health: { ready: check('ready'), live: check('live') },
          whileLeading: (work) => start(() => this.keepWorking(work, log)),
        });
        if (signal.aborted) await this.closeOne(connection, { open: true, value });
        return value;
      };
      try {
        const value = await unlessAborted(open(), signal);
        this.states.set(connection, { open: true, value });
        for (const task of starts) void task();
        // Their passes have failed meanwhile, and would otherwise wait for their backoff.
        for (const { kind, definition } of controllers)
          if (Object.values(definition.connections).includes(connection)) enqueue(kind);
        return;
      } catch (error) {
        if (this.closing.signal.aborted) return;
        attempt.abort();
        for (const metric of own) metrics.removeSingleMetric(metric);
        this.states.set(connection, { open: false, why: this.explain(error) });
        log.error({ error: this.explain(error) }, 'Cannot open the connection; trying again');
      } finally {
        clearTimeout(timer);
        tried();
      }
      await pause(failures, this.closing.signal);
    }
  }

  private async keepChecking(probe: Probe, title: string, run: () => unknown, log: Logger): Promise<void> {
    const failing = this.failing[probe];
    const check: Check = { title };
    while (!this.closing.signal.aborted) {
      try {
        if ((await unlessAborted(Promise.resolve().then(run), AbortSignal.timeout(checkMs))) === false)
          throw new Error('it gave false');
        if (failing.delete(check)) log.info({ check: title }, 'A health check passes again');
      } catch (error) {
        if (!failing.has(check) || check.error !== this.explain(error))
          log.warn({ check: title, error: this.explain(error) }, 'A health check fails');
        check.error = this.explain(error);
        failing.add(check);
      }
      await wait(checkEveryMs, this.closing.signal).catch(() => undefined);
    }
  }

  private async keepWorking(work: (signal: AbortSignal) => unknown, log: Logger): Promise<void> {
    const signal = AbortSignal.any([await this.leading, this.closing.signal]);
    const ended = this.retrying(work, signal, log);
    this.working.add(ended);
    await ended;
    this.working.delete(ended);
  }

  private async retrying(
    work: (signal: AbortSignal) => unknown,
    signal: AbortSignal,
    log: Logger,
  ): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      const started = performance.now();
      try {
        return void (await work(signal));
      } catch (error) {
        if (!signal.aborted)
          log.error({ error: this.explain(error) }, 'Background work has failed; starting it again');
      }
      if (performance.now() - started > maxRetryMs) failures = 0;
      await pause(failures, signal);
    }
  }

  private async closeOne(connection: Connection, state: State | undefined): Promise<void> {
    if (!state?.open) return;
    const closed = Promise.resolve().then(() => connection.close?.(state.value));
    await unlessAborted(closed, AbortSignal.timeout(closeMs)).catch((error: unknown) =>
      this.props.log.warn(
        { connection: this.flags.get(connection)?.name, error: this.explain(error) },
        'Cannot close the connection',
      ),
    );
  }
}

function pause(failures: number, signal: AbortSignal): Promise<void> {
  return wait(Math.min(firstRetryMs * 2 ** failures, maxRetryMs), signal).catch(() => undefined);
}
