import type { Frozen, Stored } from 'cdk8s-operator-kit';
import { MonitoringStack, type Problem } from 'cdk8s-operator-kit/constructs';
import { autoscalingProblems } from '../shared/autoscaling/fields.js';
import type { MonitorStack } from './kind.js';

/**
 * What the schema cannot see: configuration, rules and dashboards that do not parse or are too large. A path starts
 * with `spec.`, and its message reads on from it.
 */
export function checkMonitorStack(spec: Frozen<Stored<typeof MonitorStack>['spec']>): Problem[] {
  const scaling = [...autoscalingProblems(spec.prometheus)].map((each) => ({
    ...each,
    path: `prometheus.${each.path}`,
  }));
  return [...MonitoringStack.check(spec), ...scaling].map(({ path, message }) => ({
    path: `spec.${path}`,
    message,
  }));
}
