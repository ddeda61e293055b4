// The webhooks that check a writer's rights. The API server asks its own authorizer in their `matchConditions`, and
// calls the operator only for a write that it is likely to refuse.
import type { ValidatingWebhook, WebhookClientConfig } from 'kubernetes-types/admissionregistration/v1.js';
import type { GuardedVersion } from '../../src/controller/webhook-guards.js';
import { expressionsOf, scaleExpressionOf } from '../../src/kind/guards/expression.js';
import type { Guard } from '../../src/kind/guards/guards.js';
import { versionsOf } from '../../src/kind/versions.js';
import { resourceName } from '../../src/kube/kind.js';

/** One for each field: when the operator is down, the webhook's name is all that tells the writer what is missing. */
export function guardWebhooks(
  { kind, guards, onScale }: GuardedVersion,
  clientConfig: WebhookClientConfig,
  manager: string,
): ValidatingWebhook[] {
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
  const webhook = (guard: Guard, expression: string, subresource = ''): ValidatingWebhook => ({
    name: nameOf(guard, subresource),
    admissionReviewVersions: ['v1'],
    clientConfig,
    failurePolicy: 'Fail',
    sideEffects: 'None',
    // It has no namespaceSelector: a namespace may be watched later, with all that was written to it before.
    matchPolicy: 'Equivalent',
    matchConditions: [
      { name: 'writer-may-lack-right', expression: `${isSpecChangedByOthers} && ${expression}` },
    ],
    rules: [
      {
        apiGroups: [kind.group],
        apiVersions: subresource ? versionsOf(kind).map(({ version }) => version) : [kind.version],
        resources: [`${kind.plural}${subresource}`],
        operations: subresource ? ['UPDATE'] : ['CREATE', 'UPDATE'],
        scope: kind.namespaced ? 'Namespaced' : 'Cluster',
      },
    ],
  });
  return [
    ...guards.flatMap((guard) => expressionsOf(guard, kind.namespaced).map((each) => webhook(guard, each))),
    ...onScale.map((guard) => webhook(guard, scaleExpressionOf(guard, kind.namespaced), '/scale')),
  ];
}
