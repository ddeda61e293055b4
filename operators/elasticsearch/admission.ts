// ECK deletes a Pod and only then asks for its successor. If the API server refuses that one, the node stays down,
// even after the change is undone. So the refusal is worked out here first.
import { isDeepStrictEqual } from 'node:util';
import { TerminalError, type Frozen } from 'cdk8s-operator-kit';
import type * as core from 'kubernetes-types/core/v1.js';
import { shortest } from '../shared/quantity.js';
import { claimTemplates, podNames, type ClusterSpec, type NodeSet } from './eck.js';
import {
  computeResources,
  containerFootprint,
  containersOf,
  podFootprint,
  sides,
  thousandths,
  type Containers,
  type Footprint,
} from './footprint.js';

type Body<T> = Omit<T, 'apiVersion' | 'kind'>;
type Quota = Body<core.ResourceQuota>;
type Claim = Body<core.PersistentVolumeClaim>;

/** The namespace's limits, and the cluster's Pods and claims. */
export type Surroundings = Frozen<{
  limitRanges: Body<core.LimitRange>[];
  quotas: Quota[];
  pods: Body<core.Pod>[];
  claims: Claim[];
}>;

/** One Pod or claim that ECK will make or change, and by how much that moves each of a quota's counts. */
interface Step {
  readonly usage: Readonly<Record<string, number | undefined>>;
  /** Only on a Pod. */
  readonly priorityClass?: string;
}

/** Refuses a change from `before` to `after` whose Pods or claims a LimitRange or a ResourceQuota would refuse. */
export function guardAdmission(
  name: string,
  before: ClusterSpec | undefined,
  after: ClusterSpec,
  around: Surroundings,
): void {
  const ranges = around.limitRanges.flatMap(({ spec }) => spec?.limits ?? []);
  const pods = new Map(around.pods.map((pod) => [pod.metadata?.name, pod]));
  const claims = new Map(around.claims.map((claim) => [claim.metadata?.name, claim]));
  const steps: Step[] = [];

  for (const nodeSet of after.nodeSets) {
    const old = before?.nodeSets.find((each) => each.name === nodeSet.name);
    const names = podNames(name, nodeSet);
    const replaced =
      !old || before?.version !== after.version || !isDeepStrictEqual(sizes(old), sizes(nodeSet));
    const made = replaced ? names : names.slice(old.count ?? 0);
    const sample = names.map((pod) => pods.get(pod)?.spec).find(Boolean);
    const containers = withInjected(nodeSet, old, sample);
    const wanted = podFootprint(containers, ranges);
    const check = (type: string, what: string, amounts: Step['usage']): void =>
      guardLimitRanges(around.limitRanges, type, `${what} of nodeSet ${nodeSet.name}`, amounts);

    if (made.length > 0) {
      for (const container of containers.containers)
        check('Container', `container ${container.name}`, containerFootprint(container, ranges));
      check('Pod', 'each Pod', wanted);
    }
    const priorityClass = nodeSet.podTemplate?.spec?.priorityClassName ?? sample?.priorityClassName ?? '';
    for (const pod of made) steps.push({ usage: podUsage(wanted, pods.get(pod)), priorityClass });

    for (const template of claimTemplates(nodeSet)) {
      const size = storageOf(template);
      const earlier =
        old && claimTemplates(old).find((each) => each.metadata?.name === template.metadata?.name);
      for (const pod of earlier && storageOf(earlier) === size ? names.slice(old.count ?? 0) : names) {
        const claim = claims.get(`${template.metadata?.name}-${pod}`);
        if (claim && storageOf(claim) >= size) continue;
        check('PersistentVolumeClaim', 'each volume', { 'requests.storage': size });
        steps.push({ usage: claimUsage(template, claim) });
      }
    }
  }
  if (steps.length === 0) return;
  for (const quota of around.quotas)
    guardQuota(
      quota,
      steps.filter((step) => inScope(quota, step)),
    );
}

function sizes(nodeSet: Frozen<NodeSet>): Footprint[] {
  const containers = containersOf(nodeSet);
  return [podFootprint(containers), ...containers.containers.map((each) => containerFootprint(each, []))];
}

/** ECK's monitoring and service meshes add containers, which only a running Pod shows. */
function withInjected(
  nodeSet: Frozen<NodeSet>,
  old: Frozen<NodeSet> | undefined,
  running: Containers | undefined,
): Containers {
  const declared = containersOf(nodeSet);
  const known = [...declared.containers, ...(old ? containersOf(old).containers : [])].map(
    ({ name }) => name,
  );
  const injected = running?.containers.filter(({ name }) => !known.includes(name)) ?? [];
  return { ...declared, containers: [...declared.containers, ...injected] };
}

function storageOf(claim: Frozen<Claim> | undefined): number {
  return thousandths(claim?.spec?.resources?.requests?.storage) ?? 0;
}

function podUsage(wanted: Footprint, pod: Frozen<Body<core.Pod>> | undefined): Step['usage'] {
  const held = pod?.spec ? podFootprint(pod.spec) : {};
  const count = pod ? 0 : 1000;
  const usage: Record<string, number | undefined> = { pods: count, 'count/pods': count };
  for (const name of computeResources) {
    for (const key of sides.map((side) => `${side}.${name}` as const))
      usage[key] = wanted[key] && wanted[key] - (held[key] ?? 0);
    usage[name] = usage[`requests.${name}`];
  }
  return usage;
}

function claimUsage(template: Frozen<Claim>, claim: Frozen<Claim> | undefined): Step['usage'] {
  const [growth, count] = [storageOf(template) - storageOf(claim), claim ? undefined : 1000];
  const ofClass = `${(claim ?? template).spec?.storageClassName}.storageclass.storage.k8s.io`;
  return {
    'requests.storage': growth,
    [`${ofClass}/requests.storage`]: growth,
    persistentvolumeclaims: count,
    'count/persistentvolumeclaims': count,
    [`${ofClass}/persistentvolumeclaims`]: count,
  };
}

function guardLimitRanges(
  limitRanges: Surroundings['limitRanges'],
  type: string,
  what: string,
  amounts: Step['usage'],
): void {
  for (const { metadata, spec } of limitRanges) {
    for (const range of spec?.limits.filter((each) => each.type === type) ?? []) {
      for (const [key, amount] of Object.entries(amounts)) {
        if (amount === undefined) continue;
        const [, name = ''] = key.split('.');
        const [min, max] = [range.min?.[name], range.max?.[name]];
        const bound =
          (amount > (thousandths(max) ?? Infinity) && `at most ${max}`) ||
          (amount < (thousandths(min) ?? 0) && `at least ${min}`);
        if (!bound) continue;
        const message = `LimitRange ${metadata?.name} allows ${bound} of ${name}, and ${what} would have ${spell(amount)}; change the size or the LimitRange`;
        throw new TerminalError('OutsideLimitRange', message);
      }
    }
  }
}

function guardQuota({ metadata, spec, status }: Frozen<Quota>, steps: readonly Step[]): void {
  for (const [key, hard] of Object.entries(spec?.hard ?? {})) {
    const changes = steps.flatMap(({ usage }) => usage[key] ?? []).sort((a, b) => b - a);
    const [largest] = changes;
    if (largest === undefined) continue;
    // ECK picks the order, so all that grows may come before anything shrinks or is removed.
    const growth = largest > 0 ? changes.reduce((total, change) => total + Math.max(change, 0), 0) : largest;
    const used = thousandths(status?.used?.[key]) ?? 0;
    if (used + growth <= (thousandths(hard) ?? Infinity)) continue;
    const message = `ResourceQuota ${metadata?.name} allows ${hard} of ${key}, and the change needs ${spell(used + growth)}, with ${spell(used)} in use now; ask for less, or raise the quota`;
    throw new TerminalError('QuotaExceeded', message);
  }
}

/** A quota with scopes counts only Pods. ECK's have no deadline, and are never best-effort. */
function inScope({ spec }: Frozen<Quota>, { priorityClass }: Step): boolean {
  const scopes: Frozen<core.ScopedResourceSelectorRequirement[]> = [
    ...(spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists' })),
    ...(spec?.scopeSelector?.matchExpressions ?? []),
  ];
  return scopes.every(({ scopeName, operator, values = [] }) => {
    if (priorityClass === undefined) return false;
    if (scopeName !== 'PriorityClass') return scopeName === 'NotTerminating' || scopeName === 'NotBestEffort';
    const matches = operator.endsWith('In') ? values.includes(priorityClass) : priorityClass !== '';
    return matches === (operator === 'In' || operator === 'Exists');
  });
}

function spell(amount: number): string {
  return shortest(`${BigInt(amount)}m`);
}
