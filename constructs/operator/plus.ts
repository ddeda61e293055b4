// How the operator's chart uses cdk8s-plus.
import { createRequire } from 'node:module';
import { ApiObject } from 'cdk8s';
import type * as kplus from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { explainMissingPeer } from '../../src/util/peers.js';

/**
 * Loads it on first use, and with `require`, as an `import` would also scan its files for their exports. A bundler
 * follows only the bare `require`, which Node does not give to an ES module, and inside `try` it lets the package be
 * missing.
 */
export function loadPlus(): typeof kplus {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    if (typeof require === 'function') return require('cdk8s-plus-28') as typeof kplus;
    return createRequire(import.meta.url)('cdk8s-plus-28') as typeof kplus;
  } catch (error) {
    explainMissingPeer(error, 'OperatorChart needs cdk8s-plus-28', 'cdk8s-plus-28');
  }
}

type ResourceClass<Props, R> = new (scope: Construct, id: string, props: Props) => R;

/**
 * Makes a subclass of `Base` whose API object is `manifest`, and gives one instance with a function that reads what it
 * has built. cdk8s-plus's own objects drop, even from a patch, plain quantities and every field that 1.28 lacks.
 */
export function backedBy<Props, R extends kplus.Resource>(
  manifest: ApiObject,
  Base: ResourceClass<Props, R>,
  props: Props,
): [resource: R, built: () => unknown] {
  class Backed extends (Base as ResourceClass<Props, kplus.Resource>) {
    readonly builder = ApiObject.of(this);
    protected override readonly apiObject = manifest;
    declare readonly resourceType: string;

    constructor() {
      super(manifest, 'plus', props);
      this.node.tryRemoveChild(this.builder.node.id);
      this.node.defaultChild = manifest;
    }
  }
  const resource = new Backed();
  return [resource as kplus.Resource as R, (): unknown => resource.builder.toJson()];
}
