// An object and all that it owns, down to Pods, each with its readiness.
import type { Pod as PodBody } from 'kubernetes-types/core/v1.js';
import { annotatedVerdict } from '../../src/controller/cause.js';
import { operatorLabel, Parent } from '../../src/controller/ownership.js';
import { conditionsOf, nextStatus, readyCondition, type Status } from '../../src/controller/status.js';
import { readinessOf } from '../../src/converge/readiness.js';
import * as builtIn from '../../src/kube/built-in.js';
import { groupKindOf, isBuiltInGroup } from '../../src/kube/groups.js';
import { createdAt, type Kind, type Live, type StoredObject } from '../../src/kube/kind.js';
import { isPodReady, recentlyCrashedUntil, troubleOf } from '../../src/kube/pod-trouble.js';
import type { Diagnosis } from '../../src/kube/rollout.js';
import type { Selector } from '../../src/kube/selector.js';
import { dig } from '../../src/util/json.js';
import { warningsOf, withoutOutput } from './events.js';
import type { Catalog } from './kinds.js';
import type { Reader } from './reader.js';
import type { Warning } from './report.js';
import { causeOf } from './status.js';

export interface Branch extends Readiness {
  readonly kind: Kind;
  readonly live: Live & { readonly status?: Status };
  readonly warnings: readonly Warning[];
  readonly children: readonly Branch[];
}

interface Readiness extends Diagnosis {
  /** The message names a cause, and not just how far it is. */
  readonly explained?: boolean;
  /** A Pod that is ready only until it crashes again, which its workload does not tell. */
  readonly flapping?: boolean;
}

interface Found {
  readonly kind: Kind;
  readonly live: Live;
}

const { ConfigMap, CronJob, DaemonSet, Deployment, Job, Pod, ReplicaSet, Secret, Service, StatefulSet } =
  builtIn;
const { PersistentVolumeClaim: Claim } = builtIn;

/** What each built-in controller makes. */
const made: Readonly<Record<string, Kind | undefined>> = {
  'Deployment.apps': ReplicaSet,
  'ReplicaSet.apps': Pod,
  'StatefulSet.apps': Pod,
  'DaemonSet.apps': Pod,
  'Job.batch': Pod,
  'CronJob.batch': Job,
};
// `status.childKinds` leaves out children that outlive their resource.
const oftenKept = [Claim, Secret, ConfigMap];
// For a resource that does not say of which kinds its children are.
const usual = [Deployment, StatefulSet, DaemonSet, CronJob, Job, Pod, Service, ...oftenKept];
const maxDepth = 16;

export function* branchesOf(branch: Branch): Generator<Branch> {
  yield branch;
  for (const child of branch.children) yield* branchesOf(child);
}

export function readTree(reader: Reader, catalog: Catalog, root: Found): Promise<Branch> {
  // Owner references can go round in a circle, and a claim can be both a child and a Pod's volume.
  const seen = new Set([root.live.metadata.uid]);

  async function grow({ kind, live: stored }: Found, depth: number): Promise<Branch> {
    const live = withAnnotatedVerdict(withSoundConditions(stored));
    const [warnings, found] = await Promise.all([
      warningsOf(reader, live),
      depth < maxDepth ? childrenOf(reader, catalog, { kind, live }) : [],
    ]);
    if (depth >= maxDepth) reader.unread.add(`What lies more than ${maxDepth} levels down is left out`);
    const fresh = found.filter((each) => seen.size < seen.add(each.live.metadata.uid).size);
    const grown = await Promise.all(fresh.map((each) => grow(each, depth + 1)));
    const children = grown.filter((each) => !isRetired(each));
    return { kind, live, warnings, children, ...(await judge(reader, { kind, live }, warnings, children)) };
  }
  return grow(root, 0);
}

/** Another project's CRD may allow anything there. */
function withSoundConditions(live: Branch['live']): Branch['live'] {
  if (!Array.isArray(live.status?.conditions)) return live;
  const text = (value: unknown): string => (typeof value === 'string' ? value : '');
  const conditions = conditionsOf(live.status).map((each) => ({
    ...each,
    reason: text(each.reason),
    message: text(each.message),
  }));
  return { ...live, status: { ...live.status, conditions } };
}

/** As the resource would be if its CRD could hold what the runtime has to say. */
function withAnnotatedVerdict(live: Branch['live']): Branch['live'] {
  const verdict = annotatedVerdict(live);
  if (!verdict || readyCondition(live.status)?.status === 'False') return live;
  const status = nextStatus(live.status, undefined, verdict, live.metadata.generation);
  return { ...live, status: { ...status, opkit: { cause: verdict.cause } } };
}

async function childrenOf(reader: Reader, catalog: Catalog, { kind, live }: Found): Promise<Found[]> {
  const { namespace, uid } = live.metadata;
  const isOwned = ({ metadata }: Live): boolean =>
    !!metadata.ownerReferences?.some((each) => each.uid === uid);
  const listed = async (each: Kind, labelSelector: Selector | undefined, test = isOwned): Promise<Found[]> =>
    ((await reader.list(each, namespace, { labelSelector })) ?? [])
      .filter(test)
      .sort(byOrder)
      .map((child) => ({ kind: each, live: child }));

  if (groupKindOf(live) === 'Pod') return claimsOf(reader, live);
  if (isBuiltInGroup(kind.group)) {
    const child = made[groupKindOf(live)];
    return child ? listed(child, dig(live, 'spec', 'selector') as Selector | undefined) : [];
  }

  const recorded = dig(live, 'status', 'childKinds');
  const served = (Array.isArray(recorded) ? recorded : []).flatMap((name) => {
    const found = catalog.kinds.find((each) => groupKindOf(each) === name);
    if (!found) reader.unread.add(`Cannot list ${String(name)}: the cluster does not serve it`);
    return found ?? [];
  });
  const kinds = new Map(
    [...served, ...(recorded ? oftenKept : usual)].map((each) => [groupKindOf(each), each]),
  );
  // Its marks also tell a child that has no owner reference: one that is kept, or was restored.
  const parent = new Parent('', kind, live);
  const isChild = (each: Live): boolean =>
    isOwned(each) || (!!each.metadata.labels?.[operatorLabel] && parent.claims(each));
  const selector = recorded ? operatorLabel : undefined;
  const possible = [...kinds.values()].filter(({ namespaced }) => namespaced || !kind.namespaced);
  return (await Promise.all(possible.map((each) => listed(each, selector, isChild)))).flat();
}

/** Those of a Pod that has yet to start, as they may be what it waits for. */
async function claimsOf(reader: Reader, pod: Live & Pick<PodBody, 'spec' | 'status'>): Promise<Found[]> {
  const names = (pod.spec?.volumes ?? []).flatMap((each) => each.persistentVolumeClaim?.claimName ?? []);
  if (pod.status?.phase !== 'Pending' || names.length === 0) return [];
  const claims = (await reader.list(Claim, pod.metadata.namespace)) ?? [];
  return claims
    .filter(({ metadata }) => names.includes(metadata.name))
    .map((live) => ({ kind: Claim, live }));
}

/** By name, but a Deployment's latest revision comes first. */
function byOrder(a: Live, b: Live): number {
  const revision = ({ kind, metadata }: Live): number =>
    kind === 'ReplicaSet' ? Number(metadata.annotations?.['deployment.kubernetes.io/revision']) : 0;
  return revision(b) - revision(a) || a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true });
}

/** A ReplicaSet that is kept only to roll back to. */
function isRetired({ live, children }: Branch): boolean {
  return (
    groupKindOf(live) === 'ReplicaSet.apps' && dig(live, 'spec', 'replicas') === 0 && children.length === 0
  );
}

async function judge(
  reader: Reader,
  { kind, live }: Found,
  warnings: readonly Warning[],
  children: readonly Branch[],
): Promise<Readiness> {
  const rollout = await readinessOf(kind, live, {
    // It asks for a claim's class, which is the same for many.
    find: async ({ kind: wanted, metadata: { name } }): Promise<StoredObject | undefined> =>
      (await reader.list(wanted, undefined))?.find(({ metadata }) => metadata.name === name),
  });
  if (live.metadata.deletionTimestamp) return rollout;
  if (!isBuiltInGroup(kind.group)) {
    const { symptom, pod, container } = causeOf(live) ?? {};
    return { ...rollout, symptom, pod, container };
  }
  if (groupKindOf(live) === 'Pod') return judgePod(live, rollout, warnings);
  if (groupKindOf(live) === 'Node') return judgeNode(live);
  if (rollout.state === 'ready') return rollout;
  if (rollout.symptom === 'PodRefused') return { ...rollout, explained: true };

  // A workload's Pod that is refused never exists. One that was made later shows that the refusal is over.
  const isOver = ({ last }: Warning): boolean =>
    children.some((each) => createdAt(each.live) > Date.parse(last));
  const warning = warnings.findLast(
    (each) => !made[groupKindOf(live)] || (each.reason === 'FailedCreate' && !isOver(each)),
  );
  if (!warning) return rollout;
  const cause = warning.message.replace(/^.*?pods "[^"]*" is forbidden/s, 'a Pod is refused');
  const symptom = cause === warning.message ? rollout.symptom : 'PodRefused';
  return { ...rollout, message: `${rollout.message}; ${cause}`, symptom, explained: true };
}

function judgeNode({ status }: Branch['live']): Readiness {
  const verdict = readyCondition(status);
  if (verdict?.status === 'True') return { state: 'ready' };
  return { state: 'progressing', message: verdict?.message || 'it is not ready', explained: !!verdict };
}

function judgePod(
  { status }: Live & Pick<PodBody, 'status'>,
  rollout: Diagnosis,
  warnings: readonly Warning[],
): Readiness {
  const recentlyCrashed = recentlyCrashedUntil(status) > Date.now();
  const trouble = (recentlyCrashed || !isPodReady(status)) && troubleOf(status, recentlyCrashed);
  // Not its `output`, which may be secret.
  if (trouble) {
    const message = withoutOutput(trouble.message ?? '');
    const { state, symptom, container } = trouble;
    return { state, message, symptom, container, explained: true, flapping: isPodReady(status) };
  }
  if (rollout.state === 'ready') return rollout;
  // A volume that cannot be mounted, or a probe that fails, leaves no word in the status.
  const running = status?.phase === 'Running';
  // Once an init container has started, its volumes are mounted, whatever an earlier Event says.
  const started =
    running || status?.initContainerStatuses?.some(({ state }) => state?.running ?? state?.terminated);
  const warning = warnings.findLast(({ reason }) =>
    started ? reason === 'Unhealthy' || reason === 'NodeNotReady' : reason !== 'FailedScheduling',
  );
  if (warning) return { ...rollout, message: warning.message, explained: true };
  return { ...rollout, message: running ? 'it runs, and is not ready' : 'it has not started' };
}
