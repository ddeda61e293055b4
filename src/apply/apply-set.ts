// The ApplySet convention: a parent object records which kinds and namespaces may hold labelled members.
//
// Runs may overlap. One that has written members then writes the record, and one that narrows the record does so only
// if no other has written it since before the members were listed. So either the list has the member, or the
// narrowing is dropped, or the record is widened again after it.
import { createHash, randomUUID } from 'node:crypto';
import { ApiError, isApiError } from '../client/errors.js';
import { retryOnConflict } from '../client/resource.js';
import { ConfigMap, Secret } from '../kube/built-in.js';
import { groupKindOf } from '../kube/groups.js';
import { describeObject, type KubeObject, type Live } from '../kube/kind.js';
import { identityOf } from '../manifests/objects.js';
import { digest } from '../util/digest.js';
import type { Frozen } from '../util/frozen.js';
import { managerOf, type ApplyOptions } from './options.js';
import { refOf, type Run, type Target } from './run.js';
import { isHeld, type LockRecord } from './lock.js';

const key = {
  id: 'applyset.kubernetes.io/id',
  partOf: 'applyset.kubernetes.io/part-of',
  tooling: 'applyset.kubernetes.io/tooling',
  kinds: 'applyset.kubernetes.io/contains-group-kinds',
  namespaces: 'applyset.kubernetes.io/additional-namespaces',
  /** A digest of the set and of the member's own kind and name, so it does not match on a copy. */
  member: 'opkit.dev/applyset-member',
  lock: 'opkit.dev/applyset-turn',
  /** A new value each time that a run has written members. */
  revision: 'opkit.dev/applyset-revision',
};
const tooling = 'opkit/v1';

export class ApplySet implements LockRecord {
  readonly parent: Target;
  readonly id: string;
  readonly namespace: string;
  /** Where members may be, as last read or written. */
  kinds: string[] = [];
  namespaces: string[] = [];
  private stored?: Live;
  /** The lock as it was once this run had first widened the record. */
  private atStart?: { readonly lock?: string };
  /** Every value of the lock that this run has written. */
  private readonly ownLocks = new Set<string | undefined>();
  private sawAnotherPrune = false;
  private sawAnotherApply = false;

  constructor(
    private readonly run: Run<ApplyOptions>,
    reference: string,
  ) {
    const [, type = 'secret', name] =
      /^(?:(secret|configmap)s?\/)?([a-z0-9][-a-z0-9.]*)$/.exec(reference) ?? [];
    if (!name) throw new Error(`The ApplySet is "${reference}"; use NAME, secret/NAME or configmap/NAME`);
    const kind = type === 'secret' ? Secret : ConfigMap;
    const namespace = (this.namespace = run.options.applySetNamespace ?? run.namespace);
    this.parent = { kind, object: { apiVersion: 'v1', kind: kind.kind, metadata: { name, namespace } } };
    this.id = `applyset-${createHash('sha256').update(`${name}.${namespace}.${kind.kind}.`).digest('base64url')}-v1`;
  }

  get selector(): string {
    return `${key.partOf}=${this.id}`;
  }

  get lock(): string | undefined {
    return this.stored?.metadata.annotations?.[key.lock];
  }

  /** Whether another run has been deleting members since this one began. */
  get prunedByAnother(): boolean {
    return this.sawAnotherPrune;
  }

  async setLock(value: string): Promise<void> {
    this.ownLocks.add(value);
    await this.write({ [key.lock]: value });
  }

  asMember(target: Target): Target {
    const { metadata } = target.object;
    const labels = { ...metadata.labels, [key.partOf]: this.id };
    const annotations = { ...metadata.annotations, [key.member]: this.memberDigest(target.object) };
    return { ...target, object: { ...target.object, metadata: { ...metadata, labels, annotations } } };
  }

  /** Controllers copy labels and annotations to what they make, and so do people. */
  isMember(live: Live): boolean {
    const { labels, annotations } = live.metadata;
    return labels?.[key.partOf] === this.id && annotations?.[key.member] === this.memberDigest(live);
  }

  isInAnotherSet(live: Live): boolean {
    return (live.metadata.labels?.[key.partOf] ?? this.id) !== this.id;
  }

  /**
   * Records where `objects` are. A run calls it before it writes any, so that none is lost if it is killed, and
   * again once they are `written`.
   */
  async widen(objects: readonly KubeObject[], { written = false } = {}): Promise<void> {
    await retryOnConflict(async () => {
      await this.reload();
      await this.store(
        [...this.kinds, ...objects.map(groupKindOf)],
        [...this.namespaces, ...namespacesOf(objects)],
        written ? { [key.revision]: randomUUID() } : {},
      );
    }, this.run.options);
    this.atStart ??= { lock: this.lock };
  }

  /** Drops the kinds and namespaces that hold none of `objects`. Kinds that could not be listed may be in any. */
  async narrow(objects: readonly KubeObject[], unlistedKinds: readonly string[]): Promise<void> {
    // A record that is too wide does no harm, and the next run narrows it.
    if (this.sawAnotherApply) return;
    try {
      const namespaces = unlistedKinds.length > 0 ? this.namespaces : namespacesOf(objects);
      await this.store([...objects.map(groupKindOf), ...unlistedKinds], namespaces);
    } catch (error) {
      if (!isApiError(error, 'Conflict')) throw error;
    }
  }

  /** What to tell a user about a recorded kind that the cluster does not serve. */
  unservedAdvice(kind: string): string {
    const parent = describeObject(this.parent.object);
    return `the cluster does not serve ${kind}, so its members are unknown; if it has none, remove it from the annotation ${key.kinds} of ${parent}`;
  }

  private memberDigest(object: Frozen<KubeObject>): string {
    return digest(`${this.id}/${identityOf(object)}`);
  }

  async reload(): Promise<void> {
    // A dry run has widened the record only in memory.
    if (this.run.options.dryRun && this.atStart) return;
    const before = extentOf(this.stored);
    this.stored = await this.run.find(this.parent);
    this.sawAnotherApply ||= !!this.atStart && extentOf(this.stored) !== before;
    if (!this.stored) return;
    const changed = this.atStart && this.lock !== this.atStart.lock;
    this.sawAnotherPrune ||= !this.ownLocks.has(this.lock) && (!!changed || isHeld(this.lock));
    const { labels = {}, annotations = {} } = this.stored.metadata;
    const tool = annotations[key.tooling]?.split('/')[0];
    if (labels[key.id] !== this.id) throw new Error('it exists, and is not this ApplySet; use another name');
    if (tool !== 'opkit')
      throw new Error(`it is an ApplySet that ${tool ?? 'another tool'} manages; use another name`);
    const listed = (name: string): string[] => annotations[name]?.split(',').filter(Boolean) ?? [];
    this.kinds = listed(key.kinds);
    this.namespaces = listed(key.namespaces);
  }

  private async store(
    kinds: string[],
    namespaces: string[],
    more: Record<string, string> = {},
  ): Promise<void> {
    const { run, stored } = this;
    this.kinds = [...new Set(kinds)].sort();
    this.namespaces = [...new Set(namespaces)].filter((each) => each !== this.namespace).sort();
    const annotations = {
      [key.tooling]: tooling,
      [key.kinds]: this.kinds.join(),
      [key.namespaces]: this.namespaces.join(),
      ...more,
    };
    const current = Object.entries(annotations).every(
      ([name, text]) => stored?.metadata.annotations?.[name] === text,
    );
    if (!current && !run.options.dryRun) await this.write(annotations);
  }

  /** Fails as a Conflict if the record has changed since it was read. */
  private async write(annotations: Record<string, string>): Promise<void> {
    const { run, stored, parent } = this;
    const resourceVersion = stored?.metadata.resourceVersion;
    const metadata = {
      ...parent.object.metadata,
      resourceVersion,
      labels: { [key.id]: this.id },
      annotations,
    };
    const intent = stored
      ? ({ verb: 'patch', patch: { merge: { metadata } } } as const)
      : ({ verb: 'create', object: { metadata } } as const);
    const manager = `${managerOf(run.options)}-applyset`;
    try {
      this.stored = await run.writer.send({ ...refOf(parent), ...intent, manager }, run.options.signal);
    } catch (error) {
      // Two first runs race to create it, and the loser only has to read it again.
      throw isApiError(error, 'AlreadyExists')
        ? new ApiError({ ...error.status, reason: 'Conflict' })
        : error;
    }
  }
}

/** What another run changes when it applies. */
function extentOf(record: Live | undefined): string {
  return [key.kinds, key.namespaces, key.revision]
    .map((name) => record?.metadata.annotations?.[name])
    .join(' ');
}

function namespacesOf(objects: readonly KubeObject[]): string[] {
  return objects.flatMap(({ metadata }) => metadata.namespace ?? []);
}
