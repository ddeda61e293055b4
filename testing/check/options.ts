import type { Client } from '../../src/client/client.js';
import type { Operator } from '../../src/controller/operator.js';
import type { SettingValues } from '../../src/controller/settings.js';
import type { Source } from '../../src/manifests/read.js';
import type { ExploreOptions, ExploreReport } from '../explore/options.js';

export interface CheckOptions<Inputs = Record<string, unknown>> {
  readonly operator: Operator<Inputs>;
  /** One resource of a kind that the operator has a controller for: an object, a file or a cdk8s chart. */
  readonly resource: Source;
  /** A merge patch to the resource. It is applied once that is ready, and checked as its creation is. */
  readonly update?: object;
  /** What must exist first, such as a Secret that the resource names, or another project's CRDs. @default [] */
  readonly given?: Source;
  /**
   * Simulates other controllers: it may set the status of a child, say. It is called each time the operator is
   * idle, so it must change nothing when there is nothing to do. Built-in workloads are marked ready without it.
   */
  readonly simulate?: (client: Client, namespace: string) => unknown;
  /**
   * Kinds, such as `Backup`, and fields, such as `Deployment.spec.replicas`, that the controller leaves alone on
   * purpose once they are written. They may drift, differ after a crash, and outlive the resource.
   * @default []
   */
  readonly ignore?: readonly string[];
  /** By their names in `uses`: what the controllers get in place of opening a connection. @default - all are opened */
  readonly connections?: Readonly<Record<string, unknown>>;
  /** The flags of its settings and connections, by name. @default - their variables, or their defaults */
  readonly settings?: NoInfer<SettingValues<Inputs>>;
  /** Goes on from the sample: to every field of the spec, to combinations, and to stale caches. @default false */
  readonly explore?: boolean | ExploreOptions;
  /** How long an operator with work left may do nothing. Make it longer than any `requeueAfter`. @default 5000 */
  readonly patienceMs?: number;
}

/** What a check that passed has done. */
export interface CheckReport {
  /** The writes from the resource's creation to its deletion, with no crash, such as `PATCH deployments/web`. */
  readonly writes: readonly string[];
  /** How many times the operator was crashed, each time after another write. */
  readonly crashes: number;
  /** The drift that was introduced, and corrected. */
  readonly drifts: readonly string[];
  /** The sensitive fields whose values were looked for outside Secrets, such as `spec.password`. */
  readonly sensitive: readonly string[];
  /** With `explore`. */
  readonly explored?: ExploreReport;
}
