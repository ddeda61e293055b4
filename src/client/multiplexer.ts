import { once } from 'node:events';
import * as http2 from 'node:http2';
import { isIP } from 'node:net';
import { connect, type ConnectionOptions } from 'node:tls';
import type { Dispatcher } from 'undici';

interface Connection {
  /** Undefined when the server does not speak HTTP/2. */
  readonly session: Promise<http2.ClientHttp2Session | undefined>;
  readonly destroy: () => void;
  streams: number;
}

// The least that an API server allows on one connection.
const maxStreams = 100;
// With the default of 64 KiB for all streams together, one busy watch would hold up the rest.
const windowBytes = 4 * 2 ** 20;
const connectMs = 10_000;

/**
 * Carries watches over a few HTTP/2 connections, where HTTP/1.1 takes a TLS connection for each. undici's pool
 * cannot: it opens a connection for every request that waits before it learns the protocol.
 */
export class Multiplexer {
  private readonly connections = new Set<Connection>();
  private supported = true;

  constructor(
    private readonly server: URL,
    private readonly tls: ConnectionOptions,
    private readonly fallback: Dispatcher,
  ) {}

  /**
   * Sends a GET. The result is to be called if the request falls silent: that drops its connection, as the next
   * watch would otherwise use the same dead one.
   */
  dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): () => void {
    if (!this.supported) {
      this.fallback.dispatch(options, handler);
      return () => undefined;
    }
    const connection = [...this.connections].find(({ streams }) => streams < maxStreams) ?? this.connect();
    let stream: http2.ClientHttp2Stream | undefined;
    let aborted = false;
    const abort = (): void => {
      aborted = true;
      stream?.close(http2.constants.NGHTTP2_CANCEL);
    };
    const controller = { abort } as unknown as Dispatcher.DispatchController;

    const carry = async (): Promise<void> => {
      const session = await connection.session;
      if (!session) return void this.fallback.dispatch(options, handler);
      handler.onRequestStart?.(controller, undefined);
      if (aborted) return;
      stream = session.request({ ...(options.headers as http2.OutgoingHttpHeaders), ':path': options.path });
      stream.on('response', (headers) =>
        handler.onResponseStart?.(controller, headers[':status'] ?? 0, headers),
      );
      stream.on('data', (chunk: Buffer) => handler.onResponseData?.(controller, chunk));
      await once(stream, 'close');
      if (stream.rstCode !== http2.constants.NGHTTP2_NO_ERROR) throw new Error('the connection was closed');
      handler.onResponseEnd?.(controller, {});
    };
    connection.streams++;
    void carry()
      .catch((error: Error) => handler.onResponseError?.(controller, error))
      .finally(() => --connection.streams === 0 && connection.destroy());
    return connection.destroy;
  }

  destroy(): void {
    for (const connection of this.connections) connection.destroy();
  }

  private connect(): Connection {
    const host = this.server.hostname.replace(/^\[|\]$/g, '');
    const socket = connect({
      ...this.tls,
      host,
      port: Number(this.server.port || 443),
      servername: this.tls.servername ?? (isIP(host) ? undefined : host),
      ALPNProtocols: ['h2', 'http/1.1'],
    }).setNoDelay();
    const retire = (): void => void this.connections.delete(connection);
    const destroy = (): void => {
      retire();
      socket.destroy(new Error('the connection was dropped'));
    };
    const timer = setTimeout(destroy, connectMs);
    // Each stream is told of a failure, and reports it.
    socket.on('error', retire).on('close', retire);
    const session = once(socket, 'secureConnect')
      .finally(() => clearTimeout(timer))
      .then(() => {
        this.supported = socket.alpnProtocol === 'h2';
        if (!this.supported) return undefined;
        return http2
          .connect(this.server.origin, { createConnection: () => socket })
          .on('connect', (opened: http2.ClientHttp2Session) => opened.setLocalWindowSize(windowBytes))
          .on('error', retire)
          .on('goaway', retire);
      });
    const connection: Connection = { session, destroy, streams: 0 };
    this.connections.add(connection);
    return connection;
  }
}
