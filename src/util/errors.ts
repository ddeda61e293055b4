export function messageOf(error: unknown): string {
  try {
    // Node gives one with no message when every address of a host refuses a connection.
    if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
    return String(error instanceof Error ? error.message : error);
  } catch {
    return 'an object that has no message';
  }
}
