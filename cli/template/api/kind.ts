import { defineKind, schema, z } from 'cdk8s-operator-kit';

export const __Descriptor__ = defineKind({
  group: '__group__',
  version: '__version__',
  kind: '__Kind__',
  plural: '__plural__',
  // #if cluster
  scope: 'Cluster',
  // #end
  description: 'Runs a web server.',
  spec: z.object({
    // #if cluster
    namespace: z
      .string()
      .max(63)
      .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/)
      .default('default')
      .describe('Where the server runs. It must exist.'),
    // #end
    image: schema.image().min(1).describe('The image to run. It must work as a user other than root.'),
    replicas: z.int().min(0).max(100).default(1).describe('How many copies to run.'),
    port: z.int().min(1).max(65535).default(8080).describe('The port that the image listens on.'),
  }),
  status: z.object({
    endpoint: z.string().optional().describe('Its host and port inside the cluster.'),
  }),
  columns: { Ready: { condition: 'Ready' }, Endpoint: 'status.endpoint' },
});
