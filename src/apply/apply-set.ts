// The ApplySet convention: a parent object records which kinds and namespaces may hold labelled members.
import { createHash } from 'node:crypto';
import { isApiError } from '../client/errors.js';
import { collectionPath } from '../client/paths.js';
import { retryOnConflict } from '../client/resource.js';
import { ConfigMap, Secret } from '../kube/built-in.js';
import { groupKindOf } from '../kube/groups.js';
import type { KubeObject } from '../kube/kind.js';
import { identityOf } from '../manifests/objects.js';
import { digest } from '../util/digest.js';
import { stringify } from '../util/exact-json.js';
import type { ApplyOptions } from './options.js';
import { pathOf, type Live, type Run, type Target } from './run.js';
import { managerOf } from './server-side.js';

const key = {
  id: 'applyset.kubernetes.io/id',
  partOf: 'applyset.kubernetes.io/part-of',
  tooling: 'applyset.kubernetes.io/tooling',
  kinds: 'applyset.kubernetes.io/contains-group-kinds',
  namespaces: 'applyset.kubernetes.io/additional-namespaces',
  /** A digest of the set and of the member's own kind and name, so it is wrong on any copy. */
  member: 'opkit.dev/applyset-member',
};
const tooling = 'opkit/v1';

export class ApplySet {
  readonly parent: Target;
  readonly id: string;
  /** Where members may be, as last read or written. */
  kinds: string[] = [];
  namespaces: string[] = [];
  private stored?: Live;

  constructor(
    private readonly run: Run<ApplyOptions>,
    reference: string,
  ) {
    const [, type = 'secret', name] =
      /^(?:(secret|configmap)s?\/)?([a-z0-9][-a-z0-9.]*)$/.exec(reference) ?? [];
    if (!name) throw new Error(`The ApplySet is "${reference}"; use NAME, secret/NAME or configmap/NAME`);
    const kind = type === 'secret' ? Secret : ConfigMap;
    const { namespace } = run;
    this.parent = { kind, object: { apiVersion: 'v1', kind: kind.kind, metadata: { name, namespace } } };
    this.id = `applyset-${createHash('sha256').update(`${name}.${namespace}.${kind.kind}.`).digest('base64url')}-v1`;
  }

  get selector(): string {
    return `${key.partOf}=${this.id}`;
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
      await this.load();
      await this.store(
        [...this.kinds, ...objects.map(groupKindOf)],
        [...this.namespaces, ...namespacesOf(objects)],
      );
    });
  }

  /** Forgets the kinds and namespaces that hold none of `objects`. */
  async narrow(objects: readonly KubeObject[]): Promise<void> {
    try {
      await this.store(objects.map(groupKindOf), namespacesOf(objects));
    } catch (error) {
      // Another run has widened it since. A record that is too wide does no harm.
      if (!isApiError(error, 'Conflict')) throw error;
    }
  }

  private proof(object: KubeObject): string {
    return digest(`${this.id}/${identityOf(object)}`);
  }

  private async load(): Promise<void> {
    this.stored = await this.run.get(pathOf(this.parent));
    if (!this.stored) return;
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
    const { run, stored, parent } = this;
    this.kinds = [...new Set(kinds)].sort();
    this.namespaces = [...new Set(namespaces)].filter((each) => each !== run.namespace).sort();
    const annotations = {
      [key.tooling]: tooling,
      [key.kinds]: this.kinds.join(),
      [key.namespaces]: this.namespaces.join(),
    };
    const current = Object.entries(annotations).every(
      ([name, text]) => stored?.metadata.annotations?.[name] === text,
    );
    if (current || run.options.dryRun) return;
    const metadata = {
      ...parent.object.metadata,
      resourceVersion: stored?.metadata.resourceVersion,
      labels: { [key.id]: this.id },
      annotations,
    };
    const { body } = await run.send({
      ...(stored
        ? { method: 'PATCH', path: pathOf(parent), contentType: 'application/merge-patch+json' }
        : { method: 'POST', path: collectionPath(parent.kind, run.namespace) }),
      query: { fieldManager: `${managerOf(run.options)}-applyset` },
      body: stringify({ ...parent.object, metadata }),
    });
    this.stored = body;
  }
}

function namespacesOf(objects: readonly KubeObject[]): string[] {
  return objects.flatMap(({ metadata }) => metadata.namespace ?? []);
}
