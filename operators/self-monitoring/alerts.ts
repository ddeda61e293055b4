import type { RuleGroup } from 'cdk8s-operator-kit/constructs';

/** The alerts for the operator that Prometheus scrapes as `job`. */
export function operatorAlerts(job: string): RuleGroup {
  const of = `job="${job}"`;
  const rate = (metric: string, more = ''): string => `rate(${metric}{${of}${more}}[5m])`;
  const perController = (metric: string): string =>
    `sum by (job, controller) (${rate(`controller_runtime_${metric}`)})`;
  const alert = (
    name: string,
    severity: string,
    wait: string,
    expr: string,
    summary: string,
  ): RuleGroup['rules'][number] => ({
    alert: name,
    expr,
    for: wait,
    labels: { severity },
    annotations: { summary },
  });
  return {
    name: job,
    rules: [
      alert(
        'OperatorDown',
        'critical',
        '5m',
        `absent(up{${of}}) or max by (job) (up{${of}}) == 0`,
        'No Pod of the operator can be scraped.',
      ),
      alert(
        'OperatorHasNoLeader',
        'critical',
        '5m',
        `max by (job) (leader_election_master_status{${of}}) == 0`,
        'No Pod holds the lease, so nothing is reconciled.',
      ),
      // A refused spec counts as an error too, but it is for its author to mend.
      alert(
        'OperatorReconcileErrors',
        'warning',
        '15m',
        `(${perController('reconcile_errors_total')} - ${perController('terminal_reconcile_errors_total')}) / ${perController('reconcile_total')} > 0.1`,
        'Over 10% of the passes of {{ $labels.controller }} fail.',
      ),
      alert(
        'OperatorReconcileSlow',
        'warning',
        '15m',
        `histogram_quantile(0.99, sum by (job, controller, le) (${rate('controller_runtime_reconcile_time_seconds_bucket')})) > 10`,
        'The slowest passes of {{ $labels.controller }} take over 10 seconds.',
      ),
      alert(
        'OperatorQueueBacklog',
        'warning',
        '15m',
        `sum by (job, controller) (workqueue_depth{${of}} and on (instance) leader_election_master_status{${of}} == 1) > 100`,
        'Over 100 resources wait for {{ $labels.controller }}.',
      ),
      alert(
        'OperatorApiErrors',
        'warning',
        '15m',
        `sum by (job) (${rate('rest_client_requests_total', ',code=~"401|403|429|5..|<error>"')}) / sum by (job) (${rate('rest_client_requests_total')}) > 0.1`,
        "Over 10% of the operator's requests to the API server fail.",
      ),
      // The scrape gives `namespace` to the operator's Pod, and renames the resource's.
      alert(
        'ResourceNotReady',
        'warning',
        '5m',
        `max by (job, controller, exported_namespace, name) (opkit_resource_not_ready{${of}}) == 1`,
        '{{ $labels.controller }} {{ $labels.exported_namespace }}/{{ $labels.name }} is not ready; "opkit why" gives the cause.',
      ),
      alert(
        'BackupLate',
        'warning',
        '5m',
        `time() - max by (job, controller, exported_namespace, name) (opkit_backup_due_timestamp_seconds{${of}}) > 3600`,
        'The backup of {{ $labels.controller }} {{ $labels.exported_namespace }}/{{ $labels.name }} is over an hour late.',
      ),
    ],
  };
}
