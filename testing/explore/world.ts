// Where a resource's history is played: in memory, or on the API server.
import type { Explained } from '../../src/controller/cause.js';
import { hashAnnotation, ownerAnnotation } from '../../src/controller/ownership.js';
import { isSecret } from '../../src/kube/groups.js';
import type { StoredObject } from '../../src/kube/kind.js';
import { parse, stringify } from '../../src/util/exact-json.js';
import { dig } from '../../src/util/json.js';
import type { Fixture } from '../check/fixture.js';
import { Expected, withoutEqual, withOwnStatus, type Objects } from '../check/state.js';
import { leavesOf, withValue } from '../field-path.js';
import type { Resource } from './fields.js';

/** How things stand once the operator has dealt with a change. */
export interface Settled {
  /** Made `portable`. */
  readonly objects: Objects;
  /** The resource's path. */
  readonly self: string;
  /** The worst result of any controller's last pass. */
  readonly verdict: Explained & { readonly requeueMs?: number };
  /** Of the stack of a pass that has thrown, the first line that is in the author's code. */
  readonly frame?: string;
  /** The last writes of an operator that goes on writing. */
  readonly restless?: string;
  /** After a deletion. */
  readonly leftBehind?: string;
}

/** One resource, from its creation to its deletion. */
export interface Life {
  /** Creates or updates it. Undefined if the API server or a webhook refuses that. */
  apply(resource: Resource): Promise<Settled | undefined>;
  remove(): Promise<Settled>;
}

export interface World<L extends Life = Life> {
  /**
   * Gives `play` a life that shares nothing with any other, and cleans up after it. With `mayCopy`, creating the
   * resource may give a copy of how that went in an earlier life.
   */
  live<T>(name: string, play: (life: L) => Promise<T>, mayCopy?: boolean): Promise<T>;
}

/** Stands for each life's own namespace. */
export const anyNamespace = 'NAMESPACE';

/** The two marks that say whether an object is rendered, and whether it is kept, are needed all the same. */
const bookkeeping = /^managedFields$|opkit\.dev\/|^argocd\.argoproj\.io\//;
const severity = ['failed', 'refused', 'stuck', 'waiting'];

/** For two steps of one life, between which what the server has allotted stays as it is. */
export function differ(a: Settled, b: Settled): boolean {
  const [before, after] = withoutEqual(a.objects, b.objects);
  const allottedIn = (objects: Objects): string =>
    leavesOf([...objects.values()])
      .flatMap(([path, leaf]) => (/(nodePort|clusterIP)$/i.test(String(path.at(-1))) ? String(leaf) : []))
      .join();
  return (
    a.verdict.reason !== b.verdict.reason ||
    allottedIn(before) !== allottedIn(after) ||
    !!new Expected([before, before], []).mismatch(after)
  );
}

export function worstOf(results: readonly Settled['verdict'][]): Settled['verdict'] {
  const worst = severity.map((state) => results.find((result) => result.state === state)).find(Boolean);
  const soonest = results.toSorted((a, b) => (a.requeueMs ?? Infinity) - (b.requeueMs ?? Infinity));
  return worst ?? soonest[0] ?? { state: 'ready', reason: 'Reconciled', message: '' };
}

/**
 * `objects` as any other life's can be compared with: without the namespace, the resource's own spec, and the
 * runtime's records. A Secret's values are decoded, as they may hold the namespace too.
 */
export function portable(objects: Objects, self: string, namespace: string, fixture: Fixture): Objects {
  const replacer = (key: string, value: unknown): unknown =>
    bookkeeping.test(key) && key !== hashAnnotation && key !== ownerAnnotation ? undefined : value;
  const entries = [...withOwnStatus(objects, self, fixture)].map(([path, stored]): [string, StoredObject] => {
    let object = stored;
    if (path === self) {
      const { opkit, childKinds, ...status } = (dig(stored, 'status') ?? {}) as Record<string, unknown>;
      object = withValue(
        { apiVersion: stored.apiVersion, kind: stored.kind, metadata: stored.metadata },
        ['status'],
        status,
      );
    } else if (isSecret(stored)) {
      const values = Object.entries((dig(stored, 'data') ?? {}) as Record<string, string>);
      const data = values.map(([key, value]) => [key, Buffer.from(value, 'base64').toString('latin1')]);
      object = withValue(stored, ['data'], Object.fromEntries(data));
    }
    const text = stringify(object, { replacer }).replaceAll(namespace, anyNamespace);
    return [path.replaceAll(namespace, anyNamespace), parse(text)];
  });
  return new Map(entries);
}
