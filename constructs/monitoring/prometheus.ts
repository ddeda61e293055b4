import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import type { Container, Probe, Volume } from 'kubernetes-types/core/v1.js';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import { ConfigMap, Role, RoleBinding, ServiceAccount } from '../../src/kube/built-in.js';
import { addPrometheusBackup } from '../backup/prometheus.js';
import { withRestore } from '../backup/restic.js';
import { Manifest } from '../manifest.js';
import { restrictedContainer, restrictedPod } from '../workload/pod-security.js';
import { addStatefulWorkload } from '../workload/storage.js';
import { configAnnotation, imageOf, resourcesOf, workloadNames } from '../workload/workload.js';
import { configDir, prometheusFiles, secretsDir, secretsOf } from './prometheus-config.js';
import type { MonitoringStackProps, PrometheusProps } from './props.js';
import { addService, ports } from './service.js';

const read = ['get', 'list', 'watch'];

/** EndpointSlices say no more than Endpoints do, and a user's own configuration may use either. */
export const discoveryRules: PolicyRule[] = [
  { apiGroups: [''], resources: ['endpoints', 'pods', 'services'], verbs: read },
  { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs: read },
];

export class Prometheus extends Construct {
  constructor(scope: Construct, id: string, stack: MonitoringStackProps) {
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
    new Manifest(this, 'config', ConfigMap, { metadata: { name: `${name}-config`, labels }, data: files });
    addService(this, 'prometheus', stack);

    const sources = secretsOf(props).map(({ name, key }) => ({
      secret: { name, items: [{ key, path: `${name}/${key}` }] },
    }));
    const volumes: Volume[] = [{ name: 'config', configMap: { name: `${name}-config` } }];
    if (sources.length > 0) volumes.push({ name: 'secrets', projected: { sources } });
    if (props.backup) addPrometheusBackup(this, props.backup, stack, props);
    addStatefulWorkload(this, {
      names,
      storage: props.storage,
      settings: props,
      annotations: configAnnotation(files),
      pod: withRestore('prometheus', stack.name, props.restoreFrom, {
        serviceAccountName: name,
        enableServiceLinks: false,
        securityContext: restrictedPod(65534),
        // Time to flush the remote-write queues and close the database.
        terminationGracePeriodSeconds: 300,
        containers: [container(props, sources.length > 0)],
        volumes,
      }),
    });
  }
}

function container(props: PrometheusProps, hasSecrets: boolean): Container {
  const { retention = '15d', remoteWriteReceiver, externalLabels = {} } = props;
  const args = [
    `--config.file=${configDir}/prometheus.yml`,
    '--storage.tsdb.path=/prometheus',
    `--storage.tsdb.retention.time=${retention}`,
  ];
  if (remoteWriteReceiver) args.push('--web.enable-remote-write-receiver');
  // Version 3 always reads $$ as $, and ignores this feature's name. Version 2 does so only when asked.
  if (Object.values(externalLabels).some((value) => value.includes('$'))) {
    args.push('--enable-feature=expand-external-labels');
  }
  const probe = (path: string): Probe => ({ httpGet: { path, port: 'http' }, timeoutSeconds: 5 });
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
