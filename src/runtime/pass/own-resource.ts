import { isDeepStrictEqual } from 'node:util';
import { isApiError } from '../../client/errors.js';
import { timeless, type Resource, type Status } from '../../controller/status.js';
import type { Kind, Live, StoredObject } from '../../kube/kind.js';
import { isTooDeep } from '../../util/json-size.js';
import type { WriteReason } from '../record/types.js';
import type { Memory } from './memory.js';
import type { PassWriter } from './writer.js';

type Annotations = Readonly<Record<string, string | null>>;

/** The resource that a pass is for, and the writes to it. Each is refused if someone else has written meanwhile. */
export class OwnResource {
  wroteStatus = false;

  constructor(
    readonly kind: Kind,
    /** As last read or written. */
    public live: Resource,
    private readonly writer: PassWriter,
    private readonly manager: string,
    private readonly memory: Pick<Memory, 'sentStatus'>,
  ) {}

  async setFinalizers(finalizers: readonly string[]): Promise<Live> {
    const { resourceVersion } = this.live.metadata;
    return (this.live = await this.patch('finalizer', { finalizers, resourceVersion }));
  }

  /** Null removes an annotation. */
  async annotate(annotations: Annotations, writer = this.writer): Promise<void> {
    const { resourceVersion, annotations: stored } = this.live.metadata;
    if (Object.entries(annotations).every(([name, text]) => (stored?.[name] ?? null) === text)) return;
    this.live = await this.patch('bookkeeping', { annotations, resourceVersion }, writer);
  }

  /** For what has happened and must be on record whatever else has changed. A change still ends the pass. */
  async record(annotations: Annotations): Promise<void> {
    try {
      await this.annotate(annotations);
    } catch (error) {
      if (isApiError(error, 'Conflict'))
        await this.patch('bookkeeping', { annotations, uid: this.live.metadata.uid });
      throw error;
    }
  }

  /** Whether writing `status` would change nothing. */
  has(status: Status): boolean {
    const sent = this.memory.sentStatus;
    return (
      isDeepStrictEqual(status, this.live.status) ||
      (sent?.resourceVersion === this.live.metadata.resourceVersion && sent.text === timeless(status))
    );
  }

  /** The whole object carries its version, so a status worked out from an old spec is refused. */
  async writeStatus(status: Status, over = this.live, writer = this.writer): Promise<Live> {
    const { kind, manager } = this;
    const { managedFields, ...metadata } = over.metadata;
    // The server ignores the spec here, so one that is too deep to write as JSON is left out.
    const whole: Live = isTooDeep(over) ? { apiVersion: over.apiVersion, kind: over.kind, metadata } : over;
    const object = { ...whole, status } as StoredObject;
    const write = { verb: 'status', kind, metadata, manager, object } as const;
    const written = (await writer.because('status changed').send(write)) as Resource;
    if (over === this.live) this.live = written;
    this.wroteStatus = true;
    this.memory.sentStatus = isDeepStrictEqual(status, written.status)
      ? undefined
      : { text: timeless(status), resourceVersion: written.metadata.resourceVersion };
    return written;
  }

  private async patch(why: WriteReason, metadata: object, writer = this.writer): Promise<Live> {
    const { kind, manager, live, memory } = this;
    const write = {
      verb: 'patch',
      kind,
      metadata: live.metadata,
      manager,
      patch: { merge: { metadata } },
    } as const;
    const written = (await writer.because(why).send(write)) as Live;
    // The status is still what the server made of ours.
    if (memory.sentStatus?.resourceVersion === live.metadata.resourceVersion && 'resourceVersion' in metadata)
      memory.sentStatus = { ...memory.sentStatus, resourceVersion: written.metadata.resourceVersion };
    return written;
  }
}
