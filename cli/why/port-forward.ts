import { Duplex } from 'node:stream';
import { WebSocket } from 'undici';
import type { Client } from '../../src/client/client.js';
import { Handshake } from '../../src/client/exec.js';
import { objectPath } from '../../src/client/paths.js';
import { Pod } from '../../src/kube/built-in.js';
import type { Live } from '../../src/kube/kind.js';

// Each message starts with the number of its channel.
const channels = { data: 0, error: 1 };

/** A connection to a port of a Pod, through the API server, which keeps the user's credentials to itself. */
export function portForward(
  client: Client,
  { metadata }: Live,
  port: number,
  signal: AbortSignal,
): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    const path = `${objectPath(Pod, metadata.namespace, metadata.name)}/portforward`;
    const fail = (error: unknown): void => void stream.destroy(error as Error);
    // The kubelet answers a wish for JSON with 406.
    const request = { path, query: { ports: port }, accept: '*/*', signal };
    const handshake = new Handshake(client.transport, request, fail);
    // The handshake goes where the transport sends it, so this address is never used.
    const socket = new WebSocket('ws://localhost', {
      protocols: ['v4.channel.k8s.io'],
      dispatcher: handshake,
    });
    const stream = new Duplex({
      signal,
      read: () => undefined,
      write(chunk: Buffer, _encoding, done) {
        socket.send(Buffer.concat([Buffer.of(channels.data), chunk]));
        done();
      },
      destroy(error, done) {
        handshake.socket?.destroy();
        done(error);
      },
    }).on('error', reject);

    const opened = new Set<number | undefined>();
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => resolve(stream);
    socket.onclose = () => stream.push(null);
    socket.onmessage = ({ data }) => {
      const message = Buffer.from(data as ArrayBuffer);
      // A channel's first message only repeats the port.
      if (opened.size < opened.add(message[0]).size) return;
      if (message[0] === channels.data) stream.push(message.subarray(1));
      else fail(new Error(message.subarray(1).toString()));
    };
  });
}
