import { isApiError } from '../../src/client/errors.js';
import { objectPath } from '../../src/client/paths.js';
import type { Ref, Write, Writer } from '../../src/converge/writer.js';
import type { Live, StoredObject } from '../../src/kube/kind.js';

const methods = {
  apply: 'PATCH',
  patch: 'PATCH',
  scale: 'PATCH',
  create: 'POST',
  evict: 'POST',
  status: 'PUT',
  delete: 'DELETE',
};

function subresourceOf(write: Write): string | undefined {
  if (write.verb === 'patch') return write.subresource;
  if (write.verb === 'evict') return 'eviction';
  return write.verb === 'status' || write.verb === 'scale' ? write.verb : undefined;
}

/** What the operator writes during one life of a resource, over all its restarts. Events are left out. */
export class WriteRecorder {
  /** Every write that was sent, as `PATCH deployments/web`. */
  readonly attempts: string[] = [];
  /** The same, whole. */
  readonly sent: { readonly title: string; readonly write: Write }[] = [];
  /** Those that the server accepted. */
  readonly landed: string[] = [];
  /** The path of each object that it created, and what it last sent as the whole of it. */
  readonly created = new Map<string, object>();
  /** By path: what the server last said of each object. */
  readonly answers = new Map<string, StoredObject | 'gone'>();
  /** The server's message for the first request that RBAC refused. */
  forbidden?: string;
  /** The number of the write after which the operator crashes, before it gets the response. */
  crashAfter = Infinity;
  /** The operator has crashed, and can write nothing until it is restarted. */
  down = false;
  /** Awaited before each write is sent. */
  beforeWrite?: () => Promise<void>;
  /** Writes under way. They can outlast a pass that is abandoned. */
  pending = 0;
  private turn: Promise<unknown> = Promise.resolve();

  find(real: Writer, ref: Ref, signal?: AbortSignal): Promise<StoredObject | undefined> {
    return this.noteRefusal(real.find(ref, signal));
  }

  send(real: Writer, write: Write, signal?: AbortSignal): Promise<Live | undefined> {
    if (write.dryRun) return this.noteRefusal(real.send(write, signal));
    // One at a time, or there would be no moment at which exactly one more has landed. Nor is one cut off once it is
    // sent, as it might land unrecorded.
    this.pending++;
    const answer = this.turn.then(() => {
      signal?.throwIfAborted();
      return this.record(write, () => real.send(write));
    });
    this.turn = answer.catch(() => undefined).then(() => this.pending--);
    return this.noteRefusal(answer);
  }

  private async noteRefusal<T>(answer: Promise<T>): Promise<T> {
    try {
      return await answer;
    } catch (error) {
      // Quotas and Pod Security answer with the same code.
      if (isApiError(error, 'Forbidden') && /cannot \w+ resource|attempting to grant/.test(error.message))
        this.forbidden ??= error.message;
      throw error;
    }
  }

  private async record(write: Write, send: () => Promise<Live | undefined>): Promise<Live | undefined> {
    if (this.down) throw new Error('The check has crashed the operator');
    const { verb, kind, metadata } = write;
    const parts = [kind.plural, verb !== 'create' && metadata.name, subresourceOf(write)];
    const title = `${methods[verb]} ${parts.filter(Boolean).join('/')}`;
    this.attempts.push(title);
    this.sent.push({ title, write });
    await this.beforeWrite?.();
    const written = await send();
    const path = objectPath(kind, metadata.namespace, written?.metadata.name ?? metadata.name);
    if (write.verb === 'create' || write.verb === 'apply') {
      if (!write.object.metadata.uid || this.created.has(path)) this.created.set(path, write.object);
    }
    // The last write to an object that is being deleted is answered as if it stayed.
    const stays = written?.kind === kind.kind && verb !== 'delete' && !written.metadata.deletionTimestamp;
    if (stays) this.answers.set(path, written as StoredObject);
    else this.answers.delete(path);
    if (this.landed.push(title) !== this.crashAfter) return written;
    this.down = true;
    throw new Error('The check has crashed the operator');
  }
}
