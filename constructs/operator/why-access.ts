import type { Construct } from 'constructs';
import { whyAccountOf } from '../../src/controller/summary.js';
import { ClusterRoleBinding, Role, ServiceAccount } from '../../src/kube/built-in.js';
import { Manifest } from '../manifest.js';
import type { OperatorNames } from './names.js';

/**
 * What `opkit why` needs to show the last passes: an account that may only read the metrics port, so that nobody's own
 * credentials go to a Pod, and a Role for those who may request its token.
 */
export function addWhyAccess(scope: Construct, { prefix, namespace, metricsReader }: OperatorNames): void {
  const name = whyAccountOf(prefix);
  new Manifest(scope, 'why-account', ServiceAccount, {
    metadata: { name },
    automountServiceAccountToken: false,
  });
  new Manifest(scope, 'why-binding', ClusterRoleBinding, {
    metadata: { name: `${name}-rolebinding` },
    roleRef: { apiGroup: Role.group, kind: 'ClusterRole', name: metricsReader },
    subjects: [{ kind: 'ServiceAccount', name, namespace }],
  });
  new Manifest(scope, 'why-role', Role, {
    metadata: { name: `${name}-role` },
    rules: [
      { apiGroups: [''], resources: ['events', 'pods'], verbs: ['list'] },
      { apiGroups: ['apps'], resources: ['deployments', 'replicasets'], verbs: ['list'] },
      { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['list'] },
      { apiGroups: [''], resources: ['pods/portforward'], verbs: ['create', 'get'] },
      { apiGroups: [''], resources: ['serviceaccounts/token'], resourceNames: [name], verbs: ['create'] },
    ],
  });
}
