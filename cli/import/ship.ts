// A CRD that the operator ships as its own.
import type { Crd } from '../../src/kind/compile/crd.js';
import { kindFromCrd } from '../../src/kind/from-crd.js';
import { rootOf, schemasIn } from '../../src/kind/openapi.js';
import { stringify } from '../../src/util/exact-json.js';
import { editable } from '../../src/util/frozen.js';
import { warn } from '../common.js';

/** `kubectl apply` copies an object to an annotation of at most 256 KiB. The rest is for what the chart adds. */
const maxBytes = 240 * 1024;

/**
 * What goes into the descriptor. It loses descriptions, the deepest first, until plain `kubectl apply` takes it.
 * @throws if it cannot be shipped.
 */
export function toShip(given: Crd): Crd {
  const crd = editable(given);
  const isTooLarge = (): boolean =>
    Buffer.byteLength(stringify(kindFromCrd(crd, crd.spec.versions[0]!.name).crd())) > maxBytes;
  const schemas = crd.spec.versions.flatMap((version) => [...schemasIn(rootOf(version))]);
  if (!isTooLarge()) return crd;
  for (const deepest of [8, 6, 4, 3, 2]) {
    for (const [schema, depth] of schemas) if (depth > deepest) delete schema.description;
    if (isTooLarge()) continue;
    warn(
      `${crd.metadata.name} is shipped with no descriptions below level ${deepest}, so that kubectl apply takes it`,
    );
    return crd;
  }
  warn(`${crd.metadata.name} is so large that kubectl apply needs --server-side`);
  return given;
}
