import type { Crd } from '../../src/kind/compile/crd.js';
import { rootOf } from '../../src/kind/openapi.js';
import { editable } from '../../src/util/frozen.js';

/**
 * `crd`, with a default status that says that no pass has seen the resource. kstatus, and so Flux, takes one with no
 * status for healthy. Only a kind that has a controller gets it, as nothing would ever replace it otherwise.
 */
export function withDefaultStatus(crd: Crd): Crd {
  const copy = editable(crd);
  for (const root of copy.spec.versions.map(rootOf)) {
    const status = root.properties?.status;
    // A rule that was written for a status that a controller gave may fail on this one, and refuse every resource.
    const judged =
      status?.['x-kubernetes-validations'] ??
      root['x-kubernetes-validations']?.find(({ rule }) => rule.includes('status'));
    if (status && !judged) status.default = { ...(status.default as object), observedGeneration: -1 };
  }
  return copy;
}
