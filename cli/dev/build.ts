import type { ClusterRoleBinding } from 'kubernetes-types/rbac/v1.js';
import type { ServiceAccountName } from '../../src/control-plane/types.js';
import { isCrd } from '../../src/kube/groups.js';
import { projectObjects, type ProjectObject } from '../installation.js';
import { literalsOf, managersIn } from '../packaging/operator-parts.js';

/** What main.ts synthesizes, cut down to what an operator needs when it runs outside the cluster. */
export interface Build {
  readonly account: ServiceAccountName;
  /** The name of the Deployment that would run it, in the account's namespace. */
  readonly deployment: string;
  /** The CRDs, the account, its namespace and its RBAC. */
  readonly objects: readonly ProjectObject[];
  readonly webhookConfigurations: readonly ProjectObject[];
  /** The Deployment's arguments, except those that only make sense in a Pod. */
  readonly args: readonly string[];
  /** The Deployment's environment variables that have a literal value. */
  readonly env: Readonly<Record<string, string>>;
}

const podFlag = /^--(leader-elect|[-a-z]+-bind-address|webhook-cert-dir)(=|$)/;

export async function synthesize(): Promise<Build> {
  const all = await projectObjects({});
  const [manager] = managersIn(all);
  if (!manager) throw new Error('main.ts has no OperatorChart, so there is no RBAC to run with');
  const { metadata, spec } = manager.deployment;
  const account = {
    namespace: metadata.namespace ?? 'default',
    name: spec.template.spec?.serviceAccountName ?? 'default',
  };
  const isAccount = ({ name, namespace }: Partial<ServiceAccountName>): boolean =>
    name === account.name && namespace === account.namespace;

  const bindings = all.filter(
    (object) =>
      /RoleBinding$/.test(object.kind) && (object as Partial<ClusterRoleBinding>).subjects?.some(isAccount),
  );
  const roles = bindings.map((binding) => binding.roleRef as ClusterRoleBinding['roleRef']);
  const isNeeded = (object: ProjectObject): boolean =>
    isCrd(object) ||
    bindings.includes(object) ||
    roles.some(({ kind, name }) => kind === object.kind && name === object.metadata.name) ||
    (object.kind === 'ServiceAccount' && isAccount(object.metadata)) ||
    (object.kind === 'Namespace' && object.metadata.name === account.namespace);

  const { args, env } = literalsOf(manager.container);
  return {
    account,
    deployment: metadata.name,
    objects: all.filter(isNeeded),
    webhookConfigurations: all.filter(({ kind }) => kind.endsWith('WebhookConfiguration')),
    args: args.filter((arg) => !podFlag.test(arg)),
    env,
  };
}
