import { Construct } from 'constructs';
import type { MutatingWebhook, WebhookClientConfig } from 'kubernetes-types/admissionregistration/v1.js';
import type { LabelSelector, LabelSelectorRequirement } from 'kubernetes-types/meta/v1.js';
import { guardWebhooks } from '../../src/controller/guard-webhooks.js';
import { rightOn, toRules } from '../../src/controller/rbac.js';
import {
  guardedVersions,
  writerRightsAnnotation,
  writerRightsOf,
} from '../../src/controller/webhook-guards.js';
import {
  certManagerAnnotation,
  conversionPath,
  managerUser,
  webhookPort,
  type Route,
  type WebhookPlan,
} from '../../src/controller/webhook-plan.js';
import type { Crd } from '../../src/kind/compile/crd.js';
import { isCustomKind, type CustomKind } from '../../src/kind/define.js';
import {
  MutatingWebhookConfiguration,
  Service,
  ValidatingWebhookConfiguration,
} from '../../src/kube/built-in.js';
import { editable, type Frozen } from '../../src/util/frozen.js';
import { Manifest } from '../manifest.js';
import { OperatorCertificate, type CertManagerProps } from './certificate.js';
import type { OperatorNames } from './names.js';
import type { OperatorRbac } from './rbac.js';

export interface WebhookWiring {
  readonly plan: WebhookPlan;
  readonly names: OperatorNames;
  readonly watchNamespaces?: readonly string[];
  readonly watchNamespaceSelector?: Frozen<LabelSelector>;
  readonly certManager?: CertManagerProps;
}

// Without it AKS edits each namespaceSelector, and the next server-side apply conflicts with that.
const keepSelectors = { 'admissions.enforcer/disabled': 'true' };

/** The webhook Service, the configurations, and either the rights to keep a certificate or cert-manager's objects. */
export class OperatorWebhooks extends Construct {
  /** The Secret that the manager must mount, if it keeps no certificate itself. */
  readonly mountedSecret?: string;

  constructor(scope: Construct, id: string, props: WebhookWiring & { readonly rbac: OperatorRbac }) {
    super(scope, id);
    const { plan, names, certManager, rbac } = props;
    new Manifest(this, 'service', Service, {
      metadata: { name: plan.service, labels: { 'app.kubernetes.io/component': 'webhook' } },
      spec: {
        selector: names.selector,
        ports: [{ name: 'https', port: webhookPort, targetPort: 'webhook' }],
      },
    });

    if (certManager) {
      const certificate = { ...certManager, service: plan.service, namespace: names.namespace };
      this.mountedSecret = new OperatorCertificate(this, 'certificate', certificate).secretName;
    } else {
      const verbs = ['get', 'list', 'patch', 'watch'];
      const secret = { apiGroups: [''], resources: ['secrets'], resourceNames: [plan.secret] };
      rbac.grant(
        'webhook-certificate',
        [{ ...secret, verbs: [...verbs, 'create', 'update'].sort() }],
        names.namespace,
      );
      const rights = plan.callers.map(({ kind, name }) => ({ ...rightOn(kind, verbs), names: [name] }));
      rbac.grant('webhook-injector', toRules(rights));
    }

    const manager = managerUser(names.prefix, names.namespace);
    const guards = guardWebhooks(plan.guarded, (path) => clientConfig(path, props), manager);
    const kinds = { mutate: MutatingWebhookConfiguration, validate: ValidatingWebhookConfiguration };
    for (const [type, kind] of Object.entries(kinds)) {
      const webhooks = plan.routes.filter((route) => route.type === type).map((route) => entry(route, props));
      if (type === 'validate') webhooks.push(...guards);
      if (webhooks.length === 0) continue;
      new Manifest(this, type, kind, {
        metadata: { name: plan.configuration, annotations: { ...keepSelectors, ...injectFrom(props) } },
        webhooks,
      });
    }
  }
}

/** The CRD of `kind`, with a record of its guards, and pointed at the conversion webhook if it has several versions. */
export function crdOf(kind: CustomKind, wiring: WebhookWiring): Crd {
  const crd = kind.crd();
  const guarded = guardedVersions(kind);
  if (guarded.length > 0)
    (crd.metadata.annotations ??= {})[writerRightsAnnotation] = JSON.stringify(writerRightsOf(guarded));
  if (!wiring.plan.converted.includes(kind)) return crd;
  const webhook = { conversionReviewVersions: ['v1'], clientConfig: clientConfig(conversionPath, wiring) };
  return {
    ...crd,
    metadata: { ...crd.metadata, annotations: { ...crd.metadata.annotations, ...injectFrom(wiring) } },
    spec: { ...crd.spec, conversion: { strategy: 'Webhook', webhook } },
  };
}

/** It has no caBundle, so an apply leaves the injected one alone. */
function clientConfig(path: string, { plan, names }: WebhookWiring): WebhookClientConfig {
  return { service: { name: plan.service, namespace: names.namespace, port: webhookPort, path } };
}

function injectFrom({ plan, names, certManager }: WebhookWiring): Record<string, string> | undefined {
  return certManager && { [certManagerAnnotation]: `${names.namespace}/${plan.service}` };
}

function entry(route: Route, wiring: WebhookWiring): MutatingWebhook {
  const { kind, definition } = route.webhook;
  const rule = {
    apiGroups: [kind.group],
    apiVersions: [kind.version],
    resources: [kind.plural],
    operations: [...route.operations],
    // The server's default is a wildcard.
    scope: kind.namespaced ? 'Namespaced' : 'Cluster',
  };
  return {
    name: route.name,
    admissionReviewVersions: ['v1'],
    clientConfig: clientConfig(route.path, wiring),
    failurePolicy: definition.failurePolicy,
    timeoutSeconds: definition.timeoutSeconds,
    sideEffects: 'NoneOnDryRun',
    // A request in another version is converted first, so none slips past.
    matchPolicy: 'Equivalent',
    namespaceSelector: namespaceSelector(route, wiring),
    objectSelector: definition.objectSelector && editable(definition.objectSelector),
    matchConditions: definition.matchConditions && editable(definition.matchConditions),
    reinvocationPolicy: route.type === 'mutate' ? definition.reinvocationPolicy : undefined,
    rules: [rule],
  };
}

function namespaceSelector(
  { webhook }: Route,
  { names, watchNamespaces, watchNamespaceSelector }: WebhookWiring,
): LabelSelector | undefined {
  const { kind, definition } = webhook;
  const own: LabelSelector = editable(definition.namespaceSelector ?? {});
  const key = 'kubernetes.io/metadata.name';
  const matchExpressions: LabelSelectorRequirement[] = own.matchExpressions ?? [];
  if (watchNamespaces && kind.namespaced)
    matchExpressions.push({ key, operator: 'In', values: [...watchNamespaces] });
  if (watchNamespaceSelector && kind.namespaced) {
    const watched: LabelSelector = editable(watchNamespaceSelector);
    // As expressions, since the webhook's own matchLabels may have the same key.
    for (const [label, value] of Object.entries(watched.matchLabels ?? {}))
      matchExpressions.push({ key: label, operator: 'In', values: [value] });
    matchExpressions.push(...(watched.matchExpressions ?? []));
  }
  // A webhook on Pods or Secrets that fails closed would otherwise keep its own server from starting.
  if (!isCustomKind(kind) && definition.failurePolicy === 'Fail')
    matchExpressions.push({ key, operator: 'NotIn', values: [...new Set(['kube-system', names.namespace])] });
  if (matchExpressions.length > 0) return { ...own, matchExpressions };
  return own.matchLabels && own;
}
