import { isDeepStrictEqual } from 'node:util';
import type { z } from 'zod';
import { describeObject, type KubeObject } from '../kube/kind.js';
import { messageOf } from '../util/errors.js';
import { editable } from '../util/frozen.js';
import { isRecord } from '../util/json.js';
import {
  descriptorOf,
  internalsOf,
  versionOf,
  type BodyOf,
  type CustomKind,
  type InputOf,
  type ObjectType,
  type StandardStatus,
  type Version,
  type VersionProps,
} from './define.js';
import { listed } from './openapi.js';
import { withDefaults } from './validate/defaults.js';

type Metadata = KubeObject['metadata'];

/** What a converter is given: a copy of the object, with its defaults, that is free to edit. */
type Source<Body> = Body & { metadata: Metadata };

/** What a converter returns. Of the metadata, Kubernetes lets it change only labels and annotations. */
type Converted<InputBody> = InputBody & { metadata?: Pick<Metadata, 'labels' | 'annotations'> };

type AnyConverted = Converted<{ spec?: unknown; status?: StandardStatus }>;

export interface OtherVersionProps<
  Hub,
  HubInput,
  Spec extends ObjectType,
  Status extends ObjectType,
> extends VersionProps<Spec, Status> {
  /**
   * Makes this the version that the API server stores.
   * @default false - the hub is stored
   */
  readonly storage?: boolean;
  /**
   * False refuses clients of this version, while objects stored in it can still be read through the others.
   * @default true
   */
  readonly served?: boolean;
  /**
   * Converts to the hub. If the result has no `status`, the old one is carried over; `conditions` and
   * `observedGeneration` always are. Labels and annotations stay, unless the result has its own.
   */
  readonly toHub: NoInfer<(object: Source<BodyOf<Spec, Status>>) => Converted<HubInput>>;
  /** Converts from the hub, in the same way. Keep in an annotation what this version cannot hold. */
  readonly fromHub: NoInfer<(object: Source<Hub>) => Converted<InputOf<Spec, Status>>>;
}

function descriptors(family: readonly Version[]): CustomKind<never, never>[] {
  return family.map((version) => descriptorOf(version, family));
}

/**
 * The kind `hub` with one more version. The result is a descriptor of the hub, whose CRD holds every version;
 * its `versions` has a descriptor of each of the others. Use it in place of `hub`, which is left as it was.
 */
export function withVersion<
  Hub,
  HubInput,
  const Name extends string,
  Spec extends ObjectType,
  Status extends ObjectType = z.ZodType<object, object>,
  Others = unknown,
>(
  hub: CustomKind<Hub, HubInput> & { readonly versions?: Others },
  props: OtherVersionProps<Hub, HubInput, Spec, Status> & { readonly version: Name },
): CustomKind<Hub, HubInput> & {
  readonly versions: Others & Readonly<Record<Name, CustomKind<BodyOf<Spec, Status>, InputOf<Spec, Status>>>>;
} {
  const { props: first, family: earlier, crd } = internalsOf(hub as CustomKind);
  const refuse = (problem: string): never => {
    throw new Error(`Kind ${hub.kind} ${props.version}: ${problem}`);
  };
  if (crd) refuse('its CRD is imported; write the kind with defineKind to add a version');
  if (first.toHub)
    refuse(`${hub.version} is not the hub; add each version to the descriptor that defineKind gave`);
  if (earlier.some((each) => each.props.version === props.version)) refuse('is defined twice; rename one');
  if (props.storage && earlier.some((each) => each.props.storage))
    refuse('is a second stored version; keep one');

  const { group, kind, plural, singular, scope, shortNames, categories, labels, annotations } = first;
  const names = { group, kind, plural, singular, scope, shortNames, categories, labels, annotations };
  const [own, ...others] = descriptors([...earlier, versionOf({ ...props, ...names })]);
  return { ...own, versions: Object.fromEntries(others.map((each) => [each.version, each])) } as never;
}

/** A descriptor of every version of `kind`, served or not, the hub first. */
export function versionsOf(kind: CustomKind): CustomKind[] {
  return descriptors(internalsOf(kind).family);
}

function step(object: KubeObject & AnyConverted, from: Version, to: Version): KubeObject {
  const name = from.props.toHub ? 'toHub' : 'fromHub';
  const owner = from.props.toHub ? from : to;
  const converter = owner.props[name] as (source: unknown) => AnyConverted;
  const failure = `${describeObject(object)}: ${name} of ${owner.props.version}`;
  // The default that stands for "no pass yet" is no status to convert.
  const { status: stored, ...bare } = object;
  const unseen = isDeepStrictEqual(stored, { observedGeneration: -1 });
  let result: AnyConverted;
  try {
    result = converter(editable(withDefaults(from.schemas().object, unseen ? bare : object, '')));
  } catch (error) {
    throw new Error(`${failure} failed: ${messageOf(error)}`, { cause: error });
  }
  if (!isRecord(result) || 'then' in result)
    throw new Error(`${failure} must return an object, and not a promise`);

  const { labels = object.metadata.labels, annotations = object.metadata.annotations } =
    result.metadata ?? {};
  const { conditions, observedGeneration, childKinds, opkit } = (stored ?? {}) as Record<string, unknown>;
  const status = result.status ?? object.status;
  const converted = editable({
    apiVersion: `${to.props.group}/${to.props.version}`,
    kind: object.kind,
    metadata: { ...object.metadata, labels, annotations },
    spec: result.spec,
    status: status && { ...status, conditions, observedGeneration, childKinds, opkit },
  });
  return withDefaults(to.schemas().object, converted, '') as KubeObject;
}

/**
 * `object` in another version of `kind`, by way of the hub, pruned and defaulted as the API server would.
 * It is not validated: a stored object must stay readable. The input is never changed.
 * @throws if either version is unknown, or a converter throws.
 */
export function convert(kind: CustomKind, object: KubeObject, toApiVersion: string): KubeObject {
  const { family } = internalsOf(kind);
  const known = family.map(({ props }) => `${props.group}/${props.version}`);
  const find = (apiVersion: string): Version => {
    const version = object.kind === kind.kind ? family[known.indexOf(apiVersion)] : undefined;
    if (version) return version;
    throw new Error(
      `${describeObject(object)}: cannot convert with ${apiVersion}; use a ${kind.kind} in ${listed(known)}`,
    );
  };
  const [from, to] = [find(object.apiVersion), find(toApiVersion)];
  const [hub = from] = family;
  if (from === to) return object;
  const central = from === hub ? object : step(object, from, hub);
  return to === hub ? central : step(central, hub, to);
}
