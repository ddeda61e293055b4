// What someone who has only the reference operators' editor roles can have them do.
import { afterAll, describe, expect, test } from 'vitest';
import { Elasticsearch } from '../../../operators/elasticsearch/eck.js';
import { MyCustomResource1 as Search } from '../../../operators/elasticsearch/kind.js';
import { MonitorStack } from '../../../operators/monitor-stack/kind.js';
import { operator } from '../../../operators/operator.js';
import { Redis } from '../../../operators/redis/kind.js';
import {
  ConfigMap,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  Secret,
  Service,
  type Kind,
} from '../../../src/index.js';
import { installDist, until, type Account } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { serviceAddress, startReplica } from './site.js';
import { store, writerAs, writerIn, type Grant } from './writers.js';

const editorRoles = operator.kinds.map(({ kind }) => `opkit-${kind.toLowerCase()}-editor-role`);
const size = { elastic_configuration: { cpu: 1, memory: '2Gi' } };
const ref = { name: 'db' };
const repository = 's3:https://s3.example.com/a';
const backup = { schedule: '0 0 * * *', repository, secretRef: ref };
const remoteWrite = [{ url: 'https://a.example.com', bearerTokenSecretRef: ref }];
const privileged = {
  spec: {
    serviceAccountName: 'other',
    containers: [{ name: 'elasticsearch', securityContext: { privileged: true } }],
  },
};
const claim = {
  metadata: { name: 'elasticsearch-data' },
  spec: { accessModes: ['ReadWriteOnce'], volumeName: 'theirs', resources: { requests: { storage: '1Gi' } } },
};
const pods: Grant = ['create', Pod];
const secret: Grant = ['get', Secret, 'db'];
const cluster: Grant = ['get', Elasticsearch, 'theirs'];
const theirs = { name: 'theirs', namespace: 'default' };

/** The field, a spec that sets it, and the right that it takes. */
const cases: [string, Kind, object, Grant][] = [
  ['nodeSets[0].podTemplate', Search, { nodeSets: [{ name: 'a', podTemplate: privileged }] }, pods],
  ['image', Search, { image: 'mine' }, pods],
  ['serviceAccountName', Search, { serviceAccountName: 'other' }, pods],
  ['secureSettings[0]', Search, { secureSettings: [{ secretName: 'db' }] }, secret],
  ['auth.fileRealm[0]', Search, { auth: { fileRealm: [{ secretName: 'db' }] } }, secret],
  ['auth.roles[0]', Search, { auth: { roles: [{ secretName: 'db' }] } }, secret],
  ['http.tls.certificate', Search, { http: { tls: { certificate: { secretName: 'db' } } } }, secret],
  [
    'transport.tls.certificate',
    Search,
    { transport: { tls: { certificate: { secretName: 'db' } } } },
    secret,
  ],
  [
    'transport.tls.certificateAuthorities',
    Search,
    { transport: { tls: { certificateAuthorities: { configMapName: 'ca' } } } },
    ['get', ConfigMap, 'ca'],
  ],
  [
    'monitoring.logs.elasticsearchRefs[0]',
    Search,
    { monitoring: { logs: { elasticsearchRefs: [{ secretName: 'db' }] } } },
    secret,
  ],
  [
    'monitoring.metrics.elasticsearchRefs[0]',
    Search,
    { monitoring: { metrics: { elasticsearchRefs: [theirs] } } },
    cluster,
  ],
  [
    'remoteClusters[0].elasticsearchRef',
    Search,
    { remoteClusters: [{ name: 'a', elasticsearchRef: theirs }] },
    cluster,
  ],
  [
    'elasticsearchRef.name',
    Search,
    { elasticsearchRef: { name: 'theirs' } },
    ['patch', Elasticsearch, 'theirs'],
  ],
  [
    'http.service',
    Search,
    { http: { service: { spec: { externalIPs: ['192.0.2.1'] } } } },
    ['create', Service],
  ],
  [
    'podDisruptionBudget',
    Search,
    { podDisruptionBudget: { spec: { selector: {} } } },
    ['create', PodDisruptionBudget],
  ],
  [
    'nodeSets[0].volumeClaimTemplates',
    Search,
    { nodeSets: [{ name: 'a', volumeClaimTemplates: [claim] }] },
    ['create', PersistentVolumeClaim],
  ],
  ['image', Redis, { image: 'mine' }, pods],
  ['tag', Redis, { tag: '5' }, pods],
  ['priorityClassName', Redis, { priorityClassName: 'high' }, pods],
  ['podAnnotations', Redis, { podAnnotations: { 'sidecar.istio.io/proxyImage': 'mine' } }, pods],
  ['passwordSecretRef', Redis, { passwordSecretRef: ref }, secret],
  ['imagePullSecrets[0].name', Redis, { imagePullSecrets: [ref] }, secret],
  ['backup.secretRef.name', Redis, { backup }, secret],
  ['restoreFrom.secretRef.name', Redis, { restoreFrom: { repository, secretRef: ref } }, secret],
  ['restoreFrom.image', Redis, { restoreFrom: { image: 'mine' } }, pods],
  ['prometheus.image', MonitorStack, { prometheus: { image: 'mine' } }, pods],
  ['prometheus.config', MonitorStack, { prometheus: { config: 'global: {}' } }, pods],
  ['prometheus.remoteWrite[0].bearerTokenSecretRef', MonitorStack, { prometheus: { remoteWrite } }, secret],
  [
    'prometheus.alertmanagers[0].bearerTokenSecretRef',
    MonitorStack,
    { prometheus: { alertmanagers: remoteWrite } },
    secret,
  ],
  ['prometheus.backup.secretRef.name', MonitorStack, { prometheus: { backup } }, secret],
  ['grafana.image', MonitorStack, { grafana: { image: 'mine' } }, pods],
  ['grafana.adminPasswordSecretRef', MonitorStack, { grafana: { adminPasswordSecretRef: ref } }, secret],
];
const specOf = (kind: Kind, spec: object) => (kind === Search ? { ...size, ...spec } : spec);

const plane = usePlane({ controllerManager: false, crowd: false });
let account: Account;
let ns: string;
let editor: Awaited<ReturnType<typeof writerIn>>;

plane.beforeAll(async () => {
  account = await installDist(plane);
  ns = await plane.namespace();
  editor = await writerIn(plane, ns, editorRoles);
  await until(async () => (await editor.create(Redis, { image: 'mine' })).includes('failed calling webhook'));
  const restoreFrom = { secretRef: { name: 'old' } };
  await store(plane, Redis, ns, 'a', {
    image: 'theirs',
    passwordSecretRef: { name: 'login' },
    backup,
    restoreFrom,
  });
  await store(plane, MonitorStack, ns, 'a', {
    prometheus: { remoteWrite },
    grafana: { adminPasswordSecretRef: ref },
  });
  await store(plane, Search, ns, 'a', {
    ...size,
    secureSettings: [{ secretName: 'db' }],
    nodeSets: [{ name: 'a', podTemplate: privileged }],
  });
  await store(plane, Search, ns, 'sizer', { ...size, elasticsearchRef: { name: 'theirs' } });
});

describe('with no operator', () => {
  test('an editor is refused each field, and admitted with its right', async () => {
    const holders = new Map<Grant, typeof editor>();
    for (const [field, kind, spec, right] of cases) {
      expect(await editor.create(kind, specOf(kind, spec)), field).toContain(
        `.needs-${right[0]}-${right[1].plural}`,
      );
      if (!holders.has(right)) {
        holders.set(right, await writerIn(plane, ns, editorRoles));
        await holders.get(right)!.grant([right], right === cluster ? theirs.namespace : ns);
      }
      expect(await holders.get(right)!.create(kind, specOf(kind, spec)), field).toBe('');
    }
  });

  test('an editor creates the samples, and edits the rest of what others have stored', async () => {
    const kubeconfig = await plane.kubeconfigFor({ namespace: ns, name: 'writer-0' });
    await plane.kubectl(['create', '--dry-run=server', '-n', ns, '-f', 'dist/samples'], { kubeconfig });
    const dashboards = [{ name: 'a', url: 'https://a.example.com' }];
    const answers = [
      await editor.update(Redis, 'a', ({ spec }) => [(spec.port = 6380), (spec.backup.keep = 9)]),
      await editor.update(MonitorStack, 'a', ({ spec }) => [
        (spec.prometheus.retention = '1d'),
        (spec.grafana.dashboards = dashboards),
      ]),
      await editor.update(Search, 'a', ({ spec }) => [
        (spec.nodeSets[0].count = 3),
        (spec.elastic_configuration.cpu = 2),
      ]),
      await editor.update(Search, 'sizer', ({ metadata }) => (metadata.labels = { a: 'b' })),
    ];
    expect(answers).toEqual(['', '', '', '']);
  });
});

describe.runIf(process.platform === 'linux')('with the operator', () => {
  let replica: Awaited<ReturnType<typeof startReplica>>;
  plane.beforeAll(async () => {
    const address = await serviceAddress(plane, account);
    replica = await startReplica(await plane.kubeconfigFor(account), operator, { address });
    await until(async () => (await editor.create(Redis, { image: 'mine' })).includes('lacks a right'));
  });
  afterAll(() => replica?.stop());

  test('each refusal names the field and the right', async () => {
    const admin = writerAs(plane.kubeconfig, ns);
    for (const [field, kind, spec, [verb, { plural }]] of cases) {
      // Of two webhooks that refuse, either may be the one that is heard.
      expect(await admin.create(kind, specOf(kind, spec)), field).toBe('');
      expect(await editor.create(kind, specOf(kind, spec))).toContain(
        `spec.${field} needs ${verb} ${plural}`,
      );
    }
  });

  test('nobody redirects a Secret that is already named, or resizes a cluster that is', async () => {
    const writer = await writerIn(plane, ns, editorRoles, [pods]);
    const mine = 'https://mine.example.com';
    const edits: [Kind, string, (spec: any) => unknown, string][] = [
      [Redis, 'a', (spec) => (spec.image = 'mine'), 'spec.image needs get secrets "login"'],
      [Redis, 'a', (spec) => (spec.backup.image = 'mine'), 'spec.backup.image needs get secrets "login"'],
      [
        Redis,
        'a',
        (spec) => (spec.backup.repository = `s3:${mine}`),
        'spec.backup.repository needs get secrets "db"',
      ],
      [
        Redis,
        'a',
        (spec) => (spec.backup.repository = `s3:${mine}`),
        'spec.backup.repository needs get secrets "old"',
      ],
      [
        Redis,
        'a',
        (spec) => (spec.restoreFrom = { namespace: 'other' }),
        'spec.restoreFrom needs get secrets "db"',
      ],
      [MonitorStack, 'a', (spec) => (spec.prometheus.remoteWrite[0].url = mine), 'needs get secrets "db"'],
      [
        MonitorStack,
        'a',
        (spec) => (spec.prometheus.config = 'global: {}'),
        'spec.prometheus.config needs get secrets "db"',
      ],
      [MonitorStack, 'a', (spec) => (spec.grafana.tag = '9'), 'spec.grafana.tag needs get secrets "db"'],
      [
        Search,
        'a',
        (spec) => (spec.nodeSets[0].config = { 's3.client.default.endpoint': mine }),
        'spec.nodeSets[0].config needs get secrets "db"',
      ],
      [
        Search,
        'sizer',
        (spec) => (spec.elastic_configuration.memory = '1Gi'),
        'spec needs patch elasticsearches.elasticsearch.k8s.elastic.co "theirs"',
      ],
    ];
    for (const [kind, name, edit, refusal] of edits)
      expect(await writer.update(kind, name, ({ spec }) => edit(spec))).toContain(refusal);
    await writer.grant([
      ['get', Secret, 'db', 'login', 'old'],
      ['patch', Elasticsearch, 'theirs'],
    ]);
    for (const [kind, name, edit] of edits)
      expect(await writer.update(kind, name, ({ spec }) => edit(spec)), String(edit)).toBe('');
  });
});
