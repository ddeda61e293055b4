// What kubectl, or a deploy that kept no record, has applied of a project. Only its marks tell, so little is taken as sure.
import type { APIGroupList } from 'kubernetes-types/meta/v1.js';
import type { ApplyOptions } from '../../src/apply/options.js';
import type { Client } from '../../src/client/client.js';
import { discoverKinds } from '../../src/client/discovery.js';
import { isApiError } from '../../src/client/errors.js';
import { isKept } from '../../src/converge/removal.js';
import { isBuiltInGroup } from '../../src/kube/groups.js';
import { resourceName, type Kind, type Live } from '../../src/kube/kind.js';
import { keepAnnotation } from '../../src/kube/marks.js';
import { warn } from '../common.js';
import type { ProjectObject } from '../installation.js';
import type { DeployRecord } from './record.js';

type Unrecorded = NonNullable<ApplyOptions['unrecorded']>[number];

const [nameLabel, instanceLabel] = ['app.kubernetes.io/name', 'app.kubernetes.io/instance'];
/** The other projects whose kinds the constructs use. */
const knownGroups = ['cert-manager.io', 'monitoring.coreos.com', 'sharding.timebertt.dev'];
/** Nothing applies these, and there may be very many. */
const skipped =
  /^(events|endpoints|endpointslices|leases|nodes|pods|replicasets|controllerrevisions|componentstatuses)$/;
const holdsData =
  /^(CustomResourceDefinition|Namespace|PersistentVolume(Claim)?|Secret|Prometheus|Alertmanager)$/;
const appliers = [
  'opkit',
  'opkit-client-side-apply',
  'kubectl',
  'kubectl-client-side-apply',
  'kubectl-create',
];

/** `objects` are what is to be applied now. Those among the result are left to the apply. */
export async function findUnrecorded(
  client: Client,
  record: DeployRecord,
  objects: readonly ProjectObject[],
): Promise<Unrecorded[]> {
  const { prefix, namespace } = record;
  const ownsNamespace = objects.some(
    ({ kind, metadata }) => kind === 'Namespace' && metadata.name === namespace,
  );
  const found = new Map<string, Unrecorded>();
  const unseen: string[] = [];
  const look = async (
    kind: Kind,
    where: { labelSelector?: string; allNamespaces?: boolean },
  ): Promise<void> => {
    try {
      for (const object of await client.exactResource(kind, namespace).list(where)) {
        if (!wasApplied(object)) continue;
        const doubt = doubtAbout(object, record, ownsNamespace);
        found.set(object.metadata.uid, { kind, object: object as Unrecorded['object'], doubt });
      }
    } catch (error) {
      // Such as a TokenReview, which is never stored.
      if (isApiError(error, 'NotFound', 'MethodNotAllowed')) return;
      if (!isApiError(error, 'Forbidden')) throw error;
      unseen.push(resourceName(kind));
    }
  };
  await Promise.all(
    (await kindsOf(client)).map(async (kind) => {
      for (const label of [nameLabel, instanceLabel])
        await look(kind, { labelSelector: `${label}=${prefix}`, allNamespaces: true });
      if (kind.namespaced && ownsNamespace) await look(kind, {});
    }),
  );
  if (unseen.length > 0)
    warn(
      `Cannot prune what has no record among ${[...new Set(unseen)].sort().join(', ')}: listing them is forbidden`,
    );
  return [...found.values()];
}

async function kindsOf(client: Client): Promise<Kind[]> {
  const { groups } = await client.request<APIGroupList>({ path: '/apis' });
  const versions = groups
    .filter(({ name }) => isBuiltInGroup(name) || knownGroups.includes(name))
    .flatMap(({ preferredVersion }) => preferredVersion?.groupVersion ?? []);
  const kinds = await Promise.all(['v1', ...versions].map((each) => discoverKinds(client.transport, each)));
  return kinds.flat().filter(({ plural }) => !skipped.test(plural));
}

/** Whether a person applied it and nothing else looks after it, as an owner, Helm, Flux or Argo CD would. */
function wasApplied(live: Live): boolean {
  const { ownerReferences = [], managedFields = [] } = live.metadata;
  const managers = managedFields.map(({ manager = '' }) => manager);
  return (
    managers.some((each) => appliers.includes(each)) &&
    !managers.some((each) => /^(helm|kustomize-controller|argocd)/.test(each)) &&
    ownerReferences.length === 0 &&
    !isKept(live)
  );
}

/** Why it is not deleted, if it is not. */
function doubtAbout(
  live: Live,
  { prefix, namespace }: DeployRecord,
  ownsNamespace: boolean,
): string | undefined {
  const { name, labels = {} } = live.metadata;
  const place = live.metadata.namespace;
  const { subjects = [] } = live as { subjects?: { namespace?: string }[] };
  // Others use these labels too, so a label counts only with a name or a place that is the operator's.
  const chartsName = new RegExp(
    `^${prefix}-(controller-manager|metrics(-reader)?|why|webhooks|webhook(-ca|-self-signed)?|.+-role(binding)?)$`,
  );
  const atHome =
    ownsNamespace &&
    (place === namespace ||
      (!place && subjects.length > 0 && subjects.every((each) => each.namespace === namespace)));
  const sure =
    labels[nameLabel] === prefix
      ? atHome ||
        (!place || place === namespace ? chartsName.test(name) : name.startsWith(`${prefix}-manager-role`))
      : labels[instanceLabel] === prefix && 'opkit.dev/workload' in labels && atHome;
  const byHand = `if it was, delete it by hand, and if not, annotate it ${keepAnnotation}=true`;
  if (holdsData.test(live.kind))
    return `it may hold data, and no record shows that it was in main.ts; ${byHand}`;
  return sure ? undefined : `nothing shows that it was in main.ts; ${byHand}`;
}
