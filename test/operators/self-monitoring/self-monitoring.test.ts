import { Testing } from 'cdk8s';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { operatorNames } from '../../../constructs/operator/names.js';
import { SelfMonitoringChart } from '../../../operators/self-monitoring/chart.js';
import { operatorDashboard } from '../../../operators/self-monitoring/dashboard.js';
import { needs } from '../../support/needs.js';
import { promtool } from '../../constructs/monitoring/promtool.js';
import { index } from '../../constructs/monitoring/render.js';

const chart = new SelfMonitoringChart(Testing.app(), 'chart', operatorNames('demo', 'elsewhere'));
const { objects, one, files } = index(Testing.synth(chart));

test('needs no Secret and no volume, and holds the metrics-reader role', () => {
  // The dashboard has a snapshot of its own.
  expect(objects.filter((each) => each !== one('ConfigMap', 'grafana-dashboards'))).toMatchSnapshot();
  expect([one('Secret'), one('PersistentVolumeClaim')]).toEqual([undefined, undefined]);
  const binding = one('ClusterRoleBinding');
  expect(binding.roleRef.name).toBe('demo-metrics-reader');
  expect(binding.subjects).toEqual([
    {
      kind: 'ServiceAccount',
      name: one('StatefulSet').spec.template.spec.serviceAccountName,
      namespace: 'elsewhere',
    },
  ]);
  for (const object of objects)
    expect(object.metadata.namespace).toBe(object === binding ? undefined : 'elsewhere');
});

test('Prometheus listens on loopback, and its Grafana shares the Pod but not its token', () => {
  const { metadata, spec } = one('StatefulSet').spec.template;
  const [prometheus, ...others] = [...spec.containers, ...spec.initContainers];
  expect(prometheus.args).toContain('--web.listen-address=127.0.0.1:9090');
  expect(parse(files('datasources')['datasources.yaml']!).datasources[0].url).toBe('http://127.0.0.1:9090');
  const { selector, ports } = one('Service', 'grafana').spec;
  expect(metadata.labels).toMatchObject(selector);
  expect(others[0].ports).toEqual([{ name: ports[0].targetPort, containerPort: 3000 }]);
  const mountPath = '/var/run/secrets/kubernetes.io/serviceaccount';
  for (const { volumeMounts } of others)
    expect(volumeMounts).toContainEqual({ name: 'no-token', mountPath, readOnly: true });
});

test('dashboard.json is what the SDK builds', async () => {
  const built = `${JSON.stringify(operatorDashboard('operator'), null, 2)}\n`;
  await expect(built).toMatchFileSnapshot('../../../operators/self-monitoring/dashboard.json');
});

test('the dashboard has its panels side by side, on the provisioned datasource', () => {
  const { panels } = JSON.parse(files('grafana-dashboards')['operator.json']!);
  const [{ uid }] = parse(files('datasources')['datasources.yaml']!).datasources;
  expect(panels.map((panel: any) => panel.title).join(', ')).toBe(
    'Reconcile rate, Reconcile errors, Triggers, Not ready, Reconcile latency, Queue depth, API requests, Leader, Memory',
  );
  for (const panel of panels) expect(panel.datasource).toEqual({ type: 'prometheus', uid });
  expect(new Set(panels.map(({ gridPos }: any) => `${gridPos.x} ${gridPos.y}`)).size).toBe(panels.length);
});

describe('promtool test rules', () => {
  needs('promtool');
  const rules = files('prometheus-config')['rules.yml']!;
  const alerts: string[] = parse(rules).groups[0].rules.map((rule: any) => rule.alert);
  const rising = (step: number) => `0+${step}x30`;
  const passes = (name: string, labels = '') => `controller_runtime_${name}{controller="redis"${labels}}`;
  const bucket = (le: string) => passes('reconcile_time_seconds_bucket', `,le="${le}"`);
  const due = 'opkit_backup_due_timestamp_seconds{controller="redis",exported_namespace="shop",name="cache"}';
  const unready = due.replace('backup_due_timestamp_seconds', 'resource_not_ready');
  const healthy = {
    [due]: '-600x30',
    'up{}': '1x30',
    'leader_election_master_status{}': '1x30',
    [passes('reconcile_total')]: rising(100),
    [passes('reconcile_errors_total')]: rising(5),
    [passes('terminal_reconcile_errors_total')]: '0x30',
    [bucket('10')]: rising(100),
    [bucket('30')]: rising(100),
    [bucket('+Inf')]: rising(100),
    'workqueue_depth{controller="redis"}': '3x30',
    'rest_client_requests_total{code="200"}': rising(100),
    'rest_client_requests_total{code="409"}': rising(100),
    'rest_client_requests_total{code="<error>"}': rising(1),
  };
  const standby = { 'leader_election_master_status{instance="b"}': '0x30', 'up{instance="b"}': '1x30' };
  const warning = { severity: 'warning', controller: 'redis' };

  // The series that differ from a healthy operator's, and the one alert that fires after 25 minutes, if any.
  test.each<[string, object, string?, object?, string?]>([
    ['all is well', {}],
    [
      'specs are refused',
      {
        [passes('reconcile_errors_total')]: rising(50),
        [passes('terminal_reconcile_errors_total')]: rising(50),
      },
    ],
    ['a standby has a queue', { ...standby, 'workqueue_depth{instance="b",controller="redis"}': '500x30' }],
    ['a standby is down', { 'up{instance="b"}': '0x30' }],
    ['a backlog is new', { 'workqueue_depth{controller="redis"}': '0x15 500x15' }],
    [
      'scrapes fail',
      { 'up{}': '1 0x30' },
      'OperatorDown',
      { severity: 'critical' },
      'No Pod of the operator can be scraped.',
    ],
    [
      'no Pod is found',
      { 'up{}': '1 stale' },
      'OperatorDown',
      { severity: 'critical' },
      'No Pod of the operator can be scraped.',
    ],
    [
      'nobody leads',
      { ...standby, 'leader_election_master_status{}': '0x30' },
      'OperatorHasNoLeader',
      { severity: 'critical' },
      'No Pod holds the lease, so nothing is reconciled.',
    ],
    [
      'passes fail',
      { [passes('reconcile_errors_total')]: rising(20) },
      'OperatorReconcileErrors',
      warning,
      'Over 10% of the passes of redis fail.',
    ],
    [
      'passes are slow',
      { [bucket('10')]: rising(90) },
      'OperatorReconcileSlow',
      warning,
      'The slowest passes of redis take over 10 seconds.',
    ],
    [
      'the queue stays long',
      { 'workqueue_depth{controller="redis"}': '500x30' },
      'OperatorQueueBacklog',
      warning,
      'Over 100 resources wait for redis.',
    ],
    [
      'requests fail',
      { 'rest_client_requests_total{code="<error>"}': rising(50) },
      'OperatorApiErrors',
      { severity: 'warning' },
      "Over 10% of the operator's requests to the API server fail.",
    ],
    [
      'resources take turns to roll out',
      { [unready]: '_x19 1x3 stale', [unready.replace('cache', 'b')]: '_x22 1x8' },
    ],
    [
      'a resource stays unready',
      { [unready]: '_x18 1x12' },
      'ResourceNotReady',
      { ...warning, exported_namespace: 'shop', name: 'cache' },
      'redis shop/cache is not ready; "opkit why" gives the cause.',
    ],
    [
      'a backup is late',
      { [due]: '-3000x30' },
      'BackupLate',
      { ...warning, exported_namespace: 'shop', name: 'cache' },
      'The backup of redis shop/cache is over an hour late.',
    ],
  ])('when %s', (_, changes, firing, labels, summary) => {
    const input_series = Object.entries({ ...healthy, ...changes }).map(([series, values]) => ({
      series: series.replace('{', `{job="operator",${series.includes('instance') ? '' : 'instance="a",'}`),
      values,
    }));
    const alert_rule_test = alerts.map((alertname) => ({
      alertname,
      eval_time: '25m',
      exp_alerts:
        alertname === firing
          ? [{ exp_labels: { job: 'operator', ...labels }, exp_annotations: { summary } }]
          : [],
    }));
    expect(alerts).toEqual(expect.arrayContaining(firing ? [firing] : []));
    const tests = JSON.stringify({
      rule_files: ['rules.yml'],
      tests: [{ interval: '1m', input_series, alert_rule_test }],
    });
    const { ok, output } = promtool(['test', 'rules', 'tests.yml'], {
      'rules.yml': rules,
      'tests.yml': tests,
    });
    expect(ok, output).toBe(true);
  });
});
