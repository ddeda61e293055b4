// What is recorded of a pass. The route serves it as JSON, so every name here is a promise.
import type { Explained } from '../../controller/cause.js';
import type { ObjectName } from '../../kube/kind.js';

/**
 * On the metrics server, `GET /passes?resource=PLURAL.GROUP&namespace=NAMESPACE&name=NAME` gives
 * `{ passes: PassRecord[] }`: those that this replica remembers, oldest first.
 */
export const passesPath = '/passes';

/** The `diagnostics_channel` that gets each `PassRecord`, which is how `opkit dev` hears of it. */
export const passChannel = 'opkit:pass';

export interface PassRecord {
  /** The `reconcileID` of its log lines. */
  readonly id: string;
  readonly traceId?: string;
  readonly controller: string;
  readonly object: ObjectName;
  /** Of the spec that it acted on. */
  readonly generation?: number;
  /** RFC 3339. */
  readonly started: string;
  readonly durationMs: number;
  readonly triggers: readonly Trigger[];
  /** How many more there were than are listed. */
  readonly moreTriggers?: number;
  readonly writes: readonly WriteRecord[];
  readonly moreWrites?: number;
  readonly result: Explained & { readonly requeueMs?: number };
  /** Set while the resource keeps triggering itself: what each of those passes has written anew. */
  readonly selfTriggering?: readonly { readonly object: ObjectName; readonly fields: readonly string[] }[];
}

export const triggerTypes = [
  // A change to the resource itself, to one of its children, or to something else that its last pass read.
  'resource',
  'child',
  'dependency',
  'timer',
  'schedule',
  'retry',
  // A connection called `enqueue`.
  'outside',
  'start',
  // A kind or a namespace has become readable, or has ceased to be.
  'resync',
] as const;

export type TriggerType = (typeof triggerTypes)[number];

/** Only the first three types have more than `type`. */
export interface Trigger {
  readonly type: TriggerType;
  readonly object?: ObjectName;
  readonly change?: 'created' | 'updated' | 'deleted';
  /** Such as `spec.replicas`: never a value. The last is `…` if there are more. */
  readonly fields?: readonly string[];
  /** Whose fields those now are. Deleting an object or removing a field leaves no name. */
  readonly managers?: readonly string[];
}

/** Why a pass wrote. */
export type WriteReason =
  | 'missing'
  | 'rendering changed'
  | 'drift'
  | 'adopted'
  | 'no longer rendered'
  | 'stuck on an old revision'
  | 'left by an earlier resource'
  | 'status changed'
  | 'finalizer'
  | 'bookkeeping'
  | 'controller code';

export interface WriteRecord {
  readonly verb: 'apply' | 'create' | 'patch' | 'status' | 'delete' | 'scale' | 'evict';
  readonly object: ObjectName;
  readonly why: WriteReason;
  /** What it changed, where the object was known before. */
  readonly fields?: readonly string[];
  /** Set if it failed: the server's reason, such as `Forbidden`, or `NoAnswer`. */
  readonly error?: string;
}
