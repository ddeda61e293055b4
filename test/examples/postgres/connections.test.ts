// The life of a connection, on a paused clock. operator.cluster.test.ts has it with a real database.
import { pino } from 'pino';
import { Counter, Registry } from 'prom-client';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { passwordsIn } from '../../../src/controller/flags.js';
import { ConfigMap, defineConnection, defineController, z } from '../../../src/index.js';
import { Connections } from '../../../src/runtime/manager/connections.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function declare(props: Parameters<typeof defineConnection>[0], { settings = {}, env = {} } = {}) {
  const connection = defineConnection(props);
  const controllers = [defineController(ConfigMap, { uses: { db: connection }, reconcile() {} })];
  const lines: string[] = [];
  const log = pino({}, { write: (line) => void lines.push(line) });
  const metrics = new Registry();
  const connections = new Connections({
    controllers,
    source: { given: settings, env },
    log,
    metrics,
    enqueue() {},
  });
  return { connections, lines, metrics, handle: () => connections.handle('db', connection) as any };
}

test('a flag wins over its variable, a variable loses its last line break, and a fault quotes no value', async () => {
  const open = vi.fn();
  const flags = { 'db-url': z.url(), 'db-size': z.coerce.number().default(4), 'db-token': z.string() };
  const env = { DB_URL: 'db://other', DB_TOKEN: 'abcd\r\n', DB_SIZE: '' };
  await declare({ flags, open }, { settings: { 'db-url': 'db://host' }, env }).connections.open();
  expect(open.mock.calls[0][0].flags).toEqual({ 'db-url': 'db://host', 'db-size': 4, 'db-token': 'abcd' });

  expect(() => declare({ flags, open })).toThrow('--db-url or DB_URL: one must be set');
  expect(() => declare({ flags, open }, { env: { DB_URL: 'hunter2' } })).toThrow(
    /^--db-url or DB_URL: Invalid URL$/,
  );
});

test.each([
  ['db://me:a%40b+c@host/db', ['a%40b+c', 'a@b+c']],
  ['db://me:100%@host', ['100%']],
  ['db://me:a/b#c@host', ['a/b#c']],
  ['db://me:secret@a:1,b:2/db', ['secret']],
  ['db://host/db?user=me&password=a%20b&ssl=1', ['a%20b', 'a b']],
  ['https://host:8443/users/@me', []],
  ['plain', []],
])('the passwords in %s are %j', (url, passwords) =>
  expect([...new Set(passwordsIn(url))]).toEqual(passwords),
);

test('a check that passes does not hide one of the same name that fails', async () => {
  const { connections } = declare({
    open({ health }) {
      health.ready('db', () => false);
      health.ready('db', () => new Promise((resolve) => setTimeout(resolve, 10)));
    },
  });
  await connections.open();
  await vi.advanceTimersByTimeAsync(1000);
  expect(connections.problems('ready')).toEqual(['the check db fails']);
  await connections.close();
});

test("a password is in no line of the log, the connection's own included", async () => {
  const url = 'db://me:hunter2@host';
  const { connections, lines, handle } = declare(
    {
      flags: { url: z.url() },
      open({ log }) {
        log.info(`Opening ${url}`);
        log.warn({ url, error: Object.assign(new Error('Lost'), { client: { url } }) }, url);
        throw new AggregateError([new Error(`${url} refuses`), new Error('so does the other')]);
      },
    },
    { settings: { url } },
  );
  await connections.open();
  expect(() => handle().query).toThrow('is not open: db://me:[redacted]@host refuses; so does the other');
  expect(lines).toHaveLength(3);
  expect(lines.join()).not.toContain('hunter2');
  await connections.close();
});

test('an open that hangs is given up, and what it makes late is closed and leaves nothing running', async () => {
  const [close, check] = [vi.fn(), vi.fn()];
  let tries = 0;
  const { connections, handle, metrics } = declare({
    async open({ metrics, health }) {
      const attempt = ++tries;
      if (attempt === 1) await new Promise((resolve) => setTimeout(resolve, 90_000));
      new Counter({ name: 'made_total', help: 'Made', registers: [metrics] }).inc(attempt);
      health.ready('db', () => check(attempt));
      return attempt;
    },
    close,
  });
  void connections.open();
  await vi.advanceTimersByTimeAsync(59_000);
  expect(connections.problems('ready')).toEqual(['the connection db is not open']);
  await vi.advanceTimersByTimeAsync(40_000);
  expect([handle(), close.mock.calls, connections.problems('ready')]).toEqual([2, [[1]], []]);
  expect(new Set(check.mock.calls.flat())).toEqual(new Set([2]));
  expect(await metrics.metrics()).toContain('made_total 2');
  await connections.close();
});

test('background work runs only on the leader, again after an error, and ends before the close', async () => {
  const order: string[] = [];
  const { connections } = declare({
    open: ({ whileLeading }) =>
      whileLeading(async (signal) => {
        if (order.push('work') === 1) throw new Error('Lost');
        await new Promise((resolve) => signal.addEventListener('abort', () => setTimeout(resolve, 100)));
        order.push('ended');
      }),
    close: () => order.push('closed'),
  });
  await connections.open();
  await vi.advanceTimersByTimeAsync(10_000);
  expect(order).toEqual([]);
  connections.lead(new AbortController().signal);
  await vi.advanceTimersByTimeAsync(10_000);
  await Promise.all([connections.close(), vi.advanceTimersByTimeAsync(100)]);
  expect(order).toEqual(['work', 'work', 'ended', 'closed']);
});
