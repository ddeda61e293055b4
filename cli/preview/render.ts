import { withoutStringData } from '../../src/apply/server-side.js';
import type { Controller } from '../../src/controller/define.js';
import type { Operator } from '../../src/controller/operator.js';
import { TerminalError } from '../../src/controller/outcome.js';
import type { Live } from '../../src/controller/ownership.js';
import { render, type Child } from '../../src/controller/render.js';
import { isSecret } from '../../src/kube/groups.js';
import { describeObject, keyOf, type KubeObject, type StoredObject } from '../../src/kube/kind.js';
import { placeOf } from '../../src/manifests/errors.js';
import type { ManifestEntry } from '../../src/manifests/objects.js';
import type { Cluster } from '../../src/runtime/cache/cluster.js';
import { handlesFor } from '../../src/runtime/reconcile/handles.js';
import { messageOf } from '../../src/util/errors.js';
import { stringify } from '../../src/util/exact-json.js';
import { admitted, isOfKind } from './admit.js';
import { offlineCluster } from './offline.js';
import { lonePass } from './pass.js';

export interface RenderOptions {
  readonly namespace: string;
  readonly showSecrets: boolean;
  readonly warn: (message: string) => void;
}

const madeUp = 'not-stored-';

/** The children of each resource among `entries`. All of `entries` is what the controllers can read. */
export async function renderChildren(
  operator: Operator,
  entries: readonly ManifestEntry[],
  { namespace, showSecrets, warn }: RenderOptions,
): Promise<Child['object'][]> {
  const kinds = operator.controllers.flatMap(({ kind, definition: { owns, uses } }) => [
    kind,
    ...owns,
    ...Object.values(uses).map((access) => access.kind),
  ]);
  const problems: string[] = [];
  const stored = new Map<ManifestEntry, StoredObject>();
  const failed = (entry: ManifestEntry) => (error: unknown) =>
    void problems.push(`${placeOf(entry)}: ${messageOf(error)}`);
  for (const [index, entry] of entries.entries()) {
    const given = JSON.parse(stringify(withoutStringData(entry.object))) as KubeObject;
    const namespaced = kinds.find((kind) => isOfKind(kind, given))?.namespaced ?? true;
    given.metadata.namespace = namespaced ? given.metadata.namespace || namespace : undefined;
    const object = await admitted(operator, given, warn).catch(failed(entry));
    if (!object) continue;
    const metadata = { uid: madeUp + index, resourceVersion: '1', generation: 1, ...object.metadata };
    stored.set(entry, { ...object, metadata });
  }
  if (problems.length > 0) throw new Error(problems.join('\n'));

  const declarative = operator.controllers.filter(({ definition }) => definition.render);
  const resources = [...stored].flatMap(([entry, object]) => {
    const controller = declarative.find(({ kind }) => isOfKind(kind, object));
    return controller ? [{ entry, object, controller }] : [];
  });
  if (resources.length === 0) {
    const known = declarative.map(({ kind }) => `${kind.apiVersion} ${kind.kind}`).join(', ') || 'no kind';
    throw new Error(`The input holds nothing to render. The controllers that have "render" are for ${known}`);
  }

  const children: Child['object'][] = [];
  const writes: string[] = [];
  const cluster = offlineCluster(operator, [...stored.values()], (what) => writes.push(what));
  for (const { entry, object, controller } of resources) {
    const self = cluster.primary(controller.kind).store.objects.get(keyOf(object.metadata)) as Live;
    const rendered = await childrenOf(cluster, controller, self, writes).catch(failed(entry));
    for (const child of rendered ?? []) children.push(presentable(child.object, showSecrets));
    for (const what of writes.splice(0))
      warn(`${describeObject(self)} would also ${what}, which is no child`);
  }
  if (problems.length > 0) throw new Error(problems.join('\n'));
  return children;
}

async function childrenOf(
  cluster: Cluster,
  controller: Controller,
  self: Live,
  writes: readonly string[],
): Promise<Child[]> {
  const pass = lonePass(cluster, controller, self);
  const name = describeObject(self);
  const { children, outcome } = await render(
    cluster.props.operatorName,
    controller,
    self,
    handlesFor(pass),
    pass,
  ).catch((error: unknown) => {
    const what = error instanceof TerminalError ? `is refused, for ${error.reason}` : 'cannot be rendered';
    throw new Error(`${name} ${what}: ${pass.redact(messageOf(error))}`);
  });
  // One that has just written is waiting for the outcome, and not for something that is missing.
  if (children ?? writes.length > 0) return children ?? [];
  const why = [outcome.reason, pass.redact(outcome.message)].filter(Boolean).join(': ');
  throw new Error(`${name} waits, for ${why}. Give what it reads with another -f`);
}

function presentable(child: Child['object'], showSecrets: boolean): Child['object'] {
  // Applied with an owner that does not exist, a child would be collected at once.
  const owners = child.metadata.ownerReferences?.filter(({ uid }) => !uid.startsWith(madeUp));
  const shown = {
    ...child,
    metadata: { ...child.metadata, ownerReferences: owners?.length ? owners : undefined },
  };
  if (showSecrets || !isSecret(child) || !child.data) return shown;
  return { ...shown, data: Object.fromEntries(Object.keys(child.data).map((key) => [key, '***'])) };
}
