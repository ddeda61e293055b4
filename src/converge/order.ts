import { crdKind, groupKindOf, isBuiltIn, type Typed } from '../kube/groups.js';

const stages = {
  namespaces: ['Namespace'],
  definitions: [crdKind],
  // What a Pod or a binding must find when it is admitted, or should be subject to from its start.
  settings: [
    'ServiceAccount',
    'ResourceQuota',
    'LimitRange',
    'PersistentVolume',
    'Role.rbac.authorization.k8s.io',
    'ClusterRole.rbac.authorization.k8s.io',
    'PriorityClass.scheduling.k8s.io',
    'RuntimeClass.node.k8s.io',
    'StorageClass.storage.k8s.io',
    'IngressClass.networking.k8s.io',
    'NetworkPolicy.networking.k8s.io',
  ],
  // A token Secret is deleted unless its ServiceAccount exists, so Secrets come after those.
  inputs: [
    'Secret',
    'ConfigMap',
    'Service',
    'PersistentVolumeClaim',
    'RoleBinding.rbac.authorization.k8s.io',
    'ClusterRoleBinding.rbac.authorization.k8s.io',
  ],
  workloads: [],
  custom: [],
  admission: [
    'MutatingWebhookConfiguration',
    'ValidatingWebhookConfiguration',
    'MutatingAdmissionPolicyBinding',
    'ValidatingAdmissionPolicyBinding',
  ].map((kind) => `${kind}.admissionregistration.k8s.io`),
};

type Stage = keyof typeof stages;

const stageByKind = new Map(
  Object.entries(stages).flatMap(([stage, kinds]) => kinds.map((kind) => [kind, stage as Stage] as const)),
);

export const applyOrder: readonly Stage[] = Object.keys(stages) as Stage[];

/**
 * The reverse, but for CRDs: deleting one deletes all its resources, and their finalizers need the operator
 * that is among the workloads.
 */
export const deleteOrder: readonly Stage[] = [
  'admission',
  'custom',
  'definitions',
  'workloads',
  'inputs',
  'settings',
  'namespaces',
];

/** Groups that follow each other. The members of one are independent. */
export function inStages<T extends { readonly object: Typed }>(
  items: readonly T[],
  order: readonly Stage[],
): T[][] {
  const groups = new Map(order.map((stage) => [stage, [] as T[]]));
  for (const item of items) {
    const stage =
      stageByKind.get(groupKindOf(item.object)) ?? (isBuiltIn(item.object) ? 'workloads' : 'custom');
    groups.get(stage)?.push(item);
  }
  return [...groups.values()].filter((group) => group.length > 0);
}
