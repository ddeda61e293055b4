import pLimit from 'p-limit';
import type { Client } from '../../client/client.js';
import { Collection } from '../../client/collection.js';
import { isApiError } from '../../client/errors.js';
import { familyIn, operatorLabel, Parent, parentKey } from '../../controller/ownership.js';
import { drainLabel, shardLabel, type Shard } from '../../controller/ring.js';
import { readyCondition, type Status } from '../../controller/status.js';
import type { Ref } from '../../converge/writer.js';
import { keyOf, resourceName, type Kind, type Live } from '../../kube/kind.js';
import { messageOf } from '../../util/errors.js';
import { wait } from '../../util/wait.js';
import type { Cache } from '../cache/cache.js';
import type { Next } from '../loop/queue.js';
import type { Gate, GateProps } from '../loop/role.js';
import { pollMs } from '../pass/result.js';
import { originOf } from '../pass/services.js';

export interface ShardHandoffProps extends GateProps {
  readonly shard: Shard;
  /** Those of all the shard's controllers. */
  readonly all: readonly ShardHandoff[];
}

interface Arrival {
  readonly key: string;
  readonly self: Live;
  readonly parent: Parent;
  error?: unknown;
}

// Resources arrive by the thousand, and those that come together share their lists.
const gatherMs = 250;
const labelsAtOnce = 16;
// More namespaces than this, as after a restart, are listed as one where the operator's rights allow it.
const namespacesAtOnce = 8;

/**
 * Hands one controller's resources over to this shard and away from it. The sharder moves a resource and its children at
 * different times, and its kept children never. This runs before each pass, so that no pass sees a half-moved resource.
 */
export class ShardHandoff implements Gate {
  private readonly primary: Cache;
  /** The child kinds whose cache is limited to this shard's label. */
  private readonly followers: readonly Kind[];
  /** The keys of the resources whose children are all here. */
  private readonly arrived = new Set<string>();
  /** Those that wait for their children, each with whether these are being fetched. */
  private readonly arriving = new Map<string, boolean>();
  /** By their resource's key: children that have gone from the cache, either deleted or moved. */
  private readonly vanished = new Map<string, Ref[]>();
  /** The origins of the passes that have found a child without this shard's label. */
  private readonly foundStrays = new Set<string | undefined>();
  /** The keys on which this controller has stopped for a drain. */
  private readonly drained = new Set<string>();
  private readonly labelling = new Set<Promise<unknown>>();
  private readonly limit = pLimit(labelsAtOnce);
  private readonly stopped = new AbortController();
  private receiving = false;

  constructor(private readonly props: ShardHandoffProps) {
    const { controller, cluster } = props;
    this.primary = cluster.primary(controller);
    this.followers = controller.definition.owns.filter((kind) => cluster.requiredLabels(kind));
    this.primary.onChange.push(({ key, next, previous }) => {
      if (!previous || previous.metadata.uid === next?.metadata.uid) return;
      this.forget(key);
      this.drained.delete(key);
    });
    for (const kind of this.followers) {
      const cache = cluster.children(kind);
      cache.onChange.push(({ next, previous, origin }) => {
        if (next && !previous && !cache.selects(next.metadata.labels)) this.foundStrays.add(origin);
        const key = previous && !next && parentKey(controller.kind, previous);
        if (!key || origin === originOf(controller, key)) return;
        if (!this.arrived.has(key) && !this.arriving.has(key)) return;
        const { name, namespace } = previous.metadata;
        const refs = this.vanished.get(key) ?? [];
        refs.push({ kind, metadata: { name, namespace } });
        this.vanished.set(key, refs);
      });
    }
  }

  get idle(): boolean {
    return !this.receiving;
  }

  /** Runs `pass`, unless the resource is on its way out or its children have yet to arrive. Like a pass, it never rejects. */
  async around(key: string, pass: () => Promise<Next>): Promise<Next> {
    const self = this.primary.store.objects.get(key);
    if (!self) return pass();
    try {
      if (this.isDraining(self)) return await this.drain(key);
      this.drained.delete(key);
      if (this.arriving.has(key)) return;
      if (isNew(self, this.props) && this.childrenOf(self).length === 0) this.arrived.add(key);
      await this.checkVanished(key);
      if (!this.arrived.has(key)) return this.expect(key);
    } catch (error) {
      const level = isApiError(error, 'Conflict', 'NotFound') ? 'debug' : 'error';
      this.props.log[level]({ key, error: messageOf(error) }, 'Cannot move the resource; trying again');
      return { retry: true };
    }
    // A child that the sharder takes away meanwhile would look deleted, so the pass does not hear of it.
    const releases = this.childrenOf(self).map(([cache, child]) => cache.hold(keyOf(child.metadata)));
    try {
      return await pass();
    } finally {
      for (const release of releases) release(undefined, '');
      // It already has children, so there may be more, which are no longer rendered and must be pruned.
      if (this.foundStrays.delete(originOf(this.props.controller, key))) this.expect(key);
    }
  }

  /** Starts no more writes, and resolves when those under way have ended. */
  async stop(): Promise<void> {
    this.stopped.abort();
    await Promise.allSettled(this.labelling);
  }

  private forget(key: string): void {
    this.arrived.delete(key);
    this.arriving.delete(key);
    this.vanished.delete(key);
  }

  private isDraining({ metadata }: Live): boolean {
    return metadata.labels?.[drainLabel(this.props.shard.ring)] !== undefined;
  }

  private parentOf(self: Live): Parent {
    return new Parent(this.props.cluster.props.operatorName, this.props.controller.kind, self);
  }

  private childrenOf(self: Live): [Cache, Live][] {
    const { cluster } = this.props;
    const { uid, namespace } = self.metadata;
    const parent = { uid, namespace, family: this.parentOf(self).family };
    return this.followers.flatMap((kind) =>
      cluster.childrenOf(kind, parent).map((child): [Cache, Live] => [cluster.children(kind), child]),
    );
  }

  /** Runs in place of a pass, so none is under way. The last of the kind's controllers to get here acknowledges the drain. */
  private async drain(key: string): Promise<Next> {
    const { controller, cluster, shard, log } = this.props;
    const writer = this.props.writerFor(key);
    const peers = this.props.all.filter(
      ({ props }) => resourceName(props.controller.kind) === resourceName(controller.kind),
    );
    // No write of ours may land after the next shard has begun.
    await Promise.allSettled(peers.flatMap(({ labelling }) => [...labelling]));
    await writer.readBack();
    if (this.primary.store.objects.has(key)) this.drained.add(key);
    const self = this.primary.store.objects.get(key);
    if (self && this.isDraining(self)) {
      if (!peers.every(({ drained }) => drained.has(key))) return;
      const { metadata } = self;
      const labels = { [shardLabel(shard.ring)]: null, [drainLabel(shard.ring)]: null };
      await writer.send({
        verb: 'patch',
        kind: controller.kind,
        metadata,
        manager: cluster.managerOf(controller),
        patch: { merge: { metadata: { labels, resourceVersion: metadata.resourceVersion } } },
      });
      log.debug({ key }, 'Gave the resource up');
    }
    // The sharder may have given it straight back, and our own write brings no pass.
    return { afterMs: 0 };
  }

  /** To a watch with a label selector, a child that has moved looks deleted. */
  private async checkVanished(key: string): Promise<void> {
    for (let refs; this.arrived.has(key) && (refs = this.vanished.get(key));) {
      if (await this.props.writerFor(key).find(refs[0] as Ref)) this.arrived.delete(key);
      refs.shift();
      if (refs.length === 0) this.vanished.delete(key);
    }
  }

  private expect(key: string): undefined {
    this.arriving.set(key, false);
    if (this.receiving) return;
    this.receiving = true;
    // It rejects only when it is stopped.
    void this.receiveAll().catch(() => undefined);
  }

  private async receiveAll(): Promise<void> {
    const { cluster, caches, log, onArrived } = this.props;
    for (let pauseMs = gatherMs; this.arriving.size > 0;) {
      await wait(pauseMs, this.stopped.signal);
      const started = performance.now();
      const byNamespace = new Map<string | undefined, Arrival[]>();
      for (const key of this.arriving.keys()) {
        const self = this.primary.store.objects.get(key);
        this.forget(key);
        if (!self) continue;
        const batch = byNamespace.get(self.metadata.namespace) ?? [];
        batch.push({ key, self, parent: this.parentOf(self) });
        byNamespace.set(self.metadata.namespace, batch);
      }
      const arrivals = [...byNamespace.values()].flat();
      for (const { key } of arrivals) this.arriving.set(key, true);
      const listsAll = byNamespace.size > namespacesAtOnce && !cluster.props.namespaces;
      const batches = listsAll ? new Map([[undefined, arrivals]]) : byNamespace;
      await pLimit(namespacesAtOnce).map([...batches], ([namespace, batch]) =>
        this.fetchChildren(namespace, batch).catch((error: unknown) => {
          for (const arrival of batch) arrival.error = error;
        }),
      );
      // Listing takes at most half of the time, however long the sharder goes on.
      pauseMs = Math.max(gatherMs, performance.now() - started);
      await Promise.all(caches.map((cache) => cache.catchUp()));
      this.stopped.signal.throwIfAborted();

      // One that has left and come back meanwhile starts again.
      for (const { key, self, error } of arrivals.filter(({ key }) => this.arriving.get(key))) {
        this.arriving.delete(key);
        if (error) {
          log.error({ key, error: messageOf(error) }, "Cannot bring the resource's children to this shard");
          setTimeout(() => onArrived(key, self), pollMs).unref();
        } else {
          this.arrived.add(key);
          onArrived(key, self);
        }
      }
    }
    this.receiving = false;
  }

  /** Labels for this shard each child of `batch` that is not here yet. */
  private async fetchChildren(namespace: string | undefined, batch: readonly Arrival[]): Promise<void> {
    const { controller, cluster, shard } = this.props;
    const { operatorName, client } = cluster.props;
    const byKey = new Map(batch.map((each) => [each.key, each]));
    const byFamily = new Map(
      batch.map((each) => [`${each.self.metadata.namespace}/${each.parent.family}`, each]),
    );
    const labelSelector = `${operatorLabel}=${operatorName},${shardLabel(shard.ring)}!=${shard.name}`;
    // A pass knows what to do about a kind that cannot be listed.
    for (const kind of this.followers.filter((each) => !cluster.children(each).problem(namespace))) {
      const filter = { namespace, labelSelector, metadataOnly: true };
      const strays = new Collection((client as Client).transport, kind, filter);
      for await (const { items } of strays.pages(this.stopped.signal)) {
        await Promise.all(
          items.map(async (child) => {
            const arrival =
              byKey.get(parentKey(controller.kind, child) ?? '') ??
              byFamily.get(`${child.metadata.namespace}/${familyIn(child)}`);
            if (arrival?.parent.claims(child)) await this.limit(() => this.label(kind, child, arrival));
          }),
        );
      }
    }
  }

  private async label(kind: Kind, { metadata }: Live, arrival: Arrival): Promise<void> {
    const { controller, cluster } = this.props;
    const self = this.primary.store.objects.get(arrival.key);
    if (!self || this.isDraining(self) || this.stopped.signal.aborted) {
      // If the drain is called off, its children are still to be fetched.
      if (self) this.arriving.set(arrival.key, false);
      return;
    }
    const merge = { metadata: { uid: metadata.uid, labels: cluster.requiredLabels(kind) } };
    const sent = this.props
      .writerFor(arrival.key)
      .send({ verb: 'patch', kind, metadata, manager: cluster.managerOf(controller), patch: { merge } })
      .catch((error: unknown) => {
        if (!isApiError(error, 'NotFound')) arrival.error = error;
      });
    this.labelling.add(sent);
    await sent;
    this.labelling.delete(sent);
  }
}

/** No replica has worked on it, so most likely it has no children to wait for. */
function isNew(self: Live & { status?: Status }, { controller, cluster }: ShardHandoffProps): boolean {
  return (
    controller.definition.writesStatus &&
    !readyCondition(self.status) &&
    cluster.peersOf(controller).finalizersOn(self).length === 0
  );
}
