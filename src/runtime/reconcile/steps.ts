import { TerminalError } from '../../controller/outcome.js';
import { applyOrder, inStages } from '../../converge/order.js';
import { describeObject } from '../../kube/kind.js';
import { isReferredTo, referencesOf, rollingTemplate } from './references.js';
import type { Child } from './render.js';

/** The children in groups that are written one after another. Refuses an order that goes round in a circle. */
export function inWaves(children: readonly Child[]): Child[][] {
  const ordered = children.filter(({ after }) => after.size > 0);
  if (ordered.length === 0) return inStages(children, applyOrder);

  // Nothing can start before its namespace, and a workload's checksum needs its configuration.
  for (const child of children) {
    const template = rollingTemplate(child);
    const references = template ? referencesOf(template) : [];
    const { namespace } = child.object.metadata;
    for (const other of ordered) {
      const isHome =
        !other.kind.group && other.kind.kind === 'Namespace' && other.object.metadata.name === namespace;
      if (isHome || references.some((each) => isReferredTo(other.object, each, namespace)))
        child.after.add(other);
    }
  }

  const depths = new Map<Child, number>();
  const depthOf = (child: Child, path: readonly Child[]): number => {
    if (path.includes(child)) {
      const cycle = [...path.slice(path.indexOf(child)), child].map(({ object }) => describeObject(object));
      throw new TerminalError('InvalidChild', `The steps form a cycle: ${cycle.join(' waits for ')}`);
    }
    if (!depths.has(child))
      depths.set(child, Math.max(-1, ...[...child.after].map((each) => depthOf(each, [...path, child]))) + 1);
    return depths.get(child) as number;
  };
  const levels: Child[][] = [];
  for (const child of children) (levels[depthOf(child, [])] ??= []).push(child);
  return levels.flatMap((level) => inStages(level, applyOrder));
}
