import { z, type Frozen, type Stored } from 'cdk8s-operator-kit';
import type { ElasticsearchAutoscaler } from './eck.js';
import { rolesIn } from './settings.js';

export type Autoscaler = Frozen<Stored<typeof ElasticsearchAutoscaler>>;

interface Cluster {
  readonly name: string;
  readonly namespace?: string;
  readonly annotations?: Readonly<Record<string, string>>;
}

// The form that came before ElasticsearchAutoscaler. ECK 2 still obeys it.
const annotation = 'elasticsearch.alpha.elastic.co/autoscaling-spec';
const annotationValue = z.object({ policies: z.array(z.object({ roles: z.array(z.string()).optional() })) });

/** What autoscales the nodeSet with this config, if anything. ECK picks the policy with just its roles. */
export function autoscalerOf(
  cluster: Cluster,
  config: Readonly<Record<string, unknown>> | undefined,
  autoscalers: readonly Autoscaler[],
): string | undefined {
  const roles = rolesIn(config);
  if (!roles) return undefined;
  const matches = (policy: { readonly roles?: readonly string[] }): boolean =>
    canonical(policy.roles ?? []) === canonical(roles);
  const autoscaler = autoscalers.find(
    ({ metadata, spec }) =>
      metadata.namespace === cluster.namespace &&
      spec?.elasticsearchRef.name === cluster.name &&
      spec.policies.some(matches),
  );
  if (autoscaler) return `ElasticsearchAutoscaler ${autoscaler.metadata.name}`;
  return annotatedPolicies(cluster).some(matches) ? `the annotation ${annotation}` : undefined;
}

function annotatedPolicies(cluster: Cluster): { roles?: string[] }[] {
  const text = cluster.annotations?.[annotation];
  try {
    return text ? annotationValue.parse(JSON.parse(text)).policies : [];
  } catch {
    // ECK cannot read it either, and scales nothing.
    return [];
  }
}

function canonical(roles: readonly string[]): string {
  return [...new Set(roles)].sort().join();
}
