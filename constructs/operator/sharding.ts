import { Construct } from 'constructs';
import type { LabelSelector } from 'kubernetes-types/meta/v1.js';
import type { Operator } from '../../src/controller/operator.js';
import { controllersOf } from '../../src/controller/peers.js';
import { rightOn, toRules } from '../../src/controller/rbac.js';
import { ControllerRing, followersOf, isShardable } from '../../src/controller/ring.js';
import { ClusterRole, ClusterRoleBinding } from '../../src/kube/built-in.js';
import { resourceName, type Kind } from '../../src/kube/kind.js';
import type { Frozen } from '../../src/util/frozen.js';
import { Manifest } from '../manifest.js';
import { checkNamespace, type OperatorNames } from './names.js';

export interface ShardingProps {
  /** The sharder's ServiceAccount. @default - `sharder` in `sharding-system`, as its own manifests have it */
  readonly sharder?: { readonly name: string; readonly namespace: string };
}

interface OperatorRingProps extends ShardingProps {
  readonly operator: Operator;
  readonly names: OperatorNames;
  readonly watchNamespaces?: readonly string[];
  readonly watchNamespaceSelector?: Frozen<LabelSelector>;
  readonly args?: readonly string[];
}

/** The ControllerRing of kubernetes-controller-sharding, and the rights that its sharder needs for it. */
export class OperatorRing extends Construct {
  /** The flags that make the manager a shard of it. */
  readonly args: readonly string[];

  constructor(scope: Construct, id: string, props: OperatorRingProps) {
    super(scope, id);
    const { operator, names, watchNamespaces, watchNamespaceSelector } = props;
    const { sharder = { name: 'sharder', namespace: 'sharding-system' } } = props;
    const sharded = operator.controllers.filter(isShardable);
    if (sharded.length === 0)
      throw new Error(
        'OperatorChart: each controller has a cluster-scoped kind, "only" or a connection, so none can be sharded; leave sharding out',
      );
    const clash = props.args?.find((arg) => /^--(selector|controllers|shard-ring|shard-name)(=|$)/.test(arg));
    if (clash) throw new Error(`OperatorChart: sharding splits the work itself; take ${clash} out of args`);

    const distinct = (kinds: Kind[]): Kind[] => [
      ...new Map(kinds.map((kind) => [resourceName(kind), kind])).values(),
    ];
    const families = distinct(sharded.map(({ kind }) => kind)).map((kind) => ({
      kind,
      children: distinct(controllersOf(kind, sharded).flatMap((each) => followersOf(each, sharded))),
    }));
    const groupResource = ({ group, plural }: Kind): object => ({ group, resource: plural });
    new Manifest(this, 'ring', ControllerRing, {
      metadata: { name: names.prefix },
      spec: {
        resources: families.map(({ kind, children }) => ({
          ...groupResource(kind),
          controlledResources: children.length > 0 ? children.map(groupResource) : undefined,
        })),
        namespaceSelector: watchNamespaces
          ? {
              matchExpressions: [
                { key: 'kubernetes.io/metadata.name', operator: 'In', values: watchNamespaces },
              ],
            }
          : watchNamespaceSelector,
      },
    });
    this.args = [`--shard-ring=${names.prefix}`];

    // It lists across the cluster, whichever namespaces the ring selects.
    const rights = families
      .flatMap(({ kind, children }) => [kind, ...children])
      .map((kind) => rightOn(kind, ['list', 'patch']));
    const name = `${names.prefix}-sharder-role`;
    new Manifest(this, 'role', ClusterRole, { metadata: { name }, rules: toRules(rights) });
    new Manifest(this, 'binding', ClusterRoleBinding, {
      metadata: { name: `${name}binding` },
      roleRef: { apiGroup: ClusterRole.group, kind: ClusterRole.kind, name },
      subjects: [
        { kind: 'ServiceAccount', name: sharder.name, namespace: checkNamespace(sharder.namespace) },
      ],
    });
  }
}
