import { once } from 'node:events';
import { createServer as createHttpServer, type RequestListener } from 'node:http';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readPrometheus, readRedis } from '../../../../operators/shared/autoscaling/metrics.js';

// The real servers are read in test/e2e. These answer as a real one should not.
async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return {
    host: '127.0.0.1',
    port: (server.address() as AddressInfo).port,
    signal: new AbortController().signal,
  };
}
const tcp = (answer: (socket: Socket) => unknown) =>
  listen(createServer((socket) => socket.on('error', () => undefined).once('data', () => answer(socket))));
const http = (answer: RequestListener) => listen(createHttpServer(answer));
const password = Buffer.from('hunter2');

test('Redis needs the larger of its data and its resident size, and room to rewrite its log', async () => {
  const target = await tcp((socket) =>
    socket.end(
      '+OK\r\n$9\r\nused_memory:600\r\nused_memory_rss:700\r\nloading:0\r\naof_current_size:1000\r\n',
    ),
  );
  expect(await readRedis(target, password)).toEqual({ memory: 700, disk: 1600, full: false });
  expect((await readRedis(target, password, 0.5)).memory).toBe(1020);
});

test('Prometheus needs what Go holds, and its blocks, head and log', async () => {
  const lines = [
    '# HELP go_memstats_sys_bytes 5',
    'go_memstats_sys_bytes 1.5e+08',
    'go_memstats_heap_released_bytes 5e+07',
    'prometheus_tsdb_storage_blocks_bytes 100',
    'prometheus_tsdb_wal_storage_size_bytes 20',
    'prometheus_tsdb_head_chunks_storage_size_bytes 3',
  ];
  const target = await http((_, response) => response.end(lines.join('\n')));
  expect(await readPrometheus(target)).toEqual({ memory: 1e8, disk: 123 });
});

test.each([
  ['-WRONGPASS hunter2', 'it refuses the password'],
  ["-ERR unknown command 'AUTH', with args beginning with: 'hunter2'", 'its answer has no used_memory'],
  ['loading:1\r\nused_memory:1\r\nused_memory_rss:1\r\n', 'it is loading its data'],
  ...['-5', 'NaN', '1e400', '1e30', '1.2.3', ''].map((value) => [
    `used_memory:${value}\r\n`,
    'its answer has no used_memory',
  ]),
])('the answer %j is no measurement, and is not repeated', async (answer, message) => {
  await expect(readRedis(await tcp((socket) => socket.end(answer)), password)).rejects.toHaveProperty(
    'message',
    message,
  );
});

test('a redirect is not followed', async () => {
  const paths: unknown[] = [];
  const target = await http(({ url }, response) => {
    paths.push(url);
    response.writeHead(302, { location: '/elsewhere' }).end();
  });
  await expect(readPrometheus(target)).rejects.toThrow('it answers /metrics with 302');
  expect(paths).toEqual(['/metrics']);
});

describe.each([
  ['Redis', (target: any) => readRedis(target, password)],
  ['Prometheus', readPrometheus],
])('%s', (_, read) => {
  const head = 'HTTP/1.1 200 OK\r\n\r\n';

  test('is cut off when it says too much', async () => {
    await expect(read(await tcp((socket) => socket.write(head + 'a'.repeat(5 * 2 ** 20))))).rejects.toThrow(
      'over 4 MiB',
    );
  });

  test('is given up on when it is silent, or never ends', async () => {
    const targets = [await tcp(() => undefined), await tcp((socket) => socket.write(`${head}a 1\n`))];
    await Promise.all(
      targets.map((target) => expect(read(target)).rejects.toThrow('no whole answer in 3 s')),
    );
  });

  test('that drops the connection gives the cause', async () => {
    await expect(read(await tcp((socket) => socket.resetAndDestroy()))).rejects.toThrow(
      'failed with ECONNRESET',
    );
  });
});
