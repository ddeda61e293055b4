// The last passes, from the replica that ran them.
import { get, STATUS_CODES, type IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { connect } from 'node:tls';
import { z } from 'zod';
import type { Client } from '../../src/client/client.js';
import { objectPath } from '../../src/client/paths.js';
import { whyAccountOf } from '../../src/controller/summary.js';
import { ServiceAccount } from '../../src/kube/built-in.js';
import { resourceName } from '../../src/kube/kind.js';
import { passesPath, type PassRecord } from '../../src/runtime/record/types.js';
import { readAtMost } from '../../src/util/stream.js';
import { flagValues, isOn } from './flags.js';
import type { OperatorFacts } from './operator.js';
import { portForward } from './port-forward.js';
import type { Reader } from './reader.js';
import type { Branch } from './tree.js';

const timeoutMs = 10_000;
const maxBytes = 2 ** 20;
// The shortest life that the server grants.
const tokenSeconds = 600;

const object = z.looseObject({ kind: z.string(), namespace: z.string().optional(), name: z.string() });
const texts = z.array(z.string()).optional();
/** As much as printing relies on. The Pod may run another release, or be no operator at all. */
const answer = z.object({
  passes: z.array(
    z.looseObject({
      object,
      started: z.string(),
      durationMs: z.number(),
      triggers: z.array(
        z.looseObject({ type: z.string(), object: object.optional(), fields: texts, managers: texts }),
      ),
      writes: z.array(z.looseObject({ verb: z.string(), object, why: z.string(), fields: texts })),
      result: z.looseObject({ state: z.string(), reason: z.string(), message: z.string() }),
      selfTriggering: z.array(z.looseObject({ object, fields: z.array(z.string()) })).optional(),
    }),
  ),
});

/**
 * The user's own credentials never reach the Pod, which was found by labels that anyone can set. It gets a short-lived
 * token of an account in its own namespace, which whoever could put a Pod there could have mounted anyway.
 */
export class PassReader {
  private token?: { readonly path: string; readonly value: string; readonly renewAt: number };

  constructor(private readonly client: Client) {}

  async read(
    reader: Reader,
    { name, pod }: OperatorFacts,
    { kind, live }: Branch,
  ): Promise<PassRecord[] | undefined> {
    if (!pod) return undefined;
    const { namespace } = pod.metadata;
    const containers = pod.spec?.containers;
    const port = Number(/:(\d+)$/.exec(flagValues(containers, 'metrics-bind-address').at(-1) ?? '')?.[1]);
    if (!port) return void reader.unread.add('Cannot read the last passes: the operator serves no metrics');
    const secure = isOn(flagValues(containers, 'metrics-secure'), true);
    const account = whyAccountOf(name);
    const what = `read the last passes (the Role ${account}-role in ${namespace} allows it)`;
    return reader.attempt(what, async () => {
      const token = secure ? await this.tokenOf(namespace, account) : undefined;
      const { namespace: home = '', name: own } = live.metadata;
      const query = new URLSearchParams({
        resource: resourceName(kind),
        ...(home && { namespace: home }),
        name: own,
      });
      const signal = AbortSignal.timeout(timeoutMs);
      const stream = await portForward(this.client, pod, port, signal);
      return askForPasses(stream, `${passesPath}?${query.toString()}`, token, signal).finally(() =>
        stream.destroy(),
      );
    });
  }

  private async tokenOf(namespace: string | undefined, account: string): Promise<string> {
    const path = `${objectPath(ServiceAccount, namespace, account)}/token`;
    if (this.token?.path !== path || this.token.renewAt < Date.now()) {
      const body = { spec: { expirationSeconds: tokenSeconds } };
      const { status } = await this.client.request<{ status: { token: string } }>({
        method: 'POST',
        path,
        body,
      });
      this.token = { path, value: status.token, renewAt: Date.now() + (tokenSeconds / 2) * 1000 };
    }
    return this.token.value;
  }
}

/** One request over `stream`: with a token by HTTPS, and else by plain HTTP. */
export async function askForPasses(
  stream: Duplex,
  path: string,
  token: string | undefined,
  signal: AbortSignal,
): Promise<PassRecord[]> {
  // Each Pod makes its own certificate, so there is no authority to check it against.
  const socket = token ? connect({ socket: stream, rejectUnauthorized: false }) : stream;
  // It may fail as it closes, when the request no longer listens.
  socket.on('error', () => undefined);
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get({ createConnection: () => socket, path, headers, signal }, resolve).on('error', reject);
  });
  if (response.statusCode === 404) throw new Error('this release of the operator records none');
  if (response.statusCode !== 200)
    throw new Error(`the operator answers ${response.statusCode} ${STATUS_CODES[response.statusCode ?? 0]}`);
  const body = await readAtMost(response, maxBytes, `the answer is over ${maxBytes} bytes`);
  const parsed = answer.safeParse(JSON.parse(body.toString()));
  if (!parsed.success) throw new Error('the answer is no list of passes');
  return parsed.data.passes as unknown as PassRecord[];
}
