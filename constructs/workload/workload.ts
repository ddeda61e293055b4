import type { ResourceRequirements } from 'kubernetes-types/core/v1.js';
import { digest } from '../../src/util/digest.js';

export type Labels = Readonly<Record<string, string>>;
type Quantities = Readonly<Record<string, string | number>>;

/** One key of a Secret in the same namespace. */
export interface SecretKey {
  readonly name: string;
  readonly key: string;
}

/** What every workload's container takes. */
export interface ContainerProps {
  /** It may carry its own tag or digest, which then wins over `tag`. @default - the official image */
  readonly image?: string;
  /** A tag, or a digest such as `sha256:…`. @default - a pinned version */
  readonly tag?: string;
  /** @default - small requests and no limits */
  readonly resources?: { readonly requests?: Quantities; readonly limits?: Quantities };
}

/** What names and labels a construct's objects. */
export interface IdentityProps {
  /** What the objects' names start with. One that is too long, or not valid in a Service's, is shortened. */
  readonly name: string;
  /** For every object and Pod. They never enter a selector. @default {} */
  readonly labels?: Labels;
  /** The label `app.kubernetes.io/managed-by`, which other labels cannot override. @default - none */
  readonly managedBy?: string;
}

/** The names and labels of one workload's objects. Clusters hold them, so they never change. */
export interface WorkloadNames {
  readonly service: string;
  /** The StatefulSet or Deployment. */
  readonly workload: string;
  readonly claim: string;
  /** The CronJob. */
  readonly backup: string;
  readonly passwordSecret: string;
  readonly selector: Labels;
  readonly labels: Labels;
}

/** `name` and `suffix` as a Service's name. If `name` has to change, a digest keeps it apart from others. */
export function suffixedName(name: string, suffix: string, max = 63): string {
  if (name.length + suffix.length <= max && /^[a-z]([-a-z0-9]*[a-z0-9])?$/.test(name)) return name + suffix;
  const plain = name.toLowerCase().replace(/[^a-z0-9]/g, '-');
  const stem = (/^[a-z]/.test(plain) ? plain : `x${plain}`).slice(0, max - suffix.length - 9);
  return `${stem}-${digest(name).slice(0, 8)}${suffix}`;
}

export function workloadNames(program: string, props: IdentityProps, more?: Labels): WorkloadNames {
  const { name, labels, managedBy } = props;
  const service = suffixedName(name, `-${program}`);
  // A label of our own, since a Helm release of the same name would match the well-known ones.
  const selector = { 'opkit.dev/workload': service };
  return {
    service,
    // A StatefulSet's Pods carry its name and 11 more characters in a label.
    workload: suffixedName(name, `-${program}`, 52),
    claim: `${service}-data`,
    backup: suffixedName(name, `-${program}-backup`, 52),
    passwordSecret: `${service}-password`,
    selector,
    labels: {
      'app.kubernetes.io/name': program,
      'app.kubernetes.io/instance': name.length <= 63 ? name : suffixedName(name, ''),
      ...labels,
      ...more,
      ...(managedBy && { 'app.kubernetes.io/managed-by': managedBy }),
      ...selector,
    },
  };
}

export function imageOf(props: ContainerProps, pinned: { image: string; tag: string }): string {
  const image = props.image || pinned.image;
  const tag = props.tag || pinned.tag;
  // A colon before the last slash is a registry's port.
  if (/[:@]/.test(image.slice(image.lastIndexOf('/') + 1))) return image;
  return `${image}${tag.startsWith('sha256:') ? '@' : ':'}${tag}`;
}

export function resourcesOf({ resources }: ContainerProps, memory: string): ResourceRequirements {
  const spell = (amounts: Quantities = {}): Record<string, string> | undefined => {
    const entries = Object.entries(amounts).map(([name, amount]) => [name, String(amount)] as const);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const [requests, limits] = [spell(resources?.requests), spell(resources?.limits)];
  // Default requests are not mixed with given limits, which could be lower.
  return requests || limits ? { requests, limits } : { requests: { cpu: '100m', memory } };
}

/** A Pod annotation that changes with `files`, so that applying static manifests rolls the Pod. */
export function configAnnotation(...files: Readonly<Record<string, string>>[]): Labels {
  return { 'opkit.dev/config': digest(JSON.stringify(files)).slice(0, 16) };
}
