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

/** Each object of `before` is still there, and all of it but its metadata is as it was. */
export function expectUndisturbed(before: Record<string, any>, after: Record<string, any>) {
  const essence = ({ metadata, status: _status, ...content }: any) => ({
    content,
    uid: metadata.uid,
    deletionTimestamp: metadata.deletionTimestamp,
    owners: metadata.ownerReferences?.map(({ uid }: any) => uid),
  });
  for (const [id, old] of Object.entries(before)) {
    expect(after[id] && essence(after[id]), id).toEqual(essence(old));
    const [was, is] = [old.metadata, after[id].metadata];
    expect(is.labels ?? {}, id).toMatchObject(was.labels ?? {});
    // A Deployment alone counts a change to its own annotations as a generation. That rolls no Pod.
    const annotated =
      old.kind === 'Deployment' && JSON.stringify(is.annotations) !== JSON.stringify(was.annotations);
    expect(is.generation, id).toBe(annotated ? was.generation + 1 : was.generation);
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
