import { Lazy } from 'cdk8s';
import type * as kplus from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import type { DeploymentSpec } from 'kubernetes-types/apps/v1.js';
import { Deployment } from '../../src/kube/built-in.js';
import { Manifest } from '../manifest.js';
import type { OperatorNames } from './names.js';
import { loadPlus, writeThrough } from './plus.js';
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
      const { replicas, selector, template } = built().spec;
      // It is a hash of the construct's path, so moving the chart would restart the operator.
      delete template.metadata?.labels?.[plus.Pod.ADDRESS_LABEL];
      return { replicas, selector, template: managerPod(template, names, props) };
    },
  }) as DeploymentSpec;
  const manifest = new Manifest(scope, 'deployment', Deployment, {
    metadata: { name: names.manager, labels },
    spec,
  });

  const deployment = new plus.Deployment(manifest, 'plus', {
    replicas: props.replicas,
    select: false,
    podMetadata: { labels },
    serviceAccount,
  });
  const built = writeThrough<{ spec: DeploymentSpec }>(deployment, manifest);
  const labelSelector = plus.LabelSelector.of({ labels });
  deployment.select(labelSelector);
  // Services, network policies and affinities ask this how to find the Pods.
  deployment.toPodSelectorConfig = () => ({ labelSelector, namespaces: { names: [names.namespace] } });
  // Its own answer has no namespace, which a ClusterRoleBinding needs.
  deployment.toSubjectConfiguration = () => serviceAccount.toSubjectConfiguration();
  addManager(deployment, props);
  return deployment;
}
