import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { isApiError } from '../../client/errors.js';
import type { Resource } from '../../client/resource.js';
import type { Log } from '../../controller/define.js';
import type { Lease } from '../../kube/built-in.js';
import type { Stored } from '../../kube/kind.js';
import { messageOf } from '../../util/errors.js';
import { unlessAborted, wait } from '../../util/wait.js';
import type { LeaseMetadata } from '../loop/role.js';
import type { Timing } from '../timing.js';

export interface ElectionProps {
  readonly name: string;
  /** @default - one that no other process has */
  readonly identity?: string;
  readonly leases: Pick<Resource<typeof Lease>, 'find' | 'create' | 'update'>;
  readonly timing: Timing;
  readonly log: Log;
  /** When the last successful renewal was sent. The watchdog updates it too, while the main thread is blocked. */
  readonly lead: { renewedAt: number };
  /** The labels or annotations to write, given those that the Lease has. */
  readonly metadata?: (stored: LeaseMetadata, identity: string) => LeaseMetadata;
  readonly onRenewed: (identity: string) => void;
  /** Called when a request got no answer. */
  readonly onBroken: () => void;
}

/** What a replica does until it leads. */
export interface Standby {
  /** Called after each failed attempt to acquire the Lease. */
  wait(): void;
  /** Called when the Lease is free. It is taken afterwards, and only if nobody has held it in between. */
  prepare(): Promise<void> | undefined;
}

/**
 * Leader election on a Lease. It goes only by this process's monotonic clock and never by the timestamps in the
 * Lease, so the replicas' clocks need not agree.
 */
export class Election {
  readonly identity: string;
  /** Why the last attempt to read or write the Lease failed, if it did. */
  problem: string | undefined;
  readonly name: string;
  /** The Lease as we last wrote it, while that is believed to be the latest. */
  private written?: Stored<typeof Lease>;
  /** The `acquireTime` that we last sent. */
  private acquiredAt?: string;
  /** Another holder's Lease as last seen, and when it expires unless it is renewed. */
  private otherHolder?: { readonly version?: string; readonly expiresAt: number };

  constructor(private readonly props: ElectionProps) {
    this.name = props.name;
    this.identity = props.identity ?? `${hostname()}_${randomUUID()}`;
    this.problem = `lease ${props.name}: it has not been read yet`;
  }

  /** Whether it is safe to write at this instant. It also holds after the process was frozen for a while. */
  get leading(): boolean {
    return performance.now() - this.props.lead.renewedAt < this.props.timing.renewDeadlineMs;
  }

  /** Resolves once we lead, or `signal` aborts. */
  async acquire(signal: AbortSignal, standby?: Standby): Promise<void> {
    const { standbyMs, leaseRequestMs } = this.props.timing;
    let prepared: { readonly version?: string; readonly done?: Promise<void> } | undefined;
    while (!signal.aborted) {
      const before = prepared;
      await this.attempt(leaseRequestMs, (version) => {
        if (prepared && prepared.version === version) return true;
        prepared = { version, done: standby?.prepare() };
        return !prepared.done;
      });
      if (this.leading) return;
      if (prepared !== before && prepared?.done) {
        await unlessAborted(prepared.done, signal).catch(() => undefined);
        continue;
      }
      // `wait` may start caches, so it has to prepare again.
      prepared = undefined;
      standby?.wait();
      const untilFree = Math.ceil((this.otherHolder?.expiresAt ?? 0) - performance.now());
      await wait(untilFree > 0 ? Math.min(untilFree, standbyMs) : standbyMs, signal).catch(() => undefined);
    }
  }

  /** Renews until `signal` aborts or leadership is lost. It is never regained, as another leader may have acted meanwhile. */
  async keep(signal: AbortSignal): Promise<void> {
    const { lead, timing } = this.props;
    const until = (time: number): number => Math.max(0, Math.ceil(time - performance.now()));
    const left = (): number => until(lead.renewedAt + timing.renewDeadlineMs);
    // Counted from the start of an attempt, so that one which timed out is followed at once.
    for (let triedAt = lead.renewedAt; this.leading;) {
      await wait(Math.min(until(triedAt + timing.renewMs), left()), signal).catch(() => undefined);
      if (signal.aborted) return;
      if (!this.leading) break;
      triedAt = performance.now();
      await this.attempt(Math.min(timing.leaseRequestMs, left()));
    }
    this.resign();
  }

  /** Lets a standby take over at once. Call it only when no write of ours can still arrive. */
  async release(): Promise<void> {
    const { leases, timing, log } = this.props;
    if (!this.leading) return;
    this.resign();
    try {
      await within(timing.leaseRequestMs, (signal) =>
        this.withLease(signal, async (lease) => {
          if (!lease || !this.holds(lease)) return;
          await leases.update({ ...lease, spec: { ...lease.spec, holderIdentity: '' } }, { signal });
        }),
      );
    } catch (error) {
      log.warn({ lease: this.name, error: messageOf(error) }, 'Cannot release the lease; it will run out');
    }
  }

  private resign(): void {
    this.props.lead.renewedAt = -Infinity;
  }

  private async attempt(timeoutMs: number, isReady?: (version?: string) => boolean): Promise<void> {
    try {
      await within(timeoutMs, (signal) =>
        this.withLease(signal, async (lease) => {
          if (this.mayTake(lease) && (isReady?.(lease?.metadata.resourceVersion) ?? true))
            await this.take(lease, signal);
          else this.resign();
        }),
      );
      this.problem = undefined;
    } catch (error) {
      if (isApiError(error, 'Conflict', 'AlreadyExists')) return;
      if (!isApiError(error)) this.props.onBroken();
      this.problem = `lease ${this.name}: ${messageOf(error)}`;
      this.props.log.warn({ lease: this.name, error: messageOf(error) }, 'Cannot reach the lease');
    }
  }

  /** Tries our own last write first, which saves a read unless someone has edited or deleted the Lease. */
  private async withLease(
    signal: AbortSignal,
    use: (lease: Stored<typeof Lease> | undefined) => Promise<void>,
  ): Promise<void> {
    const { written } = this;
    this.written = undefined;
    try {
      if (written) return await use(written);
    } catch (error) {
      if (!isApiError(error, 'Conflict', 'NotFound')) throw error;
    }
    await use(await this.props.leases.find(this.name, { signal }));
  }

  /** A given identity may also be that of an earlier process, or by mistake of one that still runs. */
  private holds({ spec }: Stored<typeof Lease>): boolean {
    return (
      spec?.holderIdentity === this.identity && (!this.props.identity || spec.acquireTime === this.acquiredAt)
    );
  }

  private mayTake(lease: Stored<typeof Lease> | undefined): boolean {
    const { holderIdentity, leaseDurationSeconds = this.props.timing.leaseSeconds } = lease?.spec ?? {};
    // Deleting the Lease does not stop its holder, so that counts as one more renewal.
    if (lease ? !holderIdentity || this.holds(lease) : !this.otherHolder) return true;
    const version = lease?.metadata.resourceVersion;
    if (!this.otherHolder || this.otherHolder.version !== version) {
      this.otherHolder = { version, expiresAt: performance.now() + leaseDurationSeconds * 1000 };
    }
    return performance.now() >= this.otherHolder.expiresAt;
  }

  private async take(lease: Stored<typeof Lease> | undefined, signal: AbortSignal): Promise<void> {
    const sentAt = performance.now();
    // The server insists on microseconds.
    const now = new Date().toISOString().replace('Z', '000Z');
    const first = !lease || !this.holds(lease);
    if (first) this.acquiredAt = now;
    const metadata = this.props.metadata?.(lease?.metadata ?? {}, this.identity);
    const spec = {
      ...lease?.spec,
      ...(first && { acquireTime: now, leaseTransitions: (lease?.spec?.leaseTransitions ?? -1) + 1 }),
      holderIdentity: this.identity,
      leaseDurationSeconds: this.props.timing.leaseSeconds,
      renewTime: now,
    };
    this.written = await (lease
      ? this.props.leases.update({ ...lease, metadata: { ...lease.metadata, ...metadata }, spec }, { signal })
      : this.props.leases.create({ metadata: { name: this.name, ...metadata }, spec }, { signal }));
    const { lead, onRenewed } = this.props;
    // The watchdog may have renewed since, while the main thread was blocked.
    lead.renewedAt = Math.max(lead.renewedAt, sentAt);
    this.otherHolder = undefined;
    onRenewed(this.identity);
  }
}

/** Unlike `AbortSignal.timeout`, this goes by a timer that a test can pause. */
async function within(ms: number, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new Error(`no answer in ${ms / 1000} s`)), ms);
  await work(deadline.signal).finally(() => clearTimeout(timer));
}
