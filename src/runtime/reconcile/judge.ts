import { isApiError } from '../../client/errors.js';
import { readyCondition, type Status } from '../../controller/status.js';
import { readinessOf } from '../../converge/readiness.js';
import { isCustomKind } from '../../kind/define.js';
import { Pod, Secret } from '../../kube/built-in.js';
import { describeObject, resourceName, type Kind, type Live, type Rollout } from '../../kube/kind.js';
import { fieldsOf } from '../../kube/managed-fields.js';
import { rolloutOf } from '../../kube/rollout.js';
import type { ConfigSource } from './checksum.js';
import type { RunningPass } from './pass.js';
import { explained, stuckPodOf, templateOf, type PodSources } from './pods.js';
import { referencesOf } from './references.js';

type Needs = Pick<
  RunningPass,
  'services' | 'reads' | 'writer' | 'secrets' | 'self' | 'log' | 'family' | 'requeueAfter'
>;

/** How far a resource's children are. */
export class Judge {
  private readonly sources?: PodSources;
  /** By a workload's UID, since when all its Secrets have been as they were read. Earlier output may hold other values. */
  private readonly knownSince = new Map<string, number>();
  private readonly asked = new Set<string>();

  constructor(private readonly pass: Needs) {
    const caches = pass.services.cluster.podCaches(pass.services.controller);
    const reason = readyCondition(pass.self.live.status)?.reason;
    this.sources = caches && {
      ...caches,
      reads: pass.reads,
      wasStuck: reason === 'RolloutStuck' || reason === 'StepFailed',
      requeueAfter: (ms) => pass.requeueAfter(ms),
      redact: ({ metadata: { uid } }, text, since) => {
        this.asked.add(uid);
        return since >= (this.knownSince.get(uid) ?? Infinity) ? pass.secrets.redact(text) : undefined;
      },
    };
  }

  /** From the caches alone. */
  cached(kind: Kind, live: Live & { status?: Status }, rollout = rolloutOf(kind, live)): Rollout {
    // Having no status means nothing in general, but we know when one is on its way.
    const { controllers } = this.pass.services.cluster.props;
    const ours =
      isCustomKind(kind) && controllers.some((each) => resourceName(each.kind) === resourceName(kind));
    if (ours && !readyCondition(live.status))
      return { state: 'progressing', message: 'it has no status yet' };
    return this.sources ? explained(live, rollout, this.sources) : rollout;
  }

  /** For a child that is in step. It asks the server where it must, and replaces a Pod that holds up a rollout. */
  async thorough(kind: Kind, live: Live, config: ConfigSource): Promise<Rollout> {
    const plain = await readinessOf(kind, live, this.pass.writer);
    if (plain.state !== 'ready') await this.replaceStuckPod(live);
    const rollout = this.cached(kind, live, plain);
    if (!this.asked.has(live.metadata.uid)) return rollout;
    this.knownSince.set(live.metadata.uid, await this.readSecretsOf(live, config));
    return this.cached(kind, live, plain);
  }

  private async replaceStuckPod(set: Live): Promise<void> {
    const pod = this.sources && !this.pass.services.preview && stuckPodOf(set, this.sources);
    if (!pod) return;
    // With its version, so that one that has just become ready stays.
    const { uid, resourceVersion } = pod.metadata;
    try {
      await this.pass.writer
        .because('stuck on an old revision')
        .delete({ kind: Pod, metadata: pod.metadata }, { uid, resourceVersion });
    } catch (error) {
      if (isApiError(error, 'Conflict')) return;
      throw error;
    }
    const message = `Deleted ${describeObject(pod)}, which was not ready on an earlier revision and held up the rollout`;
    this.pass.services.events.record(this.pass.self.live, 'Normal', 'PodReplaced', message);
    this.pass.log.info(message);
  }

  /** Gives the time of their last change, or Infinity if one cannot be read. */
  private async readSecretsOf(workload: Live, config: ConfigSource): Promise<number> {
    const { namespace } = workload.metadata;
    let changedAt = 0;
    for (const reference of referencesOf(templateOf(workload) ?? {}).filter(
      ({ kind }) => kind === 'Secret',
    )) {
      const own = this.pass.family.owned(Secret);
      const ref = own && { kind: own, metadata: { name: reference.name, namespace } };
      // The cache has no times in a child's managed fields.
      const secret = await (ref && this.pass.family.cached(ref)
        ? this.pass.writer.find(ref)
        : config.read(reference, namespace));
      if (secret === 'unwatched' || (!secret && !reference.optional)) return Infinity;
      if (secret) changedAt = Math.max(changedAt, dataChangedAt(this.pass.secrets.track(secret)));
    }
    return changedAt;
  }
}

function dataChangedAt({ metadata: { creationTimestamp, managedFields = [] } }: Live): number {
  const writers = managedFields.filter((entry) =>
    ['f:data', 'f:stringData'].some((name) => fieldsOf(entry)?.[name]),
  );
  return Math.max(
    ...[creationTimestamp, ...writers.map(({ time }) => time)].map((time) => Date.parse(time ?? '') || 0),
  );
}
