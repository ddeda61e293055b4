// Each digest in the tests beside this file is what release 9cbc889 stored for these renderings, so never edit one.
// That release also builds this file, so it may use nothing newer.
import { ApiObject, JsonPatch } from 'cdk8s';
import * as kit from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import * as plus from 'cdk8s-plus-28';
import type { Construct } from 'constructs';

const { ConfigMap, CronJob, DaemonSet, Deployment, Job, Namespace, PersistentVolumeClaim } = kit;
const { access, defineController, defineKind, Secret, Service, StatefulSet, z } = kit;

const container = { name: 'main', image: 'example.com/app:1' };
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const jobSpec = (image = container.image) => ({
  template: { spec: { restartPolicy: 'Never', containers: [{ ...container, image }] } },
});
const configMap = (scope: Construct, name: string, rest: object = {}, metadata: object = {}) =>
  new Manifest(scope, name, ConfigMap, { metadata: { name, ...metadata }, ...rest });
const workload = (name: string, pod: object, metadata: object = {}) => ({
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name }, ...metadata }, spec: { containers: [container], ...pod } },
  },
});
const reading = (...envFrom: object[]) => ({ containers: [{ ...container, envFrom }] });

/** By the name of the resource. */
const renderings: Record<string, (scope: Construct, pass: kit.Pass, revision: number) => void> = {
  marks(scope) {
    configMap(scope, 'bare');
    configMap(
      scope,
      'unsorted',
      { data: { z: 'é "\n', a: '', 10: 'ten', 9: 'nine', B: 'b' } },
      { labels: { z: '1', a: '2' }, annotations: { z: '1', a: '2' } },
    );
    configMap(scope, 'patched', { data: { m: '1' } }).addJsonPatch(JsonPatch.add('/data/a', '2'));
    new ApiObject(scope, 'unnamed', { apiVersion: 'v1', kind: 'ConfigMap', data: { a: 'b' } });
    const owner = { apiVersion: 'other.example.com/v1', kind: 'Other', name: 'other', uid: 'fixed' };
    configMap(scope, 'co-owned', {}, { ownerReferences: [owner] });
    new Manifest(scope, 'text', Secret, {
      metadata: { name: 'text' },
      type: 'Opaque',
      stringData: { b: 'text', a: 'wins' },
      data: { z: 'eg==', a: 'bG9zZXM=' },
    });
    new Manifest(scope, 'only-text', Secret, {
      metadata: { name: 'only-text' },
      type: 'Opaque',
      stringData: { a: 'text' },
    });
    // What is sent has only the last of the two, but the digest is of what was rendered.
    const env = ['1', '2'].map((value) => ({ name: 'A', value }));
    new Manifest(scope, 'repeats', Deployment, workload('repeats', { containers: [{ ...container, env }] }));
  },
  kept(scope) {
    new Manifest(scope, 'data', PersistentVolumeClaim, { metadata: { name: 'data' }, spec: claim });
    new Manifest(scope, 'scratch', PersistentVolumeClaim, {
      metadata: { name: 'scratch', annotations: { 'opkit.dev/keep': 'false' } },
      spec: claim,
    });
    const annotations = { 'opkit.dev/keep': 'true', 'argocd.argoproj.io/sync-options': 'Replace=true' };
    configMap(scope, 'as-rendered', {}, { annotations });
    configMap(scope, 'by-hand', { data: { a: 'b' } });
    configMap(scope, 'by-hand-annotated', {}, { annotations: { z: '1' } });
  },
  references(scope) {
    configMap(scope, 'one', { data: { z: '1', a: '2', m: '3' }, binaryData: { b: '/w==' } });
    configMap(scope, 'two', { data: { y: '4', x: '5' } });
    configMap(scope, 'quiet', { data: { a: '6' } }, { annotations: { 'opkit.dev/roll': 'false' } });
    const items = ['z', 'a'].map((key) => ({ key, path: key }));
    const key = (name: string, key: string, optional?: boolean) => ({
      name: key.toUpperCase(),
      valueFrom: { configMapKeyRef: { name, key, optional } },
    });
    const everyWay = {
      containers: [
        {
          ...container,
          envFrom: [{ configMapRef: { name: 'one' } }, { configMapRef: { name: 'quiet' } }],
          env: [key('two', 'y'), key('two', 'absent', true), key('absent', 'k', true)],
        },
        { ...container, name: 'sidecar', envFrom: [{ configMapRef: { name: 'given' } }] },
      ],
      initContainers: [{ ...container, name: 'init', env: [key('one', 'm')] }],
      volumes: [
        { name: 'b', configMap: { name: 'one', items } },
        { name: 'a', projected: { sources: [{ configMap: { name: 'two' } }] } },
      ],
    };
    new Manifest(scope, 'every-way', Deployment, workload('every-way', everyWay));
    const two = reading({ configMapRef: { name: 'two' } });
    const { metadata, spec } = workload('stateful', two, { annotations: { z: '1', a: '2' } });
    new Manifest(scope, 'stateful', StatefulSet, { metadata, spec: { ...spec, serviceName: 'none' } });
    new Manifest(scope, 'daemon', DaemonSet, workload('daemon', two));
    new Manifest(scope, 'opted-out', Deployment, {
      ...workload('opted-out', two),
      metadata: { name: 'opted-out', annotations: { 'opkit.dev/roll': 'false' } },
    });
    const onlyQuiet = reading({ configMapRef: { name: 'quiet' } });
    new Manifest(scope, 'only-quiet', Deployment, workload('only-quiet', onlyQuiet));
    new Manifest(scope, 'nightly', CronJob, {
      metadata: { name: 'nightly' },
      spec: {
        schedule: '0 3 * * *',
        jobTemplate: { spec: { template: { spec: { restartPolicy: 'Never', ...two } } } },
      },
    });
  },
  secrets(scope, pass) {
    for (const name of ['made', 'binary']) {
      const password = pass.generated(name, 'password', { make: () => 'sesame' });
      new Manifest(scope, name, Secret, { metadata: { name }, stringData: { user: 'admin', password } });
    }
    const env = [{ name: 'P', valueFrom: { secretKeyRef: { name: 'made', key: 'password' } } }];
    const volumes = [{ name: 'given', secret: { secretName: 'given' } }];
    const pod = { containers: [{ ...container, env }], volumes };
    new Manifest(scope, 'salted', Deployment, workload('salted', pod));
  },
  plus(scope) {
    const config = new plus.ConfigMap(scope, 'config', { data: { a: 'b' } });
    const server = new plus.Deployment(scope, 'server', {
      containers: [{ image: container.image, portNumber: 80, envFrom: [plus.Env.fromConfigMap(config)] }],
    });
    server.exposeViaService();
  },
  jobs(scope) {
    for (const name of ['migrate', 'fails'])
      new Manifest(scope, name, Job, {
        metadata: { name },
        spec: { ...jobSpec(`example.com/${name}:1`), ttlSecondsAfterFinished: 3600 },
      });
  },
  schedule(_scope, pass) {
    pass.schedule('30 4 1 1 *', 'Asia/Tokyo');
  },
  login(scope, pass) {
    const stringData = { password: pass.generated('login', 'password') };
    new Manifest(scope, 'login', Secret, { metadata: { name: 'login' }, stringData });
    new Manifest(scope, 'server', Deployment, workload('login', reading({ secretRef: { name: 'login' } })));
  },
  yearly(scope, pass) {
    if (pass.schedule('17 3 9 7 *').due) configMap(scope, 'due');
  },
  web(scope, _pass, revision) {
    configMap(scope, 'web', { data: { revision: String(revision) } });
    new Manifest(scope, 'server', Deployment, workload('web', reading({ configMapRef: { name: 'web' } })));
    if (revision < 3)
      new Manifest(scope, 'service', Service, {
        metadata: { name: 'web' },
        spec: { selector: { app: 'web' }, ports: [{ port: 80 }] },
      });
  },
  steps(scope, pass) {
    const spec = { ...jobSpec(), ttlSecondsAfterFinished: 3600 };
    pass.order(
      new Manifest(scope, 'first', Job, { metadata: { name: 'first' }, spec }),
      configMap(scope, 'then'),
    );
  },
};

const kind = { group: 'pins.example.com', version: 'v1', spec: z.object({ revision: z.int().default(1) }) };
const Pin = defineKind({ ...kind, kind: 'Pin' });
const Tenant = defineKind({ ...kind, kind: 'Tenant', scope: 'Cluster' });

export const operator = kit.defineOperator({
  name: 'pins',
  controllers: [
    defineController(Pin, {
      owns: [
        ConfigMap,
        CronJob,
        DaemonSet,
        Deployment,
        Job,
        PersistentVolumeClaim,
        Secret,
        Service,
        StatefulSet,
      ],
      uses: { configMaps: access(ConfigMap, 'read'), secrets: access(Secret, 'read') },
      render: (scope, { metadata, spec }, _uses, pass) =>
        renderings[metadata.name]!(scope, pass, spec.revision),
    }),
    defineController(Tenant, {
      owns: [Namespace, Job, Deployment],
      render(scope, { metadata: { name } }) {
        // As a chart would stamp it.
        new ApiObject(scope, 'home', {
          apiVersion: 'v1',
          kind: 'Namespace',
          metadata: { name, namespace: 'x' },
        });
        new Manifest(scope, 'setup', Job, { metadata: { name: 'setup', namespace: name }, spec: jobSpec() });
        // This controller cannot watch ConfigMaps.
        const unwatched = workload('unwatched', reading({ configMapRef: { name: 'given' } }));
        new Manifest(scope, 'unwatched', Deployment, {
          ...unwatched,
          metadata: { name: 'unwatched', namespace: name },
        });
      },
      finalize() {},
    }),
  ],
});
