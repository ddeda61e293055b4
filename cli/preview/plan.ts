import { setMaxListeners } from 'node:events';
import { loadDiffer } from '../../src/apply/diff.js';
import type { Live as Json, Target } from '../../src/apply/run.js';
import type { ClusterConfig } from '../../src/client/config.js';
import type { Controller } from '../../src/controller/define.js';
import { hashAnnotation, type Live } from '../../src/controller/ownership.js';
import { readyCondition, type Status } from '../../src/controller/status.js';
import { describeObject, keyOf, resourceName } from '../../src/kube/kind.js';
import { Cluster, type ClusterProps } from '../../src/runtime/cache/cluster.js';
import { reconcile, type Result } from '../../src/runtime/reconcile/reconcile.js';
import { lonePass } from './pass.js';
import { Rehearsal, type Rehearsed, type Script } from './rehearsal.js';
import { restartOf, type Restart } from './restart.js';

export interface PlannedChange {
  /** Such as `StatefulSet default/cache`. */
  readonly object: string;
  readonly action: 'create' | 'update' | 'delete';
  readonly diff: string;
  readonly restart?: Restart;
}

export interface ResourcePlan {
  readonly resource: string;
  readonly changes: PlannedChange[];
  /** Why this build would leave it not ready, where the cluster does not say so already. */
  readonly blocked?: string;
  /** Why its pass fails. The changes are those up to then. */
  readonly error?: string;
}

export interface PlanProps extends Pick<
  ClusterProps,
  'operatorName' | 'controllers' | 'namespaces' | 'selector'
> {
  readonly config: ClusterConfig;
  readonly warn: (message: string) => void;
}

type Differ = Awaited<ReturnType<typeof loadDiffer>>;

const atOnce = 8;
const maxRaces = 3;

/** Runs one pass for each resource in the cluster, and stores nothing. */
export async function plan({ config, warn, ...props }: PlanProps): Promise<ResourcePlan[]> {
  const transport = new Rehearsal(config);
  const done = new AbortController();
  setMaxListeners(0, done.signal);
  try {
    const cluster = await filledCluster({ ...props, transport }, done.signal);
    for (const { installed, kind } of cluster.caches) {
      if (!installed) warn(`The cluster does not serve ${resourceName(kind)} ${kind.version}`);
    }
    const differ = await loadDiffer();
    const work = props.controllers.flatMap((controller) =>
      [...cluster.primary(controller.kind).store.objects.values()]
        // A finalizer's work is often outside the cluster, where there is no dry run.
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map((self) => ({ controller, self })),
    );
    const plans: ResourcePlan[] = [];
    const worker = async (): Promise<void> => {
      for (let next = work.pop(); next; next = work.pop()) {
        const script: Script = { writes: new Map() };
        const { controller, self } = next;
        const outcome = await transport.script.run(script, () => rehearse(cluster, controller, self, script));
        const changes = [...script.writes.values()].flatMap((write) => changeOf(write, controller, differ));
        changes.sort((a, b) => a.object.localeCompare(b.object, 'en'));
        plans.push({ resource: describeObject(self), changes, ...outcome });
      }
    };
    await Promise.all(Array.from({ length: atOnce }, worker));
    return plans.sort((a, b) => a.resource.localeCompare(b.resource, 'en'));
  } finally {
    done.abort();
    await transport.close();
  }
}

/** An operator would try again for ever. Someone at a terminal wants to hear of the first failure. */
function filledCluster(props: Omit<ClusterProps, 'log'>, signal: AbortSignal): Promise<Cluster> {
  return new Promise((resolve, reject) => {
    const warn = (fields: object | string): void => {
      const { resource, error } = fields as { resource?: string; error?: string };
      if (error) reject(new Error(`Cannot read ${resource}: ${error}`));
    };
    const ignore = (): void => undefined;
    const cluster = new Cluster({ ...props, log: { debug: ignore, info: ignore, warn, error: ignore } });
    const check = (): unknown => cluster.caches.every(({ filled }) => filled) && resolve(cluster);
    for (const cache of cluster.caches) {
      cache.onState.push(check);
      cache.start(signal);
    }
    check();
  });
}

async function rehearse(
  cluster: Cluster,
  controller: Controller,
  first: Live,
  script: Script,
): Promise<Pick<ResourcePlan, 'blocked' | 'error'>> {
  let self: (Live & { status?: Status }) | undefined;
  let warning: { reason: string; message?: string } | undefined;
  let result: Result = 'raced';
  for (let races = 0; result === 'raced'; races++) {
    self = cluster.primary(controller.kind).store.objects.get(keyOf(first.metadata));
    if (!self || self.metadata.deletionTimestamp) return {};
    const pass = lonePass(cluster, controller, self, (_object, type, reason, message) => {
      if (type === 'Warning') warning = { reason, message };
    });
    // After many failures the runtime reports whatever goes wrong, and no longer waits for it to pass.
    result = await reconcile(pass, races < maxRaces ? 0 : Infinity);
    pass.abort(new Error('The pass has ended'));
    if (result === 'error' && !script.status && !warning && races < maxRaces) result = 'raced';
  }

  const before = readyCondition(self?.status);
  const after = readyCondition(script.status) ?? before ?? (result === 'success' ? undefined : warning);
  if (result === 'error') return { error: after?.message ?? 'the pass failed' };
  const same = after?.reason === before?.reason && after?.message === before?.message;
  // A rollout is what any change is followed by.
  if (!after || same || ['Reconciled', 'Progressing'].includes(after.reason)) return {};
  return { blocked: [after.reason, after.message].filter(Boolean).join(': ') };
}

function changeOf(write: Rehearsed, { kind }: Controller, differ: Differ): PlannedChange[] {
  const [before, after] = [
    write.before && withoutHash(write.before),
    write.after && withoutHash(write.after),
  ];
  const object = (after ?? before) as Json;
  const target: Target = { kind, object: { ...object, status: undefined } };
  const diff = differ(target, { action: 'configured', before, after });
  if (!diff) return [];
  const action = !before ? 'create' : !after ? 'delete' : 'update';
  return [
    { object: describeObject(object), action, diff, restart: before && after && restartOf(before, after) },
  ];
}

/** The digest changes with every field, and says nothing that they do not. */
function withoutHash(object: Json): Json {
  const { [hashAnnotation]: hash, ...annotations } = object.metadata.annotations ?? {};
  return { ...object, metadata: { ...object.metadata, annotations } };
}
