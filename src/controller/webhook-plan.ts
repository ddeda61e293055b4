// What the chart deploys and the runtime serves. Both read it from here, so they cannot disagree.
import type { CustomKind } from '../kind/define.js';
import { versionsOf } from '../kind/versions.js';
import {
  CustomResourceDefinition,
  MutatingWebhookConfiguration,
  ValidatingWebhookConfiguration,
} from '../kube/built-in.js';
import { resourceName, type Kind } from '../kube/kind.js';
import type { Operator } from './operator.js';
import { rightOn, type Right } from './rbac.js';
import { guardedVersions, type GuardedVersion } from './webhook-guards.js';
import type { Webhook } from './webhook.js';

export const webhookPort = 9443;
export const conversionPath = '/convert';
/** Answers after a pause. As a preStop hook it keeps a Pod serving until it has left the Service. */
export const drainPath = '/drain';
/** Has cert-manager inject the CA bundle into the annotated object. */
export const certManagerAnnotation = 'cert-manager.io/inject-ca-from';

/** One entry of a webhook configuration. */
export interface Route {
  readonly type: 'mutate' | 'validate';
  readonly name: string;
  readonly path: string;
  readonly operations: readonly string[];
  readonly webhook: Webhook;
}

/** An object that tells the API server to call the operator, and so holds the CA bundle. */
export interface Caller {
  readonly kind: Kind;
  readonly name: string;
}

/** Installed clusters hold these names and paths, so they never change. */
export interface WebhookPlan {
  readonly service: string;
  readonly secret: string;
  /** The name of both the mutating and the validating configuration. */
  readonly configuration: string;
  /** The name of the configuration that the operator keeps itself under OLM. */
  readonly ownGuards: string;
  readonly routes: readonly Route[];
  /** The versions of kinds whose fields demand rights of their writers. */
  readonly guarded: readonly GuardedVersion[];
  /** The kinds that have several versions. */
  readonly converted: readonly CustomKind[];
  /** Empty when the operator has nothing to serve. */
  readonly callers: readonly Caller[];
}

function routesOf(webhook: Webhook): Route[] {
  const { kind, definition } = webhook;
  const route = (type: Route['type'], operations: string[]): Route => ({
    type,
    name: [type, kind.plural, kind.version, kind.group || 'core'].join('.'),
    path: `/${type}/${kind.version}/${resourceName(kind)}`,
    operations: operations.filter((each) => definition.operations.some((wanted) => wanted === each)),
    webhook,
  });
  const writes = ['CREATE', 'UPDATE'];
  return [
    route('mutate', definition.default ? writes : []),
    route('validate', [
      ...(definition.validate ? writes : []),
      ...(definition.validateDelete ? ['DELETE'] : []),
    ]),
  ].filter(({ operations }) => operations.length > 0);
}

/** What a webhook needs in order to read its `uses`. */
export function webhookRightsOf({ definition }: Webhook): Right[] {
  return Object.values(definition.uses).map(({ kind }) => rightOn(kind, ['get', 'list']));
}

/** `prefix` is what the names of the chart's objects start with. */
export function planWebhooks(operator: Operator, prefix: string): WebhookPlan {
  const routes = operator.webhooks.flatMap(routesOf);
  const twice = routes.find(({ path }, index) => routes.findIndex((other) => other.path === path) < index);
  if (twice) {
    throw new Error(
      `Operator ${operator.name}: two webhooks ${twice.type} ${twice.webhook.kind.kind}; join them in one`,
    );
  }
  const converted = operator.kinds.filter((kind) => versionsOf(kind).length > 1);
  const configuration = `${prefix}-webhooks`;
  const guarded = operator.kinds.flatMap(guardedVersions);
  const has = (type: Route['type']): boolean => routes.some((route) => route.type === type);
  return {
    service: `${prefix}-webhook`,
    secret: `${prefix}-webhook-certificate`,
    configuration,
    ownGuards: `${prefix}-writer-rights`,
    routes,
    guarded,
    converted,
    callers: [
      ...(has('mutate') ? [{ kind: MutatingWebhookConfiguration, name: configuration }] : []),
      ...(has('validate') || guarded.length > 0
        ? [{ kind: ValidatingWebhookConfiguration, name: configuration }]
        : []),
      ...converted.map((kind) => ({ kind: CustomResourceDefinition, name: resourceName(kind) })),
    ],
  };
}

/** The user that the manager is to the API server. */
export function managerUser(prefix: string, namespace: string): string {
  return `system:serviceaccount:${namespace}:${prefix}-controller-manager`;
}
