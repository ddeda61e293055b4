import {
  access,
  defineController,
  LimitRange,
  PersistentVolumeClaim,
  Pod,
  ready,
  ResourceQuota,
  TerminalError,
  waiting,
  type Frozen,
  type Handle,
  type Outcome,
  type Pass,
  type StatusOf,
  type StoredObject,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { guardAdmission, type Surroundings } from './admission.js';
import type { Autoscaler } from './autoscaling.js';
import { specProblems, specWarnings } from './checks.js';
import { guardClaims, type Claim } from './claims.js';
import { denialIn } from './denial.js';
import {
  clusterLabel,
  currentStatus,
  Elasticsearch,
  ElasticsearchAutoscaler,
  type Cluster,
  type ClusterSpec,
} from './eck.js';
import { MyCustomResource1, type Resource } from './kind.js';
import { fixedNodeSets, fixedVolumeAdvice, growableNodeSets, ownClusterSpec } from './own-cluster.js';
import { delayOf } from './progress.js';
import { rivalProblem } from './rivals.js';
import { resizeElasticsearch } from './sizing.js';
import { recordVersion, settleVersion } from './version.js';

const uses = {
  clusters: access(Elasticsearch, 'read', 'patch'),
  autoscalers: access(ElasticsearchAutoscaler, 'read'),
  peers: access(MyCustomResource1, 'read'),
  claims: access(PersistentVolumeClaim, 'read', 'patch').matching(clusterLabel),
  pods: access(Pod, 'read').matching(clusterLabel),
  limitRanges: access(LimitRange, 'read'),
  quotas: access(ResourceQuota, 'read'),
};

type Uses = {
  [Name in keyof typeof uses]: Handle<(typeof uses)[Name]['kind'], (typeof uses)[Name]['verbs'][number]>;
};
type Status = StatusOf<typeof MyCustomResource1>;

/** Keeps a cluster of the resource's own in step, or with `elasticsearchRef` sizes someone else's. */
export const elasticsearchController = defineController(MyCustomResource1, {
  fieldManager: 'my-custom-resource-operator',
  owns: [Elasticsearch],
  uses,

  async render(scope, self, handles, pass) {
    const [problem] = specProblems(self.spec);
    if (problem) throw new TerminalError(problem.reason, problem.message);
    if (self.spec.elasticsearchRef) return act(self, handles, pass);
    const { name } = self.metadata;
    const spec = guardedSpec(self, pass.child(Elasticsearch, name), handles);
    new Manifest(scope, 'cluster', Elasticsearch, { metadata: { name }, spec });
    await act(self, handles, pass);
    return undefined;
  },

  status(self, report, handles) {
    const { metadata, spec, status } = self;
    const ref = spec.elasticsearchRef;
    const own = ref ? undefined : report.child(Elasticsearch, metadata.name);
    const { phase, health } =
      currentStatus((ref ? handles.clusters.get(ref.name) : own) ?? { metadata }) ?? {};
    const denial = report.state === 'failed' && denialIn(report.message);
    const delay =
      own &&
      ['Progressing', 'RolloutStuck'].includes(report.reason) &&
      delayOf(own, handles.pods.list(of(metadata.name)));
    const warnings = warningsOf(self, own);
    return {
      phase,
      health,
      warnings: warnings.length > 0 ? warnings : undefined,
      conditions: denial
        ? [{ type: 'Ready', status: 'False', reason: 'Denied', message: `ECK refuses the change: ${denial}` }]
        : delay
          ? [{ type: 'Ready', status: 'False', reason: delay.reason, message: delay.message }]
          : [],
      // A refused change gives up neither the nodeSets that are held nor the version.
      ...(ref
        ? { sized: report.status?.sized ?? status?.sized }
        : { version: own?.spec?.version ?? status?.version, growable: growableNodeSets(self, own) }),
    };
  },
});

async function act(
  self: Resource,
  handles: Uses,
  pass: Pass<typeof Elasticsearch>,
): Promise<Outcome<Status>> {
  const ref = self.spec.elasticsearchRef;
  const name = ref?.name ?? self.metadata.name;
  let cluster = ref ? handles.clusters.get(name) : pass.child(Elasticsearch, name);
  for (const warning of warningsOf(self, ref ? undefined : cluster))
    if (!self.status?.warnings?.includes(warning)) pass.event('Warning', 'Advice', warning);
  if (!cluster || cluster.metadata.deletionTimestamp) {
    const message = `there is no Elasticsearch ${name} in this namespace; create it, or correct spec.elasticsearchRef.name`;
    return ref ? waiting('ClusterMissing', message) : ready();
  }

  let status: Status | undefined;
  if (ref) {
    const nodeSets = ref.nodeSets ?? cluster.spec?.nodeSets.map((nodeSet) => nodeSet.name) ?? [];
    cluster = await resize(self, cluster, nodeSets, handles, pass);
    status = { sized: { name, nodeSets } };
  } else await recordVersion(cluster, claimsOf(name, handles), handles.claims);

  const delay = delayOf(cluster, handles.pods.list(of(name)));
  if (!delay) return ready(status);
  const told = self.status?.conditions?.some(({ message }) => message === delay.message);
  if (delay.hasCause && !told)
    pass.event(delay.reason === 'Progressing' ? 'Normal' : 'Warning', delay.reason, delay.message);
  return waiting(delay.reason, delay.message, status);
}

/** The spec of the resource's own cluster, if ECK can act on it without losing data or a node. */
function guardedSpec(self: Resource, live: Cluster | undefined, handles: Uses): ClusterSpec {
  const { name } = self.metadata;
  const around = surroundings(name, handles);
  try {
    const version = settleVersion(self, live, around.claims);
    const spec = ownClusterSpec(self, version, live, autoscalersOf(name, handles));
    guardClaims(name, spec, live, around.claims);
    guardAdmission(name, live?.spec, spec, around);
    return spec;
  } catch (error) {
    // The claims are then in use by another cluster, and nobody must be told to delete them.
    if (live || !(error instanceof TerminalError) || !handles.clusters.get(name)) throw error;
    const message = `Elasticsearch ${name} exists and does not belong to this ${self.kind}; use another name, or wait if it is being deleted`;
    throw new TerminalError('NameTaken', message);
  }
}

async function resize(
  self: Resource,
  cluster: Cluster,
  nodeSets: readonly string[],
  handles: Uses,
  pass: Pick<Pass, 'event'>,
): Promise<Cluster> {
  const { name, generation } = cluster.metadata;
  const others = handles.peers.list({
    where: (each) => each.spec.elasticsearchRef?.name === name && each.metadata.uid !== self.metadata.uid,
  });
  const conflict = rivalProblem(self, others, cluster, nodeSets);
  if (conflict) throw new TerminalError('NodeSetTaken', conflict);

  const { cpu, memory } = self.spec.elastic_configuration;
  const resized = await handles.clusters.edit(cluster, (draft) => {
    const refusal = resizeElasticsearch(draft, { cpu, memory, nodeSets }, autoscalersOf(name, handles));
    if (refusal) throw new TerminalError(refusal.reason, refusal.message);
    if (draft.spec) guardAdmission(name, cluster.spec, draft.spec, surroundings(name, handles));
  });
  if (resized.metadata.generation !== generation)
    pass.event(
      'Normal',
      'Resized',
      `Set cpu ${cpu} and memory ${memory} in ${nodeSets.join(', ')} of Elasticsearch ${name}`,
    );
  return resized;
}

function warningsOf(self: Resource, own: Cluster | undefined): string[] {
  return [...specWarnings(self.spec), ...fixedNodeSets(self, own).map(fixedVolumeAdvice)];
}

function of(cluster: string): { where: (object: Frozen<StoredObject>) => boolean } {
  return { where: ({ metadata }) => metadata.labels?.[clusterLabel] === cluster };
}

function claimsOf(cluster: string, { claims }: Uses): Claim[] {
  return claims.list(of(cluster)).filter(({ metadata }) => !metadata.deletionTimestamp);
}

function autoscalersOf(cluster: string, { autoscalers }: Uses): Autoscaler[] {
  return autoscalers.list({ where: (each) => each.spec?.elasticsearchRef.name === cluster });
}

function surroundings(cluster: string, handles: Uses): Surroundings & { claims: Claim[] } {
  const { limitRanges, quotas, pods } = handles;
  return {
    limitRanges: limitRanges.list(),
    quotas: quotas.list(),
    pods: pods.list(of(cluster)),
    claims: claimsOf(cluster, handles),
  };
}
