import { Chart } from 'cdk8s';
import type * as kplus from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import type { EnvVar, ResourceRequirements } from 'kubernetes-types/core/v1.js';
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import { ServiceMonitor, ServiceMonitorSpecEndpointsScheme } from '../../imports/monitoring.coreos.com.js';
import type { Operator } from '../../src/controller/operator.js';
import { controllersOf } from '../../src/controller/peers.js';
import type { SettingValues } from '../../src/controller/settings.js';
import { planWebhooks, webhookPort } from '../../src/controller/webhook-plan.js';
import {
  CustomResourceDefinition,
  Namespace,
  NetworkPolicy,
  PodDisruptionBudget,
  Service,
} from '../../src/kube/built-in.js';
import { formatSelector } from '../../src/kube/selector.js';
import type { Frozen } from '../../src/util/frozen.js';
import { Manifest } from '../manifest.js';
import { podProblems, type PodSettings } from '../workload/pod-settings.js';
import { throwIfAny } from '../workload/problems.js';
import { budgetOf } from './availability.js';
import type { CertManagerProps } from './certificate.js';
import { managerDeployment } from './deployment.js';
import { checkNamespace, operatorNames, type OperatorNames } from './names.js';
import { holdsNamespace, neverPruned, ownNamespace, podSecurityLabels } from './namespace.js';
import { metricsPort } from './pod.js';
import { OperatorRbac } from './rbac.js';
import { passSettings, type FromSecret } from './settings.js';
import { OperatorRing, type ShardingProps } from './sharding.js';
import { withDefaultStatus } from './default-status.js';
import { crdOf, OperatorWebhooks } from './webhooks.js';

export interface OperatorChartProps<Inputs = Record<string, unknown>> extends PodSettings {
  readonly operator: Operator<Inputs>;
  /** The environment variable OPKIT_IMAGE overrides it. */
  readonly image: string;
  /** What the objects' names start with. @default - the operator's name */
  readonly name?: string;
  /** The environment variable OPKIT_NAMESPACE overrides it. @default - the name and `-system` */
  readonly namespace?: string;
  /**
   * Whether the chart holds the Namespace, and restricts its Pods. Deleting the chart then deletes all that is in there.
   * @default - true only for the default namespace, the name and `-system`
   */
  readonly createNamespace?: boolean;
  /** One leads and the others stand by. More than one adds a PodDisruptionBudget and spreads them. @default 1 */
  readonly replicas?: number;
  /**
   * Has all the replicas work, each on its share of the resources. It needs kubernetes-controller-sharding.
   * @default false
   */
  readonly sharding?: boolean | ShardingProps;
  /** @default - requests of 100m and 192Mi, and a limit of 512Mi */
  readonly resources?: ResourceRequirements;
  /** Works in just these, with a Role in each in place of the ClusterRole. They must exist. @default - all */
  readonly watchNamespaces?: readonly string[];
  /** Works in the namespaces that have these labels, as they come and go. It keeps the ClusterRole. @default - all */
  readonly watchNamespaceSelector?: Frozen<LabelSelector>;
  /** Adds a ServiceMonitor, which needs the Prometheus Operator's CRDs. @default false */
  readonly serviceMonitor?: boolean | { readonly labels: Readonly<Record<string, string>> };
  /**
   * Lets only its own namespace, and those labelled `metrics: enabled`, reach the metrics. The webhook port stays
   * open to all, as no selector can name the API server.
   * @default false
   */
  readonly networkPolicy?: boolean;
  /** Takes the webhook certificate from cert-manager. @default false - the operator keeps its own */
  readonly certManager?: boolean | CertManagerProps;
  /** More flags for the manager. @default [] */
  readonly args?: readonly string[];
  /** The flags of its settings and connections, by name: a value, or a key of a Secret in this namespace. */
  readonly settings?: NoInfer<SettingValues<Inputs, FromSecret>>;
  /** @default [] */
  readonly env?: readonly EnvVar[];
}

/** All that installs an operator: its namespace, CRDs, RBAC, Deployment, metrics Service and webhooks. */
export class OperatorChart<Inputs extends Record<string, unknown> = Record<string, unknown>> extends Chart {
  readonly names: OperatorNames;
  /** Its first container is the manager. What you add to it joins what the props say. */
  readonly deployment: kplus.Deployment;
  readonly serviceAccount: kplus.ServiceAccount;
  readonly roles: readonly kplus.Role[];
  readonly clusterRoles: readonly kplus.ClusterRole[];

  constructor(scope: Construct, id: string, props: OperatorChartProps<Inputs>) {
    const { operator, name = operator.name, replicas = 1 } = props;
    const names = operatorNames(name, process.env.OPKIT_NAMESPACE || (props.namespace ?? ownNamespace(name)));
    super(scope, id, { namespace: names.namespace, labels: { 'app.kubernetes.io/name': name } });
    this.names = names;

    if (!Number.isInteger(replicas) || replicas < 0) {
      throw new Error(`OperatorChart: replicas is ${replicas}; use a whole number, 0 or more`);
    }
    const image = process.env.OPKIT_IMAGE || props.image;
    if (!/^\S+$/.test(image ?? ''))
      throw new Error(`OperatorChart: image is "${image}"; use a name such as demo:1.0.0`);
    if (props.watchNamespaces?.length === 0) {
      throw new Error(
        'OperatorChart: watchNamespaces is empty; name a namespace, or leave it out to watch all',
      );
    }
    throwIfAny('OperatorChart', podProblems('', props));
    const watchNamespaces = props.watchNamespaces && [...new Set(props.watchNamespaces.map(checkNamespace))];
    const { watchNamespaceSelector } = props;
    const namespaceSelector = watchNamespaceSelector && formatSelector(watchNamespaceSelector);
    if (namespaceSelector === '')
      throw new Error(
        'OperatorChart: watchNamespaceSelector is empty; give a label, or leave it out to watch all',
      );
    if (namespaceSelector && watchNamespaces)
      throw new Error('OperatorChart: give watchNamespaces or watchNamespaceSelector, not both');

    const plan = planWebhooks(operator, name);
    const certManager = props.certManager === true ? {} : props.certManager || undefined;
    const wiring = { plan, names, watchNamespaces, watchNamespaceSelector, certManager };

    if (props.createNamespace ?? holdsNamespace(names)) {
      new Manifest(this, 'namespace', Namespace, {
        metadata: { name: names.namespace, labels: podSecurityLabels, annotations: neverPruned },
      });
    }
    for (const kind of operator.kinds) {
      const reconciled = controllersOf(kind, operator.controllers).some(
        ({ definition }) => definition.writesStatus,
      );
      const crd = reconciled ? withDefaultStatus(crdOf(kind, wiring)) : crdOf(kind, wiring);
      const metadata = { ...crd.metadata, annotations: { ...neverPruned, ...crd.metadata.annotations } };
      new Manifest(this, crd.metadata.name, CustomResourceDefinition, { ...crd, metadata });
    }
    const rbac = new OperatorRbac(this, 'rbac', {
      operator,
      names,
      watchNamespaces,
      selectsNamespaces: !!namespaceSelector,
    });
    const served =
      plan.callers.length > 0 ? new OperatorWebhooks(this, 'webhooks', { ...wiring, rbac }) : undefined;
    const webhooks = served && {
      name: name === operator.name ? undefined : name,
      secret: served.mountedSecret,
    };

    const { sharder } = props.sharding === true ? {} : props.sharding || {};
    const ring = props.sharding
      ? new OperatorRing(this, 'sharding', { ...props, names, watchNamespaces, sharder })
      : undefined;

    this.serviceAccount = rbac.serviceAccount;
    this.roles = rbac.roles;
    this.clusterRoles = rbac.clusterRoles;
    const settings = passSettings(operator, props.settings);
    this.deployment = managerDeployment(this, names, rbac.serviceAccount, {
      ...props,
      args: [...(ring?.args ?? []), ...settings.args, ...(props.args ?? [])],
      env: settings.env.length > 0 ? [...settings.env, ...(props.env ?? [])] : props.env,
      image,
      replicas,
      watchNamespaces,
      namespaceSelector,
      webhooks,
    });
    if (replicas > 1) {
      new Manifest(this, 'budget', PodDisruptionBudget, {
        metadata: { name: names.manager },
        spec: budgetOf(names.selector),
      });
    }
    this.exposeMetrics(props);
    if (props.networkPolicy) this.limitIngress(served !== undefined);
  }

  private exposeMetrics({ serviceMonitor }: Pick<OperatorChartProps, 'serviceMonitor'>): void {
    const { metricsService, selector } = this.names;
    const labels = { ...selector, 'app.kubernetes.io/component': 'metrics' };
    new Manifest(this, 'metrics', Service, {
      metadata: { name: metricsService, labels },
      spec: { selector, ports: [{ name: 'https', port: metricsPort, targetPort: 'metrics' }] },
    });
    if (serviceMonitor) {
      new ServiceMonitor(this, 'service-monitor', {
        metadata: { name: metricsService, labels: serviceMonitor === true ? {} : serviceMonitor.labels },
        spec: {
          selector: { matchLabels: labels },
          endpoints: [
            {
              port: 'https',
              scheme: ServiceMonitorSpecEndpointsScheme.HTTPS,
              bearerTokenFile: '/var/run/secrets/kubernetes.io/serviceaccount/token',
              // Each Pod makes its own certificate at start, so there is no authority to check it against.
              tlsConfig: { insecureSkipVerify: true },
            },
          ],
        },
      });
    }
  }

  private limitIngress(webhooks: boolean): void {
    const { manager, selector } = this.names;
    const from = [{ podSelector: {} }, { namespaceSelector: { matchLabels: { metrics: 'enabled' } } }];
    new Manifest(this, 'network-policy', NetworkPolicy, {
      metadata: { name: manager },
      spec: {
        podSelector: { matchLabels: selector },
        policyTypes: ['Ingress'],
        ingress: [
          { from, ports: [{ port: metricsPort, protocol: 'TCP' }] },
          ...(webhooks ? [{ ports: [{ port: webhookPort, protocol: 'TCP' }] }] : []),
        ],
      },
    });
  }
}
