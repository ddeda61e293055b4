import type { Construct } from 'constructs';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import { isSecret } from '../kube/groups.js';
import type { Kind, Rollout, Stored } from '../kube/kind.js';
import type { Frozen } from '../util/frozen.js';
import type { Handles, Uses } from './access.js';
import type { Outcome } from './outcome.js';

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
    : never;

type LogMethod = ((message: string) => void) & ((fields: object, message: string) => void);

/** Each line carries the controller, the object and the id of the pass. */
export type Log = Readonly<Record<'debug' | 'info' | 'warn' | 'error', LogMethod>>;

/** One run of a controller on one resource. */
export interface Pass<Owned extends Kind = Kind> {
  readonly log: Log;
  /** Aborts when the pass runs out of time or the operator must stop. No write gets through after that. */
  readonly signal: AbortSignal;
  /** One of this resource's children as it is in the cluster. */
  child<K extends Owned>(kind: K, name: string, namespace?: string): Frozen<Stored<K>> | undefined;
  /** Records an Event on the resource. Repeats are counted, not listed. */
  event(type: 'Normal' | 'Warning', reason: string, message: string): void;
  /** Asks for another pass in this many milliseconds, even if nothing changes. */
  requeueAfter(ms: number): void;
}

/** What a pass came to, and so what the `Ready` condition says. */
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
  /** The status that the pass returned, if it did. */
  readonly status?: StatusOf<K>;
  /** How far a child's rollout is; undefined when there is no such child. */
  rollout(kind: Owned, name: string, namespace?: string): Rollout | undefined;
}

type Maybe<T> = T | Promise<T>;
type Self<K extends Kind> = Frozen<Stored<K>>;

interface CommonProps<K extends Kind, U extends Uses, Owned extends Kind> {
  /** Names it in logs, metrics and `--controllers`. @default - the kind, in lower case */
  readonly name?: string;
  /** Keep it once released: the server knows the children's fields by it. @default - the operator's name */
  readonly fieldManager?: string;
  /** The other objects that it works with. Each becomes a handle of the same name. */
  readonly uses?: U;
  /** A pass that takes longer is abandoned and retried. @default 120000 */
  readonly timeoutMs?: number;
  /** Cleans up before the resource goes. Declaring it adds a finalizer; return `waiting()` to hold on. */
  finalize?(self: Self<K>, uses: Handles<U>, pass: Pass<Owned>): Maybe<Outcome<StatusOf<K>> | void>;
  /**
   * Has the last word on status, after the children are applied and also when the pass was refused. A `Ready`
   * condition in its result counts unless it says True: only the runtime can vouch for that.
   */
  status?(self: Self<K>, report: Report<K, Owned>, uses: Handles<U>): StatusOf<K>;
}

export interface DeclarativeProps<K extends Kind, U extends Uses, Owned extends Kind> extends CommonProps<
  K,
  U,
  Owned
> {
  /** Every kind that `render` may produce. */
  readonly owns: readonly Owned[];
  /** The rules in the Roles that it renders. The operator gets them too, as it can grant only what it holds. */
  readonly grants?: readonly Frozen<PolicyRule>[];
  /** Adds the children to `scope`, and may return status. The runtime applies them and prunes the rest. */
  render(
    scope: Construct,
    self: Self<K>,
    uses: Handles<U>,
    pass: Pass<Owned>,
  ): Maybe<StatusOf<K> | Outcome<StatusOf<K>> | void>;
  readonly reconcile?: never;
}

export interface ImperativeProps<K extends Kind, U extends Uses> extends CommonProps<K, U, never> {
  /** Does the work through its handles. Returning nothing means `ready()`. */
  reconcile(self: Self<K>, uses: Handles<U>, pass: Pass<never>): Maybe<Outcome<StatusOf<K>> | void>;
  readonly owns?: never;
  readonly grants?: never;
  readonly render?: never;
}

/** A controller's declaration with its types erased: how the runtime sees it. */
export interface Definition {
  readonly fieldManager?: string;
  readonly uses: Uses;
  readonly owns: readonly Kind[];
  readonly grants: readonly Frozen<PolicyRule>[];
  readonly timeoutMs: number;
  readonly render?: (scope: Construct, self: object, uses: object, pass: Pass) => unknown;
  readonly reconcile?: (self: object, uses: object, pass: Pass) => unknown;
  readonly finalize?: (self: object, uses: object, pass: Pass) => unknown;
  readonly status?: (
    self: object,
    report: Omit<Report<Kind>, 'status'> & { status?: object },
    uses: object,
  ) => object;
}

/** A controller, ready for `defineOperator`. */
export interface Controller<K extends Kind = Kind> {
  readonly name: string;
  readonly kind: K;
  /** @internal */
  readonly definition: Definition;
}

/** Declares how resources of `kind` are kept in sync: by `render`, or by `reconcile`. */
export function defineController<
  K extends Kind,
  U extends Uses = Record<never, never>,
  Owned extends Kind = never,
>(kind: K, props: DeclarativeProps<K, U, Owned> | ImperativeProps<K, U>): Controller<K> {
  const { name = kind.kind.toLowerCase(), owns = [], uses = {}, grants = [], timeoutMs = 120_000 } = props;
  const fail = (problem: string): never => {
    throw new Error(`Controller ${name}: ${problem}`);
  };
  if (!/^[a-z0-9][-a-z0-9_.]{0,62}$/.test(name)) fail('its name must be lower-case letters, digits and "-"');
  if (!props.render === !props.reconcile) fail('give it either render or reconcile');
  if (!(timeoutMs > 0 && timeoutMs < 2 ** 31)) fail(`timeoutMs is ${timeoutMs}; use 1 to ${2 ** 31 - 1}`);
  if (isSecret(kind)) fail('it would cache the data of every Secret; read Secrets through "uses" instead');
  for (const child of owns) {
    if (kind.namespaced && !child.namespaced) {
      fail(`a namespaced ${kind.kind} cannot own a cluster-scoped ${child.kind}; create it through "uses"`);
    }
  }
  for (const { apiGroups = [], resources = [], verbs } of grants) {
    const banned = [...apiGroups, ...resources, ...verbs].find((word) => /\*|^escalate$|^bind$/.test(word));
    if (banned) fail(`grants may not hold "${banned}"; list the groups, resources and verbs that are needed`);
  }
  return { name, kind, definition: { ...props, owns, uses, grants, timeoutMs } as unknown as Definition };
}
