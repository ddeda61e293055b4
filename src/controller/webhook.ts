import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import type { Input, Kind, KubeObject, Stored } from '../kube/kind.js';
import type { Frozen } from '../util/frozen.js';
import type { Log } from './define.js';

/** An object on its way in. A new one has no uid yet, and with `generateName` no name. */
type Incoming<K extends Kind> = Omit<Stored<K>, 'metadata'> & { metadata: Input<K>['metadata'] };

/** One request to the API server, as an admission function sees it. */
export interface Admission<K extends Kind = Kind> {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE';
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

export interface WebhookProps<K extends Kind> {
  /**
   * Edits `draft` in place, on create and update. It runs before the schema is checked, so a field may be
   * missing or of the wrong type.
   */
  default?(draft: Incoming<K>, request: Admission<K>): void | Promise<void>;
  /** Judges an object that has passed its schema, on create and update. */
  validate?(object: Frozen<Incoming<K>>, request: Admission<K>): void | Promise<void>;
  /** Judges a deletion. */
  validateDelete?(object: Frozen<Stored<K>>, request: Admission<K>): void | Promise<void>;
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
}

/** An admission function with its types erased. */
export type AdmissionFunction = (object: KubeObject, request: Admission) => unknown;

/** A webhook's declaration as the runtime and the chart see it. */
export interface WebhookDefinition extends Pick<WebhookProps<Kind>, 'objectSelector' | 'namespaceSelector'> {
  readonly default?: AdmissionFunction;
  readonly validate?: AdmissionFunction;
  readonly validateDelete?: AdmissionFunction;
  readonly failurePolicy: 'Fail' | 'Ignore';
  readonly timeoutSeconds: number;
}

/** Admission functions for one kind, ready for `defineOperator`. */
export interface Webhook {
  readonly kind: Kind;
  /** @internal */
  readonly definition: WebhookDefinition;
}

/** Declares how objects of `kind` are defaulted and validated before they are stored. */
export function defineWebhook<K extends Kind>(kind: K, props: WebhookProps<K>): Webhook {
  const { failurePolicy = 'Fail', timeoutSeconds = 10 } = props;
  const fail = (problem: string): never => {
    throw new Error(`Webhook for ${kind.kind}: ${problem}`);
  };
  if (!props.default && !props.validate && !props.validateDelete)
    fail('give it default, validate or validateDelete');
  if (!Number.isInteger(timeoutSeconds) || timeoutSeconds < 1 || timeoutSeconds > 30)
    fail(`timeoutSeconds is ${timeoutSeconds}; use a whole number from 1 to 30`);
  if (kind.group === 'admissionregistration.k8s.io')
    fail('the API server calls no webhook for this kind; remove it');
  return { kind, definition: { ...props, failurePolicy, timeoutSeconds } as WebhookDefinition };
}
