// Takes over what the Go monitor-operator made. Each step follows from the cluster as it is, so a crash loses nothing.
import { ApiObject, JsonPatch } from 'cdk8s';
import {
  access,
  ConfigMap,
  Deployment,
  PersistentVolumeClaim,
  Pod,
  ReplicaSet,
  Service,
  TerminalError,
} from 'cdk8s-operator-kit';
import type { Frozen, Handle, Kind, Pass, Stored } from 'cdk8s-operator-kit';
import { MonitoringStack } from 'cdk8s-operator-kit/constructs';
import type { Construct } from 'constructs';
import type { PodSpec } from 'kubernetes-types/core/v1.js';
import { MonitorStack } from './kind.js';
import { renderedObject } from '../shared/rendered.js';

type Stack = Frozen<Stored<typeof MonitorStack>>;
type AnyObject = Pick<Stack, 'metadata'>;

const finalizer = 'monitoring.cillian.website/finalizer';
const component = 'app.kubernetes.io/component';
// spec.labels could change the value of any of its labels. This is the one that it could not work without.
const labelled = `${component} in (prometheus,grafana),app.kubernetes.io/part-of`;
const notOurs = `${labelled},!opkit.dev/workload`;
const portNames = [
  ['prometheus', 'web'],
  ['grafana', 'grafana'],
] as const;
const ignoredPortAnnotation = 'opkit.dev/ignored-node-port';

export const goUses = {
  stacks: access(MonitorStack, 'patch'),
  goClaims: access(PersistentVolumeClaim, 'read', 'patch').matching(labelled),
  goDeployments: access(Deployment, 'read', 'delete').matching(notOurs),
  goConfigMaps: access(ConfigMap, 'read', 'delete').matching(notOurs),
  goReplicaSets: access(ReplicaSet, 'read').matching(notOurs),
  goPods: access(Pod, 'read').matching(notOurs),
};

export type GoUses = {
  readonly [Name in keyof typeof goUses]: Handle<
    (typeof goUses)[Name]['kind'],
    (typeof goUses)[Name]['verbs'][number]
  >;
};

function isOwnedBy({ metadata }: AnyObject, self: Stack): boolean {
  // By name, as a restore gives the stack another UID.
  return !!metadata.ownerReferences?.some(
    ({ apiVersion, kind, name, controller }) =>
      controller &&
      apiVersion === MonitorStack.apiVersion &&
      kind === MonitorStack.kind &&
      name === self.metadata.name,
  );
}

/** Whether the Go operator made `object` for this stack. One that has lost its owner is known by its labels. */
export function isGoChild(object: AnyObject, self: Stack): boolean {
  const { labels = {}, ownerReferences } = object.metadata;
  if (ownerReferences?.length) return isOwnedBy(object, self);
  const marks = { name: 'monitor-operator', 'managed-by': 'monitor-operator', instance: self.metadata.name };
  return Object.entries(marks).every(([key, value]) => labels[`app.kubernetes.io/${key}`] === value);
}

/** The first thing that runs the old Prometheus on the claim, or could start it again. */
function claimUser(self: Stack, uses: GoUses): string | undefined {
  const claim = `${self.metadata.name}-prometheus-data`;
  const usesClaim = (pod?: Frozen<PodSpec>): boolean =>
    !!pod?.containers.some(({ name }) => name === 'prometheus') &&
    !!pod.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === claim);
  const users = {
    Deployment: uses.goDeployments.list({ where: ({ spec }) => usesClaim(spec?.template.spec) }),
    ReplicaSet: uses.goReplicaSets.list({
      where: ({ spec }) => spec?.replicas !== 0 && usesClaim(spec?.template?.spec),
    }),
    // One that is terminating still writes.
    Pod: uses.goPods.list({
      where: ({ spec, status }) => usesClaim(spec) && !['Succeeded', 'Failed'].includes(status?.phase ?? ''),
    }),
  };
  return Object.entries(users).flatMap(([kind, all]) =>
    all.map(({ metadata }) => `${kind} ${metadata.name}`),
  )[0];
}

export function goDeployment(
  program: string,
  self: Stack,
  uses: GoUses,
): Frozen<Stored<typeof Deployment>> | undefined {
  const live = uses.goDeployments.get(`${self.metadata.name}-${program}`);
  return live && isGoChild(live, self) ? live : undefined;
}

/** Whether the Go operator's Prometheus runs on another configuration than the spec's, which may then not load. */
export function changesGoConfig(self: Stack, uses: GoUses): boolean {
  const { config } = self.spec.prometheus;
  const inUse = uses.goConfigMaps.get(`${self.metadata.name}-prometheus-config`)?.data?.['prometheus.yml'];
  return !!config?.trim() && config !== inUse && !!goDeployment('prometheus', self, uses);
}

/** The Go operator gave a LoadBalancer no `nodePort`. Applying that value now would cut off the port in use. */
function isIgnoredNodePort(
  wanted: Stack['spec']['grafana']['service'],
  { metadata, spec }: Frozen<Stored<typeof Service>>,
): boolean {
  if (wanted?.type !== 'LoadBalancer' || !wanted.nodePort || spec?.type !== 'LoadBalancer') return false;
  if (metadata.labels?.['opkit.dev/workload'])
    return metadata.annotations?.[ignoredPortAnnotation] === String(wanted.nodePort);
  return spec.ports?.[0]?.nodePort !== wanted.nodePort;
}

/** Adapts the rendered stack to what the Go operator left. Says what Prometheus waits for, if it must wait. */
export function fitToGoObjects(
  scope: Construct,
  self: Stack,
  uses: GoUses,
  pass: Pick<Pass<typeof Service>, 'child' | 'order' | 'event'>,
): string | undefined {
  const { metadata, spec } = self;
  if (metadata.finalizers?.includes(finalizer) && spec.labels?.[component] !== undefined) {
    const message = `spec.labels sets ${component}, which hides the Go operator's Pods; delete its Deployments ${metadata.name}-prometheus and ${metadata.name}-grafana, wait until their Pods are gone, and remove the finalizer ${finalizer}`;
    throw new TerminalError('CannotMigrate', message);
  }
  const objects = scope.node.findAll().filter((each) => ApiObject.isApiObject(each));
  const rendered = (kind: Pick<Kind, 'kind'>, suffix: string): ApiObject | undefined =>
    renderedObject(scope, kind, `${metadata.name}-${suffix}`);

  // The server may refuse the spec's size for the claim, and then the old Pods must keep their Services and files.
  const oldClaim = uses.goClaims.get(`${metadata.name}-prometheus-data`);
  const claim = oldClaim?.metadata.labels?.['opkit.dev/workload']
    ? undefined
    : rendered(PersistentVolumeClaim, 'prometheus-data');
  if (claim && oldClaim?.status?.phase === 'Bound')
    pass.order(
      claim,
      objects.filter((each) => each !== claim),
    );
  for (const [program, name] of portNames) {
    const service = rendered(Service, program);
    const live = service && pass.child(Service, service.name);
    if (!live?.spec?.ports?.some((port) => port.name === name)) continue;
    // An Ingress or a ServiceMonitor may refer to a port by its name.
    service?.addJsonPatch(JsonPatch.replace('/spec/ports/0/name', name));
    if (!isIgnoredNodePort(spec[program].service, live)) continue;
    const nodePort = String(spec[program].service?.nodePort);
    service?.metadata.addAnnotation(ignoredPortAnnotation, nodePort);
    service?.addJsonPatch(JsonPatch.remove('/spec/ports/0/nodePort'));
    if (live.metadata.annotations?.[ignoredPortAnnotation]) continue;
    const message = `spec.${program}.service.nodePort is ${nodePort}, which the Go operator ignored; the load balancer keeps port ${live.spec.ports[0]?.nodePort} until you change the field`;
    pass.event('Warning', 'NodePortIgnored', message);
  }
  // Its selector cannot be changed. It has no volume to lose.
  if (goDeployment('grafana', self, uses))
    rendered(Deployment, 'grafana')?.metadata.addAnnotation('opkit.dev/recreate', 'true');

  // With no replica, the server still checks the StatefulSet before the old Prometheus is stopped.
  const user = claimUser(self, uses);
  if (!user) return undefined;
  objects.find(({ kind }) => kind === 'StatefulSet')?.addJsonPatch(JsonPatch.replace('/spec/replicas', 0));
  return `Prometheus starts when the Go operator's ${user} is gone, as they would share a volume`;
}

/** Once the new children stand, deletes the old workloads, and the ConfigMaps that were not adopted. */
export async function retireGoObjects(self: Stack, uses: GoUses, pass: Pick<Pass, 'event'>): Promise<void> {
  const isNew =
    self.metadata.finalizers?.includes(finalizer) ||
    self.status?.observedGeneration !== self.metadata.generation;
  if (isNew) warnOfGoDefaults(self, pass);
  const { name } = self.metadata;
  // The new Grafana has replaced the old one if it has the same name. A long name is shortened.
  const isReplaced =
    self.spec.grafana.enabled && MonitoringStack.names({ name }).grafana.workload === `${name}-grafana`;
  for (const program of isReplaced ? ['prometheus'] : ['prometheus', 'grafana']) {
    const live = goDeployment(program, self, uses);
    if (live) await uses.goDeployments.delete(live);
  }
  for (const suffix of ['prometheus-config', 'grafana-datasources']) {
    const live = uses.goConfigMaps.get(`${name}-${suffix}`);
    if (live && isGoChild(live, self)) await uses.goConfigMaps.delete(live);
  }
  await releaseGoStack(self, uses);
}

/** Removes the Go operator's finalizer. Before that it frees the claim, which would be collected with the stack. */
export async function releaseGoStack(self: Stack, uses: GoUses): Promise<void> {
  // The runtime has freed a claim that was rendered. This is for one that the spec no longer names.
  const claim = uses.goClaims.get(`${self.metadata.name}-prometheus-data`);
  if (claim && isOwnedBy(claim, self) && self.spec.prometheus?.storage?.retain !== false) {
    await uses.goClaims.edit(claim, ({ metadata }) => delete metadata.ownerReferences);
  }
  if (!self.metadata.finalizers?.includes(finalizer)) return;
  await uses.stacks.edit(self, ({ metadata }) => {
    metadata.finalizers = metadata.finalizers?.filter((each) => each !== finalizer);
  });
}

/** The Go operator's CRD wrote these into every stack that left them out. */
function warnOfGoDefaults({ spec }: Stack, pass: Pick<Pass, 'event'>): void {
  const { enabled, adminPassword, adminPasswordSecretRef } = spec.grafana;
  if (enabled && adminPassword === 'admin' && !adminPasswordSecretRef) {
    const message =
      "Grafana's password is the well-known default; remove it from spec.grafana to have one generated";
    pass.event('Warning', 'DefaultPassword', message);
  }
  for (const program of ['prometheus', 'grafana'] as const) {
    if (!spec[program].enabled || spec[program].tag !== 'latest') continue;
    pass.event(
      'Warning',
      'LatestTag',
      `spec.${program}.tag is latest, so any restart may bring a new major version; name a version`,
    );
  }
}
