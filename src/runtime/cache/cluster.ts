import type { Client } from '../../client/client.js';
import type { Access } from '../../controller/access.js';
import type { Controller } from '../../controller/define.js';
import { controllerOf, familyIn, operatorLabel } from '../../controller/ownership.js';
import { Peers, scopeOf } from '../../controller/peers.js';
import { HarmlessChanges } from '../../converge/harmless-changes.js';
import type { Ref, Writer } from '../../converge/writer.js';
import { Event, Pod } from '../../kube/built-in.js';
import { isSecret } from '../../kube/groups.js';
import { describeObject, resourceName, type Kind, type Live } from '../../kube/kind.js';
import { formatSelector } from '../../kube/selector.js';
import { messageOf } from '../../util/errors.js';
import { Cache, type CacheContext, type CacheProps } from './cache.js';
import { podStatusOnly, toCached } from './cached-form.js';

export interface ClusterProps extends Omit<CacheContext, 'managers' | 'transport'> {
  readonly operatorName: string;
  readonly controllers: readonly Controller[];
  /** With those that run elsewhere. @default - `controllers` */
  readonly allControllers?: readonly Controller[];
  /** Which of the controllers' own resources this instance looks after. */
  readonly selector?: string;
  /** Set if this replica sees only the resources, and the children of these kinds, that have these labels. */
  readonly partition?: {
    readonly labels: Readonly<Record<string, string>>;
    readonly childKinds: readonly Kind[];
  };
  /** The kinds of resources of which other replicas may have some that this one does not see. */
  readonly partlyCached?: readonly Kind[];
  readonly writer: Writer;
  /** Undefined with no cluster. The caches are then filled by hand. */
  readonly client?: Client;
}

// A faulty test may fail on every object in the cluster.
const maxLogged = 100;

/** The controllers' shared view of the cluster: which caches there are, and what each is for. */
export class Cluster {
  readonly caches: Cache[] = [];
  /** The field managers of all the controllers. */
  readonly managers: readonly string[];
  /** How many requests of passes have been sent and not answered. */
  pending = 0;
  readonly harmless = new HarmlessChanges();
  private readonly childCaches = new Map<Kind, Cache>();
  private readonly primaries = new Map<Controller, Cache>();
  private readonly peers = new Map<Controller, Peers>();
  private readonly partitioned = new Set<Kind>();

  constructor(readonly props: ClusterProps) {
    this.managers = props.controllers.map((controller) => this.managerOf(controller));
    // These come first, since one that holds all of a kind can serve for the children of that kind too.
    for (const controller of props.controllers) {
      const { definition } = controller;
      const { operatorName, allControllers = props.controllers } = props;
      this.peers.set(controller, new Peers(operatorName, controller, allControllers));
      this.primaries.set(controller, this.cache(this.primaryProps(controller)));
      for (const access of Object.values(definition.uses))
        if (access.verbs.includes('read')) this.used(access);
    }
    const everywhere = props.controllers.some(({ kind }) => !kind.namespaced);
    for (const kind of props.controllers.flatMap(({ definition }) => definition.owns)) {
      const whole = this.find({ kind });
      if (!whole && props.partition?.childKinds.includes(kind)) this.partitioned.add(kind);
      const selector = formatSelector({
        matchLabels: { [operatorLabel]: props.operatorName, ...this.requiredLabels(kind) },
      });
      const cache = whole ?? this.cache({ kind, selector });
      if (![...this.childCaches.values()].includes(cache)) {
        cache.store.addIndex('owner', (child) => {
          const family = familyIn(child);
          if (!family) return controllerOf(child)?.uid;
          return [`${child.metadata.namespace}/${family}`, ...(everywhere ? [family] : [])];
        });
      }
      this.childCaches.set(kind, cache);
    }
    for (const controller of props.controllers) this.podCaches(controller);
  }

  /** Those that take the answer to a request about this object. */
  cachesOf({ kind, metadata }: Ref): Cache[] {
    return this.caches.filter(
      (cache) =>
        resourceName(cache.kind) === resourceName(kind) &&
        cache.kind.version === kind.version &&
        !cache.props.fieldSelector &&
        cache.covers(metadata.namespace),
    );
  }

  /** Renderers share a name, so that a child's kind can move between them and keep its fields. */
  managerOf(controller: Controller): string {
    const { fieldManager, render } = controller.definition;
    const { operatorName } = this.props;
    return fieldManager ?? (render ? operatorName : scopeOf(operatorName, controller));
  }

  peersOf(controller: Controller): Peers {
    return this.peers.get(controller) as Peers;
  }

  /** The controller's own resources. Of a Secret, and where a test selects them, it holds only the metadata. */
  primary(controller: Controller): Cache {
    return this.primaries.get(controller) as Cache;
  }

  /** The whole of a resource, from the server. */
  async fetch({ kind }: Controller, key: string): Promise<Live | undefined> {
    const [name, namespace] = key.split('/').reverse();
    const found = await this.props.writer.find({ kind, metadata: { name, namespace } });
    return found && toCached(found, this.managers);
  }

  /** The labels without which this replica would not see a child of this kind. */
  requiredLabels(kind: Kind): Readonly<Record<string, string>> | undefined {
    return this.partitioned.has(kind) ? this.props.partition?.labels : undefined;
  }

  used(access: Access): Cache {
    const { kind, selector, fieldSelector } = access;
    return this.cache({ kind, selector, fieldSelector, metadataOnly: isSecret(kind) || undefined });
  }

  children(kind: Kind): Cache {
    const isSame = (cache: Cache): boolean =>
      cache.kind.plural === kind.plural && cache.kind.apiVersion === kind.apiVersion;
    return (this.childCaches.get(kind) ?? [...this.childCaches.values()].find(isSame)) as Cache;
  }

  /** The objects that name a resource in their child label, or with no such label as their owner. */
  childrenOf(kind: Kind, parent: { uid: string; namespace?: string; family: string }): Live[] {
    const { store } = this.children(kind);
    const family = parent.namespace ? `${parent.namespace}/${parent.family}` : parent.family;
    return [...store.byIndex('owner', family), ...store.byIndex('owner', parent.uid)];
  }

  /** For a controller with `pods`: those, and the Events that say why one could not be created. */
  podCaches(controller: Controller): { pods: Cache; refusals: Cache } | undefined {
    const { pods } = controller.definition;
    if (!pods) return undefined;
    const selector = pods === true ? undefined : formatSelector(pods);
    return {
      pods: this.find({ kind: Pod, selector }) ?? this.cache({ kind: Pod, selector, trim: podStatusOnly }),
      refusals: this.cache({ kind: Event, fieldSelector: 'reason=FailedCreate' }),
    };
  }

  private primaryProps(controller: Controller): CacheProps {
    const { kind, name, definition } = controller;
    const { only } = definition;
    const matchLabels = this.props.partition?.labels;
    const share = matchLabels ? formatSelector({ matchLabels }) : this.props.selector;
    const selector = [share, only?.selector].filter(Boolean).join(',') || undefined;
    if (!only || only.selector) return { kind, selector, metadataOnly: isSecret(kind) || undefined };
    let logged = 0;
    const test = (object: Live): boolean => {
      if (this.peersOf(controller).finalizersOn(object).length > 0) return true;
      try {
        return only.matches(object);
      } catch (error) {
        const fields = { controller: name, object: describeObject(object), error: messageOf(error) };
        if (logged++ < maxLogged) this.props.log.error(fields, 'The test in "only" has failed');
        return false;
      }
    };
    return { kind, selector, metadataOnly: true, test };
  }

  private find({ kind, selector, fieldSelector, metadataOnly, test, trim }: CacheProps): Cache | undefined {
    return this.caches.find(
      ({ props }) =>
        props.kind.apiVersion === kind.apiVersion &&
        props.kind.plural === kind.plural &&
        props.selector === selector &&
        props.fieldSelector === fieldSelector &&
        props.metadataOnly === metadataOnly &&
        props.test === test &&
        props.trim === trim,
    );
  }

  private cache(props: CacheProps): Cache {
    let cache = this.find(props);
    if (!cache) {
      const context = {
        ...this.props,
        transport: this.props.client?.transport,
        managers: this.managers,
      };
      this.caches.push((cache = new Cache(props, context)));
    }
    return cache;
  }
}
