// A workload's Pod template carries a digest of the configuration that it uses, so that it rolls when that changes.
import { checksumAnnotation, rollAnnotation, rollIgnoreAnnotation } from '../../../controller/ownership.js';
import type { Desired } from '../../../converge/desired.js';
import { describeObject, nameOf } from '../../../kube/kind.js';
import { digest } from '../../../util/digest.js';
import { stringify } from '../../../util/exact-json.js';
import { dig } from '../../../util/json.js';
import { invalidChild, type Child, type Rendering } from '../render/child.js';
import { configId, podSpecOf, referencesOf, rollingTemplate, type Reference } from '../render/references.js';
import { resultOf, resultOfError, type PassResult } from '../result.js';
import { blocked, type Action, type Config, type ConfigRead, type Observed } from './types.js';

/** On a workload whose Pod template has a checksum from before `roll-ignore`: the one that it stands in for. */
const standsForAnnotation = 'opkit.dev/checksum-stands-for';

/** A checksum, which is undefined for no configuration; or what keeps it from being known; or why there can be none. */
type Sum = { checksum?: string } | { pending: Action } | { refusal: Action };

/** The child's object with its checksum, or what has to be done first. */
export function withChecksum(
  child: Child,
  rendering: Rendering,
  observed: Observed,
): { object: Desired } | { action: Action } {
  const { object } = child;
  const marks = object.metadata.annotations;
  const template = rollingTemplate(child);
  if (!template || marks?.[rollAnnotation] === 'false') return { object };
  const ignored = marks?.[rollIgnoreAnnotation]?.split(',').map((name) => name.trim());
  const stamp = (checksum: string, metadata = object.metadata): { object: Desired } => {
    const annotations = { ...template.metadata?.annotations, [checksumAnnotation]: checksum };
    const stamped = { ...template, metadata: { ...template.metadata, annotations } };
    return { object: { ...object, metadata, spec: { ...(object.spec as object), template: stamped } } };
  };

  const sum = sumOf(child, referencesOf(template, ignored), rendering, observed);
  if ('pending' in sum) return { action: sum.pending };
  if ('refusal' in sum) return { action: sum.refusal };
  const live = observed.objects.get(child.id)?.live;
  const running = dig(live, 'spec', 'template', 'metadata', 'annotations', checksumAnnotation);
  if (ignored && typeof running === 'string' && running !== sum.checksum) {
    // Adding roll-ignore changes no configuration, so it must not itself roll the workload.
    const standsFor = sum.checksum ?? 'none';
    const recorded = live?.metadata.annotations?.[standsForAnnotation];
    const whole = recorded ? {} : sumOf(child, referencesOf(template), rendering, observed);
    if ('pending' in whole) return { action: whole.pending };
    if (recorded === standsFor || ('checksum' in whole && whole.checksum === running))
      return stamp(running, {
        ...object.metadata,
        annotations: { ...marks, [standsForAnnotation]: standsFor },
      });
  }
  return sum.checksum ? stamp(sum.checksum) : { object };
}

function sumOf(child: Child, references: Reference[], rendering: Rendering, observed: Observed): Sum {
  const { object } = child;
  const { namespace } = object.metadata;
  const parts: unknown[] = [];
  for (const reference of references) {
    const { kind, name, optional } = reference;
    const read = configOf(reference, namespace, rendering, observed);
    if (!read)
      return { pending: { id: configId(reference, namespace), do: 'read config', reference, namespace } };
    if (read.is === 'unknown') return { pending: blocked(child.id, read.result) };
    if (read.is === 'unwatched') {
      if (kind === 'ConfigMap' || observed.offline) continue;
      const problem = `uses Secret ${name}, which the controller cannot watch; add access(Secret, 'read') to "uses", or annotate the workload ${rollAnnotation}: "false"`;
      return { refusal: blocked(child.id, resultOfError(invalidChild(object, problem))) };
    }
    const config = read.is === 'found' ? read.config : undefined;
    if (config?.metadata.annotations?.[rollAnnotation] === 'false') continue;

    const what = `${kind} ${namespace}/${name}`;
    const data = { ...config?.data, ...config?.binaryData };
    const keys = reference.keys ?? Object.keys(data).sort();
    const absent = keys.find((key) => !Object.hasOwn(data, key));
    // Rolling now would replace Pods that work with Pods that cannot start.
    if (!optional && !observed.offline && (!config || absent))
      return { refusal: blocked(child.id, missing(object, reference, config && absent)) };
    // The UID salts the digest, which is shown to many who may not read the Secret.
    parts.push(
      what,
      kind === 'Secret' && config?.metadata.uid,
      keys.map((key) => [key, data[key]]),
    );
  }
  return { checksum: parts.length > 0 ? digest(stringify(parts)) : undefined };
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
