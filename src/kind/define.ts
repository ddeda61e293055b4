import type { z } from 'zod';
import { externalKind, type Kind } from '../kube/kind.js';
import type { conditions } from './common-types.js';
import type { Column, PathTo } from './compile/columns.js';
import {
  buildCrd,
  crdVersion,
  pluralOf,
  type Crd,
  type NameProps,
  type ServingProps,
} from './compile/crd.js';
import { compileSchemas, type SchemaProps, type Schemas } from './compile/root-schema.js';
import { SchemaError, type Rule } from './openapi.js';

/** The fields that every kind's status has. */
export type StandardStatus = {
  observedGeneration?: number;
  conditions?: z.output<ReturnType<typeof conditions>>;
};

type AnyBody = {
  spec?: unknown;
  status?: StandardStatus;
};

/** A kind that `defineKind` or `kindFromCrd` made. With no type arguments it stands for any such kind. */
export interface CustomKind<Body = AnyBody, InputBody = AnyBody> extends Kind<Body, InputBody> {
  /**
   * Its CustomResourceDefinition: plain JSON, and a fresh copy each time.
   * @throws if a CRD cannot express the schema, with the field's path and the remedy.
   */
  crd(): Crd;
}

export type ObjectType = z.ZodType<object, object | undefined>;

/** What a kind with these schemas holds besides its type and metadata, once stored. */
export type BodyOf<Spec extends ObjectType, Status extends ObjectType> = {
  spec: z.output<Spec>;
  status?: z.output<Status> & StandardStatus;
};

/** The same as it is written, before the defaults are filled in. */
export type InputOf<Spec extends ObjectType, Status extends ObjectType> = (Record<
  never,
  never
> extends z.input<Spec>
  ? { spec?: z.input<Spec> }
  : { spec: z.input<Spec> }) & { status?: z.input<Status> & StandardStatus };

type Scalar = string | number | boolean;
type Path<Spec extends ObjectType, Status extends ObjectType, Leaf> = NoInfer<
  PathTo<BodyOf<Spec, Status>, Leaf>
>;

/** What each version of a kind has of its own. */
export interface VersionProps<Spec extends ObjectType, Status extends ObjectType> {
  /** Such as `v1` or `v1alpha1`. */
  readonly version: string;
  /** Shown by `kubectl explain` and on the reference page. */
  readonly description?: string;
  readonly spec: Spec;
  /**
   * Its fields must be optional or have defaults. It always gains `observedGeneration` and `conditions`.
   * @default - just those two
   */
  readonly status?: Status;
  /**
   * The columns of `kubectl get`, by heading. Age is added last.
   * @example { Port: 'spec.port', Ready: { condition: 'Ready' } }
   * @default { Ready: { condition: 'Ready' } }
   */
  readonly columns?: Readonly<Record<string, Column<Path<Spec, Status, Scalar | readonly Scalar[]>>>>;
  /** Turns on `kubectl scale` and autoscalers: the paths of the two replica counts and of the Pod selector. */
  readonly scale?: {
    readonly spec: Path<Spec, Status, number> & `spec.${string}`;
    readonly status: Path<Spec, Status, number> & `status.${string}`;
    readonly selector?: Path<Spec, Status, string>;
  };
  /** Fields that a field selector may name. The CRD then needs Kubernetes 1.31 or later. */
  readonly selectableFields?: readonly Path<Spec, Status, Scalar>[];
  /** CEL rules over the whole object. Only these can see `self.metadata.name`. */
  readonly rules?: readonly Rule[];
  /** Makes the API server warn each client of this version, with this text if one is given. */
  readonly deprecated?: boolean | string;
}

export type KindProps<Spec extends ObjectType, Status extends ObjectType> = NameProps &
  VersionProps<Spec, Status>;

type Converter = (object: never) => object;

/** One version of a kind. Every version but the hub has converters. */
export interface Version {
  readonly props: NameProps &
    ServingProps &
    Partial<SchemaProps> & {
      readonly storage?: boolean;
      readonly served?: boolean;
      readonly toHub?: Converter;
      readonly fromHub?: Converter;
    };
  readonly schemas: () => Schemas;
  /** Set if its CRD was written elsewhere. */
  readonly crd?: () => Crd;
}

interface Internals extends Version {
  /** Every version of the kind, the hub first. */
  readonly family: readonly Version[];
}

// A registered symbol, so that a kind is still known when a bundle holds a second copy of this module.
const INTERNALS = Symbol.for('opkit.dev/kind');

export function isCustomKind(kind: Kind): kind is CustomKind {
  return INTERNALS in kind;
}

export function internalsOf(kind: CustomKind): Internals {
  return (kind as CustomKind & { [INTERNALS]: Internals })[INTERNALS];
}

/** Runs `build`, and puts the kind's name before any complaint about its schema. */
function naming<T>({ kind, version }: Version['props'], build: () => T): T {
  try {
    return build();
  } catch (error) {
    if (error instanceof SchemaError) error.message = `Kind ${kind} ${version}: ${error.message}`;
    throw error;
  }
}

export function versionOf(props: Version['props'] & SchemaProps): Version {
  let compiled: Schemas | undefined;
  return { props, schemas: () => (compiled ??= naming(props, () => compileSchemas(props))) };
}

export function descriptorOf(own: Version, family: readonly Version[]): CustomKind<never, never> {
  const { group, version, kind, scope } = own.props;
  const stored = family.find(({ props }) => props.storage) ?? family[0];
  const descriptor = {
    ...externalKind<never>({ group, version, kind, scope, plural: pluralOf(own.props) }),
    crd(): Crd {
      if (own.crd) return own.crd();
      const versions = family.map((each) => {
        const { root } = each.schemas();
        const entry = naming(each.props, () => crdVersion(each.props, root));
        return { ...entry, served: each.props.served ?? true, storage: each === stored };
      });
      return naming(own.props, () => buildCrd(own.props, versions));
    },
    [INTERNALS]: { ...own, family },
  };
  return descriptor;
}

/**
 * Defines a kind from zod schemas. Its types, CRD, validation and reference page all come from them.
 * The schemas are not read until the CRD or the validator is first needed.
 */
export function defineKind<Spec extends ObjectType, Status extends ObjectType = z.ZodType<object, object>>(
  props: KindProps<Spec, Status>,
): CustomKind<BodyOf<Spec, Status>, InputOf<Spec, Status>> {
  const version = versionOf(props);
  return descriptorOf(version, [version]);
}
