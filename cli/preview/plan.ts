import pLimit from 'p-limit';
import { setMaxListeners } from 'node:events';
import { loadDiffer } from '../../src/apply/diff.js';
import { Client } from '../../src/client/client.js';
import type { ClusterConfig } from '../../src/client/config.js';
import { Transport, type ApiRequest } from '../../src/client/transport.js';
import { annotatedVerdict } from '../../src/controller/cause.js';
import type { Controller } from '../../src/controller/define.js';
import type { FlagSource } from '../../src/controller/flags.js';
import { childLabel, hashAnnotation } from '../../src/controller/ownership.js';
import { configured } from '../../src/controller/settings.js';
import { readyCondition, type Status } from '../../src/controller/status.js';
import type { Desired } from '../../src/converge/desired.js';
import { ServerWriter } from '../../src/converge/writer.js';
import { describeObject, keyOf, resourceName, type Live } from '../../src/kube/kind.js';
import { appliedAnnotation } from '../../src/kube/marks.js';
import { Cluster, type ClusterProps } from '../../src/runtime/cache/cluster.js';
import { passAlone } from '../../src/runtime/pass/alone.js';
import type { PassResult } from '../../src/runtime/pass/result.js';
import { withConnections } from './connections.js';
import { PlanWriter, type Planned } from './plan-writer.js';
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
  'operatorName' | 'controllers' | 'allControllers' | 'namespaces' | 'selector'
> {
  readonly config: ClusterConfig;
  /** Opens the connections and runs `reconcile` too. */
  readonly act?: boolean;
  readonly flags?: FlagSource;
  readonly warn: (message: string) => void;
}

type Differ = Awaited<ReturnType<typeof loadDiffer>>;

const atOnce = 8;

/** A client that cannot store anything, whatever its user does. */
export function dryRunClient(config: ClusterConfig): Client {
  const guard = ({ method = 'GET', path, query }: ApiRequest): void => {
    // The server takes a DELETE's options from its body, and ignores those in the query.
    if (method === 'DELETE' || (method !== 'GET' && query?.dryRun !== 'All'))
      throw new Error(`A plan may not send ${method} ${path}`);
  };
  return new Client(new Transport(config, { guard }), 'opkit');
}

/** Runs one pass for each resource in the cluster, and stores nothing. */
export async function plan({
  config,
  act = false,
  flags = {},
  warn,
  ...given
}: PlanProps): Promise<ResourcePlan[]> {
  const props = { ...given, controllers: given.controllers.map((each) => configured(each, flags)) };
  const client = dryRunClient(config);
  const writer = new PlanWriter(new ServerWriter(client, { dryRun: true }));
  const done = new AbortController();
  setMaxListeners(0, done.signal);
  try {
    const cluster = await filledCluster({ ...props, client, writer }, done.signal);
    for (const { installed, kind } of cluster.caches) {
      if (!installed) warn(`The cluster does not serve ${resourceName(kind)} ${kind.version}`);
    }
    const differ = await loadDiffer();
    const work = props.controllers.flatMap((controller) =>
      [...cluster.primary(controller).store.objects.values()]
        // A finalizer's work is often outside the cluster, where there is no dry run.
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map((self) => ({ controller, self })),
    );
    const plans: ResourcePlan[] = [];
    await withConnections(props.controllers, { act, flags }, async (connections) => {
      await pLimit(atOnce).map(work, async ({ controller, self }) => {
        const preview = { acts: act || !!controller.definition.preview };
        const { value, writes } = await writer.record(() =>
          passAlone(controller, keyOf(self.metadata), { cluster, connections, preview }),
        );
        const changes = writes.flatMap((write) => changeOf(write, controller, differ));
        changes.sort((a, b) => a.object.localeCompare(b.object, 'en'));
        const resource =
          describeObject(self) + (controller.definition.secondary ? ` (${controller.name})` : '');
        plans.push({ resource, changes, ...(value && notesOn(self, value)) });
      });
    });
    return plans.sort((a, b) => a.resource.localeCompare(b.resource, 'en'));
  } finally {
    done.abort();
    await client.close();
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

function notesOn(
  self: Live & { status?: Status },
  { state, reason, message, cause }: PassResult,
): Pick<ResourcePlan, 'blocked' | 'error'> {
  if (state === 'failed' || cause?.code === 'ImmutableField') return { error: message };
  const said = [readyCondition(self.status), annotatedVerdict(self)];
  // A rollout is what any change is followed by.
  if (
    (state === 'ready' && !message) ||
    cause?.code === 'Progressing' ||
    cause?.code === 'Paused' ||
    said.some((each) => reason === each?.reason && each.message?.endsWith(message))
  )
    return {};
  return { blocked: [reason, message].filter(Boolean).join(': ') };
}

function changeOf(write: Planned, { kind }: Controller, differ: Differ): PlannedChange[] {
  const [before, after] = [
    write.before && withoutHash(write.before),
    write.after && withoutHash(write.after),
  ];
  const object = (after ?? before) as Desired;
  const target = { kind, object: { ...object, status: undefined } };
  const diff = differ(target, { action: 'configured', before, after });
  if (!diff) return [];
  const action = !before ? 'create' : !after ? 'delete' : 'update';
  return [
    { object: describeObject(object), action, diff, restart: before && after && restartOf(before, after) },
  ];
}

/** The digests say nothing that the other fields do not. */
function withoutHash(object: Live): Live {
  const {
    [hashAnnotation]: hash,
    [appliedAnnotation]: applied,
    ...annotations
  } = object.metadata.annotations ?? {};
  const { [childLabel]: child, ...labels } = object.metadata.labels ?? {};
  return {
    ...object,
    metadata: {
      ...object.metadata,
      annotations,
      labels: Object.keys(labels).length > 0 ? labels : undefined,
    },
  };
}
