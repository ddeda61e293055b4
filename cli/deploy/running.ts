// An operator that runs locally holds no Lease in the deployed one's namespace, so the two would both write.
import type { Client } from '../../src/client/client.js';
import { ignoring } from '../../src/client/errors.js';
import { Deployment, Lease } from '../../src/kube/built-in.js';
import type { Stored } from '../../src/kube/kind.js';
import { ownNamespace } from '../../constructs/operator/namespace.js';
import { warn } from '../common.js';
import { clusterName } from '../installation.js';
import { flagValues, namespacesIn } from '../why/flags.js';

type Manager = Stored<typeof Deployment>;

const labelSelector = 'control-plane=controller-manager';

/** Throws if the operator `name` is deployed, and works in one of `namespaces`, as `--namespace` takes them. None means all. */
export async function refuseIfDeployed(
  client: Client,
  name: string,
  namespaces: readonly string[],
): Promise<void> {
  const deployments = client.resource(Deployment, ownNamespace(name));
  const managers =
    (await deployments.list({ labelSelector, allNamespaces: true }).catch(ignoring('Forbidden'))) ??
    (await deployments.list({ labelSelector }).catch(ignoring('Forbidden')));
  if (!managers)
    return warn('Cannot tell whether the operator is deployed: listing Deployments is forbidden');
  for (const manager of managers) {
    if (
      manager.spec?.replicas === 0 ||
      !overlaps(manager, namespacesIn(namespaces)) ||
      !(await runs(client, manager, name))
    )
      continue;
    const { namespace, name: deployment } = manager.metadata;
    throw new Error(
      `The operator is deployed in ${clusterName(client)}, and both would write to the same resources. ` +
        `First run: kubectl --context ${client.context} -n ${namespace} scale deployment/${deployment} --replicas=0`,
    );
  }
}

function overlaps({ spec }: Manager, namespaces: readonly string[]): boolean {
  const watched = namespacesIn(flagValues(spec?.template.spec?.containers, 'namespace'));
  return watched.length === 0 || namespaces.length === 0 || watched.some((each) => namespaces.includes(each));
}

/** A chart may have another name than its operator, but the Lease always has the operator's. */
async function runs(client: Client, { metadata }: Manager, name: string): Promise<boolean> {
  const chart = metadata.labels?.['app.kubernetes.io/name'];
  if (chart === name) return true;
  if (metadata.name !== `${chart}-controller-manager`) return false;
  const leases = (await client.resource(Lease, metadata.namespace).list().catch(ignoring('Forbidden'))) ?? [];
  return leases.some(
    (lease) =>
      lease.metadata.name.startsWith(`${name}-leader`) &&
      // A Pod's name is cut short before its random ending.
      lease.spec?.holderIdentity?.startsWith(`${metadata.name}-`.slice(0, 58)),
  );
}
