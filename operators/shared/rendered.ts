import { ApiObject } from 'cdk8s';
import type { Kind } from 'cdk8s-operator-kit';
import type { Construct } from 'constructs';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1.js';

/** The construct's digest of a Pod's configuration files. */
export const filesAnnotation = 'opkit.dev/config';

export function renderedObject(
  scope: Construct,
  kind: Pick<Kind, 'kind'>,
  name: string,
): ApiObject | undefined {
  return scope.node
    .findAll()
    .filter((each) => ApiObject.isApiObject(each))
    .find((each) => each.kind === kind.kind && each.name === name);
}

export function templateOf(workload: ApiObject): Required<PodTemplateSpec> {
  return (workload.toJson() as { spec: { template: Required<PodTemplateSpec> } }).spec.template;
}
