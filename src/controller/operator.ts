import { isCustomKind, type CustomKind } from '../kind/define.js';
import { versionsOf } from '../kind/versions.js';
import { resourceName, type Kind } from '../kube/kind.js';
import { OPERATOR_NAME } from '../kube/names.js';
import type { Controller } from './define.js';
import { conflictOf } from './peers.js';
import type { Webhook } from './webhook.js';

export interface OperatorProps<C = Controller, W = Webhook> {
  /** Keep it once released: it is in the children's label, the finalizer and the default field manager. */
  readonly name: string;
  readonly controllers: readonly C[];
  /** @default [] */
  readonly webhooks?: readonly W[];
  /** Kinds to install besides those that the controllers and webhooks are for. @default [] */
  readonly kinds?: readonly CustomKind[];
}

/** All that one process runs, and that `OperatorChart` deploys. */
export interface Operator<Inputs = Record<string, unknown>> extends Required<OperatorProps> {
  /** For type inference only, and never set: what its settings take. */
  readonly inputs?: Inputs;
}

/** Gathers controllers, webhooks and kinds under one name. */
export function defineOperator<C extends Controller = never, W extends Webhook = never>({
  name,
  controllers,
  webhooks = [],
  kinds = [],
}: OperatorProps<C, W>): Operator<NonNullable<(C | W)['inputs']>> {
  if (!OPERATOR_NAME.test(name)) {
    throw new Error(
      `Operator "${name}": use up to 40 lower-case letters, digits and "-", starting with a letter`,
    );
  }
  controllers.forEach((controller, index) => {
    const conflict = conflictOf(name, controller, controllers.slice(0, index));
    if (conflict) throw new Error(`Operator ${name}: ${conflict}`);
  });
  const foreign: Kind | undefined = kinds.find((kind: Kind) => !isCustomKind(kind));
  if (foreign)
    throw new Error(
      `Operator ${name}: ${foreign.kind} in "kinds" has no CRD to install; use "opkit import --ship"`,
    );
  const used = [...controllers, ...webhooks].map(({ kind }) => kind).filter(isCustomKind);
  // A descriptor from before `withVersion` knows fewer versions, and its CRD would drop the others.
  const all = new Map<string, CustomKind>();
  for (const kind of [...used, ...kinds]) {
    const known = all.get(resourceName(kind));
    if (!known || versionsOf(kind).length >= versionsOf(known).length) all.set(resourceName(kind), kind);
  }
  return { name, controllers, webhooks, kinds: [...all.values()] };
}
