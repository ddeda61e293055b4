import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1.js';
import pLimit from 'p-limit';
import { Collection, newer, type WatchEvent } from '../../client/collection.js';
import type { ApiError } from '../../client/errors.js';
import { isUnchanged } from '../../client/informer.js';
import { Reflector, type ListWatch } from '../../client/reflector.js';
import { Store } from '../../client/store.js';
import type { Transport } from '../../client/transport.js';
import type { Log } from '../../controller/define.js';
import type { Live } from '../../kube/kind.js';
import { keyOf, resourceName, type Kind, type StoredObject } from '../../kube/kind.js';
import { compileSelector, matchesFields } from '../../kube/selector.js';
import { toCached, withoutData } from './cached-form.js';
import { filtered } from './filtered.js';

export interface CacheProps {
  readonly kind: Kind;
  readonly selector?: string;
  readonly fieldSelector?: string;
  readonly metadataOnly?: boolean;
  /** Selects where the server cannot. */
  readonly test?: (object: Live) => boolean;
  /** Cuts an object down to what is used of it. */
  readonly trim?: (object: Live) => Live;
}

export interface CacheContext {
  /** Undefined with no cluster. It is then never started. */
  readonly transport: Transport | undefined;
  /** Undefined for all. */
  readonly namespaces?: readonly string[];
  readonly managers: readonly string[];
  readonly log: Log;
  /** Wraps what each cache lists and watches, for a test to delay or hide objects. */
  readonly source?: (real: ListWatch<StoredObject>, kind: Kind) => ListWatch<StoredObject>;
}

export interface Change {
  readonly key: string;
  readonly next?: Live;
  /** After a deletion it has a `deletionTimestamp` only if it is the final state, which a new list cannot tell. */
  readonly previous?: Live;
  /** The pass whose own write this is, or `list` for what was there when the cache first filled. */
  readonly origin?: string;
  /** Those of `next`, which the cache does not keep. A list gives none. */
  readonly managedFields?: readonly ManagedFieldsEntry[];
}

/** What a request of ours has shown about an object, ahead of the watch. */
export type Learned =
  | (Pick<Change, 'managedFields'> & { readonly object: Live; readonly evenUnselected?: boolean })
  | { readonly goneUid: string };

/** Why a kind cannot be listed. What the store holds of it is then the last that was seen, or nothing. */
export interface Problem {
  readonly reason: 'KindMissing' | 'Forbidden';
  readonly message: string;
}

/** One list and watch: of a namespace, or of the whole cluster. */
interface Scope {
  readonly namespace?: string;
  readonly reflector: Reflector<StoredObject>;
  readonly dropped: AbortController;
  /** Added while the cache runs, so that passes may already be reading it. */
  readonly late: boolean;
  listed: boolean;
  problem?: Problem;
  /** The version of the latest list or event. */
  seen?: string;
  /** While a list is read: the keys that our requests have touched, which may be newer than it. */
  touched?: Set<string>;
}

interface Hold {
  count: number;
  events: WatchEvent<StoredObject>[];
  /** The version of a list that came in meanwhile. */
  listedAt?: string;
}

// Each list takes a connection and a page's memory, and there may be hundreds of namespaces.
const listsAtOnce = 2;

function isSettled({ listed, problem }: Scope): boolean {
  return listed || !!problem;
}

/** The objects of one kind, kept by a watch and by our own writes, so that it is never older than either. */
export class Cache {
  readonly store = new Store<Live>();
  readonly kind: Kind;
  readonly onChange: ((change: Change) => void)[] = [];
  /** Called once it is filled, and when a problem comes or goes. With `namespace`, only that has been added or dropped. */
  readonly onState: ((namespace?: string) => void)[] = [];
  private readonly scopes = new Map<string | undefined, Scope>();
  private readonly lists = pLimit(listsAtOnce);
  private signal?: AbortSignal;
  private readonly holds = new Map<string, Hold>();
  /** What we deleted, until the watch agrees. */
  private readonly tombstones = new Map<string, Live['metadata']>();
  /** Whether the watch tells of an object with these labels. */
  readonly selects: (labels?: Readonly<Record<string, string>>) => boolean;

  constructor(
    readonly props: CacheProps,
    private readonly context: CacheContext,
    private readonly sourceOf = (namespace: string | undefined): ListWatch<StoredObject> =>
      new Collection(context.transport as Transport, props.kind, {
        namespace,
        labelSelector: props.selector,
        fieldSelector: props.fieldSelector,
        metadataOnly: props.metadataOnly,
      }),
  ) {
    this.kind = props.kind;
    this.selects = compileSelector(props.selector ?? '');
    for (const namespace of (props.kind.namespaced && context.namespaces) || [undefined])
      this.addScope(namespace);
  }

  /** Every namespace that it started with has been listed, or has a `problem`. */
  get filled(): boolean {
    return [...this.scopes.values()].every((scope) => scope.late || isSettled(scope));
  }

  /** Those that it watches. Undefined stands for the whole cluster. */
  get namespaces(): (string | undefined)[] {
    return [...this.scopes.keys()];
  }

  /** False while the cluster does not serve the kind in this version. */
  get installed(): boolean {
    return ![...this.scopes.values()].some(({ problem }) => problem?.reason === 'KindMissing');
  }

  /** Why the kind cannot be listed in `namespace`, or without one, somewhere that is watched. */
  problem(namespace?: string): Problem | undefined {
    if (namespace) return this.scopeOf(namespace)?.problem;
    return [...this.scopes.values()].find(({ problem }) => problem)?.problem;
  }

  /** Set when it is forbidden in every namespace that it watches, and so of no use at all. */
  get forbidden(): Problem | undefined {
    const problems = [...this.scopes.values()].map(({ problem }) => problem);
    return problems.every((problem) => problem?.reason === 'Forbidden') ? problems[0] : undefined;
  }

  /** For how long it may have been missing changes. */
  get downMs(): number {
    return Math.max(0, ...[...this.scopes.values()].map(({ reflector }) => reflector.downMs));
  }

  /** The namespaces where it is forbidden; an empty name stands for the whole cluster. */
  get forbiddenIn(): string[] {
    const scopes = [...this.scopes.values()].filter(({ problem }) => problem?.reason === 'Forbidden');
    return scopes.map(({ namespace = '' }) => namespace);
  }

  /** A namespace that was added later counts only once it is listed, as it would look empty until then. */
  covers(namespace: string | undefined): boolean {
    const scope = this.scopeOf(namespace);
    return !!scope && (!scope.late || isSettled(scope));
  }

  start(signal: AbortSignal): void {
    if (signal.aborted) return;
    this.signal = signal;
    signal.addEventListener('abort', () => this.scopes.forEach(({ dropped }) => dropped.abort()));
    for (const { reflector, dropped } of this.scopes.values()) void reflector.run(dropped.signal);
    if (this.scopes.size === 0) this.notify();
  }

  /** Resolves once it holds all that was written before this call, wherever it can be listed. */
  async catchUp(): Promise<void> {
    await Promise.all([...this.scopes.values()].map(({ reflector }) => reflector.catchUp()));
  }

  /** Watches these from now on, and forgets what it held of any other. A cache of the whole cluster stays as it is. */
  setNamespaces(namespaces: readonly string[]): void {
    if (this.scopes.has(undefined)) return;
    const wanted = new Set<string | undefined>(namespaces);
    const unwanted = [...this.scopes.values()].filter(({ namespace }) => !wanted.has(namespace));
    for (const scope of unwanted) this.dropScope(scope);
    for (const namespace of wanted) if (!this.scopes.has(namespace)) this.addScope(namespace);
    if (this.signal) for (const { namespace } of unwanted) this.notify(namespace);
  }

  /**
   * Call before a request about `key`, and call the result when it ends. The watch's news of that key waits
   * meanwhile: it may outrun the answer, and our own write would then pass for someone else's.
   */
  hold(key: string): (learned: Learned | undefined, origin: string) => void {
    const hold = this.holds.get(key) ?? { count: 0, events: [] };
    this.holds.set(key, hold);
    hold.count++;
    return (learned, origin) => {
      if (learned && 'object' in learned) {
        const { resourceVersion } = learned.object.metadata;
        while (hold.events[0] && newer(resourceVersion, hold.events[0].object.metadata.resourceVersion)) {
          this.onEvent(hold.events.shift() as WatchEvent<StoredObject>);
        }
        this.onResponse(key, learned, hold, origin);
      } else if (learned) this.addTombstone(key, learned.goneUid, origin);
      if (--hold.count > 0) return;
      this.holds.delete(key);
      for (const event of hold.events.splice(0)) this.onEvent(event);
    };
  }

  private addScope(namespace: string | undefined): void {
    const { test } = this.props;
    const source = test ? filtered(this.sourceOf(namespace), test) : this.sourceOf(namespace);
    const reflector: Reflector<StoredObject> = new Reflector(
      this.context.source?.(source, this.kind) ?? source,
      {
        onListStart: () => (scope.touched = new Set()),
        transform: (object) => this.transform(object) as StoredObject,
        onList: (objects, version) => this.replace(scope, objects, version),
        onEvent: (event) => {
          scope.seen = event.object.metadata.resourceVersion;
          const hold = this.holds.get(keyOf(event.object.metadata));
          if (hold) hold.events.push(event);
          else this.onEvent(event);
        },
        onRefusal: (error) => this.onRefusal(scope, error),
        onError: ({ message }) =>
          this.context.log.warn(
            { resource: resourceName(this.kind), namespace, error: message },
            'Cannot watch',
          ),
      },
      this.lists,
    );
    const scope: Scope = {
      namespace,
      reflector,
      dropped: new AbortController(),
      late: !!this.signal,
      listed: false,
    };
    this.scopes.set(namespace, scope);
    if (this.signal) void reflector.run(scope.dropped.signal);
  }

  private dropScope({ namespace, dropped }: Scope): void {
    dropped.abort();
    this.scopes.delete(namespace);
    const mine = (key: string): boolean => key.startsWith(`${namespace}/`);
    for (const [key, hold] of this.holds) if (mine(key)) hold.events = [];
    for (const key of [...this.tombstones.keys()].filter(mine)) this.tombstones.delete(key);
    for (const key of [...this.store.objects.keys()].filter(mine)) this.put(key, undefined);
  }

  private onRefusal(scope: Scope, error: ApiError | undefined): void {
    const resource = resourceName(this.kind);
    const problem: Problem | undefined =
      error?.code === 404
        ? {
            reason: 'KindMissing',
            message: `The cluster does not serve ${resource} ${this.kind.version}; install its CRD`,
          }
        : error && { reason: 'Forbidden', message: error.message };
    if (problem?.reason === scope.problem?.reason) return;
    const { log } = this.context;
    const { namespace, problem: previous } = scope;
    const wasInstalled = this.installed;
    // A kind that is not served is not served in a new namespace either, which need not trigger the other namespaces' passes.
    const isLocal = scope.late && !isSettled(scope) && !wasInstalled;
    scope.problem = problem;
    if (problem?.reason === 'Forbidden')
      log.warn({ resource, namespace, error: problem.message }, 'Cannot watch');
    else if (previous?.reason === 'Forbidden') log.info({ resource, namespace }, 'Allowed to watch again');
    if (wasInstalled && !this.installed)
      log.warn({ resource }, 'The kind is not installed; waiting for its CRD');
    else if (!wasInstalled && this.installed) log.info({ resource }, 'The kind is now installed');
    this.notify(isLocal ? namespace : undefined);
  }

  private notify(namespace?: string): void {
    if (this.filled) for (const listener of this.onState) listener(namespace);
  }

  private scopeOf(namespace: string | undefined): Scope | undefined {
    return this.scopes.get(undefined) ?? this.scopes.get(namespace);
  }

  private transform(object: StoredObject): Live {
    if (this.props.trim) return this.props.trim(object);
    const previous = this.store.objects.get(keyOf(object.metadata));
    return this.props.metadataOnly ? withoutData(object) : toCached(object, this.context.managers, previous);
  }

  private onResponse(
    held: string,
    learned: Extract<Learned, { object: Live }>,
    hold: Hold,
    origin: string,
  ): void {
    const { object, evenUnselected } = learned;
    const { namespace, labels, resourceVersion } = object.metadata;
    const key = keyOf(object.metadata);
    const scope = this.scopeOf(namespace);
    // A name that the server chose could not be held, so the watch may have told of it already.
    if (!scope || !newer(resourceVersion, key === held ? hold.listedAt : scope.seen)) return;
    if (!newer(resourceVersion, this.store.objects.get(key)?.metadata.resourceVersion)) return;
    scope.touched?.add(key);
    const form = this.props.metadataOnly ? withoutData(object) : object;
    const selected =
      this.selects(labels) &&
      matchesFields(object, this.props.fieldSelector) &&
      (this.props.test?.(object) ?? true);
    this.put(key, evenUnselected || selected ? form : undefined, origin, learned.managedFields);
  }

  private addTombstone(key: string, uid: string, origin: string): void {
    const metadata = this.store.objects.get(key)?.metadata;
    if (metadata?.uid !== uid) return;
    this.tombstones.set(key, metadata);
    this.scopeOf(metadata.namespace)?.touched?.add(key);
    this.put(key, undefined, origin);
  }

  /** Whether this is what we deleted, or an even earlier object of its name. */
  private hasTombstone(key: string, { uid, resourceVersion }: Live['metadata']): boolean {
    const tombstone = this.tombstones.get(key);
    return !!tombstone && (tombstone.uid === uid || newer(tombstone.resourceVersion, resourceVersion));
  }

  private onEvent({ type, object }: WatchEvent<StoredObject>): void {
    const { uid, resourceVersion, managedFields } = object.metadata;
    const key = keyOf(object.metadata);
    const cached = this.store.objects.get(key)?.metadata.resourceVersion;
    if (this.hasTombstone(key, object.metadata)) {
      if (type === 'DELETED' && this.tombstones.get(key)?.uid === uid) this.tombstones.delete(key);
    } else if (type === 'DELETED') {
      if (cached && !newer(cached, resourceVersion)) this.onDeleted(key);
    } else if (newer(resourceVersion, cached))
      this.put(key, this.transform(object), undefined, managedFields);
  }

  private onDeleted(key: string): void {
    const last = this.store.set(key, undefined) as Live;
    const metadata = { deletionTimestamp: new Date().toISOString(), ...last.metadata };
    for (const listener of this.onChange) listener({ key, previous: { ...last, metadata } });
  }

  private replace(scope: Scope, objects: Live[], version: string): void {
    const mine = (key: string): boolean => !scope.namespace || key.startsWith(`${scope.namespace}/`);
    // `onState` tells of these as a whole. To a pass that has listed all namespaces, those of a new one are changes.
    const origin = (scope.listed || scope.late) && !scope.problem ? undefined : 'list';
    const listed = new Map(objects.map((object) => [keyOf(object.metadata), object]));
    for (const key of [...this.tombstones.keys()].filter(mine)) {
      // A list that was begun after the delete is the truth, even if a restored etcd has brought the object back.
      const metadata = listed.get(key)?.metadata;
      if (!scope.touched?.has(key)) this.tombstones.delete(key);
      else if (metadata && this.hasTombstone(key, metadata)) listed.delete(key);
    }
    for (const [key, hold] of this.holds)
      if (mine(key)) Object.assign(hold, { events: [], listedAt: version });

    for (const key of new Set([...listed.keys(), ...[...this.store.objects.keys()].filter(mine)])) {
      const cached = this.store.objects.get(key);
      if (cached && scope.touched?.has(key) && newer(cached.metadata.resourceVersion, version)) continue;
      if (!isUnchanged(cached, listed.get(key))) this.put(key, listed.get(key), origin);
    }

    const first = !scope.listed && !scope.problem;
    Object.assign(scope, { listed: true, seen: version, touched: undefined });
    if (first) this.notify(scope.late ? scope.namespace : undefined);
  }

  private put(
    key: string,
    next: Live | undefined,
    origin?: string,
    managedFields?: Change['managedFields'],
  ): void {
    const previous = this.store.set(key, next);
    if (previous ?? next)
      for (const listener of this.onChange) listener({ key, next, previous, origin, managedFields });
  }
}
