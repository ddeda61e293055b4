import type * as extensions from 'kubernetes-types/apiextensions/v1.js';
import type { KubeObject } from '../../kube/kind.js';
import { DNS_LABEL } from '../../kube/names.js';
import { editable } from '../../util/frozen.js';
import { SchemaError, type Schema } from '../openapi.js';
import { fieldAt, printerColumns, type Column } from './columns.js';

/** A CustomResourceDefinition, as plain JSON. */
export type Crd = KubeObject & { spec: extensions.CustomResourceDefinitionSpec };

/** What all versions of a kind share. */
export interface NameProps {
  /** A domain of your own, such as `example.com`. */
  readonly group: string;
  /** In CamelCase, such as `Guestbook`. */
  readonly kind: string;
  /** @default - the kind in lower case, with an English plural ending */
  readonly plural?: string;
  /** @default - the kind in lower case */
  readonly singular?: string;
  /** @default 'Namespaced' */
  readonly scope?: 'Namespaced' | 'Cluster';
  /** Other names for `kubectl get`. */
  readonly shortNames?: readonly string[];
  /** Groups of kinds that `kubectl get` lists together, such as `all`. */
  readonly categories?: readonly string[];
  /** Labels of the CRD itself. */
  readonly labels?: Readonly<Record<string, string>>;
  /** Annotations of the CRD itself. */
  readonly annotations?: Readonly<Record<string, string>>;
}

export interface ServingProps {
  readonly version: string;
  readonly columns?: Readonly<Record<string, Column>>;
  readonly scale?: { readonly spec: string; readonly status: string; readonly selector?: string };
  readonly selectableFields?: readonly string[];
  readonly deprecated?: boolean | string;
}

const DOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+$/;

export function pluralOf({ kind, plural }: NameProps): string {
  const name = kind.toLowerCase();
  return plural ?? (/(s|x|z|ch|sh)$/.test(name) ? `${name}es` : `${name.replace(/(?<=[^aeiou])y$/, 'ie')}s`);
}

function checkName(what: string, name: string): void {
  if (DNS_LABEL.test(name)) return;
  throw new SchemaError(
    what,
    `is "${name}"; use up to 63 lower-case letters, digits and "-", starting with a letter`,
  );
}

function checkNames(props: NameProps): void {
  if (!DOMAIN.test(props.group)) {
    throw new SchemaError(
      'group',
      `is "${props.group}"; use a lower-case domain with a dot, such as example.com`,
    );
  }
  if (/(^|\.)(k8s|kubernetes)\.io$/.test(props.group) && !props.annotations?.['api-approved.kubernetes.io']) {
    throw new SchemaError(
      'group',
      `is "${props.group}", which Kubernetes reserves; use a domain of your own`,
    );
  }
  if (!/^[A-Z][A-Za-z0-9]{0,58}$/.test(props.kind)) {
    throw new SchemaError(
      'kind',
      `is "${props.kind}"; use up to 59 letters and digits, starting with a capital`,
    );
  }
  checkName('plural', pluralOf(props));
  if (props.singular !== undefined) checkName('singular', props.singular);
  for (const name of props.shortNames ?? []) checkName('a short name', name);
  for (const name of props.categories ?? []) checkName('a category', name);
}

function typedPath(root: Schema, path: string, user: string, under: RegExp, types: string[]): string {
  if (!under.test(path) || !types.includes(fieldAt(root, path, user).type ?? '')) {
    throw new SchemaError(
      user,
      `names ${path}, which cannot serve; use a field of type ${types.join(' or ')} in the right part`,
    );
  }
  return `.${path}`;
}

/** One entry of a CRD's `versions`, as if it were the only one. */
export function crdVersion(props: ServingProps, root: Schema): extensions.CustomResourceDefinitionVersion {
  const { scale, deprecated, selectableFields } = props;
  checkName('version', props.version);
  if (typeof deprecated === 'string' && (Buffer.byteLength(deprecated) > 256 || /\p{C}/u.test(deprecated))) {
    throw new SchemaError('deprecated', 'is too long a warning; use one line of up to 256 bytes');
  }
  return {
    name: props.version,
    served: true,
    storage: true,
    ...(deprecated && { deprecated: true }),
    ...(typeof deprecated === 'string' && deprecated && { deprecationWarning: deprecated }),
    additionalPrinterColumns: printerColumns(root, props.columns ?? { Ready: { condition: 'Ready' } }),
    ...(selectableFields?.length && {
      selectableFields: selectableFields.map((path) => ({
        jsonPath: typedPath(root, path, 'selectableFields', /^(spec|status)\./, [
          'string',
          'integer',
          'boolean',
        ]),
      })),
    }),
    schema: { openAPIV3Schema: root as extensions.JSONSchemaProps },
    subresources: {
      status: {},
      ...(scale && {
        scale: {
          specReplicasPath: typedPath(root, scale.spec, 'scale.spec', /^spec\./, ['integer']),
          statusReplicasPath: typedPath(root, scale.status, 'scale.status', /^status\./, ['integer']),
          ...(scale.selector && {
            labelSelectorPath: typedPath(root, scale.selector, 'scale.selector', /^(spec|status)\./, [
              'string',
            ]),
          }),
        },
      }),
    },
  };
}

export function buildCrd(props: NameProps, versions: extensions.CustomResourceDefinitionVersion[]): Crd {
  checkNames(props);
  const { group, kind, shortNames, categories, labels, annotations } = props;
  const plural = pluralOf(props);
  // The copy is plain JSON: it loses the validator's notes and every undefined.
  return editable({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, labels, annotations },
    spec: {
      group,
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: props.singular ?? kind.toLowerCase(),
        shortNames,
        categories,
      },
      scope: props.scope ?? 'Namespaced',
      versions,
    },
  });
}
