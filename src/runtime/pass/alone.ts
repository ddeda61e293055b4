// Passes outside a running operator: for previews and for tests.
import { pino } from 'pino';
import type { Controller } from '../../controller/define.js';
import type { Operator } from '../../controller/operator.js';
import { OfflineWriter } from '../../converge/offline.js';
import type { Write, Writer } from '../../converge/writer.js';
import { isCustomKind } from '../../kind/define.js';
import { convert } from '../../kind/versions.js';
import { groupKindOf, isBuiltIn } from '../../kube/groups.js';
import { keyOf, type KubeObject, type Live, type StoredObject } from '../../kube/kind.js';
import { compileSelector, matchesFields } from '../../kube/selector.js';
import { toCached, withoutData } from '../cache/cached-form.js';
import { Cluster } from '../cache/cluster.js';
import type { PassResult } from './result.js';
import { RunningPass } from './run.js';
import type { Services } from './services.js';

export const silent = pino({ enabled: false });

type Given = Pick<Services, 'cluster' | 'connections' | 'preview'> & Partial<Pick<Services, 'events'>>;

/** One pass for the resource under `key`, run again if it loses a race. Undefined if there is no such resource. */
export async function passAlone(
  controller: Controller,
  key: string,
  given: Given,
): Promise<PassResult | undefined> {
  const services = { controller, events: { record: () => undefined }, log: silent, ...given };
  const memory = {};
  // The runtime itself stops calling it a race after a few in a row.
  for (let failures = 0; ; failures++) {
    const live = controller.definition.only
      ? await given.cluster.fetch(controller, key)
      : given.cluster.primary(controller).store.objects.get(key);
    if (!live) return undefined;
    const pass = new RunningPass({ services, live, memory, failures, watch: () => undefined });
    const result = await pass.run();
    pass.abort(new Error('The pass has ended'));
    if (!result.raced) return result;
  }
}

/** `writer`, with `onWrite` told of each write that has changed something. */
function observed(
  writer: Writer,
  onWrite: (write: Write, before: Live | undefined, after: Live | undefined) => void,
): Writer {
  return {
    stores: writer.stores,
    find: (ref, signal) => writer.find(ref, signal),
    async send(write, signal) {
      if (write.dryRun) return writer.send(write, signal);
      const before = write.verb === 'create' ? undefined : await writer.find(write, signal);
      const after = await writer.send(write, signal);
      if (!writer.stores || before?.metadata.resourceVersion !== after?.metadata.resourceVersion)
        onWrite(write, before, after);
      return after;
    },
  };
}

/** A cluster that holds `objects` and nothing else. */
export function offlineCluster(
  { name: operatorName, controllers }: Pick<Operator, 'name' | 'controllers'>,
  objects: readonly KubeObject[],
  onWrite: Parameters<typeof observed>[1],
): Cluster {
  // Of an imported kind it is not known.
  const memory = new OfflineWriter((kind) => isBuiltIn(kind) || isCustomKind(kind));
  const cluster = new Cluster({ operatorName, controllers, writer: observed(memory, onWrite), log: silent });
  for (const given of objects) {
    const caches = cluster.caches.filter(({ kind }) => groupKindOf(kind) === groupKindOf(given));
    const { metadata } = memory.put(given);
    for (const { kind, store, props } of caches) {
      const inVersion = isCustomKind(kind) ? convert(kind, given, kind.apiVersion) : given;
      const object: StoredObject = memory.put({ ...inVersion, metadata }, metadata.resourceVersion);
      if (!compileSelector(props.selector ?? '')(metadata.labels)) continue;
      if (!matchesFields(object, props.fieldSelector) || props.test?.(object) === false) continue;
      store.set(
        keyOf(metadata),
        props.metadataOnly ? withoutData(object) : toCached(object, cluster.managers),
      );
    }
  }
  return cluster;
}
