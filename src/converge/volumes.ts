import type { Client } from '../client/client.js';
import { discoverKinds } from '../client/discovery.js';
import { PersistentVolumeClaim, StatefulSet } from '../kube/built-in.js';
import { groupKindOf, isBuiltIn } from '../kube/groups.js';
import type { Live } from '../kube/kind.js';
import { dig } from '../util/json.js';

/** Whether `live` is a volume, or deleting it would delete one. */
export async function holdsVolumes(client: Client, live: Live, signal?: AbortSignal): Promise<boolean> {
  const kind = groupKindOf(live);
  if (kind === 'PersistentVolume' || kind === 'PersistentVolumeClaim') return true;
  if (kind === 'StatefulSet.apps') return deletesClaims(live);
  if (isBuiltIn(live)) return false;
  // An operator may make its resource the owner of claims, or of a StatefulSet that takes them along.
  const { namespace, uid } = live.metadata;
  const seen = new Set<string>();
  // Other custom resources may stand between, such as an Elasticsearch that this one owns.
  const owned = async ({ metadata }: Live): Promise<boolean> => {
    const owners = metadata.ownerReferences ?? [];
    if (owners.some((owner) => owner.uid === uid)) return true;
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
    if (deletesClaims(set) && (await owned(set))) return true;
  return false;
}

function deletesClaims(statefulSet: Live): boolean {
  return dig(statefulSet, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete';
}
