import { isRecord } from '../util/json.js';
import { clip } from '../util/text.js';
import type { ConditionInput, Verdict } from './define.js';

export interface Condition extends ConditionInput {
  readonly lastTransitionTime?: string;
  readonly observedGeneration?: number;
}

export interface Status {
  readonly observedGeneration?: number;
  readonly conditions?: readonly Condition[];
}

const maxMessage = 2000;

/** What was stored under an earlier schema may be anything. */
export function conditionsOf(status: Status | undefined): Condition[] {
  const listed: unknown = status?.conditions;
  return Array.isArray(listed) ? (listed.filter(isRecord) as unknown as Condition[]) : [];
}

export function readyCondition(status: Status | undefined): Condition | undefined {
  return conditionsOf(status).find(({ type }) => type === 'Ready');
}

/**
 * The status after a pass. `given` replaces the stored fields, if there is one. Conditions are merged by type,
 * since others may keep theirs in the same list.
 */
export function nextStatus(
  stored: Status | undefined,
  given: Status | undefined,
  { state, reason, message }: Verdict,
  observedGeneration: number | undefined,
): Status {
  const conditions = new Map(conditionsOf(stored).map((condition) => [condition.type, condition]));
  // An author may say why it is not ready, but not overrule a failure. One with a time was copied from `stored`.
  const own = readyCondition(given);
  const ready: ConditionInput =
    own && own.status !== 'True' && !own.lastTransitionTime
      ? own
      : { type: 'Ready', status: state === 'ready' ? 'True' : 'False', reason, message };
  for (const stated of [...(given?.conditions ?? []).filter(({ type }) => type !== 'Ready'), ready]) {
    const before = conditions.get(stated.type);
    const since = before?.status === stated.status ? before.lastTransitionTime : undefined;
    conditions.set(stated.type, {
      type: stated.type,
      status: stated.status,
      reason: stated.reason,
      message: clip(stated.message ?? '', maxMessage),
      lastTransitionTime: since ?? timestamp(),
      observedGeneration,
    });
  }
  return { ...(given ?? stored), observedGeneration, conditions: [...conditions.values()] };
}

/** Now, to the second, as Kubernetes writes it. */
export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, '');
}
