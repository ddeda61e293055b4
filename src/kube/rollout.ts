import type { Frozen } from '../util/frozen.js';
import * as builtIn from './built-in.js';
import { isBuiltInGroup } from './groups.js';
import { resourceName, type Kind, type Rollout, type Stored, type StoredObject } from './kind.js';
import { troubleOf } from './pod-trouble.js';

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly observedGeneration?: number;
}

interface Status {
  readonly observedGeneration?: number;
  readonly conditions?: readonly Condition[];
}

/** A rollout, with its cause as data where the kit's own words give that. */
export interface Diagnosis extends Rollout {
  readonly symptom?:
    'ImagePullFailed' | 'OOMKilled' | 'Crashing' | 'Unschedulable' | 'PodRefused' | 'VolumeUnbound';
  readonly pod?: string;
  readonly container?: string;
}

type Judge = (object: never) => Diagnosis;

const ready: Rollout = { state: 'ready' };
const unseen: Rollout = { state: 'progressing', message: 'its controller has not seen the latest spec' };
const progressing = (message: string): Rollout => ({ state: 'progressing', message });
const stuck = ({ message, reason }: Partial<Condition>): Rollout => ({
  state: 'stuck',
  message: message || reason,
});

// Each attempt has a new random name in it.
const refused = ({ message = '', reason }: Condition): Diagnosis => ({
  ...progressing(
    message.replace(/^pods "[^"]*" is forbidden/, 'a Pod is refused') || (reason ?? 'a Pod is refused'),
  ),
  symptom: 'PodRefused',
});

function condition(status: Status | undefined, type: string, value = 'True'): Condition | undefined {
  return status?.conditions?.find((each) => each.type === type && each.status === value);
}

function behind({ metadata, status }: { metadata: { generation?: number }; status?: Status }): boolean {
  return (status?.observedGeneration ?? 0) < (metadata.generation ?? 0);
}

function short(count = 0, wanted: number, what: string): Rollout | undefined {
  return count < wanted ? progressing(`${count} of ${wanted} replicas are ${what}`) : undefined;
}

function surplus(count = 0, wanted: number): Rollout | undefined {
  return count > wanted ? progressing(`${count - wanted} old replicas have yet to stop`) : undefined;
}

function judge<K extends Kind>(kind: K, rollout: (object: Stored<K>) => Diagnosis): [string, Judge] {
  return [resourceName(kind), rollout];
}

const judges = new Map([
  judge(builtIn.Deployment, (object) => {
    if (behind(object)) return unseen;
    const { spec: { replicas = 1 } = {}, status } = object;
    // A quota that refuses a Pod often takes it a moment later, when an old one has gone.
    const refusal = condition(status, 'ReplicaFailure');
    const halted = condition(status, 'Progressing', 'False');
    if (halted && halted.reason !== 'ReplicaSetCreateError')
      return {
        state: 'stuck',
        message: [halted.message || halted.reason, refusal && refused(refusal).message]
          .filter(Boolean)
          .join(' '),
        symptom: refusal && 'PodRefused',
      };
    return (
      (refusal && refused(refusal)) ??
      (halted && refused(halted)) ??
      short(status?.updatedReplicas, replicas, 'updated') ??
      surplus(status?.replicas, replicas) ??
      short(status?.availableReplicas, replicas, 'available') ??
      ready
    );
  }),
  judge(builtIn.StatefulSet, (object) => {
    if (behind(object)) return unseen;
    const { spec: { replicas = 1, updateStrategy } = {}, status } = object;
    const held =
      updateStrategy?.type === 'OnDelete' ? replicas : (updateStrategy?.rollingUpdate?.partition ?? 0);
    return (
      short(status?.updatedReplicas, replicas - held, 'updated') ??
      surplus(status?.replicas, replicas) ??
      short(status?.readyReplicas, replicas, 'ready') ??
      ready
    );
  }),
  judge(builtIn.DaemonSet, (object) => {
    if (behind(object)) return unseen;
    const { spec, status } = object;
    const wanted = status?.desiredNumberScheduled ?? 0;
    return (
      short(
        status?.updatedNumberScheduled,
        spec?.updateStrategy?.type === 'OnDelete' ? 0 : wanted,
        'updated',
      ) ??
      short(status?.numberAvailable, wanted, 'available') ??
      ready
    );
  }),
  judge(builtIn.ReplicaSet, (object) => {
    if (behind(object)) return unseen;
    const failure = condition(object.status, 'ReplicaFailure');
    if (failure) return refused(failure);
    return short(object.status?.availableReplicas, object.spec?.replicas ?? 1, 'available') ?? ready;
  }),
  judge(builtIn.Job, ({ spec, status }) => {
    const failure = condition(status, 'Failed');
    if (failure) return stuck(failure);
    return condition(status, 'Complete') || spec?.suspend ? ready : progressing('it has not completed');
  }),
  judge(builtIn.Pod, ({ status }) => {
    if (status?.phase === 'Succeeded' || condition(status, 'Ready')) return ready;
    // Without what a container has printed, which may be secret.
    const { state, message, symptom, container }: Diagnosis =
      troubleOf(status) ?? progressing('it is not ready');
    return { state, message, symptom, container };
  }),
  judge(builtIn.PersistentVolumeClaim, ({ status }) => {
    if (status?.phase === 'Lost') return stuck({ message: 'its volume is lost' });
    return status?.phase === 'Bound'
      ? ready
      : { ...progressing('it is not bound to a volume'), symptom: 'VolumeUnbound' };
  }),
  judge(builtIn.Service, ({ spec, status }) =>
    spec?.type === 'LoadBalancer' && !status?.loadBalancer?.ingress?.length
      ? progressing('its load balancer has no address')
      : ready,
  ),
  judge(builtIn.CustomResourceDefinition, ({ status }) => {
    const clash = condition(status, 'NamesAccepted', 'False');
    if (clash) return stuck(clash);
    return condition(status, 'Established') ? ready : progressing('it is not established');
  }),
]);

/** How far `object` is from what its spec asks. */
export function rolloutOf(kind: Kind, object: Frozen<StoredObject>): Rollout {
  return plainRollout(diagnose(kind, object));
}

/** What authors get, who may put it in a status as it is. */
export function plainRollout({ symptom, pod, container, ...rollout }: Diagnosis): Rollout {
  return rollout;
}

export function diagnose(kind: Kind, object: Frozen<StoredObject>): Diagnosis {
  if (object.metadata.deletionTimestamp) return progressing('it is being deleted');
  if (kind.rollout) return kind.rollout(object as StoredObject);
  const known = judges.get(resourceName(kind));
  if (known) return known(object as never);
  // The other built-in kinds work as soon as they exist.
  if (isBuiltInGroup(kind.group)) return ready;

  // The conventions of kstatus.
  const { metadata, status } = object as StoredObject & { status?: Status };
  const conditions: readonly Condition[] = Array.isArray(status?.conditions)
    ? (status.conditions as Condition[]).filter(Boolean)
    : [];
  const verdict = conditions.find(({ type }) => type === 'Ready');
  const seen = status?.observedGeneration ?? verdict?.observedGeneration;
  if (seen !== undefined && seen < (metadata.generation ?? 0)) return unseen;
  const busy = condition({ conditions }, 'Reconciling');
  const stalled = condition({ conditions }, 'Stalled');
  if (stalled) return stuck(stalled);
  if (busy) return progressing(busy.message || busy.reason || 'it is being reconciled');
  return !verdict || verdict.status === 'True'
    ? ready
    : progressing(verdict.message || verdict.reason || 'it is not ready');
}
