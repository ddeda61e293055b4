import { isDeepStrictEqual } from 'node:util';
import type { Live } from '../kube/kind.js';
import { fitMessage } from '../kube/refusal.js';
import { stringify } from '../util/exact-json.js';
import { editable } from '../util/frozen.js';
import { isRecord, type Json } from '../util/json.js';
import type { Cause } from './cause.js';
import type { ConditionInput, Verdict } from './define.js';

export interface Condition extends ConditionInput {
  readonly lastTransitionTime?: string;
  readonly observedGeneration?: number;
}

export interface Status {
  readonly observedGeneration?: number;
  readonly conditions?: readonly Condition[];
  /** The kinds of which the resource has children, as `Deployment.apps`. */
  readonly childKinds?: readonly string[];
  /** The runtime's own records: why it is not ready, a copy of the `JobRecords`, and what the controller has stated. */
  readonly opkit?: {
    readonly cause?: Cause;
    readonly jobs?: Readonly<Record<string, string>>;
    readonly stated?: Stated;
  };
}

/** The parts of a status that the controller owns. Each is removed once the controller stops returning it. */
export interface Stated {
  /** By type. */
  readonly conditions?: readonly string[];
  /** Kept only where another of the operator's controllers edits the status. Elsewhere every field is its own. */
  readonly fields?: readonly string[];
}

/** What a pass says of its resource's status. */
export interface Statement {
  /** The fields that are to be stored, and the conditions that it has given. Unset, the stored fields stay. */
  readonly given?: Status;
  /** What is the controller's own from now on. */
  readonly stated?: Stated;
}

/** A stored object that a controller works on. */
export type Resource = Live & { readonly status?: Status };

const maxMessage = 2000;
/** The runtime works these out anew in each pass. */
const derived = ['Ready', 'Stalled', 'Paused'];

/** What was stored under an earlier schema may be anything. */
export function conditionsOf(status: Status | undefined): Condition[] {
  const listed: unknown = status?.conditions;
  return Array.isArray(listed) ? (listed.filter(isRecord) as unknown as Condition[]) : [];
}

export function readyCondition(status: Status | undefined): Condition | undefined {
  return conditionsOf(status).find(({ type }) => type === 'Ready');
}

/** `status` with its condition of `type` set, or removed. `unless` removes only one that has that reason. */
export function withCondition(
  status: Status,
  type: string,
  stated: Omit<ConditionInput, 'type'> | { readonly unless?: string },
  observedGeneration: number | undefined,
): Status {
  const conditions = new Map(conditionsOf(status).map((condition) => [condition.type, condition]));
  const before = conditions.get(type);
  if ('status' in stated) {
    conditions.set(type, {
      type,
      status: stated.status,
      reason: stated.reason,
      message: fitMessage(stated.message ?? '', maxMessage),
      lastTransitionTime: (before?.status === stated.status && before.lastTransitionTime) || timestamp(),
      observedGeneration,
    });
  } else if (before && (stated.unless ?? before.reason) === before.reason) conditions.delete(type);
  else return status;
  return { ...status, conditions: [...conditions.values()] };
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
  let status: Status = { ...(given ?? stored), observedGeneration, conditions: conditionsOf(stored) };
  const set = (type: string, stated: Parameters<typeof withCondition>[2]): void =>
    void (status = withCondition(status, type, stated, observedGeneration));
  // One with a time was copied from `stored`.
  const own = (type: string): Condition | undefined =>
    conditionsOf(given).findLast((each) => each.type === type && !each.lastTransitionTime);

  const others = new Map(given?.conditions?.map((condition) => [condition.type, condition]));
  for (const [type, stated] of others) if (!derived.includes(type)) set(type, stated);
  // An author may say why it is not ready, but not overrule a failure.
  const stated = own('Ready');
  const ready =
    stated && stated.status !== 'True'
      ? stated
      : ({ status: state === 'ready' ? 'True' : 'False', reason, message } as const);
  set('Ready', ready);
  // Stalled tells kstatus, and so Flux, that waiting will not help.
  const stalled = state === 'stuck' || state === 'refused';
  const theirs = own('Stalled') ?? (stalled ? { ...ready, status: 'True' } : {});
  set('Stalled', theirs);
  const paused = own('Paused');
  set('Paused', paused ?? { unless: 'Paused' });
  return status;
}

/**
 * What the controller owns after returning `said`. In a part that is `whole`, it gives up whatever `said` omits.
 * Returning someone else's stored value unchanged does not take ownership of it.
 */
export function statedAfter(
  before: Stated | undefined,
  stored: Status | undefined,
  said: Status | undefined,
  whole: Readonly<Record<keyof Stated, boolean>>,
): Stated {
  const { conditions, observedGeneration, childKinds, opkit, ...fields } = said ?? {};
  const byType = (status: Status | undefined): Json =>
    Object.fromEntries(
      conditionsOf(status).flatMap((each) => (derived.includes(each.type) ? [] : [[each.type, each]])),
    );
  const names = (part: keyof Stated, given: Json, present: Json): string[] => {
    const own = before?.[part] ?? [];
    const claimed = Object.keys(given).filter(
      (name) => own.includes(name) || !isDeepStrictEqual(given[name], present[name]),
    );
    return [...new Set([...(whole[part] ? [] : own), ...claimed])].sort();
  };
  return {
    conditions: names('conditions', byType(said), byType(stored)),
    fields: names('fields', fields, { ...stored }),
  };
}

/** Undefined for none. Anyone who may edit the resource can have written the record. */
export function soundStated(record: Stated | undefined): Stated | undefined {
  const parts = (['conditions', 'fields'] as const).flatMap((part) => {
    const names: unknown = record?.[part];
    return Array.isArray(names) && names.length > 0 ? [[part, names.map(String)] as const] : [];
  });
  return parts.length > 0 ? Object.fromEntries(parts) : undefined;
}

/** `status` with these records in place of the ones that it has. */
export function withRecords(
  { opkit, ...status }: Status,
  { cause, jobs = {}, stated }: NonNullable<Status['opkit']>,
): Status {
  const records = { cause, jobs: Object.keys(jobs).length > 0 ? jobs : undefined, stated };
  return (records.cause ?? records.jobs ?? records.stated) ? { ...status, opkit: editable(records) } : status;
}

/** The later fields win, and conditions are merged by type later on. */
export function joined(earlier: Status | undefined, later: Status | undefined): Status | undefined {
  if (!earlier || !later) return earlier ?? later;
  return { ...earlier, ...later, conditions: [...(earlier.conditions ?? []), ...(later.conditions ?? [])] };
}

/** A status as JSON, without the conditions' `lastTransitionTime`. */
export function timeless(status: Status): string {
  return stringify(status, { replacer: (key, value) => (key === 'lastTransitionTime' ? undefined : value) });
}

/** Now, to the second, as Kubernetes writes it. */
export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, '');
}
