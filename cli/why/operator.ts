// Whether an operator is at work on a resource, and in which Pod.
import type { Pod as PodBody } from 'kubernetes-types/core/v1.js';
import { Deployment } from '../../src/kube/built-in.js';
import type { Live } from '../../src/kube/kind.js';
import { isPodReady } from '../../src/kube/pod-trouble.js';
import { flagValues, isOn } from './flags.js';
import type { Installation } from './installation.js';
import type { Catalog } from './kinds.js';
import { leaseStatusOf } from './leases.js';
import type { Reader } from './reader.js';
import type { OperatorStatus } from './report.js';
import { outOfScope } from './scope.js';
import { branchesOf, readTree, type Branch } from './tree.js';

type Pod = Live & Pick<PodBody, 'spec' | 'status'>;

export interface OperatorFacts extends Installation {
  readonly status: OperatorStatus;
  /** Its Deployment, down to the Pods. */
  readonly tree?: Branch;
  /** The replica that works on the resource. */
  readonly pod?: Pod;
  /** Why it leaves this resource alone, though it may be up. */
  readonly ignores?: { readonly reason: 'NotWatched' | 'NoShard'; readonly message: string };
}

/** Of several installations, the one that watches `root`. */
export async function examineOperator(
  reader: Reader,
  catalog: Catalog,
  root: Branch,
  installations: readonly Installation[],
): Promise<OperatorFacts | undefined> {
  const scopes = await Promise.all(installations.map((each) => outOfScope(reader, each, root)));
  const index = Math.max(0, scopes.indexOf(undefined));
  const installation = installations[index];
  if (!installation) return undefined;
  const facts = await examine(reader, catalog, root, installation);
  const message = scopes[index];
  return message ? { ...facts, ignores: { reason: 'NotWatched', message } } : facts;
}

async function examine(
  reader: Reader,
  catalog: Catalog,
  root: Branch,
  installation: Installation,
): Promise<OperatorFacts> {
  const { name, namespace, deployment } = installation;
  const tree = deployment
    ? await readTree(reader, catalog, { kind: Deployment, live: deployment })
    : undefined;
  const branches = tree ? [...branchesOf(tree)] : [];
  const pods = branches.flatMap(({ live }) => (live.kind === 'Pod' ? (live as Pod) : []));
  const running = pods.filter(({ status }) => status?.containerStatuses?.some(({ state }) => state?.running));
  const facts = (state: OperatorStatus['state'], message: string, pod?: Pod): OperatorFacts => ({
    ...installation,
    tree,
    pod,
    status: { name, namespace, state, message, pod: pod?.metadata.name },
  });
  if (!namespace) return facts('unknown', 'its namespace is not known; pass --operator-namespace');

  const knowsPods =
    pods.length > 0 || (!!deployment?.status?.observedGeneration && !deployment.status.replicas);
  const names = knowsPods ? running.map(({ metadata }) => metadata.name) : undefined;
  const leaseStatus = await leaseStatusOf(reader, installation, root, names);
  const { exists, held, shard, lacksLabel } = leaseStatus ?? {};
  if (held && lacksLabel) {
    const message = `it has no label ${lacksLabel}, so no replica works on it`;
    return { ...facts('up', 'its replicas hold their Leases'), ignores: { reason: 'NoShard', message } };
  }
  if (held) {
    const pod = running.find(({ metadata }) => metadata.name === held.host);
    const unready = pod && !isPodReady(pod.status) ? ', and is not ready' : '';
    return facts('up', `${pod ? 'Pod ' : ''}${held.host} holds the Lease ${held.lease}${unready}`, pod);
  }

  if (deployment?.spec?.replicas === 0)
    return facts('down', `Deployment ${deployment.metadata.name} is scaled to 0`);
  if (shard) return facts('down', `the replica ${shard}, to which this resource is assigned, holds no Lease`);
  if (!deployment) {
    if (exists)
      return facts(
        'down',
        `${deployment === null ? 'its Deployment is gone, and ' : ''}no replica holds its Lease`,
      );
    return facts(
      'unknown',
      deployment === null
        ? 'it has no Deployment; it may run outside the cluster'
        : 'its Deployment cannot be read',
    );
  }
  const elects = isOn(flagValues(deployment.spec?.template.spec?.containers, 'leader-elect'), false);
  if (leaseStatus && (elects || lacksLabel)) return facts('down', 'no replica holds its Lease');
  const ready = deployment.status?.readyReplicas ?? 0;
  const message = `${ready} of ${deployment.spec?.replicas} replicas are ready`;
  return facts(ready > 0 ? 'up' : 'down', message, running.length === 1 ? running[0] : undefined);
}
