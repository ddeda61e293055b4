import { randomUUID } from 'node:crypto';
import { isApiError } from '../../client/errors.js';
import type { Write } from '../../converge/writer.js';
import { nameOf, type Live } from '../../kube/kind.js';
import { changedPaths, fieldNames } from './changes.js';
import type { WriteReason, WriteRecord } from './types.js';

const maxWrites = 50;
// A UUID whose last part counts, which costs less than a random one for each pass.
const idPrefix = randomUUID().slice(0, -12);
let passes = 0;

/** What one pass has written so far. */
export class Journal {
  readonly id = idPrefix + (passes++).toString(16).padStart(12, '0');
  readonly writes: WriteRecord[] = [];
  moreWrites?: number;
  traceId?: string;

  wrote(write: Write, why: WriteReason, before: Live | undefined, after: Live | undefined): void {
    const { verb, kind } = write;
    const compares = before && after && verb !== 'delete' && this.writes.length < maxWrites;
    const fields = compares
      ? fieldNames(changedPaths(before, after, verb === 'status' ? 'status' : undefined))
      : verb === 'scale'
        ? ['spec.replicas']
        : undefined;
    this.add({
      verb,
      object: nameOf({ kind: kind.kind, metadata: after?.metadata ?? write.metadata }),
      why,
      fields,
    });
  }

  failed({ verb, kind, metadata }: Write, why: WriteReason, error: unknown): void {
    const object = nameOf({
      kind: kind.kind,
      metadata: { ...metadata, name: metadata.name ?? metadata.generateName },
    });
    this.add({ verb, object, why, error: isApiError(error) ? error.reason : 'NoAnswer' });
  }

  private add(write: WriteRecord): void {
    if (this.writes.length < maxWrites) this.writes.push(write);
    else this.moreWrites = (this.moreWrites ?? 0) + 1;
  }
}
