/** What the reader refuses to go past. docs/apply.md states them. */
export const limits = {
  /** Of one file, URL or standard input. */
  bytes: 32 * 1024 * 1024,
  depth: 200,
  /** The values, and the characters, that aliases may add to one file. */
  aliasValues: 1_000_000,
  aliasCharacters: 32 * 1024 * 1024,
};

export const tooLarge = `it is larger than ${limits.bytes / 1024 / 1024} MiB; split it into several files`;
export const tooDeep = `values are nested more than ${limits.depth} deep`;
