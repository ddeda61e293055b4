import { isDeepStrictEqual } from 'node:util';
import { newer } from '../../client/collection.js';
import { isApiError } from '../../client/errors.js';
import type { Peers } from '../../controller/peers.js';
import { timeless, type Resource, type Status } from '../../controller/status.js';
import type { Intent } from '../../converge/writer.js';
import { isCustomKind } from '../../kind/define.js';
import { isBuiltInGroup } from '../../kube/groups.js';
import { describeObject, type Kind, type Live, type StoredObject } from '../../kube/kind.js';
import { deepFreeze, editable } from '../../util/frozen.js';
import { isTooDeep } from '../../util/json-size.js';
import type { WriteReason } from '../record/types.js';
import type { Memory } from './memory.js';
import { Interrupt, stale } from './result.js';
import type { PassWriter } from './writer.js';

type Annotations = Readonly<Record<string, string | null>>;

const maxRebases = 5;

/** Whether the two versions are the same but for the marks of the kind's other controllers. */
export function isSameButForPeers(peers: Peers, a: Resource, b: Resource): boolean {
  const [x, y] = [a, b].map((each) => ({ ...each, metadata: peers.withoutTheirMarks(each.metadata) }));
  return !isTooDeep(x) && isDeepStrictEqual(x, y);
}

function withoutGenerations(status: Status): Status {
  const conditions = status.conditions?.map((each) => ({ ...each, observedGeneration: undefined }));
  return editable({ ...status, observedGeneration: undefined, conditions });
}

/** @param inline - the kind has no status subresource. */
function statusIntent(status: Status, over: Resource, inline: boolean): Intent {
  const { managedFields, ...metadata } = over.metadata;
  if (inline) {
    const version = {
      op: 'replace',
      path: '/metadata/resourceVersion',
      value: metadata.resourceVersion,
    } as const;
    return { verb: 'patch', patch: { json: [version, { op: 'add', path: '/status', value: status }] } };
  }
  // The server ignores the spec here, so one that is too deep to write as JSON is left out.
  const whole: Live = isTooDeep(over) ? { apiVersion: over.apiVersion, kind: over.kind, metadata } : over;
  return { verb: 'status', object: { ...whole, status } as StoredObject };
}

/** The resource that a pass is for, and the writes to it. Each is refused if it has changed in a way that matters. */
export class OwnResource {
  wroteStatus = false;
  /** The versions that only the runtime's writes in this pass have replaced. */
  private readonly replaced = new Set<string>();
  /** What the author's edits have made of `live`. */
  private edited?: Resource;

  constructor(
    readonly kind: Kind,
    /** As last read or written. */
    public live: Resource,
    private readonly writer: PassWriter,
    private readonly manager: string,
    private readonly memory: Pick<Memory, 'sentStatus'>,
    readonly peers: Peers,
  ) {}

  /** Whether it is this resource, and lacks nothing but a finalizer, a record or a status that this pass has written. */
  supersedes({ apiVersion, metadata: { uid, resourceVersion } }: Live): boolean {
    const { live, replaced } = this;
    return uid === live.metadata.uid && apiVersion === live.apiVersion && replaced.has(resourceVersion);
  }

  /** Call it for each edit through a handle. */
  onEdited({ metadata }: Live, written: Resource): void {
    const { uid, resourceVersion } = (this.edited ?? this.live).metadata;
    if (metadata.uid !== uid || metadata.resourceVersion !== resourceVersion) return;
    if (written.apiVersion === this.live.apiVersion && isDeepStrictEqual(written.status, this.live.status))
      this.edited = written;
  }

  /** Leaves these as the controller's only finalizers. */
  setFinalizers(own: readonly string[]): Promise<Live> {
    return this.update('metadata', () => {
      const { resourceVersion, finalizers = [] } = this.live.metadata;
      const held = this.peers.finalizersOn(this.live);
      const others = finalizers.filter((each) => !held.includes(each));
      return this.patch('finalizer', { finalizers: [...others, ...own], resourceVersion });
    });
  }

  /** Leaves `text`, or nothing, as the controller's only annotation of this sort. */
  marking(sort: (scope: string) => string, text: string | undefined): Annotations {
    const earlier = this.peers.annotationsOn(this.live, sort).map((name) => [name, null] as const);
    return { ...Object.fromEntries(earlier), [sort(this.peers.scope)]: text ?? null };
  }

  /** Null removes an annotation. */
  async annotate(annotations: Annotations, writer = this.writer): Promise<void> {
    const { annotations: stored } = this.live.metadata;
    if (Object.entries(annotations).every(([name, text]) => (stored?.[name] ?? null) === text)) return;
    await this.update('metadata', () =>
      this.patch('bookkeeping', { annotations, resourceVersion: this.live.metadata.resourceVersion }, writer),
    );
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
    const { live, edited } = this;
    if (over !== live) return this.putStatus(status, over, writer);
    if (!edited || !newer(edited.metadata.resourceVersion, live.metadata.resourceVersion))
      return this.update('status', () => this.putStatus(status, this.live, writer));
    // Its own edit calls for another pass, but must not cost it the status, which may hold an outside system's ID.
    await this.putStatus(status, edited, writer);
    throw new Interrupt(stale(`${describeObject(live)} was edited during the pass`));
  }

  /**
   * The controllers of a kind all start on the same change. If their finalizer and annotation writes made each other
   * conflict, the loser would repeat its work, and lose the status that says it was done.
   */
  private async update(part: 'metadata' | 'status', write: () => Promise<Live>): Promise<Live> {
    for (let rebases = 0; ; rebases++) {
      this.replaced.add(this.live.metadata.resourceVersion);
      try {
        return (this.live = await write());
      } catch (error) {
        if (!isApiError(error, 'Conflict') || this.peers.others.length === 0 || rebases === maxRebases)
          throw error;
        const { kind, live, peers } = this;
        const now: Resource | undefined = await this.writer.find({ kind, metadata: live.metadata });
        const isTheirs =
          part === 'metadata' && peers.others.some(({ definition }) => definition.writesStatus);
        const compared = (each: Resource): Resource => (isTheirs ? { ...each, status: undefined } : each);
        if (!now || !isSameButForPeers(peers, compared(now), compared(live))) throw error;
        this.live = deepFreeze(now);
      }
    }
  }

  private async putStatus(status: Status, over: Resource, writer: PassWriter): Promise<Live> {
    const { kind, manager, memory } = this;
    const served =
      isCustomKind(kind) || isBuiltInGroup(kind.group) ? undefined : await writer.servedStatus(kind);
    const inline = served?.hasSubresource === false;
    // With no subresource each write raises the generation, so the one observed could never be the latest.
    const sent = inline ? withoutGenerations(status) : status;
    // After a restart, only the schema can tell that the server would drop all that differs.
    const isStored =
      served && (inline || !memory.sentStatus) && isDeepStrictEqual(served.stored(sent), over.status);
    const write = { kind, metadata: over.metadata, manager, ...statusIntent(sent, over, inline) };
    const written = isStored ? over : ((await writer.because('status changed').send(write)) as Resource);
    this.wroteStatus = true;
    memory.sentStatus = isDeepStrictEqual(status, written.status)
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
