import { defineKind, Pod, schema, z } from 'cdk8s-operator-kit';
import { autoscaling, autoscalingStatus } from '../shared/autoscaling/fields.js';
import { backupFields, backupStatusFields } from '../shared/backup-fields.js';
import { containerFields, storage, warnings } from '../shared/fields.js';
import { podFields } from '../shared/pod-fields.js';

const name = z.string().min(1).max(190);
const url = z.string().max(4096);
const textMap = schema.size(z.record(z.string(), z.string().max(8192)), { max: 64 });
const texts = textMap.optional();
const labels = schema.size(z.record(z.string(), z.string().max(63)), { max: 64 }).optional();
// Prometheus' durations have days, weeks and years, which Kubernetes' lack.
const duration = z
  .string()
  .min(1)
  .max(32)
  .regex(/^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$/);

const component = {
  enabled: z.boolean().default(true).describe('With false, its objects are removed, but for its volume.'),
  ...containerFields,
  ...podFields,
  storage,
  service: z
    .object({
      type: z.enum(['ClusterIP', 'NodePort', 'LoadBalancer']).optional().describe('Unset means ClusterIP.'),
      port: z
        .int()
        .min(1)
        .max(65535)
        .optional()
        .describe('Unset means 9090 for Prometheus, 3000 for Grafana.'),
      nodePort: z.int().min(30000).max(32767).optional().describe('Ignored for ClusterIP.'),
      labels: labels.describe('More labels, for the Service alone.'),
    })
    .optional()
    .describe('Its Service.'),
};

const rule = z.object({
  alert: name.optional().describe('The name of the alert. A rule has either alert or record.'),
  record: name.optional().describe('The name of the series to record.'),
  expr: z.string().max(16384).describe('The PromQL expression.'),
  for: duration.optional().describe('How long the expression must hold before the alert fires.'),
  keep_firing_for: duration
    .optional()
    .describe('How long the alert goes on after the expression stops holding.'),
  labels: texts.describe('Labels for the alert or the series.'),
  annotations: texts.describe('Annotations for the alert.'),
});

const ruleGroup = z.object({
  name: name.describe('The name of the group.'),
  interval: duration.optional().describe('How often it is evaluated. Unset means the global interval.'),
  query_offset: duration.optional().describe('How far into the past its rules are evaluated.'),
  limit: z.int().min(0).optional().describe('A rule that gives more series or alerts fails. 0 is no limit.'),
  labels: texts.describe("Labels for what each of its rules gives. A rule's own win."),
  rules: z.array(rule).max(1000).describe('Its rules, evaluated in order.'),
});

const credentials = {
  basicAuth: z
    .object({
      username: name.describe('The user name.'),
      passwordSecretRef: schema.secretKeyRef({ key: 'password' }).describe('The password.'),
    })
    .optional()
    .describe('HTTP basic authentication.'),
  bearerTokenSecretRef: schema.secretKeyRef({ key: 'token' }).optional().describe('A bearer token.'),
  caSecretRef: schema
    .secretKeyRef({ key: 'ca.crt' })
    .optional()
    .describe("The authority that signed the receiver's certificate, in PEM."),
};

const remoteWrite = z.object({
  url: schema.sensitive(url).describe('Such as https://metrics.example.com/api/v1/write.'),
  ...credentials,
  headers: schema.sensitive(textMap).optional().describe('More HTTP headers, such as X-Scope-OrgID.'),
});

const alertmanager = z.object({
  url: url.describe('Such as http://alertmanager.monitoring:9093.'),
  ...credentials,
});

const prometheus = z.object({
  ...component,
  autoscaling,
  ...backupFields,
  retention: duration.default('15d').describe('How long samples are kept.'),
  retentionSize: schema
    .quantity({ positive: true })
    .optional()
    .describe('The oldest samples go once the data is this large. Unset, and at most, 80% of the volume.'),
  // It can send any file of the Pod anywhere: the mounted Secrets, and the token of its ServiceAccount.
  config: schema
    .sensitive(schema.destination(schema.requires(z.string(), 'create', Pod)))
    .optional()
    .describe('A whole prometheus.yml. Unset, it scrapes the annotated Pods and Services of its namespace.'),
  rules: z.array(ruleGroup).max(256).optional().describe('Groups of alert and recording rules.'),
  externalLabels: texts.describe('Put on every sample and alert that leaves this Prometheus.'),
  remoteWrite: z.array(remoteWrite).max(16).optional().describe('Where to send samples.'),
  alertmanagers: z
    .array(alertmanager)
    .max(16)
    .optional()
    .describe('Where to send alerts. Each gets all of them.'),
  remoteWriteReceiver: z
    .boolean()
    .optional()
    .describe('Accepts samples at /api/v1/write from anyone who can reach it. Unset means false.'),
});

// Grafana sends no credentials to these.
const openUrl = schema.destination(url, false);

const datasource = z.object({
  name: name.describe('The name that Grafana shows. Its uid comes from this.'),
  type: name.describe("The plugin's id, such as prometheus or loki."),
  url: openUrl.describe('Its address, as the Grafana Pod reaches it.'),
});

const dashboard = z.object({
  name: name.describe('Names its file, and is its title if it has none.'),
  json: z.string().optional().describe('The dashboard, as Grafana exports it. Give either json or url.'),
  url: schema
    .sensitive(openUrl)
    .optional()
    .describe('An address that the Grafana Pod fetches the dashboard from.'),
});

const grafana = z.object({
  ...component,
  adminPassword: schema
    .sensitive(z.string().max(1024))
    .optional()
    .describe(
      'The password of admin. Whoever can read this resource can see it: prefer adminPasswordSecretRef.',
    ),
  adminPasswordSecretRef: schema
    .secretKeyRef({ key: 'password' })
    .optional()
    .describe('The password of admin. It wins over adminPassword. With neither, one is generated.'),
  datasources: z.array(datasource).max(64).optional().describe("Unset means the stack's own Prometheus."),
  dashboards: z.array(dashboard).max(256).optional().describe('The dashboards to provision.'),
});

const componentStatus = z
  .object({
    ready: z.boolean().describe('Whether its workload has rolled out.'),
    replicas: z.int().optional().describe('How many of its Pods are ready.'),
    message: z.string().optional().describe('Its state, and why if it is not ready.'),
    endpoint: z.string().optional().describe('Its URL inside the cluster.'),
  })
  .optional();

/** Prometheus and Grafana. The API is that of the Go monitor-operator, with more fields. */
export const MonitorStack = defineKind({
  group: 'monitoring.cillian.website',
  version: 'v1',
  kind: 'MonitorStack',
  description: 'Runs Prometheus and Grafana in its namespace.',
  spec: z.object({
    prometheus: prometheus.prefault({}).describe('The Prometheus server.'),
    grafana: grafana.prefault({}).describe('The Grafana server.'),
    labels: labels.describe('Put on every child and Pod, and never in a selector.'),
    namespace: z.string().max(63).optional().describe("If set, it must be the resource's own namespace."),
  }),
  status: z.object({
    phase: z
      .enum(['Pending', 'Updating', 'Ready', 'Failed'])
      .optional()
      .describe('Ready means that the current spec has rolled out.'),
    message: z.string().optional().describe('Why it is in this phase.'),
    lastUpdated: z.iso.datetime().optional().describe('When the status last changed.'),
    prometheusStatus: componentStatus.describe('The state of Prometheus.'),
    grafanaStatus: componentStatus.describe('The state of Grafana.'),
    warnings,
    autoscaling: autoscalingStatus,
    ...backupStatusFields,
  }),
  columns: {
    Phase: 'status.phase',
    Prometheus: 'status.prometheusStatus.ready',
    Grafana: 'status.grafanaStatus.ready',
  },
});
