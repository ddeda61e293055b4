// What a Pod asks for, as LimitRanges and quotas count it.
import { parseQuantity, type Frozen } from 'cdk8s-operator-kit';
import type { Container, LimitRangeItem, PodSpec } from 'kubernetes-types/core/v1.js';
import type { ClusterSpec, NodeSet } from './eck.js';

export const sides = ['requests', 'limits'] as const;
export const computeResources = ['cpu', 'memory'] as const;

/** In thousandths, so that sums are exact. */
export type Footprint = Partial<
  Record<`${(typeof sides)[number]}.${(typeof computeResources)[number]}`, number>
>;
export type Containers = Frozen<Pick<PodSpec, 'containers' | 'initContainers'>>;

/** Undefined for what is no quantity: someone else's podTemplate may hold any text. */
export function thousandths(quantity: string | number | undefined): number | undefined {
  try {
    return quantity === undefined ? undefined : Math.round(parseQuantity(quantity) * 1000);
  } catch {
    return undefined;
  }
}

/** The containers of a nodeSet's Pods, with ECK 3.5's `resources` laid over the main one. */
export function containersOf(
  { monitoring }: ClusterSpec,
  { podTemplate, resources }: Frozen<NodeSet>,
): Containers {
  const containers = (podTemplate?.spec?.containers ?? []).filter(({ name }) => name !== 'elasticsearch');
  // ECK gives these no requests or limits, unless the podTemplate has a container of that name.
  const beats = { metricbeat: monitoring?.metrics, filebeat: monitoring?.logs };
  for (const [name, target] of Object.entries(beats))
    if (target?.elasticsearchRefs?.length && !containers.some((each) => each.name === name))
      containers.push({ name });
  const own = podTemplate?.spec?.containers?.find(({ name }) => name === 'elasticsearch')?.resources;
  const requests = { ...own?.requests, ...resources?.requests } as Record<string, string>;
  const limits = { ...own?.limits, ...resources?.limits } as Record<string, string>;
  // ECK's default, which applies only when nothing at all is set.
  if (Object.keys({ ...requests, ...limits }).length === 0) requests.memory = limits.memory = '2Gi';
  const main = { name: 'elasticsearch', resources: { requests, limits } };
  return { containers: [main, ...containers], initContainers: podTemplate?.spec?.initContainers ?? [] };
}

/** With the defaults that the API server and then the LimitRanges fill in. */
export function containerFootprint(
  { resources }: Frozen<Container>,
  ranges: Frozen<LimitRangeItem[]>,
): Footprint {
  const footprint: Footprint = {};
  for (const name of computeResources) {
    const fallback = (field: 'default' | 'defaultRequest'): string | undefined =>
      ranges.find((range) => range.type === 'Container' && range[field]?.[name])?.[field]?.[name];
    const limit = resources?.limits?.[name];
    footprint[`requests.${name}`] = thousandths(
      resources?.requests?.[name] ?? limit ?? fallback('defaultRequest'),
    );
    footprint[`limits.${name}`] = thousandths(limit ?? fallback('default'));
  }
  return footprint;
}

/** The sum of what runs together, or the largest init container if that is more. */
export function podFootprint(
  { containers, initContainers = [] }: Containers,
  ranges: Frozen<LimitRangeItem[]> = [],
): Footprint {
  const footprint: Footprint = {};
  const lasting = [
    ...containers,
    ...initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always'),
  ];
  for (const key of sides.flatMap((side) => computeResources.map((name) => `${side}.${name}` as const))) {
    const amount = (container: Frozen<Container>): number => containerFootprint(container, ranges)[key] ?? 0;
    const sum = lasting.reduce((total, container) => total + amount(container), 0);
    footprint[key] = Math.max(sum, ...initContainers.map(amount)) || undefined;
  }
  return footprint;
}
