import { ApiObject, JsonPatch, Testing } from 'cdk8s';
import { OperatorChart, type OperatorChartProps } from 'cdk8s-operator-kit/constructs';
import * as kplus from 'cdk8s-plus-28';
import { expect, test } from 'vitest';
import { operator } from '../../../examples/daily-job/operator.js';

function synth(change: (chart: OperatorChart) => unknown, props: Partial<OperatorChartProps> = {}) {
  const chart = new OperatorChart(Testing.app(), 'operator', { operator, image: 'a:1', ...props });
  change(chart);
  const all: any[] = Testing.synth(chart);
  const find = (kind: string, name = '') =>
    all.find((each) => each.kind === kind && each.metadata.name.includes(name));
  const { template, selector } = find('Deployment').spec;
  return { all, find, template, selector, pod: template.spec };
}
const labelled = (key: string) => kplus.Node.labeled(kplus.NodeLabelQuery.exists(key));
const exists = (key: string) => ({ key, operator: 'Exists' });

test('its parts are cdk8s-plus constructs, one for each object of the manager and its kinds', () => {
  let parts: kplus.Resource[] = [];
  const { all } = synth(({ deployment, serviceAccount, roles, clusterRoles }) => {
    expect(deployment).toBeInstanceOf(kplus.Deployment);
    expect(serviceAccount).toBeInstanceOf(kplus.ServiceAccount);
    expect(roles[0]).toBeInstanceOf(kplus.Role);
    expect(clusterRoles[0]).toBeInstanceOf(kplus.ClusterRole);
    parts = [deployment, serviceAccount, ...roles, ...clusterRoles];
  });
  const written = all.filter(
    ({ kind, metadata }) =>
      /^(Deployment|ServiceAccount|(Cluster)?Role)$/.test(kind) && !metadata.name.includes('-why'),
  );
  expect(parts.map(({ kind, name }) => `${kind} ${name}`).sort()).toEqual(
    written.map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort(),
  );
});

test('a replaced variable stays ahead of those that refer to it', () => {
  const url = { name: 'URL', value: 'postgres://$(HOST)/app' };
  const { pod } = synth(
    ({ deployment }) => deployment.containers[0]!.env.addVariable('HOST', kplus.EnvValue.fromValue('other')),
    { env: [{ name: 'HOST', value: 'db' }, url] },
  );
  expect(pod.containers[0].env).toEqual([{ name: 'HOST', value: 'other' }, url]);
});

test('containers, volumes and variables join those of the props', () => {
  const env = [
    { name: 'KEPT', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } } },
    { name: 'TWICE', value: 'prop' },
  ];
  const { pod } = synth(
    (chart) => {
      const { deployment } = chart;
      const manager = deployment.containers[0]!;
      deployment.addVolume(kplus.Volume.fromEmptyDir(chart, 'spare', 'spare'));
      manager.mount('/cache', kplus.Volume.fromEmptyDir(chart, 'cache', 'cache'));
      manager.env.addVariable('TWICE', kplus.EnvValue.fromValue('added'));
      manager.env.copyFrom(kplus.Env.fromSecret(kplus.Secret.fromSecretName(chart, 'keys', 'keys')));
      deployment.addContainer({ name: 'proxy', image: 'proxy:1', portNumber: 5432 });
      deployment.addInitContainer({ name: 'first', image: 'first:1' });
      deployment.addHostAlias({ ip: '192.0.2.1', hostnames: ['db'] });
      deployment.dns.addSearch('example.com');
    },
    { env, certManager: true },
  );
  expect(pod.volumes.map(({ name }: any) => name)).toEqual(['webhook-certificate', 'cache', 'spare']);
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
  expect(pod).toMatchObject({
    containers: [
      {
        name: 'manager',
        env: [env[0], { name: 'TWICE', value: 'added' }],
        envFrom: [{ secretRef: { name: 'keys' } }],
        volumeMounts: [{ name: 'webhook-certificate' }, { name: 'cache', mountPath: '/cache' }],
      },
      { name: 'proxy', securityContext, startupProbe: { tcpSocket: { port: 5432 } } },
    ],
    initContainers: [{ name: 'first', securityContext }],
    hostAliases: [{ ip: '192.0.2.1' }],
    dnsConfig: { searches: ['example.com'] },
  });
});

test('scheduling narrows what the props allow', () => {
  const required = 'requiredDuringSchedulingIgnoredDuringExecution';
  const preferred = 'preferredDuringSchedulingIgnoredDuringExecution';
  const nodeSelectorTerms = ['a', 'b'].map((key) => ({ matchExpressions: [exists(key)] }));
  const away = { topologyKey: 'zone', labelSelector: { matchLabels: { app: 'db' } } };
  const { pod, selector } = synth(
    ({ deployment: { scheduling } }) => {
      scheduling.attract(labelled('c'));
      scheduling.attract(labelled('d'), { weight: 5 });
      scheduling.tolerate(kplus.Node.tainted(kplus.NodeTaintQuery.exists('added')));
      scheduling.spread();
    },
    {
      nodeSelector: { pool: 'system' },
      tolerations: [exists('prop')],
      affinity: {
        nodeAffinity: { [required]: { nodeSelectorTerms } },
        podAntiAffinity: { [required]: [away] },
      },
    },
  );
  expect(pod.nodeSelector).toEqual({ pool: 'system' });
  expect(pod.tolerations).toEqual([exists('prop'), exists('added')]);
  expect(pod.affinity).toEqual({
    nodeAffinity: {
      [required]: {
        nodeSelectorTerms: ['a', 'b'].map((key) => ({ matchExpressions: [exists(key), exists('c')] })),
      },
      [preferred]: [{ weight: 5, preference: { matchExpressions: [exists('d')] } }],
    },
    podAntiAffinity: {
      [required]: [
        away,
        { topologyKey: 'kubernetes.io/hostname', labelSelector: selector, namespaces: ['daily-job-system'] },
      ],
    },
  });
});

test('a Service or a binding that is made from the Deployment finds its Pods and its account', () => {
  const { find, template, selector } = synth((chart) => {
    chart.deployment.exposeViaService({ name: 'extra' });
    new kplus.ClusterRole(chart, 'extra').bind(chart.deployment);
  });
  expect(find('Service', 'extra').spec.selector).toEqual(selector.matchLabels);
  expect(template.metadata.labels).toEqual(selector.matchLabels);
  expect(find('ClusterRoleBinding', 'extra').subjects).toMatchObject([
    { name: template.spec.serviceAccountName, namespace: 'daily-job-system' },
  ]);
});

test('metadata and rules reach the objects', () => {
  const { find, template } = synth(
    (chart) => {
      chart.deployment.metadata.addLabel('team', 'a');
      chart.deployment.podMetadata.addAnnotation('added', 'b');
      chart.serviceAccount.metadata.addAnnotation('role-arn', 'c');
      chart.serviceAccount.addSecret(kplus.Secret.fromSecretName(chart, 'token', 'token'));
      chart.clusterRoles[0]!.allowGet(kplus.ApiResource.NODES);
      chart.roles[0]!.allowGet(kplus.Secret.fromSecretName(chart, 'one', 'one'));
    },
    { podAnnotations: { prop: 'd' } },
  );
  expect(find('Deployment').metadata.labels.team).toBe('a');
  expect(template.metadata.annotations).toEqual({ added: 'b', prop: 'd' });
  expect(find('ServiceAccount')).toMatchObject({
    metadata: { annotations: { 'role-arn': 'c' } },
    secrets: [{ name: 'token' }],
  });
  const get = { apiGroups: [''], verbs: ['get'] };
  expect(find('ClusterRole', 'manager-role').rules.at(-1)).toEqual({ ...get, resources: ['nodes'] });
  expect(find('Role', 'leader-election').rules).toMatchObject([
    { resources: ['leases'] },
    { ...get, resources: ['secrets'], resourceNames: ['one'] },
  ]);
});

test.for<[string, (chart: OperatorChart) => ApiObject]>([
  ['its construct', (chart) => ApiObject.of(chart.deployment)],
  ['its id', (chart) => chart.node.findChild('deployment') as ApiObject],
  ['apiObjects', (chart) => chart.apiObjects.find(({ kind }) => kind === 'Deployment')!],
])('a patch to the Deployment, found by %s, is written as in YAML', ([, find]) => {
  const manager = '/spec/template/spec/containers/0';
  const { pod } = synth((chart) =>
    find(chart).addJsonPatch(
      JsonPatch.replace(`${manager}/resources/limits/memory`, '1Gi'),
      JsonPatch.add(`${manager}/securityContext/appArmorProfile`, { type: 'RuntimeDefault' }),
    ),
  );
  expect(pod.containers[0]).toMatchObject({
    resources: { limits: { memory: '1Gi' } },
    securityContext: { appArmorProfile: { type: 'RuntimeDefault' } },
  });
});
