import { ApiObject, JsonPatch } from 'cdk8s';
import type { Construct } from 'constructs';
import { nullMeansUnset } from '../src/kube/groups.js';
import type { Input, Kind } from '../src/kube/kind.js';
import type { Frozen } from '../src/util/frozen.js';
import { hide, reveal } from './lossless.js';
import { quoteOutput } from './quoted-output.js';

/** The context key of a function that is called with each `Manifest` as it is made. */
export const onManifest = 'opkit.dev/on-manifest';

/**
 * One object of any kind, typed by its descriptor and written as in YAML: the API's own field names, no defaults
 * added and no wrapper types. A custom resource keeps its nulls. A cluster-scoped object does not take its chart's
 * namespace.
 */
export class Manifest<K extends Kind> extends ApiObject {
  constructor(scope: Construct, id: string, kind: K, object: NoInfer<Frozen<Input<K>>>) {
    super(scope, id, {
      ...hide(object, !nullMeansUnset(kind)),
      apiVersion: kind.apiVersion,
      kind: kind.kind,
    });
    quoteOutput(this);
    (this.node.tryGetContext(onManifest) as ((made: ApiObject) => void) | undefined)?.(this);
    if (!kind.namespaced && this.metadata.namespace)
      this.addJsonPatch(JsonPatch.remove('/metadata/namespace'));
  }

  override toJson(): ReturnType<ApiObject['toJson']> {
    return reveal(super.toJson());
  }
}
