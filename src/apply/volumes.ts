import { objectPath } from '../client/paths.js';
import { PersistentVolumeClaim, StatefulSet } from '../kube/built-in.js';
import { groupKindOf, isBuiltIn } from '../kube/groups.js';
import { dig } from '../util/json.js';
import type { Live, Run } from './run.js';

/** Whether `live` is a volume, or deleting it would delete one. */
export async function holdsVolumes(run: Run, live: Live): Promise<boolean> {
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
      const kind = await run.kindOf(owner);
      const found = kind && (await run.get(objectPath(kind, metadata.namespace, owner.name)));
      if (found?.metadata.uid === owner.uid && (await owned(found))) return true;
    }
    return false;
  };
  for (const claim of await run.list(PersistentVolumeClaim, namespace)) if (await owned(claim)) return true;
  for (const set of await run.list(StatefulSet, namespace))
    if (deletesClaims(set) && (await owned(set))) return true;
  return false;
}

function deletesClaims(statefulSet: Live): boolean {
  return dig(statefulSet, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete';
}
