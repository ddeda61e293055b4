import type { OwnerReference } from 'kubernetes-types/meta/v1.js';
import type { Client } from '../client/client.js';
import { Collection } from '../client/collection.js';
import { discoverKinds } from '../client/discovery.js';
import { isApiError } from '../client/errors.js';
import { PersistentVolumeClaim, StatefulSet } from '../kube/built-in.js';
import { groupKindOf, isBuiltIn, isCrd, type Typed } from '../kube/groups.js';
import type { Kind, KubeObject, Live } from '../kube/kind.js';
import type { Frozen } from '../util/frozen.js';
import { dig } from '../util/json.js';

/** Whether deleting an object would delete a volume, or the server's refusal to show that. */
export type Volumes = boolean | { readonly refusal: string };

export function isVolume(object: Frozen<KubeObject>): boolean {
  return ['PersistentVolume', 'PersistentVolumeClaim'].includes(groupKindOf(object));
}

/** Whether the object itself says so. Any other may be the owner of a claim, which only the claims show. */
export function deletesVolumes(object: Frozen<KubeObject>): boolean {
  return groupKindOf(object) === 'StatefulSet.apps'
    ? dig(object, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete'
    : isVolume(object);
}

/** The kind that a CRD defines, as `groupKindOf` gives it. */
export function definedKind(crd: Frozen<KubeObject>): string {
  return `${dig(crd, 'spec', 'names', 'kind') as string}.${dig(crd, 'spec', 'group') as string}`;
}

/** Looks for the claims that would go with an object. It lists each kind once, so use one for one batch of deletes. */
export class VolumeFinder {
  private readonly lists = new Map<string, Promise<Live[]>>();

  constructor(
    private readonly client: Client,
    private readonly signal?: AbortSignal,
  ) {}

  /** Like `holdsVolumes`, with a 403 as an answer. */
  find(live: Live): Promise<Volumes> {
    return this.holdsVolumes(live).catch((error: unknown) => {
      if (!isApiError(error, 'Forbidden')) throw error;
      return { refusal: error.message };
    });
  }

  /** Whether `live` is a volume, or deleting it would delete one. */
  async holdsVolumes(live: Live): Promise<boolean> {
    if (deletesVolumes(live)) return true;
    const { name, namespace, uid } = live.metadata;
    if (groupKindOf(live) === 'Namespace') return (await this.list(PersistentVolumeClaim, name)).length > 0;

    const defined = isCrd(live) && definedKind(live);
    const isCustom = !!defined || !isBuiltIn(live);
    // An operator may make its resource the owner of a StatefulSet that has yet to mark its claims.
    const sets = isCustom ? await this.list(StatefulSet, namespace) : [];
    // This grows as it is walked, from the claims up through their owners.
    const dependents = [
      ...(await this.list(PersistentVolumeClaim, namespace)),
      ...sets.filter(deletesVolumes),
    ];
    const seen = new Set<string>();
    for (const { metadata } of dependents) {
      for (const owner of metadata.ownerReferences ?? []) {
        if (seen.has(owner.uid) || isEphemeralVolumeOwner(owner)) continue;
        if (owner.uid === uid || groupKindOf(owner) === defined) return true;
        seen.add(owner.uid);
        const owners = await this.list(owner, namespace).catch((error: unknown) => {
          // Only custom resources commonly own each other. Otherwise any other operator's claims would stop all pruning.
          if (!isApiError(error, 'Forbidden') || (isCustom && !isBuiltIn(owner))) throw error;
          return [];
        });
        dependents.push(...owners.filter((each) => each.metadata.uid === owner.uid));
      }
    }
    return false;
  }

  /** In all namespaces if none is given. */
  private list(type: Typed, namespace: string | undefined): Promise<Live[]> {
    const key = `${type.apiVersion} ${type.kind} ${namespace}`;
    const list = this.lists.get(key) ?? this.fetch(type, namespace);
    this.lists.set(key, list);
    return list;
  }

  private async fetch({ apiVersion, kind: name }: Typed, namespace: string | undefined): Promise<Live[]> {
    const { transport } = this.client;
    const isNamed = (each: Kind): boolean => each.apiVersion === apiVersion && each.kind === name;
    const kind =
      [PersistentVolumeClaim, StatefulSet].find(isNamed) ??
      (await discoverKinds(transport, apiVersion, this.signal)).find(isNamed);
    if (!kind) return [];
    const collection = new Collection(transport, kind, { namespace, metadataOnly: kind !== StatefulSet });
    const objects: Live[] = [];
    for await (const { items } of collection.pages(this.signal)) objects.push(...items);
    return objects;
  }
}

/** The claim of a generic ephemeral volume is meant to go with its Pod. */
function isEphemeralVolumeOwner(owner: OwnerReference): boolean {
  return groupKindOf(owner) === 'Pod' && !!owner.controller;
}
