import type { Affinity, PodSpec, PodTemplateSpec, Toleration } from 'kubernetes-types/core/v1.js';
import { DNS_SUBDOMAIN } from '../../src/kube/names.js';
import { LABEL_KEY } from '../../src/kube/selector.js';
import type { Frozen } from '../../src/util/frozen.js';
import { labelProblems, quoted, type Problem } from './problems.js';
import type { Labels } from './workload.js';

/** What every construct that runs Pods takes, so that they can start on any cluster. */
export interface PodSettings {
  /** @default - any node */
  readonly nodeSelector?: Labels;
  /** @default [] */
  readonly tolerations?: readonly Frozen<Toleration>[];
  /** @default - none */
  readonly affinity?: Frozen<Affinity>;
  /** @default - the cluster's default priority */
  readonly priorityClassName?: string;
  /** @default {} */
  readonly podAnnotations?: Labels;
  /** Secrets in the namespace, as in a Pod. @default [] */
  readonly imagePullSecrets?: readonly { readonly name: string }[];
  /** Leaves the user and group IDs for the platform to assign, as OpenShift needs. @default false */
  readonly platformIds?: boolean;
}

interface Template {
  readonly metadata: { readonly labels: Labels; readonly annotations?: Labels };
  readonly spec: PodSpec;
}

/** A Pod template with `settings` laid over it. With none set it is unchanged, so nothing restarts. */
export function podTemplate(settings: PodSettings, { metadata, spec }: Template): PodTemplateSpec {
  const { runAsUser, runAsGroup, fsGroup, ...withoutIds } = spec.securityContext ?? {};
  return {
    metadata: {
      ...metadata,
      annotations: unlessEmpty({ ...settings.podAnnotations, ...metadata.annotations }),
    },
    spec: {
      ...spec,
      nodeSelector: unlessEmpty(settings.nodeSelector),
      tolerations: unlessEmpty(settings.tolerations) as Toleration[] | undefined,
      affinity: unlessEmpty(settings.affinity) as Affinity | undefined,
      priorityClassName: settings.priorityClassName || undefined,
      imagePullSecrets: settings.imagePullSecrets?.map(secretReference),
      securityContext: settings.platformIds ? withoutIds : spec.securityContext,
    },
  };
}

/** Neither synth nor a bundle checks types, and a plain name would otherwise be dropped without a word. */
function secretReference({ name }: { readonly name?: string }, index: number): { name: string } {
  if (name === undefined)
    throw new Error(`imagePullSecrets[${index}] has no name; write it as { name: "my-secret" }`);
  return { name };
}

function unlessEmpty<T extends object>(value: T | undefined): T | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}

/**
 * What the API server refuses in a Pod. Some versions take it in a StatefulSet, which then deletes the Pod that works
 * and cannot make the next.
 */
export function podProblems(prefix: string, settings: PodSettings): Problem[] {
  const { nodeSelector, tolerations = [], affinity = {}, podAnnotations = {} } = settings;
  return [
    ...labelProblems(`${prefix}nodeSelector`, nodeSelector),
    ...Object.keys(podAnnotations).flatMap((key) =>
      keyProblems(`${prefix}podAnnotations`, key.toLowerCase()),
    ),
    ...tolerations.flatMap((each, index) => tolerationProblems(`${prefix}tolerations[${index}]`, each)),
    ...affinityProblems(`${prefix}affinity`, affinity),
  ];
}

function keyProblems(path: string, key: string): Problem[] {
  return LABEL_KEY.test(key) ? [] : labelProblems(path, { [key]: '' });
}

function tolerationProblems(path: string, toleration: Frozen<Toleration>): Problem[] {
  const { key, operator, value = '', effect, tolerationSeconds } = toleration;
  if (operator === 'Exists' && value)
    return [{ path, message: 'has a value; remove it, or use the operator Equal' }];
  if (operator !== 'Exists' && !key)
    return [{ path, message: 'has no key; name one, or use the operator Exists' }];
  if (tolerationSeconds !== undefined && effect !== 'NoExecute') {
    return [{ path, message: 'has tolerationSeconds; remove it, or use the effect NoExecute' }];
  }
  return key ? labelProblems(path, { [key]: value }) : [];
}

/** Looks at each selector and topology key, wherever it stands. */
function affinityProblems(path: string, part: unknown): Problem[] {
  if (path.endsWith('.weight') && !(Number(part) >= 1 && Number(part) <= 100))
    return [{ path, message: `is ${Number(part)}; use 1 to 100` }];
  if (path.endsWith('.nodeSelectorTerms') && Array.isArray(part) && part.length === 0)
    return [{ path, message: 'is empty; give it a term' }];
  if (Array.isArray(part)) return part.flatMap((each, index) => affinityProblems(`${path}[${index}]`, each));
  if (typeof part !== 'object' || !part) return [];
  if (path.endsWith('.matchLabels')) return labelProblems(path, part as Labels);
  const {
    key,
    operator,
    values = [],
    topologyKey,
  } = part as {
    key?: string;
    operator?: string;
    values?: string[];
    topologyKey?: string;
  };
  if (key === undefined) {
    return [
      ...(topologyKey === undefined ? [] : keyProblems(`${path}.topologyKey`, topologyKey)),
      ...Object.entries(part).flatMap(([name, each]) => affinityProblems(`${path}.${name}`, each)),
    ];
  }
  if (path.includes('.matchFields')) {
    const isNodeName = key === 'metadata.name' && /^(Not)?In$/.test(operator ?? '') && values.length === 1;
    return isNodeName && DNS_SUBDOMAIN.test(values[0]!)
      ? []
      : [{ path, message: "is not valid; use the key metadata.name, In or NotIn, and one node's name" }];
  }
  const operators = [
    'In',
    'NotIn',
    'Exists',
    'DoesNotExist',
    ...(path.includes('.nodeAffinity') ? ['Gt', 'Lt'] : []),
  ];
  if (!operators.includes(operator ?? ''))
    return [
      { path, message: `has the operator ${quoted(operator ?? '')}; use one of ${operators.join(', ')}` },
    ];
  const wanted = /Exist/.test(operator ?? '')
    ? 'no values'
    : /In$/.test(operator ?? '')
      ? 'values'
      : 'one value';
  const fits = {
    'no values': values.length === 0,
    values: values.length > 0,
    'one value': values.length === 1,
  };
  if (!fits[wanted])
    return [{ path, message: `has the operator ${quoted(operator ?? '')}; give it ${wanted}` }];
  return (values.length > 0 ? values : [''])
    .flatMap((value) => labelProblems(path, { [key]: value }))
    .slice(0, 1);
}
