import type { Client } from '../client/client.js';
import type { DeleteOptions, Patch, Resource } from '../client/resource.js';
import { Pod } from '../kube/built-in.js';
import type { Input, Kind, Live, StoredObject } from '../kube/kind.js';
import type { FieldPath } from '../kube/managed-fields.js';
import type { Desired } from './desired.js';
import { serverSideApply } from './server-side-apply.js';

/** Where an object is, or will be. */
export interface Ref {
  readonly kind: Kind;
  readonly metadata: { readonly name?: string; readonly generateName?: string; readonly namespace?: string };
}

/** What a write means to do. */
export type Intent =
  | {
      readonly verb: 'apply';
      readonly object: Desired;
      readonly force: boolean;
      readonly handOver: readonly FieldPath[];
      readonly retain?: readonly FieldPath[];
      readonly clear?: readonly FieldPath[];
    }
  | { readonly verb: 'create'; readonly object: Input<Kind>; readonly strict?: boolean }
  | { readonly verb: 'patch'; readonly patch: Patch<StoredObject>; readonly subresource?: 'status' }
  | { readonly verb: 'status'; readonly object: StoredObject }
  | {
      readonly verb: 'delete';
      readonly preconditions: { readonly uid?: string; readonly resourceVersion?: string };
      readonly gracePeriodSeconds?: number;
      readonly propagationPolicy?: DeleteOptions['propagationPolicy'];
    }
  | { readonly verb: 'scale'; readonly replicas: number; readonly resourceVersion: string }
  | { readonly verb: 'evict'; readonly uid: string };

/** `dryRun` only asks whether the server would take it. */
export type Write = Ref & Intent & { readonly manager: string; readonly dryRun?: boolean };

/** Where steps are carried out: in a cluster, in a dry run of one, or in memory. */
export interface Writer {
  /** False if a write only answers as if it had happened. */
  readonly stores: boolean;
  /** The object as it is now, with its managed fields. */
  find(ref: Ref, signal?: AbortSignal): Promise<StoredObject | undefined>;
  /** Resolves to the object as the write has left it, or to undefined if it is gone or the answer is not the object. */
  send(write: Write, signal?: AbortSignal): Promise<Live | undefined>;
}

export interface ServerWriterOptions {
  /** The server checks and answers each write as usual, and stores nothing. */
  readonly dryRun?: boolean;
}

/** Writes to an API server. */
export class ServerWriter implements Writer {
  readonly stores: boolean;

  constructor(
    private readonly client: Client,
    options: ServerWriterOptions = {},
  ) {
    this.stores = !options.dryRun;
  }

  find(ref: Ref, signal?: AbortSignal): Promise<StoredObject | undefined> {
    return this.resource(ref).find(ref.metadata.name ?? '', { signal });
  }

  async send(write: Write, signal?: AbortSignal): Promise<StoredObject | undefined> {
    const resource = this.resource(write);
    const name = write.metadata.name ?? '';
    const dryRun = write.dryRun || !this.stores;
    const options = { fieldManager: write.manager, dryRun, signal };
    switch (write.verb) {
      case 'apply':
        return serverSideApply(resource, write, options);
      case 'create':
        return resource.create(write.object, { ...options, strict: write.strict });
      case 'patch':
        return resource.patch(name, write.patch, { ...options, subresource: write.subresource });
      case 'status':
        return resource.updateStatus(write.object, options);
      case 'delete': {
        const { preconditions, gracePeriodSeconds, propagationPolicy } = write;
        return resource.delete(name, {
          preconditions,
          gracePeriodSeconds,
          propagationPolicy,
          dryRun,
          signal,
        });
      }
      case 'scale':
        return void (await resource.scale(name, write.replicas, {
          ...options,
          resourceVersion: write.resourceVersion,
        }));
      case 'evict': {
        const pods = this.client.resource(Pod, write.metadata.namespace);
        return void (await pods.evict(name, { preconditions: { uid: write.uid }, dryRun, signal }));
      }
    }
  }

  private resource({ kind, metadata }: Ref): Resource<Kind> {
    return this.client.resource(kind, metadata.namespace ?? '');
  }
}

/** The write that removes an object's last finalizer still returns the object, although it is deleted. */
export function isGone({ metadata, spec }: Live & { spec?: { finalizers?: unknown[] } }): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers } = metadata;
  return (
    !!deletionTimestamp && !deletionGracePeriodSeconds && !finalizers?.length && !spec?.finalizers?.length
  );
}
