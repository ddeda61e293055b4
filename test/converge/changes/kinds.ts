// For each kind, the valid objects from which its forms are drawn.
import * as kit from 'cdk8s-operator-kit';
import { externalKind, type Kind } from 'cdk8s-operator-kit';
import type { Samples } from './forms.js';

export const Widget = externalKind({
  group: 'example.com',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
});
export const Elasticsearch = externalKind({
  group: 'elasticsearch.k8s.elastic.co',
  version: 'v1',
  kind: 'Elasticsearch',
  plural: 'elasticsearches',
});

const [string, integer, boolean] = ['string', 'integer', 'boolean'].map((type) => ({ type }));
const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const list = (items: unknown, more = {}) => ({ type: 'array', items, ...more });
const keyed = (key: string, properties: object) =>
  list(object(properties, { required: [key] }), {
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': [key],
  });

/** One field of each sort that an apply treats in its own way. */
const widgetSpec = object({
  size: integer,
  instances: integer,
  readOnly: boolean,
  mode: { ...string, enum: ['Fast', 'Safe'], default: 'Safe' },
  tags: list(string, { 'x-kubernetes-list-type': 'set' }),
  mounts: list(
    object({ path: string, readOnly: boolean, options: object({ sync: boolean }) }, { required: ['path'] }),
  ),
  users: keyed('name', { name: string, admin: boolean, quota: object({ files: integer }) }),
  limits: { type: 'object', additionalProperties: string },
  values: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  podDisruptionBudget: object({
    metadata: object({ name: string }),
    spec: object({ minAvailable: integer }),
  }),
  source: object(
    { git: object({ branch: { ...string, default: 'main' } }), bucket: object({ name: string }) },
    { maxProperties: 1 },
  ),
  service: object({
    type: { ...string, enum: ['ClusterIP', 'LoadBalancer'] },
    ports: keyed('port', { port: integer, nodePort: integer }),
  }),
});

const crdSpec = (plural: string, kind: string, spec: object, more = {}) => ({
  group: 'example.com',
  names: { kind, plural },
  scope: 'Namespaced',
  versions: [
    { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: object({ spec }) }, ...more },
  ],
});

export const widgetCrd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: crdSpec('widgets', 'Widget', widgetSpec, {
    subresources: { scale: { specReplicasPath: '.spec.instances', statusReplicasPath: '.status.instances' } },
  }),
};

/** No such group is served, so a role grants nothing and a webhook is never called. */
export const rule = { apiGroups: ['none.example.com'], resources: ['things'], verbs: ['get'] };

/** Each is replaced by a value that no other object has. */
export const unique = { name: 'UNIQUE-NAME', port: 'UNIQUE-PORT', address: 'UNIQUE-ADDRESS' };

export const samples: Samples = {
  image: ['app:2', 'app:latest'],
  clusterIP: ['None', unique.address],
  clusterIPs: [['None']],
  nodePort: [unique.port],
  healthCheckNodePort: [unique.port],
  externalIPs: [['192.0.2.1']],
  loadBalancerSourceRanges: [['192.0.2.0/24']],
  ip: ['192.0.2.1'],
  cidr: ['192.0.2.0/24'],
  path: ['/a', 'a'],
  mountPath: ['/a', '/b'],
  fieldPath: ['metadata.name'],
  timeZone: ['Etc/UTC'],
  schedule: ['1 * * * *'],
  apiGroups: [rule.apiGroups],
  verbs: [rule.verbs],
  nonResourceURLs: [[]],
  'secrets[]': [{ name: 'a' }],
  'imagePullSecrets[]': [{ name: 'a' }, { name: 'b' }],
  'tolerations[]': [{ key: 'a' }, { key: 'b' }],
};

const labels = { app: 'web' };
const pod = { containers: [{ name: 'app', image: 'app:1' }] };
const workload = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } };
const job = { template: { spec: { ...pod, restartPolicy: 'Never' } } };
const ports = [{ name: 'http', port: 80 }];
const accessModes = ['ReadWriteOnce'];
const binding = (kind: string) => ({
  roleRef: { apiGroup: kit.Role.group, kind, name: 'a' },
  subjects: [{ kind: 'User', name: 'a' }],
});
const webhooks = [
  {
    name: 'idle.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { name: 'none', namespace: 'default' } },
  },
];
const search = { version: '8.19.19', nodeSets: [{ name: 'all', count: 1 }] };
const balancer = { type: 'LoadBalancer', ports };

export const bases: readonly (readonly [Kind, ...object[]])[] = [
  [kit.ConfigMap, { data: { a: '1' } }],
  [kit.Secret, { data: { a: 'MQ==' } }],
  [kit.Event, { involvedObject: { kind: 'Pod', name: 'a', namespace: 'event' } }],
  [kit.LimitRange, { spec: { limits: [{ type: 'Container' }] } }],
  [kit.Namespace, {}],
  [kit.Node, { spec: {} }],
  [kit.PersistentVolume, { spec: { accessModes, capacity: { storage: '1Gi' }, hostPath: { path: '/a' } } }],
  [kit.PersistentVolumeClaim, { spec: { accessModes, resources: { requests: { storage: '1Gi' } } } }],
  [kit.Pod, { spec: pod }],
  [kit.ResourceQuota, { spec: {} }],
  [
    kit.Service,
    { spec: { ports, selector: labels } },
    { spec: { ...balancer, externalTrafficPolicy: 'Local' } },
    { spec: { ports, selector: labels, clusterIP: 'None' } },
  ],
  [kit.ServiceAccount, {}],
  [kit.DaemonSet, { spec: workload }],
  [kit.Deployment, { spec: workload }],
  [kit.ReplicaSet, { spec: workload }],
  [kit.StatefulSet, { spec: { ...workload, serviceName: 'web' } }],
  [
    kit.HorizontalPodAutoscaler,
    { spec: { maxReplicas: 5, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } } },
  ],
  [kit.CronJob, { spec: { schedule: '0 * * * *', jobTemplate: { spec: job } } }],
  [kit.Job, { spec: job }],
  [kit.Lease, { spec: {} }],
  [kit.Ingress, { spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } } }],
  [kit.NetworkPolicy, { spec: { podSelector: {} } }],
  [kit.PodDisruptionBudget, { spec: {} }],
  [kit.ClusterRole, { rules: [rule] }],
  [kit.ClusterRoleBinding, binding('ClusterRole')],
  [kit.Role, { rules: [rule] }],
  [kit.RoleBinding, binding('Role')],
  [kit.StorageClass, { provisioner: 'example.com/none' }],
  [kit.MutatingWebhookConfiguration, { webhooks }],
  [kit.ValidatingWebhookConfiguration, { webhooks }],
  [kit.CustomResourceDefinition, { spec: crdSpec(unique.name, `K${unique.name}k`, object({})) }],
  [Widget, { spec: { size: 1 } }, { spec: { service: { type: 'LoadBalancer', ports: [{ port: 80 }] } } }],
  [Elasticsearch, { spec: search }, { spec: { ...search, http: { service: { spec: balancer } } } }],
];
