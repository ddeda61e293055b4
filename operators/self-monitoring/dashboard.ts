// After a change here, write dashboard.json with `npx vitest run test/operators/self-monitoring -u`.
import {
  DashboardBuilder,
  DashboardCursorSync,
  type Dashboard,
} from '@grafana/grafana-foundation-sdk/dashboard';
import { DataqueryBuilder } from '@grafana/grafana-foundation-sdk/prometheus';
import { PanelBuilder } from '@grafana/grafana-foundation-sdk/timeseries';

// The uid that MonitoringStack gives its own Prometheus.
const datasource = { type: 'prometheus', uid: 'prometheus' };

/** A graph of `queries`, each under its legend. */
function panel(
  title: string,
  unit: string,
  description: string,
  queries: Record<string, string>,
): PanelBuilder {
  const builder = new PanelBuilder()
    .title(title)
    .description(description)
    .datasource(datasource)
    .unit(unit)
    .min(0)
    .span(12)
    .height(8);
  Object.entries(queries).forEach(([legend, expr], index) =>
    builder.withTarget(new DataqueryBuilder().refId('ABCDEF'.charAt(index)).expr(expr).legendFormat(legend)),
  );
  return builder;
}

/** The dashboard for the operator that Prometheus scrapes as `job`. */
export function operatorDashboard(job: string): Dashboard {
  const series = (metric: string): string => `${metric}{job="${job}"}`;
  const rate = (metric: string, by: string): string =>
    `sum by (${by}) (rate(${series(metric)}[$__rate_interval]))`;
  const latency = (quantile: number): string =>
    `histogram_quantile(${quantile}, ${rate('controller_runtime_reconcile_time_seconds_bucket', 'controller, le')})`;
  const panels = [
    panel('Reconcile rate', 'ops', 'Passes a second, by result.', {
      '{{controller}} {{result}}': rate('controller_runtime_reconcile_total', 'controller, result'),
    }),
    panel('Reconcile errors', 'ops', 'Passes that failed. A refused one waits for its spec to change.', {
      '{{controller}} all': rate('controller_runtime_reconcile_errors_total', 'controller'),
      '{{controller}} refused': rate('controller_runtime_terminal_reconcile_errors_total', 'controller'),
    }),
    panel('Triggers', 'ops', 'What asks for passes. Several triggers may share one pass.', {
      '{{controller}} {{trigger}}': rate('opkit_reconcile_triggers_total', 'controller, trigger'),
    }),
    panel('Not ready', 'short', 'Resources that are not ready, by reason. "opkit why" explains each.', {
      '{{controller}} {{reason}}': `sum by (controller, reason) (${series('opkit_resources_not_ready')})`,
    }),
    panel('Reconcile latency', 's', 'The length of a pass.', {
      '{{controller}} p50': latency(0.5),
      '{{controller}} p99': latency(0.99),
    }),
    panel('Queue depth', 'short', 'Resources that wait for a pass.', {
      '{{controller}} {{pod}}': `sum by (controller, pod) (${series('workqueue_depth')})`,
    }),
    panel('API requests', 'reqps', 'Requests to the API server, by method and status.', {
      '{{method}} {{code}}': rate('rest_client_requests_total', 'method, code'),
    }),
    panel('Leader', 'bool_yes_no', 'The Pod that holds the lease.', {
      '{{pod}}': `max by (pod) (${series('leader_election_master_status')})`,
    }),
    panel('Memory', 'bytes', "Each Pod's resident memory, and the part of it that JavaScript objects take.", {
      '{{pod}} resident': series('process_resident_memory_bytes'),
      '{{pod}} heap': series('nodejs_heap_size_used_bytes'),
    }),
  ];
  const dashboard = new DashboardBuilder('Operator')
    .tags(['operator'])
    .time({ from: 'now-1h', to: 'now' })
    .refresh('30s')
    .tooltip(DashboardCursorSync.Crosshair);
  panels.forEach((each, index) => dashboard.withPanel(each.id(index + 1)));
  return dashboard.build();
}
