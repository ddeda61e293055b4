// What `opkit why` finds. `-o json` prints it as it is, so every name here is a promise.
import type { Cause as RecordedCause } from '../../src/controller/cause.js';
import type { ObjectName, Rollout } from '../../src/kube/kind.js';
import type { PassRecord } from '../../src/runtime/record/types.js';

export interface Report {
  /** The resource says that it is ready, and nothing was found that says otherwise. */
  readonly ready: boolean;
  /** The one to deal with first comes first. */
  readonly causes: readonly Cause[];
  readonly resource: TreeNode;
  /** Absent if the kind has no operator that is known of. */
  readonly operator?: OperatorStatus;
  /** The latest Warning Events of the objects in the tree, oldest first. */
  readonly events: readonly Warning[];
  /** Oldest first. Absent if they could not be read. */
  readonly passes?: readonly PassRecord[];
  /** What could not be read, and so may be missing from the rest. */
  readonly unread: readonly string[];
}

export interface Cause {
  readonly reason: string;
  readonly object: ObjectName;
  readonly message: string;
  readonly advice: string;
}

export interface TreeNode extends ObjectName {
  /** `held` is a child that is not written yet, as when it waits for a step or a Secret. It may not exist. */
  readonly state: Rollout['state'] | 'held';
  /** That of a custom resource's Ready condition. */
  readonly reason?: string;
  readonly message?: string;
  /** The fields that a rival writer holds. */
  readonly contested?: readonly string[];
  readonly children: readonly TreeNode[];
}

export interface OperatorStatus {
  readonly name: string;
  readonly namespace?: string;
  readonly state: 'up' | 'down' | 'unknown';
  readonly message: string;
  /** The replica that works on this resource. */
  readonly pod?: string;
}

export interface Warning {
  readonly object: ObjectName;
  readonly reason: string;
  readonly message: string;
  /** Where the Event is the runtime's own. */
  readonly cause?: RecordedCause;
  readonly count: number;
  /** RFC 3339. */
  readonly last: string;
}
