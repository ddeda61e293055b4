import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import type { Input, Kind, KubeObject, Stored } from '../kube/kind.js';
import type { Frozen } from '../util/frozen.js';
import type { Access, Handle } from './access.js';
import type { Log } from './define.js';
import { isSettings, type InputsIn, type Settings } from './settings.js';

/** An object on its way in. A new one has no uid yet, and with `generateName` no name. */
type Incoming<K extends Kind> = Omit<Stored<K>, 'metadata'> & { metadata: Input<K>['metadata'] };

type Operation = 'CREATE' | 'UPDATE' | 'DELETE';

/** One request to the API server, as an admission function sees it. */
export interface Admission<K extends Kind = Kind> {
  readonly operation: Operation;
  /** What is stored now. Undefined on create. */
  readonly old: Frozen<Stored<K>> | undefined;
  /** Nothing will be stored, so the function must change nothing elsewhere either. */
  readonly dryRun: boolean;
  /** Who sent the request. */
  readonly user: { readonly name: string; readonly groups: readonly string[] };
  readonly log: Log;
  /** Aborts when the API server has stopped waiting. */
  readonly signal: AbortSignal;
  /** Refuses the request for a field: `refuse('spec.port', 'is 80; use 6370 to 6380')`. Call it for each fault. */
  refuse(path: string, problem: string): void;
  /** Shows the sender a warning, whether or not the request is refused. */
  warn(message: string): void;
}

/** A webhook only reads: a request that it admits may still be refused, and then nothing would undo a write. */
type WebhookUses = Readonly<Record<string, Access<Kind, 'read'> | Settings>>;

type Later<Call> = Call extends (...args: infer Args) => infer Result
  ? (...args: Args) => Promise<Awaited<Result>>
  : never;

type Reader<K extends Kind> = {
  readonly [Call in keyof Handle<K, 'read'> & ('get' | 'list')]: Later<Handle<K, 'read'>[Call]>;
};

/** Settings, and a controller's `get` and `list`, but each call asks the API server. */
type Readers<U extends WebhookUses> = {
  readonly [Name in keyof U]: U[Name] extends Access
    ? Reader<U[Name]['kind']>
    : U[Name] extends Settings<infer Values>
      ? Values
      : never;
};

export interface WebhookProps<K extends Kind, U extends WebhookUses = Record<never, never>> {
  /** What the functions may read, through their third argument. RBAC follows from it. @default {} */
  readonly uses?: U;
  /**
   * Edits `draft` in place, on create and update. It runs before the schema is checked, so a field may be
   * missing or of the wrong type.
   */
  default?(draft: Incoming<K>, request: Admission<K>, uses: Readers<U>): void | Promise<void>;
  /** Validates an object that has passed its schema, on create and update. */
  validate?(object: Frozen<Incoming<K>>, request: Admission<K>, uses: Readers<U>): void | Promise<void>;
  /** Validates a deletion. */
  validateDelete?(object: Frozen<Stored<K>>, request: Admission<K>, uses: Readers<U>): void | Promise<void>;
  /**
   * What becomes of a request when the operator is down, or a function throws or runs out of time.
   * @default 'Fail'
   */
  readonly failurePolicy?: 'Fail' | 'Ignore';
  /** From 1 to 30. @default 10 */
  readonly timeoutSeconds?: number;
  /** Only objects with these labels are sent. @default - all */
  readonly objectSelector?: Frozen<LabelSelector>;
  /** Only objects in namespaces with these labels are sent. @default - all that the operator watches */
  readonly namespaceSelector?: Frozen<LabelSelector>;
  /** Only these are sent. @default - all that it has a function for */
  readonly operations?: readonly Operation[];
  /** Only requests for which all these CEL expressions hold are sent. @default [] */
  readonly matchConditions?: readonly { readonly name: string; readonly expression: string }[];
  /** `IfNeeded` runs `default` again when a later webhook has changed the object. @default 'Never' */
  readonly reinvocationPolicy?: 'Never' | 'IfNeeded';
}

/** An admission function with its types erased. */
export type AdmissionFunction = (object: KubeObject, request: Admission, uses: object) => unknown;

/** A webhook's declaration as the runtime and the chart see it. */
export interface WebhookDefinition extends Pick<
  WebhookProps<Kind>,
  'objectSelector' | 'namespaceSelector' | 'matchConditions' | 'reinvocationPolicy'
> {
  readonly uses: Readonly<Record<string, Access<Kind, 'read'>>>;
  readonly settings: Readonly<Record<string, Settings>>;
  readonly operations: readonly Operation[];
  readonly default?: AdmissionFunction;
  readonly validate?: AdmissionFunction;
  readonly validateDelete?: AdmissionFunction;
  readonly failurePolicy: 'Fail' | 'Ignore';
  readonly timeoutSeconds: number;
}

/** Admission functions for one kind, ready for `defineOperator`. */
export interface Webhook<Inputs = Record<string, unknown>> {
  readonly kind: Kind;
  /** For type inference only, and never set: what its settings take. */
  readonly inputs?: Inputs;
  /** @internal */
  readonly definition: WebhookDefinition;
}

const operationsOf = {
  default: ['CREATE', 'UPDATE'],
  validate: ['CREATE', 'UPDATE'],
  validateDelete: ['DELETE'],
} as const;
const maxMatchConditions = 64;

/** Declares how objects of `kind` are defaulted and validated before they are stored. */
export function defineWebhook<K extends Kind, U extends WebhookUses = Record<never, never>>(
  kind: K,
  props: WebhookProps<K, U>,
): Webhook<InputsIn<U>> {
  const { failurePolicy = 'Fail', timeoutSeconds = 10, uses = {}, matchConditions = [] } = props;
  const fail = (problem: string): never => {
    throw new Error(`Webhook for ${kind.kind}: ${problem}`);
  };
  const functions = (['default', 'validate', 'validateDelete'] as const).filter(
    (name) => typeof props[name] === 'function',
  );
  if (functions.length === 0) fail('give it default, validate or validateDelete');
  if (!Number.isInteger(timeoutSeconds) || timeoutSeconds < 1 || timeoutSeconds > 30)
    fail(`timeoutSeconds is ${timeoutSeconds}; use a whole number from 1 to 30`);
  if (kind.group === 'admissionregistration.k8s.io')
    fail('the API server calls no webhook for this kind; remove it');

  const handled: Operation[] = functions.flatMap((name) => operationsOf[name]);
  const { operations = handled } = props;
  for (const operation of operations)
    if (!handled.includes(operation)) fail(`operations has ${operation}, for which it has no function`);
  for (const name of functions) {
    if (!operationsOf[name].some((operation) => operations.includes(operation)))
      fail(`${name} would never be called; add ${operationsOf[name].join(' or ')} to operations`);
  }
  if (props.reinvocationPolicy && !functions.includes('default'))
    fail('reinvocationPolicy is for a webhook that has default');
  if (matchConditions.length > maxMatchConditions)
    fail(`it has ${matchConditions.length} matchConditions; the API server takes ${maxMatchConditions}`);
  matchConditions.forEach(({ name }, index) => {
    if (matchConditions.findIndex((other) => other.name === name) < index)
      fail(`two matchConditions are named "${name}"`);
  });
  const entries = Object.entries<Partial<Access>>(uses);
  const kinds = entries.filter(([, used]) => !isSettings(used));
  for (const [name, { verbs }] of kinds)
    if (verbs?.join() !== 'read') fail(`uses.${name}: a webhook can only read; use access(Kind, 'read')`);
  const definition = {
    ...props,
    failurePolicy,
    timeoutSeconds,
    uses: Object.fromEntries(kinds),
    settings: Object.fromEntries(entries.filter(([, used]) => isSettings(used))),
    operations,
  };
  return { kind, definition: definition as WebhookDefinition };
}
