import type { KubeObject, Live } from '../kube/kind.js';
import type { RunOptions } from './run.js';

/** What pruning spares unless it is allowed by name, since deleting it deletes much else. */
export const protectedGroups = ['namespaces', 'crds', 'volumes'] as const;

export interface ApplyOptions extends RunOptions {
  /** False is kubectl's classic apply, a three-way merge. @default true */
  readonly serverSide?: boolean;
  /** @default 'opkit', or 'opkit-client-side-apply' for a classic apply */
  readonly fieldManager?: string;
  /** Takes over fields that other managers own. @default false */
  readonly forceConflicts?: boolean;
  /**
   * The ApplySet that records what was applied: `NAME` or `secret/NAME`, or `configmap/NAME`, in `namespace`.
   * @default - nothing is recorded
   */
  readonly applySet?: string;
  /** Deletes the members of `applySet` that are no longer in the input. @default false */
  readonly prune?: boolean;
  /** Lets pruning delete these too. @default [] */
  readonly allowPrune?: readonly (typeof protectedGroups)[number][];
  /** Waits until what was applied is ready, and what was pruned is gone. @default false */
  readonly wait?: boolean;
  /**
   * How long another run's lock on the ApplySet lasts without being renewed.
   * @internal
   */
  readonly lockMs?: number;
  /**
   * Where `applySet` is, if not in `namespace`.
   * @internal
   */
  readonly applySetNamespace?: string;
  /**
   * What the caller has taken out of the input although it is still wanted, and so is not pruned.
   * @internal
   */
  readonly leftOut?: readonly KubeObject[];
  /**
   * Says more of an object that `wait` is waiting for. It throws to end the wait for that object.
   * @internal
   */
  readonly explain?: (live: Live) => Promise<string | undefined>;
}

/** Throws for options that contradict each other. */
export function checkOptions({ applySet, prune, forceConflicts, serverSide }: ApplyOptions): void {
  if (prune && !applySet)
    throw new Error('Pruning needs an ApplySet to record what was applied; add --applyset NAME');
  if (forceConflicts && serverSide === false)
    throw new Error('--force-conflicts works only with server-side apply');
}

export function managerOf({ fieldManager, serverSide = true }: ApplyOptions): string {
  return fieldManager ?? (serverSide ? 'opkit' : 'opkit-client-side-apply');
}
