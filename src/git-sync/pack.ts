// The objects in a Git pack. The libraries for this inflate every object whole, so one large file that compresses
// well would end the process. Here each is streamed past once, and only one that is asked for is held.
import { createHash, type Hash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { createInflate, inflateSync, type Inflate } from 'node:zlib';
import { ManifestError } from '../manifests/errors.js';
import { limits } from '../manifests/limits.js';

interface Entry {
  /** Where its compressed data starts. */
  readonly start: number;
  /** Of that data, inflated. */
  readonly length: number;
  /** Of the object. For a delta, that is what it gives. */
  size: number;
  /** An entry is a whole object of some type, or a delta on an earlier entry or on the object with some id. */
  readonly type?: string;
  readonly base?: Entry | string;
}

interface Built {
  readonly type: string;
  readonly data: Buffer;
}

const types = [undefined, 'commit', 'tree', 'blob', 'tag'];
const [offsetDelta, idDelta] = [6, 7];
const maxObjects = 300_000;
const maxWorkGiB = 4;
// What starting on an object costs, as bytes.
const overhead = 4096;
const chunkSize = 1 << 18;
const maxRecentBytes = 16 << 20;

const damaged = (): Error => new Error('the server sent a damaged pack');
const refusal = (excess: string): Error =>
  new ManifestError([`the commit ${excess}; keep the manifests in a smaller repository`]);

export class Pack {
  private readonly byId = new Map<string, Entry>();
  /** The deltas whose ids are not known yet. The large ones are taken last, so they are seldom built. */
  private readonly unresolved: Entry[] = [];
  /** Those among them that wait for the object with some id. */
  private readonly waiting = new Map<string, Entry[]>();
  /** What was built lately. Git chains deltas 50 deep, and each would else be built from the start of its chain. */
  private readonly recent = new Map<Entry, Built>();
  private recentBytes = 0;
  private work = 0;
  private yieldedAt = 0;

  private constructor(
    private readonly bytes: Buffer,
    private readonly signal: AbortSignal,
    /** The length of an object's id: 20 with SHA-1, 32 with SHA-256. */
    readonly idBytes: number,
  ) {}

  static async open(bytes: Buffer, signal: AbortSignal, idBytes = 20): Promise<Pack> {
    if (bytes.length < 32 || bytes.toString('latin1', 0, 4) !== 'PACK') throw damaged();
    const count = bytes.readUInt32BE(8);
    if (count > maxObjects) throw refusal(`has more than ${maxObjects} files and folders`);
    const pack = new Pack(bytes, signal, idBytes);
    const byOffset = new Map<number, Entry>();
    for (let offset = 12; byOffset.size < count;) {
      const entry = entryAt(bytes, offset, byOffset, idBytes);
      byOffset.set(offset, entry);
      offset = entry.start + (await pack.index(entry));
    }
    // The small ones go in the pack's order, in which a delta is near its base.
    const bulk = ({ size }: Entry): number => Math.max(size, 1 << 16);
    pack.unresolved.sort((a, b) => bulk(b) - bulk(a) || b.start - a.start);
    return pack;
  }

  /** The object with this id. Undefined if it is not there, or is larger than `maxBytes`. */
  async read(id: string, maxBytes: number = limits.bytes): Promise<Buffer | undefined> {
    for (let delta; !this.byId.has(id) && (delta = this.unresolved.pop());) {
      const built = await this.build(delta);
      if (!built) continue;
      const found = this.hashOf(built.type, built.data.length).update(built.data).digest('hex');
      if (!this.byId.has(found)) this.byId.set(found, delta);
      for (const waiter of this.waiting.get(found) ?? []) this.unresolved.push(waiter);
      this.waiting.delete(found);
    }
    const entry = this.byId.get(id);
    return entry && entry.size <= maxBytes ? (await this.build(entry))?.data : undefined;
  }

  private hashOf(type: string, size: number): Hash {
    return createHash(this.idBytes === 32 ? 'sha256' : 'sha1').update(`${type} ${size}\0`);
  }

  /** Notes what an entry holds, and gives the length of its compressed data. */
  private async index(entry: Entry): Promise<number> {
    await this.spend(entry.length);
    const hash = entry.type ? this.hashOf(entry.type, entry.length) : undefined;
    const take = (chunk: Buffer, isFirst: boolean): void => {
      if (hash) hash.update(chunk);
      else if (isFirst) entry.size = new Delta(chunk).size;
    };
    let engine: Inflate;
    if (entry.length <= chunkSize) {
      const whole = this.inflate(entry);
      take(whole.buffer, true);
      ({ engine } = whole);
    } else {
      let seen = 0;
      engine = createInflate({ chunkSize });
      for await (const chunk of engine.end(this.bytes.subarray(entry.start)) as AsyncIterable<Buffer>) {
        take(chunk, seen === 0);
        if ((seen += chunk.length) > entry.length) throw damaged();
      }
      if (seen < entry.length) throw damaged();
    }
    if (hash) this.byId.set(hash.digest('hex'), entry);
    else this.unresolved.push(entry);
    return engine.bytesWritten;
  }

  private inflate({ start, length }: Entry): { buffer: Buffer; engine: Inflate } {
    const options = { info: true, maxOutputLength: length + 1, chunkSize: length + 64 };
    try {
      const result = inflateSync(this.bytes.subarray(start), options) as unknown as ReturnType<
        Pack['inflate']
      >;
      if (result.buffer.length === length) return result;
    } catch {
      // It is cut short, or longer than it says.
    }
    throw damaged();
  }

  /** Undefined if it, or what it is made from, is too large or not known yet. */
  private async build(entry: Entry): Promise<Built | undefined> {
    const deltas: Entry[] = [];
    let link = entry;
    let built: Built | undefined;
    while (!(built = this.recent.get(link))) {
      await this.spend(0);
      if (Math.max(link.size, link.length) > limits.bytes) return undefined;
      if (link.type) {
        await this.spend(link.length);
        built = this.keep(link, { type: link.type, data: this.inflate(link).buffer });
        break;
      }
      deltas.push(link);
      const { base } = link;
      const next = typeof base === 'string' ? this.byId.get(base) : base;
      if (!next) {
        if (!this.waiting.has(base as string)) this.waiting.set(base as string, []);
        return void this.waiting.get(base as string)!.push(entry);
      }
      link = next;
    }
    for (const delta of deltas.reverse()) {
      await this.spend(delta.length + delta.size);
      const data: Buffer = new Delta(this.inflate(delta).buffer).applyTo(built.data);
      built = this.keep(delta, { type: built.type, data });
    }
    return built;
  }

  private keep(entry: Entry, built: Built): Built {
    // A Buffer and its place in the Map take some room, however short it is.
    const bytes = built.data.length + 256;
    if (bytes > maxRecentBytes) return built;
    if ((this.recentBytes += bytes) > maxRecentBytes) {
      this.recent.clear();
      this.recentBytes = bytes;
    }
    this.recent.set(entry, built);
    return built;
  }

  /** Counts work before it is done, and now and then lets the service answer its probes. */
  private async spend(bytes: number): Promise<void> {
    this.work += bytes + overhead;
    if (this.work > maxWorkGiB * 2 ** 30) throw refusal(`unpacks to more than ${maxWorkGiB} GiB`);
    if (this.work - this.yieldedAt < 1 << 22) return;
    this.yieldedAt = this.work;
    await setImmediate(undefined, { signal: this.signal });
  }
}

function entryAt(bytes: Buffer, offset: number, earlier: ReadonlyMap<number, Entry>, idBytes: number): Entry {
  let at = offset;
  const next = (): number => {
    if (at >= bytes.length || at - offset > 20) throw damaged();
    return bytes[at++]!;
  };
  let byte = next();
  const code = (byte >> 4) & 7;
  let length = byte & 15;
  for (let scale = 16; byte & 128; scale *= 128) length += ((byte = next()) & 127) * scale;
  let base: Entry['base'];
  if (code === idDelta) base = bytes.toString('hex', at, (at += idBytes));
  else if (code === offsetDelta) {
    let back = (byte = next()) & 127;
    while (byte & 128) back = (back + 1) * 128 + ((byte = next()) & 127);
    base = earlier.get(offset - back);
  }
  if (!base && !types[code]) throw damaged();
  return { start: at, length, size: length, type: types[code], base };
}

/** Two sizes, then steps that each copy a part of the base or add new bytes. */
class Delta {
  /** Of the object that it gives. */
  readonly size: number;
  private at = 0;

  constructor(private readonly bytes: Buffer) {
    this.number();
    this.size = this.number();
  }

  applyTo(base: Buffer): Buffer {
    const result = Buffer.allocUnsafe(this.size);
    let filled = 0;
    while (this.at < this.bytes.length) {
      const step = this.bytes[this.at++]!;
      const isCopy = step >= 128;
      const from = isCopy ? this.sparse(step & 15) : this.at;
      const length = isCopy ? this.sparse((step >> 4) & 7) || 0x10000 : step;
      const source = isCopy ? base : this.bytes;
      if (length === 0 || from + length > source.length || filled + length > this.size) throw damaged();
      filled += source.copy(result, filled, from, from + length);
      if (!isCopy) this.at += length;
    }
    if (filled < this.size) throw damaged();
    return result;
  }

  private number(): number {
    for (let [value, scale] = [0, 1]; scale < 2 ** 53 && this.at < this.bytes.length; scale *= 128) {
      const byte = this.bytes[this.at++]!;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw damaged();
  }

  /** A number of which only the bytes named in `mask` are written. */
  private sparse(mask: number): number {
    let value = 0;
    for (let place = 0; place < 4; place++) {
      if (mask & (1 << place)) value += (this.bytes[this.at++] ?? 0) * 256 ** place;
    }
    return value;
  }
}
