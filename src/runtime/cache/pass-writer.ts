import type { Client } from '../../client/client.js';
import { Collection } from '../../client/collection.js';
import { isApiError, isTransient } from '../../client/errors.js';
import { isGone, type Ref, type Write, type Writer } from '../../converge/writer.js';
import { keyOf, resourceName, type Kind, type Live, type StoredObject } from '../../kube/kind.js';
import { wait } from '../../util/wait.js';
import type { Journal } from '../record/journal.js';
import type { WriteReason } from '../record/types.js';
import type { Cache, Learned } from './cache.js';
import { toCached } from './cached-form.js';

/** What the writers of all passes share. */
export interface Shared {
  readonly writer: Writer;
  readonly client?: Client;
  readonly managers: readonly string[];
  /** How many requests have been sent and not answered. */
  pending: number;
  /** By origin, then by object: what the caches may have wrong, such as after a write with no answer. */
  readonly uncertain: Map<string, Map<string, { readonly ref: Ref; readonly notBefore: number }>>;
  cachesOf(ref: Ref): Cache[];
  childCacheOf(kind: Kind): Cache | undefined;
}

// A write that was cut off is still with the server, and a read at once would overtake it.
const landingMs = 1000;

/** The writer of one resource's pass. What the server answers goes into the caches, ahead of the watch. */
export class PassWriter implements Writer {
  constructor(
    private readonly shared: Shared,
    private readonly origin: string,
    private readonly signal?: AbortSignal,
    private readonly journal?: Journal,
    private readonly why: WriteReason = 'controller code',
  ) {}

  /** The same writer, with `why` on record for its writes. */
  because(why: WriteReason): PassWriter {
    return new PassWriter(this.shared, this.origin, this.signal, this.journal, why);
  }

  get stores(): boolean {
    return this.shared.writer.stores;
  }

  find(ref: Ref): Promise<StoredObject | undefined> {
    return this.shared.writer.find(ref, this.signal);
  }

  async send(write: Write): Promise<Live | undefined> {
    const { writer, managers } = this.shared;
    this.signal?.throwIfAborted();
    if (write.dryRun || !writer.stores) return writer.send(write, this.signal);
    const caches = this.shared.cachesOf(write);
    const whole = caches.find(({ props }) => !props.metadataOnly && !props.trim);
    const before = whole?.store.objects.get(keyOf(write.metadata));
    let written: Live | undefined;
    try {
      await this.learn(
        write,
        async () => {
          const answer = await writer.send(write, this.signal);
          const managedFields = answer?.metadata.managedFields;
          written = answer && toCached(answer as StoredObject, managers, before);
          if (written && !isGone(written)) return { object: written, managedFields };
          const goneUid =
            written?.metadata.uid ?? (write.verb === 'delete' ? write.preconditions.uid : undefined);
          return goneUid ? { goneUid } : undefined;
        },
        caches,
      );
    } catch (error) {
      this.journal?.failed(write, this.why, error);
      // A gateway's 502 and a 504 say no more than silence does.
      const code = isApiError(error) ? error.code : 504;
      if (code >= 500 && caches.length > 0) this.markUncertain(write, code > 500 ? landingMs : 0);
      throw error;
    }
    this.journal?.wrote(write, this.why, before, written);
    return write.verb === 'delete' && written && isGone(written) ? undefined : written;
  }

  /** Deletes the object with this UID, and if `resourceVersion` is given, only as it was then. */
  async delete(
    ref: Ref,
    preconditions: { readonly uid: string; readonly resourceVersion?: string },
  ): Promise<undefined> {
    try {
      await this.send({ ...ref, verb: 'delete', preconditions, manager: '' });
    } catch (error) {
      // With only a UID to check, a conflict means that another object has the name now.
      const replaced = isApiError(error, 'Conflict') && !preconditions.resourceVersion;
      if (!replaced && !isApiError(error, 'NotFound')) throw error;
      await this.learn(ref, () => Promise.resolve({ goneUid: preconditions.uid }));
    }
  }

  /** Reads an object from the server into the caches. A child that is `wanted` is kept even without its label. */
  async refresh(ref: Ref, wanted: (live: Live) => boolean): Promise<Live | undefined> {
    const cached = this.shared
      .cachesOf(ref)
      .map(({ store }) => store.objects.get(keyOf(ref.metadata)))
      .find(Boolean);
    let found: StoredObject | undefined;
    await this.learn(ref, async () => {
      found = await this.find(ref);
      if (!found) return cached && { goneUid: cached.metadata.uid };
      // The caller gets the managed fields, which the caches do without.
      const object = toCached({ ...found, metadata: { ...found.metadata } }, this.shared.managers);
      return { object, evenUnselected: wanted(object), managedFields: found.metadata.managedFields };
    });
    return found;
  }

  /** Has the next pass begin by reading this object from the server. */
  markUncertain({ kind, metadata }: Ref, afterMs = 0): void {
    const { uncertain } = this.shared;
    const { name, generateName, namespace } = metadata;
    const own = uncertain.get(this.origin) ?? new Map<string, { ref: Ref; notBefore: number }>();
    own.set(`${resourceName(kind)} ${keyOf(metadata)} ${generateName}`, {
      ref: { kind, metadata: { name, generateName, namespace } },
      notBefore: performance.now() + afterMs,
    });
    uncertain.set(this.origin, own);
  }

  /** For a resource that is gone. */
  forget(): void {
    this.shared.uncertain.delete(this.origin);
  }

  /**
   * Reads what is uncertain, and says whether anything was. The fault that took a write's answer may have taken the
   * watches too, and a pass that went by the cache would then make an object twice, or forget to delete it.
   */
  async readBack(): Promise<boolean> {
    const own = this.shared.uncertain.get(this.origin);
    if (!own) return false;
    for (const [id, { ref, notBefore }] of own) {
      own.delete(id);
      try {
        if (notBefore > performance.now()) await wait(notBefore - performance.now(), this.signal);
        const { namespace, name } = ref.metadata;
        for (const each of name ? [name] : await this.unseenNames(ref))
          await this.refresh({ ...ref, metadata: { namespace, name: each } }, () => false);
      } catch (error) {
        // One that can never be read must not stop the resource for good.
        if (this.signal?.aborted || isTransient(error) || isApiError(error, 'Unauthorized'))
          this.markUncertain(ref);
        throw error;
      }
    }
    if (own.size === 0) this.forget();
    return true;
  }

  /** What a create with `generateName` may have made. */
  private async unseenNames(ref: Ref): Promise<string[]> {
    const { namespace, generateName } = ref.metadata;
    const { client } = this.shared;
    const names = new Set<string>();
    for (const { props, store } of client ? this.shared.cachesOf(ref) : []) {
      const filter = { namespace, labelSelector: props.selector, metadataOnly: true };
      for await (const { items } of new Collection((client as Client).transport, ref.kind, filter).pages(
        this.signal,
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
    caches = this.shared.cachesOf(ref),
  ): Promise<void> {
    const releases = caches.map((cache) => [cache, cache.hold(keyOf(ref.metadata))] as const);
    let learned: Learned | undefined;
    this.shared.pending++;
    try {
      learned = await request();
    } finally {
      this.shared.pending--;
      for (const [cache, release] of releases) {
        const forChildren = cache === this.shared.childCacheOf(ref.kind);
        release(
          learned && 'object' in learned && !forChildren ? { ...learned, evenUnselected: false } : learned,
          this.origin,
        );
      }
    }
  }
}
