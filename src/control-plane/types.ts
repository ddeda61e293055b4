import type { AuditEntry } from './audit.js';
import type { Binaries } from './binaries.js';

export interface ControlPlaneOptions {
  /**
   * Runs kube-controller-manager if the binaries include it. Garbage collection needs it.
   * @default true
   */
  readonly controllerManager?: boolean;
  /**
   * Records requests for `auditLog()`.
   * @default false
   */
  readonly audit?: boolean;
  /**
   * More flags for kube-apiserver.
   * @default []
   */
  readonly apiServerFlags?: readonly string[];
  /** @default - what `findBinaries()` gives */
  readonly binaries?: Binaries;
}

export interface ServiceAccountName {
  readonly namespace: string;
  readonly name: string;
}

export interface KubectlOptions {
  /** Standard input. Anything but a string is sent as JSON, and an array as a `List`. */
  readonly input?: string | object;
  /** @default - the administrator's */
  readonly kubeconfig?: string;
}

export interface KubectlResult {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** A running etcd and kube-apiserver. No kubelet, scheduler or workload controller runs. */
export interface ControlPlane {
  /** The path of the administrator's kubeconfig. */
  readonly kubeconfig: string;
  /** `https://127.0.0.1:PORT` */
  readonly url: string;
  /** The API server's own version, such as `1.34.3`. */
  readonly version: string;
  /** The authority, in PEM, that signed the server's certificate. */
  readonly ca: string;
  /** The administrator's bearer token. */
  readonly token: string;
  /** The programs in use. `controllerManager` is set only if it runs. */
  readonly binaries: Binaries;
  /** Runs kubectl and gives its output. Rejects with its error output if it fails. */
  kubectl(args: readonly string[], options?: KubectlOptions): Promise<string>;
  /** Runs kubectl and gives its exit code too, whatever that is. */
  tryKubectl(args: readonly string[], options?: KubectlOptions): Promise<KubectlResult>;
  /**
   * One request as the administrator, far cheaper than starting kubectl. A PATCH is a JSON Patch if the body is
   * an array, else a merge patch. Rejects, with the HTTP status as `code`, unless the answer is 2xx.
   */
  request<T = unknown>(method: string, path: string, body?: unknown): Promise<T>;
  /** Creates a namespace that nothing else uses, and gives its name. */
  namespace(prefix?: string): Promise<string>;
  /** Creates or updates CRDs, and waits until they are served. */
  installCrds(...crds: object[]): Promise<void>;
  /** The path of a kubeconfig with a real token of an existing ServiceAccount. */
  kubeconfigFor(account: ServiceAccountName): Promise<string>;
  /** The path of a kubeconfig with a client certificate for this user. */
  kubeconfigForUser(user: { readonly name: string; readonly group?: string }): Promise<string>;
  /** The environment that makes a process believe it runs in a Pod of this ServiceAccount. */
  inClusterEnv(account: ServiceAccountName): Promise<Record<string, string>>;
  /** Kills the API server, awaits `whileDown`, and starts it again with the same address and data. */
  restartApiServer(whileDown?: () => unknown): Promise<void>;
  /**
   * The same for etcd, whose data `whileDown` may replace.
   * @internal
   */
  restartEtcd(whileDown: () => unknown): Promise<void>;
  /** Makes the garbage collector see new CRDs now; left alone, it looks for them every 30 seconds. */
  restartControllerManager(): Promise<void>;
  /** Every request so far, oldest first, but for the control plane's own. Needs the `audit` option. */
  auditLog(): Promise<AuditEntry[]>;
  /** Ends the processes and removes their files. Safe to call twice. */
  stop(): Promise<void>;
}
