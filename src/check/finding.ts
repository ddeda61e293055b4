import { escapeForGo } from '../util/go-yaml.js';

/** `breaking` would break users. `warning` may surprise them. `right` is a new RBAC right. */
export type Level = 'breaking' | 'warning' | 'right';

export interface Finding {
  readonly level: Level;
  /** What changed: `Deployment ops/manager`, or `redis.testapp.timd.cn v1` for a version of a CRD. */
  readonly subject: string;
  readonly message: string;
}

/** As it is printed, and as `--accept` matches it. */
export function lineOf({ subject, message }: Pick<Finding, 'subject' | 'message'>): string {
  // The text comes from manifests, and must not be able to drive a terminal.
  return `${subject}: ${message}`.replace(/\p{Cc}/gu, (control) =>
    escapeForGo(JSON.stringify(control).slice(1, -1)),
  );
}

/** Records a finding about a subject that the caller has fixed. */
export type Report = (level: Level, message: string) => void;

/** The items of `these` that `those` lacks. */
export function missingFrom<T>(those: readonly T[] | undefined, these: readonly T[] | undefined): T[] {
  return (these ?? []).filter((item) => !those?.includes(item));
}
