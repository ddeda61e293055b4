// The ClusterServiceVersion: what a catalog shows of the operator, and how OLM installs it.
import type { Crd } from '../../src/kind/compile/crd.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { stringify } from '../../src/util/exact-json.js';
import type { PackageJson } from '../package.js';
import { versionPattern } from './channel.js';

export interface CsvProps {
  readonly name: string;
  /** The one to suggest. */
  readonly namespace: string;
  readonly image: string;
  readonly packageJson: PackageJson;
  readonly crds: readonly KubeObject[];
  readonly samples: readonly KubeObject[];
  readonly webhooks: readonly object[];
  readonly install: object;
  /** It cannot be confined to some namespaces. */
  readonly clusterWide: boolean;
}

/** npm takes a person as an object, or as `Name <email> (url)`. */
function authorOf({ author = {} }: PackageJson): { name?: string; email?: string } {
  if (typeof author !== 'string') return author;
  return { name: /^[^<(]*/.exec(author)?.[0].trim(), email: /<(.+?)>/.exec(author)?.[1] };
}

export function clusterServiceVersion(props: CsvProps): object {
  const { name, packageJson, webhooks } = props;
  const { version = '0.0.0', description = `The operator ${name}`, keywords, homepage } = packageJson;
  const fullName = `${name}.v${version}`;
  if (!versionPattern.test(version) || fullName.length > 63) {
    throw new Error(
      `The version in package.json gives the bundle the name "${fullName}"; use one such as 1.2.0 or 1.2.0-rc.1, in lower case and with no "+", that keeps it within 63 characters`,
    );
  }
  const owned = (props.crds as unknown as readonly Crd[]).flatMap(({ metadata, spec }) =>
    spec.versions
      .filter(({ served }) => served)
      .map((each) => ({
        apiVersion: `${spec.group}/${each.name}`,
        name: metadata.name,
        version: each.name,
        kind: spec.names.kind,
        displayName: spec.names.kind,
        description: each.schema?.openAPIV3Schema?.description,
      })),
  );
  // OLM takes no example of another kind. The console offers each in the namespace that its user is in.
  const examples = props.samples
    .filter((sample) =>
      owned.some(({ apiVersion, kind }) => sample.apiVersion === apiVersion && sample.kind === kind),
    )
    .map((sample) => ({ ...sample, metadata: { ...sample.metadata, namespace: undefined } }));
  const author = authorOf(packageJson);

  return {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: {
      name: fullName,
      annotations: {
        'alm-examples': stringify(examples),
        capabilities: 'Basic Install',
        containerImage: props.image,
        description,
        // For a catalog that is made from the bundles alone.
        'olm.skipRange': `<${version}`,
        'operatorframework.io/suggested-namespace': props.namespace,
      },
    },
    spec: {
      displayName: name,
      description,
      version,
      minKubeVersion: '1.28.0',
      keywords,
      provider: { name: author.name || name },
      maintainers: author.name && author.email ? [{ name: author.name, email: author.email }] : undefined,
      links: homepage ? [{ name: 'Homepage', url: homepage }] : undefined,
      installModes: ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'].map((type) => ({
        type,
        supported: type === 'AllNamespaces' || !props.clusterWide,
      })),
      customresourcedefinitions: { owned: owned.map(({ apiVersion, ...rest }) => rest) },
      install: { strategy: 'deployment', spec: props.install },
      webhookdefinitions: webhooks.length > 0 ? webhooks : undefined,
    },
  };
}
