import type { StatusOf, Verdict } from '../../src/controller/define.js';
import type { SettingValues } from '../../src/controller/settings.js';
import type { Input, Kind, KubeObject } from '../../src/kube/kind.js';
import type { Frozen } from '../../src/util/frozen.js';

export interface PassOptions<K extends Kind = Kind, Inputs = Record<string, unknown>> {
  /** It gets its kind's defaults, and the namespace `default` if it has none. */
  readonly resource: Frozen<Input<K>>;
  /** Other objects in the cluster, by default in the resource's namespace. @default [] */
  readonly given?: readonly object[];
  /** Children that the resource has already. A name and a status will do. @default [] */
  readonly children?: readonly object[];
  /** Starts from the cluster as this pass left it. `given` and `children` are then merge patches. @default - an empty one */
  readonly after?: PassResult<K>;
  /** By their names in `uses`: what to use in place of connections. None is ever opened. @default {} */
  readonly connections?: Readonly<Record<string, unknown>>;
  /** By flag. No variable is read. @default - their defaults */
  readonly settings?: NoInfer<SettingValues<Inputs>>;
  /** Marks workloads ready and runs more passes, until one writes nothing. `writes` and `events` are of them all. @default false */
  readonly settle?: boolean;
  /** Shows the values of Secrets in place of `***`. @default false */
  readonly showSecrets?: boolean;
}

/** What a pass has done, with nothing in it that changes between runs. */
export interface PassResult<K extends Kind = Kind> extends Verdict {
  readonly status?: StatusOf<K> & { readonly observedGeneration?: number };
  /** As they are after the pass, by kind and name. */
  readonly children: readonly (KubeObject & Record<string, unknown>)[];
  /** The other objects that it has created or edited, as it left them. */
  readonly others: readonly (KubeObject & Record<string, unknown>)[];
  /** Each write that changed something, such as `create Service default/web`. */
  readonly writes: readonly string[];
  /** Such as `Warning StepFailed: …`. */
  readonly events: readonly string[];
  /** What `pass.requeueAfter` asked for. */
  readonly requeueAfterMs?: number;
}
