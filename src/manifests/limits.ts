/** What the reader refuses to go past, besides the limits of all YAML. docs/limits.md states them. */
export const limits = {
  /** Of one file, URL or standard input. */
  bytes: 32 * 1024 * 1024,
  /** Reading stops when it has found this many faults. */
  problems: 200,
};

export const tooLarge = `it is larger than ${limits.bytes / 1024 / 1024} MiB; split it into several files`;
