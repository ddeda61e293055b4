// Roles as cdk8s-plus constructs, from rules as the API has them.
import { Lazy } from 'cdk8s';
import type * as kplus from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import type { ObjectMeta } from 'kubernetes-types/meta/v1.js';
import type { AggregationRule, PolicyRule } from 'kubernetes-types/rbac/v1.js';
import { ClusterRole, Role } from '../../src/kube/built-in.js';
import { Manifest } from '../manifest.js';
import { backedBy, loadPlus } from './plus.js';

interface Built {
  readonly rules: PolicyRule[];
  readonly aggregationRule?: AggregationRule;
}

export function namespacedRole(
  scope: Construct,
  id: string,
  metadata: ObjectMeta,
  rules: readonly PolicyRule[],
): kplus.Role {
  const manifest = new Manifest(scope, id, Role, {
    metadata,
    rules: Lazy.any({ produce: () => (built() as Built).rules }) as PolicyRule[],
  });
  const [role, built] = backedBy(manifest, loadPlus().Role, {
    rules: rules.map((rule) => ({ verbs: rule.verbs, resources: resourcesOf(rule) })),
  });
  return role;
}

export function clusterRole(
  scope: Construct,
  id: string,
  metadata: ObjectMeta,
  rules: readonly PolicyRule[],
): kplus.ClusterRole {
  const plus = loadPlus();
  const manifest = new Manifest(scope, id, ClusterRole, {
    metadata,
    rules: Lazy.any({ produce: () => (built() as Built).rules.map(withoutEmptyNames) }) as PolicyRule[],
    aggregationRule: Lazy.any({ produce: () => (built() as Built).aggregationRule }) as AggregationRule,
  });
  const [role, built] = backedBy(manifest, plus.ClusterRole, {
    rules: rules.map((rule) => ({
      verbs: rule.verbs,
      endpoints: rule.nonResourceURLs?.map((url) => plus.NonApiResource.of(url)) ?? resourcesOf(rule),
    })),
  });
  return role;
}

/** cdk8s-plus's own `ApiResource` cannot name one object. */
function resourcesOf(rule: PolicyRule): (kplus.IApiResource & kplus.IApiEndpoint)[] {
  const { apiGroups = [], resources = [], resourceNames } = rule;
  return apiGroups.flatMap((apiGroup) =>
    resources.flatMap((resourceType) =>
      (resourceNames?.length ? resourceNames : [undefined]).map((resourceName) => {
        const resource = { apiGroup, resourceType, resourceName };
        return { ...resource, asApiResource: () => resource, asNonApiResource: () => undefined };
      }),
    ),
  );
}

/** The API server drops an empty list, which GitOps tools would then report as permanent drift. */
function withoutEmptyNames({ resourceNames, ...rule }: PolicyRule): PolicyRule {
  return resourceNames?.length ? { ...rule, resourceNames } : rule;
}
