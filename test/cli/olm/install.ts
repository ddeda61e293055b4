// Stands in for OLM, as its source has it: what it makes of a bundle, under its own names, and how it starts the Pod.
import { parse } from 'yaml';
import type { Package } from '../../../cli/packaging/folder.js';
import { createAuthority, issueCertificate } from '../../../src/util/certificate.js';
import { folderOf } from '../../apply/support.js';
import type { TestPlane } from '../../support/plane.js';

const rbac = 'rbac.authorization.k8s.io';

export function objectsIn({ files }: Package) {
  const all = [...files].filter(([path]) => path.startsWith('manifests/')).map(([, text]) => parse(text));
  const csv = all.find(({ kind }) => kind === 'ClusterServiceVersion');
  return { csv, others: all.filter((each) => each !== csv) };
}

/** `targets` are the OperatorGroup's namespaces; none means all. Gives the account and the flags of the manager. */
export async function installLikeOlm(
  plane: TestPlane,
  bundle: Package,
  namespace: string,
  targets: string[],
) {
  const { csv, others } = objectsIn(bundle);
  const { deployments, permissions, clusterPermissions } = csv.spec.install.spec;
  const [{ name, spec }] = deployments;
  const create = (input: object[]) =>
    plane.kubectl(['create', '--validate=strict', `-n=${namespace}`, '-f', '-'], { input });

  let count = 0;
  const grant = ({ serviceAccountName, rules }: any, place?: string) => {
    const kind = place ? 'Role' : 'ClusterRole';
    const metadata = { name: `${csv.metadata.name}-${count++}`, namespace: place };
    const subjects = [{ kind: 'ServiceAccount', name: serviceAccountName, namespace }];
    const roleRef = { apiGroup: rbac, kind, name: metadata.name };
    return [
      { apiVersion: `${rbac}/v1`, kind, metadata, rules },
      { apiVersion: `${rbac}/v1`, kind: `${kind}Binding`, metadata, roleRef, subjects },
    ];
  };
  const places = targets.length > 0 ? [namespace, ...targets] : [undefined];
  const input = [
    ...permissions.flatMap((each: any) => places.flatMap((place) => grant(each, place))),
    ...clusterPermissions.flatMap((each: any) => grant(each)),
  ];
  await plane.kubectl(['create', '-f', '-'], { input });

  const service = `${name}-service`;
  const lifetimeMs = 86_400_000;
  const authority = await createAuthority({ commonName: 'olm', lifetimeMs });
  const pair = await issueCertificate(authority, {
    commonName: service,
    hosts: [`${service}.${namespace}.svc`],
    lifetimeMs,
  });
  const definitions = csv.spec.webhookdefinitions;
  const clientConfig = ({ webhookPath: path, containerPort: port }: any) => ({
    service: { name: service, namespace, path, port },
    caBundle: Buffer.from(authority.cert).toString('base64'),
  });
  const configurations = definitions.flatMap((definition: any) => {
    const { type, generateName, deploymentName, containerPort, targetPort, webhookPath, ...rest } =
      definition;
    if (type === 'ConversionWebhook') {
      for (const crd of others.filter((each) => rest.conversionCRDs.includes(each.metadata.name)))
        crd.spec.conversion.webhook.clientConfig = clientConfig(definition);
      return [];
    }
    const key = 'kubernetes.io/metadata.name';
    const namespaceSelector =
      targets.length > 0 ? { matchExpressions: [{ key, operator: 'In', values: targets }] } : {};
    return {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: type.replace('AdmissionWebhook', 'WebhookConfiguration'),
      metadata: {
        generateName: `${generateName}-`,
        labels: { 'olm.webhook-description-generate-name': generateName },
      },
      webhooks: [{ ...rest, name: generateName, namespaceSelector, clientConfig: clientConfig(definition) }],
    };
  });
  await plane.installCrds(...others.filter(({ kind }) => kind === 'CustomResourceDefinition'));
  const accounts = new Set([...permissions, ...clusterPermissions].map((each) => each.serviceAccountName));
  const [{ containerPort: port, targetPort }] = definitions;
  await create([
    ...others.filter(({ kind }) => kind !== 'CustomResourceDefinition'),
    ...[...accounts].map((name) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } })),
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: service },
      spec: { ports: [{ port, targetPort }] },
    },
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec },
    ...configurations,
  ]);

  // The kubelet's part: the volume, the downward API and $(NAME). The Pod's address is its Service's, on loopback.
  const { serviceAccountName, containers } = spec.template.spec;
  const { clusterIP } = (
    await plane.request<any>('GET', `/api/v1/namespaces/${namespace}/services/${service}`)
  ).spec;
  const fields: Record<string, string> = { "metadata.annotations['olm.targetNamespaces']": targets.join() };
  const variable = (name: string) =>
    fields[containers[0].env.find((each: any) => each.name === name).valueFrom.fieldRef.fieldPath]!;
  const mount = folderOf({ 'tls.crt': pair.cert, 'tls.key': pair.key });
  const args = containers[0].args.map((arg: string) =>
    arg
      .replace(/\$\((\w+)\)/g, (_, name) => variable(name))
      .replace('/tmp/k8s-webhook-server/serving-certs', mount)
      .replace(/(?<=-bind-address=):/, `${clusterIP}:`),
  );
  return { account: { namespace, name: serviceAccountName, user: '' }, args };
}
