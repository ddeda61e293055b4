import type { FlagSource } from '../../src/controller/flags.js';
import type { Operator } from '../../src/controller/operator.js';
import { pausedAnnotation } from '../../src/controller/ownership.js';
import { configured } from '../../src/controller/settings.js';
import { withoutStringData, type Desired } from '../../src/converge/desired.js';
import { madeUpUid } from '../../src/converge/offline.js';
import { isSecret, isOfKind } from '../../src/kube/groups.js';
import { describeObject, keyOf, type KubeObject, type Live } from '../../src/kube/kind.js';
import { placeOf } from '../../src/manifests/errors.js';
import type { ManifestEntry } from '../../src/manifests/objects.js';
import { offlineCluster, passAlone } from '../../src/runtime/pass/alone.js';
import { messageOf } from '../../src/util/errors.js';
import { parse, stringify } from '../../src/util/exact-json.js';
import { admitted } from './admit.js';
import { withConnections } from './connections.js';

export interface RenderOptions {
  readonly namespace: string;
  readonly showSecrets: boolean;
  /** Opens the connections and runs `reconcile` too. */
  readonly act?: boolean;
  readonly flags?: FlagSource;
  readonly warn: (message: string) => void;
}

/** The children of each resource among `entries`. All of `entries` is what the controllers can read. */
export async function renderChildren(
  declared: Operator,
  entries: readonly ManifestEntry[],
  { namespace, showSecrets, act = false, flags = {}, warn }: RenderOptions,
): Promise<Desired[]> {
  const operator = {
    ...declared,
    controllers: declared.controllers.map((each) =>
      each.definition.render ? configured(each, flags) : each,
    ),
    webhooks: declared.webhooks.map((each) => configured(each, flags)),
  };
  const kinds = operator.controllers.flatMap(({ kind, definition: { owns, uses } }) => [
    kind,
    ...owns,
    ...Object.values(uses).map((access) => access.kind),
  ]);
  for (const { kind, definition } of operator.webhooks)
    kinds.push(kind, ...Object.values(definition.uses).map((access) => access.kind));
  const problems: string[] = [];
  const stored = new Map<ManifestEntry, KubeObject>();
  const failed = (entry: ManifestEntry) => (error: unknown) =>
    void problems.push(`${placeOf(entry)}: ${messageOf(error)}`);
  const input = entries.map((entry) => {
    const given = parse<KubeObject>(stringify(withoutStringData(entry.object)));
    const namespaced = kinds.find((kind) => isOfKind(kind, given))?.namespaced ?? true;
    given.metadata.namespace = namespaced ? given.metadata.namespace || namespace : undefined;
    // What a stored resource says of pausing or deleting is beside the question of what its children are.
    Object.assign(given.metadata, { deletionTimestamp: undefined });
    delete given.metadata.annotations?.[pausedAnnotation];
    return given;
  });
  for (const [index, entry] of entries.entries()) {
    const object = await admitted(operator, input[index] as KubeObject, input, warn).catch(failed(entry));
    if (object) stored.set(entry, object);
  }
  if (problems.length > 0) throw new Error(problems.join('\n'));

  const declarative = operator.controllers.filter(({ definition }) => definition.render);
  const resources = [...stored].flatMap(([entry, object]) =>
    declarative
      .filter(({ kind }) => isOfKind(kind, object))
      .map((controller) => ({ entry, object, controller })),
  );
  if (resources.length === 0) {
    const known = declarative.map(({ kind }) => `${kind.apiVersion} ${kind.kind}`).join(', ') || 'no kind';
    throw new Error(`The input holds nothing to render. The controllers that have "render" are for ${known}`);
  }

  const children: Desired[] = [];
  const all: [string, string][] = [];
  const cluster = offlineCluster(operator, [...stored.values()], ({ verb }, before, after) => {
    if (verb !== 'apply' && verb !== 'status')
      all.push([verb === 'patch' ? 'edit' : verb, describeObject((after ?? before) as KubeObject)]);
  });
  await withConnections(declarative, { act, flags }, async (connections) => {
    for (const { entry, object, controller } of resources) {
      const name = describeObject(object);
      if (controller.definition.only?.matches(object as Live) === false) {
        warn(`${name} is outside the "only" of controller ${controller.name}, which renders nothing for it`);
        continue;
      }
      const preview = { acts: act || !!controller.definition.preview };
      const result = await passAlone(controller, keyOf(object.metadata), { cluster, connections, preview });
      if (!result) continue;
      const writes = all.splice(0).filter(([, target]) => target !== name);
      for (const child of result.children ?? []) children.push(presentable(child, showSecrets));
      for (const [what, target] of writes) warn(`${name} would also ${what} ${target}, which is no child`);

      const why = [result.reason, result.message].filter(Boolean).join(': ');
      if (result.state === 'failed') failed(entry)(`${name} cannot be rendered: ${result.message}`);
      else if (result.state === 'refused') failed(entry)(`${name} is refused, for ${why}`);
      // One that has just written is waiting for the outcome, and not for something that is missing.
      else if (
        result.state === 'waiting' &&
        !result.children?.length &&
        writes.length === 0 &&
        result.cause?.code !== 'Progressing'
      )
        failed(entry)(`${name} waits, for ${why}. Give what it reads with another -f`);
    }
  });
  if (problems.length > 0) throw new Error(problems.join('\n'));
  return children;
}

function presentable(child: Desired, showSecrets: boolean): Desired {
  // Applied with an owner that does not exist, a child would be collected at once.
  const owners = child.metadata.ownerReferences?.filter(({ uid }) => !uid.startsWith(madeUpUid));
  const shown = {
    ...child,
    metadata: { ...child.metadata, ownerReferences: owners?.length ? owners : undefined },
  };
  if (showSecrets || !isSecret(child) || !child.data) return shown;
  return { ...shown, data: Object.fromEntries(Object.keys(child.data).map((key) => [key, '***'])) };
}
