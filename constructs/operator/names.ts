import { NAMESPACE_NAME, OPERATOR_NAME } from '../../src/kube/names.js';

/** The names of an operator's objects. Installed clusters hold them, so they never change. */
export interface OperatorNames {
  /** What every other name starts with. */
  readonly prefix: string;
  readonly namespace: string;
  /** The Deployment and its ServiceAccount. */
  readonly manager: string;
  readonly metricsService: string;
  /** The ClusterRole to bind to whoever may read the metrics. */
  readonly metricsReader: string;
  /** The labels that select the manager's Pods. */
  readonly selector: Readonly<Record<string, string>>;
}

export function operatorNames(prefix: string, namespace: string): OperatorNames {
  if (!OPERATOR_NAME.test(prefix)) {
    throw new Error(`OperatorChart: name is "${prefix}"; use up to 40 lower-case letters, digits and "-"`);
  }
  return {
    prefix,
    namespace: checkNamespace(namespace),
    manager: `${prefix}-controller-manager`,
    metricsService: `${prefix}-metrics`,
    metricsReader: `${prefix}-metrics-reader`,
    selector: { 'app.kubernetes.io/name': prefix, 'control-plane': 'controller-manager' },
  };
}

export function checkNamespace(namespace: string): string {
  if (NAMESPACE_NAME.test(namespace)) return namespace;
  throw new Error(
    `OperatorChart: "${namespace}" is no namespace; use up to 63 lower-case letters, digits and "-"`,
  );
}
