// Other people's objects. Their names sort first, so they push a test's own objects off a list's first page.
import pLimit from 'p-limit';
import { collectionPath } from '../../src/client/paths.js';
import { ensureNamespace, type Api } from '../../src/control-plane/fixtures.js';
import * as kinds from '../../src/kube/built-in.js';
import type { Kind } from '../../src/kube/kind.js';

export const crowdNamespace = 'a-crowd';

/** For a test that lists, and means only its own objects. */
export function withoutCrowd<T extends { readonly metadata: { readonly name?: string } }>(
  objects: readonly T[],
) {
  return objects.filter(({ metadata }) => !metadata.name?.startsWith('a-crowd-'));
}

const labels = { app: 'crowd' };
const workload = {
  replicas: 0,
  selector: { matchLabels: labels },
  template: { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'crowd:1' }] } },
};
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

type Group = [kind: Kind, count: number, content: object];

const data = (count: number): Group[] => [
  [kinds.ConfigMap, count, { data: { theirs: 'yes' } }],
  [kinds.Secret, count, { stringData: { theirs: 'yes' } }],
];

/** More than the page of 16 that `apply` asks for when it reads four objects. */
export function crowdIn(plane: Api, namespace: string) {
  return create(plane, namespace, data(20));
}

/** More than the page of 500 in which a cache lists all namespaces. */
export async function crowdCluster(plane: Api) {
  await ensureNamespace(plane, crowdNamespace);
  await crowdIn(plane, 'default');
  await create(plane, crowdNamespace, [
    ...data(501),
    [kinds.Service, 5, { spec: { clusterIP: 'None', selector: labels } }],
    [kinds.Deployment, 5, { spec: workload }],
    [kinds.StatefulSet, 5, { spec: { ...workload, serviceName: 'crowd' } }],
    [kinds.PersistentVolumeClaim, 5, { spec: claim }],
  ]);
}

async function create(plane: Api, namespace: string, groups: Group[]) {
  const requests = groups.flatMap(([kind, count, content]) =>
    Array.from({ length: count }, (_, index) => () => {
      const metadata = { name: `a-crowd-${index}`, labels };
      return plane.request('POST', collectionPath(kind, namespace), { metadata, ...content });
    }),
  );
  await pLimit(8).map(requests, (send) => send());
}
