import type { Live } from '../../kube/kind.js';
import type { Cache, Change } from '../cache/cache.js';
import type { Memory } from '../pass/memory.js';
import type { Interest } from '../pass/reads.js';
import type { RunningPass } from '../pass/run.js';
import type { Recorded } from '../record/recorder.js';

export interface Read extends Interest {
  readonly cache: Cache;
  readonly topic: string;
}

/** All that a loop knows of one resource between its passes. `ResourceStates.forget` drops it. */
export interface ResourceState extends Memory, Recorded {
  /** Those of its latest pass. */
  reads?: Read[];
  pass?: RunningPass;
  /** The resource, where the cache has only its metadata. A Secret is never kept. */
  fetched?: Live;
  /** Its pass has timed out and not yet returned. That holds the resource, but no worker. */
  overdue?: boolean;
  /** The reads that the pass under way has outdated by its own writes. */
  outdated?: (Read & { readonly change: Change })[];
  /** How many passes in a row have ended with `outdated` reads. */
  followUps?: number;
}
