import { Construct } from 'constructs';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import type { Frozen } from '../../src/util/frozen.js';
import { dataProblems } from '../backup/props.js';
import { podProblems } from '../workload/pod-settings.js';
import { labelProblems, resourceProblems, throwIfAny, type Problem } from '../workload/problems.js';
import { storageProblems } from '../workload/storage.js';
import { workloadNames, type IdentityProps, type WorkloadNames } from '../workload/workload.js';
import { datasourceProblems } from './check-grafana.js';
import { prometheusProblems } from './check-prometheus.js';
import { dashboardFiles } from './dashboards.js';
import { datasourcesOf, Grafana } from './grafana.js';
import { discoveryRules, Prometheus } from './prometheus.js';
import type { MonitoringStackProps } from './props.js';
import { sharesPod } from './service.js';

/** Prometheus and Grafana in the chart's namespace. It holds no cluster-wide right. */
export class MonitoringStack extends Construct {
  /** The rules of Prometheus' Role, for the `grants` of a controller that renders the stack. */
  static readonly grants: readonly Frozen<PolicyRule>[] = discoveryRules;

  /** The names and labels that its objects get. Prometheus' ServiceAccount is named like its Service. */
  static names(props: IdentityProps): { prometheus: WorkloadNames; grafana: WorkloadNames } {
    return { prometheus: workloadNames('prometheus', props), grafana: workloadNames('grafana', props) };
  }

  /** What the constructor would throw for. A component that is not enabled is not looked at. */
  static check(props: Omit<MonitoringStackProps, 'name'>): Problem[] {
    const { prometheus = {}, grafana = {} } = props;
    const problems = labelProblems('labels', props.labels);
    for (const [name, component] of Object.entries({ prometheus, grafana })) {
      if (component.enabled === false) continue;
      problems.push(
        ...labelProblems(`${name}.service.labels`, component.service?.labels),
        ...resourceProblems(`${name}.resources`, component),
        ...podProblems(`${name}.`, component),
        ...storageProblems(`${name}.`, component.storage),
      );
    }
    if (prometheus.enabled !== false)
      problems.push(...prometheusProblems(prometheus), ...dataProblems('prometheus.', prometheus));
    if (grafana.enabled !== false) {
      const datasources = datasourcesOf({ ...props, name: 'any' });
      problems.push(
        ...datasourceProblems(datasources),
        ...dashboardFiles(grafana.dashboards ?? [], datasources).problems,
      );
    }
    return problems;
  }

  constructor(scope: Construct, id: string, props: MonitoringStackProps) {
    super(scope, id);
    throwIfAny(`MonitoringStack ${props.name}`, MonitoringStack.check(props));
    const hasGrafana = props.grafana?.enabled !== false;
    const guest = hasGrafana && sharesPod(props) ? new Grafana(this, 'grafana', props) : undefined;
    if (props.prometheus?.enabled !== false) new Prometheus(this, 'prometheus', props, guest?.pod);
    if (hasGrafana && !guest) new Grafana(this, 'grafana', props);
  }
}
