import { isDeepStrictEqual } from 'node:util';
import { parentKey } from '../../controller/ownership.js';
import type { Resource } from '../../controller/status.js';
import { idOf, keyOf, resourceName, type Live } from '../../kube/kind.js';
import type { Cache, Change } from '../cache/cache.js';
import { isSameButForPeers } from '../pass/own-resource.js';
import { namespaceTopic } from '../pass/reads.js';
import { Interrupt, stale } from '../pass/result.js';
import { originOf, type Services } from '../pass/services.js';
import type { TriggerType } from '../record/types.js';
import { Departures } from './departures.js';
import type { EventRecorder } from './events.js';
import type { Lane, WorkQueue } from './queue.js';
import type { ResourceStates } from './resource-states.js';
import { isSameProgress, judgedByRollout } from './status-only.js';

export function hasUnobservedSpec({ metadata, status }: Resource): boolean {
  return !!metadata.deletionTimestamp || status?.observedGeneration !== metadata.generation;
}

/** Turns changes in a controller's caches into keys on its queue. */
export class Enqueuer {
  /** All that the controller's passes read. */
  readonly caches: readonly Cache[];
  readonly departures: Departures;
  /** Until `start` it takes no notice of changes: they are another replica's to act on. */
  started = false;
  private readonly primary: Cache;
  private filled = false;
  private swept = false;

  constructor(
    private readonly services: Services & { readonly events: EventRecorder },
    private readonly states: ResourceStates,
    private readonly queue: WorkQueue,
  ) {
    const { controller, cluster } = services;
    this.primary = cluster.primary(controller);
    this.departures = new Departures(this.services, (key, heldUid) => {
      this.states.of(key).departed ??= { heldUid };
      this.trigger(key, 'resource');
    });

    const owned = new Set(controller.definition.owns.map((kind) => cluster.children(kind)));
    const readable = Object.values(controller.definition.uses).filter(({ verbs }) => verbs.includes('read'));
    const used = [
      ...readable.map((access) => cluster.used(access)),
      ...Object.values(cluster.podCaches(controller) ?? {}),
    ];
    this.caches = [...new Set([this.primary, ...owned, ...used])];
    const byRollout = judgedByRollout(controller);
    this.primary.onChange.push((change) => this.onResourceChange(change));
    for (const cache of this.caches) {
      const isPlain = byRollout.has(resourceName(cache.kind));
      const creates = readable.some((each) => cluster.used(each) === cache && each.verbs.includes('create'));
      cache.onChange.push((change) => {
        const isNews = owned.has(cache) && !(isPlain && isSameProgress(cache.kind, change));
        const woken = isNews ? this.onChildChange(cache, change) : [];
        this.onDependencyChange(cache, change, woken, creates);
      });
      cache.onState.push((namespace) => {
        if (namespace && this.swept) return this.onNamespaceChange(cache, namespace);
        // No pass runs before every cache is full: it would treat objects that are not listed yet as missing.
        this.filled = this.caches.every(({ filled }) => filled);
        this.sweep();
      });
    }
  }

  start(): void {
    this.started = true;
    // An edit that came while this replica stood by is not to wait behind the backlog.
    if (this.services.controller.definition.writesStatus)
      for (const [key, self] of this.primary.store.objects)
        if (hasUnobservedSpec(self)) this.trigger(key, 'start');
    this.sweep();
  }

  /** Asks for a pass of one resource, or with no name of each in the namespace or in all. */
  enqueue(
    { name, namespace }: { readonly name?: string; readonly namespace?: string } = {},
    why: TriggerType = 'outside',
  ): void {
    const { objects } = this.primary.store;
    const { kind } = this.services.controller;
    if (name !== undefined) {
      if (kind.namespaced && !namespace)
        throw new Error(`enqueue needs the namespace of ${kind.kind} ${name}`);
      const key = keyOf({ name, namespace: kind.namespaced ? namespace : undefined });
      if (this.started && objects.has(key)) this.trigger(key, why);
    } else if (this.started)
      for (const key of objects.keys())
        if (!namespace || key.startsWith(`${namespace}/`)) this.trigger(key, why, 'backlog');
  }

  trigger(key: string, why: TriggerType, lane?: Lane): void {
    this.states.recorder.triggered(this.states.of(key), why);
    this.queue.add(key, lane);
  }

  private isOutside(key: string, { origin }: Change): boolean {
    return this.started && origin !== 'list' && origin !== originOf(this.services.controller, key);
  }

  private wake(key: string, type: TriggerType, cache: Cache, change: Change): void {
    this.states.recorder.changed(this.states.of(key), type, cache, change);
    this.queue.add(key);
  }

  /** An object is often deleted because its resource was, and the two watch events may arrive in either order. */
  private markResourceUncertain(key: string): void {
    const metadata = this.primary.store.objects.get(key)?.metadata;
    if (metadata) this.states.writerFor(key).markUncertain({ kind: this.primary.kind, metadata });
  }

  private onResourceChange(change: Change): void {
    if (!this.started) return;
    const { key, next, previous } = change;
    if (previous && previous.metadata.uid !== next?.metadata.uid) {
      // It is deleted, replaced, or another replica's now.
      if (this.isOutside(key, change))
        this.states.byKey.get(key)?.pass?.abort(new Interrupt(stale('The resource is gone')));
      this.services.events.forget(previous.metadata.uid);
      this.states.forget(key);
      if (!next) this.departures.onUncached(previous);
    }
    // A pass that changed its own spec has yet to act on that.
    const hasNewSpec = next && previous && next.metadata.generation !== previous.metadata.generation;
    if (hasNewSpec || (this.isOutside(key, change) && !this.isPeersBookkeeping(change)))
      this.wake(key, 'resource', this.primary, change);
  }

  /** Otherwise two failing controllers would trigger each other with their annotations, and never back off. */
  private isPeersBookkeeping({ next, previous, origin }: Change): boolean {
    const peers = this.services.cluster.peersOf(this.services.controller);
    if (peers.others.length === 0 || !next || !previous) return false;
    // Metadata does not show what else has changed, unless this is just our own write of a mark.
    const marks = ({ metadata }: Live): unknown => [metadata.finalizers, metadata.annotations];
    if (this.primary.props.metadataOnly && (!origin || isDeepStrictEqual(marks(next), marks(previous))))
      return false;
    return isSameButForPeers(peers, next, previous);
  }

  /** A namespace that comes or goes concerns only its own resources, and those that have had to wait for it. */
  private onNamespaceChange(cache: Cache, namespace: string): void {
    if (!cache.covers(namespace)) return;
    this.enqueue({ namespace }, 'resync');
    void this.departures.search(namespace);
    for (const key of this.states.dependencies.readersOf(cache, namespaceTopic(namespace)))
      this.trigger(key, 'resync');
  }

  /** Gives the keys that it has woken. */
  private onChildChange(cache: Cache, change: Change): string[] {
    const { next, previous } = change;
    const parents = new Set([previous, next].map((child) => child && parentKey(this.primary.kind, child)));
    const keys = [...parents].filter((key): key is string => !!key && this.isOutside(key, change));
    for (const key of keys) {
      if (previous && !next && this.primary.store.objects.has(key)) {
        (this.states.of(key).deleted ??= new Map()).set(
          idOf({ kind: cache.kind, metadata: previous.metadata }),
          previous,
        );
        this.markResourceUncertain(key);
      }
      this.wake(key, 'child', cache, change);
    }
    return keys;
  }

  private onDependencyChange(cache: Cache, change: Change, woken: readonly string[], creates: boolean): void {
    const isEdit = !!change.next && !!change.previous;
    for (const [key, reads] of this.states.dependencies.concerned(cache, change)) {
      if (woken.includes(key)) continue;
      if (this.isOutside(key, change)) {
        if (creates && !change.next) this.markResourceUncertain(key);
        this.wake(key, 'dependency', cache, change);
      } else if (change.origin !== 'list') {
        // An edit gives its answer to the code that made it, so that code has not missed it.
        const missed = reads.filter(({ forChildren }) => forChildren || !isEdit);
        (this.states.of(key).outdated ??= []).push(...missed.map((read) => ({ ...read, change })));
      }
    }
  }

  private sweep(): void {
    if (!this.started || !this.filled) return;
    // Someone is waiting for these, while a pass of the others most likely finds nothing to do.
    if (this.services.controller.definition.writesStatus)
      for (const [key, self] of this.primary.store.objects)
        if (hasUnobservedSpec(self)) this.queue.add(key, 'backlog');
    this.enqueue({}, this.swept ? 'resync' : 'start');
    void this.departures.search();
    this.swept = true;
    this.queue.start();
  }
}
