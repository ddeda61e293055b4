// The fields that say where and as whom a workload's Pods run. They are the constructs' `PodSettings`.
import { Pod, schema, Secret, z } from 'cdk8s-operator-kit';

const key = z.string().min(1).max(317);
const weight = z.int().min(1).max(100).describe('How much it counts, from 1 to 100.');
const list = <T extends z.ZodType>(item: T, description: string): z.ZodOptional<z.ZodArray<T>> =>
  z.array(item).max(64).optional().describe(description);

const values = z.array(z.string().max(253)).max(256).optional().describe('The values to compare with.');
const nodeTerm = z.object({
  matchExpressions: list(
    z.object({
      key: key.describe('The label to test.'),
      operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']).describe('The test.'),
      values,
    }),
    "Tests of the node's labels, which must all pass.",
  ),
  matchFields: list(
    z.object({
      key: z.enum(['metadata.name']).describe('The field to test.'),
      operator: z.enum(['In', 'NotIn']).describe('The test.'),
      values: z.array(schema.objectName()).min(1).max(1).describe('The name of one node.'),
    }),
    "Tests of the node's name, which must all pass.",
  ),
});

const nodeAffinity = z.object({
  requiredDuringSchedulingIgnoredDuringExecution: z
    .object({ nodeSelectorTerms: z.array(nodeTerm).min(1).max(64).describe('One of these must match.') })
    .optional()
    .describe('The nodes that it may run on.'),
  preferredDuringSchedulingIgnoredDuringExecution: list(
    z.object({ weight, preference: nodeTerm.describe('The nodes.') }),
    'The nodes that it prefers.',
  ),
});

const podTerm = z.object({
  topologyKey: key.describe('The label of nodes that says what counts as the same place.'),
  labelSelector: schema.labelSelector().optional().describe('The other Pods.'),
  namespaces: list(z.string().max(63), 'Their namespaces. Unset means its own.'),
  namespaceSelector: schema.labelSelector().optional().describe('More namespaces, by label.'),
});

const podAffinity = z.object({
  requiredDuringSchedulingIgnoredDuringExecution: list(podTerm, 'Terms that must all hold.'),
  preferredDuringSchedulingIgnoredDuringExecution: list(
    z.object({ weight, podAffinityTerm: podTerm.describe('The term.') }),
    'Terms that it prefers to hold.',
  ),
});

export const podFields = {
  nodeSelector: schema
    .size(z.record(z.string(), z.string().max(63)), { max: 64 })
    .optional()
    .describe('Labels that its node must have.'),
  tolerations: schema.tolerations().optional().describe('The taints that its node may have.'),
  affinity: z
    .object({
      nodeAffinity: nodeAffinity.optional().describe('The nodes to run on.'),
      podAffinity: podAffinity.optional().describe('The Pods to run beside.'),
      podAntiAffinity: podAffinity.optional().describe('The Pods to keep away from.'),
    })
    .optional()
    .describe('Where it runs, as in a Pod.'),
  priorityClassName: schema.priorityClassName().optional().describe('The PriorityClass of its Pods.'),
  // Injectors take a sidecar's image, and the credentials to fetch, from annotations.
  podAnnotations: schema
    .destination(
      schema.requires(schema.size(z.record(z.string(), z.string().max(16384)), { max: 64 }), 'create', Pod),
    )
    .optional()
    .describe('Annotations for its Pods.'),
  imagePullSecrets: list(
    z.object({ name: schema.nameOf(Secret).describe('The name of a Secret in the same namespace.') }),
    'The credentials for pulling its images.',
  ),
  platformIds: z
    .boolean()
    .optional()
    .describe(
      'Leaves the user and group IDs for the platform to assign, as OpenShift needs. Unset means false.',
    ),
};
