// Other people's objects. Their names sort first, so they push a test's own objects off a list's first page.
import { randomUUID } from 'node:crypto';
import { collectionPath } from '../../src/client/paths.js';
import { ensureNamespace } from '../../src/control-plane/fixtures.js';
import type { ControlPlane } from '../../src/control-plane/types.js';
import * as kinds from '../../src/kube/built-in.js';
import type { Kind } from '../../src/kube/kind.js';
import { putInEtcd } from './etcd.js';

export const crowdNamespace = 'a-crowd';

/** For a test that lists, and means only its own objects. */
export function withoutCrowd<T extends { readonly metadata: { readonly name?: string } }>(
  objects: readonly T[],
) {
  return objects.filter(({ metadata }) => !metadata.name?.startsWith('a-crowd-'));
}

const names = (count: number) => Array.from({ length: count }, (_, index) => `a-crowd-${index}`);
const creationTimestamp = '2026-01-01T00:00:00Z';
const labels = { app: 'crowd' };
const workload = {
  replicas: 0,
  selector: { matchLabels: labels },
  template: { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'crowd:1' }] } },
};
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

/** More than the page of 16 that `apply` asks for when it reads four objects. */
export async function crowdIn(plane: ControlPlane, namespace: string, count = 20) {
  const objects = [
    { kind: 'ConfigMap', data: { theirs: 'yes' } },
    { kind: 'Secret', type: 'Opaque', data: { theirs: btoa('yes') } },
  ].flatMap((content) =>
    names(count).map((name) => {
      const metadata = { name, namespace, labels, uid: randomUUID(), creationTimestamp };
      const key = `/registry/${content.kind.toLowerCase()}s/${namespace}/${name}`;
      return [key, { apiVersion: 'v1', metadata, ...content }] as const;
    }),
  );
  await putInEtcd(plane, objects);
}

/** More than the page of 500 in which a cache lists all namespaces. */
export async function crowdCluster(plane: ControlPlane) {
  await ensureNamespace(plane, crowdNamespace);
  await crowdIn(plane, 'default');
  await crowdIn(plane, crowdNamespace, 501);
  const groups: [Kind, object][] = [
    [kinds.Service, { clusterIP: 'None', selector: labels }],
    [kinds.Deployment, workload],
    [kinds.StatefulSet, { ...workload, serviceName: 'crowd' }],
    [kinds.PersistentVolumeClaim, claim],
  ];
  for (const [kind, spec] of groups) {
    const path = collectionPath(kind, crowdNamespace);
    await Promise.all(
      names(5).map((name) => plane.request('POST', path, { metadata: { name, labels }, spec })),
    );
  }
}
