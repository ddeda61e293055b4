// One pass of one controller, with no cluster.
import { isDeepStrictEqual } from 'node:util';
import type { Explained } from '../src/controller/cause.js';
import type { Controller, Definition, Pass } from '../src/controller/define.js';
import {
  childLabel,
  finalizerOf,
  operatorLabel,
  ownerAnnotation,
  Parent,
} from '../src/controller/ownership.js';
import { asFlags, configured } from '../src/controller/settings.js';
import { withoutStringData, type Desired } from '../src/converge/desired.js';
import { madeUpUid, mergePatched } from '../src/converge/offline.js';
import { isCustomKind } from '../src/kind/define.js';
import { admit } from '../src/kind/validate/admit.js';
import { convert } from '../src/kind/versions.js';
import { groupKindOf } from '../src/kube/groups.js';
import { describeObject, keyOf, type Kind, type Live, type StoredObject } from '../src/kube/kind.js';
import { keepAnnotation } from '../src/kube/marks.js';
import { unavailable } from '../src/runtime/manager/connections.js';
import { offlineCluster, passAlone } from '../src/runtime/pass/alone.js';
import type { OpenConnections } from '../src/runtime/pass/services.js';
import { digest } from '../src/util/digest.js';
import { editable } from '../src/util/frozen.js';
import type { PassOptions, PassResult } from './pass/options.js';
import { describeWrite, masked, operatorName, stableObject, stableStatus } from './pass/stable.js';
import { asReady } from './ready.js';

/** What a pass has left for one that names it in `after`. */
interface Memory {
  /** By `objectKey`. */
  readonly objects: Map<string, Desired>;
  /** What the author's own `make` gave to `pass.generated`. */
  readonly random: Set<string>;
}

const maxPasses = 100;
const memories = new WeakMap<object, Memory>();

/**
 * Runs one pass of `controller` on a resource, in memory. The result is the same in every run, so it suits a snapshot.
 * It rejects if an object is invalid, or if the pass fails with an error that an operator would retry.
 */
export async function runPass<K extends Kind, Inputs extends Record<string, unknown>>(
  declared: Controller<K, Inputs>,
  options: PassOptions<K, Inputs>,
): Promise<PassResult<K>> {
  const controller = configured(declared, { given: asFlags({ controllers: [declared] }, options.settings) });
  const { after, connections = {}, showSecrets = false } = options;
  const earlier = after && memories.get(after);
  if (after && !earlier) throw new Error('runPass: "after" must be the very result of an earlier runPass');
  const memory: Memory = { objects: new Map(earlier?.objects), random: new Set(earlier?.random) };
  const { objects, random } = memory;
  const self = fill(objects, controller, options);

  const writes: string[] = [];
  const written = new Set<string>();
  const events: string[] = [];
  const asked: number[] = [];
  const watched = { ...controller, definition: wrapped(controller.definition, random, asked) };
  const operator = { name: operatorName, controllers: [watched] };
  const pass = async (): Promise<Explained> => {
    const cluster = offlineCluster(operator, [...objects.values()], (write, before, now) => {
      const id = objectKey((now ?? before) as Live);
      if (now) objects.set(id, editable(now));
      else objects.delete(id);
      const { text, edits } = describeWrite(write, before, now, id === objectKey(self));
      if (text) writes.push(text);
      if (edits) written.add(id);
    });
    const ran = await passAlone(watched, keyOf(self.metadata), {
      cluster,
      connections: replacing(controller, connections),
      events: {
        record(object, type, reason, message) {
          const on = objectKey(object) === objectKey(self) ? '' : ` on ${describeObject(object)}`;
          events.push(`${type} ${reason}${on}: ${message}`);
        },
      },
    });
    if (!ran) throw new Error(`${describeObject(self)} was not stored`);
    if (ran.state !== 'failed') return ran;
    throw new Error(`The pass for ${describeObject(self)} failed: ${ran.message}`, { cause: ran.error });
  };
  const ran = options.settle ? await settled(pass, objects, writes) : await pass();
  const { state, reason, message } = ran;

  const parent = new Parent(operatorName, controller.kind, self as Live);
  const owned = controller.definition.owns.map(groupKindOf);
  const isChild = (object: Desired): boolean =>
    owned.includes(groupKindOf(object)) && parent.claims(object as Live);
  const shown = (test: (object: Desired) => boolean): Desired[] =>
    [...objects.values()]
      .filter(test)
      .sort((a, b) => (describeObject(a) < describeObject(b) ? -1 : 1))
      .map((object) => stableObject(object, showSecrets));
  const result = {
    state,
    reason,
    message,
    status: stableStatus(objects.get(objectKey(self))?.status),
    children: shown(isChild),
    others: shown((object) => written.has(objectKey(object)) && !isChild(object)),
    writes,
    events,
    requeueAfterMs: asked.length > 0 ? Math.min(...asked) : undefined,
  };
  const stable = masked(result, random) as PassResult<K>;
  memories.set(stable, memory);
  if (ran.cause?.code === 'Released') objects.delete(objectKey(self));
  return stable;
}

/** Runs `pass`, and marks workloads ready, until neither changes anything. */
async function settled(
  pass: () => Promise<Explained>,
  objects: Memory['objects'],
  writes: readonly string[],
): Promise<Explained> {
  for (let count = 1; ; count++) {
    const before = writes.length;
    const result = await pass();
    let hasChanged = writes.length > before;
    for (const [id, object] of objects) {
      const ready = asReady(object as StoredObject);
      if (ready) objects.set(id, ready as Desired);
      hasChanged ||= !!ready;
    }
    if (result.cause?.code === 'Released' || !hasChanged) return result;
    if (count === maxPasses)
      throw new Error(
        `runPass: it is not at rest after ${count} passes; the last wrote: ${writes.slice(before).join(', ')}`,
      );
  }
}

function objectKey(object: Pick<Live, 'apiVersion' | 'kind'> & { metadata: { name: string } }): string {
  return `${groupKindOf(object)} ${keyOf(object.metadata)}`;
}

/** Stores the test's objects as the API server would, and gives the resource. */
function fill(
  objects: Memory['objects'],
  { name, kind, definition: { owns, uses, finalize } }: Controller,
  { resource, given = [], children = [] }: Omit<PassOptions, 'settings'>,
): Desired {
  const kinds = [kind, ...owns, ...Object.values(uses).map((access) => access.kind)];
  const home = resource.metadata.namespace || 'default';
  const placed = (input: object): Desired => {
    const object = withoutStringData(editable(input) as Desired);
    if (!object.apiVersion || !object.kind || !object.metadata?.name)
      throw new Error('runPass: each object needs apiVersion, kind and metadata.name');
    const known = kinds.find((each) => groupKindOf(each) === groupKindOf(object));
    if (!known)
      throw new Error(`runPass: controller ${name} cannot see ${describeObject(object)}; add it to "uses"`);
    object.metadata.namespace = known.namespaced ? object.metadata.namespace || home : undefined;
    return object;
  };
  const store = (object: Desired, { check = true } = {}): Desired => {
    const known = kinds.find((each) => groupKindOf(each) === groupKindOf(object)) as Kind;
    let value = object;
    if (check && isCustomKind(known)) {
      const admitted = admit(known, convert(known, object, known.apiVersion), { strict: true });
      const problems = admitted.issues.map(({ message }) => message).join('. ');
      if (problems) throw new Error(`${describeObject(object)} is invalid: ${problems}`);
      value = admitted.value as Desired;
    }
    const before = objects.get(objectKey(value));
    const generation =
      (before?.metadata.generation ?? 1) + Number(!!before && !isDeepStrictEqual(before.spec, value.spec));
    const metadata = { uid: madeUpUid + digest(objectKey(value)).slice(0, 8), ...value.metadata };
    if (before || metadata.generation === undefined) metadata.generation = generation;
    objects.set(objectKey(value), (value = { ...value, metadata }));
    return value;
  };
  const over = (object: Desired): Desired =>
    editable(mergePatched(objects.get(objectKey(object)), object)) as Desired;

  const own = placed({ apiVersion: kind.apiVersion, kind: kind.kind, ...resource });
  // Its spec is given whole, and what the runtime has recorded on it stays.
  const { metadata, status } = over(own);
  const finalizer = finalizerOf(operatorName);
  if (metadata.deletionTimestamp && finalize)
    metadata.finalizers = [...new Set([...(metadata.finalizers ?? []), finalizer])];
  const self = store(editable({ ...own, metadata, status }));

  for (const each of given) store(over(placed(each)));
  const parent = new Parent(operatorName, kind, self as Live);
  for (const child of children.map(placed)) {
    if (!owns.some((each) => groupKindOf(each) === groupKindOf(child)))
      throw new Error(`runPass: controller ${name} does not own ${describeObject(child)}; put it in "given"`);
    store(objects.has(objectKey(child)) ? over(child) : asChildOf(parent, child), { check: false });
  }
  return self;
}

/** `child` with the marks that an earlier pass would have given it. */
function asChildOf(parent: Parent, child: Desired): Desired {
  const byDefault = ['PersistentVolumeClaim', 'PersistentVolume'].includes(groupKindOf(child));
  const kept = (child.metadata.annotations?.[keepAnnotation] ?? String(byDefault)) === 'true';
  const metadata = {
    labels: { [operatorLabel]: operatorName, [childLabel]: parent.labelOf(child) },
    ...(kept ? { annotations: { [ownerAnnotation]: parent.id } } : { ownerReferences: [parent.reference] }),
    // One with no spec gets its first generation from the pass.
    generation: child.spec ? 1 : 0,
  };
  return mergePatched({ metadata }, child) as Desired;
}

/** Connections that are never opened: `given` stand in for them. */
export function replacing(controller: Controller, given: Readonly<Record<string, unknown>>): OpenConnections {
  const { name, definition } = controller;
  const unknown = Object.keys(given).find((each) => !Object.hasOwn(definition.connections, each));
  if (unknown) throw new Error(`runPass: controller ${name} has no connection named "${unknown}" in "uses"`);
  return {
    secrets: [],
    handle: (each) =>
      Object.hasOwn(given, each)
        ? given[each]
        : unavailable(`runPass does not open the connection ${each}; replace it in "connections"`),
  };
}

/** The author's functions, with generated values that are the same in every run. `asked` gets their delays. */
function wrapped(definition: Definition, random: Set<string>, asked: number[]): Definition {
  const steady = (pass: Pass): Pass => ({
    ...pass,
    requeueAfter(ms) {
      pass.requeueAfter(ms);
      asked.push(ms);
    },
    generated(secret, key, options) {
      const fixed = (digest(secret) + digest(key)).slice(8, 56);
      return pass.generated(secret, key, {
        ...options,
        make() {
          const made = options?.make?.();
          if (made) random.add(made);
          return made ?? fixed;
        },
      });
    },
  });
  const functions = (['render', 'reconcile', 'monitor', 'finalize'] as const).flatMap((name) => {
    const run = definition[name] as ((...args: unknown[]) => unknown) | undefined;
    const call = (...args: unknown[]): unknown =>
      run?.call(definition, ...args.slice(0, -1), steady(args.at(-1) as Pass));
    return run ? [[name, call] as const] : [];
  });
  return { ...definition, ...Object.fromEntries(functions) };
}
