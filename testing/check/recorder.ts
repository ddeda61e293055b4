import type { ClusterConfig } from '../../src/client/config.js';
import { isApiError } from '../../src/client/errors.js';
import {
  Transport,
  type ApiRequest,
  type ApiResponse,
  type TransportHooks,
} from '../../src/client/transport.js';
import type { StoredObject } from '../../src/kube/kind.js';

const isEvent = ({ path }: ApiRequest): boolean => /^\/api\/v1\/namespaces\/[^/]+\/events(\/|$)/.test(path);

/** What the operator writes during one life of a resource, over all its restarts. Events are left out. */
export class Recorder {
  /** Every write that was sent, as `PATCH deployments/web`. */
  readonly attempts: string[] = [];
  /** Those that the server accepted. */
  readonly landed: string[] = [];
  /** The path of each object that it created, and what it last sent as the whole of it. */
  readonly created = new Map<string, object>();
  /** The server's words for the first request that RBAC refused. */
  forbidden?: string;
  /** The operator is dead, and can write nothing until it gets a new transport. */
  down = false;
  private turn: Promise<unknown> = Promise.resolve();

  /** @param crashAfter the number of the write whose answer the operator does not live to see */
  constructor(readonly crashAfter = Infinity) {}

  readonly transport = (config: ClusterConfig, hooks: TransportHooks): Transport => {
    this.down = false;
    const carry = this.carry.bind(this);
    return new (class extends Transport {
      override send(...args: Parameters<Transport['send']>): Promise<ApiResponse> {
        return carry(args[0], () => super.send(...args));
      }
    })(config, hooks);
  };

  private async carry(request: ApiRequest, send: () => Promise<ApiResponse>): Promise<ApiResponse> {
    try {
      if ((request.method ?? 'GET') === 'GET' || (isEvent(request) && !this.down)) return await send();
      // One at a time, or there would be no moment at which exactly one more has landed.
      const answer = this.turn.then(() => this.write(request, send));
      this.turn = answer.catch(() => undefined);
      return await answer;
    } catch (error) {
      // Quotas and Pod Security answer with the same code.
      if (isApiError(error, 'Forbidden') && /cannot \w+ resource|attempting to grant/.test(error.message))
        this.forbidden ??= error.message;
      throw error;
    }
  }

  private async write(request: ApiRequest, send: () => Promise<ApiResponse>): Promise<ApiResponse> {
    if (this.down) throw new Error('The check has crashed the operator');
    const { method, path, body, contentType } = request;
    const short = path.replace(/^\/(api|apis\/[^/]+)\/[^/]+\/(namespaces\/[^/]+\/)?/, '');
    const title = `${method} ${decodeURIComponent(short)}`;
    this.attempts.push(title);
    const response = await send();
    if (method === 'POST') {
      const { name } = (JSON.parse(response.text) as StoredObject).metadata;
      this.created.set(`${path}/${encodeURIComponent(name)}`, body as object);
    } else if (contentType?.includes('apply-patch') && (response.code === 201 || this.created.has(path))) {
      this.created.set(path, JSON.parse(body as string) as object);
    }
    if (this.landed.push(title) !== this.crashAfter) return response;
    this.down = true;
    throw new Error('The check has crashed the operator');
  }
}
