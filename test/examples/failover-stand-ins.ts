// What the failover example needs of a node, for a control plane that has none.
import { Pod, StatefulSet } from 'cdk8s-operator-kit';
import type { CheckOptions } from 'cdk8s-operator-kit/testing';
import type { Server, StoredPod } from '../../examples/failover/redis.js';

/** By a Pod's UID: the address that its Redis replicates from, or `no` for a primary. */
const sources = new Map<string, string>();

/** Answers as an empty Redis would. */
export async function ask(pod: StoredPod): Promise<Server> {
  const follows = sources.get(pod.metadata.uid);
  const replicaOf = async (source: string) => sources.set(pod.metadata.uid, source);
  return { pod, isPrimary: follows === 'no', follows, inSync: !!follows, offset: 0, replicaOf };
}

/** Gives each StatefulSet its Pods, and removes all others. */
export const playStatefulSets: CheckOptions['simulate'] = async (client, namespace) => {
  const pods = client.resource(Pod, namespace);
  const wanted = (await client.resource(StatefulSet, namespace).list()).flatMap(({ metadata, spec }) =>
    Array.from({ length: spec!.replicas! }, (_, ordinal) => ({
      name: `${metadata.name}-${ordinal}`,
      labels: spec!.selector.matchLabels,
      ownerReferences: [
        { apiVersion: 'apps/v1', kind: 'StatefulSet', name: metadata.name, uid: metadata.uid },
      ],
    })),
  );
  const idOf = ({ name, ownerReferences }: any) => `${name} ${ownerReferences?.[0].uid}`;
  const found = (await pods.list({ labelSelector: 'failover.example.com/cache' })).map(
    ({ metadata }) => metadata,
  );
  for (const pod of found) if (!wanted.map(idOf).includes(idOf(pod))) await pods.delete(pod.name);
  for (const [index, metadata] of wanted.entries()) {
    if (found.map(idOf).includes(idOf(metadata))) continue;
    await pods.create({ metadata, spec: { containers: [{ name: 'redis', image: 'redis' }] } });
    const status = {
      phase: 'Running',
      podIP: `10.0.0.${index + 1}`,
      conditions: [{ type: 'Ready', status: 'True' }],
    };
    await pods.patch(metadata.name, { merge: { status } }, { subresource: 'status' });
  }
};
