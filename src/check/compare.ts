import type { Crd } from '../kind/compile/crd.js';
import { groupKindOf, isCrd } from '../kube/groups.js';
import { describeObject, keyOf, type KubeObject } from '../kube/kind.js';
import { compareControllers } from './controllers.js';
import { compareCrds } from './crds.js';
import type { Finding, Report } from './finding.js';
import { compareImmutable } from './immutable.js';
import { newRights } from './rights.js';
import { checkShape } from './shape.js';
import { compareWriterRights } from './writer-rights.js';

export function isRbac(object: KubeObject): boolean {
  return groupKindOf(object).endsWith('.rbac.authorization.k8s.io');
}

function identityOf(object: KubeObject): string {
  // Tools stamp a namespace on cluster-scoped objects, and the API server ignores it.
  const isClusterWide = /^(Cluster|CustomResourceDefinition$|Namespace$)|(Class|WebhookConfiguration)$/.test(
    object.kind,
  );
  return `${groupKindOf(object)} ${isClusterWide ? object.metadata.name : keyOf(object.metadata)}`;
}

/**
 * What replacing the objects `before` with `after` would do to users.
 * @param live - `before` came from a cluster, so it holds the API server's defaults.
 */
export function compareManifests(
  before: readonly KubeObject[],
  after: readonly KubeObject[],
  live = false,
): Finding[] {
  for (const object of [...before, ...after]) checkShape(groupKindOf(object), object);
  const findings: Finding[] = [];
  const about = (object: KubeObject): Report => {
    return (level, message) => findings.push({ level, subject: describeObject(object), message });
  };
  const unmatched = new Map(before.map((object) => [identityOf(object), object]));
  for (const next of after) {
    const old = unmatched.get(identityOf(next));
    unmatched.delete(identityOf(next));
    if (isRbac(next)) for (const right of newRights(old, next)) about(next)('right', right);
    if (!old) continue;
    if (isCrd(next))
      findings.push(...compareCrds(old as Crd, next as Crd), ...compareWriterRights(old as Crd, next as Crd));
    else compareImmutable(groupKindOf(next), old, next, live, about(next));
  }
  for (const old of unmatched.values()) {
    if (isCrd(old)) {
      const message = `the kind ${(old as Crd).spec.names.kind} was removed`;
      findings.push({ level: 'breaking', subject: old.metadata.name, message });
    } else
      about(old)(
        'warning',
        'it is gone from the manifests; kubectl apply leaves it in place, and a prune deletes it',
      );
  }
  return [...findings, ...compareControllers(before, after)];
}
