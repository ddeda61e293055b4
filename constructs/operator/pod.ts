import type { EnvVar, PodSpec, ResourceRequirements } from 'kubernetes-types/core/v1.js';
import { drainPath } from '../../src/controller/webhook-plan.js';
import { restrictedContainer, restrictedPod } from '../workload/pod-security.js';
import { spreadOf } from './availability.js';
import type { OperatorNames } from './names.js';

export const metricsPort = 8443;
export const webhookPort = 9443;
const healthPort = 8081;
const certDir = '/etc/opkit/webhook-certificate';
const defaultResources = { requests: { cpu: '100m', memory: '192Mi' }, limits: { memory: '512Mi' } };

export interface ManagerPodProps {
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

/** The Pod that runs an operator. */
export function managerPod({ manager, selector }: OperatorNames, props: ManagerPodProps): PodSpec {
  const { image, replicas, watchNamespaces = [], args = [], webhooks } = props;
  const secretName = webhooks?.secret;
  return {
    serviceAccountName: manager,
    securityContext: restrictedPod(65532),
    topologySpreadConstraints: replicas > 1 ? spreadOf(selector) : undefined,
    volumes: secretName ? [{ name: 'webhook-certificate', secret: { secretName } }] : undefined,
    containers: [
      {
        name: 'manager',
        image,
        args: [
          // Even a single replica overlaps with its successor during an upgrade.
          '--leader-elect',
          `--metrics-bind-address=:${metricsPort}`,
          `--health-probe-bind-address=:${healthPort}`,
          ...(webhooks ? [`--webhook-bind-address=:${webhookPort}`] : []),
          ...(webhooks?.name ? [`--webhook-name=${webhooks.name}`] : []),
          ...(secretName ? [`--webhook-cert-dir=${certDir}`] : []),
          ...watchNamespaces.map((namespace) => `--namespace=${namespace}`),
          ...(props.namespaceSelector ? [`--namespace-selector=${props.namespaceSelector}`] : []),
          ...args,
        ],
        env: props.env && [...props.env],
        ports: [
          { name: 'metrics', containerPort: metricsPort },
          { name: 'health', containerPort: healthPort },
          ...(webhooks ? [{ name: 'webhook', containerPort: webhookPort }] : []),
        ],
        volumeMounts: secretName
          ? [{ name: 'webhook-certificate', mountPath: certDir, readOnly: true }]
          : undefined,
        // The sleep action is newer than Kubernetes 1.28, and the image may have no shell.
        lifecycle: webhooks && {
          preStop: { httpGet: { path: drainPath, port: webhookPort, scheme: 'HTTPS' } },
        },
        livenessProbe: {
          httpGet: { path: '/healthz', port: 'health' },
          initialDelaySeconds: 15,
          periodSeconds: 20,
          timeoutSeconds: 5,
        },
        readinessProbe: { httpGet: { path: '/readyz', port: 'health' }, periodSeconds: 5, timeoutSeconds: 5 },
        resources: props.resources ?? defaultResources,
        securityContext: restrictedContainer(),
        terminationMessagePolicy: 'FallbackToLogsOnError',
      },
    ],
  };
}
