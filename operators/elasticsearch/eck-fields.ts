// ECK's fields that pass through. Its own CRD judges them, so they follow the version that is installed. ECK acts on
// them with its own rights, so each demands of its writer the right that it would otherwise lend.
import {
  ConfigMap,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  schema,
  Secret,
  Service,
  z,
} from 'cdk8s-operator-kit';
import { Elasticsearch } from './eck.js';

const object = schema.freeForm();
const list = z.array(object).max(256);

const asInEck = <T extends z.ZodType>(type: T, what: string): z.ZodOptional<T> =>
  type.optional().describe(`As in ECK: ${what}.`);
const withSecret = <T extends z.ZodType>(type: T, at: string): T =>
  schema.requires(type, 'get', Secret, { at, name: 'secretName' });
// ECK asks the same of serviceAccountName, but only if it was started with --enforce-rbac-on-refs.
const withCluster = <T extends z.ZodType>(type: T, at: string): T =>
  schema.requires(type, 'get', Elasticsearch, { at, name: 'name', namespace: 'namespace' });

// A whole Service can take any address, or select any Pod.
const served = schema.requires(object, 'create', Service, { at: 'service' });
const servedWithTls = withSecret(served, 'tls.certificate');
const transport = schema.requires(servedWithTls, 'get', ConfigMap, {
  at: 'tls.certificateAuthorities',
  name: 'configMapName',
});
const monitoring = ['logs.elasticsearchRefs[*]', 'metrics.elasticsearchRefs[*]'].reduce(
  (type, at) => withSecret(withCluster(type, at), at),
  object,
);

/** Those of the spec. */
export const eckFields = {
  auth: asInEck(withSecret(withSecret(object, 'fileRealm[*]'), 'roles[*]'), 'file realms and roles'),
  http: asInEck(servedWithTls, 'the HTTP Service and its TLS'),
  image: asInEck(schema.image().min(1), 'the image, which must hold version'),
  monitoring: asInEck(monitoring, 'where logs and metrics are sent'),
  podDisruptionBudget: asInEck(
    schema.requires(object, 'create', PodDisruptionBudget),
    'replaces the default budget',
  ),
  remoteClusters: asInEck(withCluster(list, '[*].elasticsearchRef'), 'the clusters to connect to'),
  remoteClusterServer: asInEck(served, 'serves other clusters; ECK 2.13 has no such field'),
  revisionHistoryLimit: asInEck(z.int().min(0), 'the StatefulSet revisions to keep'),
  secureSettings: asInEck(withSecret(list, '[*]'), 'the Secrets that fill the keystore'),
  // Whoever may create Pods may act as any account of the namespace.
  serviceAccountName: asInEck(
    schema.requires(schema.objectName(), 'create', Pod),
    'checks access to other namespaces',
  ),
  transport: asInEck(transport, 'the transport Service and its TLS'),
  updateStrategy: asInEck(object, 'how many Pods change at once'),
};

/** Those of a nodeSet. */
export const eckNodeSetFields = {
  // It has the endpoints to which the keystore's credentials are sent.
  config: asInEck(schema.destination(object), 'settings for elasticsearch.yml'),
  podTemplate: asInEck(
    schema.podTemplate(),
    'merged into the Pod, with cpu and memory laid over its container elasticsearch',
  ),
  // A claim can bind or clone someone else's volume.
  volumeClaimTemplates: asInEck(
    schema.requires(list, 'create', PersistentVolumeClaim),
    'the volumes, in place of storage and storageClassName',
  ),
  zoneAwareness: asInEck(object, 'spreads the nodes over zones; ECK 2.13 has no such field'),
};
