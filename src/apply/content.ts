import type { KubeObject } from '../kube/kind.js';
import type { Frozen } from '../util/frozen.js';
import type { Json } from '../util/json.js';
import type { Target } from './run.js';

/** An object without the server's bookkeeping, and without the status that others may be writing meanwhile. */
export function content(object: Frozen<KubeObject> & { readonly status?: unknown }, written?: Target): Json {
  const { status, metadata, ...rest } = object;
  const { resourceVersion, managedFields, generation, annotations = {}, ...meta } = metadata;
  return {
    ...rest,
    metadata: { ...meta, ...(Object.keys(annotations).length > 0 && { annotations }) },
    ...(written?.object.status !== undefined && status !== undefined && { status }),
  };
}
