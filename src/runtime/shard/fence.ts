import type { Log } from '../../controller/define.js';
import { messageOf } from '../../util/errors.js';
import { wait } from '../../util/wait.js';
import type { Fence, FenceProps } from '../loop/role.js';
import type { Timing } from '../timing.js';

/** On the leader's Lease: the identity of a holder that leaves the sharded kinds to the shards. */
export const shardedLeaderAnnotation = 'opkit.dev/sharded-leader';

export interface ShardFenceProps extends Omit<FenceProps, 'enqueue'> {
  readonly timing: Timing;
  readonly log: Log;
  /** Gets the annotations of the leader's Lease, each time that it is read. */
  readonly onRead: (annotations: Readonly<Record<string, string>>) => void;
}

/**
 * A shard may write only while the leader is sharded too, since any other leader works on every resource. One read of
 * the leader's Lease is good for as long as a renewal is, and an unsharded leader waits that out before it starts.
 */
export class ShardFence implements Fence {
  private renewedAt = -Infinity;
  private leaderIsUnsharded = false;

  constructor(private readonly props: ShardFenceProps) {}

  get valid(): boolean {
    return performance.now() - this.renewedAt < this.props.timing.renewDeadlineMs;
  }

  async acquire(signal: AbortSignal): Promise<void> {
    const { leaderLease, log, timing } = this.props;
    for (let logged = false; !signal.aborted;) {
      await this.renew();
      if (this.valid) return;
      if (this.leaderIsUnsharded && !logged)
        log.info({ lease: leaderLease }, 'The leader is not sharded; waiting for one that is');
      logged ||= this.leaderIsUnsharded;
      await wait(timing.standbyMs, signal).catch(() => undefined);
    }
  }

  async keep(signal: AbortSignal): Promise<string | undefined> {
    while (!this.leaderIsUnsharded) {
      await wait(this.props.timing.renewMs, signal).catch(() => undefined);
      if (signal.aborted) return undefined;
      await this.renew();
    }
    return 'A replica that is not sharded has become leader';
  }

  async renew(): Promise<void> {
    const { leaderLease, leases, timing, log, onRead } = this.props;
    const sentAt = performance.now();
    try {
      const lease = await leases.find(leaderLease, { signal: AbortSignal.timeout(timing.leaseRequestMs) });
      // The holder of a deleted Lease creates it again.
      if (!lease) return;
      const { annotations = {} } = lease.metadata;
      const sharded = annotations[shardedLeaderAnnotation];
      const holder = lease.spec?.holderIdentity;
      this.leaderIsUnsharded = !sharded || (!!holder && holder !== sharded);
      this.renewedAt = this.leaderIsUnsharded ? -Infinity : sentAt;
      onRead(annotations);
    } catch (error) {
      log.warn({ lease: leaderLease, error: messageOf(error) }, 'Cannot reach the lease');
    }
  }
}
