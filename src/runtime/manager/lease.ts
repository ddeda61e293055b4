import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { isApiError } from '../../client/errors.js';
import { Resource } from '../../client/resource.js';
import type { Transport } from '../../client/transport.js';
import type { Log } from '../../controller/define.js';
import { Lease } from '../../kube/built-in.js';
import type { Stored } from '../../kube/kind.js';
import { messageOf } from '../../util/errors.js';

const durationSeconds = 15;
// The five seconds between this and the duration are for a write that is still on its way.
const renewDeadlineMs = 10_000;
const renewMs = 2000;
// Each second here is a second added to every takeover.
const lookMs = 1000;
const requestMs = 4000;

/**
 * Leader election on a Lease. It goes only by this process's monotonic clock and never by the timestamps in the
 * Lease, so the replicas' clocks need not agree.
 */
export class Election {
  readonly identity = `${hostname()}_${randomUUID()}`;
  /** Why the last attempt to read or write the Lease failed, if it did. */
  problem: string | undefined;
  private readonly leases: Resource<typeof Lease>;
  /** When the last write that made us the holder was sent. */
  private renewedAt = -Infinity;
  /** The Lease as we last wrote it, while that is believed to be the latest. */
  private written?: Stored<typeof Lease>;
  /** Another's claim as last seen, and when it runs out unless it changes. */
  private rival?: { readonly version?: string; readonly expiresAt: number };

  /** `transport` is ours alone, as a failure drops all its connections. */
  constructor(
    private readonly transport: Transport,
    readonly name: string,
    private readonly log: Log,
  ) {
    this.leases = new Resource(transport, Lease, transport.config.namespace, 'opkit');
    this.problem = `lease ${name}: it has not been read yet`;
  }

  /** Whether it is safe to write at this instant. It also holds after the process was frozen for a while. */
  get leading(): boolean {
    return performance.now() - this.renewedAt < renewDeadlineMs;
  }

  /** Resolves once we lead, or `signal` aborts. */
  async acquire(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.attempt();
      if (this.leading) return;
      const untilFree = (this.rival?.expiresAt ?? 0) - performance.now();
      await sleep(untilFree > 0 ? Math.min(untilFree, lookMs) : lookMs, null, { signal }).catch(
        () => undefined,
      );
    }
  }

  /** Renews until `signal` aborts or the lead is lost. It is never won back: another may have acted meanwhile. */
  async keep(signal: AbortSignal): Promise<void> {
    const until = (time: number): number => Math.max(0, Math.ceil(time - performance.now()));
    const left = (): number => until(this.renewedAt + renewDeadlineMs);
    // Counted from the start of an attempt, so that one which timed out is followed at once.
    for (let triedAt = this.renewedAt; ;) {
      await sleep(Math.min(until(triedAt + renewMs), left()), null, { signal }).catch(() => undefined);
      if (signal.aborted || !this.leading) return;
      triedAt = performance.now();
      await this.attempt(Math.min(requestMs, left()));
    }
  }

  /** Lets a standby take over at once. Call it only when no write of ours can still arrive. */
  async release(): Promise<void> {
    if (!this.leading) return;
    this.renewedAt = -Infinity;
    try {
      const signal = AbortSignal.timeout(requestMs);
      await this.withLease(signal, async (lease) => {
        if (lease?.spec?.holderIdentity !== this.identity) return;
        await this.leases.update({ ...lease, spec: { ...lease.spec, holderIdentity: '' } }, { signal });
      });
    } catch (error) {
      this.log.warn(
        { lease: this.name, error: messageOf(error) },
        'Cannot release the lease; it will run out',
      );
    }
  }

  close(): Promise<void> {
    return this.transport.close();
  }

  private async attempt(timeoutMs = requestMs): Promise<void> {
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      await this.withLease(signal, async (lease) => {
        if (this.mayTake(lease)) await this.take(lease, signal);
        else this.renewedAt = -Infinity;
      });
      this.problem = undefined;
    } catch (error) {
      if (isApiError(error, 'Conflict', 'AlreadyExists')) return;
      // The pool may hold more dead connections than there is time to try.
      if (!isApiError(error)) this.transport.reconnect();
      this.problem = `lease ${this.name}: ${messageOf(error)}`;
      this.log.warn({ lease: this.name, error: messageOf(error) }, 'Cannot reach the lease');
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
    await use(await this.leases.find(this.name, { signal }));
  }

  private mayTake(lease: Stored<typeof Lease> | undefined): boolean {
    const { holderIdentity, leaseDurationSeconds = durationSeconds } = lease?.spec ?? {};
    // Deleting the Lease does not stop its holder, so that counts as one more renewal.
    if (lease ? !holderIdentity || holderIdentity === this.identity : !this.rival) return true;
    const version = lease?.metadata.resourceVersion;
    if (!this.rival || this.rival.version !== version) {
      this.rival = { version, expiresAt: performance.now() + leaseDurationSeconds * 1000 };
    }
    return performance.now() >= this.rival.expiresAt;
  }

  private async take(lease: Stored<typeof Lease> | undefined, signal: AbortSignal): Promise<void> {
    const sentAt = performance.now();
    // The server insists on microseconds.
    const now = new Date().toISOString().replace('Z', '000Z');
    const first = lease?.spec?.holderIdentity !== this.identity;
    const spec = {
      ...lease?.spec,
      ...(first && { acquireTime: now, leaseTransitions: (lease?.spec?.leaseTransitions ?? -1) + 1 }),
      holderIdentity: this.identity,
      leaseDurationSeconds: durationSeconds,
      renewTime: now,
    };
    this.written = await (lease
      ? this.leases.update({ ...lease, spec }, { signal })
      : this.leases.create({ metadata: { name: this.name }, spec }, { signal }));
    this.renewedAt = sentAt;
    this.rival = undefined;
  }
}
