import { defineKind, schema, z } from 'cdk8s-operator-kit';
import { backupFields, backupStatusFields } from '../shared/backup-fields.js';
import { containerFields, storage } from '../shared/fields.js';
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
    ...backupStatusFields,
  }),
  columns: { Port: 'spec.port', Ready: { condition: 'Ready' }, Endpoint: 'status.endpoint' },
});
