import type { Duplex } from 'node:stream';
import type { Status } from 'kubernetes-types/meta/v1.js';
import { Dispatcher, WebSocket } from 'undici';
import { unlessAborted } from '../util/wait.js';
import { maxOutputBytes } from './body.js';
import { ApiError, ConnectionError, ExecError, isApiError } from './errors.js';
import type { ApiRequest, Transport } from './transport.js';

export interface ExecOptions {
  /** @default - the Pod's only container */
  readonly container?: string;
  /** Pass secrets here, as the command is part of the URL and so of the audit log. Needs Kubernetes 1.30. */
  readonly stdin?: string | Uint8Array;
  /** Kubernetes cannot end the command, so it may run on after this. @default 60000 */
  readonly timeoutMs?: number;
  /** The most that it may print, on both streams together. @default 8 MiB */
  readonly maxBytes?: number;
  readonly signal?: AbortSignal;
}

export interface ExecOutput {
  readonly stdout: string;
  readonly stderr: string;
}

// Each message starts with the number of its channel.
const channels = { stdin: 0, stdout: 1, stderr: 2, status: 3, close: 255 };
// Only v5 can say that the input has ended.
const [v5, v4] = ['v5.channel.k8s.io', 'v4.channel.k8s.io'];
// What kubectl sends at a time.
const frameBytes = 32 * 1024;

/** Runs `command` in the Pod at `podPath`. No error quotes its arguments, input or output, which may be secret. */
export async function exec(
  transport: Transport,
  podPath: string,
  command: readonly string[],
  { container, stdin, timeoutMs = 60_000, maxBytes = maxOutputBytes, signal }: ExecOptions,
): Promise<ExecOutput> {
  if (typeof command === 'string' || command.length === 0)
    throw new Error("The command is a list of the program and its arguments, such as ['ls', '/data']");
  // Node's timers take any other number for one millisecond.
  if (!(timeoutMs >= 1 && timeoutMs < 2 ** 31))
    throw new Error(`timeoutMs is ${timeoutMs}; use 1 to ${2 ** 31 - 1}`);
  signal?.throwIfAborted();
  const what = `The command "${command[0]}" in Pod ${decodeURIComponent(podPath.split('/').at(-1) ?? '')}`;
  const ended = new AbortController();
  const query = { command, container, stdout: true, stderr: true, stdin: stdin !== undefined };
  // It goes out as a GET, but whatever guards or retries requests must take it for the write that it is.
  const request: ApiRequest = {
    method: 'POST',
    path: `${podPath}/exec`,
    query,
    accept: '*/*',
    signal: ended.signal,
  };
  const handshake = new Handshake(transport, request, (error) => ended.abort(explain(error, query.stdin)));
  const onAbort = (): void => ended.abort(signal?.reason);
  const timer = setTimeout(
    () => ended.abort(new Error(`${what} took longer than ${timeoutMs / 1000} s, and may still be running`)),
    timeoutMs,
  );
  signal?.addEventListener('abort', onAbort);

  const received: Record<number, Buffer[]> = { 1: [], 2: [], 3: [] };
  let bytes = 0;
  // The handshake goes where the transport sends it, so this address is never used.
  const socket = new WebSocket('ws://localhost', {
    protocols: query.stdin ? [v5] : [v5, v4],
    dispatcher: handshake,
  });
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => stdin !== undefined && sendInput(socket, Buffer.from(stdin));
  socket.onmessage = ({ data }) => {
    const message = Buffer.from(data as ArrayBuffer);
    if (message[0] !== channels.status) bytes += message.length - 1;
    if (bytes > maxBytes) ended.abort(new Error(`${what} printed more than ${maxBytes} bytes`));
    else received[message[0] ?? 0]?.push(message.subarray(1));
  };
  try {
    await unlessAborted(new Promise((resolve) => (socket.onclose = resolve)), ended.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', onAbort);
    handshake.socket?.destroy();
  }

  const text = (channel: number): string => Buffer.concat(received[channel] ?? []).toString();
  const output = { stdout: text(channels.stdout), stderr: text(channels.stderr) };
  if (!text(channels.status)) throw new ConnectionError(`${what}: the connection closed before it ended`);
  const status = JSON.parse(text(channels.status)) as Status;
  if (status.status === 'Success') return output;
  const exit = status.details?.causes?.find(({ reason }) => reason === 'ExitCode');
  if (!exit) throw new ApiError(status);
  throw new ExecError(`${what} ended with ${exit.message}`, Number(exit.message), output);
}

function sendInput(socket: WebSocket, input: Buffer): void {
  for (let at = 0; at < input.length; at += frameBytes)
    socket.send(Buffer.concat([Buffer.of(channels.stdin), input.subarray(at, at + frameBytes)]));
  socket.send(Buffer.of(channels.close, channels.stdin));
}

/** A server that knows none of the protocols on offer gives a bare 403, where one that forbids gives a Status. */
function explain(error: unknown, hasInput: boolean): unknown {
  if (!hasInput || !isApiError(error, 'Forbidden') || error.status.kind) return error;
  return new Error(`The cluster refused ${v5}, which stdin needs; Kubernetes has it from 1.30`, {
    cause: error,
  });
}

/** Sends a WebSocket's opening request as any other: a WebSocket of its own would hide why it was refused. */
export class Handshake extends Dispatcher {
  socket?: Duplex;
  /** Read by undici. The server sends 32 KiB at a time. */
  readonly webSocketOptions = { maxPayloadSize: 2 ** 20 };

  constructor(
    private readonly transport: Transport,
    private readonly opening: ApiRequest,
    private readonly onError: (error: unknown) => void,
  ) {
    super();
  }

  override dispatch({ headers }: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    const own = Object.entries(headers as Record<string, string>).filter(([name]) =>
      /^sec-websocket-(key|version|protocol)$/i.test(name),
    );
    const onUpgrade: Dispatcher.DispatchHandler['onRequestUpgrade'] = (controller, code, answer, socket) => {
      // Until the WebSocket listens, an error would end the process.
      this.socket = socket.on('error', () => undefined);
      handler.onRequestUpgrade?.(controller, code, answer, socket);
    };
    this.transport
      .send(this.opening, { upgrade: { headers: Object.fromEntries(own), onUpgrade } })
      .then(({ code }) => {
        if (!this.socket) throw new ConnectionError(`exec gave ${code}; does a proxy block WebSockets?`);
      })
      .catch(this.onError);
    return true;
  }
}
