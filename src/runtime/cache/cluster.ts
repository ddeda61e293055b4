import { Collection } from '../../client/collection.js';
import { isApiError, isTransient } from '../../client/errors.js';
import { Resource } from '../../client/resource.js';
import type { Access } from '../../controller/access.js';
import type { Controller } from '../../controller/define.js';
import { controllerOf, operatorLabel, type Live } from '../../controller/ownership.js';
import { isSecret } from '../../kube/groups.js';
import { keyOf, resourceName, type Kind, type StoredObject } from '../../kube/kind.js';
import { wait } from '../../util/wait.js';
import { Cache, type CacheContext, type CacheProps, type Learned } from './cache.js';
import { toCached } from './cached-form.js';

export interface ClusterProps extends Omit<CacheContext, 'managers'> {
  readonly operatorName: string;
  readonly controllers: readonly Controller[];
  /** Which of the controllers' own resources this instance looks after. */
  readonly selector?: string;
}

/** Who sends a request, and about what. */
export interface Target {
  readonly kind: Kind;
  readonly metadata: { readonly name?: string; readonly generateName?: string; readonly namespace?: string };
  readonly controller: Controller;
  /** Names the pass, so that its own write does not wake it. */
  readonly origin: string;
}

interface Doubt {
  readonly target: Target;
  readonly notBefore: number;
}

// A write that was cut off is still with the server, and a read at once would overtake it.
const landingMs = 1000;

type Send<T> = (resource: Resource<Kind>) => Promise<T>;

/** The controllers' shared view of the cluster: the caches, and requests whose answers go into them. */
export class Cluster {
  readonly caches: Cache[] = [];
  /** How many requests have been sent and not answered. */
  pending = 0;
  /** By origin, then by object: what the caches may have wrong, such as after a write with no answer. */
  readonly doubts = new Map<string, Map<string, Doubt>>();
  private readonly managers: readonly string[];
  private readonly childCaches = new Map<Kind, Cache>();

  constructor(readonly props: ClusterProps) {
    this.managers = props.controllers.map((controller) => this.managerOf(controller));
    // These come first, since one that holds all of a kind can serve for the children of that kind too.
    for (const { kind, definition } of props.controllers) {
      this.primary(kind);
      for (const access of Object.values(definition.uses))
        if (access.verbs.includes('read')) this.used(access);
    }
    const indexed = new Set<Cache>();
    for (const kind of props.controllers.flatMap(({ definition }) => definition.owns)) {
      const cache =
        this.find({ kind }) ?? this.cache({ kind, selector: `${operatorLabel}=${props.operatorName}` });
      this.childCaches.set(kind, cache);
      if (!indexed.has(cache)) cache.store.addIndex('owner', (child) => controllerOf(child)?.uid);
      indexed.add(cache);
    }
  }

  managerOf({ definition }: Controller): string {
    return definition.fieldManager ?? this.props.operatorName;
  }

  primary(kind: Kind): Cache {
    return this.cache({ kind, selector: this.props.selector });
  }

  used({ kind, selector }: Access): Cache {
    return this.cache({ kind, selector, metadataOnly: isSecret(kind) || undefined });
  }

  /** Has an index, `owner`, by the owner's UID. */
  children(kind: Kind): Cache {
    return this.childCaches.get(kind) as Cache;
  }

  /** The calls for one kind, bypassing the caches. */
  resource({ kind, metadata, controller }: Target): Resource<Kind> {
    return new Resource(this.props.transport, kind, metadata.namespace ?? '', this.managerOf(controller));
  }

  async write(target: Target, send: Send<StoredObject>): Promise<Live> {
    let written!: Live;
    await this.change(target, async (resource) => {
      written = toCached(await send(resource), this.managers);
      return isGone(written) ? { goneUid: written.metadata.uid } : { object: written };
    });
    return written;
  }

  /** Deletes the object with this UID, and if `resourceVersion` is given, only as it was then. */
  async delete(
    target: Target,
    preconditions: { readonly uid: string; readonly resourceVersion?: string },
    signal: AbortSignal,
  ): Promise<void> {
    await this.change(target, async (resource) => {
      const left = await resource
        .delete(target.metadata.name ?? '', { preconditions, signal })
        .catch((error) => {
          // With only a UID to check, a conflict means that another object has the name now.
          if (
            isApiError(error, 'NotFound') ||
            (isApiError(error, 'Conflict') && !preconditions.resourceVersion)
          )
            return;
          throw error;
        });
      return left && !isGone(left)
        ? { object: toCached(left, this.managers) }
        : { goneUid: preconditions.uid };
    });
  }

  /** Reads an object from the server into the caches. A child that is `ours` is kept even without its label. */
  async refresh(
    target: Target,
    ours: (live: Live) => boolean,
    signal: AbortSignal,
  ): Promise<Live | undefined> {
    const cached = this.cachesOf(target)
      .map(({ store }) => store.objects.get(keyOf(target.metadata)))
      .find(Boolean);
    let live: Live | undefined;
    await this.learn(target, async (resource) => {
      const found = await resource.find(target.metadata.name ?? '', { signal });
      live = found && toCached(found, this.managers);
      return live ? { object: live, evenUnselected: ours(live) } : cached && { goneUid: cached.metadata.uid };
    });
    return live;
  }

  /**
   * Clears `origin`'s doubts. The fault that took a write's answer may have taken the watches too, and a pass
   * that went by the cache would then make an object twice, or forget to delete it.
   */
  async readBack(origin: string, signal: AbortSignal): Promise<void> {
    const doubts = this.doubts.get(origin) ?? new Map<string, Doubt>();
    for (const [id, { target, notBefore }] of doubts) {
      doubts.delete(id);
      try {
        if (notBefore > performance.now()) await wait(notBefore - performance.now(), signal);
        const { namespace, name } = target.metadata;
        for (const each of name ? [name] : await this.unseenNames(target, signal))
          await this.refresh({ ...target, metadata: { namespace, name: each } }, () => false, signal);
      } catch (error) {
        // One that can never be read must not stop the resource for good.
        if (signal.aborted || isTransient(error) || isApiError(error, 'Unauthorized')) this.doubt(target);
        throw error;
      }
    }
    if (doubts.size === 0) this.doubts.delete(origin);
  }

  /** What a create with `generateName` may have made. */
  private async unseenNames(target: Target, signal: AbortSignal): Promise<string[]> {
    const { namespace, generateName } = target.metadata;
    const names = new Set<string>();
    for (const { props, store } of this.cachesOf(target)) {
      const filter = { namespace, labelSelector: props.selector, metadataOnly: true };
      for await (const { items } of new Collection(this.props.transport, target.kind, filter).pages(signal)) {
        for (const { metadata } of items)
          if (metadata.generateName === generateName && !store.objects.has(keyOf(metadata)))
            names.add(metadata.name);
      }
    }
    return [...names];
  }

  /** Has the next pass of the target's origin begin by reading it from the server. */
  doubt(target: Target, afterMs = 0): void {
    const { kind, metadata, origin } = target;
    const id = `${resourceName(kind)} ${keyOf(metadata)} ${metadata.generateName}`;
    this.doubts.set(
      origin,
      (this.doubts.get(origin) ?? new Map<string, Doubt>()).set(id, {
        target,
        notBefore: performance.now() + afterMs,
      }),
    );
  }

  private cachesOf({ kind, metadata }: Target): Cache[] {
    const name = resourceName(kind);
    return this.caches.filter(
      (cache) =>
        resourceName(cache.kind) === name &&
        cache.kind.version === kind.version &&
        cache.covers(metadata.namespace),
    );
  }

  /** `learn`, for a request that changes something. */
  private async change(target: Target, send: Send<Learned>): Promise<void> {
    try {
      await this.learn(target, send);
    } catch (error) {
      // A gateway's 502 and a 504 say no more than silence does.
      const code = isApiError(error) ? error.code : 504;
      if (code >= 500 && this.cachesOf(target).length > 0) this.doubt(target, code > 500 ? landingMs : 0);
      throw error;
    }
  }

  private async learn(target: Target, send: Send<Learned | undefined>): Promise<void> {
    const caches = this.cachesOf(target);
    const releases = caches.map((cache) => [cache, cache.hold(keyOf(target.metadata))] as const);
    let learned: Learned | undefined;
    this.pending++;
    try {
      learned = await send(this.resource(target));
    } finally {
      this.pending--;
      for (const [cache, release] of releases) {
        const forChildren = cache === this.childCaches.get(target.kind);
        release(
          learned && 'object' in learned && !forChildren ? { object: learned.object } : learned,
          target.origin,
        );
      }
    }
  }

  private find({ kind, selector, metadataOnly }: CacheProps): Cache | undefined {
    return this.caches.find(
      ({ props }) =>
        props.kind.apiVersion === kind.apiVersion &&
        props.kind.plural === kind.plural &&
        props.selector === selector &&
        props.metadataOnly === metadataOnly,
    );
  }

  private cache(props: CacheProps): Cache {
    let cache = this.find(props);
    if (!cache) this.caches.push((cache = new Cache(props, { ...this.props, managers: this.managers })));
    return cache;
  }
}

/** The answer to the write that ends an object's life is that object, with nothing left to hold it. */
function isGone({ metadata, spec }: Live & { spec?: { finalizers?: unknown[] } }): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers } = metadata;
  return (
    !!deletionTimestamp && !deletionGracePeriodSeconds && !finalizers?.length && !spec?.finalizers?.length
  );
}
