import {
  defineController,
  ready,
  TerminalError,
  waiting,
  type Outcome,
  type Pass,
  type StatusOf,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { guardAdmission } from './admission.js';
import { specProblems, specWarnings } from './checks.js';
import { guardClaims } from './claims.js';
import { denialIn } from './denial.js';
import { clusterRollout, currentStatus, Elasticsearch, type Cluster, type ClusterSpec } from './eck.js';
import { MyCustomResource1, type Resource } from './kind.js';
import { fixedNodeSets, fixedVolumeAdvice, growableNodeSets, ownClusterSpec } from './own-cluster.js';
import { delayOf } from './progress.js';
import { rivalProblem } from './rivals.js';
import { resizeElasticsearch } from './sizing.js';
import {
  autoscalersOf,
  claimsOf,
  podsOf,
  statefulSetsOf,
  surroundingsOf,
  uses,
  type Handles,
} from './uses.js';
import { recordVersion, settleVersion } from './version.js';

type Status = StatusOf<typeof MyCustomResource1>;
type Events = Pick<Pass, 'event'>;

/** Keeps a cluster of the resource's own in step, or with `elasticsearchRef` sizes someone else's. */
export const elasticsearchController = defineController(MyCustomResource1, {
  fieldManager: 'my-custom-resource-operator',
  owns: [Elasticsearch],
  uses,
  preview: true,

  render(scope, self, handles, pass) {
    const [problem] = specProblems(self.spec);
    if (problem) throw new TerminalError(problem.reason, problem.message);
    if (self.spec.elasticsearchRef) return;
    const { name } = self.metadata;
    const spec = guardedSpec(self, pass.child(Elasticsearch, name), handles);
    new Manifest(scope, 'cluster', Elasticsearch, { metadata: { name }, spec });
  },

  async reconcile(self, handles, pass) {
    const ref = self.spec.elasticsearchRef;
    const own = ref ? undefined : pass.child(Elasticsearch, self.metadata.name);
    for (const warning of warningsOf(self, own))
      if (!self.status?.warnings?.includes(warning)) pass.event('Warning', 'Advice', warning);

    if (!ref) {
      if (!own || own.metadata.deletionTimestamp) return ready();
      const { name } = own.metadata;
      await recordVersion(own, claimsOf(name, handles), podsOf(name, handles), handles.claims);
      // The runtime reports a child that is stuck.
      return clusterRollout(own).state === 'stuck' ? ready() : outcomeOf(self, own, handles, pass);
    }
    const cluster = handles.clusters.get(ref.name);
    if (!cluster || cluster.metadata.deletionTimestamp) {
      const message = `there is no Elasticsearch ${ref.name} in this namespace; create it, or correct spec.elasticsearchRef.name`;
      return waiting('ClusterMissing', message);
    }
    const nodeSets = ref.nodeSets ?? cluster.spec?.nodeSets.map((nodeSet) => nodeSet.name) ?? [];
    const resized = await resize(self, cluster, nodeSets, handles, pass);
    return outcomeOf(self, resized, handles, pass, { sized: { name: ref.name, nodeSets } });
  },

  status(self, report, handles) {
    const { metadata, spec, status } = self;
    const ref = spec.elasticsearchRef;
    const own = ref ? undefined : report.child(Elasticsearch, metadata.name);
    const cluster = ref ? handles.clusters.get(ref.name) : own;
    const { phase, health } = (cluster && currentStatus(cluster)) ?? {};
    const denial = report.state !== 'waiting' && denialIn(report.message);
    // The runtime's report of a stuck child lacks what only Events and Pods tell.
    const stuck = own && report.cause?.code === 'RolloutStuck' ? delayOf(own, handles) : undefined;
    const cause = denial ? { reason: 'Denied', message: `ECK refuses the change: ${denial}` } : stuck;
    const warnings = warningsOf(self, own);
    return {
      phase,
      health,
      warnings: warnings.length > 0 ? warnings : undefined,
      conditions: cause
        ? [{ type: 'Ready', status: 'False', reason: cause.reason, message: cause.message }]
        : report.status?.conditions,
      // A cluster that is missing does not give up the version.
      ...(ref
        ? { sized: report.status?.sized, version: undefined, growable: undefined }
        : {
            sized: undefined,
            version: own?.spec?.version ?? status?.version,
            growable: growableNodeSets(self, own),
          }),
    };
  },
});

/** The spec of the resource's own cluster, if ECK can act on it without losing data or a node. */
function guardedSpec(self: Resource, live: Cluster | undefined, handles: Handles): ClusterSpec {
  const { name } = self.metadata;
  const claims = claimsOf(name, handles);
  try {
    const version = settleVersion(self, live, claims, podsOf(name, handles));
    const spec = ownClusterSpec(self, version, live, autoscalersOf(name, handles));
    guardClaims(name, spec, live, claims, statefulSetsOf(name, handles));
    guardAdmission(name, live?.spec, spec, surroundingsOf(name, handles));
    return spec;
  } catch (error) {
    if (live || !(error instanceof TerminalError) || !handles.clusters.get(name)) throw error;
    // The claims are in use by another cluster, so nobody must be told to set them aside.
    const message = `Elasticsearch ${name} exists and does not belong to this ${self.kind}; use another name, or wait if it is being deleted`;
    throw new TerminalError('NameTaken', message);
  }
}

async function resize(
  self: Resource,
  cluster: Cluster,
  nodeSets: readonly string[],
  handles: Handles,
  pass: Events,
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
    if (draft.spec) guardAdmission(name, cluster.spec, draft.spec, surroundingsOf(name, handles));
  });
  if (resized.metadata.generation !== generation) {
    const message = `Set cpu ${cpu} and memory ${memory} in ${nodeSets.join(', ')} of Elasticsearch ${name}`;
    pass.event('Normal', 'Resized', message);
  }
  return resized;
}

/** Ready when `cluster` is. Each new cause of a delay is an Event too. */
function outcomeOf(
  self: Resource,
  cluster: Cluster,
  handles: Handles,
  pass: Events,
  status?: Status,
): Outcome<Status> {
  const delay = delayOf(cluster, handles);
  if (!delay) return ready(status);
  const { reason, message, hasCause, stalled } = delay;
  if (hasCause && !self.status?.conditions?.some((each) => each.message === message))
    pass.event(reason === 'Progressing' ? 'Normal' : 'Warning', reason, message);
  const conditions = stalled ? [{ type: 'Stalled', status: 'True', reason, message } as const] : [];
  return waiting(reason, message, { ...status, conditions });
}

function warningsOf(self: Resource, own: Cluster | undefined): string[] {
  return [...specWarnings(self.spec), ...fixedNodeSets(self, own).map(fixedVolumeAdvice)];
}
