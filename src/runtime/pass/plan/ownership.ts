// Whose an object is, and what it takes to make it this resource's.
import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import {
  adoptAnnotation,
  childLabel,
  controllerOf,
  creatorOf,
  familyIn,
  hashAnnotation,
} from '../../../controller/ownership.js';
import { describeObject, nameOf, type Kind, type Live } from '../../../kube/kind.js';
import { pollMs, resultOf, type PassResult } from '../result.js';
import type { Owner, Observation } from './types.js';

export type Ownership = 'own' | 'adoptable' | 'sibling' | 'foreign';

export function ownershipOf(live: Live, hasOtherOwner: boolean | undefined, owner: Owner): Ownership {
  if (owner.parent.claims(live)) return 'own';
  // Two resources that may each adopt an object would take it from each other without end.
  if (hasOtherOwner) return 'sibling';
  return live.metadata.annotations?.[adoptAnnotation] === 'true' || owner.adopts(live)
    ? 'adoptable'
    : 'foreign';
}

/** The object, if it is this resource's child or is about to be adopted. */
export function childIn({ live, hasOtherOwner }: Observation, owner: Owner): Live | undefined {
  const ownership = live && ownershipOf(live, hasOtherOwner, owner);
  return ownership === 'own' || ownership === 'adoptable' ? live : undefined;
}

export function isControlled(live: Live, { self }: Owner): boolean {
  return controllerOf(live)?.uid === self.metadata.uid;
}

/** False for a copy, which has a child's marks and owner, but another object's `childLabel`, and no write of ours. */
export function isOriginal(live: Live, entries: readonly ManagedFieldsEntry[], { parent }: Owner): boolean {
  if (!parent.claims(live)) return false;
  const { labels, annotations } = live.metadata;
  const label = labels?.[childLabel];
  if (label) return label === parent.labelOf(live);
  return parent.isOperators(live) && !!annotations?.[hashAnnotation] && entries.length > 0;
}

/** Whether something else has made it, so that the maker's fields must be handed over. */
export function isMadeByAnother(
  live: Live,
  entries: readonly ManagedFieldsEntry[],
  { parent, manager }: Owner,
): boolean {
  return !(
    parent.isOperators(live) ||
    familyIn(live) ||
    live.metadata.annotations?.[hashAnnotation] ||
    entries.some(
      (each) =>
        each.manager === creatorOf(manager) || (each.manager === manager && each.operation === 'Apply'),
    )
  );
}

export function nameTaken({ group }: Kind, live: Live, ownership: Ownership, { self }: Owner): PassResult {
  const { kind, metadata } = live;
  const where = metadata.namespace ? ` -n ${metadata.namespace}` : '';
  const command = `kubectl annotate${where} ${kind.toLowerCase()}${group && `.${group}`}/${metadata.name} ${adoptAnnotation}=true`;
  const message =
    ownership === 'sibling'
      ? `${describeObject(live)} belongs to another resource of this operator; use another name`
      : `${describeObject(live)} exists and does not belong to this ${self.kind}; use another name, or stop whatever manages it and have it adopted: ${command}`;
  return resultOf('refused', { code: 'NameTaken', object: nameOf(live) }, message, pollMs);
}
