// What breaks no law, but is seldom meant.
import { groupKindOf, isSecret } from '../../src/kube/groups.js';
import type { Kind } from '../../src/kube/kind.js';
import type { Fixture } from '../check/fixture.js';
import { leavesOf, nameOfPath, valueAt } from '../field-path.js';
import { show } from './finding.js';
import type { Settled } from './world.js';

/** Places that get each positive value of a field, but another than 0 for 0. `outcomes` is by the field's value. */
export function lostZero(name: string, outcomes: ReadonlyMap<unknown, Settled | undefined>): string[] {
  const positive = [...outcomes].filter(([value]) => typeof value === 'number' && value > 0);
  // One value could be there by chance.
  if (positive.length < 2) return [];
  return [...(outcomes.get(0)?.objects ?? [])].flatMap(([path, object]) =>
    leavesOf(object).flatMap(([at, leaf]) => {
      const isCopy = positive.every(
        ([value, each]) => String(valueAt(each?.objects.get(path), at)) === String(value),
      );
      if (!isCopy || String(leaf) === '0') return [];
      const shown = isSecret(object) ? 'not 0' : show(leaf);
      return `With ${name} 0, ${nameOfPath(at)} of ${object.kind} ${object.metadata.name} is ${shown}; does "||" take 0 for unset?`;
    }),
  );
}

/** Kinds that the resource's controllers may edit, and of which the check follows no object. */
export function unseenEdits({ operator, resource, given, editableNamespaces, simulate }: Fixture): string[] {
  const own = operator.controllers.filter(({ kind }) => kind === resource.kind);
  const uses = own.flatMap(({ definition }) => Object.values(definition.uses));
  const kindsWith = (...wanted: string[]): Kind[] =>
    uses.filter(({ verbs }) => verbs.some((verb) => wanted.includes(verb))).map(({ kind }) => kind);
  const followed = [
    ...[resource, ...given, ...editableNamespaces].map(({ kind }) => kind),
    ...own.flatMap(({ definition }) => definition.owns),
    ...kindsWith('create'),
  ].map(groupKindOf);
  return kindsWith('patch', 'status', 'scale')
    .filter((kind) => !followed.includes(groupKindOf(kind)) && !(simulate && kind.namespaced))
    .map(({ kind }) => `It may edit the kind ${kind}, but that is compared only for objects in "given"`);
}
