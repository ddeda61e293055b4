import { isDeepStrictEqual } from 'node:util';
import { isApiError } from '../../client/errors.js';
import { timeless, type Status } from '../../controller/status.js';
import { describeObject, type Kind, type Live, type StoredObject } from '../../kube/kind.js';
import { isTooDeep } from '../../util/json-size.js';
import type { PassWriter } from '../cache/pass-writer.js';
import type { WriteReason } from '../record/types.js';
import { Stale } from './result.js';

/** Stored objects, and the status whose write left them so. The server may have dropped or defaulted some of it. */
const lastSent = new WeakMap<Live, string>();

/** The resource that a pass is for, and the writes to it. Each is refused if someone else has written meanwhile. */
export class OwnResource {
  wroteStatus = false;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    readonly kind: Kind,
    /** As last read or written. */
    public live: Live & { readonly status?: Status },
    private readonly writer: PassWriter,
    private readonly manager: string,
  ) {}

  async setFinalizers(finalizers: readonly string[]): Promise<Live> {
    return (this.live = await this.patch('finalizer', {
      finalizers,
      resourceVersion: this.live.metadata.resourceVersion,
    }));
  }

  /** Records what has happened, so this is written whatever else has changed. Null removes an annotation. */
  annotate(annotations: Readonly<Record<string, string | null>>): Promise<void> {
    const write = async (): Promise<void> => {
      const { uid, resourceVersion, annotations: stored } = this.live.metadata;
      if (Object.entries(annotations).every(([name, text]) => (stored?.[name] ?? null) === text)) return;
      try {
        this.live = await this.patch('bookkeeping', { annotations, resourceVersion });
      } catch (error) {
        if (!isApiError(error, 'Conflict')) throw error;
        await this.patch('bookkeeping', { annotations, uid });
        throw new Stale(`${describeObject(this.live)} changed during the pass`);
      }
    };
    // Several children are written at a time, and would refuse each other.
    return (this.turn = this.turn.then(write, write));
  }

  /** Whether writing `status` would change nothing. */
  has(status: Status): boolean {
    return (
      isDeepStrictEqual(status, this.live.status) ||
      (lastSent.has(this.live) && lastSent.get(this.live) === timeless(status))
    );
  }

  /** The whole object carries its version, so a status worked out from an old spec is refused. */
  async writeStatus(status: Status, over = this.live, writer = this.writer): Promise<Live> {
    const { kind, manager } = this;
    const { managedFields, ...metadata } = over.metadata;
    // The server ignores the spec here, so one that is too deep to write as JSON is left out.
    const whole: Live = isTooDeep(over) ? { apiVersion: over.apiVersion, kind: over.kind, metadata } : over;
    const object = { ...whole, status } as StoredObject;
    const written = (await writer.because('status changed').send({
      verb: 'status',
      kind,
      metadata: over.metadata,
      manager,
      object,
    })) as Live;
    if (over === this.live) this.live = written;
    this.wroteStatus = true;
    // After a write that changed nothing, the cache keeps the object that it had.
    const cached = written.metadata.resourceVersion === over.metadata.resourceVersion ? over : written;
    if (!isDeepStrictEqual(status, (written as typeof over).status)) lastSent.set(cached, timeless(status));
    return written;
  }

  private async patch(why: WriteReason, metadata: object): Promise<Live> {
    const { kind, manager, live } = this;
    const write = {
      verb: 'patch',
      kind,
      metadata: live.metadata,
      manager,
      patch: { merge: { metadata } },
    } as const;
    return (await this.writer.because(why).send(write)) as Live;
  }
}
