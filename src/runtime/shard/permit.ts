// While sharding is turned on or off, replicas of both sorts run side by side. The leader's Lease says whose turn it is.
import type { Resource } from '../../client/resource.js';
import type { Log } from '../../controller/define.js';
import type { Lease } from '../../kube/built-in.js';
import { messageOf } from '../../util/errors.js';
import { wait } from '../../util/wait.js';
import type { Timing } from '../timing.js';

/** On the leader's Lease: the identity of a holder that leaves the sharded kinds to the shards. */
export const shardedLeaderAnnotation = 'opkit.dev/sharded-leader';

export interface PermitProps {
  /** Of the leader's Lease. */
  readonly name: string;
  readonly leases: Pick<Resource<typeof Lease>, 'find'>;
  readonly timing: Timing;
  readonly log: Log;
}

/**
 * A shard's leave to work, which it has while no replica leads that would work on every resource. It lasts as long
 * as a renewal of a Lease does, and such a leader waits that out before it starts.
 */
export class Permit {
  private confirmedAt = -Infinity;
  private refused = false;

  constructor(private readonly props: PermitProps) {}

  get valid(): boolean {
    return performance.now() - this.confirmedAt < this.props.timing.renewDeadlineMs;
  }

  /** Resolves once it is valid, or `signal` aborts. */
  async acquire(signal: AbortSignal): Promise<void> {
    const { name, log, timing } = this.props;
    for (let told = false; !signal.aborted;) {
      await this.confirm();
      if (this.valid) return;
      if (this.refused && !told)
        log.info({ lease: name }, 'The leader is not sharded; waiting for one that is');
      told ||= this.refused;
      await wait(timing.standbyMs, signal).catch(() => undefined);
    }
  }

  /** Resolves when `signal` aborts, or a leader has come that is not sharded. */
  async keep(signal: AbortSignal): Promise<void> {
    while (!this.refused) {
      await wait(this.props.timing.renewMs, signal).catch(() => undefined);
      if (signal.aborted) return;
      await this.confirm();
    }
  }

  async confirm(): Promise<void> {
    const { name, leases, timing, log } = this.props;
    const sentAt = performance.now();
    try {
      const lease = await leases.find(name, { signal: AbortSignal.timeout(timing.leaseRequestMs) });
      // Whoever held a Lease that has been deleted makes it again.
      if (!lease) return;
      const sharded = lease.metadata.annotations?.[shardedLeaderAnnotation];
      const holder = lease.spec?.holderIdentity;
      this.refused = !sharded || (!!holder && holder !== sharded);
      this.confirmedAt = this.refused ? -Infinity : sentAt;
    } catch (error) {
      log.warn({ lease: name, error: messageOf(error) }, 'Cannot reach the lease');
    }
  }
}
