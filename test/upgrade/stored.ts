import { expect } from 'vitest';
import { withoutCrowd } from '../support/crowd.js';
import type { TestPlane } from '../support/plane.js';

/** The objects of these resources in `namespace`, by `Kind/name`. */
export async function objectsIn(plane: TestPlane, namespace: string, resources: string[]) {
  const get = ['get', resources.join(), '-n', namespace, '-o', 'json', '--show-managed-fields'];
  const { items } = JSON.parse(await plane.kubectl(get));
  return Object.fromEntries<any>(
    withoutCrowd<any>(items)
      .filter(({ metadata }: any) => !['kube-root-ca.crt', 'default'].includes(metadata.name))
      .map((object: any) => [`${object.kind}/${object.metadata.name}`, object]),
  );
}

/** Each object of `before` is still there, and all of it but its metadata is as it was, unless `changes` names it. */
export function expectUndisturbed(
  before: Record<string, any>,
  after: Record<string, any>,
  changes: RegExp[] = [],
) {
  const essence = ({ metadata, status: _status, ...content }: any) => ({
    content,
    uid: metadata.uid,
    deletionTimestamp: metadata.deletionTimestamp,
    owners: metadata.ownerReferences?.map(({ uid }: any) => uid),
  });
  const identity = ({ metadata, spec }: any) => ({
    uid: metadata.uid,
    deletionTimestamp: metadata.deletionTimestamp,
    selector: spec?.selector,
    claims: spec?.template?.spec.volumes?.flatMap((volume: any) => volume.persistentVolumeClaim ?? []),
  });
  for (const [id, old] of Object.entries(before)) {
    if (changes.some((pattern) => pattern.test(id))) {
      expect(after[id] && identity(after[id]), id).toEqual(identity(old));
      continue;
    }
    // A generated Secret is now kept beside its claim, so an annotation stands for its owner reference.
    const kept = old.kind === 'Secret' && after[id]?.metadata.annotations?.['opkit.dev/owner'];
    expect(after[id] && essence(after[id]), id).toEqual({
      ...essence(old),
      ...(kept && { owners: undefined }),
    });
    const [was, is] = [old.metadata, after[id].metadata];
    expect(is.labels ?? {}, id).toMatchObject(was.labels ?? {});
    // A Deployment alone counts a change to its own annotations as a generation. That rolls no Pod.
    const annotated =
      old.kind === 'Deployment' && JSON.stringify(is.annotations) !== JSON.stringify(was.annotations);
    expect(is.generation, id).toBe(annotated ? was.generation + 1 : was.generation);
  }
}

/** Each custom resource still has all that was stored in it. A new default or a new record may join that. */
export function expectResourcesKept(before: Record<string, any>, after: Record<string, any>) {
  expect(Object.keys(after)).toEqual(Object.keys(before));
  for (const [id, { spec, metadata }] of Object.entries(before)) {
    const { resourceVersion: _version, managedFields: _fields, ...kept } = metadata;
    expect(after[id], id).toMatchObject({ spec, metadata: kept });
  }
}

/** Starts counting. The result gives the objects that have been sent more than one write since, with the verbs. */
export async function countWrites(plane: TestPlane, namespace: string) {
  const earlier = (await plane.auditLog()).length;
  return async () => {
    const verbs: Record<string, string[]> = {};
    for (const entry of (await plane.auditLog()).slice(earlier)) {
      const { verb, resource, subresource, name, uri } = entry;
      const isWrite = !['get', 'list', 'watch'].includes(verb) && !uri.includes('dryRun=');
      const isBookkeeping = subresource === 'status' || resource === 'events' || resource === 'leases';
      if (entry.namespace === namespace && isWrite && !isBookkeeping)
        (verbs[`${resource}/${name}`] ??= []).push(verb);
    }
    return Object.entries(verbs).filter(([, each]) => each.length > 1);
  };
}
