// What the plan works from, and what it gives.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import type { Parent } from '../../../controller/ownership.js';
import type { JobRecords } from '../../../controller/records.js';
import type { Apply, Policy } from '../../../converge/decide.js';
import type { Volumes } from '../../../converge/volumes.js';
import type { Kind, Live } from '../../../kube/kind.js';
import type { Diagnosis } from '../../../kube/rollout.js';
import type { WriteReason } from '../../record/types.js';
import type { Memory } from '../memory.js';
import type { Evidence } from '../pod-health.js';
import type { Child } from '../render/child.js';
import type { Reference } from '../render/references.js';
import type { PassResult } from '../result.js';

/** The resource, as the owner of its children. */
export interface Owner {
  readonly operatorName: string;
  readonly manager: string;
  readonly self: Live;
  readonly parent: Parent;
  /** A preview shows every step, as it cannot wait for any. */
  readonly preview: boolean;
  /** A name was found taken last time, so the server is asked before anything is created. */
  readonly nameWasTaken: boolean;
  /** The author's `adopt`. */
  adopts(live: Live): boolean;
  /** Without these, this replica's cache would not see a child of the kind. */
  requiredLabels(kind: Kind): Readonly<Record<string, string>> | undefined;
}

/** What is known of the object that has one child's name. */
export interface Observation {
  readonly kind: Kind;
  /** Undefined if there is nothing. The cache has only what bears the operator's label. */
  readonly live?: Live;
  /** The managed fields of `live`. */
  readonly entries: readonly ManagedFieldsEntry[];
  readonly from: 'cache' | 'server' | 'write';
  /** Why the cache cannot say. */
  readonly unknown?: PassResult;
  /** It bears the marks of another of the operator's resources, and that exists. */
  readonly hasOtherOwner?: boolean;
  /** The server has it, and the cache did not. */
  readonly discovered?: boolean;
  /** After this observation, the server has shown that the resource is not being deleted. */
  readonly ownerConfirmed?: boolean;
}

export type Config = Live & Partial<Record<'data' | 'binaryData', Readonly<Record<string, string>>>>;

/** A ConfigMap or Secret that is no child. */
export type ConfigRead =
  | { readonly is: 'found'; readonly config: Config }
  | { readonly is: 'absent' | 'unwatched' }
  | { readonly is: 'unknown'; readonly result: PassResult };

/** How a pass has left one child. */
export type ChildOutcome =
  /** `live` is undefined for a Job that has ended and gone. */
  | { readonly is: 'written'; readonly live?: Live; readonly health: Diagnosis; readonly evidence?: Evidence }
  | { readonly is: 'held'; readonly step: Child }
  /** `result` is that of the child itself, or of the one that it depends on. */
  | { readonly is: 'blocked'; readonly result: PassResult }
  | { readonly is: 'spared'; readonly live: Live; readonly message: string }
  | { readonly is: 'kept' };

/** All that a pass knows of the cluster. The executor adds to it, and the plan only reads it. Maps are by `idOf`. */
export interface Observed {
  now: number;
  /** A preview with no cluster, where what is missing is only not in the input. */
  readonly offline: boolean;
  /** The resource as the cache has it now, if someone else has written it since it was rendered. */
  latest?: Live;
  jobs: JobRecords;
  /** Whether the resource has `jobs` as they are to be stored. */
  jobsStored: boolean;
  readonly objects: Map<string, Observation>;
  readonly configs: Map<string, ConfigRead>;
  readonly volumes: Map<string, Volumes>;
  /** The namespaces that are being deleted. */
  readonly terminating: Set<string>;
  readonly outcomes: Map<string, ChildOutcome>;
}

/** The part of a resource's memory that the plan reads. */
export type Remembered = Readonly<Pick<Memory, 'corrections' | 'deleted' | 'recordedJobs' | 'unchanged'>>;

export interface PlanInput {
  readonly owner: Owner;
  readonly observed: Observed;
  readonly memory: Remembered;
}

/** `id` is that of the object that it is about. Each action but `stop` adds to `Observed`, and is followed by a new plan. */
export type Action = { readonly id: string } & (
  | { readonly do: 'read'; readonly kind: Kind; readonly metadata: { name: string; namespace?: string } }
  | { readonly do: 'read config'; readonly reference: Reference; readonly namespace: string | undefined }
  | { readonly do: 'confirm owner' }
  | { readonly do: 'find volumes'; readonly live: Live }
  /** It is in step. Its health is next. */
  | { readonly do: 'none'; readonly kind: Kind; readonly live: Live }
  | { readonly do: 'conclude'; readonly outcome: ChildOutcome }
  | {
      readonly do: 'apply';
      readonly child: Child;
      readonly step: Apply;
      readonly policy: Policy;
      readonly why: WriteReason;
    }
  | {
      readonly do: 'keep';
      readonly kind: Kind;
      readonly live: Live;
      readonly annotations: object;
      readonly outcome: ChildOutcome;
    }
  | { readonly do: 'delete'; readonly kind: Kind; readonly live: Live; readonly why: WriteReason }
  /** Null forgets a Job's end. */
  | { readonly do: 'record'; readonly jobs: Readonly<Record<string, string | null>> }
  | { readonly do: 'stop'; readonly result: PassResult }
);

export function blocked(id: string, result: PassResult): Action {
  return { id, do: 'conclude', outcome: { is: 'blocked', result } };
}
