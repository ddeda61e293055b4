// Why a resource is not ready, as data. It is stored for `opkit why`, so that no program reads a message.
import type { Live, ObjectName } from '../kube/kind.js';
import type { Diagnosis } from '../kube/rollout.js';
import { orUndefined } from '../util/errors.js';
import type { Verdict } from './define.js';

/** The runtime's own reasons for `Ready`. An author's reason has no code. */
export type CauseCode =
  | 'Progressing'
  | 'RolloutStuck'
  | 'WaitingForStep'
  | 'StepFailed'
  | 'SecretMissing'
  | 'ConfigMapMissing'
  | 'KindMissing'
  | 'Forbidden'
  | 'WriterUnchecked'
  | 'NamespaceNotWatched'
  | 'NamespaceTerminating'
  | 'ImmutableField'
  | 'Conflict'
  | 'NameTaken'
  | 'Contested'
  | 'ReconcileError'
  | 'Paused'
  | 'Released';

export interface Cause extends Pick<Diagnosis, 'symptom' | 'pod' | 'container'> {
  readonly code: CauseCode;
  /** The child or other object that it is about. */
  readonly object?: ObjectName;
  /** The earlier step that `object` waits for. */
  readonly step?: ObjectName;
  /** The field managers that keep undoing a write. */
  readonly managers?: readonly string[];
}

export interface Explained extends Verdict {
  readonly cause?: Cause;
}

/** On a Warning Event of the runtime: its `Cause`, as JSON. */
export const causeAnnotation = 'opkit.dev/cause';

const notReadyPrefix = 'not-ready.opkit.dev/';

/** Stands in for `Ready=False` where a controller cannot put that in status. Its value is an `Explained`, as JSON. */
export function notReadyAnnotation(scope: string): string {
  return notReadyPrefix + scope;
}

/** What any controllers have said in `notReadyAnnotation`: the first one's verdict, with the messages of all. */
export function annotatedVerdict({ metadata }: Live): Explained | undefined {
  const verdicts = Object.entries(metadata.annotations ?? {})
    .flatMap(([name, text]) => (name.startsWith(notReadyPrefix) && parsed<Explained>(text)) || [])
    .filter(({ reason, message }) => typeof reason === 'string' && typeof message === 'string');
  return verdicts[0] && { ...verdicts[0], message: verdicts.map(({ message }) => message).join('. ') };
}

/** Anyone who may edit the object can have written the text. */
export function parsed<T>(text: string | undefined): T | undefined {
  return text ? orUndefined(() => JSON.parse(text) as T) : undefined;
}
