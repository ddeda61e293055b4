// The RBAC rights that an object grants and its previous version did not.
import type { ClusterRole, PolicyRule, RoleBinding } from 'kubernetes-types/rbac/v1.js';
import { canonical } from '../kind/openapi.js';
import type { KubeObject } from '../kube/kind.js';
import { missingFrom } from './finding.js';

function has(list: readonly string[] | undefined, item: string): boolean {
  return list?.some((each) => each === '*' || each === item) ?? false;
}

/** What a rule is about, in words, with a test of whether another rule is about that too. */
function targets(rule: PolicyRule): [text: string, isIn: (other: PolicyRule) => boolean][] {
  const names = rule.resourceNames?.length ? rule.resourceNames : [undefined];
  const resources = (rule.apiGroups ?? []).flatMap((group) =>
    (rule.resources ?? []).flatMap((resource) =>
      names.map((name): ReturnType<typeof targets>[number] => [
        `${resource.replace(/^[^/]*/, (base) => (group ? `${base}.${group}` : base))}${name === undefined ? '' : ` named ${name}`}`,
        (other) =>
          has(other.apiGroups, group) &&
          (has(other.resources, resource) || has(other.resources, resource.replace(/^[^/]*\//, '*/'))) &&
          (!other.resourceNames?.length || (name !== undefined && other.resourceNames.includes(name))),
      ]),
    ),
  );
  const urls = (rule.nonResourceURLs ?? []).map((url): ReturnType<typeof targets>[number] => [
    `the URL ${url}`,
    (other) =>
      other.nonResourceURLs?.some((each) =>
        each.endsWith('*') ? url.startsWith(each.slice(0, -1)) : each === url,
      ) ?? false,
  ]);
  return [...resources, ...urls];
}

function roleRights(before: ClusterRole | undefined, after: ClusterRole): string[] {
  const verbsOn = new Map<string, Set<string>>();
  for (const rule of after.rules ?? []) {
    for (const [text, isIn] of targets(rule)) {
      const granted = (before?.rules ?? []).filter(isIn).flatMap(({ verbs }) => verbs);
      const added = rule.verbs.filter((verb) => !has(granted, verb));
      if (added.length > 0) verbsOn.set(text, new Set([...(verbsOn.get(text) ?? []), ...added]));
    }
  }
  const joins = (role?: ClusterRole): string[] =>
    Object.entries(role?.metadata?.labels ?? {}).flatMap(([key, value]) =>
      value === 'true' ? (/\/aggregate-to-(.+)/.exec(key)?.[1] ?? []) : [],
    );
  const gathers = (role?: ClusterRole): string[] =>
    role?.aggregationRule?.clusterRoleSelectors?.map(canonical) ?? [];
  return [
    ...[...verbsOn].map(([text, verbs]) => `may ${[...verbs].join(', ')} ${text}`),
    ...missingFrom(joins(before), joins(after)).map((name) => `adds its rights to the role ${name}`),
    ...missingFrom(gathers(before), gathers(after)).map(
      (selector) => `gains the rights of roles that match ${selector}`,
    ),
  ];
}

function grants(binding: RoleBinding | undefined): string[] {
  return (binding?.subjects ?? []).map(({ kind, name, namespace = binding?.metadata?.namespace }) => {
    const who = kind === 'ServiceAccount' && namespace ? `${namespace}/${name}` : name;
    return `gives ${binding?.roleRef.kind} ${binding?.roleRef.name} to ${kind} ${who}`;
  });
}

/** For a role or a binding. `before` is absent if the object is new. */
export function newRights(before: KubeObject | undefined, after: KubeObject): string[] {
  if (!after.kind.endsWith('Binding'))
    return roleRights(before as ClusterRole | undefined, after as ClusterRole);
  const [old, next] = [before, after].map((binding) => grants(binding as RoleBinding | undefined));
  return missingFrom(old, next);
}
