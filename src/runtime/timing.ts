import { clientTiming } from '../client/timing.js';

/** How long a manager waits for things. Tests shorten these instead of waiting them out. */
export const defaultTiming = {
  ...clientTiming,
  /** How long a standby waits for a Lease that does not change. The Lease counts in whole seconds. */
  leaseSeconds: 15,
  /** The five seconds between this and the duration are for a write that is still on its way. */
  renewDeadlineMs: 10_000,
  renewMs: 2000,
  /** How often a standby reads the Lease. Each second here is a second added to every takeover. */
  standbyMs: 1000,
  leaseRequestMs: 4000,
  /** How long a standby leaves a free Lease to others while a cache of its own has not caught up. */
  catchUpMs: 5000,
  /** For the passes under way at shutdown. Within the 30 seconds that a Pod gets by default. */
  drainMs: 20_000,
  /** For a watch that is down, or a thread that is blocked. A restart does not mend an ordinary outage. */
  unhealthyMs: 5 * 60_000,
  /** A pass that holds the thread for this long is reported. */
  blockingMs: 1000,
};

export type Timing = Readonly<typeof defaultTiming>;
