import type { Controller } from '../../controller/define.js';
import { isBuiltInGroup } from '../../kube/groups.js';
import { resourceName, type Kind, type Live } from '../../kube/kind.js';
import { rolloutOf } from '../../kube/rollout.js';
import type { Json } from '../../util/json.js';
import { entriesOf } from '../cache/cached-form.js';
import type { Change } from '../cache/cache.js';

/**
 * The kinds, by `resourceName`, of whose status a pass knows nothing but `rolloutOf`, unless it reads the child.
 * Code that acts, or asks an external system, may count on being woken by any change, so its controller has none.
 */
export function judgedByRollout({ definition }: Controller): Set<string> {
  const { owns, reconcile, monitor, finalize, onDeleting, pods, connections } = definition;
  if (reconcile || monitor || finalize || onDeleting || pods || Object.keys(connections).length > 0)
    return new Set();
  // A Job's record is made from its status.
  const isPlain = (kind: Kind): boolean => isBuiltInGroup(kind.group) && !kind.rollout && kind.kind !== 'Job';
  return new Set(owns.filter(isPlain).map(resourceName));
}

/** Whether only the status has changed, and `rolloutOf` gives the same result. */
export function isSameProgress(kind: Kind, { next, previous }: Change): boolean {
  if (!next || !previous || entriesOf(next) !== entriesOf(previous)) return false;
  if (!sharesAllBut(next, previous, 'metadata', 'status')) return false;
  if (!sharesAllBut(next.metadata, previous.metadata, 'resourceVersion')) return false;
  const [after, before] = [rolloutOf(kind, next), rolloutOf(kind, previous)];
  return after.state === before.state && after.message === before.message;
}

/** The cache shares the equal parts of two versions, so these need no deeper look. */
function sharesAllBut(a: Live | Live['metadata'], b: typeof a, ...names: string[]): boolean {
  return [...Object.keys(a), ...Object.keys(b)].every(
    (name) => (a as Json)[name] === (b as Json)[name] || names.includes(name),
  );
}
