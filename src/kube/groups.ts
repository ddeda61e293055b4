import { splitApiVersion, type Kind } from './kind.js';

// Projects such as the Gateway API also use `k8s.io`, for CRDs, so the suffix does not tell.
const dotted =
  'admissionregistration apiextensions apiregistration authentication authorization certificates coordination ' +
  'discovery events flowcontrol.apiserver internal.apiserver networking node rbac.authorization resource ' +
  'scheduling storage storagemigration';

const builtIn = new Set(dotted.split(' ').map((name) => `${name}.k8s.io`));

/** Whether an API group is one of Kubernetes' own. A CRD's group always has a dot. */
export function isBuiltInGroup(group: string): boolean {
  return !group.includes('.') || builtIn.has(group);
}

export interface Typed {
  readonly apiVersion: string;
  readonly kind: string;
}

/** `Deployment.apps`, or `Secret` in the core group: a kind whatever its version. */
export function groupKindOf({ apiVersion, kind }: Typed): string {
  const { group } = splitApiVersion(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** In any version. */
export function isOfKind(kind: Kind, object: Typed): boolean {
  return kind.kind === object.kind && kind.group === splitApiVersion(object.apiVersion).group;
}

export const crdKind = 'CustomResourceDefinition.apiextensions.k8s.io';

export function isCrd(object: Typed): boolean {
  return groupKindOf(object) === crdKind;
}

export function isBuiltIn({ apiVersion }: Typed): boolean {
  return isBuiltInGroup(splitApiVersion(apiVersion).group);
}

/** Whether null means "unset" everywhere in it. A CRD's schema and a custom resource may hold null as a value. */
export function nullMeansUnset(object: Typed): boolean {
  return isBuiltIn(object) && !isCrd(object);
}

export function isSecret({ apiVersion, kind }: Typed): boolean {
  return apiVersion === 'v1' && kind === 'Secret';
}
