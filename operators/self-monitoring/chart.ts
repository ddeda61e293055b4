import { readFileSync } from 'node:fs';
import { Chart } from 'cdk8s';
import { ClusterRole, ClusterRoleBinding } from 'cdk8s-operator-kit';
import {
  Manifest,
  MonitoringStack,
  type OperatorNames,
  type PodSettings,
} from 'cdk8s-operator-kit/constructs';
import type { Construct } from 'constructs';
import { operatorAlerts } from './alerts.js';

// The dashboard's queries name it too.
const job = 'operator';
// Written from dashboard.ts, whose SDK would take longer to load than cdk8s does.
const dashboard = readFileSync(new URL('dashboard.json', import.meta.url), 'utf8');

/** Prometheus and Grafana beside an operator, with its dashboard and alerts. */
export class SelfMonitoringChart extends Chart {
  constructor(scope: Construct, id: string, names: OperatorNames, pods: PodSettings = {}) {
    const { prefix: name, namespace, metricsReader } = names;
    super(scope, id, { namespace });
    // With no volume, it starts on a cluster that has no storage class.
    new MonitoringStack(this, 'stack', {
      name,
      // It holds the right to read the guarded metrics, and has no sign-in.
      private: true,
      prometheus: {
        ...pods,
        storage: { ephemeral: true },
        scrapeConfigs: [operatorJob(names)],
        rules: [operatorAlerts(job)],
      },
      grafana: { storage: { ephemeral: true }, dashboards: [{ name: 'operator', json: dashboard }] },
    });
    const { service: account, labels } = MonitoringStack.names({ name }).prometheus;
    new Manifest(this, 'metrics-reader', ClusterRoleBinding, {
      metadata: { name: `${account}-metrics-reader`, labels },
      roleRef: { apiGroup: ClusterRole.group, kind: ClusterRole.kind, name: metricsReader },
      subjects: [{ kind: 'ServiceAccount', name: account, namespace }],
    });
  }
}

/** The one job that sends Prometheus' token, so it selects the manager's Pods and nothing else. */
function operatorJob({ namespace, selector }: OperatorNames): object {
  const label = Object.entries(selector)
    .map((pair) => pair.join('='))
    .join(',');
  return {
    job_name: job,
    scheme: 'https',
    authorization: { credentials_file: '/var/run/secrets/kubernetes.io/serviceaccount/token' },
    // Each Pod makes its own certificate at start, so there is no authority to check it against.
    tls_config: { insecure_skip_verify: true },
    kubernetes_sd_configs: [
      { role: 'pod', namespaces: { names: [namespace] }, selectors: [{ role: 'pod', label }] },
    ],
    relabel_configs: [
      { source_labels: ['__meta_kubernetes_pod_container_port_name'], regex: 'metrics', action: 'keep' },
      { source_labels: ['__meta_kubernetes_pod_phase'], regex: 'Running', action: 'keep' },
      { source_labels: ['__meta_kubernetes_namespace'], target_label: 'namespace' },
      { source_labels: ['__meta_kubernetes_pod_name'], target_label: 'pod' },
    ],
  };
}
