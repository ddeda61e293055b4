// What a release's controllers stop looking after, and so leave behind in users' clusters.
import type { ClusterRole } from 'kubernetes-types/rbac/v1.js';
import { z } from 'zod';
import { controllersAnnotation, type Summary } from '../controller/summary.js';
import { groupKindOf } from '../kube/groups.js';
import { describeObject, type KubeObject } from '../kube/kind.js';
import { missingFrom, type Finding } from './finding.js';

const summary = z.record(z.string(), z.object({ owns: z.array(z.string()), finalize: z.boolean() }));
const ownerVerbs = ['get', 'list', 'watch', 'create', 'patch', 'delete'];

/** An operator that watches a few namespaces has a role of the same name in each. */
function rolesByName(objects: readonly KubeObject[]): Map<string, KubeObject[]> {
  const roles = new Map<string, KubeObject[]>();
  for (const object of objects) {
    if (!/^(Cluster)?Role\.rbac\.authorization\.k8s\.io$/.test(groupKindOf(object))) continue;
    const { name = '' } = object.metadata;
    if (!roles.get(name)?.push(object)) roles.set(name, [object]);
  }
  return roles;
}

function summaryIn(roles: readonly KubeObject[]): Summary | undefined {
  for (const role of roles) {
    const text = role.metadata.annotations?.[controllersAnnotation];
    if (text === undefined) continue;
    try {
      return summary.parse(JSON.parse(text));
    } catch (cause) {
      const problem = `its annotation ${controllersAnnotation} is not as OperatorChart writes it`;
      throw new Error(`${describeObject(role)}: ${problem}`, { cause });
    }
  }
  return undefined;
}

/** The resources, such as `deployments.apps`, on which one rule of `roles` gives all of `verbs`. */
function resourcesWith(roles: readonly KubeObject[], verbs: readonly string[]): string[] {
  const rules = roles.flatMap((role) => (role as ClusterRole).rules ?? []);
  const names = rules
    .filter((rule) => !rule.resourceNames?.length && missingFrom(rule.verbs, verbs).length === 0)
    .flatMap(({ apiGroups = [], resources = [] }) =>
      apiGroups.flatMap((group) =>
        resources.map((name) => (group ? name.replace(/^[^/]*/, `$&.${group}`) : name)),
      ),
    );
  return [...new Set(names)];
}

const unfinalized = 'its finalizer is lifted with no clean-up, also from resources that are being deleted';
const stranded = 'nothing will lift its finalizer, so keep a controller without "finalize" for one release';
const unpruned =
  'those that it made stay; to have them pruned, keep the kind in "owns" for a release that renders none';

function fromSummaries(before: Summary, after: Summary): [subject: string, message: string][] {
  return Object.entries(before).flatMap(([subject, old]): [string, string][] => {
    const next = Object.hasOwn(after, subject) ? after[subject] : undefined;
    if (!next)
      return [
        [
          subject,
          `its controller is gone; ${old.finalize ? stranded : 'what it made is no longer kept in step'}`,
        ],
      ];
    const messages = missingFrom(next.owns, old.owns).map(
      (child) => `its controller no longer owns ${child}; ${unpruned}`,
    );
    if (old.finalize && !next.finalize)
      messages.push(`its controller no longer has "finalize"; ${unfinalized}`);
    return messages.map((message) => [subject, message]);
  });
}

/**
 * Version 0.1.0 wrote no summary. It gave `patch` on a controller's own kind for `finalize`, and every verb on what
 * it owned, but `uses` and `grants` could give the same.
 */
function fromRights(
  name: string,
  before: readonly KubeObject[],
  after: readonly KubeObject[],
  next: Summary,
): [subject: string, message: string][] {
  const owned = resourcesWith(before, ownerVerbs);
  const patched = missingFrom(owned, resourcesWith(before, ['patch']));
  const controlled = resourcesWith(before, ['update']).flatMap(
    (resource) => /^(.*)\/(status|finalizers)$/.exec(resource)?.[1] ?? [],
  );
  const dropped = patched.filter(
    (kind) => (controlled.includes(kind) || kind in next) && !next[kind]?.finalize,
  );
  return [
    ...missingFrom(resourcesWith(after, ownerVerbs), owned).map((child): [string, string] => [
      name,
      `by its rights, a controller owned ${child}, and none does now; ${unpruned}`,
    ]),
    ...dropped.map((kind): [string, string] => [
      kind,
      `by its rights, its controller had "finalize", and none has now; ${kind in next ? unfinalized : stranded}`,
    ]),
  ];
}

export function compareControllers(before: readonly KubeObject[], after: readonly KubeObject[]): Finding[] {
  const oldRoles = rolesByName(before);
  return [...rolesByName(after)].flatMap(([name, roles]) => {
    const [next, earlier] = [summaryIn(roles), oldRoles.get(name)];
    if (!next || !earlier) return [];
    const old = summaryIn(earlier);
    const changes = old ? fromSummaries(old, next) : fromRights(name, earlier, roles, next);
    return changes.map(([subject, message]): Finding => ({ level: 'warning', subject, message }));
  });
}
