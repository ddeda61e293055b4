// The rights that go into the ClusterServiceVersion, from which OLM makes accounts, roles and bindings.
import type { PolicyRule, RoleBinding } from 'kubernetes-types/rbac/v1.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { isManagerRole, type Manager, type RoleObject } from '../packaging/operator-parts.js';
import type { Watch } from '../packaging/watch.js';

interface Permission {
  readonly serviceAccountName: string;
  readonly rules: readonly PolicyRule[];
}

export interface Permissions {
  /** OLM grants these in the operator's namespace and in each of its targets. */
  readonly permissions: Permission[];
  readonly clusterPermissions: Permission[];
  /** The objects that these stand for. */
  readonly replaced: Set<KubeObject>;
}

export function permissionsOf(
  manager: Manager,
  objects: readonly KubeObject[],
  watch: Watch,
  more: readonly PolicyRule[],
): Permissions {
  const { name: account, namespace } = manager.deployment.metadata;
  const named = (kind: string, name: string): RoleObject | undefined =>
    objects.find((each) => each.kind === kind && each.metadata.name === name);
  const lease = named('Role', `${manager.name}-leader-election-role`);
  const replaced = [
    ...objects.filter((each) => isManagerRole(manager, each)),
    lease,
    named('RoleBinding', `${manager.name}-leader-election-rolebinding`),
  ];
  const cluster = new Map([[account, [...watch.rules.cluster, ...more]]]);

  // A ClusterRoleBinding must name its account's namespace, which only OLM knows.
  for (const object of objects) {
    if (object.kind !== 'ClusterRoleBinding' || replaced.includes(object)) continue;
    const { roleRef, subjects = [] } = object as unknown as RoleBinding;
    const role = named('ClusterRole', roleRef.name);
    if (
      !role?.rules ||
      !subjects.every((each) => each.kind === 'ServiceAccount' && each.namespace === namespace)
    )
      continue;
    for (const { name } of subjects) cluster.set(name, [...(cluster.get(name) ?? []), ...role.rules]);
    // Another role may be there for people to bind as well.
    replaced.push(object, role.metadata.name === `${manager.name}-metrics-auth-role` ? role : undefined);
  }
  replaced.push(...[...cluster.keys()].map((name) => named('ServiceAccount', name)));

  return {
    permissions: [{ serviceAccountName: account, rules: [...watch.rules.local, ...(lease?.rules ?? [])] }],
    clusterPermissions: [...cluster].map(([serviceAccountName, rules]) => ({ serviceAccountName, rules })),
    replaced: new Set(replaced.filter((each) => each !== undefined)),
  };
}
