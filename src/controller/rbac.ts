import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import { isCustomKind } from '../kind/define.js';
import { Event, PersistentVolumeClaim, Pod, StatefulSet, StorageClass } from '../kube/built-in.js';
import { isBuiltInGroup } from '../kube/groups.js';
import { resourceName, type Kind } from '../kube/kind.js';
import type { Frozen } from '../util/frozen.js';
import type { Verb } from './access.js';
import type { Controller } from './define.js';
import { ownsJobs } from './peers.js';

/** A right to one resource. */
export interface Right {
  readonly group: string;
  readonly resource: string;
  readonly verbs: readonly string[];
  readonly names?: readonly string[];
  /** Whether a Role can give it. */
  readonly namespaced: boolean;
}

const read = ['get', 'list', 'watch'];
/** For each verb of `access`: the subresource, and the API's verbs on it. */
const apiVerbs: Record<Verb, [string, string[]][]> = {
  read: [['', read]],
  create: [['', ['create']]],
  patch: [['', ['get', 'patch']]],
  delete: [['', ['delete']]],
  status: [
    ['', ['get']],
    ['/status', ['patch']],
  ],
  scale: [
    ['', ['get']],
    ['/scale', ['patch']],
  ],
  logs: [['/log', ['get']]],
  // Which of the two a WebSocket needs depends on the server's version.
  exec: [['/exec', ['create', 'get']]],
  evict: [['/eviction', ['create']]],
};

export function rightOn(
  { group, plural, namespaced }: Kind,
  verbs: readonly string[],
  subresource = '',
): Right {
  return { group, resource: plural + subresource, verbs, namespaced };
}

/** Exactly what the runtime needs in order to run `controller`. */
export function rightsOf(controller: Controller): Right[] {
  const { kind, definition } = controller;
  const { owns, uses, grants, rules, pods, writesStatus } = definition;
  const ownsAny = (other: Kind): boolean => owns.some((each) => resourceName(each) === resourceName(other));
  return [
    // To record the end of a Job or a schedule, and to remove a finalizer, be it one that an earlier release added.
    rightOn(kind, [...read, 'patch']),
    // The ends of Jobs are recorded in status too.
    ...(writesStatus || (isCustomKind(kind) && ownsJobs(controller))
      ? [rightOn(kind, ['update'], '/status')]
      : []),
    // With OwnerReferencesPermissionEnforcement, as on OpenShift, `blockOwnerDeletion` needs this.
    ...(owns.length > 0 || Object.values(uses).some(({ verbs }) => verbs.includes('create'))
      ? [rightOn(kind, ['update'], '/finalizers')]
      : []),
    ...owns.map((child) => rightOn(child, [...read, 'create', 'patch', 'delete'])),
    // To recognise WaitForFirstConsumer. An operator that has only Roles goes without, and gets no ClusterRole for it.
    ...(ownsAny(PersistentVolumeClaim)
      ? [{ ...rightOn(StorageClass, ['get']), namespaced: kind.namespaced }]
      : []),
    // To see that deleting a child would delete no volume. A cluster-scoped one may own claims in any namespace.
    ...owns.flatMap(({ group, namespaced }) =>
      [PersistentVolumeClaim, ...(isBuiltInGroup(group) ? [] : [StatefulSet])].map((listed) => ({
        ...rightOn(listed, ['list']),
        namespaced,
      })),
    ),
    ...(pods
      ? [rightOn(Pod, ownsAny(StatefulSet) ? [...read, 'delete'] : read), rightOn(Event, ['list', 'watch'])]
      : []),
    ...Object.values(uses).flatMap((used) =>
      used.verbs
        .flatMap((verb) => apiVerbs[verb])
        .map(([subresource, verbs]) => rightOn(used.kind, verbs, subresource)),
    ),
    ...grants.flatMap((rule) => rightsIn(rule, kind.namespaced)),
    // Whether its resources are in a namespace is not known, and a ClusterRole serves either way.
    ...rules.flatMap((rule) => rightsIn(rule, false)),
    // Events about a cluster-scoped object go to the namespace "default". Only reading one earns no right to write there.
    {
      ...rightOn(Event, ['create', 'patch']),
      namespaced:
        kind.namespaced &&
        Object.values(uses).every(
          (used) => used.kind.namespaced || used.verbs.every((verb) => verb === 'read'),
        ),
    },
  ];
}

/** The rights as rules: one for each resource, in a fixed order. */
export function toRules(rights: readonly Right[]): PolicyRule[] {
  const rules = new Map<string, PolicyRule>();
  for (const { group, resource, verbs, names } of rights) {
    const key = `${group} ${resource} ${names?.join() ?? ''}`;
    rules.set(key, {
      apiGroups: [group],
      resources: [resource],
      ...(names && { resourceNames: [...names] }),
      verbs: [...new Set([...(rules.get(key)?.verbs ?? []), ...verbs])].sort(),
    });
  }
  return [...rules].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, rule]) => rule);
}

/** Describes the first thing in `rules` that `held` does not cover. */
export function firstUncovered(
  rules: readonly Frozen<PolicyRule>[],
  held: readonly Right[],
): string | undefined {
  for (const rule of rules) {
    if (rule.nonResourceURLs?.length) return `access to ${rule.nonResourceURLs.join(', ')}`;
    for (const { group, resource, verbs, names } of rightsIn(rule, true)) {
      const near = held.filter((right) => right.group === group && right.resource === resource);
      const wide = near.filter(
        (right) => !right.names || names?.every((name) => right.names?.includes(name)),
      );
      const verb = verbs.find((each) => !wide.some((right) => right.verbs.includes(each)));
      if (verb) return `${verb} on ${resource}${group && `.${group}`}`;
    }
  }
  return undefined;
}

function rightsIn(rule: Frozen<PolicyRule>, namespaced: boolean): Right[] {
  const { apiGroups = [], resources = [], resourceNames, verbs } = rule;
  const names = resourceNames?.length ? resourceNames : undefined;
  return apiGroups.flatMap((group) =>
    resources.map((resource) => ({ group, resource, verbs, names, namespaced })),
  );
}
