import type { KeyToPath, PodSpec, PodTemplateSpec } from 'kubernetes-types/core/v1.js';
import { ConfigMap, Secret } from '../../../kube/built-in.js';
import { isBuiltIn } from '../../../kube/groups.js';
import { idOf, type KubeObject } from '../../../kube/kind.js';
import { dig } from '../../../util/json.js';
import type { Child } from './child.js';

/** A Pod's use of a ConfigMap or Secret. */
export interface Reference {
  readonly kind: 'ConfigMap' | 'Secret';
  readonly name: string;
  /** Undefined when it uses them all. */
  readonly keys?: readonly string[];
  readonly optional: boolean;
}

interface Source {
  readonly name?: string;
  readonly key?: string;
  readonly items?: readonly KeyToPath[];
  readonly optional?: boolean;
}

/** The Pod template of a workload that rolls when its template changes. */
export function rollingTemplate({ kind, object }: Child): PodTemplateSpec | undefined {
  if (kind.group !== 'apps' || !['Deployment', 'StatefulSet', 'DaemonSet'].includes(kind.kind))
    return undefined;
  return (object.spec as { template?: PodTemplateSpec } | undefined)?.template;
}

export function podSpecOf(object: Child['object']): PodSpec | undefined {
  if (!isBuiltIn(object)) return undefined;
  const template = dig(object, 'spec', 'jobTemplate', 'spec', 'template') ?? dig(object, 'spec', 'template');
  return dig(object.kind === 'Pod' ? object : template, 'spec') as PodSpec | undefined;
}

/** Every ConfigMap and Secret that the Pod's containers can see, in the order written, but for those of `ignoredVolumes`. */
export function referencesOf({ spec }: PodTemplateSpec, ignoredVolumes: readonly string[] = []): Reference[] {
  const found: Reference[] = [];
  const add = (configMap: Source | undefined, secret: Source | undefined): void => {
    const { name, key, items, optional = false } = configMap ?? secret ?? {};
    const keys = key ? [key] : items?.length ? items.map((item) => item.key) : undefined;
    if (name) found.push({ kind: configMap ? 'ConfigMap' : 'Secret', name, keys, optional });
  };
  for (const { name, configMap, secret, projected } of spec?.volumes ?? []) {
    if (ignoredVolumes.includes(name)) continue;
    add(configMap, secret && { ...secret, name: secret.secretName });
    for (const source of projected?.sources ?? []) add(source.configMap, source.secret);
  }
  for (const { env = [], envFrom = [] } of [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])]) {
    for (const { valueFrom } of env) add(valueFrom?.configMapKeyRef, valueFrom?.secretKeyRef);
    for (const { configMapRef, secretRef } of envFrom) add(configMapRef, secretRef);
  }
  return found;
}

export function configId({ kind, name }: Reference, namespace: string | undefined): string {
  return idOf({ kind: kind === 'Secret' ? Secret : ConfigMap, metadata: { name, namespace } });
}

/** Whether `object` is the one that a Pod in `namespace` refers to. */
export function isReferredTo(
  object: KubeObject,
  { kind, name }: Reference,
  namespace: string | undefined,
): boolean {
  const { metadata } = object;
  return (
    object.apiVersion === 'v1' &&
    object.kind === kind &&
    metadata.name === name &&
    metadata.namespace === namespace
  );
}
