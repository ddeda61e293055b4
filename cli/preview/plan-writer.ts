import { AsyncLocalStorage } from 'node:async_hooks';
import { applyPatch, type Operation } from 'rfc6902';
import { isApiError } from '../../src/client/errors.js';
import { mergePatched } from '../../src/converge/offline.js';
import type { Ref, Write, Writer } from '../../src/converge/writer.js';
import { idOf, type Live, type StoredObject } from '../../src/kube/kind.js';
import { editable } from '../../src/util/frozen.js';

/** What a pass would make of one object. */
export interface Planned {
  readonly before?: Live;
  readonly after?: Live;
}

/** Notes what each write of a dry run would do. */
export class PlanWriter implements Writer {
  readonly stores = false;
  /** Tells which resource a write is for, as several are planned at once. */
  private readonly current = new AsyncLocalStorage<Map<string, Planned>>();

  constructor(private readonly dryRun: Writer) {}

  async record<T>(work: () => Promise<T>): Promise<{ value: T; writes: Planned[] }> {
    const writes = new Map<string, Planned>();
    return { value: await this.current.run(writes, work), writes: [...writes.values()] };
  }

  find(ref: Ref, signal?: AbortSignal): Promise<StoredObject | undefined> {
    return this.dryRun.find(ref, signal);
  }

  async send(write: Write, signal?: AbortSignal): Promise<Live | undefined> {
    // Status is no change to plan for, and the installed CRD may not know this build's fields.
    if (write.verb === 'status') return write.object;
    if (write.dryRun) return this.dryRun.send(write, signal);
    const writes = this.current.getStore() as Map<string, Planned>;
    const id = idOf(write);
    const earlier = writes.get(id);
    const later = earlier?.after && laidOver(earlier.after, write);
    if (later) {
      writes.set(id, { ...earlier, after: later });
      return later;
    }
    const before = write.verb === 'create' ? undefined : await this.find(write, signal);
    const removes = write.verb === 'delete' || write.verb === 'evict';
    const answer = await (removes ? Promise.resolve(undefined) : this.dryRun.send(write, signal)).catch(
      (error: unknown) => {
        // The server cannot check what needs an object that is itself only planned: a Namespace, a Role, an account.
        const needsPlanned =
          isApiError(error, 'NotFound', 'Forbidden') &&
          [...writes.values()].some(
            (each) => !each.before && error.message.includes(`"${each.after?.metadata.name}" not found`),
          );
        if (before || !needsPlanned || !('object' in write)) throw error;
        return write.object as Live;
      },
    );
    const after = write.verb === 'scale' ? before && laidOver(before, write) : answer;
    const { metadata } = (after ?? before ?? write) as Ref;
    if (before ?? after) writes.set(idOf({ kind: write.kind, metadata }), { before, after });
    return answer;
  }
}

/** What a handle's call makes of an object as it is planned, which the server does not have. Undefined for other writes. */
function laidOver(planned: Live, write: Write): Live | undefined {
  if (write.verb === 'scale') return mergePatched(planned, { spec: { replicas: write.replicas } }) as Live;
  if (write.verb !== 'patch' || !('json' in write.patch)) return undefined;
  const after = editable(planned);
  applyPatch(after, write.patch.json as Operation[]);
  return after;
}
