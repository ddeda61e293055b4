// Owned kinds and finalizers that a release's controllers drop, and so leave behind in users' clusters.
import { z } from 'zod';
import { controllersAnnotation, type Summary } from '../controller/summary.js';
import { groupKindOf } from '../kube/groups.js';
import { describeObject, type KubeObject } from '../kube/kind.js';
import { missingFrom, type Finding } from './finding.js';

const summary = z.record(
  z.string(),
  z.object({
    owns: z.array(z.string()),
    finalize: z.boolean(),
    alsoFinalize: z.array(z.string()).optional(),
  }),
);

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

const unfinalized = 'its finalizer is lifted with no clean-up, also from resources that are being deleted';
const stranded = 'nothing will lift its finalizer, so keep a controller without "finalize" for one release';
const unpruned =
  'those that it made stay; to have them pruned, keep the kind in "owns" for a release that renders none';

function compareSummaries(before: Summary, after: Summary): [subject: string, message: string][] {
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
    for (const name of missingFrom(next.alsoFinalize ?? [], old.alsoFinalize ?? []))
      messages.push(`its controller ${name} is gone or no longer has "finalize"; ${unfinalized}`);
    return messages.map((message) => [subject, message]);
  });
}

export function compareControllers(before: readonly KubeObject[], after: readonly KubeObject[]): Finding[] {
  const oldRoles = rolesByName(before);
  return [...rolesByName(after)].flatMap(([name, roles]) => {
    const [old, next] = [summaryIn(oldRoles.get(name) ?? []), summaryIn(roles)];
    if (!old || !next) return [];
    return compareSummaries(old, next).map(([subject, message]): Finding => ({
      level: 'warning',
      subject,
      message,
    }));
  });
}
