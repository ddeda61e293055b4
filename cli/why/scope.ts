// Why an operator that is up may still leave a resource alone.
import { Namespace } from '../../src/kube/built-in.js';
import { isBuiltInGroup } from '../../src/kube/groups.js';
import { resourceName, type Live } from '../../src/kube/kind.js';
import { compileSelector } from '../../src/kube/selector.js';
import { flagValues, namespacesIn } from './flags.js';
import type { Installation } from './installation.js';
import type { Reader } from './reader.js';
import type { Branch } from './tree.js';

/** The flag that keeps it from watching the resource, in words. */
export async function outOfScope(
  reader: Reader,
  { deployment }: Installation,
  { live }: Branch,
): Promise<string | undefined> {
  const flag = (name: string): string[] =>
    // A value from the Pod's environment is not known here.
    flagValues(deployment?.spec?.template.spec?.containers, name).filter((value) => !value.includes('$('));
  const { namespace, labels } = live.metadata;
  const namespaces = namespacesIn(flag('namespace'));
  if (namespace && namespaces.length > 0 && !namespaces.includes(namespace))
    return `it watches only the namespaces ${namespaces.join(', ')}`;
  const selector = flag('selector').at(-1);
  if (selector && !selects(selector, labels))
    return `it looks after only resources with the labels ${selector}`;
  const namespaceSelector = flag('namespace-selector').at(-1);
  const home = namespace && namespaceSelector && (await reader.get(Namespace, undefined, namespace));
  return home && !selects(namespaceSelector, home.metadata.labels)
    ? `it watches only namespaces with the labels ${namespaceSelector}`
    : undefined;
}

function selects(selector: string, labels: Live['metadata']['labels']): boolean {
  try {
    return compileSelector(selector)(labels);
  } catch {
    // The manager does not start with such a flag, and its Pod tells of that.
    return true;
  }
}

/** What the operator's account lacks to see `root` and answer it. Without those it cannot even say so in the status. */
export async function missingRights(
  reader: Reader,
  { name, namespace, deployment }: Installation,
  root: Branch,
): Promise<string[]> {
  if (!deployment) return [];
  const { group, plural: resource } = root.kind;
  const account = deployment.spec?.template.spec?.serviceAccountName ?? 'default';
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated'];
  const lacks = async (verb: string, subresource?: string): Promise<string[]> => {
    const resourceAttributes = {
      group,
      resource,
      subresource,
      verb,
      namespace: root.live.metadata.namespace,
    };
    const review = await reader.attempt("create subjectaccessreviews, to check the operator's rights", () =>
      reader.client.request<{ status: { allowed: boolean } }>({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
        body: { spec: { user: `system:serviceaccount:${namespace}:${account}`, groups, resourceAttributes } },
      }),
    );
    return review?.status.allowed === false
      ? [`${verb} ${resourceName(root.kind)}${subresource ? '/status' : ''}`]
      : [];
  };
  // The status of a built-in kind, or of another project's, is not the operator's to write.
  const writers =
    root.live.metadata.managedFields?.filter(({ subresource }) => subresource === 'status') ?? [];
  const answers = !isBuiltInGroup(group) && writers.every(({ manager }) => manager === name);
  return (
    await Promise.all([lacks('list'), lacks('watch'), answers ? lacks('update', 'status') : []])
  ).flat();
}
