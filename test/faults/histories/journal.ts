import { EventEmitter, once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../support/operator.js';
import type { TestPlane } from '../../support/plane.js';
import { Shop } from '../operators/shop.js';

const apis = {
  shops: `apis/${Shop.apiVersion}`,
  certificates: `apis/${Shop.apiVersion}`,
  configmaps: 'api/v1',
  secrets: 'api/v1',
  services: 'api/v1',
  persistentvolumeclaims: 'api/v1',
  deployments: 'apis/apps/v1',
  statefulsets: 'apis/apps/v1',
  jobs: 'apis/batch/v1',
};
export type Plural = keyof typeof apis;
const plurals = Object.keys(apis) as Plural[];

export function pathOf(plural: Plural, namespace: string, name?: string) {
  return `/${apis[plural]}/namespaces/${namespace}/${plural}${name ? `/${name}` : ''}`;
}

/** One write to etcd. */
export interface Revision {
  readonly plural: Plural;
  readonly path: string;
  /** The name of the Shop that it belongs to, if any. */
  readonly shop?: string;
  readonly version: number;
  /** When the test heard of it, by `performance.now()`. */
  readonly at: number;
  readonly object: any;
  readonly deleted: boolean;
}

function revisionOf(plural: Plural, object: any, deleted = false): Revision {
  const { name, namespace, resourceVersion } = object.metadata;
  const [path, shop] = [pathOf(plural, namespace, name), /^s\d+(?=-|$)/.exec(name)?.[0]];
  return { plural, path, shop, version: +resourceVersion, at: performance.now(), object, deleted };
}

/** Every state that the Shops' objects in some new namespaces have been in, from watches that no fault touches. */
export class Journal extends EventEmitter<{ revision: [Revision] }> {
  private revisions: Revision[] = [];
  private readonly latest = new Map<string, Revision>();
  /** By namespace and Shop. */
  private readonly byShop = new Map<string, Revision[]>();
  private watching = new AbortController();

  constructor(
    private readonly plane: TestPlane,
    private readonly namespaces: string[],
  ) {
    super();
    this.setMaxListeners(0);
  }

  /** After a restore of etcd, `snapshot` is what `catchUp` gave before that was saved. All since is forgotten. */
  async start(snapshot = 0) {
    this.watching = new AbortController();
    const kept = this.revisions.filter(({ version }) => version <= snapshot);
    this.revisions = [];
    this.latest.clear();
    this.byShop.clear();
    for (const revision of kept) this.add(revision);
    // The garbage collector may have written since.
    const { stored, versions } = await this.list();
    for (const revision of [...this.latest.values()])
      if (!stored.has(revision.path)) this.add({ ...revision, version: snapshot + 0.5, deleted: true });
    for (const revision of stored.values()) if (revision.version > snapshot) this.add(revision);
    for (const [plural, version] of versions) void this.watch(plural, version, this.watching.signal);
  }

  stop() {
    this.watching.abort();
  }

  get(plural: Plural, namespace: string, name: string) {
    return this.latest.get(pathOf(plural, namespace, name))?.object;
  }

  /** The children of a Shop that exist, and whose name goes on with `infix`. */
  all(plural: Plural, namespace: string, shop: string, infix = '') {
    const start = pathOf(plural, namespace, `${shop}-${infix}`);
    return this.of(namespace, shop)
      .filter(
        (each) =>
          each.plural === plural && this.latest.get(each.path) === each && each.path.startsWith(start),
      )
      .map(({ object }) => object);
  }

  /** Those of one Shop's objects, as etcd has ordered them, which it does across kinds. */
  of(namespace: string, shop: string) {
    return this.byShop.get(`${namespace}/${shop}`) ?? [];
  }

  /** Resolves when it has heard of every object as that is now, and gives the latest version that it has. */
  async catchUp() {
    const { stored, versions } = await this.list();
    await until(() => {
      const heard = new Set(this.revisions.map(({ path, version }) => `${path} ${version}`));
      return (
        [...stored.values()].every(({ path, version }) => heard.has(`${path} ${version}`)) &&
        [...this.latest.values()].every(
          ({ plural, path, version }) => stored.has(path) || version > +versions.get(plural)!,
        )
      );
    });
    return this.revisions.reduce((latest, { version }) => Math.max(latest, version), 0);
  }

  private async list() {
    const stored = new Map<string, Revision>();
    const versions = new Map<Plural, string>();
    for (const plural of plurals)
      for (const namespace of this.namespaces) {
        const { items, metadata } = await this.plane.request<any>('GET', pathOf(plural, namespace));
        if (!versions.has(plural)) versions.set(plural, metadata.resourceVersion);
        for (const revision of (items as any[]).map((item) => revisionOf(plural, item)))
          if (revision.shop) stored.set(revision.path, revision);
      }
    return { stored, versions };
  }

  private add(revision: Revision) {
    this.revisions.push(revision);
    const key = `${revision.object.metadata.namespace}/${revision.shop}`;
    this.byShop.set(
      key,
      [...(this.byShop.get(key) ?? []), revision].sort((a, b) => a.version - b.version),
    );
    if (revision.deleted) this.latest.delete(revision.path);
    else this.latest.set(revision.path, revision);
  }

  private async watch(plural: Plural, from: string, signal: AbortSignal) {
    const { url, ca, token } = this.plane;
    const options = { ca, signal, headers: { authorization: `Bearer ${token}` } };
    while (!signal.aborted) {
      const request = get(`${url}/${apis[plural]}/${plural}?watch=true&resourceVersion=${from}`, options);
      try {
        const [response] = (await once(request, 'response')) as [IncomingMessage];
        request.on('error', () => undefined);
        for await (const line of createInterface({ input: response })) {
          const { type, object } = JSON.parse(line);
          if (type === 'ERROR' || response.statusCode !== 200) throw new Error(line);
          from = object.metadata.resourceVersion;
          const revision = revisionOf(plural, object, type === 'DELETED');
          if (!revision.shop || !this.namespaces.includes(object.metadata.namespace)) continue;
          this.add(revision);
          this.emit('revision', revision);
        }
      } catch (error) {
        if (!signal.aborted) console.error(`The journal's watch on ${plural} has failed`, error);
        await sleep(500);
      }
    }
  }
}
