// What is observed around a child: the configuration that it uses, and the Pods and Events that explain its health.
import { isDeepStrictEqual } from 'node:util';
import { controllerOf } from '../../controller/ownership.js';
import { conditionsOf, readyCondition, type Resource } from '../../controller/status.js';
import { readinessOf } from '../../converge/readiness.js';
import { isCustomKind } from '../../kind/define.js';
import { Secret } from '../../kube/built-in.js';
import { idOf, keyOf, resourceName, type Kind, type Live } from '../../kube/kind.js';
import { fieldsOf } from '../../kube/managed-fields.js';
import { troubleOf } from '../../kube/pod-trouble.js';
import { diagnose, type Diagnosis } from '../../kube/rollout.js';
import { compileSelector, type Selector } from '../../kube/selector.js';
import { deepFreeze } from '../../util/frozen.js';
import { dig } from '../../util/json.js';
import type { Redactor } from '../redactor.js';
import type { Config, ConfigRead } from './plan/types.js';
import { needsPods, templateOf, type Evidence } from './pod-health.js';
import type { Reads } from './reads.js';
import { referencesOf, type Reference } from './render/references.js';
import { stale } from './result.js';
import type { Services } from './services.js';
import type { PassWriter } from './writer.js';

export class Inspector {
  constructor(
    private readonly services: Pick<Services, 'controller' | 'cluster'>,
    private readonly self: Resource,
    private readonly reads: Reads,
    private readonly writer: PassWriter,
    private readonly secrets: Redactor,
  ) {}

  /** A ConfigMap or Secret that is no child, and a watch on it. */
  async config(
    { kind, name }: Pick<Reference, 'kind' | 'name'>,
    namespace: string | undefined,
  ): Promise<ConfigRead> {
    const { controller, cluster } = this.services;
    const access = Object.values(controller.definition.uses).find(
      (each) =>
        each.kind.apiVersion === 'v1' &&
        each.kind.kind === kind &&
        each.verbs.includes('read') &&
        !each.selector &&
        !each.fieldSelector,
    );
    if (!access) return { is: 'unwatched' };
    const cache = cluster.used(access);
    const result = this.reads.unreadable(cache, namespace);
    if (result) return { is: 'unknown', result };
    const metadata = { name, namespace };
    this.reads.planned(cache, metadata);
    const cached: Config | undefined = cache.store.objects.get(keyOf(metadata));
    const id = idOf({ kind: access.kind, metadata });
    let config = cached;
    if (this.reads.renderedFrom.has(id)) config = this.reads.renderedFrom.get(id);
    else if (config && kind === 'Secret')
      config = this.secrets.track(deepFreeze(await this.writer.find({ kind: Secret, metadata })));
    // Until now `changes` has narrowed the watch, so an edit since `render` read it may have brought no pass.
    if (access.pick && kind === 'ConfigMap' && !isDeepStrictEqual(dataOf(config), dataOf(cached)))
      return { is: 'unknown', result: stale(`ConfigMap ${keyOf(metadata)} changed during the pass`) };
    return config ? { is: 'found', config } : { is: 'absent' };
  }

  /** From the caches alone. */
  cached(kind: Kind, live: Resource, stated: Diagnosis = diagnose(kind, live)): Evidence {
    const { controller, cluster } = this.services;
    // A custom resource with no status usually counts as ready, but one of our own controllers will write this one's.
    const ours =
      isCustomKind(kind) &&
      cluster.props.controllers.some((each) => resourceName(each.kind) === resourceName(kind));
    if (ours && !readyCondition(live.status))
      return { stated: { state: 'progressing', message: 'it has no status yet' } };

    const caches = cluster.podCaches(controller);
    const wasStalled = conditionsOf(this.self.status).some(
      ({ type, status }) => type === 'Stalled' && status === 'True',
    );
    const selector = dig(live, 'spec', 'selector') as Selector | undefined;
    if (!caches || !selector || !needsPods(live, stated, wasStalled)) return { stated };
    const { uid, namespace } = live.metadata;
    // These only explain, so they never stand in the way of a pass.
    const list = (cache: typeof caches.pods, test: (object: Live) => boolean): Live[] =>
      this.reads.unreadable(cache, namespace) ? [] : this.reads.list(cache, namespace, test);
    const selects = compileSelector(selector);
    return {
      stated,
      pods: list(caches.pods, (pod) => selects(pod.metadata.labels) && mayBelongTo(pod, live)),
      refusals: list(caches.refusals, (event) => dig(event, 'involvedObject', 'uid') === uid),
    };
  }

  /** Like `cached`, but it also reads the StorageClass and Secrets that the diagnosis needs. */
  async thorough(kind: Kind, live: Live): Promise<Evidence> {
    const evidence = this.cached(kind, live, await readinessOf(kind, live, this.writer));
    if (!evidence.pods?.some(({ status }) => troubleOf(status, true)?.output)) return evidence;
    return { ...evidence, secrets: { since: await this.readSecretsOf(live), redactor: this.secrets } };
  }

  /** Gives the time of their last change, or Infinity if one cannot be read. */
  private async readSecretsOf(workload: Live): Promise<number> {
    const { controller, cluster } = this.services;
    const { namespace } = workload.metadata;
    const owned = controller.definition.owns.find((kind) => resourceName(kind) === resourceName(Secret));
    let changedAt = 0;
    for (const reference of referencesOf(templateOf(workload) ?? {}).filter(
      ({ kind }) => kind === 'Secret',
    )) {
      const metadata = { name: reference.name, namespace };
      let secret: Live | undefined;
      // The cache has no times in a child's managed fields.
      if (owned && cluster.children(owned).store.objects.has(keyOf(metadata)))
        secret = await this.writer.find({ kind: owned, metadata });
      else {
        const read = await this.config(reference, namespace);
        if (read.is === 'found') secret = read.config;
        else if (read.is !== 'absent') return Infinity;
      }
      if (!secret && !reference.optional) return Infinity;
      if (secret) changedAt = Math.max(changedAt, dataChangedAt(this.secrets.track(secret)));
    }
    return changedAt;
  }
}

function dataOf(config: Config | undefined): unknown {
  return [config?.data, config?.binaryData];
}

function mayBelongTo(live: Live, workload: Live): boolean {
  const owner = controllerOf(live);
  return (
    !owner ||
    owner.uid === workload.metadata.uid ||
    (workload.kind === 'Deployment' && owner.kind === 'ReplicaSet')
  );
}

function dataChangedAt({ metadata: { creationTimestamp, managedFields = [] } }: Live): number {
  const writers = managedFields.filter((entry) =>
    ['f:data', 'f:stringData'].some((name) => fieldsOf(entry)?.[name]),
  );
  return Math.max(
    ...[creationTimestamp, ...writers.map(({ time }) => time)].map((time) => Date.parse(time ?? '') || 0),
  );
}
