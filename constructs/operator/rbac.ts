import { Lazy } from 'cdk8s';
import type * as kplus from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import type { ObjectReference } from 'kubernetes-types/core/v1.js';
import type { ObjectMeta } from 'kubernetes-types/meta/v1.js';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import type { Operator } from '../../src/controller/operator.js';
import { rightsOf, toRules } from '../../src/controller/rbac.js';
import { controllersAnnotation, summaryOf } from '../../src/controller/summary.js';
import { webhookRightsOf } from '../../src/controller/webhook-plan.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  Role,
  RoleBinding,
  ServiceAccount,
} from '../../src/kube/built-in.js';
import type { Kind } from '../../src/kube/kind.js';
import { Manifest } from '../manifest.js';
import type { OperatorNames } from './names.js';
import { backedBy, loadPlus } from './plus.js';
import { clusterRole, namespacedRole } from './roles.js';
import { addWhyAccess } from './why-access.js';

export interface OperatorRbacProps {
  readonly operator: Operator;
  readonly names: OperatorNames;
  readonly watchNamespaces?: readonly string[];
  /** The manager finds its namespaces by their labels. */
  readonly selectsNamespaces?: boolean;
}

const read = ['get', 'list', 'watch'];
const edit = ['create', 'delete', ...read, 'patch', 'update'];

/** The manager's ServiceAccount and rights, and the roles for people who use its kinds. */
export class OperatorRbac extends Construct {
  readonly serviceAccount: kplus.ServiceAccount;
  readonly roles: kplus.Role[] = [];
  readonly clusterRoles: kplus.ClusterRole[] = [];
  private readonly names: OperatorNames;

  constructor(
    scope: Construct,
    id: string,
    { operator, names, watchNamespaces, selectsNamespaces }: OperatorRbacProps,
  ) {
    super(scope, id);
    this.names = names;
    this.serviceAccount = this.addAccount();

    const rights = [...operator.controllers.flatMap(rightsOf), ...operator.webhooks.flatMap(webhookRightsOf)];
    if (selectsNamespaces)
      rights.push({ group: '', resource: 'namespaces', verbs: ['list', 'watch'], namespaced: false });
    const local = watchNamespaces ? rights.filter(({ namespaced }) => namespaced) : [];
    const annotations = { [controllersAnnotation]: JSON.stringify(summaryOf(operator.controllers)) };
    this.grant('manager', toRules(rights.filter((right) => !local.includes(right))), undefined, annotations);
    for (const namespace of watchNamespaces ?? [])
      this.grant('manager', toRules(local), namespace, annotations);

    // A lease's name depends on the flags that the manager is given, so it cannot be listed here.
    const lease = {
      apiGroups: ['coordination.k8s.io'],
      resources: ['leases'],
      verbs: ['create', 'get', 'update'],
    };
    this.grant('leader-election', [lease], names.namespace);

    this.grant('metrics-auth', [
      { apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'], verbs: ['create'] },
      { apiGroups: ['authorization.k8s.io'], resources: ['subjectaccessreviews'], verbs: ['create'] },
    ]);
    this.addRole('metrics-reader', { name: names.metricsReader }, [
      { nonResourceURLs: ['/metrics'], verbs: ['get'] },
    ]);
    addWhyAccess(this, names);

    for (const kind of operator.kinds) {
      const namesake = operator.kinds.some((other) => other !== kind && other.kind === kind.kind);
      const scalable = kind.crd().spec.versions.some((version) => version.subresources?.scale);
      this.addUserRoles(kind, kind.kind.toLowerCase() + (namesake ? `.${kind.group}` : ''), scalable);
    }
  }

  /** Gives the manager `rules`: in one namespace, or without one in the whole cluster. */
  grant(
    purpose: string,
    rules: readonly PolicyRule[],
    namespace?: string,
    annotations?: Record<string, string>,
  ): void {
    if (rules.length === 0) return;
    const name = `${this.names.prefix}-${purpose}-role`;
    const id = `${purpose}-${namespace ? `in-${namespace}` : 'everywhere'}`;
    const [role, binding] = namespace ? [Role, RoleBinding] : [ClusterRole, ClusterRoleBinding];
    this.addRole(`${id}-role`, { name, namespace, annotations }, rules);
    new Manifest(this, `${id}-binding`, binding, {
      metadata: { name: `${name}binding`, namespace },
      roleRef: { apiGroup: role.group, kind: role.kind, name },
      subjects: [{ kind: 'ServiceAccount', name: this.names.manager, namespace: this.names.namespace }],
    });
  }

  /** Adds a Role if `metadata` has a namespace, or else a ClusterRole. */
  private addRole(id: string, metadata: ObjectMeta, rules: readonly PolicyRule[]): void {
    if (metadata.namespace) this.roles.push(namespacedRole(this, id, metadata, rules));
    else this.clusterRoles.push(clusterRole(this, id, metadata, rules));
  }

  private addAccount(): kplus.ServiceAccount {
    const manifest = new Manifest(this, 'account', ServiceAccount, {
      metadata: { name: this.names.manager },
      secrets: Lazy.any({ produce: () => (built() as { secrets?: unknown }).secrets }) as ObjectReference[],
    });
    const [account, built] = backedBy(manifest, loadPlus().ServiceAccount, { automountToken: true });
    return account;
  }

  private addUserRoles({ group, plural }: Kind, label: string, scalable: boolean): void {
    const on = (subresource: string, verbs: string[]): PolicyRule[] => [
      { apiGroups: [group], resources: [plural + subresource], verbs },
    ];
    const write = ['get', 'patch', 'update'];
    const scale = (verbs: string[]): PolicyRule[] => (scalable ? on('/scale', verbs) : []);
    const roles = {
      admin: [...on('', [...edit, 'deletecollection']), ...on('/status', write), ...scale(write)],
      editor: [...on('', edit), ...on('/status', ['get']), ...scale(write)],
      viewer: [...on('', read), ...on('/status', ['get']), ...scale(['get'])],
    };
    for (const [level, rules] of Object.entries(roles)) {
      const name = `${this.names.prefix}-${label}-${level}-role`;
      this.addRole(name, { name }, rules);
    }
  }
}
