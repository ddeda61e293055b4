// The order in which children are written.
import { TerminalError } from '../../../controller/outcome.js';
import { applyOrder, inStages } from '../../../converge/order.js';
import { groupKindOf } from '../../../kube/groups.js';
import { describeObject } from '../../../kube/kind.js';
import { hasNewValue, holdsNewValueOf, invalidChild, type Child, type Rendering } from './child.js';
import { isReferredTo, referencesOf, rollingTemplate } from './references.js';

/** Refuses an order that goes round in a circle. */
export function inWaves(given: readonly Child[]): Pick<Rendering, 'children' | 'waves'> {
  const ordered = given.filter(({ after }) => after.length > 0);
  const all = ordered.length > 0 ? given.map((child) => withImpliedSteps(child, ordered)) : given;
  const children = new Map(all.map((child) => [child.id, child]));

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
  for (const child of all) (levels[depthOf(child, [])] ??= []).push(child);
  const waves = levels
    .flatMap((level) => inStages(level, applyOrder))
    // Anything may be made from a new value, so that is stored first.
    .flatMap((wave) => [wave.filter(hasNewValue), wave.filter((child) => !hasNewValue(child))])
    .filter((wave) => wave.length > 0);
  return { children, waves };
}

/** Nothing can start before its namespace, a checksum needs the configuration, and a new value is stored before its use. */
function withImpliedSteps(child: Child, ordered: readonly Child[]): Child {
  const template = rollingTemplate(child);
  const references = template ? referencesOf(template) : [];
  const { namespace } = child.object.metadata;
  const implied = ordered.filter(
    (other) =>
      (groupKindOf(other.object) === 'Namespace' && other.object.metadata.name === namespace) ||
      references.some((each) => isReferredTo(other.object, each, namespace)) ||
      holdsNewValueOf(child, other),
  );
  return { ...child, after: [...new Set([...child.after, ...implied.map(({ id }) => id)])] };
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
