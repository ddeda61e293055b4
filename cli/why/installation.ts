// Where the operator of a kind is installed.
import { operatorLabel } from '../../src/controller/ownership.js';
import { controllersAnnotation } from '../../src/controller/summary.js';
import * as builtIn from '../../src/kube/built-in.js';
import { isBuiltInGroup } from '../../src/kube/groups.js';
import { resourceName, type Stored } from '../../src/kube/kind.js';
import { OPERATOR_NAME } from '../../src/kube/names.js';
import { Reader } from './reader.js';
import type { Branch } from './tree.js';

const { ClusterRole, ClusterRoleBinding, CustomResourceDefinition, Deployment, Role, RoleBinding } = builtIn;
const nameLabel = 'app.kubernetes.io/name';
const managerLabel = 'control-plane=controller-manager';

export interface Installation {
  /** The chart's, with which the names of its objects start. */
  readonly name: string;
  readonly namespace?: string;
  /** Null if there is none, and undefined if that is not known. */
  readonly deployment?: Stored<typeof Deployment> | null;
}

/** Those that may work on `root`. `namespace` is where the user says that the operator is. */
export async function findInstallations(
  reader: Reader,
  root: Branch,
  namespace?: string,
): Promise<Installation[]> {
  // What could not be read matters only if no other source makes up for it.
  const aside = new Reader(reader.client);
  const found = await search(aside, root, namespace);
  if (found.every(({ deployment }) => deployment === undefined))
    for (const line of aside.unread) reader.unread.add(line);
  return found;
}

/** Each source is tried only if the more trustworthy ones before it give nothing. */
async function search(reader: Reader, root: Branch, namespace: string | undefined): Promise<Installation[]> {
  const granted = await byRoles(reader, root);
  const names = granted.length > 0 ? granted.map(({ name }) => name) : await byMarks(reader, root);
  if (namespace) {
    const there = await managersIn(reader, namespace);
    const named = there?.filter(({ name }) => there.length === 1 || names.includes(name));
    return named?.length ? named : names.map((name) => ({ name, namespace, deployment: there && null }));
  }

  const bound: Installation[] = [];
  for (const { name, namespace: home } of granted.filter((each) => each.namespace)) {
    const there = await managersIn(reader, home, name);
    bound.push(...(there?.length ? there : [{ name, namespace: home, deployment: there && null }]));
  }
  if (bound.length > 0) return bound;

  for (const name of names) {
    const atHome = await managersIn(reader, `${name}-system`, name);
    const found = atHome?.length ? atHome : ((await managersIn(reader, undefined, name)) ?? []);
    const homes = [...new Set(found.map((each) => each.namespace))];
    if (homes.length === 1) return found;
    // Anyone can give a Deployment these labels, so of several none is taken.
    if (homes.length > 1)
      reader.unread.add(
        `Cannot tell which of ${homes.join(', ')} has the operator; pass --operator-namespace`,
      );
  }
  return granted;
}

async function managersIn(
  reader: Reader,
  namespace: string | undefined,
  name?: string,
): Promise<Installation[] | undefined> {
  const labelSelector = `${managerLabel},${nameLabel}${name ? `=${name}` : ''}`;
  return (await reader.list(Deployment, namespace, { labelSelector }))?.map((deployment) => ({
    name: deployment.metadata.labels?.[nameLabel] ?? '',
    namespace: deployment.metadata.namespace,
    deployment,
  }));
}

/** The manager's role says which kinds it has controllers for, and its binding where it runs. */
async function byRoles(reader: Reader, { kind, live }: Branch): Promise<Installation[]> {
  const { namespace } = live.metadata;
  const filter = { labelSelector: nameLabel };
  const lists = await Promise.all([
    namespace ? reader.list(Role, namespace, filter) : [],
    reader.list(ClusterRole, undefined, filter),
  ]);
  const found = new Map<string, Installation>();
  for (const { metadata } of lists.flatMap((list) => list ?? [])) {
    const name = metadata.labels?.[nameLabel] ?? '';
    const isForKind = metadata.annotations?.[controllersAnnotation]?.includes(`"${resourceName(kind)}":{`);
    if (!isForKind || !OPERATOR_NAME.test(name) || found.get(name)?.namespace) continue;
    const bindings = metadata.namespace ? RoleBinding : ClusterRoleBinding;
    const binding = await reader.get(bindings, metadata.namespace, `${metadata.name}binding`);
    found.set(name, {
      name,
      namespace: binding?.subjects?.find((each) => each.kind === 'ServiceAccount')?.namespace,
    });
  }
  return [...found.values()];
}

/** What the operator may be called, going by its CRD, the children that it made, and who wrote the status. */
async function byMarks(reader: Reader, { kind, live, children }: Branch): Promise<string[]> {
  if (isBuiltInGroup(kind.group)) return [];
  const crd = await reader.get(CustomResourceDefinition, undefined, resourceName(kind));
  const names = [
    crd?.metadata.labels?.[nameLabel],
    ...children.map((child) => child.live.metadata.labels?.[operatorLabel]),
    live.metadata.managedFields?.find(({ subresource }) => subresource === 'status')?.manager,
  ];
  return [...new Set(names)].filter((name): name is string => OPERATOR_NAME.test(name ?? ''));
}
