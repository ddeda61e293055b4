// The ApplySet convention: a parent object records which kinds and namespaces may hold labelled members.
import { createHash } from 'node:crypto';
import { ApiError, isApiError } from '../client/errors.js';
import { retryOnConflict } from '../client/resource.js';
import { ConfigMap, Secret } from '../kube/built-in.js';
import { groupKindOf } from '../kube/groups.js';
import type { KubeObject, Live } from '../kube/kind.js';
import { identityOf } from '../manifests/objects.js';
import { digest } from '../util/digest.js';
import type { Frozen } from '../util/frozen.js';
import { managerOf, type ApplyOptions } from './options.js';
import { refOf, type Run, type Target } from './run.js';
import { isTaken, type Ledger } from './turn.js';

const key = {
  id: 'applyset.kubernetes.io/id',
  partOf: 'applyset.kubernetes.io/part-of',
  tooling: 'applyset.kubernetes.io/tooling',
  kinds: 'applyset.kubernetes.io/contains-group-kinds',
  namespaces: 'applyset.kubernetes.io/additional-namespaces',
  /** A digest of the set and of the member's own kind and name, so it is wrong on any copy. */
  member: 'opkit.dev/applyset-member',
  turn: 'opkit.dev/applyset-turn',
};
const tooling = 'opkit/v1';

export class ApplySet implements Ledger {
  readonly parent: Target;
  readonly id: string;
  readonly namespace: string;
  /** Where members may be, as last read or written. */
  kinds: string[] = [];
  namespaces: string[] = [];
  private stored?: Live;
  /** The record's turn, kinds and namespaces once this run had widened it. */
  private atStart?: { readonly turn?: string; readonly extent: string };
  /** Every turn that this run has written. */
  private readonly ownTurns = new Set<string | undefined>();
  private sawAnother = false;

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

  get turn(): string | undefined {
    return this.stored?.metadata.annotations?.[key.turn];
  }

  /** Whether another run has been deleting members since this one began. */
  get prunedByAnother(): boolean {
    return this.sawAnother;
  }

  async setTurn(turn: string): Promise<void> {
    this.ownTurns.add(turn);
    await this.write({ [key.turn]: turn });
  }

  enrol(target: Target): Target {
    const { metadata } = target.object;
    const labels = { ...metadata.labels, [key.partOf]: this.id };
    const annotations = { ...metadata.annotations, [key.member]: this.proof(target.object) };
    return { ...target, object: { ...target.object, metadata: { ...metadata, labels, annotations } } };
  }

  /** Controllers copy labels and annotations to what they make, and so do people. */
  isMember(live: Live): boolean {
    return live.metadata.annotations?.[key.member] === this.proof(live);
  }

  isInAnotherSet(live: Live): boolean {
    return (live.metadata.labels?.[key.partOf] ?? this.id) !== this.id;
  }

  /** Records where `objects` will be before any is written, so that a run that is killed loses none. */
  async widen(objects: readonly KubeObject[]): Promise<void> {
    await retryOnConflict(async () => {
      await this.reload();
      await this.store(
        [...this.kinds, ...objects.map(groupKindOf)],
        [...this.namespaces, ...namespacesOf(objects)],
      );
    });
    this.atStart ??= { turn: this.turn, extent: this.extent };
  }

  /** Forgets the kinds and namespaces that hold none of `objects`. */
  async narrow(objects: readonly KubeObject[]): Promise<void> {
    try {
      // Another run has widened it since. A record that is too wide does no harm.
      if (this.extent === this.atStart?.extent)
        await this.store(objects.map(groupKindOf), namespacesOf(objects));
    } catch (error) {
      if (!isApiError(error, 'Conflict')) throw error;
    }
  }

  private get extent(): string {
    return JSON.stringify([this.kinds, this.namespaces]);
  }

  private proof(object: Frozen<KubeObject>): string {
    return digest(`${this.id}/${identityOf(object)}`);
  }

  async reload(): Promise<void> {
    // A dry run has widened the record only in memory.
    if (this.run.options.dryRun && this.atStart) return;
    this.stored = await this.run.find(this.parent);
    if (!this.stored) return;
    const changed = this.atStart && this.turn !== this.atStart.turn;
    this.sawAnother ||= !this.ownTurns.has(this.turn) && (!!changed || isTaken(this.turn));
    const { labels = {}, annotations = {} } = this.stored.metadata;
    const tool = annotations[key.tooling]?.split('/')[0];
    if (labels[key.id] !== this.id) throw new Error('it exists, and is not this ApplySet; use another name');
    if (tool !== 'opkit')
      throw new Error(`it is an ApplySet that ${tool ?? 'another tool'} manages; use another name`);
    const listed = (name: string): string[] => annotations[name]?.split(',').filter(Boolean) ?? [];
    this.kinds = listed(key.kinds);
    this.namespaces = listed(key.namespaces);
  }

  private async store(kinds: string[], namespaces: string[]): Promise<void> {
    const { run, stored } = this;
    this.kinds = [...new Set(kinds)].sort();
    this.namespaces = [...new Set(namespaces)].filter((each) => each !== this.namespace).sort();
    const annotations = {
      [key.tooling]: tooling,
      [key.kinds]: this.kinds.join(),
      [key.namespaces]: this.namespaces.join(),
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

function namespacesOf(objects: readonly KubeObject[]): string[] {
  return objects.flatMap(({ metadata }) => metadata.namespace ?? []);
}
