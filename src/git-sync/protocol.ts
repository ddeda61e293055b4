// Git's first protocol, as far as one shallow fetch needs it.

export interface Advertisement {
  readonly capabilities: readonly string[];
  /** An annotated tag is also there as `NAME^{}`, with its commit. */
  readonly refs: ReadonlyMap<string, string>;
}

const wanted = ['multi_ack_detailed', 'side-band-64k', 'ofs-delta', 'no-progress', 'object-format=sha256'];
const garbled = "the answer is not in Git's protocol; check the address";

/** Each packet starts with its length. A server without side bands ends with a bare pack, which this gives back. */
function* packetsOf(answer: Buffer): Generator<Buffer, Buffer | undefined> {
  for (let at = 0; at < answer.length;) {
    const head = answer.toString('latin1', at, at + 4);
    if (head === 'PACK') return answer.subarray(at);
    const end = at + Math.max(parseInt(head, 16), 4);
    if (!/^[\da-f]{4}$/i.test(head) || end > answer.length) throw new Error(garbled);
    const packet = answer.subarray(at + 4, end);
    if (packet[0] === 3 || packet.toString('latin1', 0, 4) === 'ERR ') {
      throw new Error(`the server says: ${packet.toString('utf8', packet[0] === 3 ? 1 : 4).trim()}`);
    }
    if (packet.length > 0) yield packet;
    at = end;
  }
  return undefined;
}

/** It keeps only the refs with these `names`, as a busy repository has hundreds of thousands. */
export function readAdvertisement(answer: Buffer, names: readonly string[]): Advertisement {
  if (!answer.toString('latin1', 4, 32).startsWith('# service=git-upload-pack')) throw new Error(garbled);
  const refs = new Map<string, string>();
  let capabilities: string[] = [];
  for (const packet of packetsOf(answer)) {
    const line = packet.toString();
    if (/^(# service=|version 1|shallow )/.test(line)) continue;
    const [, id, name = '', offered] = /^([\da-f]{40}|[\da-f]{64}) ([^\0\n]+)(?:\0(.*))?/.exec(line) ?? [];
    // Skipping a line that is not understood would end as "no such branch".
    if (!id)
      throw new Error('it lists its refs in an unknown format; Git protocol 0 with SHA-1 or SHA-256 is read');
    if (offered) capabilities = offered.split(' ');
    if (names.includes(name.replace(/\^\{\}$/, ''))) refs.set(name, id);
  }
  return { capabilities, refs };
}

/** The request for one commit or tag, without its history. */
export function packRequest(id: string, { capabilities }: Advertisement): string {
  if (!capabilities.includes('shallow'))
    throw new Error('the server cannot send a commit without its history');
  const line = (text: string): string => `${(text.length + 5).toString(16).padStart(4, '0')}${text}\n`;
  const agreed = wanted.filter((each) => capabilities.includes(each));
  return `${line(['want', id, ...agreed].join(' '))}${line('deepen 1')}0000${line('done')}`;
}

/** The pack in an answer. Its pieces are moved together in place. */
export function packIn(answer: Buffer): Buffer {
  const packets = packetsOf(answer);
  let size = 0;
  for (;;) {
    const { done, value } = packets.next();
    if (done) return value ?? answer.subarray(0, size);
    if (value[0] === 1) size += value.copy(answer, size, 1);
  }
}
