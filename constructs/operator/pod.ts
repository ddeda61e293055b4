import type * as kplus from 'cdk8s-plus-28';
import type {
  Affinity,
  Container,
  EnvVar,
  PodTemplateSpec,
  ResourceRequirements,
} from 'kubernetes-types/core/v1.js';
import { drainPath, webhookPort } from '../../src/controller/webhook-plan.js';
import { restrictedContainer, restrictedPod } from '../workload/pod-security.js';
import { podTemplate, type PodSettings } from '../workload/pod-settings.js';
import { mergeAffinities } from './affinity.js';
import { spreadOf } from './availability.js';
import type { OperatorNames } from './names.js';
import { loadPlus } from './plus.js';

export const metricsPort = 8443;
const healthPort = 8081;
const certDir = '/etc/opkit/webhook-certificate';
const defaultResources = { requests: { cpu: '100m', memory: '192Mi' }, limits: { memory: '512Mi' } };

export interface ManagerPodProps extends PodSettings {
  readonly image: string;
  readonly replicas: number;
  readonly resources?: ResourceRequirements;
  readonly watchNamespaces?: readonly string[];
  readonly namespaceSelector?: string;
  readonly args?: readonly string[];
  readonly env?: readonly EnvVar[];
  /** Set when the manager serves webhooks. */
  readonly webhooks?: {
    /** The prefix of the chart's names, where that is not the operator's name. */
    readonly name?: string;
    /** The Secret that cert-manager fills. */
    readonly secret?: string;
  };
}

/** Adds the manager's container, as far as cdk8s-plus can describe it. */
export function addManager(deployment: kplus.Deployment, props: ManagerPodProps): void {
  const { image, watchNamespaces = [], args = [], webhooks } = props;
  const container = deployment.addContainer({
    name: 'manager',
    image,
    args: [
      // Even a single replica overlaps with its successor during an upgrade.
      '--leader-elect',
      `--metrics-bind-address=:${metricsPort}`,
      `--health-probe-bind-address=:${healthPort}`,
      ...(webhooks ? [`--webhook-bind-address=:${webhookPort}`] : []),
      ...(webhooks?.name ? [`--webhook-name=${webhooks.name}`] : []),
      ...(webhooks?.secret ? [`--webhook-cert-dir=${certDir}`] : []),
      ...watchNamespaces.map((namespace) => `--namespace=${namespace}`),
      ...(props.namespaceSelector ? [`--namespace-selector=${props.namespaceSelector}`] : []),
      ...args,
    ],
    ports: [
      { name: 'metrics', number: metricsPort },
      { name: 'health', number: healthPort },
      ...(webhooks ? [{ name: 'webhook', number: webhookPort }] : []),
    ],
    resources: {},
  });
  if (webhooks?.secret) {
    const { Secret, Volume } = loadPlus();
    const secret = Secret.fromSecretName(deployment, 'certificate', webhooks.secret);
    const volume = Volume.fromSecret(deployment, 'certificate-volume', secret, {
      name: 'webhook-certificate',
    });
    container.mount(certDir, volume, { readOnly: true });
  }
}

/** The Pod that cdk8s-plus has built, with the chart's props and with the fields that cdk8s-plus lacks. */
export function managerPod(
  { metadata, spec }: PodTemplateSpec,
  { selector }: OperatorNames,
  props: ManagerPodProps,
): PodTemplateSpec {
  // The fields that are left out hold defaults, which cannot be changed once the construct is made.
  const { serviceAccountName, containers, initContainers, volumes, hostAliases, dnsConfig, nodeName } = spec!;
  const [manager, ...others] = containers;
  const settings = {
    ...props,
    tolerations: [...(props.tolerations ?? []), ...(spec!.tolerations ?? [])],
    affinity: mergeAffinities(props.affinity as Affinity | undefined, spec!.affinity),
  };
  return podTemplate(settings, {
    metadata: { labels: {}, ...metadata },
    spec: {
      serviceAccountName,
      volumes,
      hostAliases,
      dnsConfig,
      nodeName,
      // A Service named redis in its namespace would set REDIS_PORT, and so the setting redis-port.
      enableServiceLinks: false,
      securityContext: restrictedPod(65532),
      topologySpreadConstraints: props.replicas > 1 ? spreadOf(selector) : undefined,
      initContainers: initContainers?.map(withoutCapabilities),
      containers: [managerContainer(manager!, props), ...others.map(withoutCapabilities)],
    },
  });
}

function managerContainer(manager: Container, { env, resources, webhooks }: ManagerPodProps): Container {
  // A server-side apply refuses a name that is listed twice. One that `env` refers to must stay ahead, to be expanded.
  const added = manager.env ?? [];
  const kept = env?.flatMap((own) => {
    const replacement = added.find(({ name }) => name === own.name);
    if (!replacement) return own;
    return env.some(({ value }) => value?.includes(`$(${own.name})`)) ? replacement : [];
  });
  return {
    ...manager,
    // With Always, an image that was loaded into the node, as with kind, would not start.
    imagePullPolicy: undefined,
    env: kept ? [...new Set([...kept, ...added])] : manager.env,
    // The sleep action is newer than Kubernetes 1.28, and the image may have no shell.
    lifecycle: webhooks && { preStop: { httpGet: { path: drainPath, port: webhookPort, scheme: 'HTTPS' } } },
    livenessProbe: {
      httpGet: { path: '/healthz', port: 'health' },
      initialDelaySeconds: 15,
      periodSeconds: 20,
      timeoutSeconds: 5,
    },
    readinessProbe: { httpGet: { path: '/readyz', port: 'health' }, periodSeconds: 5, timeoutSeconds: 5 },
    resources: resources ?? defaultResources,
    securityContext: restrictedContainer(),
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

/** The namespace enforces the restricted profile, and this is the one requirement that cdk8s-plus's defaults miss. */
function withoutCapabilities(container: Container): Container {
  const { securityContext } = container;
  const capabilities = { drop: ['ALL'], ...securityContext?.capabilities };
  return { ...container, securityContext: { ...securityContext, capabilities } };
}
