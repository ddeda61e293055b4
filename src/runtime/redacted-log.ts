import type { Log } from '../controller/define.js';
import { explain, stackOf } from '../util/errors.js';
import type { Redactor } from './redactor.js';

const maxDepth = 32;

/** `log` for an author's code, with Secrets blanked in each line's text and at any depth of its fields. */
export function redactedLog(log: Log, secrets: Redactor, common: object = {}): Log {
  const at =
    (level: keyof Log) =>
    (first: object | string, message?: string): void => {
      // As in pino, an error by itself or under `err` is the one whose stack is wanted.
      const given = typeof first === 'string' ? {} : first instanceof Error ? { err: first } : first;
      const { err } = given as { err?: unknown };
      const fields = blanked(given, secrets) as { err?: unknown };
      if (err instanceof Error) fields.err = copyOf(err, secrets);
      const text =
        typeof first === 'string' ? first : (message ?? (err instanceof Error ? explain(err) : ''));
      log[level]({ ...common, ...fields }, secrets.redact(String(text)));
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** An error's other fields may hold a whole request, or a client and its settings. */
function copyOf(error: Error, secrets: Redactor): object {
  const { name, code } = error as NodeJS.ErrnoException;
  const copy = blanked({ name, code, message: explain(error), stack: stackOf(error) }, secrets);
  // pino would otherwise give the constructor's name, Object, as its type.
  return Object.setPrototypeOf(copy, null) as object;
}

function blanked(root: unknown, secrets: Redactor): unknown {
  const copies = new Map<object, unknown>();
  const copy = (given: unknown, depth: number): unknown => {
    if (given instanceof Error) return secrets.redact(explain(given));
    const value = (given as { toJSON?(): unknown } | undefined)?.toJSON?.() ?? given;
    if (typeof value === 'string') return secrets.redact(value);
    if (typeof value !== 'object' || value === null) return value;
    if (depth === maxDepth) return '[too deep]';
    if (!copies.has(value)) {
      copies.set(value, '[Circular]');
      const entries = Object.entries(value).map(([key, each]) => [key, copy(each, depth + 1)] as const);
      copies.set(value, Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries));
    }
    return copies.get(value);
  };
  return copy(root, 0);
}
