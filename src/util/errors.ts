export function messageOf(error: unknown): string {
  try {
    // Node gives one with no message when every address of a host refuses a connection.
    if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
    return String(error instanceof Error ? error.message : error);
  } catch {
    return 'an object that has no message';
  }
}

/** What `work` gives, or undefined if it throws. */
export function orUndefined<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

// Far above what real code nests. A chain may also lead back to itself.
const maxErrors = 20;

/** The message, then those of its causes and of an AggregateError's parts, but for any that it quotes already. */
export function explain(error: unknown): string {
  const seen = new Set<unknown>();
  const tell = (each: unknown, said: string): string => {
    if (seen.has(each) || seen.size >= maxErrors) return '';
    seen.add(each);
    const { parts, cause } = innerOf(each);
    const own = parts.length > 0 && !(each as Error).message ? '' : ownMessage(each);
    const texts = new Set(parts.map((part) => tell(part, said + own)).filter(Boolean));
    const untold = parts.filter((part) => !seen.has(part)).length;
    const listed = [...texts, ...(untold > 0 ? [`and ${untold} more`] : [])].join('; ');
    const text = [said.includes(own) ? '' : own, listed].filter(Boolean).join(': ');
    return [text, cause === undefined ? '' : tell(cause, said + text)].filter(Boolean).join(': ');
  };
  return tell(error, '');
}

/** The stack, then those of its causes and parts. An error's other fields may hold a whole request, and stay out. */
export function stackOf(error: unknown): string {
  const errors = new Set([error]);
  for (const each of errors) {
    const { parts, cause } = innerOf(each);
    for (const inner of [...parts, cause]) if (errors.size < maxErrors) errors.add(inner);
  }
  return [...errors].flatMap((each) => (each instanceof Error && each.stack) || []).join('\nCaused by: ');
}

/** Libraries also throw plain objects, and errors that have only a name. */
function ownMessage(error: unknown): string {
  try {
    const { message, name } = Object(error) as Partial<Error>;
    return (typeof message === 'string' && (message || name)) || messageOf(error);
  } catch {
    return messageOf(error);
  }
}

function innerOf(error: unknown): { parts: readonly unknown[]; cause?: unknown } {
  try {
    const parts = error instanceof AggregateError && Array.isArray(error.errors) ? error.errors : [];
    return { parts, cause: (error instanceof Error ? error.cause : undefined) ?? undefined };
  } catch {
    return { parts: [] };
  }
}
