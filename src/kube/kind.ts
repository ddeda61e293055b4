import type { ObjectMeta } from 'kubernetes-types/meta/v1.js';
import type { Frozen } from '../util/frozen.js';

// It exports nothing. This makes a user's compiler load its declarations with any descriptor.
export type * from './newer-fields.js';

/** Any Kubernetes object, as plain JSON with the API's own field names. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta & { name: string };
}

/** An object that the API server has stored. */
export interface StoredObject extends KubeObject {
  metadata: ObjectMeta & { name: string; uid: string; resourceVersion: string };
}

/** A stored object as the runtime holds it. */
export type Live = Frozen<StoredObject>;

/** How far an object is from what its spec asks. `stuck` will not mend by waiting. */
export interface Rollout {
  readonly state: 'ready' | 'progressing' | 'stuck';
  readonly message?: string;
}

/**
 * A descriptor of one version of a kind: its address in the API, and its types. `Body` is the object without
 * `apiVersion`, `kind` and `metadata`; `InputBody` is the same before the server has filled in defaults.
 */
export interface Kind<Body = unknown, InputBody = Body> {
  /** Empty for the core group. */
  readonly group: string;
  readonly version: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Judges an object of this kind when it is a controller's child. */
  rollout?(object: StoredObject & Body): Rollout;
  /** Carries the types. Never set. */
  readonly '~types'?: { readonly body: Body; readonly input: InputBody };
}

type Types<K extends Kind> = NonNullable<K['~types']>;

/** An object of kind `K` as the API server returns it. */
export type Stored<K extends Kind> = StoredObject & Types<K>['body'];

/** An object of kind `K` as it is written. `apiVersion` and `kind` come from the descriptor. */
export type Input<K extends Kind> = { metadata: ObjectMeta } & Types<K>['input'];

export interface ExternalKindProps<Body> {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly plural: string;
  /** @default 'Namespaced' */
  readonly scope?: 'Namespaced' | 'Cluster';
  /** @default - as kstatus does: by `observedGeneration` and the conditions `Stalled`, `Reconciling` and `Ready` */
  readonly rollout?: (object: StoredObject & Body) => Rollout;
}

/** A descriptor of a kind that something else defines: a built-in one, or another project's CRD. */
export function externalKind<Body = Record<string, unknown>>(props: ExternalKindProps<Body>): Kind<Body> {
  const { scope, ...rest } = props;
  return {
    ...rest,
    apiVersion: props.group ? `${props.group}/${props.version}` : props.version,
    namespaced: scope !== 'Cluster',
  };
}

/** `deployments.apps`: the name of a kind's resource, the same for all its versions. */
export function resourceName(kind: Kind): string {
  return kind.group ? `${kind.plural}.${kind.group}` : kind.plural;
}

interface Named {
  readonly name?: string;
  readonly namespace?: string;
}

/** `namespace/name`, or the name alone for a cluster-scoped object. */
export function keyOf({ namespace, name = '' }: Named): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** `deployments.apps default/web`: one object among those of all kinds. */
export function idOf({ kind, metadata }: { readonly kind: Kind; readonly metadata: Named }): string {
  return `${resourceName(kind)} ${keyOf(metadata)}`;
}

/** How records and causes refer to an object. */
export interface ObjectName {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

export function nameOf({ kind, metadata }: { readonly kind: string; readonly metadata: Named }): ObjectName {
  return { kind, namespace: metadata.namespace, name: metadata.name ?? '' };
}

export function isSameObject(a: ObjectName | undefined, b: ObjectName | undefined): boolean {
  return a?.name === b?.name && a?.kind === b?.kind && a?.namespace === b?.namespace;
}

/** `Redis default/cache`: how every message names an object. */
export function describeObject(object: { readonly kind: string; readonly metadata: Named }): string {
  return `${object.kind} ${keyOf(object.metadata)}`;
}

export function createdAt({ metadata }: Live): number {
  return Date.parse(metadata.creationTimestamp ?? '');
}

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}
