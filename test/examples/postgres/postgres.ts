// A real PostgreSQL on loopback, for one test file.
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from 'pg';
import { afterAll, beforeAll } from 'vitest';
import { until } from '../../../src/control-plane/until.js';
import { needs } from '../../support/needs.js';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as { port: number };
  await once(server.close(), 'close');
  return port;
}

/** Its `url` is for a login that has CREATEROLE and no more, with a password that a URL must escape. */
export function usePostgres() {
  const password = 'p@ss/w0rd+of#admin';
  // PostgreSQL refuses to run as root. This is "nobody".
  const user = process.getuid!() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  let folder: string;
  let port: number;
  let server: ChildProcess | undefined;

  const connect = async (config: object = {}) => {
    const client = new Client({ host: folder, port, user: 'postgres', database: 'postgres', ...config });
    await client.connect();
    return client;
  };
  const query = async (config: object, text: string, values?: unknown[]) => {
    const client = await connect(config);
    return (await client.query(text, values).finally(() => client.end())).rows;
  };
  const postgres = {
    password,
    /** With every statement that it was sent. */
    log: '',
    get url() {
      return `postgres://manager:${encodeURIComponent(password)}@127.0.0.1:${port}/postgres`;
    },
    /** As the superuser. */
    sql: (text: string, ...values: unknown[]) => query({}, text, values),
    connect,
    role: async (name: string) => (await postgres.sql('SELECT * FROM pg_authid WHERE rolname = $1', name))[0],
    canLogIn: (user: string, password: string) =>
      query({ host: '127.0.0.1', user, password }, 'SELECT 1').then(
        () => true,
        (error) => (/^28/.test(error.code) ? false : Promise.reject(error)),
      ),
    async start() {
      if (server) return;
      const settings = [
        'listen_addresses=127.0.0.1',
        'fsync=off',
        'log_statement=all',
        'log_connections=on',
        'shared_buffers=16MB',
      ];
      const args = [
        '-D',
        folder,
        '-k',
        folder,
        '-p',
        String(port),
        ...settings.flatMap((each) => ['-c', each]),
      ];
      server = spawn('postgres', args, { ...user, cwd: folder, stdio: ['ignore', 'ignore', 'pipe'] });
      server.stderr!.on('data', (chunk) => (postgres.log += chunk));
      await until('PostgreSQL to start', () => postgres.sql('SELECT 1'));
    },
    async stop() {
      // A fast shutdown, which does not wait for clients.
      if (server?.kill('SIGINT')) await once(server, 'close');
      server = undefined;
    },
  };

  if (needs('initdb', 'postgres')) {
    beforeAll(async () => {
      folder = mkdtempSync(join(tmpdir(), 'opkit-postgres-'));
      if (user) chownSync(folder, user.uid, user.gid);
      const options =
        '--username=postgres --auth-local=trust --auth-host=scram-sha-256 --no-sync --no-locale -E UTF8';
      execFileSync('initdb', [...options.split(' '), folder], { ...user, cwd: folder, stdio: 'pipe' });
      port = await freePort();
      await postgres.start();
      await postgres.sql(`CREATE ROLE manager LOGIN CREATEROLE PASSWORD '${password}'`);
    });
    afterAll(async () => {
      await postgres.stop();
      rmSync(folder, { recursive: true, force: true });
    });
  }
  return postgres;
}
