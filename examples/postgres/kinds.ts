import { defineKind, Pod, schema, z } from 'cdk8s-operator-kit';

export const DatabaseUser = defineKind({
  group: 'postgres.example.com',
  version: 'v1',
  kind: 'DatabaseUser',
  description: "A role that can log in to the operator's PostgreSQL.",
  spec: z.object({
    connectionLimit: z.int().min(0).max(1000).default(10).describe('How many connections it may have.'),
  }),
  status: z.object({
    role: z.string().optional().describe('Its name in PostgreSQL.'),
    secret: z.string().optional().describe('The Secret with its "username" and "password".'),
  }),
  columns: { Ready: { condition: 'Ready' }, Role: 'status.role' },
});

export const Server = defineKind({
  group: 'postgres.example.com',
  version: 'v1',
  kind: 'Server',
  description: 'A server whose schema is migrated before each new image rolls out.',
  spec: z.object({
    image: schema.image().min(1).describe('It must work as a user other than root.'),
    migrate: schema
      .destination(schema.requires(z.array(z.string().max(1024)).min(1).max(64), 'create', Pod))
      .describe('The command that migrates the schema.'),
    user: schema.nameOf(DatabaseUser).describe('The DatabaseUser that it logs in as.'),
    // The Pods send the user's password there, so it takes as much as choosing their image does.
    host: schema
      .requires(schema.destination(z.string().min(1).max(253)), 'create', Pod)
      .describe('Where its Pods find PostgreSQL.'),
    database: z.string().min(1).max(63),
    replicas: z.int().min(0).max(100).default(1),
  }),
});
