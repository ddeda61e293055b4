import type { LabelSelectorRequirement } from 'kubernetes-types/meta/v1.js';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import { isDeepStrictEqual } from 'node:util';
import type { Operator } from '../../src/controller/operator.js';
import { rightsOf } from '../../src/controller/rbac.js';
import { webhookRightsOf } from '../../src/controller/webhook-plan.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { isManagerRole, type Manager, type RoleObject } from './operator-parts.js';

/** What `watchNamespaces` in main.ts has done, so that an installer's choice can take its place. */
export class Watch {
  /** Empty when it watches all. */
  readonly namespaces: readonly string[];
  /** The manager's arguments, but for those that name the namespaces. */
  readonly args: readonly string[];
  /** Whether it finds its namespaces by their labels, which excludes naming them. */
  readonly byLabel: boolean;
  /** Whether main.ts chooses the namespaces in a way that an installer cannot change. */
  readonly fixed: boolean;
  /** The controllers' rights that a Role can give, and the others. */
  readonly rules: { readonly local: PolicyRule[]; readonly cluster: PolicyRule[] };

  constructor(manager: Manager, objects: readonly KubeObject[], operator: Operator) {
    const named = (kind: string): RoleObject[] =>
      objects.filter((each) => each.kind === kind && isManagerRole(manager, each));
    const { args = [] } = manager.container;
    const roles = named('Role');
    // A Role is missing where the controllers need none, and the arguments are then taken as they are.
    this.namespaces = roles.map(({ metadata }) => metadata.namespace!);
    this.args = args.filter((arg) => !this.namespaces.some((each) => arg === `--namespace=${each}`));
    this.byLabel = args.some((arg) => arg.startsWith('--namespace-selector'));
    this.fixed = this.args.some((arg) => /^--namespace\b/.test(arg));
    const wide = named('ClusterRole')[0]?.rules ?? [];
    this.rules = roles[0] ? { local: roles[0].rules ?? [], cluster: wide } : byScope(wide, operator);
  }

  /** Whether a webhook's `namespaceSelector` has this only because of the namespaces. */
  isOwn(requirement: LabelSelectorRequirement): boolean {
    const { key, operator, values } = requirement;
    return (
      key === namespaceNameLabel &&
      operator === 'In' &&
      isDeepStrictEqual(new Set(values), new Set(this.namespaces))
    );
  }
}

export const namespaceNameLabel = 'kubernetes.io/metadata.name';

/** An RBAC rule does not say whether its resource is namespaced, but the controller's declarations do. */
function byScope(rules: readonly PolicyRule[], { controllers, webhooks }: Operator): Watch['rules'] {
  const rights = [...controllers.flatMap(rightsOf), ...webhooks.flatMap(webhookRightsOf)];
  const [local, cluster]: [PolicyRule[], PolicyRule[]] = [[], []];
  for (const rule of rules) {
    const { apiGroups = [], resources = [], resourceNames } = rule;
    const sources = rights.filter(
      ({ group, resource, names }) =>
        apiGroups.join() === group &&
        resources.join() === resource &&
        names?.join() === resourceNames?.join(),
    );
    const verbsIn = (namespaced: boolean): string[] =>
      sources.flatMap((right) => (right.namespaced === namespaced ? right.verbs : []));
    // What main.ts has added by itself stays where it was put.
    const wide = rule.verbs.filter((verb) => verbsIn(false).includes(verb) || !verbsIn(true).includes(verb));
    const narrow = rule.verbs.filter((verb) => verbsIn(true).includes(verb));
    if (wide.length > 0) cluster.push({ ...rule, verbs: wide });
    if (narrow.length > 0) local.push({ ...rule, verbs: narrow });
  }
  return { local, cluster };
}
