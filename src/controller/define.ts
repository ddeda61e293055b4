import type { Construct, IConstruct } from 'constructs';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import type { ApiRequest } from '../client/transport.js';
import { isCustomKind } from '../kind/define.js';
import { isSecret } from '../kube/groups.js';
import type { Kind, Live, Rollout, Stored } from '../kube/kind.js';
import { compileSelector, type Selector } from '../kube/selector.js';
import type { Frozen } from '../util/frozen.js';
import type { Access, Handles, Uses } from './access.js';
import type { Cause } from './cause.js';
import type { Connection } from './connection.js';
import { selectionOf, type Only, type Selection } from './only.js';
import type { Outcome } from './outcome.js';
import { isSettings, type InputsIn, type Settings } from './settings.js';

/** A condition as a controller states it. The runtime adds the time and the generation. */
export interface ConditionInput {
  readonly type: string;
  readonly status: 'True' | 'False' | 'Unknown';
  readonly reason: string;
  readonly message?: string;
}

/** The part of kind `K`'s status that its controller writes. */
export type StatusOf<K extends Kind> =
  Stored<K> extends { status?: infer Status }
    ? Frozen<Partial<Omit<Status, 'conditions' | 'observedGeneration'>>> & {
        readonly conditions?: readonly ConditionInput[];
      }
    : Stored<K> extends object
      ? never
      : { readonly [key: string]: Literals };

/**
 * Never reached. The compiler types a function's result before it knows the kind, by all branches of `StatusOf`, and
 * without a literal there it would widen `{ phase: 'Up' }` to a string.
 */
type Literals = '' | 0 | boolean | readonly Literals[] | { readonly [key: string]: Literals };

type LogMethod = ((message: string) => void) & ((fields: object, message: string) => void);

/** Each line carries the controller, the object and the id of the pass. */
export type Log = Readonly<Record<'debug' | 'info' | 'warn' | 'error', LogMethod>>;

/** Where a cron schedule stands. */
export interface Scheduled {
  /** A time has come that no pass has dealt with yet. It stays true until one succeeds without `postpone`. */
  readonly due: boolean;
  /** The latest time that has come since the resource was created. */
  readonly last?: Date;
  /** The latest time that a pass has dealt with. */
  readonly lastRun?: Date;
  readonly next: Date;
  /** Leaves the run due for a later pass, however this one ends. */
  readonly postpone: () => void;
}

/** One run of a controller on one resource. */
export interface Pass<Owned extends Kind = Kind, Status = object> {
  readonly log: Log;
  /** Aborts when the pass runs out of time or the operator must stop. No write gets through after that. */
  readonly signal: AbortSignal;
  /** True under `opkit render` and `plan`, where nothing may really change. */
  readonly preview: boolean;
  /** One of this resource's children as it is in the cluster, also one that is about to be adopted. */
  child<K extends Owned>(kind: K, name: string, namespace?: string): Frozen<Stored<K>> | undefined;
  /**
   * A value that is made once: the one under `key` in the child Secret `secret`, or else a new one, of 48 hex digits
   * unless `make` gives it. Render it under that key.
   */
  generated(
    secret: string,
    key: string,
    options?: { readonly namespace?: string; readonly make?: () => string },
  ): string;
  /** In `render`: the children in each step are written only once those in the step before are ready. */
  order(...steps: (IConstruct | readonly IConstruct[])[]): void;
  /** Asks for a pass at each time of a five-field cron schedule, also one that falls in a restart. */
  schedule(cron: string, timeZone?: string): Scheduled;
  /** Writes these fields and conditions now. They stay however the pass ends. `Ready` stays as it is. */
  writeStatus(status: Status): Promise<void>;
  /** Any other call to the API server that answers in JSON. Give the controller its right in `rules`. */
  request<T = unknown>(request: Omit<ApiRequest, 'signal'>): Promise<T>;
  /** Records an Event on the resource, or on `object`. Repeats are counted, not listed. */
  event(type: 'Normal' | 'Warning', reason: string, message: string, object?: Live): void;
  /** Asks for another pass in this many milliseconds, even if nothing changes. */
  requeueAfter(ms: number): void;
}

/** How a pass ended, and so what the `Ready` condition says. */
export interface Verdict {
  /**
   * `waiting`: for a rollout or for something else. `stuck`: a child's rollout will not finish.
   * `refused`: nothing can be done until someone changes something. `failed`: an error, to be retried.
   */
  readonly state: 'ready' | 'waiting' | 'stuck' | 'refused' | 'failed';
  readonly reason: string;
  readonly message: string;
}

/** What the `status` function is given. */
export interface Report<K extends Kind, Owned extends Kind = Kind>
  extends Verdict, Pick<Pass<Owned>, 'child'> {
  /** What the runtime has found in the way. An author's own reason has none. */
  readonly cause?: Cause;
  /** The status that the pass has returned. Unless the pass ended ready, it is merged over the stored fields. */
  readonly status?: StatusOf<K>;
  /** How far a child's rollout is; undefined when there is no such child. */
  rollout(kind: Owned, name: string, namespace?: string): Rollout | undefined;
}

type Maybe<T> = T | Promise<T>;
type Self<K extends Kind> = Frozen<Stored<K>>;

export interface ControllerProps<K extends Kind, U extends Uses, Owned extends Kind> {
  /**
   * Names it in logs, metrics and `--controllers`, and with `writesStatus: false` in its finalizer and annotations too.
   * @default - the kind, in lower case
   */
  readonly name?: string;
  /**
   * A label selector, or a test of metadata. Other objects are not fetched, and get no pass and no finalizer. One that
   * stops matching is finalized, and loses its children. @default - every object of the kind
   */
  readonly only?: Only;
  /** Keep it once released: the server knows the children's fields by it. @default - the operator's name */
  readonly fieldManager?: string;
  /** The other kinds, the connections and the settings that it works with. Each becomes a handle of the same name. */
  readonly uses?: U;
  /** More rights, for `pass.request`. @default [] */
  readonly rules?: readonly Frozen<PolicyRule>[];
  /** After this a pass can write no more. It is retried once it has returned, or after ten times this. @default 120000 */
  readonly timeoutMs?: number;
  /**
   * Whether this is the controller that writes the kind's status. With false and a `name`, it can run beside that one.
   * @default - true for a kind that `defineKind` made
   */
  readonly writesStatus?: boolean;
  /** `reconcile` changes nothing but through its handles, so a preview may run it as a dry run. @default false */
  readonly preview?: boolean;
  /** Metrics with a value for each resource, by name. They are labelled `controller`, `namespace` and `name`. */
  readonly gauges?: Readonly<
    Record<string, { readonly help: string; value(self: Self<K>): number | undefined }>
  >;
  /** Runs while a resource is being deleted, but adds no finalizer: for removing one that another operator left. */
  onDeleting?(self: Self<K>, uses: Handles<U>, pass: Pass<Owned, StatusOf<K>>): Maybe<void>;
  /** Cleans up before the resource goes, or leaves `only`. It adds a finalizer, which `waiting()` keeps. */
  finalize?(
    self: Self<K>,
    uses: Handles<U>,
    pass: Pass<Owned, StatusOf<K>>,
  ): Maybe<Outcome<StatusOf<K>> | void>;
  /** Runs last in each pass, also when `render` was refused or children wait: for looking after what already runs. */
  monitor?(self: Self<K>, uses: Handles<U>, pass: Pass<Owned, StatusOf<K>>): Maybe<StatusOf<K> | void>;
  /**
   * Computes the final status, after the children are applied and also when the pass was refused. A `Ready`
   * condition in its result is used unless it is True, which only the runtime may set.
   */
  status?(self: Self<K>, report: Report<K, Owned>, uses: Handles<U>): StatusOf<K>;
  /** Every kind that `render` may produce. */
  readonly owns?: readonly Owned[];
  /** The rules in the Roles that it renders. The operator gets them too, as it can grant only what it holds. */
  readonly grants?: readonly Frozen<PolicyRule>[];
  /**
   * Looks at the Pods of its workloads, to say why one is not ready and to replace one that holds up a StatefulSet.
   * True caches the status of every Pod, and a selector of just those. @default false
   */
  readonly pods?: boolean | Selector;
  /** Whether to take over `object`, which has a child's name and is not this resource's. @default - no */
  adopt?(object: Frozen<Stored<Owned>>, self: Self<K>): boolean;
  /** Adds the children to `scope`, and may return status. The runtime applies them and prunes the rest. */
  render?(
    scope: Construct,
    self: Self<K>,
    uses: Handles<U>,
    pass: Pass<Owned, StatusOf<K>>,
  ): Maybe<StatusOf<K> | Outcome<StatusOf<K>> | IConstruct | void>;
  /** Acts through its handles. With `render` it runs once every child is written, ready or not. Its status wins. */
  reconcile?(
    self: Self<K>,
    uses: Handles<U>,
    pass: Pass<Owned, StatusOf<K>>,
  ): Maybe<StatusOf<K> | Outcome<StatusOf<K>> | void>;
}

/** It needs `render` with `owns`, or `reconcile`, or all three. */
type Functions =
  | { readonly render: unknown; readonly owns: unknown }
  | ({ readonly reconcile: unknown } & Partial<
      Record<'render' | 'owns' | 'grants' | 'pods' | 'adopt', never>
    >);

/** A controller's declaration with its types erased: how the runtime sees it. */
export interface Definition {
  readonly only?: Selection;
  readonly fieldManager?: string;
  readonly uses: Readonly<Record<string, Access>>;
  readonly connections: Readonly<Record<string, Connection>>;
  readonly settings: Readonly<Record<string, Settings>>;
  readonly rules: readonly Frozen<PolicyRule>[];
  readonly writesStatus: boolean;
  /** It has a name and `writesStatus: false`, so it can run beside the kind's main controller. */
  readonly secondary: boolean;
  readonly preview?: boolean;
  readonly pods?: boolean | Selector;
  readonly gauges?: Readonly<
    Record<string, { readonly help: string; value(self: Live): number | undefined }>
  >;
  readonly adopt?: (object: Live, self: Live) => boolean;
  /** From the manager: why none of the author's code may see this resource. */
  readonly unchecked?: (self: Live) => string | undefined;
  readonly owns: readonly Kind[];
  readonly grants: readonly Frozen<PolicyRule>[];
  readonly timeoutMs: number;
  readonly render?: (scope: Construct, self: object, uses: object, pass: Pass) => unknown;
  readonly reconcile?: (self: object, uses: object, pass: Pass) => unknown;
  readonly monitor?: (self: object, uses: object, pass: Pass) => unknown;
  readonly onDeleting?: (self: object, uses: object, pass: Pass) => unknown;
  readonly finalize?: (self: object, uses: object, pass: Pass) => unknown;
  readonly status?: (
    self: object,
    report: Omit<Report<Kind>, 'status'> & { status?: object },
    uses: object,
  ) => object;
}

/** A controller, ready for `defineOperator`. */
export interface Controller<K extends Kind = Kind, Inputs = Record<string, unknown>> {
  readonly name: string;
  readonly kind: K;
  /** For type inference only, and never set: what its settings take. */
  readonly inputs?: Inputs;
  /** @internal */
  readonly definition: Definition;
}

/** Declares how resources of `kind` are kept in sync: by `render`, by `reconcile`, or by one and then the other. */
export function defineController<
  K extends Kind,
  U extends Uses = Record<never, never>,
  Owned extends Kind = never,
>(kind: K, props: ControllerProps<K, U, Owned> & Functions): Controller<K, InputsIn<U>> {
  const { name = kind.kind.toLowerCase(), owns = [], uses = {}, grants = [], timeoutMs = 120_000 } = props;
  const fail = (problem: string): never => {
    throw new Error(`Controller ${name}: ${problem}`);
  };
  if (!/^[a-z0-9][-a-z0-9_.]{0,62}$/.test(name)) fail('its name must be lower-case letters, digits and "-"');
  if (!props.render && !props.reconcile) fail('give it render, reconcile or both');
  if (props.status && props.writesStatus === false) fail('it has "status", but "writesStatus" is false');
  if (props.pods && props.pods !== true) compileSelector(props.pods);
  if (!(timeoutMs > 0 && timeoutMs < 2 ** 31)) fail(`timeoutMs is ${timeoutMs}; use 1 to ${2 ** 31 - 1}`);
  const only = props.only === undefined ? undefined : selectionOf(kind, props.only);
  if (only?.selector === '') fail('"only" is empty; give it a label');
  if (isSecret(kind) && !only) fail('it would read the data of every Secret; say which in "only"');
  for (const child of owns) {
    if (kind.namespaced && !child.namespaced) {
      fail(`a namespaced ${kind.kind} cannot own a cluster-scoped ${child.kind}; create it through "uses"`);
    }
  }
  if (props.rules?.some(({ nonResourceURLs }) => nonResourceURLs?.length))
    fail('rules may not hold nonResourceURLs; give those in a ClusterRole of your own');
  for (const { apiGroups = [], resources = [], verbs } of grants) {
    const banned = [...apiGroups, ...resources, ...verbs].find((word) => /\*|^escalate$|^bind$/.test(word));
    if (banned) fail(`grants may not hold "${banned}"; list the groups, resources and verbs that are needed`);
  }
  const entries = Object.entries<Access | Connection | Settings>(uses);
  const definition = {
    ...props,
    only,
    owns,
    uses: Object.fromEntries(entries.filter(([, used]) => 'verbs' in used)),
    connections: Object.fromEntries(entries.filter(([, used]) => 'open' in used)),
    settings: Object.fromEntries(entries.filter(([, used]) => isSettings(used))),
    grants,
    rules: props.rules ?? [],
    writesStatus: props.writesStatus ?? isCustomKind(kind),
    secondary: props.name !== undefined && props.writesStatus === false,
    timeoutMs,
  };
  return { name, kind, definition: definition as unknown as Definition };
}
