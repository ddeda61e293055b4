import type { Samples } from '../arbitrary.js';

export interface ExploreOptions {
  /** The same seed tries the same specs. @default 1 */
  readonly seed?: number;
  /**
   * How many changes are made on the API server, beside those that look wrong in memory. Ten times as many
   * combinations of fields are tried in memory, after every field on its own.
   * @default 20
   */
  readonly steps?: number;
  /** What to try in place of made-up values, by field: `{ 'spec.secretName': ['a', 'b'], 'spec.rules[].host': […] }`. */
  readonly values?: Samples;
  /** Fields that stay as the sample has them, with all inside them. `metadata.name` is one. @default [] */
  readonly skip?: readonly string[];
  /** Gets a line for each field and stage. @default - prints one every five seconds, and then the summary and hints */
  readonly onProgress?: (line: string) => void;
}

/** What an exploration that found nothing has done. */
export interface ExploreReport {
  readonly seed: number;
  /** Those that were set, changed or removed, such as `spec.rules[].host`. */
  readonly fields: readonly string[];
  /** Those for which the API server took no other value. Give them `values`. */
  readonly untried: readonly string[];
  /** What may be a bug, such as a field that changes nothing. */
  readonly hints: readonly string[];
  /** How many changes were tried, and how many of them on the API server. */
  readonly changes: number;
  readonly onServer: number;
  /** The resources whose watches were delayed, such as `deployments.apps`. */
  readonly delayed: readonly string[];
}
