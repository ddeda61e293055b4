// The half of autoscaling that `reconcile` does: it decides, and grows the claim.
import {
  isApiError,
  parseQuantity,
  type Frozen,
  type Handle,
  type Pass,
  type PersistentVolumeClaim,
  type Stored,
} from 'cdk8s-operator-kit';
import { isReady, lastEnds, type StoredPod } from '../server-pod.js';
import { capacityOf } from '../volume.js';
import { decideMemory, decideVolume, type MemoryFacts, type Reading, type VolumeFacts } from './decide.js';
import type { Autoscaling, AutoscalingStatus, VolumeStatus } from './fields.js';
import type { Usage } from './metrics.js';
import { appliedMemory, fixedMemory, hasVolume, memoryOf, type Children, type Server } from './sizes.js';

type Advice = Pick<VolumeStatus, 'reason' | 'message'>;
type Claim = Frozen<Stored<typeof PersistentVolumeClaim>>;
type Claims = Handle<typeof PersistentVolumeClaim, 'patch'>;

export interface Observation {
  readonly pod: StoredPod | undefined;
  readonly claim: Claim | undefined;
  /** Or why the server gave none. */
  readonly usage: Usage | string;
  readonly volumeFull: boolean;
  /** The memory that the server needs for so many bytes of data. */
  readonly needFor: (bytes: number) => number;
}

/** Gives the server's new `status.autoscaling`, from which the next pass renders the memory. */
export async function autoscale(
  server: Server,
  { pod, claim, usage, volumeFull, needFor }: Observation,
  claims: Claims,
  pass: Children & Pick<Pass, 'event'>,
): Promise<{ status?: AutoscalingStatus; resized?: boolean }> {
  const { spec, status: before } = server;
  const { autoscaling } = spec;
  if (!autoscaling) return {};
  const down = !isReady(pod);
  const reading = (part: 'memory' | 'disk'): Reading => {
    if (typeof usage === 'string') return { missing: `the server gives no metrics, as ${usage}` };
    // It may not have loaded its data yet.
    if (down) return { missing: 'its Pod is not ready' };
    return usage[part] === undefined
      ? { missing: `the server does not report its ${part} use` }
      : { bytes: usage[part] };
  };

  const applied = appliedMemory(server, pass);
  const restoring = lastEnds(pod).find(({ name }) => name === 'restore')?.message ?? '';
  const restoreMi = Number(/needs about (\d{1,9})Mi/.exec(restoring)?.[1] ?? 0);
  const facts = {
    ...podFacts(pod, applied),
    applied,
    down,
    restoreNeed: down ? needFor(restoreMi * 2 ** 20) : undefined,
    hasVolume: hasVolume(server, pass),
    need: reading('memory'),
  };
  const memory = decideMemory(autoscaling, facts, before?.memory, Date.now());
  const use = { need: reading('disk'), full: volumeFull };
  const storage = claim && (await scaleVolume(autoscaling, claim, use, before?.storage, claims));

  const announce = (what: string, now: Advice | undefined, earlier: Advice | undefined): void => {
    if (now && now.reason !== earlier?.reason && /^(AtMaximum|DoesNotFit|CannotGrow)$/.test(now.reason))
      pass.event('Warning', now.reason, `${what}: ${now.message}`);
  };
  announce('Memory', memory, before?.memory);
  announce('Volume', storage, before?.storage);
  const resized =
    memory.lastScaleTime !== before?.memory.lastScaleTime ||
    parseQuantity(memory.applied ?? 0) !== (applied ?? 0);
  if (resized && memory.reason === 'Resizing') pass.event('Normal', 'Scaled', `Memory: ${memory.message}`);
  if (storage?.reason === 'Growing') pass.event('Normal', 'Scaled', `Volume: ${storage.message}`);
  return { status: { memory, storage }, resized };
}

function podFacts(
  pod: StoredPod | undefined,
  applied: number | undefined,
): Pick<MemoryFacts, 'pod' | 'size' | 'oomKilledAt'> {
  const { name, resources } = pod?.spec?.containers[0] ?? {};
  // Redis' container "load" has the server's limit.
  const ended = lastEnds(pod).findLast(
    (each) => [name, 'load'].includes(each.name) && each.reason === 'OOMKilled',
  );
  // With no limit it was the node that ran out, and the size says nothing.
  const killed = resources?.limits?.memory && ended?.finishedAt;
  return {
    pod: !pod?.spec?.nodeName
      ? 'unplaced'
      : applied && fixedMemory(pod.spec) !== applied
        ? 'outdated'
        : 'current',
    size: memoryOf(resources),
    oomKilledAt: killed ? Date.parse(killed) : undefined,
  };
}

/** The claim is edited and not rendered larger, so that a refusal stops nothing else. */
async function scaleVolume(
  autoscaling: Autoscaling,
  claim: Claim,
  use: Pick<VolumeFacts, 'need' | 'full'>,
  before: VolumeStatus | undefined,
  claims: Claims,
): Promise<VolumeStatus> {
  const requested = parseQuantity(claim.spec?.resources?.requests?.storage ?? 0);
  const capacity = parseQuantity(capacityOf(claim) ?? 0) || undefined;
  const advice = decideVolume(autoscaling, { requested, capacity, ...use }, before);
  const { reason, recommended } = advice;
  if (reason !== 'Growing' || !recommended) return advice;
  try {
    await claims.edit(claim, ({ spec }) =>
      Object.assign(spec?.resources?.requests ?? {}, { storage: recommended }),
    );
    return advice;
  } catch (error) {
    if (!isApiError(error, 'Forbidden', 'Invalid')) throw error;
    return {
      recommended,
      reason: 'CannotGrow',
      message: `It needs ${recommended}, but ${error.message.slice(0, 500)}`,
    };
  }
}
