// The webhooks that check a writer's rights. The API server asks its own authorizer in their `matchConditions`, and
// calls the operator only for a write that it is likely to refuse.
import type { ValidatingWebhook, WebhookClientConfig } from 'kubernetes-types/admissionregistration/v1.js';
import { approvedAnnotation, type GuardedVersion } from './webhook-guards.js';
import { internalsOf, type CustomKind } from '../kind/define.js';
import { expressionsOf, scaleExpressionOf } from '../kind/guards/expression.js';
import type { Guard } from '../kind/guards/guards.js';
import { versionsOf } from '../kind/versions.js';
import { resourceName } from '../kube/kind.js';

/**
 * How many names in a field the API server checks by itself: the most for which the webhooks stay within these bytes,
 * or else two. `kubectl apply` copies a configuration, escaped, into an annotation, and those may hold 256 KiB.
 */
const budgets = [
  { names: 16, bytes: 128_000 },
  { names: 8, bytes: 128_000 },
  { names: 4, bytes: 180_000 },
];

/** `manager` is the operator's own user, which needs no right. */
export function guardWebhooks(
  versions: readonly GuardedVersion[],
  clientConfig: (path: string) => WebhookClientConfig,
  manager: string,
): ValidatingWebhook[] {
  // Measured with nothing that an installer chooses, so that every installation has the same.
  const sizeWith = (names: number): number =>
    JSON.stringify(versions.flatMap((each) => webhooksOf(each, {}, '', names))).length;
  const maxNames = budgets.find(({ names, bytes }) => sizeWith(names) <= bytes)?.names ?? 2;
  return versions.flatMap((each) => webhooksOf(each, clientConfig(each.path), manager, maxNames));
}

/** Sends the operator each new value of `approvedAnnotation`, to be checked like a creation. */
export function approvalWebhook(
  { kind }: GuardedVersion,
  clientConfig: WebhookClientConfig,
): ValidatingWebhook {
  const valueIn = (object: string): string =>
    `(has(${object}.metadata.annotations) && '${approvedAnnotation}' in ${object}.metadata.annotations ? ${object}.metadata.annotations['${approvedAnnotation}'] : '')`;
  const expression = `oldObject != null && ${valueIn('object')} != '' && ${valueIn('object')} != ${valueIn('oldObject')}`;
  return entry(kind, `approval.${kind.version}.${resourceName(kind)}`, expression, clientConfig);
}

/** One for each field: when the operator is down, the webhook's name is all that tells the writer what is missing. */
function webhooksOf(
  { kind, guards, onScale }: GuardedVersion,
  clientConfig: WebhookClientConfig,
  manager: string,
  maxNames: number,
): ValidatingWebhook[] {
  const countPath = versionsOf(kind).length === 1 ? internalsOf(kind).props.scale?.spec : undefined;
  const taken = new Map<string, number>();
  const nameOf = ({ field, right }: Guard, subresource: string): string => {
    const label = (text: string): string =>
      text
        .toLowerCase()
        .match(/[a-z0-9]+/g)
        ?.join('-') ?? '';
    const suffix = `.${kind.version}.${resourceName(kind)}`;
    const needs = label(`needs ${right.verb} ${right.resource}`);
    const labels = `${subresource}.${field.path}`.split('.').map(label).filter(Boolean);
    const room = 245 - needs.length - suffix.length;
    const name = `${labels.join('.').slice(-room).replace(/^[-.]/, '')}.${needs}`;
    const count = (taken.get(name) ?? 0) + 1;
    taken.set(name, count);
    return `${name}${count > 1 ? `-${count}` : ''}${suffix}`;
  };
  const isSpecChangedByOthers = `request.userInfo.username != '${manager}' && (oldObject == null || object.spec != oldObject.spec)`;
  const webhook = (guard: Guard, expression: string, subresource = ''): ValidatingWebhook =>
    entry(
      kind,
      nameOf(guard, subresource),
      `${isSpecChangedByOthers} && ${expression}`,
      clientConfig,
      subresource,
    );
  return [
    ...guards.flatMap((guard) =>
      expressionsOf(guard, kind.namespaced, maxNames).map((each) => webhook(guard, each)),
    ),
    ...onScale.map((guard) => webhook(guard, scaleExpressionOf(guard, kind.namespaced, countPath), '/scale')),
  ];
}

function entry(
  kind: CustomKind,
  name: string,
  expression: string,
  clientConfig: WebhookClientConfig,
  subresource = '',
): ValidatingWebhook {
  return {
    name,
    admissionReviewVersions: ['v1'],
    clientConfig,
    failurePolicy: 'Fail',
    sideEffects: 'None',
    // It has no namespaceSelector: a namespace may be watched later, with all that was written to it before.
    matchPolicy: 'Equivalent',
    matchConditions: [{ name: 'writer-may-lack-right', expression }],
    rules: [
      {
        apiGroups: [kind.group],
        apiVersions: subresource ? versionsOf(kind).map(({ version }) => version) : [kind.version],
        resources: [`${kind.plural}${subresource}`],
        operations: subresource ? ['UPDATE'] : ['CREATE', 'UPDATE'],
        scope: kind.namespaced ? 'Namespaced' : 'Cluster',
      },
    ],
  };
}
