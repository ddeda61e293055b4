import type { WebhookClientConfig } from 'kubernetes-types/admissionregistration/v1.js';
import type { JsonPatchOperation } from '../../client/resource.js';
import { certManagerAnnotation } from '../../controller/webhook-plan.js';
import type { StoredObject } from '../../kube/kind.js';
import type { Frozen } from '../../util/frozen.js';

interface Hook {
  readonly clientConfig?: WebhookClientConfig;
}

/** A webhook configuration or a CRD. */
export type CallerObject = Frozen<
  StoredObject & { webhooks?: Hook[]; spec?: { conversion?: { webhook?: Hook } } }
>;

/**
 * The patch that makes `caller` trust `bundle` wherever it calls `service`; empty if it does already. What
 * calls another Service, or is managed by cert-manager, is left alone: two writers would fight for ever.
 */
export function injection(
  caller: CallerObject,
  service: { readonly name: string; readonly namespace: string },
  bundle: string,
): JsonPatchOperation[] {
  if (caller.metadata.annotations?.[certManagerAnnotation]) return [];
  const value = Buffer.from(bundle).toString('base64');
  const hooks = [
    ...(caller.webhooks ?? []).map((hook, index) => ({ at: `/webhooks/${index}`, ...hook })),
    { at: '/spec/conversion/webhook', ...caller.spec?.conversion?.webhook },
  ];
  const changes = hooks.flatMap(({ at, clientConfig: config }): JsonPatchOperation[] => {
    const ours = config?.service?.name === service.name && config.service.namespace === service.namespace;
    return ours && config.caBundle !== value
      ? [{ op: 'add', path: `${at}/clientConfig/caBundle`, value }]
      : [];
  });
  if (changes.length === 0) return [];
  return [
    { op: 'replace', path: '/metadata/resourceVersion', value: caller.metadata.resourceVersion },
    ...changes,
  ];
}
