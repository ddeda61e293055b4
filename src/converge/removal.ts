// The one rule for removing an object that is no longer desired, for controllers and `apply` alike. It sends nothing.
import { crdKind, groupKindOf } from '../kube/groups.js';
import type { KubeObject, Live } from '../kube/kind.js';
import { keepAnnotation } from '../kube/marks.js';
import type { Frozen } from '../util/frozen.js';
import { deletesVolumes, definedKind, type Volumes } from './volumes.js';

/** What is removed only if the caller allows it. */
export type Protected = 'volumes' | 'namespaces' | 'crds';

export interface RemovalFacts {
  /** The caller's other objects that stay: those that are desired, and those that were spared. */
  readonly staying: readonly Frozen<KubeObject>[];
  readonly allow: readonly Protected[];
  /** What a `VolumeFinder` has said of it, once that was asked for. */
  readonly volumes?: Volumes;
}

export type Removal =
  | { readonly action: 'delete' | 'find volumes' }
  | { readonly action: 'spare'; readonly because: 'kept' | 'in use' | Protected; readonly message: string };

/** Whoever writes "True" or "yes" does not mean it to be deleted. */
export function isKept({ metadata }: Frozen<KubeObject>): boolean {
  return (metadata.annotations?.[keepAnnotation] ?? 'false') !== 'false';
}

/** Whether other objects go with it by their place or kind. These are decided last, when it is known what stays. */
export function isContainer(object: Frozen<KubeObject>): boolean {
  return ['Namespace', crdKind].includes(groupKindOf(object));
}

export function decideRemoval(live: Live, { staying, allow, volumes }: RemovalFacts): Removal {
  const spare = (because: 'kept' | 'in use' | Protected, message: string): Removal => ({
    action: 'spare',
    because,
    message,
  });
  const kind = groupKindOf(live);
  if (isKept(live))
    return spare(
      'kept',
      `it has the annotation ${keepAnnotation}: "${live.metadata.annotations?.[keepAnnotation]}"`,
    );
  if (kind === 'Namespace' && staying.some(({ metadata }) => metadata.namespace === live.metadata.name))
    return spare('in use', 'objects of this set are still in it');
  if (kind === crdKind && staying.some((object) => groupKindOf(object) === definedKind(live)))
    return spare('in use', 'objects of this set are still of its kind');
  if (live.metadata.annotations?.[keepAnnotation] === 'false') return { action: 'delete' };

  if (kind === 'Namespace' && !allow.includes('namespaces'))
    return spare('namespaces', 'all that is in it would go too');
  if (kind === crdKind && !allow.includes('crds')) return spare('crds', 'all its resources would go too');
  if (allow.includes('volumes')) return { action: 'delete' };
  const found = deletesVolumes(live) || volumes;
  if (found === undefined) return { action: 'find volumes' };
  if (found === false) return { action: 'delete' };
  return spare(
    'volumes',
    found === true
      ? 'stored data would be lost'
      : `it may own volumes, and finding out was refused: ${found.refusal}`,
  );
}
