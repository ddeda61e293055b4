import type { Client } from '../client/client.js';
import { discoverKinds } from '../client/discovery.js';
import { isApiError } from '../client/errors.js';
import { PersistentVolumeClaim, StatefulSet } from '../kube/built-in.js';
import { groupKindOf, isBuiltIn, isCrd } from '../kube/groups.js';
import type { KubeObject, Live } from '../kube/kind.js';
import type { Frozen } from '../util/frozen.js';
import { dig } from '../util/json.js';

/** Whether deleting an object would delete a volume, or the server's refusal to show that. */
export type Volumes = boolean | { readonly refusal: string };

export function isVolume(object: Frozen<KubeObject>): boolean {
  return ['PersistentVolume', 'PersistentVolumeClaim'].includes(groupKindOf(object));
}

/** What the object itself says of that. Undefined if only a look at the cluster's claims can tell. */
export function deletesVolumes(object: Frozen<KubeObject>): boolean | undefined {
  const kind = groupKindOf(object);
  if (kind === 'StatefulSet.apps')
    return dig(object, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete';
  return kind === 'Namespace' || isCrd(object) || !isBuiltIn(object) ? undefined : isVolume(object);
}

/** The kind that a CRD defines, as `groupKindOf` gives it. */
export function definedKind(crd: Frozen<KubeObject>): string {
  return `${dig(crd, 'spec', 'names', 'kind') as string}.${dig(crd, 'spec', 'group') as string}`;
}

export function findVolumes(client: Client, live: Live, signal?: AbortSignal): Promise<Volumes> {
  return holdsVolumes(client, live, signal).catch((error: unknown) => {
    if (!isApiError(error, 'Forbidden')) throw error;
    return { refusal: error.message };
  });
}

/**
 * The UIDs that own a claim in `namespace`. A built-in object does so only if someone has arranged it, so a writer who
 * may not look is not held up. A Pod's claims are its ephemeral volumes.
 */
export async function claimOwners(
  client: Client,
  namespace: string,
  signal?: AbortSignal,
): Promise<string[]> {
  try {
    const claims = await client.resource(PersistentVolumeClaim, namespace).list({ signal });
    const owners = claims.flatMap(({ metadata }) => metadata.ownerReferences ?? []);
    return owners.filter(({ kind }) => kind !== 'Pod').map(({ uid }) => uid);
  } catch (error) {
    if (isApiError(error, 'Forbidden')) return [];
    throw error;
  }
}

/** Whether `live` is a volume, or deleting it would delete one. */
export async function holdsVolumes(client: Client, live: Live, signal?: AbortSignal): Promise<boolean> {
  const known = deletesVolumes(live);
  if (known !== undefined) return known;
  const { name, namespace, uid } = live.metadata;
  if (groupKindOf(live) === 'Namespace')
    return (await client.resource(PersistentVolumeClaim, name).list({ signal })).length > 0;

  // An operator may make its resource the owner of claims, or of a StatefulSet that takes them along.
  const defined = isCrd(live) && definedKind(live);
  const seen = new Set<string>();
  // Other custom resources may stand between, such as an Elasticsearch that this one owns.
  const owned = async ({ metadata }: Live): Promise<boolean> => {
    const owners = metadata.ownerReferences ?? [];
    if (owners.some((owner) => owner.uid === uid || groupKindOf(owner) === defined)) return true;
    for (const owner of owners) {
      if (isBuiltIn(owner) || seen.has(owner.uid)) continue;
      seen.add(owner.uid);
      const kind = (await discoverKinds(client.transport, owner.apiVersion, signal)).find(
        (each) => each.kind === owner.kind,
      );
      const found = kind && (await client.resource(kind, metadata.namespace).find(owner.name, { signal }));
      if (found?.metadata.uid === owner.uid && (await owned(found))) return true;
    }
    return false;
  };
  const all = { allNamespaces: !namespace, signal };
  for (const claim of await client.resource(PersistentVolumeClaim, namespace).list(all))
    if (await owned(claim)) return true;
  for (const set of await client.resource(StatefulSet, namespace).list(all))
    if (deletesVolumes(set) && (await owned(set))) return true;
  return false;
}
