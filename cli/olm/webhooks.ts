// The operator's webhooks as OLM describes them. OLM makes the Service, the certificate and the configurations.
import type { MutatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import { isGuard } from '../../src/controller/authorize-path.js';
import { conversionPath, type WebhookPlan } from '../../src/controller/webhook-plan.js';
import { CustomResourceDefinition, ValidatingWebhookConfiguration } from '../../src/kube/built-in.js';
import { resourceName, type Kind, type KubeObject } from '../../src/kube/kind.js';
import { digest } from '../../src/util/digest.js';
import { dig } from '../../src/util/json.js';
import { isWebhookConfiguration, type Manager } from '../packaging/operator-parts.js';
import type { Watch } from '../packaging/watch.js';

/** OLM's name for the Service. */
export function serviceOf({ deployment }: Manager): string {
  return `${deployment.metadata.name}-service`;
}

export function isConverted({ name }: Manager, crd: KubeObject): boolean {
  return dig(crd, 'spec', 'conversion', 'webhook', 'clientConfig', 'service', 'name') === `${name}-webhook`;
}

export function webhookDefinitions(
  manager: Manager,
  objects: readonly KubeObject[],
  watch: Watch,
  keepsGuards: boolean,
): object[] {
  const port = manager.container.ports?.find(({ name }) => name === 'webhook')?.containerPort;
  // To OLM, containerPort is the Service's port.
  const server = { deploymentName: manager.deployment.metadata.name, containerPort: port, targetPort: port };
  // OLM puts the name in a label.
  const fitted = (name: string): string =>
    name.length <= 63 ? name : `${digest(name).slice(0, 12)}.${manager.name}.opkit.dev`;

  const admission = objects
    .filter((object) => isWebhookConfiguration(manager, object))
    .flatMap(({ kind, webhooks }) =>
      webhooks
        .filter((each) => !isGuard(each))
        .map((entry) => {
          checkScope(entry, watch);
          const { name, clientConfig, namespaceSelector, ...rest } = entry;
          const type = kind.replace('WebhookConfiguration', 'AdmissionWebhook');
          return {
            type,
            generateName: fitted(name),
            ...server,
            webhookPath: clientConfig.service?.path,
            ...rest,
          };
        }),
    );
  const conversionCRDs = objects
    .filter((each) => isConverted(manager, each))
    .map(({ metadata }) => metadata.name);
  const conversion = {
    type: 'ConversionWebhook',
    generateName: `convert.${manager.name}.opkit.dev`,
    ...server,
    webhookPath: conversionPath,
    conversionCRDs,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  const definitions: object[] = [...admission, ...(conversionCRDs.length > 0 ? [conversion] : [])];
  if (definitions.length === 0 && keepsGuards) definitions.push(placeholder(manager, server));
  if (definitions.length > 0 && serviceOf(manager).length > 63)
    throw new Error(
      `OLM would name a Service ${serviceOf(manager)}, which is too long; give OperatorChart a shorter name`,
    );
  return definitions;
}

/** OLM makes the Service and the certificate only for a definition. This one has no rule, and is never called. */
function placeholder({ name }: Manager, server: object): object {
  return {
    type: 'ValidatingAdmissionWebhook',
    generateName: `service.${name}.opkit.dev`,
    ...server,
    admissionReviewVersions: ['v1'],
    failurePolicy: 'Ignore',
    sideEffects: 'None',
  };
}

/** What the operator needs to keep the checks of writers' rights itself, which OLM cannot express. */
export function guardRules({ ownGuards, guarded }: WebhookPlan): PolicyRule[] {
  if (guarded.length === 0) return [];
  const on = ({ group, plural }: Kind, resourceNames: string[], verbs: string[]): PolicyRule => ({
    apiGroups: [group],
    resources: [plural],
    resourceNames,
    verbs,
  });
  return [
    // RBAC limits a creation by apply to one name. Where owner references are policed, changing them needs "delete".
    on(ValidatingWebhookConfiguration, [ownGuards], ['create', 'delete', 'get', 'list', 'patch', 'watch']),
    on(CustomResourceDefinition, [...new Set(guarded.map(({ kind }) => resourceName(kind)))], ['get']),
  ];
}

/** Without these the webhook would judge, or change, what it was written to leave alone. */
function checkScope({ name, matchConditions, namespaceSelector = {} }: MutatingWebhook, watch: Watch): void {
  const { matchLabels = {}, matchExpressions = [] } = namespaceSelector;
  const selects = Object.keys(matchLabels).length > 0 || !matchExpressions.every((each) => watch.isOwn(each));
  if (matchConditions?.length)
    throw new Error(
      `OLM cannot give the webhook ${name} its matchConditions; use an objectSelector, or decide in its code`,
    );
  if (selects) {
    throw new Error(
      `OLM cannot give the webhook ${name} its namespaceSelector, as the OperatorGroup chooses the namespaces. ` +
        'Leave out namespaceSelector and watchNamespaceSelector, and on a kind that is not your own use failurePolicy "Ignore"',
    );
  }
}
