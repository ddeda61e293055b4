// What the controller reads and writes, and its reads by the name of a cluster.
import {
  access,
  Event,
  LimitRange,
  PersistentVolumeClaim,
  Pod,
  ResourceQuota,
  StatefulSet,
  type Frozen,
  type Handle,
  type Stored,
  type StoredObject,
} from 'cdk8s-operator-kit';
import type { Surroundings } from './admission.js';
import type { Autoscaler } from './autoscaling.js';
import type { Claim } from './claims.js';
import { clusterLabel, Elasticsearch, ElasticsearchAutoscaler } from './eck.js';
import { MyCustomResource1 } from './kind.js';

export const uses = {
  clusters: access(Elasticsearch, 'read', 'patch'),
  autoscalers: access(ElasticsearchAutoscaler, 'read'),
  peers: access(MyCustomResource1, 'read'),
  claims: access(PersistentVolumeClaim, 'read', 'patch').matching(clusterLabel),
  pods: access(Pod, 'read').matching(clusterLabel),
  statefulSets: access(StatefulSet, 'read').matching(clusterLabel),
  failedCreates: access(Event, 'read').matchingFields({ reason: 'FailedCreate' }),
  validations: access(Event, 'read').matchingFields({ reason: 'Validation' }),
  limitRanges: access(LimitRange, 'read'),
  quotas: access(ResourceQuota, 'read'),
};

export type Handles = {
  [Name in keyof typeof uses]: Handle<(typeof uses)[Name]['kind'], (typeof uses)[Name]['verbs'][number]>;
};

function labelled(cluster: string): { where: (object: Frozen<StoredObject>) => boolean } {
  return { where: ({ metadata }) => metadata.labels?.[clusterLabel] === cluster };
}

export function podsOf(cluster: string, { pods }: Handles): Frozen<Stored<typeof Pod>>[] {
  return pods.list(labelled(cluster));
}

export function statefulSetsOf(
  cluster: string,
  { statefulSets }: Handles,
): Frozen<Stored<typeof StatefulSet>>[] {
  return statefulSets.list(labelled(cluster));
}

export function claimsOf(cluster: string, { claims }: Handles): Claim[] {
  return claims.list(labelled(cluster)).filter(({ metadata }) => !metadata.deletionTimestamp);
}

export function autoscalersOf(cluster: string, { autoscalers }: Handles): Autoscaler[] {
  if (!autoscalers.installed()) return [];
  return autoscalers.list({ where: (each) => each.spec?.elasticsearchRef.name === cluster });
}

export function surroundingsOf(cluster: string, handles: Handles): Surroundings {
  return {
    limitRanges: handles.limitRanges.list(),
    pods: podsOf(cluster, handles),
    claims: claimsOf(cluster, handles),
    // Read only when it is needed, or every Pod in the namespace would bring a pass.
    get quotas() {
      return handles.quotas.list();
    },
  };
}
