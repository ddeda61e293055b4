// The manager's Deployment, as OLM must start it.
import type { Container, PodSpec } from 'kubernetes-types/core/v1.js';
import type { Manager } from '../packaging/operator-parts.js';
import type { Watch } from '../packaging/watch.js';

export const certDir = '/tmp/k8s-webhook-server/serving-certs';
const certManagerVolume = 'webhook-certificate';
const imageUser = 65532;

export function deploymentSpec(
  { deployment, container }: Manager,
  watch: Watch,
  webhookArgs: readonly string[],
): object {
  const { template } = deployment.spec;
  const pod = template.spec as PodSpec;
  const withoutCertificate = <T extends { name: string }>(list: T[] = []): T[] | undefined => {
    const rest = list.filter(({ name }) => name !== certManagerVolume);
    return rest.length > 0 ? rest : undefined;
  };
  const targets = {
    name: 'OLM_TARGET_NAMESPACES',
    valueFrom: { fieldRef: { fieldPath: "metadata.annotations['olm.targetNamespaces']" } },
  };
  const manager: Container = {
    ...container,
    args: [
      ...watch.args.filter((arg) => !arg.startsWith('--webhook-cert-dir')),
      ...webhookArgs,
      ...(watch.fixed ? [] : [`--target-namespaces=$(${targets.name})`]),
    ],
    env: [...(container.env ?? []), targets],
    volumeMounts: withoutCertificate(container.volumeMounts),
  };
  // OpenShift refuses fixed ids, and elsewhere the image's own user has these.
  const securityContext = Object.fromEntries(
    Object.entries(pod.securityContext ?? {}).filter(([, value]) => value !== imageUser),
  );
  const spec = {
    ...pod,
    securityContext,
    containers: pod.containers.map((each) => (each === container ? manager : each)),
    volumes: withoutCertificate(pod.volumes),
  };
  const { name, labels } = deployment.metadata;
  return { name, label: labels, spec: { ...deployment.spec, template: { ...template, spec } } };
}
