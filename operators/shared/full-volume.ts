// Tells a full volume from what the server says, as the API server knows nothing of a volume's use.
import { parseQuantity, z, type Frozen } from 'cdk8s-operator-kit';
import { noSpace, type Usage } from './autoscaling/metrics.js';
import { defined } from './fields.js';
import { isReady, lastEnds, type StoredPod } from './server-pod.js';

export const volumeState = z
  .object({
    capacity: z.string().optional().describe('Its capacity, when it was last looked at.'),
    fullAt: z.string().optional().describe('The capacity at which it is full. Unset while it is not.'),
    usedPercent: z
      .int()
      .optional()
      .describe("How much of it Prometheus' data takes, rounded down to tens. Unset below 70."),
    growthTime: z.iso.datetime().optional().describe('When it last grew.'),
    failedWrites: z
      .number()
      .optional()
      .describe("Prometheus' count of failed writes, when it was last asked."),
    storedSamples: z.number().optional().describe('Its count of stored samples, while the volume is full.'),
  })
  .optional()
  .describe('Whether the volume is full.');

export type VolumeState = Frozen<NonNullable<z.infer<typeof volumeState>>>;

/** The least `usedPercent` that is reported. */
export const nearlyFull = 70;

/** Time for the server to notice that its volume has grown. */
const recoveryMs = 25_000;

interface Facts {
  /** Undefined while the claim is not bound. */
  readonly capacity?: string;
  readonly pod?: StoredPod;
  /** Undefined if the server gave no answer, or was not asked. */
  readonly usage?: Usage;
}

export function observeVolume(facts: Facts, before: VolumeState = {}, now: number): VolumeState {
  const { capacity, usage } = facts;
  if (!capacity) return {};
  const hasGrown = before.capacity !== undefined && before.capacity !== capacity;
  const growthTime = hasGrown ? new Date(now).toISOString() : before.growthTime;
  const seen = lastSeenFull(facts, before, now);
  const full =
    seen === 'unknown'
      ? before.fullAt === capacity
      : seen !== 'writable' && seen >= (growthTime ? Date.parse(growthTime) + recoveryMs : 0);
  // Only Prometheus counts its writes, and only it is asked while all is well.
  const used = usage?.writes
    ? Math.floor((10 * (usage.disk ?? 0)) / parseQuantity(capacity)) * 10
    : (before.usedPercent ?? 0);
  return defined({
    capacity,
    fullAt: full ? capacity : undefined,
    usedPercent: used >= nearlyFull ? Math.min(used, 100) : undefined,
    growthTime,
    // Writes that failed since a count from before it grew may have failed at the smaller size.
    failedWrites: usage?.writes?.failed ?? (hasGrown ? undefined : before.failedWrites),
    storedSamples: full ? (usage?.writes?.stored ?? before.storedSamples) : undefined,
  });
}

function lastSeenFull(
  { pod, usage }: Facts,
  before: VolumeState,
  now: number,
): number | 'writable' | 'unknown' {
  if (usage?.full !== undefined) return usage.full ? now : 'writable';
  if (usage?.writes) {
    const { failed, stored } = usage.writes;
    // The first count may be of long ago. A restart begins it again at 0.
    if (failed > 0 && failed !== (before.failedWrites ?? failed)) return now;
    return stored > 0 && stored !== before.storedSamples ? 'writable' : 'unknown';
  }
  if (isReady(pod)) return before.failedWrites === undefined ? 'writable' : 'unknown';
  // The second is a restore's word for a snapshot that is over Prometheus' bound.
  const crash = lastEnds(pod).find(
    ({ exitCode, message = '' }) =>
      exitCode && (noSpace.test(message) || message.includes('raise storage.size')),
  );
  return crash ? Date.parse(crash.finishedAt ?? '') : 'unknown';
}
