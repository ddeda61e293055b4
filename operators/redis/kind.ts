import { defineKind, schema, z } from 'cdk8s-operator-kit';
import { autoscaling, autoscalingStatus } from '../shared/autoscaling/fields.js';
import { backupFields, backupStatusFields } from '../shared/backup-fields.js';
import { containerFields, storage, warnings } from '../shared/fields.js';
import { podFields } from '../shared/pod-fields.js';

/** One Redis server that requires a password. */
export const Redis = defineKind({
  group: 'testapp.timd.cn',
  version: 'v1',
  kind: 'Redis',
  plural: 'redis',
  description: 'Runs one Redis server that requires a password.',
  spec: z.object({
    port: z.int().min(6370).max(6380).default(6379).describe('The port of the server and of its Service.'),
    passwordSecretRef: schema
      .secretKeyRef({ key: 'password' })
      .optional()
      .describe('The password that clients must give. Unset, one is generated.'),
    storage,
    ...backupFields,
    autoscaling,
    maxmemory: z
      .union([
        z.int().min(1),
        z
          .string()
          .max(32)
          .regex(/^([1-9][0-9]?%|[0-9]+(\.[0-9]+)?([KMGT]i|[kMGT])?)$/),
      ])
      .optional()
      .describe(
        'The most that the data may take: a quantity such as 512Mi, or a share of the memory limit such as 75%.',
      ),
    maxmemoryPolicy: z
      .enum([
        'noeviction',
        'allkeys-lru',
        'allkeys-lfu',
        'allkeys-random',
        'volatile-lru',
        'volatile-lfu',
        'volatile-random',
        'volatile-ttl',
      ])
      .optional()
      .describe('What Redis does at maxmemory. Unset means noeviction, which refuses writes.'),
    modules: z
      .boolean()
      .optional()
      .describe(
        'Loads the modules that the image ships, such as JSON, search and time series. Unset means false.',
      ),
    ...containerFields,
    ...podFields,
  }),
  status: z.object({
    endpoint: z.string().optional().describe('Its host and port inside the cluster.'),
    passwordSecret: z.string().optional().describe('The name of the Secret that holds the password.'),
    autoscaling: autoscalingStatus,
    ...backupStatusFields,
    warnings,
  }),
  columns: { Port: 'spec.port', Ready: { condition: 'Ready' }, Endpoint: 'status.endpoint' },
});
