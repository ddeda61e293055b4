// An object as it is written for plain `kubectl apply`, in the form that means the same to a server-side apply.
import type { Container, EnvVar, PodSpec } from 'kubernetes-types/core/v1.js';
import { groupKindOf, isSecret, nullMeansUnset } from '../kube/groups.js';
import type { KubeObject } from '../kube/kind.js';
import { dig, isRecord, type Json } from '../util/json.js';

export type Desired = KubeObject & Json;

/** The server would record `stringData` as owned but store `data`, and so never remove a key. */
export function withoutStringData(object: Desired): Desired {
  if (!isSecret(object)) return object;
  const { stringData, ...rest } = object;
  if (!isRecord(stringData)) return object;
  const encoded = Object.entries(stringData as Record<string, string | null>).map(
    ([key, text]) => [key, text === null ? null : Buffer.from(String(text)).toString('base64')] as const,
  );
  return encoded.length > 0
    ? { ...rest, data: { ...(rest.data as object), ...Object.fromEntries(encoded) } }
    : rest;
}

/** Leaves out each field for which `drop` is true, at any depth. What does not change is not copied. */
export function without<T>(value: T, drop: (field: unknown, name: string) => boolean): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item: unknown) => without(item, drop));
    return items.some((item, index) => item !== value[index]) ? (items as T) : value;
  }
  let copy: Json | undefined;
  for (const name of Object.keys(value)) {
    const field = (value as Json)[name];
    const dropped = drop(field, name);
    const kept = dropped ? undefined : without(field, drop);
    if (kept === field) continue;
    copy ??= { ...(value as Json) };
    if (dropped) delete copy[name];
    else copy[name] = kept;
  }
  return (copy as T) ?? value;
}

/** What to send for `given`. It is never changed itself. */
export function toApplied(given: Desired, live: object | undefined, warn: Warn): Desired {
  let object = withoutStringData(given);
  if (object.metadata.managedFields) object = { ...object, metadata: omit(object.metadata, 'managedFields') };
  // A create ignores the UID in a saved object, where an apply would look for the object that has it.
  if (!live && object.metadata.uid) object = { ...object, metadata: omit(object.metadata, 'uid') };
  const { finalizers } = object.metadata;
  if (Array.isArray(finalizers) && new Set(finalizers).size < finalizers.length)
    object = { ...object, metadata: { ...object.metadata, finalizers: [...new Set(finalizers)] } };
  if (!nullMeansUnset(object)) {
    const metadata = without(object.metadata, (field) => field === null);
    return metadata === object.metadata ? object : { ...object, metadata };
  }
  // An apply would store a zero for it, such as a CPU limit of 0.
  object = without(object, (field) => field === null);

  switch (groupKindOf(object)) {
    case 'ClusterRole.rbac.authorization.k8s.io':
      // The controller manager fills them in.
      return object.aggregationRule ? omit(object, 'rules') : object;
    case 'NetworkPolicy.networking.k8s.io':
      return withoutEmpties(object, dig(live, 'spec'));
    case 'MutatingWebhookConfiguration.admissionregistration.k8s.io':
    case 'ValidatingWebhookConfiguration.admissionregistration.k8s.io': {
      if (!Array.isArray(object.webhooks)) return object;
      const stored = (dig(live, 'webhooks') ?? []) as Json[];
      const webhooks = object.webhooks.map((hook: unknown) =>
        withoutEmpties(
          hook,
          stored.find(({ name }) => name === dig(hook, 'name')),
        ),
      );
      return { ...object, webhooks };
    }
    case 'ServiceAccount':
      return distinct(object, 'secrets', byName, warn);
    case 'Service':
      return isRecord(object.spec) ? { ...object, spec: withoutEmptyProtocols(object.spec) } : object;
    default:
      return withPodSpec(object, (spec) => withoutRepeats(spec, warn));
  }
}

/**
 * For the kinds of which the server stores no empty list or `matchLabels`, and yet counts each apply of one as a new
 * generation. A list stays where it has one of `stored` to empty.
 */
function withoutEmpties<T>(value: T, stored: unknown): T {
  return without(value, (field, name) =>
    name === 'matchLabels' && isRecord(field)
      ? Object.keys(field).length === 0
      : isEmptyList(field) && !dig(stored, name),
  );
}

/** The server stores an empty protocol as TCP. It is part of a port's key, so each apply would add the port again. */
function withoutEmptyProtocols<T extends { ports?: unknown }>(parent: T): T {
  const ports = without(parent.ports, (field, name) => name === 'protocol' && field === '');
  return ports === parent.ports ? parent : { ...parent, ports };
}

function omit<T extends object>(object: T, name: keyof T): T {
  const copy = { ...object };
  delete copy[name];
  return copy;
}

export function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}

function withPodSpec(object: Json, change: (spec: PodSpec) => PodSpec): Desired {
  if (Array.isArray(object.containers)) return change(object as unknown as PodSpec) as unknown as Desired;
  const way = ['spec', 'jobTemplate', 'template'].find((name) => isRecord(object[name]));
  return (way ? { ...object, [way]: withPodSpec(object[way] as Json, change) } : object) as Desired;
}

type Warn = (message: string) => void;

const byName = ({ name }: { name?: string }): string => String(name);

/**
 * Joins the items of `parent[list]` that have one key, and the result stands where the last one stood. An apply refuses
 * two such items. Other requests take them, and the kubelet lets the last one win.
 */
function distinct<P, T>(
  parent: P,
  list: keyof P & string,
  key: (item: T) => string,
  warn: Warn,
  join?: (earlier: T, later: T) => T,
): P {
  const items = parent[list] as T[];
  if (!Array.isArray(items) || !items.every(isRecord) || new Set(items.map(key)).size === items.length)
    return parent;
  const kept = new Map<string, T>();
  for (const item of items) {
    const earlier = kept.get(key(item));
    if (earlier)
      warn(`${list} has ${key(item)} more than once; ${join ? 'they are joined' : 'the last one counts'}`);
    kept.delete(key(item));
    kept.set(key(item), earlier && join ? join(earlier, item) : item);
  }
  return { ...parent, [list]: [...kept.values()] };
}

function withoutRepeats(spec: PodSpec, warn: Warn): PodSpec {
  const result = { ...distinct(spec, 'imagePullSecrets', byName, warn) };
  for (const list of ['containers', 'initContainers'] as const)
    if (Array.isArray(spec[list]) && spec[list].every(isRecord))
      result[list] = spec[list].map((container) => containerWithoutRepeats(container, warn));
  return distinct<PodSpec, { ip?: string; hostnames?: string[] }>(
    result,
    'hostAliases',
    ({ ip }) => String(ip),
    warn,
    (a, b) => ({ ...b, hostnames: [...(a.hostnames ?? []), ...(b.hostnames ?? [])] }),
  );
}

function containerWithoutRepeats(given: Container, warn: Warn): Container {
  const container = withoutEmptyProtocols(
    Array.isArray(given.env) ? { ...given, env: expanded(given.env) } : given,
  );
  return distinct(
    distinct(container, 'env', byName, warn),
    'ports',
    ({ containerPort, protocol = 'TCP' }: Json) => `${Number(containerPort)}/${protocol as string}`,
    warn,
  );
}

// The kernel passes no longer variable, and repeats that refer to each other could double without end.
const maxVariable = 128 * 1024;

/** Writes out each `$(NAME)` that refers to a value which a later variable of that name will replace. */
function expanded(env: readonly EnvVar[]): EnvVar[] {
  const last = new Map(env.map((variable, index) => [variable?.name, index]));
  if (last.size === env.length || !env.every(isRecord)) return [...env];
  const replaced = new Map<string, string>();
  return env.map((variable: EnvVar, index) => {
    let room = maxVariable;
    const value = variable.value?.replace?.(/\$\$|\$\(([^()]*)\)/g, (whole, name: string) => {
      const earlier = replaced.get(name);
      return earlier !== undefined && (room -= earlier.length) >= 0 ? earlier : whole;
    });
    replaced.delete(variable.name);
    if (index !== last.get(variable.name) && !variable.valueFrom) replaced.set(variable.name, value ?? '');
    return value === undefined ? variable : { ...variable, value };
  });
}
