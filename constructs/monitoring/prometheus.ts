import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import type { Container, PodSpec, Probe } from 'kubernetes-types/core/v1.js';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import { Role, RoleBinding, ServiceAccount } from '../../src/kube/built-in.js';
import { parseQuantity } from '../../src/kube/quantity.js';
import { withPrometheusBackup } from '../backup/prometheus.js';
import { Manifest } from '../manifest.js';
import { restrictedContainer, restrictedPod } from '../workload/pod-security.js';
import { addStatefulWorkload } from '../workload/storage.js';
import { configAnnotation, imageOf, resourcesOf, workloadNames } from '../workload/workload.js';
import { addFilesVolume } from './files-volume.js';
import type { GrafanaPod } from './grafana.js';
import { configDir, prometheusFiles, secretsDir, secretsOf } from './prometheus-config.js';
import type { MonitoringStackProps, PrometheusProps } from './props.js';
import { addService, loopbackAddress, ports } from './service.js';

const read = ['get', 'list', 'watch'];
const defaultSize = '10Gi';
// Compaction writes a new block before it deletes those that it merges.
const dataShare = 0.8;

/** EndpointSlices say no more than Endpoints do, and a user's own configuration may use either. */
export const discoveryRules: PolicyRule[] = [
  { apiGroups: [''], resources: ['endpoints', 'pods', 'services'], verbs: read },
  { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs: read },
];

export class Prometheus extends Construct {
  /** @param grafana Its containers, if they run in this Pod. */
  constructor(scope: Construct, id: string, stack: MonitoringStackProps, grafana?: GrafanaPod) {
    super(scope, id);
    const { prometheus: props = {} } = stack;
    const { namespace } = Chart.of(this);
    const names = workloadNames('prometheus', stack);
    const { service: name, labels } = names;
    const metadata = { name, labels };

    new Manifest(this, 'account', ServiceAccount, { metadata });
    new Manifest(this, 'role', Role, { metadata, rules: discoveryRules });
    new Manifest(this, 'binding', RoleBinding, {
      metadata,
      roleRef: { apiGroup: Role.group, kind: Role.kind, name },
      subjects: [{ kind: 'ServiceAccount', name, namespace }],
    });

    const files = prometheusFiles(props, namespace);
    const sensitive = !!(props.config?.trim() || props.remoteWrite?.length);
    const volumes = [addFilesVolume(this, 'config', { names, files, sensitive })];
    addService(this, 'prometheus', stack);

    const sources = secretsOf(props).map(({ name, key }) => ({
      secret: { name, items: [{ key, path: `${name}/${key}` }] },
    }));
    if (sources.length > 0) volumes.push({ name: 'secrets', projected: { sources } });
    const pod = withPrometheusBackup(this, stack, props, {
      serviceAccountName: name,
      enableServiceLinks: false,
      securityContext: restrictedPod(65534),
      // Time to flush the remote-write queues and close the database.
      terminationGracePeriodSeconds: 300,
      containers: [container(stack, sources.length > 0)],
      volumes,
    });
    addStatefulWorkload(this, {
      names,
      storage: props.storage,
      defaultSize,
      settings: props,
      annotations: configAnnotation(files, ...(grafana?.files ?? [])),
      pod: grafana ? withGrafana(pod, grafana) : pod,
    });
  }
}

function withGrafana(pod: PodSpec, grafana: GrafanaPod): PodSpec {
  // Kubernetes gives no token to a container that already mounts something there.
  const mount = {
    name: 'no-token',
    mountPath: '/var/run/secrets/kubernetes.io/serviceaccount',
    readOnly: true,
  };
  const withoutToken = (each: Container): Container => ({
    ...each,
    volumeMounts: [...(each.volumeMounts ?? []), mount],
  });
  return {
    ...pod,
    initContainers: [...(pod.initContainers ?? []), ...grafana.initContainers.map(withoutToken)],
    containers: [...pod.containers, ...grafana.containers.map(withoutToken)],
    volumes: [...(pod.volumes ?? []), ...grafana.volumes, { name: mount.name, emptyDir: {} }],
  };
}

/** In bytes; Infinity for no bound. */
function sizeBound({ storage = {}, volumeCapacity, retentionSize }: PrometheusProps): number {
  const sizes = storage.ephemeral
    ? []
    : [storage.size || defaultSize, ...(volumeCapacity ? [volumeCapacity] : [])];
  const ofVolume = dataShare * Math.min(...sizes.map((size) => parseQuantity(size)));
  return Math.floor(Math.min(ofVolume, retentionSize ? parseQuantity(retentionSize) : Infinity));
}

function container(stack: MonitoringStackProps, hasSecrets: boolean): Container {
  const { prometheus: props = {} } = stack;
  const { retention = '15d', remoteWriteReceiver, externalLabels = {} } = props;
  const args = [
    `--config.file=${configDir}/prometheus.yml`,
    '--storage.tsdb.path=/prometheus',
    `--storage.tsdb.retention.time=${retention}`,
  ];
  const bound = sizeBound(props);
  if (bound < Infinity) args.push(`--storage.tsdb.retention.size=${bound}B`);
  if (stack.private) args.push(`--web.listen-address=${loopbackAddress}`);
  if (remoteWriteReceiver) args.push('--web.enable-remote-write-receiver');
  // Version 3 always reads $$ as $, and ignores this feature's name. Version 2 does so only when asked.
  if (Object.values(externalLabels).some((value) => value.includes('$'))) {
    args.push('--enable-feature=expand-external-labels');
  }
  const probe = (path: string): Probe => ({
    // The kubelet's own requests go to the Pod's address.
    ...(stack.private
      ? {
          exec: {
            command: ['wget', '-q', '-Y', 'off', '-O', '/dev/null', `http://${loopbackAddress}${path}`],
          },
        }
      : { httpGet: { path, port: 'http' } }),
    timeoutSeconds: 5,
  });
  return {
    name: 'prometheus',
    image: imageOf(props, { image: 'prom/prometheus', tag: 'v3.14.0' }),
    args,
    ports: [{ name: 'http', containerPort: ports.prometheus }],
    // It is healthy, though not ready, while it replays its log, so a long replay is not cut short.
    livenessProbe: { ...probe('/-/healthy'), periodSeconds: 20, failureThreshold: 6 },
    readinessProbe: { ...probe('/-/ready'), periodSeconds: 5 },
    resources: resourcesOf(props, '256Mi'),
    volumeMounts: [
      { name: 'data', mountPath: '/prometheus' },
      { name: 'config', mountPath: configDir, readOnly: true },
      ...(hasSecrets ? [{ name: 'secrets', mountPath: secretsDir, readOnly: true }] : []),
    ],
    securityContext: restrictedContainer(),
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}
