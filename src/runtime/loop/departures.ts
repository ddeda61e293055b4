import type { Client } from '../../client/client.js';
import { Collection } from '../../client/collection.js';
import { parentKey } from '../../controller/ownership.js';
import { keyOf, type Live } from '../../kube/kind.js';
import { compileSelector } from '../../kube/selector.js';
import { messageOf } from '../../util/errors.js';
import { wait } from '../../util/wait.js';
import { pollMs } from '../pass/result.js';
import type { Services } from '../pass/services.js';

/** Finds the objects that have left a controller's `only`, and still have its finalizer or children. */
export class Departures {
  private searches = 0;
  private readonly stopped = new AbortController();

  /** @param onDeparted gets `heldUid` for one that had the finalizer when it was last seen */
  constructor(
    private readonly services: Pick<Services, 'controller' | 'cluster' | 'log'>,
    private readonly onDeparted: (key: string, heldUid?: string) => void,
  ) {}

  get idle(): boolean {
    return this.searches === 0;
  }

  stop(): void {
    this.stopped.abort();
  }

  /** To the cache, an object that has left looks deleted. */
  onUncached(last: Live): void {
    const { only, render } = this.services.controller.definition;
    // `kubectl replace` takes the finalizer along with the label.
    if (only && this.isHeld(last)) this.onDeparted(keyOf(last.metadata), last.metadata.uid);
    else if (only && render) this.onDeparted(keyOf(last.metadata));
  }

  /** Undefined if it is gone or another instance's. Also if it matches again, as the watch will then deliver it. */
  async fetch(key: string, hasLeft: boolean): Promise<Live | undefined> {
    const { controller, cluster } = this.services;
    const live = await cluster.fetch(controller, key);
    if (!live || !compileSelector(cluster.props.selector ?? '')(live.metadata.labels)) return undefined;
    const { selects, props } = cluster.primary(controller);
    return hasLeft && selects(live.metadata.labels) && (props.test?.(live) ?? true) ? undefined : live;
  }

  /** For those that left while no replica was watching. It tries until it succeeds, and never rejects. */
  async search(namespace?: string): Promise<void> {
    const { controller, cluster, log } = this.services;
    const { signal } = this.stopped;
    if (!controller.definition.only) return;
    this.searches++;
    while (!signal.aborted && (!namespace || cluster.primary(controller).covers(namespace))) {
      try {
        this.searchChildren(namespace);
        await this.searchFinalizers(namespace);
        break;
      } catch (error) {
        if (!signal.aborted)
          log.error({ error: messageOf(error) }, 'Cannot look for objects that have left "only"');
        await wait(pollMs, signal).catch(() => undefined);
      }
    }
    this.searches--;
  }

  private isHeld(object: Live): boolean {
    const { controller, cluster } = this.services;
    return cluster.peersOf(controller).finalizersOn(object).length > 0;
  }

  private searchChildren(namespace: string | undefined): void {
    const { controller, cluster } = this.services;
    for (const owned of controller.definition.owns) {
      for (const child of cluster.children(owned).store.list({ namespace })) {
        const key = parentKey(controller.kind, child);
        if (key && !cluster.primary(controller).store.objects.has(key)) this.onDeparted(key);
      }
    }
  }

  /** With a test, the cache itself keeps what has the finalizer. No selector can ask for that. */
  private async searchFinalizers(namespace: string | undefined): Promise<void> {
    const { controller, cluster } = this.services;
    const { only, finalize } = controller.definition;
    if (!only?.selector || !finalize) return;
    const primary = cluster.primary(controller);
    for (const each of namespace && controller.kind.namespaced ? [namespace] : primary.namespaces) {
      if (primary.problem(each)) continue;
      const filter = { namespace: each, labelSelector: cluster.props.selector, metadataOnly: true };
      const all = new Collection((cluster.props.client as Client).transport, controller.kind, filter);
      for await (const { items } of all.pages(this.stopped.signal))
        for (const object of items)
          if (this.isHeld(object) && !only.matches(object)) this.onDeparted(keyOf(object.metadata));
    }
  }
}
