// The decisions, with no clock and no I/O. Amounts are in bytes and times in milliseconds.
import { parseDuration, parseQuantity } from 'cdk8s-operator-kit';
import { shortest } from '../quantity.js';
import type { Autoscaling, MemoryStatus, VolumeStatus } from './fields.js';

const [Mi, Gi] = [2 ** 20, 2 ** 30];
// Shares of the size. A change lands on the target, far from both thresholds, so it cannot call for its own undoing.
const [low, target, high] = [0.3, 0.5, 0.7];
const volumeHigh = 0.75;
/** A restart is not worth less of a saving. */
const leastSaving = 0.2;
/** Past this share of the largest limit, setting a first limit would kill the server or evict its keys. */
const tooTight = 0.85;
/** Time for a cluster autoscaler to add a node. */
const placementMs = 5 * 60_000;
const dayMs = 24 * 3_600_000;

/** A measurement, or why there is none. */
export type Reading = { readonly bytes: number } | { readonly missing: string };

export interface MemoryFacts {
  readonly hasVolume: boolean;
  /** What autoscaling has put in the Pod template, if anything. */
  readonly applied?: number;
  /** `outdated` has another size than `applied`. `unplaced` does not exist, or has no node. */
  readonly pod: 'current' | 'outdated' | 'unplaced';
  /** The container's limit, or else its request. */
  readonly size: number;
  /** When the container last ran into its limit. */
  readonly oomKilledAt?: number;
  /** Its Pod is not ready, so a restart interrupts nothing. @default false */
  readonly down?: boolean;
  /** What the snapshot that this Pod restores needs. */
  readonly restoreNeed?: number;
  readonly need: Reading;
}

export function decideMemory(
  spec: Autoscaling,
  facts: MemoryFacts,
  before: MemoryStatus | undefined,
  now: number,
): MemoryStatus {
  const { applied, size, need, restoreNeed = 0 } = facts;
  const since = (time: string | undefined): number => (time ? now - Date.parse(time) : Infinity);
  const timestamp = new Date(now).toISOString().replace(/\.\d+/, '');
  const { recommended, lastScaleTime, floor, didNotFit, previous } = before ?? {};
  let kept = {
    recommended,
    applied: applied ? shortest(applied) : undefined,
    lastScaleTime,
    floor,
    didNotFit,
  };

  if (applied && (facts.pod === 'outdated' || (previous && facts.pod === 'unplaced'))) {
    const pendingSince =
      previous && facts.pod === 'unplaced' ? (before?.pendingSince ?? timestamp) : undefined;
    if (!pendingSince || since(pendingSince) < placementMs)
      return {
        ...kept,
        previous,
        pendingSince,
        reason: 'Resizing',
        message: `Waiting for a Pod with ${kept.applied}`,
      };
    const back = {
      applied: previous === '0' ? undefined : previous,
      didNotFit: kept.applied,
      lastScaleTime: timestamp,
    };
    return { ...kept, ...back, ...doesNotFit(kept.applied) };
  }

  // A server that is killed as it loads its data never gives metrics, so the kill has to count as one.
  const killed = facts.oomKilledAt !== undefined && now - facts.oomKilledAt < dayMs;
  if ('missing' in need && !killed && restoreNeed <= size * high)
    return { ...kept, reason: 'MetricsMissing', message: `Holding still: ${need.missing}` };
  const bytes = 'bytes' in need ? need.bytes : Math.max(size * target, restoreNeed);
  const least = Math.max(parseQuantity(floor ?? 0), killed ? roundUp(size * 1.5) : 0);
  const fit = Math.max(roundUp(bytes / target), least);
  const clamp = (amount: number): number => (spec.memory ? withinBounds(amount, spec.memory) : amount);

  let wanted = clamp(size);
  let lowSince: string | undefined;
  let advice =
    wanted === size
      ? { reason: 'Steady', message: `${shortest(size)} fits its use` }
      : { reason: 'OutOfBounds', message: `${shortest(size)} is outside the bounds` };
  if (least > size || bytes > size * high) {
    wanted = clamp(fit);
    advice =
      least > size
        ? { reason: 'OOMKilled', message: `It was OOMKilled with less than ${shortest(least)}` }
        : { reason: 'HighUse', message: `It needs over ${high * 100}% of ${shortest(size)}` };
    if (wanted <= size)
      advice = { reason: 'AtMaximum', message: `${advice.message}, and memory.max allows no more` };
  } else if (bytes < size * low) {
    // The highest of the whole stretch, so that a daily peak still fits.
    const peak = clamp(Math.max(fit, before?.lowSince ? parseQuantity(recommended ?? 0) : 0));
    if (peak <= size * (1 - leastSaving)) {
      wanted = peak;
      lowSince = before?.lowSince ?? timestamp;
      advice = {
        reason: 'LowUse',
        message: `It has needed under ${low * 100}% of ${shortest(size)} since ${lowSince}`,
      };
    }
  }
  kept = { ...kept, recommended: shortest(wanted), floor: least ? shortest(least) : undefined };
  const hold = (why?: string): MemoryStatus => ({
    ...kept,
    lowSince,
    ...advice,
    message: why ? `${advice.message}. ${why}` : advice.message,
  });

  if (spec.mode !== 'Apply' || !spec.memory) return hold();
  if (!facts.hasVolume) return { ...hold('It has no volume, so it is never restarted'), reason: 'NoVolume' };
  if (lowSince && since(lowSince) < parseDuration(spec.memory.shrinkAfter)) {
    if (applied) return hold(`It shrinks once that has lasted ${spec.memory.shrinkAfter}`);
    wanted = clamp(size);
  }
  if (wanted === applied) return hold();
  if (!applied && bytes > wanted * tooTight)
    return {
      ...kept,
      reason: 'AtMaximum',
      message: 'It needs too much to be limited to memory.max, and is left as it is',
    };
  if (didNotFit && since(lastScaleTime) < dayMs) return { ...kept, lowSince, ...doesNotFit(didNotFit) };
  if (!facts.down && since(lastScaleTime) < parseDuration(spec.memory.cooldown))
    return hold(`It waits for the cooldown of ${spec.memory.cooldown}`);
  return {
    ...kept,
    applied: shortest(wanted),
    previous: kept.applied ?? '0',
    didNotFit: undefined,
    lastScaleTime: timestamp,
    reason: 'Resizing',
    message: `${advice.message}, so it restarts with a request and limit of ${shortest(wanted)}`,
  };
}

function doesNotFit(size: string | undefined): Pick<MemoryStatus, 'reason' | 'message'> {
  const message = `A Pod with ${size} found no node, or was refused by a quota or a LimitRange. It keeps its earlier size for a day`;
  return { reason: 'DoesNotFit', message };
}

export function withinBounds(bytes: number, { min, max }: NonNullable<Autoscaling['memory']>): number {
  return Math.ceil(Math.min(Math.max(bytes, parseQuantity(min)), parseQuantity(max)));
}

/** To an eighth of a power of two, so that the recommendation does not change with every sample. */
function roundUp(bytes: number): number {
  const step = Math.max(16 * Mi, 2 ** Math.floor(Math.log2(bytes) - 3));
  return Math.ceil(bytes / step) * step;
}

export interface VolumeFacts {
  readonly requested: number;
  /** Undefined until the claim is bound. A provisioner may give more than was requested. */
  readonly capacity?: number;
  /** @default false */
  readonly full?: boolean;
  readonly need: Reading;
}

/** With the reason `Growing`, the claim is to request what is recommended. */
export function decideVolume(
  spec: Autoscaling,
  { requested, capacity, full, need: measured }: VolumeFacts,
  before: VolumeStatus | undefined,
): VolumeStatus {
  if (capacity !== undefined && capacity < requested)
    return {
      recommended: shortest(requested),
      reason: 'Resizing',
      message: `Waiting for the volume to reach ${shortest(requested)}`,
    };
  // The server measures only its own files, and nothing if it cannot start.
  const need =
    full && capacity ? { bytes: Math.max(capacity, 'bytes' in measured ? measured.bytes : 0) } : measured;
  if (capacity === undefined || 'missing' in need) {
    const cause = 'missing' in need ? need.missing : 'its claim is not bound';
    return { recommended: before?.recommended, reason: 'MetricsMissing', message: `Holding still: ${cause}` };
  }
  const size = shortest(capacity);
  if (need.bytes <= capacity * volumeHigh)
    return { recommended: size, reason: 'Steady', message: `${size} fits its use` };

  const fit = need.bytes / target;
  const wanted = Math.min(
    fit > Gi ? Math.ceil(fit / Gi) * Gi : roundUp(fit),
    spec.storage ? parseQuantity(spec.storage.max) : Infinity,
  );
  const message = full ? `${size} is full` : `It needs over ${volumeHigh * 100}% of ${size}`;
  if (wanted <= capacity)
    return { recommended: size, reason: 'AtMaximum', message: `${message}, and storage.max allows no more` };
  const recommended = shortest(wanted);
  return spec.mode === 'Apply' && spec.storage
    ? { recommended, reason: 'Growing', message: `${message}, so it grows to ${recommended}` }
    : { recommended, reason: 'HighUse', message };
}
