/** How long the client waits for things. Tests shorten these instead of waiting them out. */
export interface ClientTiming {
  /** For one attempt at a request, its answer included. */
  readonly requestMs: number;
  /** The least time that a healthy watch lasts. The server counts in whole seconds. */
  readonly watchSeconds: number;
  /** How long past its time a watch may stay open before it counts as silent. */
  readonly watchGraceMs: number;
  /** A watch counts as healthy after this long: the server sends 200 first, and only then an error event. */
  readonly watchProvenMs: number;
  /** A watch that lasted this long starts the backoff afresh. */
  readonly watchStableMs: number;
  /** After this long with no event or bookmark, a reflector checks that the server has reached its version. */
  readonly versionCheckMs: number;
  /** The least time between two lists that only rule out a restore of etcd. */
  readonly verifyMs: number;
  readonly firstBackoffMs: number;
  readonly maxBackoffMs: number;
  /** While a kind is missing. Someone is likely installing its CRD, and asking costs the server next to nothing. */
  readonly maxMissingBackoffMs: number;
}

export const clientTiming: ClientTiming = {
  requestMs: 30_000,
  watchSeconds: 25,
  watchGraceMs: 8000,
  watchProvenMs: 1000,
  watchStableMs: 10_000,
  versionCheckMs: 120_000,
  verifyMs: 300_000,
  firstBackoffMs: 800,
  maxBackoffMs: 30_000,
  maxMissingBackoffMs: 5000,
};
