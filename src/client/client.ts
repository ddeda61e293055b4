import { setMaxListeners } from 'node:events';
import type { Kind, StoredObject } from '../kube/kind.js';
import { Collection, filterQuery, type Filter } from './collection.js';
import { loadConfig, type ConfigOptions } from './config.js';
import { discoverKinds } from './discovery.js';
import { ApiError } from './errors.js';
import { SharedInformer, type Informer } from './informer.js';
import { Resource, type CallOptions } from './resource.js';
import { Transport, type ApiRequest, type TransportHooks } from './transport.js';

export interface ConnectOptions extends ConfigOptions, Pick<TransportHooks, 'onWarning'> {
  /** The name that the server records as the owner of the fields written. @default 'opkit' */
  readonly fieldManager?: string;
}

export interface InformerOptions extends Filter {
  /** @default - all namespaces */
  readonly namespace?: string;
}

/** A connection to one cluster. */
export class Client {
  /** The API server's address. */
  readonly server: string;
  /** The kubeconfig's context, or `in-cluster`. */
  readonly context: string;
  /** The context's or the Pod's namespace. */
  readonly namespace: string;
  private readonly informers = new Map<string, unknown>();
  private readonly closing = new AbortController();

  /** @internal */
  constructor(
    /** @internal */
    readonly transport: Transport,
    private readonly fieldManager: string,
  ) {
    const { server, name, namespace } = transport.config;
    this.server = server.origin + server.pathname.replace(/\/$/, '');
    this.context = name;
    this.namespace = namespace;
    setMaxListeners(0, this.closing.signal);
  }

  /** The typed calls for `kind`, in `namespace` or else the client's own. */
  resource<K extends Kind>(kind: K, namespace: string = this.namespace): Resource<K> {
    return new Resource(this.transport, kind, namespace, this.fieldManager);
  }

  /** The informer for these objects. It starts on first use, is shared, and runs until `close`. */
  informer<K extends Kind>(kind: K, options: InformerOptions = {}): Informer<K> {
    const key = JSON.stringify([kind.apiVersion, kind.plural, options.namespace, filterQuery(options)]);
    if (!this.informers.has(key)) {
      const collection = new Collection<StoredObject>(this.transport, kind, options);
      this.informers.set(key, new SharedInformer(kind, collection, this.closing.signal));
    }
    return this.informers.get(key) as Informer<K>;
  }

  /** Asks the server for the descriptor of a kind that is known only by name. Rejects with NotFound. */
  async discover(
    apiVersion: string,
    kind: string,
    { signal }: CallOptions = {},
  ): Promise<Kind<Record<string, unknown>>> {
    const found = (await discoverKinds(this.transport, apiVersion, signal)).find(
      (each) => each.kind === kind,
    );
    if (found) return found as Kind<Record<string, unknown>>;
    throw new ApiError({ code: 404, message: `The cluster serves no kind ${kind} in ${apiVersion}` });
  }

  /** Any other call that answers in JSON, such as to a subresource. */
  request<T = unknown>(request: ApiRequest): Promise<T> {
    return this.transport.json(request);
  }

  /** Stops the informers and drops the connections. */
  async close(): Promise<void> {
    this.closing.abort(new Error('The client is closed'));
    await this.transport.close();
  }
}

/** A client for the configured cluster. Throws a ConfigError when there is none; sends nothing yet. */
export function connect(options: ConnectOptions = {}): Client {
  const { fieldManager = 'opkit', onWarning } = options;
  return new Client(new Transport(loadConfig(options), { onWarning }), fieldManager);
}
