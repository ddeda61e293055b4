// The parts of an OperatorChart, found again among what a project synthesizes.
import type { MutatingWebhook } from 'kubernetes-types/admissionregistration/v1.js';
import type { Deployment } from 'kubernetes-types/apps/v1.js';
import type { Container } from 'kubernetes-types/core/v1.js';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import type { KubeObject } from '../../src/kube/kind.js';

export interface Manager {
  /** What the chart's names start with. */
  readonly name: string;
  readonly deployment: KubeObject & Required<Pick<Deployment, 'spec'>>;
  readonly container: Container;
  readonly selector: Record<string, string>;
}

export type RoleObject = KubeObject & { readonly rules?: PolicyRule[] };
export type WebhookConfiguration = KubeObject & { readonly webhooks: MutatingWebhook[] };

export function managersIn(objects: readonly KubeObject[]): Manager[] {
  return (objects as readonly Manager['deployment'][]).flatMap((deployment) => {
    if (deployment.kind !== 'Deployment' || deployment.apiVersion !== 'apps/v1') return [];
    const selector = deployment.spec.selector.matchLabels ?? {};
    const container = deployment.spec.template.spec?.containers.find(({ name }) => name === 'manager');
    const name = selector['control-plane'] === 'controller-manager' && selector['app.kubernetes.io/name'];
    return name && container ? [{ name, deployment, container, selector }] : [];
  });
}

/** The arguments, and the variables that have a literal value, as the kubelet passes them: it takes $$ for $. */
export function literalsOf(container?: Container): { args: string[]; env: Record<string, string> } {
  const { args = [], env = [] } = container ?? {};
  const passed = (text: string): string => text.replaceAll('$$', '$');
  return {
    args: args.map(passed),
    env: Object.fromEntries(
      env.flatMap(({ name, value }) => (value === undefined ? [] : [[name, passed(value)]])),
    ),
  };
}

/** Throws unless there is exactly one. `what` names the caller in the error. */
export function managerIn(objects: readonly KubeObject[], what: string): Manager {
  const found = managersIn(objects);
  if (found.length === 1) return found[0]!;
  throw new Error(`${what} needs one OperatorChart in main.ts, and it has ${found.length}`);
}

/** Whether it is a role with the controllers' rights, in the cluster or in a watched namespace, or binds one. */
export function isManagerRole({ name }: Manager, { kind, metadata }: KubeObject): boolean {
  return (
    /^(Cluster)?Role(Binding)?$/.test(kind) &&
    [`${name}-manager-role`, `${name}-manager-rolebinding`].includes(metadata.name)
  );
}

export function isWebhookConfiguration(
  { name }: Manager,
  object: KubeObject,
): object is WebhookConfiguration {
  return object.kind.endsWith('WebhookConfiguration') && object.metadata.name === `${name}-webhooks`;
}
