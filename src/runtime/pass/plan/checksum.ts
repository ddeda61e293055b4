// A workload's Pod template carries a digest of the configuration that it uses, so that it rolls when that changes.
import { checksumAnnotation, rollAnnotation, rollIgnoreAnnotation } from '../../../controller/ownership.js';
import type { Desired } from '../../../converge/desired.js';
import { describeObject, nameOf } from '../../../kube/kind.js';
import { digest } from '../../../util/digest.js';
import { stringify } from '../../../util/exact-json.js';
import { invalidChild, type Child, type Rendering } from '../render/child.js';
import { configId, referencesOf, rollingTemplate, type Reference } from '../render/references.js';
import { resultOf, resultOfError, type PassResult } from '../result.js';
import { podSpecOf } from './needs.js';
import { blocked, type Action, type Config, type ConfigRead, type Observed } from './types.js';

/** The child's object with its checksum, or what has to be done first. */
export function withChecksum(
  child: Child,
  rendering: Rendering,
  observed: Observed,
): { object: Desired } | { action: Action } {
  const { object } = child;
  const { namespace, annotations: marks } = object.metadata;
  const template = rollingTemplate(child);
  if (!template || marks?.[rollAnnotation] === 'false') return { object };
  const ignored = marks?.[rollIgnoreAnnotation]?.split(',').map((name) => name.trim());

  const parts: unknown[] = [];
  for (const reference of referencesOf(template, ignored)) {
    const { kind, name, optional } = reference;
    const read = configOf(reference, namespace, rendering, observed);
    if (!read)
      return { action: { id: configId(reference, namespace), do: 'read config', reference, namespace } };
    if (read.is === 'unknown') return { action: blocked(child.id, read.result) };
    if (read.is === 'unwatched') {
      if (kind === 'ConfigMap' || observed.offline) continue;
      const problem = `uses Secret ${name}, which the controller cannot watch; add access(Secret, 'read') to "uses", or annotate the workload ${rollAnnotation}: "false"`;
      return { action: blocked(child.id, resultOfError(invalidChild(object, problem))) };
    }
    const config = read.is === 'found' ? read.config : undefined;
    if (config?.metadata.annotations?.[rollAnnotation] === 'false') continue;

    const what = `${kind} ${namespace}/${name}`;
    const data = { ...config?.data, ...config?.binaryData };
    const keys = reference.keys ?? Object.keys(data).sort();
    const absent = keys.find((key) => !Object.hasOwn(data, key));
    // Rolling now would replace Pods that work with Pods that cannot start.
    if (!optional && !observed.offline && (!config || absent))
      return { action: blocked(child.id, missing(object, reference, config && absent)) };
    // The UID salts the digest, which is shown to many who may not read the Secret.
    parts.push(
      what,
      kind === 'Secret' && config?.metadata.uid,
      keys.map((key) => [key, data[key]]),
    );
  }
  if (parts.length === 0) return { object };
  const annotations = { ...template.metadata?.annotations, [checksumAnnotation]: digest(stringify(parts)) };
  const stamped = { ...template, metadata: { ...template.metadata, annotations } };
  return { object: { ...object, spec: { ...(object.spec as object), template: stamped } } };
}

/** `waiter` waits for `step`. If the step's Pods lack a ConfigMap or Secret that is no child, that is the cause. */
export function planMissingConfig(
  waiter: Child,
  { object }: Child,
  { children }: Rendering,
  observed: Observed,
): Action | undefined {
  const { namespace } = object.metadata;
  for (const reference of referencesOf({ spec: podSpecOf(object) })) {
    const id = configId(reference, namespace);
    if (reference.optional || children.has(id)) continue;
    const read = observed.configs.get(id);
    if (!read) return { id, do: 'read config', reference, namespace };
    if (read.is === 'absent') return blocked(waiter.id, missing(object, reference));
  }
  return undefined;
}

function missing(object: Desired, { kind, name }: Reference, key?: string): PassResult {
  const what = `${key ? `the key ${key} in ` : ''}${kind} ${object.metadata.namespace}/${name}`;
  const message = `${describeObject(object)} needs ${what}, which does not exist`;
  return resultOf('waiting', { code: `${kind}Missing`, object: nameOf(object) }, message);
}

function configOf(
  reference: Reference,
  namespace: string | undefined,
  { children }: Rendering,
  observed: Observed,
): ConfigRead | undefined {
  const id = configId(reference, namespace);
  const [child, outcome] = [children.get(id), observed.outcomes.get(id)];
  if (!child || outcome?.is !== 'written') return observed.configs.get(id);
  const live = outcome.live as Config;
  return {
    is: 'found',
    config: { ...live, data: { ...live.data, ...(child.object.data as Config['data']) } },
  };
}
