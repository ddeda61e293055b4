// The order in which children are written.
import type { PodTemplateSpec } from 'kubernetes-types/core/v1.js';
import { TerminalError } from '../../../controller/outcome.js';
import { applyOrder, inStages } from '../../../converge/order.js';
import { groupKindOf } from '../../../kube/groups.js';
import { describeObject } from '../../../kube/kind.js';
import { hasNewValue, holdsNewValueOf, invalidChild, type Child, type Rendering } from './child.js';
import { isReferredTo, podSpecOf, referencesOf, rollingTemplate } from './references.js';

/** Refuses an order that goes round in a circle. */
export function inWaves(given: readonly Child[]): Pick<Rendering, 'children' | 'waves'> {
  const children = withImpliedSteps(given);

  const depths = new Map<Child, number>();
  const depthOf = (child: Child, path: readonly Child[]): number => {
    if (path.includes(child)) throw cycle([...path.slice(path.indexOf(child)), child]);
    if (!depths.has(child)) {
      const earlier = child.after.map((id) => depthOf(children.get(id) as Child, [...path, child]));
      depths.set(child, Math.max(-1, ...earlier) + 1);
    }
    return depths.get(child) as number;
  };
  const levels: Child[][] = [];
  for (const child of children.values()) (levels[depthOf(child, [])] ??= []).push(child);
  const waves = levels
    .flatMap((level) => inStages(level, applyOrder))
    // Anything may be made from a new value, so that is stored first.
    .flatMap((wave) => [wave.filter(hasNewValue), wave.filter((child) => !hasNewValue(child))])
    .filter((wave) => wave.length > 0);
  return { children, waves };
}

/** By id. A child that needs an ordered one follows it, and is then ordered itself. */
function withImpliedSteps(given: readonly Child[]): Map<string, Child> {
  const children = new Map(given.map((child) => [child.id, child]));
  const ordered = (): Child[] => [...children.values()].filter(({ after }) => after.length > 0);
  const follow = (child: Child, steps: readonly Child[]): unknown =>
    children.set(child.id, { ...child, after: [...new Set([...child.after, ...steps.map(({ id }) => id)])] });

  let steps = ordered();
  if (steps.length > 0)
    for (const child of given) follow(child, neededAmong(steps, child, rollingTemplate(child)));
  // The rest gives way to the author's order, as a Job may be meant to run on the old configuration.
  for (let count = 0; (steps = ordered()).length > count; count = steps.length) {
    for (const child of children.values()) {
      const needed = neededAmong(steps, child, { spec: podSpecOf(child.object) });
      follow(
        child,
        needed.filter(({ id }) => !stepsBefore(id, children).has(child.id)),
      );
    }
  }
  return children;
}

/** Nothing can start before its namespace or its configuration, and a new value is stored before its use. */
function neededAmong(steps: readonly Child[], child: Child, template: PodTemplateSpec = {}): Child[] {
  const references = referencesOf(template);
  const { namespace } = child.object.metadata;
  return steps.filter(
    (other) =>
      (groupKindOf(other.object) === 'Namespace' && other.object.metadata.name === namespace) ||
      references.some((each) => isReferredTo(other.object, each, namespace)) ||
      holdsNewValueOf(child, other),
  );
}

function stepsBefore(id: string, children: Rendering['children']): Set<string> {
  const steps = new Set([id]);
  for (const step of steps) for (const earlier of children.get(step)?.after ?? []) steps.add(earlier);
  return steps;
}

/** Each of `steps` waits for the next, and the last is the first. */
function cycle(steps: readonly Child[]): TerminalError {
  for (const [index, child] of steps.entries()) {
    const secret = steps[index + 1];
    if (!secret || !holdsNewValueOf(child, secret)) continue;
    const problem = `holds a generated value of ${describeObject(secret.object)}, which waits for it; put the Secret first in order()`;
    return invalidChild(child.object, problem);
  }
  const names = steps.map(({ object }) => describeObject(object));
  return new TerminalError('InvalidChild', `The steps form a cycle: ${names.join(' waits for ')}`);
}
