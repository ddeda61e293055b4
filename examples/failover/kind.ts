import { defineKind, schema, z } from 'cdk8s-operator-kit';

export const Cache = defineKind({
  group: 'failover.example.com',
  version: 'v1',
  kind: 'Cache',
  description: 'A Redis primary and its replicas. The data is in memory, and lasts while one of them runs.',
  spec: z.object({
    servers: z.int().min(2).max(9).default(3).describe('How many there are, the primary included.'),
    image: schema.image().min(1).default('redis:8.2.10'),
    maxmemory: schema
      .quantity({ positive: true })
      .default('100Mi')
      .describe('The most that the data may take.'),
    resources: schema.resources().optional(),
  }),
  status: z.object({
    primary: z.string().optional().describe('The Pod that the Service leads to.'),
  }),
  columns: { Primary: 'status.primary', Ready: { condition: 'Ready' } },
});

/** On a Cache's Pods, with the name of its StatefulSet. */
export const cacheLabel = 'failover.example.com/cache';
