// The half of autoscaling that `reconcile` does: it measures, decides, and grows the claim.
import { isIP } from 'node:net';
import {
  access,
  parseDuration,
  parseQuantity,
  PersistentVolumeClaim,
  Pod,
  StatefulSet,
  type Frozen,
  type Handle,
  type Pass,
  type Stored,
} from 'cdk8s-operator-kit';
import { isApiError } from 'cdk8s-operator-kit/client';
import { decideMemory, decideVolume, type MemoryFacts, type Reading } from './decide.js';
import type { Autoscaling, AutoscalingStatus, VolumeStatus } from './fields.js';
import type { Target, Usage } from './metrics.js';
import { appliedMemory, fixedMemory, hasVolume, memoryOf, type Children, type Server } from './sizes.js';

type StoredPod = Frozen<Stored<typeof Pod>>;
type Advice = Pick<VolumeStatus, 'reason' | 'message'>;

export const autoscalingUses = {
  servers: access(Pod, 'read').matching('opkit.dev/workload'),
  claims: access(PersistentVolumeClaim, 'patch'),
};

export interface AutoscalingHandles {
  readonly servers: Handle<typeof Pod, 'read'>;
  readonly claims: Handle<typeof PersistentVolumeClaim, 'patch'>;
}

export type AutoscalingPass = Children & Pick<Pass, 'event' | 'requeueAfter' | 'signal'>;

/** A server that does not answer holds a worker until the timeout, so it is asked this many times less often. */
const silentFactor = 4;

/** One look at a server. Gives its new `status.autoscaling`, from which the next pass renders the memory. */
export async function autoscale(
  server: Server,
  { servers, claims }: AutoscalingHandles,
  pass: AutoscalingPass,
  read: (target: Target) => Promise<Usage>,
): Promise<AutoscalingStatus | undefined> {
  const { spec, names, status: before } = server;
  const { autoscaling } = spec;
  if (!autoscaling) return undefined;
  const workload = pass.child(StatefulSet, names.workload);
  const container = workload?.spec?.template.spec?.containers[0];
  // Anyone can copy labels, so only the one Pod that our StatefulSet controls is asked.
  const found = servers.get(`${names.workload}-0`);
  const pod = found?.metadata.ownerReferences?.some(
    ({ uid, controller }) => controller && uid === workload?.metadata.uid,
  )
    ? found
    : undefined;

  const target = targetOf(pod, container?.ports?.[0]?.containerPort);
  const usage =
    typeof target === 'string'
      ? target
      : await read({ ...target, signal: pass.signal }).catch((error: Error) => error.message);
  pass.signal.throwIfAborted();
  const reading = (part: keyof Usage): Reading => {
    if (typeof usage === 'string') return { missing: `the server gives no metrics, as ${usage}` };
    return usage[part] === undefined
      ? { missing: `the server does not report its ${part} use` }
      : { bytes: usage[part] };
  };

  const applied = appliedMemory(server, pass);
  const facts = {
    ...podFacts(pod, container?.name, applied),
    applied,
    hasVolume: hasVolume(server, pass),
    need: reading('memory'),
  };
  const memory = decideMemory(autoscaling, facts, before?.memory, Date.now());
  const claim = facts.hasVolume ? pass.child(PersistentVolumeClaim, names.claim) : undefined;
  const storage = claim && (await scaleVolume(autoscaling, claim, reading('disk'), before?.storage, claims));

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

  const silent =
    typeof usage === 'string' && typeof target !== 'string' && before?.memory.reason === 'MetricsMissing';
  pass.requeueAfter(resized ? 0 : parseDuration(autoscaling.interval) * (silent ? silentFactor : 1));
  return { memory, storage };
}

/** Where to ask, or why there is nowhere. The address of a Pod that is not running may be another's by now. */
function targetOf(pod: StoredPod | undefined, port: number | undefined): Omit<Target, 'signal'> | string {
  if (!pod || !port) return 'it has no Pod';
  const { podIP: host = '', conditions = [] } = pod.status ?? {};
  const ready = conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
  if (!ready || pod.metadata.deletionTimestamp || !isIP(host)) return 'its Pod is not ready';
  return pod.spec?.hostNetwork ? "its Pod is on the node's network" : { host, port };
}

function podFacts(
  pod: StoredPod | undefined,
  container: string | undefined,
  applied: number | undefined,
): Pick<MemoryFacts, 'pod' | 'size' | 'oomKilledAt'> {
  const { resources } = pod?.spec?.containers.find(({ name }) => name === container) ?? {};
  const { state, lastState } = pod?.status?.containerStatuses?.find(({ name }) => name === container) ?? {};
  const ended = state?.terminated ?? lastState?.terminated;
  // With no limit it was the node that ran out, and the size says nothing.
  const killed = ended?.reason === 'OOMKilled' && resources?.limits?.memory && ended.finishedAt;
  return {
    pod: !pod?.spec?.nodeName
      ? 'unplaced'
      : applied && fixedMemory(pod.spec, container) !== applied
        ? 'outdated'
        : 'current',
    size: memoryOf(resources),
    oomKilledAt: killed ? Date.parse(killed) : undefined,
  };
}

/** The claim is edited and not rendered larger, so that a refusal stops nothing else. */
async function scaleVolume(
  autoscaling: Autoscaling,
  claim: Frozen<Stored<typeof PersistentVolumeClaim>>,
  need: Reading,
  before: VolumeStatus | undefined,
  claims: AutoscalingHandles['claims'],
): Promise<VolumeStatus> {
  const requested = parseQuantity(claim.spec?.resources?.requests?.storage ?? 0);
  const bound = claim.status?.phase === 'Bound' && !claim.metadata.deletionTimestamp;
  const capacity = bound ? parseQuantity(claim.status?.capacity?.storage ?? requested) : undefined;
  const advice = decideVolume(autoscaling, { requested, capacity, need }, before);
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
