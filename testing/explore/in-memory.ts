// Lives with no cluster. They cost little, but lack the server's defaults and checks, so what they show is only a suspicion.
import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { objectPath } from '../../src/client/paths.js';
import type { Controller } from '../../src/controller/define.js';
import { asFlags, configured } from '../../src/controller/settings.js';
import { madeUpUid } from '../../src/converge/offline.js';
import { withoutStringData } from '../../src/converge/desired.js';
import { canonical } from '../../src/kind/openapi.js';
import { groupKindOf } from '../../src/kube/groups.js';
import { keyOf, type Kind, type KubeObject, type StoredObject } from '../../src/kube/kind.js';
import { offlineCluster, passAlone } from '../../src/runtime/pass/alone.js';
import { parse, stringify } from '../../src/util/exact-json.js';
import { editable } from '../../src/util/frozen.js';
import { dig } from '../../src/util/json.js';
import type { Fixture } from '../check/fixture.js';
import { leftBehind } from '../check/state.js';
import { withValue } from '../field-path.js';
import { asReady } from '../ready.js';
import { replacing } from '../run-pass.js';
import type { Resource } from './fields.js';
import { anyNamespace, portable, worstOf, type Life, type Settled, type World } from './world.js';

const maxRounds = 12;

export interface MemoryProps {
  readonly fixture: Fixture;
  /** The resource as the server would store it. Undefined if that refuses it. */
  readonly admit: (resource: Resource) => Promise<KubeObject | undefined>;
  /** Is shown what the operator has made for a new resource. It gives the server's refusal of any of that. */
  readonly refusalOf: (created: readonly Created[], namespace: string) => Promise<string | undefined>;
}

export interface Created {
  readonly kind: Kind;
  readonly object: StoredObject;
}

export class InMemory implements World {
  /** By the resource: a life just after its creation. */
  private readonly starts = new LRUCache<string, { life: MemoryLife; outcome?: Settled }>({ max: 50 });

  constructor(private readonly props: MemoryProps) {}

  live<T>(name: string, play: (life: Life) => Promise<T>, mayCopy = false): Promise<T> {
    let life: MemoryLife | undefined;
    const create = async (resource: Resource): Promise<Settled | undefined> => {
      const key = canonical(resource);
      let start = mayCopy ? this.starts.get(key) : undefined;
      if (!start) {
        const first = new MemoryLife(this.props, name);
        this.starts.set(key, (start = { life: first, outcome: await first.apply(resource) }));
      }
      life = new MemoryLife(this.props, name, start.life);
      return start.outcome;
    };
    return play({
      apply: (resource) => life?.apply(resource) ?? create(resource),
      remove: () => (life as MemoryLife).remove(),
    });
  }
}

class MemoryLife implements Life {
  private readonly namespace: string;
  private readonly self: string;
  /** They are replaced, and never changed, so lives can share them. */
  private readonly objects: Map<string, StoredObject>;
  private readonly created: Map<string, Kind>;
  private readonly uids: Set<string>;

  constructor(
    private readonly props: MemoryProps,
    name: string,
    copied?: MemoryLife,
  ) {
    this.objects = new Map(copied?.objects);
    this.created = new Map(copied?.created);
    this.uids = new Set(copied?.uids);
    const { resource, given, editableNamespaces, namespace: home, mayMove } = props.fixture;
    this.namespace = copied?.namespace ?? (mayMove ? `check-${randomBytes(4).toString('hex')}` : home);
    this.self = objectPath(resource.kind, this.namespace, name);
    if (copied) return;
    for (const { kind, object } of editableNamespaces)
      this.add(kind, parse(stringify(object).replaceAll(home, this.namespace)));
    for (const { kind, object } of given) {
      const isHome = object.metadata.namespace === home;
      this.add(kind, isHome ? withValue(object, ['metadata', 'namespace'], this.namespace) : object);
    }
  }

  async apply(resource: Resource): Promise<Settled | undefined> {
    const { fixture, admit, refusalOf } = this.props;
    const admitted = await admit(resource);
    if (!admitted) return undefined;
    const { kind } = fixture.resource;
    const before = this.objects.get(this.self);
    const { labels, annotations, name } = admitted.metadata;
    const own = Object.entries(before?.metadata.annotations ?? {}).filter(([key]) =>
      key.includes('opkit.dev/'),
    );
    const metadata = {
      ...before?.metadata,
      ...{ name, labels, annotations: { ...Object.fromEntries(own), ...annotations } },
      namespace: kind.namespaced ? this.namespace : undefined,
      generation: (before?.metadata.generation ?? 0) + 1,
    };
    const object = editable({ ...admitted, metadata, status: dig(before, 'status') });
    if (before) this.objects.set(this.self, object as StoredObject);
    else this.add(kind, object);

    const outcome = await this.rest(!before);
    const created = [...this.created].map(([path, kind]) => ({
      kind,
      object: this.objects.get(path) as StoredObject,
    }));
    const message = before ? undefined : await refusalOf(created, this.namespace);
    return message
      ? { ...outcome, verdict: { state: 'failed', reason: 'ReconcileError', message } }
      : outcome;
  }

  async remove(): Promise<Settled> {
    const self = this.objects.get(this.self);
    this.objects.set(
      this.self,
      withValue(self as StoredObject, ['metadata', 'deletionTimestamp'], new Date().toISOString()),
    );
    const outcome = await this.rest();
    return {
      ...outcome,
      leftBehind: leftBehind(this.objects, this.self, this.created, this.props.fixture.ignore),
    };
  }

  private add(kind: Kind, object: KubeObject): void {
    const uid = madeUpUid + randomBytes(8).toString('hex');
    const metadata = { creationTimestamp: new Date().toISOString(), generation: 1, ...object.metadata, uid };
    this.uids.add(uid);
    const path = objectPath(kind, metadata.namespace, metadata.name);
    this.objects.set(path, withoutStringData(editable({ ...object, metadata })) as StoredObject);
  }

  private drop(path: string): void {
    this.objects.delete(path);
    this.created.delete(path);
  }

  /** Only a new resource gets one more pass to show that it is at rest, as that is true of a spec or not. */
  private async rest(isNew = false): Promise<Settled> {
    const ownStatus = `status ${this.props.fixture.resource.kind.plural}`;
    for (let round = 1; ; round++) {
      this.simulate();
      const { writes, verdict } = await this.round();
      const isDone = writes.every((write) => write === ownStatus && !isNew && verdict.state === 'ready');
      if (!isDone && round < maxRounds && verdict.state !== 'failed') continue;
      return {
        objects: portable(this.objects, this.self, this.namespace, this.props.fixture),
        self: this.self.replaceAll(this.namespace, anyNamespace),
        verdict,
        restless: round === maxRounds ? writes.join(', ') : undefined,
      };
    }
  }

  /** Collects the garbage, and marks workloads ready. */
  private simulate(): void {
    for (let count; count !== this.objects.size;) {
      count = this.objects.size;
      const alive = new Set([...this.objects.values()].map(({ metadata }) => metadata.uid));
      for (const [path, object] of this.objects) {
        const { ownerReferences: owners = [], finalizers = [], deletionTimestamp } = object.metadata;
        const isOrphan =
          owners.length > 0 && owners.every(({ uid }) => this.uids.has(uid) && !alive.has(uid));
        const ready = asReady(object);
        if (isOrphan || (deletionTimestamp && finalizers.length === 0)) this.drop(path);
        else if (ready) this.objects.set(path, ready);
      }
    }
  }

  /** One pass of each controller on each of its objects. */
  private async round(): Promise<{ writes: string[]; verdict: Settled['verdict'] }> {
    const { operator, settings, connections = {} } = this.props.fixture;
    const objects = [...this.objects];
    const objectsOf = ({ kind }: Controller): typeof objects =>
      objects.filter(([, object]) => groupKindOf(object) === groupKindOf(kind));
    const source = { given: asFlags(operator, settings), env: process.env };
    const controllers = operator.controllers
      .filter((controller) => objectsOf(controller).length > 0)
      .map((controller) => configured(controller, source));
    const writes: string[] = [];
    const results: Settled['verdict'][] = [];
    const cluster = offlineCluster(
      { name: operator.name, controllers },
      [...this.objects.values()],
      (write, before, after) => {
        const { kind } = write;
        const path = objectPath(kind, write.metadata.namespace, (after ?? before)?.metadata.name);
        writes.push(`${write.verb} ${kind.plural}`);
        const uid = this.objects.get(path)?.metadata.uid;
        if (!after) this.drop(path);
        else if (uid) this.objects.set(path, withValue(editable(after), ['metadata', 'uid'], uid));
        else {
          this.add(kind, editable(after));
          this.created.set(path, kind);
        }
      },
    );
    for (const controller of controllers) {
      const own = Object.entries(connections).filter(([name]) => name in controller.definition.connections);
      for (const [path, { metadata }] of objectsOf(controller)) {
        const given = { cluster, connections: replacing(controller, Object.fromEntries(own)) };
        const result = await passAlone(controller, keyOf(metadata), given);
        if (result && (path === this.self || result.state === 'failed')) results.push(result);
      }
    }
    return { writes, verdict: worstOf(results) };
  }
}
