import { isDeepStrictEqual } from 'node:util';
import { applyPatch, type Operation } from 'rfc6902';
import { ApiError } from '../client/errors.js';
import { groupKindOf } from '../kube/groups.js';
import { describeObject, keyOf, type Kind, type StoredObject } from '../kube/kind.js';
import { parse, stringify } from '../util/exact-json.js';
import { editable } from '../util/frozen.js';
import { dig, isRecord, type Json } from '../util/json.js';
import { withoutStringData } from './desired.js';
import { valueAtPath, withValueAt } from './fields.js';
import { withoutRecord } from './applied-record.js';
import type { Ref, Write, Writer } from './writer.js';

type Stored = StoredObject & Json;

/** How the UID of an object that no server has stored begins. */
export const madeUpUid = 'not-stored-';

/** Keeps objects in memory. It adds no default, checks next to nothing, and knows of no other field manager. */
export class OfflineWriter implements Writer {
  readonly stores = true;
  /** As JSON, since every reader gets a copy. */
  private readonly objects = new Map<string, string>();
  private version = 0;

  constructor(private readonly hasStatusSubresource: (kind: Kind) => boolean = () => false) {}

  /** Gives `object` as it is stored from now on. */
  put(
    object: Pick<StoredObject, 'apiVersion' | 'kind'> & { metadata: Partial<StoredObject['metadata']> },
    resourceVersion = String(++this.version),
  ): Stored {
    const { generateName = '', name = generateName + String(this.version).padStart(5, 'x') } =
      object.metadata;
    const metadata = {
      uid: madeUpUid + resourceVersion,
      generation: 1,
      ...object.metadata,
      name,
      resourceVersion,
    };
    const whole = { ...object, metadata } as Stored;
    const stored = stringify(whole.stringData ? withoutStringData(editable(whole)) : whole);
    this.objects.set(`${groupKindOf(object)} ${keyOf(metadata)}`, stored);
    return parse(stored);
  }

  find({ kind, metadata }: Ref): Promise<Stored | undefined> {
    const found = this.objects.get(`${groupKindOf(kind)} ${keyOf(metadata)}`);
    return Promise.resolve(found === undefined ? undefined : parse<Stored>(found));
  }

  async send(given: Write): Promise<StoredObject | undefined> {
    // With no other manager, there is nothing for a record to tell.
    const write = given.verb === 'apply' ? { ...given, object: withoutRecord(given.object) } : given;
    const { kind, metadata } = write;
    const before = await this.find(write);
    const fail = (code: number, reason: string, problem: string): never => {
      throw new ApiError({
        code,
        reason,
        message: `${describeObject({ kind: kind.kind, metadata })} ${problem}`,
      });
    };
    if (write.verb === 'create' || (write.verb === 'apply' && !before)) {
      if (before) fail(409, 'AlreadyExists', 'already exists');
      const object = { apiVersion: kind.apiVersion, kind: kind.kind, ...write.object } as Stored;
      return write.dryRun ? object : this.put(object);
    }
    if (!before) return fail(404, 'NotFound', 'is not in the input');
    if (write.verb === 'apply' && write.object.metadata.uid !== before.metadata.uid)
      fail(409, 'Conflict', 'already exists');

    const after = changed(before, write, this.hasStatusSubresource(kind));
    // Or a Job that has finished would pass for the run of a new template. One from a server has defaults besides.
    const template = groupKindOf(kind) === 'Job.batch' && dig(before, 'spec', 'template');
    const comparable = after && template && before.metadata.uid.startsWith(madeUpUid);
    if (comparable && !isDeepStrictEqual(template, editable(dig(after, 'spec', 'template') ?? null))) {
      const causes = [{ field: 'spec.template', message: 'field is immutable' }];
      throw new ApiError({ code: 422, message: 'spec.template: field is immutable', details: { causes } });
    }
    if (write.dryRun) return after;
    if (!after) return void this.objects.delete(`${groupKindOf(kind)} ${keyOf(metadata)}`);
    if (isDeepStrictEqual(withoutStringData(editable(after)), before)) return before;
    const generation =
      (before.metadata.generation ?? 1) + Number(!isDeepStrictEqual(after.spec, before.spec));
    return this.put({ ...after, metadata: { ...after.metadata, generation } });
  }
}

function changed(
  before: Stored,
  write: Exclude<Write, { verb: 'create' }>,
  hasSubresource: boolean,
): Stored | undefined {
  switch (write.verb) {
    case 'apply':
      return (write.retain ?? []).reduce<Stored>(
        (after, path) => withValueAt(after, path, valueAtPath(before, path)),
        {
          ...write.object,
          metadata: { ...before.metadata, ...write.object.metadata },
          status: before.status,
        },
      );
    case 'status':
      return { ...before, status: (write.object as Stored).status };
    case 'scale':
      return mergePatched(before, { spec: { replicas: write.replicas } }) as Stored;
    case 'patch': {
      if (!('json' in write.patch)) return mergePatched(before, Object.values(write.patch)[0]) as Stored;
      const after = editable(before);
      applyPatch(after, write.patch.json as Operation[]);
      return hasSubresource && !write.subresource ? { ...after, status: before.status } : after;
    }
    case 'delete':
    case 'evict':
      return undefined;
  }
}

/** As a JSON merge patch does it. */
export function mergePatched(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch ?? undefined;
  const base = isRecord(target) ? target : {};
  return {
    ...base,
    ...Object.fromEntries(Object.entries(patch).map(([key, value]) => [key, mergePatched(base[key], value)])),
  };
}
