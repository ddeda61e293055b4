// Whether an operator is at work on a resource, and in which Pod.
import type { Container, Pod as PodBody } from 'kubernetes-types/core/v1.js';
import { Deployment, Lease, Namespace } from '../../src/kube/built-in.js';
import { resourceName, type Live, type Stored } from '../../src/kube/kind.js';
import { isPodReady } from '../../src/kube/pod-trouble.js';
import { compileSelector } from '../../src/kube/selector.js';
import { wait } from '../../src/util/wait.js';
import type { Installation } from './installation.js';
import type { Catalog } from './kinds.js';
import { Reader } from './reader.js';
import type { OperatorStatus } from './report.js';
import { branchesOf, readTree, type Branch } from './tree.js';

export type Pod = Live & Pick<PodBody, 'spec' | 'status'>;

export interface OperatorFacts extends Installation {
  readonly status: OperatorStatus;
  /** Its Deployment, down to the Pods. */
  readonly tree?: Branch;
  /** The replica that works on the resource. */
  readonly pod?: Pod;
  /** Why it leaves this resource alone, though it may be up. */
  readonly ignores?: { readonly reason: 'NotWatched' | 'NoShard'; readonly message: string };
}

const ringLabel = 'alpha.sharding.timebertt.dev/controllerring';
const shardLabel = (ring: string): string => `shard.alpha.sharding.timebertt.dev/${ring}`;
// A holder renews every two seconds.
const renewalMs = 3000;

/** The values of one of the manager's flags. */
export function flagValues(containers: readonly Container[] = [], flag: string): string[] {
  const args = (containers.find(({ name }) => name === 'manager') ?? containers[0])?.args ?? [];
  return args.flatMap((arg, index) => {
    if (arg.startsWith(`--${flag}=`)) return arg.slice(flag.length + 3);
    const next = args[index + 1];
    return arg === `--${flag}` ? (next === undefined || next.startsWith('-') ? 'true' : next) : [];
  });
}

export const isOn = (values: readonly string[], initial: boolean): boolean =>
  values.length > 0 ? /^[t1]/i.test(values.at(-1) ?? '') : initial;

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

async function outOfScope(
  reader: Reader,
  { deployment }: Installation,
  { live }: Branch,
): Promise<string | undefined> {
  const flag = (name: string): string[] =>
    // A value from the Pod's environment is not known here.
    flagValues(deployment?.spec?.template.spec?.containers, name).filter((value) => !value.includes('$('));
  const { namespace, labels } = live.metadata;
  const namespaces = flag('namespace').flatMap((value) => value.split(',').map((each) => each.trim()));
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

  // A Pod's name is cut short before its random ending.
  const isReplica = (host: string): boolean =>
    host.startsWith(`${deployment?.metadata.name ?? `${name}-controller-manager`}-`.slice(0, 58));
  const leases = (await reader.list(Lease, namespace))?.filter(
    (lease) =>
      isReplica(hostOf(lease)) ||
      lease.metadata.name.startsWith(`${name}-leader`) ||
      lease.metadata.labels?.[ringLabel] === name,
  );
  const ring = leases?.map(({ metadata }) => metadata.labels?.[ringLabel]).find(Boolean);
  const shard = ring && root.live.metadata.labels?.[shardLabel(ring)];
  // A Lease outlasts its holder by some seconds, so the Pods are asked too.
  const hasEnded = (host: string): boolean =>
    isReplica(host) &&
    (pods.length > 0 ||
      (deployment?.status?.observedGeneration !== undefined && !deployment.status.replicas)) &&
    !running.some(({ metadata }) => metadata.name === host);
  const held = await stillHeld(
    reader,
    (leases ?? []).filter(
      (lease) => hostOf(lease) && !hasEnded(hostOf(lease)) && (!shard || lease.metadata.name === shard),
    ),
  );
  const lease = held.find((each) => isReplica(hostOf(each))) ?? held[0];
  if (lease && ring && !shard) {
    const message = `it has no label ${shardLabel(ring)}, so no replica works on it`;
    return {
      ...facts('up', `${held.length} of its replicas hold a Lease`),
      ignores: { reason: 'NoShard', message },
    };
  }
  if (lease) {
    const pod = running.find(({ metadata }) => metadata.name === hostOf(lease));
    const unready = pod && !isPodReady(pod.status) ? ', and is not ready' : '';
    return facts(
      'up',
      `${pod ? 'Pod ' : ''}${hostOf(lease)} holds the Lease ${lease.metadata.name}${unready}`,
      pod,
    );
  }

  if (deployment?.spec?.replicas === 0)
    return facts('down', `Deployment ${deployment.metadata.name} is scaled to 0`);
  if (deployment === undefined && !leases?.length) return facts('unknown', 'its Deployment cannot be read');
  if (deployment === null)
    return leases?.length
      ? facts('down', 'its Deployment is gone, and nothing holds its Lease')
      : facts('unknown', 'it has no Deployment; it may run outside the cluster');
  if (shard) return facts('down', `the replica ${shard}, to which this resource is assigned, holds no Lease`);
  const elects =
    !deployment ||
    !!ring ||
    isOn(flagValues(deployment.spec?.template.spec?.containers, 'leader-elect'), false);
  if (leases && elects) return facts('down', 'no replica holds its Lease');
  const ready = deployment?.status?.readyReplicas ?? 0;
  const message = `${ready} of ${deployment?.spec?.replicas} replicas are ready`;
  return facts(ready > 0 ? 'up' : 'down', message, running.length === 1 ? running[0] : undefined);
}

/** An identity is the host's name, and perhaps "_" and a UUID. */
function hostOf({ spec }: Stored<typeof Lease>): string {
  return spec?.holderIdentity?.split('_')[0] ?? '';
}

/** This machine's clock may be wrong, so a Lease that seems to have run out still counts if it is being renewed. */
async function stillHeld(
  reader: Reader,
  leases: readonly Stored<typeof Lease>[],
): Promise<Stored<typeof Lease>[]> {
  const fresh = leases.filter(
    ({ spec }) =>
      Math.abs(Date.now() - Date.parse(spec?.renewTime ?? '')) < (spec?.leaseDurationSeconds ?? 0) * 1000,
  );
  if (fresh.length > 0 || !leases[0]) return fresh;
  await wait(renewalMs);
  const later = await new Reader(reader.client).list(Lease, leases[0].metadata.namespace);
  return (later ?? []).filter((now) =>
    leases.some(
      ({ metadata, spec }) =>
        metadata.uid === now.metadata.uid && hostOf(now) && spec?.renewTime !== now.spec?.renewTime,
    ),
  );
}

/** What the operator's account lacks to see `root` and answer it. Without those it cannot even say so in the status. */
export async function missingRights(
  reader: Reader,
  { namespace, deployment }: Installation,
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
  return (await Promise.all([lacks('list'), lacks('watch'), lacks('update', 'status')])).flat();
}
