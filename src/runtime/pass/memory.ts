import type { Ref } from '../../converge/writer.js';
import type { Live } from '../../kube/kind.js';
import type { Streak } from './corrections.js';
import type { PassResult } from './result.js';

/** What a pass leaves for the later passes of its resource. Each map is made on first use, as most stay empty. */
export interface Memory {
  /** What the caches may have wrong, such as after a write with no answer. */
  uncertain?: Map<string, { readonly ref: Ref; readonly notBefore: number }>;
  /** By `idOf`: the children that others have deleted, as they were last seen. */
  deleted?: Map<string, Live>;
  /** By `idOf`: the UID of the Job whose end has been seen on record. */
  recordedJobs?: Map<string, string>;
  /** By `idOf`: the version of a child that looked out of step, until an apply changed nothing. */
  unchanged?: Map<string, string>;
  /** The UIDs of other resources' children whose resource was gone when the server was last asked. */
  ownerless?: Set<string>;
  corrections?: Map<string, Streak>;
  /** A status of which the server dropped or defaulted something, and the version that its write left. */
  sentStatus?: { readonly text: string; readonly resourceVersion: string };
  /** The last result that was reported, unless that was ready. */
  reported?: Pick<PassResult, 'reason' | 'message' | 'cause'>;
  /** Set from when it leaves `only`, and so the cache, until it is finalized. `heldUid`: it had the finalizer then. */
  departed?: { readonly heldUid?: string };
  /** The next time of its schedule, which a pass that fails early does not get to. */
  nextScheduled?: number;
}
