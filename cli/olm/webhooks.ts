// The operator's webhooks as OLM describes them. OLM makes the Service, the certificate and the configurations.
import type { MutatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';
import { isGuard } from '../../src/controller/webhook-guards.js';
import { conversionPath } from '../../src/controller/webhook-plan.js';
import type { KubeObject } from '../../src/kube/kind.js';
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

export function webhookDefinitions(manager: Manager, objects: readonly KubeObject[], watch: Watch): object[] {
  const port = manager.container.ports?.find(({ name }) => name === 'webhook')?.containerPort;
  // To OLM, containerPort is the Service's port.
  const server = { deploymentName: manager.deployment.metadata.name, containerPort: port, targetPort: port };
  // OLM puts the name in a label.
  const fitted = (name: string): string =>
    name.length <= 63 ? name : `${digest(name).slice(0, 12)}.${manager.name}.opkit.dev`;

  const admission = objects
    .filter((object) => isWebhookConfiguration(manager, object))
    .flatMap(({ kind, webhooks }) =>
      withGuardsJoined(webhooks).map((entry) => {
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
  const definitions = [...admission, ...(conversionCRDs.length > 0 ? [conversion] : [])];
  if (definitions.length > 0 && serviceOf(manager).length > 63)
    throw new Error(
      `OLM would name a Service ${serviceOf(manager)}, which is too long; give OperatorChart a shorter name`,
    );
  return definitions;
}

/**
 * OLM has no matchConditions. A guard's only spare the operator a call, as it checks the same rights again, so each
 * kind gets one webhook that is always called.
 */
function withGuardsJoined(webhooks: readonly MutatingWebhook[]): MutatingWebhook[] {
  const joined = new Map<string, MutatingWebhook>();
  for (const { matchConditions, ...guard } of webhooks.filter(isGuard)) {
    const [, , version, resource] = guard.clientConfig.service!.path!.split('/');
    const isScale = guard.rules![0]!.resources![0]!.endsWith('/scale');
    const name = `authorize${isScale ? '-scale' : ''}.${version}.${resource}`;
    joined.set(name, { ...guard, name });
  }
  return [...webhooks.filter((each) => !isGuard(each)), ...joined.values()];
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
