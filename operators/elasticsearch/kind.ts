import { defineKind, schema, z, type Frozen, type Stored } from 'cdk8s-operator-kit';
import { eckFields, eckNodeSetFields } from './eck-fields.js';
import { Elasticsearch } from './eck.js';

/** What a new cluster runs when its spec names no version. Both ECK 2.13 and 3.5 support it. */
export const defaultVersion = '8.19.19';

const amount = schema.quantity({ positive: true });

const nodeSet = z.object({
  name: z
    .string()
    .max(23)
    .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/)
    .describe('The name of the nodeSet. To rename one, ECK starts new nodes and moves the data.'),
  count: z.int().min(0).max(1000).default(1).describe('The number of nodes.'),
  roles: schema
    .set(
      z
        .array(
          z
            .string()
            .max(32)
            .regex(/^[a-z_]+$/),
        )
        .max(16),
    )
    .optional()
    .describe('The node.roles setting. Unset means all roles, and an empty list a coordinating node.'),
  storage: amount.optional().describe("The size of each node's volume. It can grow. Unset means 1Gi."),
  storageClassName: schema
    .objectName()
    .optional()
    .describe("The StorageClass of the volumes. Unset means the Kubernetes cluster's default."),
  cpu: amount.optional().describe('Replaces elastic_configuration.cpu in this nodeSet.'),
  memory: amount.optional().describe('Replaces elastic_configuration.memory in this nodeSet.'),
  ...eckNodeSetFields,
});

const fields = z.object({
  elastic_configuration: z
    .object({
      cpu: amount.describe('The CPU request and limit, such as 2 or 500m.'),
      memory: amount.describe('The memory request and limit, such as 4Gi.'),
    })
    .describe('The size of each Elasticsearch container.'),
  elasticsearchRef: z
    .object({
      name: schema
        .nameOf(Elasticsearch, 'patch')
        .describe('The name of the Elasticsearch, in the same namespace.'),
      nodeSets: schema
        .set(z.array(z.string().min(1).max(63)).min(1).max(256))
        .optional()
        .describe('The nodeSets to size. Unset means all of them.'),
    })
    .optional()
    .describe('Sizes an existing cluster in place of creating one. It cannot be added or removed later.'),
  version: z
    .string()
    .max(64)
    .regex(/^[0-9]+\.[0-9]+\.[0-9]+(-[-.0-9A-Za-z]+)?$/)
    .optional()
    .describe(
      `The Elasticsearch version. Unset, a new cluster gets ${defaultVersion} and existing data keeps its own. It cannot go down.`,
    ),
  nodeSets: schema
    .mapList(z.array(nodeSet).min(1).max(64), 'name')
    .optional()
    .describe('The groups of nodes. Unset means one node, in a nodeSet named default.'),
  volumeClaimDeletePolicy: z
    .enum(['DeleteOnScaledownOnly', 'DeleteOnScaledownAndClusterDeletion'])
    .optional()
    .describe('Unset means DeleteOnScaledownOnly: the volumes outlive the cluster.'),
  allowMmap: z
    .boolean()
    .optional()
    .describe(
      'Memory-maps the indices, which needs a raised vm.max_map_count on each host. Unset means false.',
    ),
  ...eckFields,
});

const ownClusterOnly = ['version', 'nodeSets', 'volumeClaimDeletePolicy', 'allowMmap'];

const spec = schema.rule(
  schema.rule(
    fields,
    `!has(self.elasticsearchRef) || !(${ownClusterOnly.map((field) => `has(self.${field})`).join(' || ')})`,
    `with elasticsearchRef only cpu and memory are set; remove ${ownClusterOnly.join(', ')}`,
  ),
  // Adding the reference would stop the cluster being rendered, and what is not rendered is deleted.
  'has(self.elasticsearchRef) == has(oldSelf.elasticsearchRef)',
  'elasticsearchRef cannot be added or removed; create another resource',
);

/** An Elasticsearch cluster's size: of a cluster of its own, or with `elasticsearchRef` of someone else's. */
export const MyCustomResource1 = defineKind({
  group: 'example.my.domain',
  version: 'v1',
  kind: 'MyCustomResource1',
  plural: 'mycustomresource1s',
  description: 'Sets the CPU and memory of an ECK Elasticsearch cluster: one it creates, or an existing one.',
  spec,
  status: z.object({
    phase: z.string().optional().describe("ECK's phase. Unset until ECK has seen the latest change."),
    health: z
      .string()
      .optional()
      .describe('The health of the cluster. Unset until ECK has seen the latest change.'),
    version: z.string().optional().describe('The version that its own cluster was last told to run.'),
    growable: z
      .array(z.string())
      .optional()
      .describe('The nodeSets of its own cluster whose volumes can grow.'),
    warnings: z.array(z.string()).optional().describe('What is allowed, but likely to give trouble.'),
    sized: z
      .object({
        name: z.string().describe('The name of the Elasticsearch.'),
        nodeSets: z.array(z.string()).describe('The names of the nodeSets.'),
      })
      .optional()
      .describe('With elasticsearchRef: the nodeSets that this resource holds, which no other may size.'),
  }),
  columns: {
    CPU: 'spec.elastic_configuration.cpu',
    Memory: 'spec.elastic_configuration.memory',
    Ready: { condition: 'Ready' },
    Reason: { condition: 'Ready', field: 'reason' },
    Phase: 'status.phase',
    Health: 'status.health',
    Target: { path: 'spec.elasticsearchRef.name', wide: true },
  },
});

export type Resource = Frozen<Stored<typeof MyCustomResource1>>;
