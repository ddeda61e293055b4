// The fields that say where and as whom a workload's Pods run. They are the constructs' `PodSettings`.
import { Pod, schema, Secret, z } from 'cdk8s-operator-kit';

export const podFields = {
  nodeSelector: schema.nodeSelector().optional().describe('Labels that its node must have.'),
  tolerations: schema.tolerations().optional().describe('The taints that its node may have.'),
  affinity: schema.k8s('Affinity').optional().describe('Where it runs, as in a Pod.'),
  priorityClassName: schema.priorityClassName().optional().describe('The PriorityClass of its Pods.'),
  // Injectors take a sidecar's image, and the credentials to fetch, from annotations.
  podAnnotations: schema
    .destination(
      schema.requires(schema.size(z.record(z.string(), z.string().max(16384)), { max: 64 }), 'create', Pod),
    )
    .optional()
    .describe('Annotations for its Pods.'),
  imagePullSecrets: z
    .array(z.object({ name: schema.nameOf(Secret).describe('The name of a Secret in the same namespace.') }))
    .max(64)
    .optional()
    .describe('The credentials for pulling its images.'),
  platformIds: z
    .boolean()
    .optional()
    .describe(
      'Leaves the user and group IDs for the platform to assign, as OpenShift needs. Unset means false.',
    ),
};
