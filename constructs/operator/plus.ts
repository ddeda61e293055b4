// How the operator's chart uses cdk8s-plus.
import { createRequire } from 'node:module';
import { ApiObject } from 'cdk8s';
import type * as kplus from 'cdk8s-plus-28';

/**
 * Loads it on first use, and with `require`, as an `import` would also scan its files for their exports. A bundler
 * follows only the bare `require`, which Node does not give to an ES module.
 */
export function loadPlus(): typeof kplus {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  if (typeof require === 'function') return require('cdk8s-plus-28') as typeof kplus;
  return createRequire(import.meta.url)('cdk8s-plus-28') as typeof kplus;
}

/**
 * Puts `manifest` in the place of the object that `construct` made, and gives a function that reads what the construct
 * has built. cdk8s-plus's own objects drop, even from a patch, plain quantities and every field that 1.28 lacks.
 */
export function writeThrough<T>(construct: kplus.Resource, manifest: ApiObject): () => T {
  const original = ApiObject.of(construct);
  construct.node.tryRemoveChild(original.node.id);
  construct.node.defaultChild = manifest;
  Object.assign(construct, { apiObject: manifest });
  return () => original.toJson() as T;
}
