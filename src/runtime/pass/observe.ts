// What is known of one resource's children: from the caches, and on request from the server.
import type { Controller } from '../../controller/define.js';
import { familyIn, ownerAnnotation, parentKey } from '../../controller/ownership.js';
import { jobAnnotationsFor, jobRecordsOf } from '../../controller/records.js';
import type { Resource } from '../../controller/status.js';
import type { Ref } from '../../converge/writer.js';
import { groupKindOf } from '../../kube/groups.js';
import { describeObject, idOf, keyOf, resourceName, type Kind, type Live } from '../../kube/kind.js';
import { entriesOf } from '../cache/cached-form.js';
import type { Cluster } from '../cache/cluster.js';
import type { Memory } from './memory.js';
import { childIn } from './plan/ownership.js';
import type { Observed, Owner, Observation } from './plan/types.js';
import type { Reads } from './reads.js';
import type { Child } from './render/child.js';
import { stale, unlistable, type PassResult } from './result.js';
import { needsLastState, type PassWriter } from './writer.js';

export class Observer {
  constructor(
    private readonly controller: Controller,
    private readonly cluster: Cluster,
    private readonly owner: Owner,
    private readonly reads: Reads,
    private readonly writer: PassWriter,
    private readonly memory: Pick<Memory, 'ownerless'>,
  ) {}

  /** `self` is the resource as last read or written. */
  observe(self: Live): Observed {
    const { operatorName, preview } = this.owner;
    const { keepsJobRecords } = this.cluster.peersOf(this.controller);
    const jobs = keepsJobRecords ? jobRecordsOf(operatorName, self) : {};
    const observed: Observed = {
      now: Date.now(),
      offline: preview && !this.cluster.props.client,
      jobs,
      jobsStored: !keepsJobRecords || !jobAnnotationsFor(operatorName, self, jobs),
      objects: new Map(),
      configs: new Map(),
      volumes: new Map(),
      terminating: new Set(),
      outcomes: new Map(),
    };
    this.refresh(observed, []);
    return observed;
  }

  /** Takes what the caches have now: all that bears the resource's marks, and whatever has a rendered child's name. */
  refresh({ objects }: Observed, rendered: Iterable<Child>): void {
    for (const [id, { from }] of objects) if (from === 'cache') objects.delete(id);
    const add = (ref: Ref, id = idOf(ref)): unknown => objects.has(id) || objects.set(id, this.cached(ref));
    for (const { id, kind, object } of rendered) add({ kind, metadata: object.metadata }, id);
    for (const kind of this.controller.definition.owns)
      for (const { metadata } of this.marked(kind)) add({ kind, metadata });
  }

  /** Call it once the children are written. If the author's code then changes one, they are planned again. */
  watchWritable(rendered: Iterable<Child>): void {
    const writable = Object.values(this.controller.definition.uses)
      .filter(({ verbs }) => verbs.some((verb) => verb !== 'read'))
      .map(({ kind }) => resourceName(kind));
    for (const { kind, object } of rendered)
      if (writable.includes(resourceName(kind)))
        this.reads.planned(this.cluster.children(kind), object.metadata);
  }

  cached({ kind, metadata }: Ref): Observation {
    const cache = this.cluster.children(kind);
    const live = cache.store.objects.get(keyOf(metadata));
    return {
      kind,
      live,
      entries: live ? entriesOf(live) : [],
      from: 'cache',
      unknown: this.reads.unreadable(cache, metadata.namespace),
      hasOtherOwner: live && this.hasOtherOwner(live),
    };
  }

  /** Asks the server who has the name. What may be adopted stays in the cache, with or without our label. */
  async lookUp(ref: Ref): Promise<Observation> {
    const { kind } = ref;
    const cached = this.cached(ref).live;
    const observationOf = (live: Live | undefined): Observation => ({
      kind,
      live,
      entries: live?.metadata.managedFields ?? [],
      from: 'server',
      hasOtherOwner: live && this.hasOtherOwner(live),
      discovered: live && !cached,
    });
    const read = (): Promise<Live | undefined> =>
      this.writer.refresh(ref, (live) => !!childIn(observationOf(live), this.owner));
    const found = await read();
    if (!found && cached && needsLastState(cached, this.cluster.children(kind)))
      return {
        ...observationOf(found),
        unknown: stale(`${describeObject(cached)} is gone, and its watch has yet to say how it ended`),
      };
    const other = found && !this.owner.parent.claims(found) && this.uncachedOwnerOf(found);
    if (!other) return observationOf(found);
    const ownerless = (this.memory.ownerless ??= new Set());
    if (await this.writer.find(other)) ownerless.delete(found.metadata.uid);
    else ownerless.add(found.metadata.uid);
    return observationOf(await read());
  }

  /** Whether the resource has a child of this kind that is not kept. Undefined if that cannot be known. */
  hasAny(kind: Kind): boolean | undefined {
    if (this.cluster.children(kind).problem(this.owner.self.metadata.namespace)) return undefined;
    return this.marked(kind).some(({ metadata }) => !metadata.annotations?.[ownerAnnotation]);
  }

  /** Why children that are no longer rendered cannot be pruned, where status says that it has some of their kind. */
  unprunable(rendered: readonly Child[]): PassResult | undefined {
    const { metadata, status }: Resource = this.owner.self;
    for (const kind of this.controller.definition.owns) {
      const problem = this.cluster.children(kind).problem(metadata.namespace);
      if (problem?.reason !== 'Forbidden' || rendered.some((child) => child.kind === kind)) continue;
      const message = `Its children of the kind ${kind.kind} cannot be pruned: ${problem.message}`;
      if (status?.childKinds?.includes(groupKindOf(kind))) return unlistable({ ...problem, message });
    }
    return undefined;
  }

  /** Copies included. */
  private marked(kind: Kind): Live[] {
    const { self, parent } = this.owner;
    const { uid, namespace } = self.metadata;
    return this.cluster
      .childrenOf(kind, { uid, namespace, family: parent.family })
      .filter((live) => parent.claims(live));
  }

  private hasOtherOwner(live: Live): boolean {
    const { parent } = this.owner;
    if (parent.claims(live) || (!familyIn(live) && !parent.isOperators(live))) return false;
    if (this.uncachedOwnerOf(live)) return !this.memory.ownerless?.has(live.metadata.uid);
    return this.cluster.props.controllers.some((each) =>
      this.cluster.primary(each).store.objects.has(parentKey(each.kind, live) ?? ''),
    );
  }

  /** The resource that `live` names as its owner, where this replica's cache need not have that. */
  private uncachedOwnerOf(live: Live): Ref | undefined {
    for (const kind of this.cluster.props.partlyCached ?? []) {
      const name = parentKey(kind, live)?.split('/').at(-1);
      if (name)
        return { kind, metadata: { name, namespace: kind.namespaced ? live.metadata.namespace : undefined } };
    }
    return undefined;
  }
}
