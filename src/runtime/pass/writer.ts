import type { Client } from '../../client/client.js';
import { Collection, newer } from '../../client/collection.js';
import { isApiError, isTransient } from '../../client/errors.js';
import type { DeletePolicy } from '../../controller/access.js';
import { runAnnotation } from '../../controller/records.js';
import { isGone, type Ref, type Write, type Writer } from '../../converge/writer.js';
import { idOf, keyOf, type Kind, type Live, type StoredObject } from '../../kube/kind.js';
import { wait } from '../../util/wait.js';
import type { Journal } from '../record/journal.js';
import type { WriteReason } from '../record/types.js';
import type { Cache, Learned } from '../cache/cache.js';
import { toCached } from '../cache/cached-form.js';
import type { Cluster } from '../cache/cluster.js';
import { servedStatusOf, type ServedStatus } from '../cache/served-status.js';
import type { Memory } from './memory.js';

export interface PassWriterProps {
  readonly cluster: Cluster;
  /** Names the resource that it writes for, so that its own writes do not wake it. */
  readonly origin: string;
  readonly memory: Pick<Memory, 'uncertain'>;
  readonly signal?: AbortSignal;
  readonly journal?: Journal;
}

// The server may still be processing a write whose connection broke, so an immediate read could miss it.
const landingMs = 1000;

/** Only the watch's DELETED event shows how a deleted Job ended, so a watched Job stays cached until that arrives. */
export function needsLastState({ kind, metadata }: Live, cache: Cache | undefined): boolean {
  return kind === 'Job' && !!metadata.annotations?.[runAnnotation] && !!cache?.selects(metadata.labels);
}

/** The writer of one resource's pass. What the server answers goes into the caches, ahead of the watch. */
export class PassWriter implements Writer {
  constructor(
    private readonly props: PassWriterProps,
    private readonly why: WriteReason = 'controller code',
  ) {}

  /** The same writer, with `why` on record for its writes. */
  because(why: WriteReason): PassWriter {
    return new PassWriter(this.props, why);
  }

  unabortable(): PassWriter {
    return new PassWriter({ ...this.props, signal: undefined }, this.why);
  }

  get stores(): boolean {
    return this.props.cluster.props.writer.stores;
  }

  find(ref: Ref): Promise<StoredObject | undefined> {
    return this.props.cluster.props.writer.find(ref, this.props.signal);
  }

  /** A later version of `live`, if a cache has one. */
  newerThan(kind: Kind, { metadata }: Live): Live | undefined {
    return this.props.cluster
      .cachesOf({ kind, metadata })
      .map(({ store }) => store.objects.get(keyOf(metadata)))
      .find((each) => each && newer(each.metadata.resourceVersion, metadata.resourceVersion));
  }

  async servedStatus(kind: Kind): Promise<ServedStatus | undefined> {
    const { client } = this.props.cluster.props;
    return client && servedStatusOf(client, kind);
  }

  async send(write: Write): Promise<Live | undefined> {
    const { cluster, signal, journal } = this.props;
    const { writer } = cluster.props;
    signal?.throwIfAborted();
    if (write.dryRun || !writer.stores) return writer.send(write, signal);
    const caches = cluster.cachesOf(write);
    const whole = caches.find(({ props }) => !props.metadataOnly && !props.trim);
    const before = whole?.store.objects.get(keyOf(write.metadata));
    let written: Live | undefined;
    try {
      await this.learn(
        write,
        async () => {
          const answer = await writer.send(write, signal);
          const managedFields = answer?.metadata.managedFields;
          written = answer && toCached(answer as StoredObject, cluster.managers, before);
          if (written && !isGone(written)) return { object: written, managedFields };
          const goneUid =
            written?.metadata.uid ?? (write.verb === 'delete' ? write.preconditions.uid : undefined);
          return goneUid ? { goneUid } : undefined;
        },
        caches,
      );
    } catch (error) {
      journal?.failed(write, this.why, error);
      // After a 502, a 504 or no answer, the write may still be applied.
      const code = isApiError(error) ? error.code : 504;
      if (code >= 500 && caches.length > 0) this.markUncertain(write, code > 500 ? landingMs : 0);
      throw error;
    }
    journal?.wrote(write, this.why, before, written);
    return write.verb === 'delete' && written && isGone(written) ? undefined : written;
  }

  /** Deletes the object with this UID, and if `resourceVersion` is given, only as it was then. Gives it if it lingers. */
  async delete(
    ref: Ref,
    preconditions: { readonly uid: string; readonly resourceVersion?: string },
    policy?: DeletePolicy,
  ): Promise<Live | undefined> {
    try {
      return await this.send({ ...ref, ...policy, verb: 'delete', preconditions, manager: '' });
    } catch (error) {
      if (!isApiError(error, 'NotFound')) throw error;
      await this.learn(ref, () => Promise.resolve({ goneUid: preconditions.uid }));
      return undefined;
    }
  }

  /** Reads an object from the server into the caches. A child that is `wanted` is kept even without its label. */
  async refresh(ref: Ref, wanted: (live: Live) => boolean): Promise<Live | undefined> {
    const cached = this.props.cluster
      .cachesOf(ref)
      .map(({ store }) => store.objects.get(keyOf(ref.metadata)))
      .find(Boolean);
    let found: StoredObject | undefined;
    await this.learn(ref, async () => {
      found = await this.find(ref);
      if (!found)
        return cached && !needsLastState(cached, this.props.cluster.children(ref.kind))
          ? { goneUid: cached.metadata.uid }
          : undefined;
      // The caller gets the managed fields, which the caches do without.
      const object = toCached({ ...found, metadata: { ...found.metadata } }, this.props.cluster.managers);
      return { object, evenUnselected: wanted(object), managedFields: found.metadata.managedFields };
    });
    return found;
  }

  /** Has the next pass begin by reading this object from the server. */
  markUncertain({ kind, metadata }: Ref, afterMs = 0): void {
    const { name, generateName, namespace } = metadata;
    (this.props.memory.uncertain ??= new Map()).set(`${idOf({ kind, metadata })} ${generateName}`, {
      ref: { kind, metadata: { name, generateName, namespace } },
      notBefore: performance.now() + afterMs,
    });
  }

  /**
   * Reads what is uncertain, and says whether anything was. The fault that lost a write's answer may have broken the
   * watches too, and a pass that went by the cache would then make an object twice, or forget to delete it.
   */
  async readBack(): Promise<boolean> {
    const { memory } = this.props;
    const own = memory.uncertain;
    if (!own) return false;
    for (const [id, { ref, notBefore }] of own) {
      own.delete(id);
      try {
        if (notBefore > performance.now()) await wait(notBefore - performance.now(), this.props.signal);
        const { namespace, name } = ref.metadata;
        for (const each of name ? [name] : await this.unseenNames(ref))
          await this.refresh({ ...ref, metadata: { namespace, name: each } }, () => false);
      } catch (error) {
        // One that can never be read must not stop the resource for good.
        if (this.props.signal?.aborted || isTransient(error) || isApiError(error, 'Unauthorized'))
          this.markUncertain(ref);
        throw error;
      }
    }
    if (own.size === 0) memory.uncertain = undefined;
    return true;
  }

  /** What a create with `generateName` may have made. */
  private async unseenNames(ref: Ref): Promise<string[]> {
    const { namespace, generateName } = ref.metadata;
    const { client } = this.props.cluster.props;
    const names = new Set<string>();
    for (const { props, store } of client ? this.props.cluster.cachesOf(ref) : []) {
      const filter = { namespace, labelSelector: props.selector, metadataOnly: true };
      for await (const { items } of new Collection((client as Client).transport, ref.kind, filter).pages(
        this.props.signal,
      )) {
        for (const { metadata } of items)
          if (metadata.generateName === generateName && !store.objects.has(keyOf(metadata)))
            names.add(metadata.name);
      }
    }
    return [...names];
  }

  private async learn(
    ref: Ref,
    request: () => Promise<Learned | undefined>,
    caches = this.props.cluster.cachesOf(ref),
  ): Promise<void> {
    const releases = caches.map((cache) => [cache, cache.hold(keyOf(ref.metadata))] as const);
    let learned: Learned | undefined;
    this.props.cluster.pending++;
    try {
      learned = await request();
    } finally {
      this.props.cluster.pending--;
      for (const [cache, release] of releases) {
        const forChildren = cache === this.props.cluster.children(ref.kind);
        release(
          learned && 'object' in learned && !forChildren ? { ...learned, evenUnselected: false } : learned,
          this.props.origin,
        );
      }
    }
  }
}
