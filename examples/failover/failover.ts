import { access, defineController, Pod, Service, StatefulSet, waiting } from 'cdk8s-operator-kit';
import { childName, Manifest } from 'cdk8s-operator-kit/constructs';
import { Cache, cacheLabel } from './kind.js';
import { ask, type Server, type StoredPod } from './redis.js';

const isReady = ({ status }: StoredPod): boolean =>
  !!status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');

/** The server that is to be the primary. An empty one would empty the others, so it must be sure that all are. */
export function choose(
  servers: Server[],
  recorded: string | undefined,
  allAnswer: boolean,
): Server | undefined {
  const current = servers.find(
    ({ pod, isPrimary }) => isPrimary && (!recorded || pod.metadata.name === recorded),
  );
  const [fullest] = servers.toSorted((a, b) => b.offset - a.offset);
  return current ?? (fullest?.offset || allAnswer ? fullest : undefined);
}

/** Keeps one primary, and replaces outdated Pods. It never reads the spec, so a mistake there cannot stop it. */
export const failover = defineController(Cache, {
  name: 'failover',
  writesStatus: false,
  owns: [Service],
  uses: {
    caches: access(Cache, 'status'),
    sets: access(StatefulSet, 'read').matching(cacheLabel),
    pods: access(Pod, 'read', 'exec', 'delete').matching(cacheLabel),
  },

  // It selects a Pod by name, so it cannot lead to two primaries.
  render(scope, { metadata, status }) {
    const name = childName(metadata.name);
    const selector = { [cacheLabel]: name, 'statefulset.kubernetes.io/pod-name': status?.primary ?? 'none' };
    new Manifest(scope, 'service', Service, {
      metadata: { name },
      spec: { selector, ports: [{ port: 6379 }] },
    });
  },

  async reconcile(self, { caches, sets, pods }, pass) {
    const set = sets.get(childName(self.metadata.name));
    if (!set) return;
    const all = pods.list({
      where: ({ metadata }) => metadata.ownerReferences?.[0]?.uid === set.metadata.uid,
    });
    const recorded = self.status?.primary;
    // A server that shuts down first hands its last writes to its replicas.
    if (all.some((pod) => pod.metadata.deletionTimestamp && isReady(pod) && pod.metadata.name === recorded))
      return;

    // Replication changes with no event. Only Kubernetes may call a server lost, so one that gives no answer fails the pass.
    pass.requeueAfter(10_000);
    const up = all.filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
    const servers = await Promise.all(up.map((pod) => ask(pod, pods)));
    const allAnswer = up.length === all.length && up.length === set.spec?.replicas;
    const primary = choose(servers, recorded, allAnswer);
    const { name } = primary?.pod.metadata ?? {};
    if (primary && name !== recorded) {
      // Record first, act in the next pass: a write from a stale view is refused, and a command would not be.
      await caches.editStatus(self, (draft) => (draft.status = { ...draft.status, primary: name }));
      return pass.requeueAfter(0);
    }

    if (primary && !primary.isPrimary) {
      await primary.replicaOf('no', 'one');
      pass.event('Normal', 'Promoted', `Pod ${name} is the primary`);
    }
    const address = primary?.pod.status?.podIP;
    const behind = servers.filter((each) => each !== primary && !(each.follows === address && each.inSync));
    for (const replica of behind)
      if (address && replica.follows !== address) await replica.replicaOf(address, '6379');
    if (address && behind.length > 0) pass.requeueAfter(1000);

    // One at a time, the primary last, and only while every other has the data.
    const outdated = all
      .filter(({ metadata }) => metadata.labels?.['controller-revision-hash'] !== set.status?.updateRevision)
      .sort((a, b) => Number(a.metadata.name === name) - Number(b.metadata.name === name));
    // So that a mended spec gets through. With no primary, one that still runs may have the only copy.
    const broken = outdated.find(
      (pod) => !isReady(pod) && (primary || !pod.status?.containerStatuses?.[0]?.state?.running),
    );
    const next = broken ?? (allAnswer && behind.length === 0 ? outdated[0] : undefined);
    if (next && set.status?.observedGeneration === set.metadata.generation) await pods.delete(next);
    if (!primary && recorded) return waiting('NoPrimary', 'No server that has the data is ready');
  },
});
