import { applyPatch, type Operation } from 'rfc6902';
import type { ClusterConfig } from '../../src/client/config.js';
import { failureOf } from '../../src/client/errors.js';
import { objectPath } from '../../src/client/paths.js';
import { Transport, type ApiRequest, type ApiResponse } from '../../src/client/transport.js';
import type { Operator } from '../../src/controller/operator.js';
import { isCustomKind } from '../../src/kind/define.js';
import { convert } from '../../src/kind/versions.js';
import { describeObject, keyOf, type StoredObject } from '../../src/kube/kind.js';
import { compileSelector } from '../../src/kube/selector.js';
import { withoutData } from '../../src/runtime/cache/cached-form.js';
import { Cluster } from '../../src/runtime/cache/cluster.js';
import { deepFreeze, editable } from '../../src/util/frozen.js';
import { isOfKind } from './admit.js';
import { silent } from './pass.js';

/** A cluster that holds `objects` and nothing else. `onWrite` hears of what a pass would do through its handles. */
export function offlineCluster(
  { name: operatorName, controllers }: Operator,
  objects: readonly StoredObject[],
  onWrite: (what: string) => void,
): Cluster {
  const transport = new Offline(onWrite);
  const cluster = new Cluster({ operatorName, controllers, transport, log: silent });
  for (const { kind, store, props } of cluster.caches) {
    const selects = compileSelector(props.selector ?? '');
    for (const given of objects.filter((each) => isOfKind(kind, each) && selects(each.metadata.labels))) {
      const object = isCustomKind(kind) ? (convert(kind, given, kind.apiVersion) as StoredObject) : given;
      const { name, namespace } = object.metadata;
      transport.objects.set(objectPath(kind, namespace, name), object);
      store.set(
        keyOf(object.metadata),
        props.metadataOnly ? withoutData(object) : deepFreeze(editable(object)),
      );
    }
  }
  return cluster;
}

/** Answers from memory, and stores nothing. */
class Offline extends Transport {
  readonly objects = new Map<string, StoredObject>();

  constructor(private readonly onWrite: (what: string) => void) {
    // It opens no connection, so it needs no address.
    super({} as ClusterConfig);
  }

  override send({ method = 'GET', path, body }: ApiRequest): Promise<ApiResponse> {
    const found = method === 'POST' ? (body as StoredObject) : this.objects.get(path);
    if (!found) return Promise.reject(failureOf(`${method} ${path}`, 404, 'it is not in the input'));
    const object = editable(found);
    if (method === 'POST') {
      const { generateName, name = `${generateName}xxxxx` } = object.metadata;
      Object.assign(object.metadata, { name, uid: name, resourceVersion: '0' });
    } else if (method === 'PATCH') applyPatch(object, body as Operation[]);
    const verb = { GET: '', POST: 'create', PUT: 'edit', PATCH: 'edit', DELETE: 'delete' }[method];
    if (verb) this.onWrite(`${verb} ${describeObject(object)}`);
    return Promise.resolve({ code: 200, text: JSON.stringify(object), warnings: [] });
  }
}
