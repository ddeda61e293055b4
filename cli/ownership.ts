// Which stored objects are a project's own. Installing changes, and removing deletes, nothing of anyone else's.
import type { ClusterRoleBinding } from 'kubernetes-types/rbac/v1.js';
import type { Client } from '../src/client/client.js';
import { isApiError } from '../src/client/errors.js';
import type { Crd } from '../src/kind/compile/crd.js';
import { Namespace } from '../src/kube/built-in.js';
import { groupKindOf, isCrd } from '../src/kube/groups.js';
import { describeObject, type Live } from '../src/kube/kind.js';
import { lastAppliedAnnotation } from '../src/kube/marks.js';
import { dig } from '../src/util/json.js';
import { storedForms, type InstallationFlags, type ProjectObject } from './installation.js';

type Stored = ReadonlyMap<ProjectObject, Live>;

// Every release of OperatorChart has put this on all its objects, so it holds however they were applied.
const nameLabel = 'app.kubernetes.io/name';

const ownerOf = (object: unknown): unknown => dig(object, 'metadata', 'labels', nameLabel);

/**
 * `objects`, less a Namespace that someone else made. Throws if one of their CRDs is someone else's, or if the
 * operator is deployed in another namespace. `project` is all that main.ts holds.
 */
export async function applicable(
  client: Client,
  objects: readonly ProjectObject[],
  { adoptCrds }: Pick<InstallationFlags, 'adoptCrds'>,
  project = objects,
): Promise<ProjectObject[]> {
  const stored = await storedForms(
    client,
    objects.filter((each) => isCrd(each) || ['Namespace', 'ClusterRoleBinding'].includes(each.kind)),
  );
  checkNamespace(stored);
  const foreign = [...stored].filter(([object, live]) => isForeign(object, live, project));
  const { compareCrds } = await import('../src/check/crds.js');
  const differs = (a: object, b: object): boolean =>
    compareCrds(a as Crd, b as Crd).length + compareCrds(b as Crd, a as Crd).length > 0;
  // A CRD that main.ts merely includes, such as cert-manager's, does no harm where the cluster has the same.
  const taken = foreign.filter(
    ([object, live]) => isCrd(object) && (isCharted(object, project) || differs(object, live)),
  );
  if (taken.length > 0 && !adoptCrds) {
    const lines = taken.map(([, live]) => `${live.metadata.name}, ${originOf(live)}`);
    throw new Error(
      `Nothing was applied, because these CRDs are someone else's, and their resources would lose fields:\n  ${lines.join('\n  ')}\n` +
        'Give your kinds a group of your own. To take over from that operator, stop it and pass --adopt-crds --force-conflicts',
    );
  }
  const left = foreign.filter((each) => !taken.includes(each)).map(([object]) => object);
  left.forEach(sayLeft);
  return objects.filter((object) => !left.includes(object));
}

/** The stored forms of those of `objects` that are the project's own. */
export async function removable(
  client: Client,
  objects: readonly ProjectObject[],
  project: readonly ProjectObject[],
): Promise<Live[]> {
  const stored = await storedForms(client, objects);
  checkNamespace(stored);
  return [...stored].flatMap(([object, live]) => {
    if (!isForeign(object, live, project)) return [live];
    sayLeft(object);
    return [];
  });
}

/**
 * Creates the operator's namespace where the user has named one that is missing. It gets no label and no place in a
 * record, so nothing deletes it. A dry run creates none, and gives them to be applied with the rest.
 */
export async function createNamespaces(
  client: Client,
  objects: readonly ProjectObject[],
  dryRun = false,
): Promise<ProjectObject[]> {
  const missing: ProjectObject[] = [];
  const homes = objects.filter(isManagerAccount).flatMap(({ metadata }) => metadata.namespace ?? []);
  for (const name of new Set(homes)) {
    if (objects.some(({ kind, metadata }) => kind === 'Namespace' && metadata.name === name)) continue;
    const namespaces = client.resource(Namespace);
    // Whoever may not read it may not create it either, and the apply tells if it is missing.
    const exists = await namespaces.find(name).catch((error: unknown) => {
      if (isApiError(error, 'Forbidden')) return true;
      throw error;
    });
    if (exists) continue;
    if (dryRun) missing.push({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    else {
      await namespaces.create({ metadata: { name } });
      console.error(`Created the namespace ${name}, which undeploy will leave`);
    }
  }
  return missing;
}

function isManagerAccount(object: ProjectObject): boolean {
  return object.kind === 'ServiceAccount' && object.metadata.name === managerNameOf(object);
}

function managerNameOf({ metadata }: ProjectObject): string {
  return `${metadata.labels?.[nameLabel]}-controller-manager`;
}

function sayLeft(object: ProjectObject): void {
  console.error(`${describeObject(object)} was not made by this project, and is left as it is`);
}

function isCharted(object: ProjectObject, project: readonly ProjectObject[]): boolean {
  return project.some((each) => isManagerAccount(each) && ownerOf(each) === ownerOf(object));
}

function isForeign(object: ProjectObject, live: Live, project: readonly ProjectObject[]): boolean {
  if (!isCrd(object) && groupKindOf(object) !== 'Namespace') return false;
  if (ownerOf(live) !== ownerOf(object)) return true;
  if (!isCrd(object)) return false;
  if (isCharted(object, project)) return wasOverwritten(live);
  // With no label of ours, only the field manager tells.
  return !schemaManagers(live).some(({ manager }) => manager === 'opkit');
}

function schemaManagers({ metadata }: Live): NonNullable<Live['metadata']['managedFields']> {
  return (metadata.managedFields ?? []).filter(({ fieldsV1 }) => dig(fieldsV1, 'f:spec', 'f:versions'));
}

/** Whether someone has applied their own CRD over ours. That leaves our label, which their manifest lacks. */
function wasOverwritten(live: Live): boolean {
  const managers = schemaManagers(live);
  const lacksLabel = ({ manager, operation, fieldsV1 }: (typeof managers)[number]): boolean =>
    operation === 'Apply'
      ? !dig(fieldsV1, 'f:metadata', 'f:labels', `f:${nameLabel}`)
      : manager === 'kubectl-client-side-apply' &&
        ownerOf(JSON.parse(live.metadata.annotations?.[lastAppliedAnnotation] ?? '{}')) !== ownerOf(live);
  return managers.length > 0 && managers.every(lacksLabel);
}

function originOf(live: Live): string {
  const managers = schemaManagers(live).map(({ manager }) => manager);
  const owner = live.metadata.labels?.[nameLabel];
  const label = owner ? `with the label ${nameLabel}=${owner}` : `with no label ${nameLabel}`;
  return managers.length > 0 ? `written by ${managers.join(' and ')}, ${label}` : label;
}

/** Throws if the operator is deployed in another namespace, where it would run on without its rights. */
function checkNamespace(stored: Stored): void {
  for (const [object, live] of stored) {
    // main.ts may bind other accounts too, and those are free to move.
    const homeOf = (binding: object): string | undefined =>
      (binding as ClusterRoleBinding).subjects?.find(
        ({ kind, name }) => kind === 'ServiceAccount' && name === managerNameOf(object),
      )?.namespace;
    const [wanted, actual] = [homeOf(object), homeOf(live)];
    if (object.kind !== 'ClusterRoleBinding' || !wanted || !actual || wanted === actual) continue;
    throw new Error(
      `The operator is deployed in the namespace ${actual}, not ${wanted}; pass --namespace ${actual}. ` +
        `To move it, first run "opkit undeploy --keep-crds --namespace ${actual}"`,
    );
  }
}
