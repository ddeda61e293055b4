import { Lazy } from 'cdk8s';
import type * as kplus from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import type { DeploymentSpec } from 'kubernetes-types/apps/v1.js';
import { Deployment } from '../../src/kube/built-in.js';
import { Manifest } from '../manifest.js';
import type { OperatorNames } from './names.js';
import { backedBy, loadPlus } from './plus.js';
import { addManager, managerPod, type ManagerPodProps } from './pod.js';

/** The Deployment that runs an operator. What is added to it before the chart is synthesized reaches the output. */
export function managerDeployment(
  scope: Construct,
  names: OperatorNames,
  serviceAccount: kplus.ServiceAccount,
  props: ManagerPodProps,
): kplus.Deployment {
  const plus = loadPlus();
  const labels = names.selector;
  const spec = Lazy.any({
    produce(): DeploymentSpec {
      const { replicas, selector, template } = (built() as { spec: DeploymentSpec }).spec;
      // It is a hash of the construct's path, so moving the chart would restart the operator.
      delete template.metadata?.labels?.[plus.Pod.ADDRESS_LABEL];
      return { replicas, selector, template: managerPod(template, names, props) };
    },
  }) as DeploymentSpec;
  const manifest = new Manifest(scope, 'deployment', Deployment, {
    metadata: { name: names.manager, labels },
    spec,
  });

  const labelSelector = plus.LabelSelector.of({ labels });
  class ManagerDeployment extends plus.Deployment {
    /** Services, network policies and affinities ask this how to find the Pods. */
    override toPodSelectorConfig(): kplus.PodSelectorConfig {
      return { labelSelector, namespaces: { names: [names.namespace] } };
    }

    /** The base class's answer has no namespace, which a ClusterRoleBinding needs. */
    override toSubjectConfiguration(): kplus.SubjectConfiguration {
      return serviceAccount.toSubjectConfiguration();
    }
  }
  const [deployment, built] = backedBy(manifest, ManagerDeployment, {
    replicas: props.replicas,
    select: false,
    podMetadata: { labels },
    serviceAccount,
  });
  deployment.select(labelSelector);
  addManager(deployment, props);
  return deployment;
}
