import { ApiObject, JsonPatch } from 'cdk8s';
import type { Construct } from 'constructs';
import type { Input, Kind } from '../src/kube/kind.js';
import type { Frozen } from '../src/util/frozen.js';

/**
 * One object of any kind, typed by its handle and written as in YAML: the API's own field names, no defaults
 * added and no wrapper types. A cluster-scoped one does not take its chart's namespace.
 */
export class Manifest<K extends Kind> extends ApiObject {
  constructor(scope: Construct, id: string, kind: K, object: NoInfer<Frozen<Input<K>>>) {
    super(scope, id, {
      ...(object as object),
      apiVersion: kind.apiVersion,
      kind: kind.kind,
    });
    if (!kind.namespaced && this.metadata.namespace)
      this.addJsonPatch(JsonPatch.remove('/metadata/namespace'));
  }
}
