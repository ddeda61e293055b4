// The comparisons trust the shape of CRDs and RBAC objects, so a malformed one is refused here, by name.
import { compile } from '../kind/compile/compile.js';
import { z } from 'zod';
import { describeObject, type KubeObject } from '../kube/kind.js';
import { judge } from '../kind/validate/validate.js';

const names = z.array(z.string()).optional();

const crd = z.object({
  spec: z.object({
    scope: z.enum(['Namespaced', 'Cluster']),
    names: z.object({ kind: z.string(), shortNames: names, categories: names }),
    versions: z.array(z.object({ name: z.string(), schema: z.object({ openAPIV3Schema: z.object({}) }) })),
  }),
});

const role = z.object({
  rules: z
    .array(
      z.object({
        verbs: z.array(z.string()),
        apiGroups: names,
        resources: names,
        resourceNames: names,
        nonResourceURLs: names,
      }),
    )
    .optional(),
});

const binding = z.object({
  roleRef: z.object({ kind: z.string(), name: z.string() }),
  subjects: z.array(z.object({ kind: z.string(), name: z.string() })).optional(),
});

const SHAPES = new Map<string, z.ZodType>([
  ['CustomResourceDefinition.apiextensions.k8s.io', crd],
  ['ClusterRole.rbac.authorization.k8s.io', role],
  ['Role.rbac.authorization.k8s.io', role],
  ['ClusterRoleBinding.rbac.authorization.k8s.io', binding],
  ['RoleBinding.rbac.authorization.k8s.io', binding],
]);

export function checkShape(groupKind: string, object: KubeObject): void {
  const shape = SHAPES.get(groupKind);
  const [issue] = shape ? judge(compile(shape, ''), object, '', false).issues : [];
  if (issue) throw new Error(`${describeObject(object)}: ${issue.message}`);
}
