// The contract of kubernetes-controller-sharding's ControllerRing, which the chart and the replicas must read alike.
import { externalKind, resourceName, type Kind, type Live } from '../kube/kind.js';
import type { Controller } from './define.js';

/** One replica's place in a ring. */
export interface Shard {
  readonly ring: string;
  /** Of its Lease, and the value of `shardLabel` on its objects. */
  readonly name: string;
}

export const ControllerRing = externalKind({
  group: 'sharding.timebertt.dev',
  version: 'v1alpha1',
  kind: 'ControllerRing',
  plural: 'controllerrings',
  scope: 'Cluster',
});

const domain = 'alpha.sharding.timebertt.dev';

/** On a shard's Lease. Its value is the ring's name. */
export const ringLabel = `${domain}/controllerring`;

export function shardLabel(ring: string): string {
  return `shard.${domain}/${ring}`;
}

export function drainLabel(ring: string): string {
  return `drain.${domain}/${ring}`;
}

/**
 * The sharder assigns only namespaced objects, and would label those outside `only` too. A controller with a
 * connection may rely on what its `whileLeading` keeps in memory, which only the leader has.
 */
export function isShardable({ kind, definition }: Controller): boolean {
  return kind.namespaced && !definition.only && Object.keys(definition.connections).length === 0;
}

/** The kinds of children that go where their resource goes. A kind with a sharded controller is placed by itself. */
export function followersOf({ definition }: Controller, controllers: readonly Controller[]): Kind[] {
  const placed = controllers.filter(isShardable).map(({ kind }) => resourceName(kind));
  return definition.owns.filter((kind) => kind.namespaced && !placed.includes(resourceName(kind)));
}

/** A rendering that copies its resource's labels would otherwise change with each move, and restart its workloads. */
export function withoutRingLabels<T extends Live>(live: T): T {
  const all = Object.entries(live.metadata.labels ?? {});
  const rest = all.filter(([name]) => !name.includes(`.${domain}/`));
  if (rest.length === all.length) return live;
  const { labels, ...metadata } = live.metadata;
  const kept = rest.length > 0 && { labels: Object.freeze(Object.fromEntries(rest)) };
  return Object.freeze({ ...live, metadata: Object.freeze({ ...metadata, ...kept }) });
}
