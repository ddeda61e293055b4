// Topology spread and a PodDisruptionBudget for several replicas. The Helm chart, where the count is a value, uses them too.
import type { TopologySpreadConstraint } from 'kubernetes-types/core/v1.js';
import type { PodDisruptionBudgetSpec } from 'kubernetes-types/policy/v1.js';
import type { Labels } from '../workload/workload.js';

/** Only a preference, so that a cluster of one node still runs them all. */
export function spreadOf(matchLabels: Labels): TopologySpreadConstraint[] {
  return ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'].map((topologyKey) => ({
    topologyKey,
    maxSkew: 1,
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels },
  }));
}

export function budgetOf(matchLabels: Labels): PodDisruptionBudgetSpec {
  return { maxUnavailable: 1, selector: { matchLabels }, unhealthyPodEvictionPolicy: 'AlwaysAllow' };
}
