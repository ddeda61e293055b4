import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { WatchEvent } from '../../src/client/collection.js';
import { objectPath } from '../../src/client/paths.js';
import type { ListWatch } from '../../src/client/reflector.js';
import { keyOf, resourceName, type Kind, type StoredObject } from '../../src/kube/kind.js';
import { matchesFields } from '../../src/kube/selector.js';
import { passChannel, type PassRecord, type WriteRecord } from '../../src/runtime/record/types.js';
import { launch, type Launched } from '../launch.js';
import type { Fixture } from './fixture.js';
import { WriteRecorder } from './recorder.js';

/** A controller's last pass on one object. */
export interface LastPass {
  readonly record: PassRecord;
  /** How many in a row have failed. */
  failures: number;
}

/** The operator under test. One process serves trial after trial, unless a trial crashes or restarts it. */
export class TestOperator {
  /** That of the trial under way. */
  recorder = new WriteRecorder();
  readonly passes = new Map<string, LastPass>();
  passCount = 0;
  /** Of the latest passes. */
  lastWrites: readonly WriteRecord[] = [];
  /** By resource name: the kinds of which its watches have told. */
  readonly changed = new Map<string, Kind>();
  /** Those of the check. What other tests have left elsewhere is none of its business. */
  readonly namespaces: Set<string>;
  private running?: Launched;
  private delayed?: { readonly resource: string; readonly events: (() => void)[] };

  /** @param watchesAll so that a namespace can be added without a restart */
  constructor(
    private readonly fixture: Fixture,
    private readonly watchesAll = !fixture.resource.kind.namespaced,
  ) {
    this.namespaces = new Set(fixture.namespaces);
  }

  get idle(): boolean {
    return this.recorder.pending === 0 && (this.running?.manager.idle ?? true);
  }

  start(): void {
    if (this.running) return;
    const { operator, args, log, connections, namespaces } = this.fixture;
    subscribe(passChannel, this.onPass);
    this.recorder.down = false;
    this.running = launch(
      operator,
      [...args, ...(this.watchesAll ? [] : [`--namespace=${namespaces.join()}`])],
      log,
      {
        connections,
        writer: (real) => ({
          stores: real.stores,
          find: (ref, signal) => this.recorder.find(real, ref, signal),
          send: (write, signal) => this.recorder.send(real, write, signal),
        }),
        source: (real, kind) => this.intercepted(real, kind),
      },
    );
  }

  async stop(): Promise<void> {
    const { running } = this;
    this.running = this.delayed = undefined;
    await running?.stop();
    unsubscribe(passChannel, this.onPass);
    this.passes.clear();
  }

  /** Replaces it with one that remembers nothing. */
  async restart(): Promise<void> {
    await this.stop();
    this.start();
  }

  enqueue(kind: Kind, which: { readonly name?: string; readonly namespace?: string }): void {
    this.running?.manager.enqueue(kind, which);
  }

  /** Holds back the watch events of `kind` until the result is called. */
  delay(kind: Kind): () => void {
    const events: (() => void)[] = [];
    this.delayed = { resource: resourceName(kind), events };
    return () => {
      this.delayed = undefined;
      for (const deliver of events.splice(0)) deliver();
    };
  }

  /** Whether its caches hold `objects` as they are, and nothing else whose UID is in `known`. */
  hasSeen(objects: readonly StoredObject[], known: ReadonlySet<string>): boolean {
    const versions = new Map(objects.map(({ metadata }) => [metadata.uid, metadata.resourceVersion]));
    return (this.running?.manager.cluster.caches ?? []).every((cache) => {
      const { kind, store, props } = cache;
      if (resourceName(kind) === this.delayed?.resource || cache.problem()) return true;
      const isMissing = (object: StoredObject): boolean =>
        object.kind === kind.kind &&
        object.apiVersion === kind.apiVersion &&
        !store.objects.has(keyOf(object.metadata)) &&
        cache.covers(object.metadata.namespace) &&
        cache.selects(object.metadata.labels) &&
        matchesFields(object, props.fieldSelector) &&
        props.test?.(object) !== false;
      if (objects.some(isMissing)) return false;
      for (const { metadata } of store.objects.values())
        if (known.has(metadata.uid) && versions.get(metadata.uid) !== metadata.resourceVersion) return false;
      return true;
    });
  }

  // Other operators in this process publish here too.
  private readonly onPass = (message: unknown): void => {
    const record = message as PassRecord;
    const { controller, object, result } = record;
    if (!this.fixture.operator.controllers.some(({ name }) => name === controller)) return;
    if (object.namespace && !this.namespaces.has(object.namespace)) return;
    const key = `${controller} ${keyOf(object)}`;
    const failures = result.state === 'failed' ? (this.passes.get(key)?.failures ?? 0) + 1 : 0;
    this.passes.set(key, { record, failures });
    this.passCount++;
    this.lastWrites = [...this.lastWrites, ...record.writes].slice(-5);
  };

  private intercepted(real: ListWatch<StoredObject>, kind: Kind): ListWatch<StoredObject> {
    const resource = resourceName(kind);
    const isControlled = this.fixture.operator.controllers.some(
      (each) => resourceName(each.kind) === resource,
    );
    const isShown = ({ metadata: { namespace, name } }: StoredObject): boolean =>
      !isControlled ||
      !namespace ||
      this.namespaces.has(namespace) ||
      this.recorder.created.has(objectPath(kind, namespace, name));
    return {
      timing: real.timing,
      latestVersion: (signal) => real.latestVersion(signal),
      async *pages(signal, limit) {
        for await (const page of real.pages(signal, limit))
          yield { ...page, items: page.items.filter(isShown) };
      },
      watch: (position, watcher) => {
        const onEvent = (event: WatchEvent<StoredObject>): void => {
          if (!isShown(event.object)) return;
          this.changed.set(resource, kind);
          if (this.delayed?.resource === resource) this.delayed.events.push(() => watcher.onEvent(event));
          else watcher.onEvent(event);
        };
        return real.watch(position, { ...watcher, onEvent });
      },
    };
  }
}
