// The objects that a bundle holds beside its ClusterServiceVersion.
import type { Subject } from 'kubernetes-types/rbac/v1.js';
import { certManagerAnnotation } from '../../src/controller/webhook-plan.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { stringify } from '../../src/util/exact-json.js';
import { dig, type Json } from '../../src/util/json.js';
import { isWebhookConfiguration, type Manager } from '../packaging/operator-parts.js';
import { standIns } from '../packaging/project.js';
import { isConverted, serviceOf } from './webhooks.js';

// The bundle validators also take a PodMonitor, but OLM v0 fails the whole install on one.
const installable = (
  'ClusterRole ClusterRoleBinding ConfigMap ConsoleCLIDownload ConsoleLink ConsolePlugin ConsoleQuickStart ' +
  'ConsoleYAMLSample CustomResourceDefinition NetworkPolicy PodDisruptionBudget PriorityClass ' +
  'PrometheusRule Role RoleBinding Secret Service ServiceAccount ServiceMonitor VerticalPodAutoscaler'
).split(' ');

/** Whether OLM does its job: the namespace, and all that serves and certifies the webhooks. */
export function isOlmsJob(manager: Manager, object: KubeObject): boolean {
  const { kind, metadata } = object;
  if (kind === 'Namespace') return metadata.name === standIns.OPKIT_NAMESPACE;
  const names = {
    Service: '',
    '(Cluster)?Role(Binding)?': '-(certificate|injector)-role(binding)?',
    'Certificate|Issuer': '(-ca|-self-signed)?',
  };
  return (
    isWebhookConfiguration(manager, object) ||
    Object.entries(names).some(([kinds, suffix]) =>
      new RegExp(`^(${kinds})/${manager.name}-webhook${suffix}$`).test(`${kind}/${metadata.name}`),
    )
  );
}

/** The object with no namespace, as OLM puts it in the one that it installs to. `suggested` is the likely one. */
export function toManifest(manager: Manager, object: KubeObject, suggested: string): KubeObject {
  const withoutOwn = <T extends { namespace?: string }>(named: T): T =>
    named.namespace === standIns.OPKIT_NAMESPACE ? { ...named, namespace: undefined } : named;
  const manifest = structuredClone({ ...object, metadata: withoutOwn(object.metadata) });
  if (object.kind === 'RoleBinding') {
    // In a RoleBinding, an account with no namespace is one in the binding's own.
    const { subjects } = object as { subjects?: Subject[] };
    Object.assign(manifest, { subjects: subjects?.map(withoutOwn) });
  }
  if (isConverted(manager, object)) {
    // OLM points it at its Service. Until then a conversion fails, where having no webhook would drop fields.
    const service = dig(manifest, 'spec', 'conversion', 'webhook', 'clientConfig', 'service') as Json;
    Object.assign(service, { name: serviceOf(manager), namespace: suggested });
    delete (manifest.metadata.annotations as Json | undefined)?.[certManagerAnnotation];
  }
  return manifest;
}

/** Why OLM cannot install it, if it cannot. */
export function obstacleTo(manifest: KubeObject): string | undefined {
  if (!installable.includes(manifest.kind)) return 'OLM installs no such kind from a bundle';
  if (manifest.metadata.namespace) return "OLM installs only into the operator's namespace";
  return namesNamespace(manifest);
}

export function namesNamespace(value: unknown): string | undefined {
  return stringify(value).includes(standIns.OPKIT_NAMESPACE)
    ? "it names the operator's namespace, which is chosen at install"
    : undefined;
}
