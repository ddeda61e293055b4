// ECK deletes a Pod and only then asks for its successor. If the API server refuses that one, the node stays down,
// even after the change is undone. So the refusal is worked out here first.
import { isDeepStrictEqual } from 'node:util';
import { TerminalError, type Frozen } from 'cdk8s-operator-kit';
import type * as core from 'kubernetes-types/core/v1.js';
import { shortest } from '../shared/quantity.js';
import { claimTemplates, podStem, splitOrdinal, type ClusterSpec } from './eck.js';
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
import { restartsNodes } from './restart.js';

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

/** Like Pods or claims that ECK will make or change, and by how much one of them moves each of a quota's counts. */
interface Step {
  readonly times: number;
  readonly usage: Readonly<Record<string, number | undefined>>;
  /** Only on a Pod. */
  readonly priorityClass?: string;
  /** Only on a Pod: for each amount that one of its containers leaves out, that container. */
  readonly lacking?: Readonly<Record<string, string>>;
}

/** Refuses a change from `before` to `after` whose Pods or claims a LimitRange or a ResourceQuota would refuse. */
export function guardAdmission(
  name: string,
  before: ClusterSpec | undefined,
  after: ClusterSpec,
  around: Surroundings,
): void {
  const ranges = around.limitRanges.flatMap(({ spec }) => spec?.limits ?? []);
  const podsAt = byOrdinal(around.pods);
  const claimsAt = byOrdinal(around.claims);
  const olds = new Map(before?.nodeSets.map((nodeSet) => [nodeSet.name, nodeSet]));
  const steps: Step[] = [];

  for (const nodeSet of after.nodeSets) {
    const old = olds.get(nodeSet.name);
    const [stem, count, oldCount] = [podStem(name, nodeSet), nodeSet.count ?? 0, old?.count ?? 0];
    const replaced = !before || !old || restartsNodes([before, old], [after, nodeSet]);
    const made = podsAt(stem, replaced ? 0 : oldCount, count);
    const sample = podsAt(stem, 0, count)[0]?.found?.spec;
    const declared = containersOf(after, nodeSet);
    const earlier = before && old && containersOf(before, old);
    const containers = withInjected(declared, earlier, sample);
    const wanted = podFootprint(containers, ranges);
    const check = (type: string, what: string, amounts: Step['usage']): void =>
      guardLimitRanges(around.limitRanges, type, `${what} of nodeSet ${nodeSet.name}`, amounts);

    if (made.length > 0) {
      for (const container of sizedContainers(containers))
        check('Container', `container ${container.name}`, containerFootprint(container, ranges));
      check('Pod', 'each Pod', wanted);
    }
    const priorityClass = nodeSet.podTemplate?.spec?.priorityClassName ?? sample?.priorityClassName ?? '';
    // A policy may fill the amounts in, so they are insisted on only where an existing node is at stake.
    const lacking =
      oldCount > 0 ? lackingAmounts(nodeSet.name, declared, earlier, sample, ranges) : undefined;
    for (const { found, times } of made)
      steps.push({ times, usage: podUsage(wanted, found), priorityClass, lacking });

    const oldSizes = new Map(
      old && claimTemplates(old).map((each) => [each.metadata?.name, storageOf(each)]),
    );
    for (const template of claimTemplates(nodeSet)) {
      const [volume, size] = [template.metadata?.name, storageOf(template)];
      const from = oldSizes.get(volume) === size ? oldCount : 0;
      for (const { found: claim, times } of claimsAt(`${volume}-${stem}`, from, count)) {
        if (claim && storageOf(claim) >= size) continue;
        check('PersistentVolumeClaim', 'each volume', { 'requests.storage': size });
        steps.push({ times, usage: claimUsage(template, claim) });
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

/** Looks up a range of ordinals: each object that exists, and then one entry for all that do not. */
function byOrdinal<T extends { readonly metadata?: { readonly name?: string } }>(
  objects: readonly T[],
): (stem: string, from: number, to: number) => { found?: T; times: number }[] {
  const stems = new Map<string, Map<number, T>>();
  for (const object of objects) {
    const { stem, ordinal } = splitOrdinal(object.metadata?.name);
    stems.set(stem, (stems.get(stem) ?? new Map<number, T>()).set(ordinal, object));
  }
  return (stem, from, to) => {
    const existing = [...(stems.get(stem) ?? [])]
      .filter(([ordinal]) => ordinal >= from && ordinal < to)
      .sort(([a], [b]) => a - b)
      .map(([, found]) => ({ found, times: 1 }));
    const times = to - from - existing.length;
    return times > 0 ? [...existing, { times }] : existing;
  };
}

/** ECK gives an init container with no amounts those of the main one. */
function sizedContainers({ containers, initContainers = [] }: Containers): Containers['containers'] {
  const sized = initContainers.filter(
    ({ resources }) => Object.keys({ ...resources?.requests, ...resources?.limits }).length > 0,
  );
  return [...containers, ...sized];
}

/** A service mesh adds containers, which only a running Pod shows. */
function withInjected(
  declared: Containers,
  earlier: Containers | undefined,
  running: Containers | undefined,
): Containers {
  const known = [...declared.containers, ...(earlier?.containers ?? [])].map(({ name }) => name);
  const injected = running?.containers.filter(({ name }) => !known.includes(name)) ?? [];
  return { ...declared, containers: [...declared.containers, ...injected] };
}

/** A container whose amounts stay as they are is judged as it runs, since ECK or a policy may fill them in. */
function lackingAmounts(
  nodeSet: string,
  declared: Containers,
  earlier: Containers | undefined,
  running: Containers | undefined,
  ranges: Frozen<core.LimitRangeItem[]>,
): Step['lacking'] {
  const byName = (pod?: Containers): Map<string, Frozen<core.Container>> =>
    new Map(pod && sizedContainers(pod).map((each) => [each.name, each]));
  const [before, actual] = [byName(earlier), byName(running)];
  const lacking: Record<string, string> = {};
  for (const container of sizedContainers(declared)) {
    const was = before.get(container.name);
    const same = was && isDeepStrictEqual(containerFootprint(was, []), containerFootprint(container, []));
    const footprint = containerFootprint((same && actual.get(container.name)) || container, ranges);
    for (const [key, amount] of Object.entries(footprint))
      if (amount === undefined) lacking[key] = `container ${container.name} of nodeSet ${nodeSet}`;
  }
  return lacking;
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
    const amount = key.includes('.') ? key : `requests.${key}`;
    const without = steps.map(({ lacking }) => lacking?.[amount]).find(Boolean);
    if (without) {
      const message = `ResourceQuota ${metadata?.name} needs ${amount} on every container, and ${without} has none; set it on the container of that name in podTemplate`;
      throw new TerminalError('QuotaExceeded', message);
    }
    const changes = steps.flatMap(({ usage }) => usage[key] ?? []).sort((a, b) => b - a);
    const [largest] = changes;
    if (largest === undefined) continue;
    // ECK picks the order, so all that grows may come before anything shrinks or is removed.
    const growth =
      largest > 0
        ? steps.reduce((total, { usage, times }) => total + Math.max(usage[key] ?? 0, 0) * times, 0)
        : largest;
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
