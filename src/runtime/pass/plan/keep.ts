// Which children outlive their resource, and how a child is marked as kept or as owned.
import { creatorOf, ownerAnnotation } from '../../../controller/ownership.js';
import type { Desired } from '../../../converge/desired.js';
import { isKept } from '../../../converge/removal.js';
import { deletesVolumes, isVolume } from '../../../converge/volumes.js';
import { groupKindOf, isCrd } from '../../../kube/groups.js';
import type { Live } from '../../../kube/kind.js';
import { fieldsAt, fieldsOf, isApplyBy } from '../../../kube/managed-fields.js';
import { generatedAnnotation, keepAnnotation } from '../../../kube/marks.js';
import { dig } from '../../../util/json.js';
import type { Child, Rendering } from '../render/child.js';
import type { Owner, Observation, PlanInput } from './types.js';

/** Data stays, and so does what it cannot be used without: its Namespace, and the generated values that guard it. */
export function isToBeKept(child: Child, rendering: Rendering, input: PlanInput): boolean {
  const { object } = child;
  const { owner, observed } = input;
  const rendered = object.metadata.annotations?.[keepAnnotation];
  if (rendered) return rendered === 'true';
  if (isVolume(object) || isCrd(object) || isKeptByHand(observed.objects.get(child.id), owner)) return true;
  const isNamespace = groupKindOf(object) === 'Namespace';
  if (!isNamespace && !child.generated && generatedKeys(observed.objects.get(child.id)?.live).length === 0)
    return false;
  // The claims that a StatefulSet has left are not the resource's children, so their end cannot be seen.
  if (observed.objects.get(child.id)?.live?.metadata.annotations?.[ownerAnnotation]) return true;

  const isNear = ({ metadata }: Desired | Live): boolean =>
    !isNamespace || metadata.namespace === object.metadata.name;
  for (const other of rendering.children.values()) {
    if (other === child || !isNear(other.object)) continue;
    if (leavesClaims(other.object)) return true;
    if ((isNamespace || isVolume(other.object)) && isToBeKept(other, rendering, input)) return true;
  }
  // What was kept earlier is still there when it is no longer rendered.
  return [...observed.objects].some(
    ([id, { live }]) =>
      live &&
      !rendering.children.has(id) &&
      isNear(live) &&
      (isNamespace || isVolume(live)) &&
      live.metadata.annotations?.[ownerAnnotation] === owner.parent.id,
  );
}

function generatedKeys(secret: Live | undefined): string[] {
  const keys = secret?.metadata.annotations?.[generatedAnnotation]?.split(',') ?? [];
  return keys.filter((key) => dig(secret, 'data', key));
}

/** A kept Secret keeps its generated values when they are no longer rendered, as it would if none of it were. */
export function keptValues(
  { object, generated = [] }: Child,
  kept: boolean,
  wasApplied: boolean,
  live: Live | undefined,
): { annotations?: Record<string, string>; dropped: string[] } {
  // One that an earlier release wrote gets the annotation with its next change.
  if (!kept || (wasApplied && !live?.metadata.annotations?.[generatedAnnotation])) return { dropped: [] };
  const dropped = generatedKeys(live).filter((key) => dig(object, 'data', key) === undefined);
  const keys = [...generated.map(({ key }) => key), ...dropped].sort();
  return { dropped, annotations: keys.length > 0 ? { [generatedAnnotation]: keys.join() } : undefined };
}

function leavesClaims(object: Desired): boolean {
  const templates =
    groupKindOf(object) === 'StatefulSet.apps' &&
    (dig(object, 'spec', 'volumeClaimTemplates') as unknown[] | undefined);
  return !!templates && templates.length > 0 && !deletesVolumes(object);
}

/** The annotation that an earlier rendering has left does not count. */
function isKeptByHand(observation: Observation | undefined, { manager }: Owner): boolean {
  if (!observation?.live || !isKept(observation.live)) return false;
  return !observation.entries.some(
    (entry) =>
      (isApplyBy(entry, manager) || entry.manager === creatorOf(manager)) &&
      fieldsAt(fieldsOf(entry), ['f:metadata', 'f:annotations', `f:${keepAnnotation}`]),
  );
}

/** `object` with an owner reference, or if it is kept, with the annotation that stands for one. */
export function withOwner(object: Desired, kept: boolean, { parent, self }: Owner): Desired {
  const metadata = { ...object.metadata };
  if (kept) {
    metadata.annotations = { ...metadata.annotations, [ownerAnnotation]: parent.id };
    metadata.ownerReferences = metadata.ownerReferences?.filter(({ uid }) => uid !== self.metadata.uid);
    if (!metadata.ownerReferences?.length) delete metadata.ownerReferences;
  } else metadata.ownerReferences = [...(metadata.ownerReferences ?? []), parent.reference];
  return { ...object, metadata };
}

/** Argo CD would take an object with no owner for one of its application's, and prune it or delete it with that. */
export function withKeepMarks(annotations: Readonly<Record<string, string>> = {}): Record<string, string> {
  const adding = (name: string, ...added: string[]): Record<string, string> => {
    const options = annotations[`argocd.argoproj.io/${name}`]?.split(',') ?? [];
    return { [`argocd.argoproj.io/${name}`]: [...new Set([...options, ...added])].join() };
  };
  return {
    ...annotations,
    ...adding('sync-options', 'Prune=false', 'Delete=false'),
    ...adding('compare-options', 'IgnoreExtraneous'),
  };
}
