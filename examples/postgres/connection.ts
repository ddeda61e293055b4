import { on } from 'node:events';
import { defineConnection, z } from 'cdk8s-operator-kit';
import { Client, Pool, type Notification } from 'pg';
import { Counter } from 'prom-client';
import { DatabaseUser } from './kinds.js';
import { Roles } from './roles.js';

/** The runtime opens it on every replica, tries again while it fails, and closes it at shutdown. */
export const postgres = defineConnection({
  flags: {
    'postgres-url': z.url({ protocol: /^postgres(ql)?$/ }).describe('a login that has CREATEROLE'),
    'cluster-name': z.string().default('default').describe('tells apart clusters that share a PostgreSQL'),
  },

  async open({ flags, log, metrics, health, enqueue, whileLeading }) {
    const config = {
      connectionString: flags['postgres-url'],
      // The signal of a pass does not stop a query, so each needs a limit of its own.
      connectionTimeoutMillis: 5000,
      statement_timeout: 10_000,
      query_timeout: 15_000,
      keepAlive: true,
      keepAliveInitialDelayMillis: 30_000,
    };
    const pool = new Pool({ ...config, application_name: 'postgres-example' });
    // With no listener, the loss of an idle connection would end the process.
    pool.on('error', (error) => log.warn({ error }, 'An idle connection was lost'));
    await pool.query('SELECT 1');
    health.ready('postgres', () => pool.query('SELECT 1'));

    const heard = new Counter({
      name: 'postgres_notifications_total',
      help: 'Notifications that a role has changed.',
      registers: [metrics],
    });
    // PostgreSQL has no trigger on roles. Whoever changes one says so: NOTIFY roles, 'NAMESPACE.NAME'.
    whileLeading(async (signal) => {
      const client = new Client({ ...config, application_name: 'postgres-example-listener' });
      // This throws when the connection is lost, and the runtime then starts the function again.
      const notifications = on(client, 'notification', { signal }) as AsyncIterable<[Notification]>;
      client.on('error', () => undefined);
      try {
        await client.connect();
        await client.query('LISTEN roles');
        // Anything may have changed while nobody listened.
        enqueue(DatabaseUser);
        for await (const [{ payload = '' }] of notifications) {
          heard.inc();
          const [, namespace, name] = /^([^.~]+)\.([^~]+)$/.exec(payload) ?? [];
          // With a name that was shortened, or none, this asks for all.
          enqueue(DatabaseUser, { namespace, name });
        }
      } finally {
        await client.end();
      }
    });
    return new Roles(pool, flags['cluster-name']);
  },

  close: (roles) => roles.pool.end(),
});
