import { buildCrd, pluralOf, type NameProps } from '../../src/kind/compile/crd.js';
import { messageOf } from '../../src/util/errors.js';

/** The capitalized names that generated code uses for other things. A kind of such a name gets another identifier. */
const TAKEN = new Set(['Construct', 'Deployment', 'Manifest', 'Object', 'Promise', 'Record', 'Service']);

/** How a kind is spelled in files and in code. */
export type KindNames = Readonly<
  Record<'Kind' | 'Descriptor' | 'prefix' | 'folder' | 'lower' | 'sample', string>
>;

export function kindNames(kind: string): KindNames {
  checkNames({ group: 'example.com', kind });
  const words = kind.split(/(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/);
  const lower = kind.toLowerCase();
  return {
    Kind: kind,
    Descriptor: TAKEN.has(kind) ? `${kind}Kind` : kind,
    prefix: words.map((word, index) => (index === 0 ? word.toLowerCase() : word)).join(''),
    folder: words.join('-').toLowerCase(),
    lower,
    sample: `${lower.slice(0, 40)}-sample`,
  };
}

/** Applies the rules of a CRD's names, and words a refusal for the command line. */
function checkNames(props: NameProps, flag = '$1'): void {
  try {
    buildCrd(props, []);
  } catch (error) {
    throw new Error(messageOf(error).replace(/^(\w+):?/, `--${flag}`), { cause: error });
  }
}

export function checkDomain(domain: string): string {
  checkNames({ group: domain, kind: 'Example' }, 'domain');
  if (domain.length > 200) throw new Error(`--domain has ${domain.length} characters; use up to 200`);
  return domain;
}

export function checkScope(given: string): string {
  const scope = ['Namespaced', 'Cluster'].find((each) => each.toLowerCase() === given.toLowerCase());
  if (!scope) throw new Error(`--scope is "${given}"; use Namespaced or Cluster`);
  return scope;
}

/** `cache` in the domain `example.com` is `cache.example.com`. A group that ends with the domain is whole. */
export function groupIn(domain: string | undefined, group: string): string {
  return !domain || `.${group}`.endsWith(`.${domain}`) ? group : `${group}.${domain}`;
}

/** Checks a new kind's group, version and name, and returns its plural. */
export function checkAddress(props: NameProps & { readonly version: string }): string {
  checkNames(props);
  if (/^(list|constructor)$/i.test(props.kind))
    throw new Error(
      `--kind is "${props.kind}", which kubectl or cdk8s takes for something else; choose another`,
    );
  // Kubernetes takes any DNS label as a version, but orders only these, and a slip such as "1" or "v1alpha" is hard to undo.
  if (!/^v[1-9]\d{0,8}((alpha|beta)[1-9]\d{0,8})?$/.test(props.version)) {
    throw new Error(`--version is "${props.version}"; use the form v1, v1beta1 or v1alpha1`);
  }
  const plural = pluralOf(props);
  const { length } = `${plural}.${props.group}`;
  if (length > 253)
    throw new Error(`The plural and the group have ${length} characters together; use up to 253`);
  return plural;
}
