// Asks a server what it uses. The server runs an image of its user's choice, so its answer is bounded, and none of
// its text is repeated: that could hold the password that it was just sent.
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { connect } from 'node:net';
import type { Readable } from 'node:stream';

const timeoutMs = 3000;
const maxBytes = 4 * 2 ** 20;

export interface Target {
  /** An IP address. */
  readonly host: string;
  readonly port: number;
  readonly signal: AbortSignal;
}

/** In bytes. */
export interface Usage {
  readonly memory: number;
  /** Undefined if the server does not say. */
  readonly disk?: number;
  /** Whether it says that its volume is full. Undefined if it only counts its writes. */
  readonly full?: boolean;
  /** Since it started. */
  readonly writes?: { readonly failed: number; readonly stored: number };
}

export const noSpace = /no space left on device|disk quota exceeded/i;

/** Redis stops at maxmemory, however far off its limit is. This makes 82% of maxmemory count as high use. */
export function redisNeed(used: number, share: number | undefined): number {
  return Math.max(used, share ? (0.85 * used) / share : 0);
}

/** @param share The share of the memory limit that `maxmemory` is, if it follows the limit. */
export async function readRedis(target: Target, password: Buffer, share?: number): Promise<Usage> {
  const text = await bounded(target, (signal) => {
    const socket = connect({ host: target.host, port: target.port, signal });
    const auth = `*2\r\n$4\r\nAUTH\r\n$${password.length}\r\n`;
    socket.write(Buffer.concat([Buffer.from(auth), password, Buffer.from('\r\nINFO\r\nPING\r\nQUIT\r\n')]));
    return socket;
  });
  if (text.startsWith('-WRONGPASS')) throw new Error('it refuses the password');
  if (valueIn(text, 'loading:')) throw new Error('it is loading its data');
  const used = required(text, 'used_memory:');
  const log = valueIn(text, 'aof_current_size:');
  return {
    memory: Math.max(redisNeed(used, share), required(text, 'used_memory_rss:')),
    // A rewrite of the log writes all the data again before it deletes the old files.
    disk: log === undefined ? undefined : log + Math.min(log, used),
    full: noSpace.test(/^-MISCONF .*/m.exec(text)?.[0] ?? ''),
  };
}

export async function readPrometheus(target: Target): Promise<Usage> {
  const text = await bounded(target, async (signal) => {
    // An agent of its own uses no proxy, and node:http follows no redirect.
    const request = get({ host: target.host, port: target.port, path: '/metrics', agent: false, signal });
    const [response] = (await once(
      request.on('error', () => undefined),
      'response',
    )) as [IncomingMessage];
    if (response.statusCode === 200) return response;
    request.destroy();
    throw new Error(`it answers /metrics with ${response.statusCode}`);
  });
  const blocks = valueIn(text, 'prometheus_tsdb_storage_blocks_bytes ');
  const head = ['wal', 'head_chunks'].map(
    (part) => valueIn(text, `prometheus_tsdb_${part}_storage_size_bytes `) ?? 0,
  );
  const failed = valueIn(text, 'prometheus_tsdb_wal_writes_failed_total ');
  const stored = valueIn(text, 'prometheus_tsdb_head_samples_appended_total(?:{type="float"})? ') ?? 0;
  return {
    writes: failed === undefined ? undefined : { failed, stored },
    // Not the resident size: that counts mapped blocks, which fill any limit and which the kernel can drop.
    memory: Math.max(
      0,
      required(text, 'go_memstats_sys_bytes ') - required(text, 'go_memstats_heap_released_bytes '),
    ),
    disk: blocks === undefined ? undefined : head.reduce((sum, bytes) => sum + bytes, blocks),
  };
}

/** All that the stream from `open` gives, within the limits of time and size. */
async function bounded(
  { signal }: Target,
  open: (signal: AbortSignal) => Readable | Promise<Readable>,
): Promise<string> {
  const timeout = AbortSignal.timeout(timeoutMs);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (await open(AbortSignal.any([signal, timeout]))) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > maxBytes) throw new Error(`its answer is over ${maxBytes / 2 ** 20} MiB`);
      chunks.push(chunk);
    }
    timeout.throwIfAborted();
  } catch (error) {
    if (timeout.aborted) throw new Error(`it gave no whole answer in ${timeoutMs / 1000} s`);
    const { code } = error as { code?: string };
    throw code ? new Error(`the connection failed with ${code}`) : error;
  }
  return Buffer.concat(chunks).toString();
}

/** The amount on the line that starts with `prefix`. */
function valueIn(text: string, prefix: string): number | undefined {
  const value = Number(new RegExp(`^${prefix}([0-9][-+.0-9e]{0,30})\\r?$`, 'm').exec(text)?.[1]);
  // Far above any server, and small enough to stay exact through the arithmetic.
  return value <= 2 ** 50 ? value : undefined;
}

function required(text: string, prefix: string): number {
  const value = valueIn(text, prefix);
  if (value === undefined) throw new Error(`its answer has no ${prefix.slice(0, -1)}`);
  return value;
}
