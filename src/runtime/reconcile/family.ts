import type { Controller } from '../../controller/define.js';
import { adoptAnnotation, familyIn, ownerAnnotation, Parent, parentKey } from '../../controller/ownership.js';
import type { Ref } from '../../converge/writer.js';
import { describeObject, keyOf, type Kind, type Live } from '../../kube/kind.js';
import type { Cluster } from '../cache/cluster.js';
import type { PassWriter } from '../cache/pass-writer.js';
import type { Reads } from './reads.js';
import { Halt, pollMs, Stale } from './result.js';

/** With sharding: the UIDs of others' children whose resource was gone when the server was last asked. */
const orphans = new Set<string>();

/** One resource's children, as they are in the cluster. */
export class Family {
  readonly parent: Parent;

  constructor(
    private readonly controller: Controller,
    private readonly self: Live,
    private readonly cluster: Cluster,
    private readonly reads: Reads,
    private readonly writer: PassWriter,
  ) {
    this.parent = new Parent(cluster.props.operatorName, controller.kind, self);
  }

  /** The handle in `owns` for a kind. */
  owned({ apiVersion, kind }: Pick<Kind, 'apiVersion' | 'kind'>): Kind | undefined {
    return this.controller.definition.owns.find(
      (each) => each.apiVersion === apiVersion && each.kind === kind,
    );
  }

  shardLabelsFor(kind: Kind): Readonly<Record<string, string>> | undefined {
    return this.cluster.shardLabelsFor(kind);
  }

  /** Whatever the cache has of this name, whoever's it is. */
  cached({ kind, metadata }: Ref): Live | undefined {
    return this.cluster.children(kind).store.objects.get(keyOf(metadata));
  }

  /** The child of this name, also one that is about to be adopted. */
  find(ref: Ref): Live | undefined {
    this.reads.attempt(this.cluster.children(ref.kind), ref.metadata.namespace);
    const live = this.cached(ref);
    return live && this.mayTake(live) ? live : undefined;
  }

  /** All that bear its marks, copies included. */
  all(kind: Kind): Live[] {
    const { uid, namespace } = this.self.metadata;
    return this.cluster
      .childrenOf(kind, { uid, namespace, family: this.parent.family })
      .filter((live) => this.parent.claims(live));
  }

  /** Whether what the cache has there is current. */
  isListed({ kind, metadata }: Ref): boolean {
    return !this.cluster.children(kind).problem(metadata.namespace);
  }

  /** Whether it has a child of this kind that is not kept. Undefined if that cannot be known. */
  hasAny(kind: Kind): boolean | undefined {
    if (!this.isListed({ kind, metadata: this.self.metadata })) return undefined;
    return this.all(kind).some(({ metadata }) => !metadata.annotations?.[ownerAnnotation]);
  }

  mayTake(live: Live): boolean {
    if (this.parent.claims(live)) return true;
    if (this.isSiblings(live)) return false;
    return (
      live.metadata.annotations?.[adoptAnnotation] === 'true' ||
      !!this.controller.definition.adopt?.(live, this.self)
    );
  }

  /** Asks the server who has the name. What may be taken stays in the cache, with or without our label. */
  async lookUp(ref: Ref): Promise<Live | undefined> {
    const read = (): Promise<Live | undefined> => this.writer.refresh(ref, (live) => this.mayTake(live));
    const found = await read();
    const parent = found && !this.parent.claims(found) && this.spreadParent(found);
    if (!parent) return found;
    if (await this.writer.find(parent)) orphans.delete(found.metadata.uid);
    else orphans.add(found.metadata.uid);
    return read();
  }

  /**
   * Call before giving an object an owner reference. An orphaning delete strips those, and may reach the cache after
   * its effects: to put one back then would have the child collected.
   */
  async confirmParent(): Promise<void> {
    const now = await this.writer.find({ kind: this.controller.kind, metadata: this.self.metadata });
    if (now?.metadata.uid !== this.self.metadata.uid || now.metadata.deletionTimestamp)
      throw new Stale(`${describeObject(this.self)} is being deleted`);
  }

  nameTaken(live: Live): Halt {
    const { kind, metadata } = live;
    const where = metadata.namespace ? ` -n ${metadata.namespace}` : '';
    const { group } = this.owned(live) as Kind;
    const command = `kubectl annotate${where} ${kind.toLowerCase()}${group && `.${group}`}/${metadata.name} ${adoptAnnotation}=true`;
    const message = this.isSiblings(live)
      ? `${describeObject(live)} belongs to another resource of this operator; use another name`
      : `${describeObject(live)} exists and does not belong to this ${this.self.kind}; use another name, or stop whatever manages it and have it adopted: ${command}`;
    return new Halt({ state: 'refused', reason: 'NameTaken', message, requeueMs: pollMs });
  }

  /** Two resources that may each adopt an object would take it from each other without end. */
  private isSiblings(live: Live): boolean {
    if (!familyIn(live) && !this.parent.isOperators(live)) return false;
    if (this.spreadParent(live)) return !orphans.has(live.metadata.uid);
    return this.cluster.props.controllers.some(({ kind }) =>
      this.cluster.primary(kind).store.objects.has(parentKey(kind, live) ?? ''),
    );
  }

  /** The resource that `live` names as its owner, where that may be on another shard. */
  private spreadParent(live: Live): Ref | undefined {
    for (const kind of this.cluster.props.spread ?? []) {
      const name = parentKey(kind, live)?.split('/').at(-1);
      if (name)
        return { kind, metadata: { name, namespace: kind.namespaced ? live.metadata.namespace : undefined } };
    }
    return undefined;
  }
}
