import { Testing } from 'cdk8s';
import {
  access,
  ConfigMap,
  defineController,
  defineKind,
  defineOperator,
  defineWebhook,
  Node,
  Pod,
  ready,
  z,
} from 'cdk8s-operator-kit';
import { OperatorChart, type OperatorChartProps } from 'cdk8s-operator-kit/constructs';
import { Construct } from 'constructs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { operator as dailyJob } from '../../../examples/daily-job/operator.js';
import { parseFlags } from '../../../src/runtime/manager/flags.js';

const Box = defineKind({ group: 'test.example.com', version: 'v1', kind: 'Box', spec: z.object({}) });
const controller = defineController(Box, {
  uses: { maps: access(ConfigMap, 'read'), nodes: access(Node, 'read') },
  reconcile: () => ready(),
});
const operator = defineOperator({ name: 'boxes', controllers: [controller] });

function synth(props: Partial<OperatorChartProps> = {}, scope: Construct = Testing.app(), id = 'operator') {
  const all: any[] = Testing.synth(new OperatorChart(scope, id, { operator, image: 'boxes:1', ...props }));
  const of = (kind: string, name?: string) =>
    all.filter((each) => each.kind === kind && (name ?? each.metadata.name) === each.metadata.name);
  const { spec } = of('Deployment')[0].spec.template;
  return { all, of, pod: spec, container: spec.containers[0] };
}
const resourcesOf = (role: any) => role.rules.flatMap((rule: any) => rule.resources);
const everything = {
  operator: dailyJob,
  replicas: 3,
  imagePullSecrets: [{ name: 'pull' }],
  watchNamespaces: ['team-a'],
  serviceMonitor: true,
  networkPolicy: true,
  certManager: true,
};

afterEach(() => void vi.unstubAllEnvs());

test.for([
  ['by default', {}],
  ['with every part', everything],
] as const)('the objects %s', ([, props]) => {
  const { all } = synth(props);
  // Schemas have tests of their own.
  for (const { kind, spec } of all) if (kind === 'CustomResourceDefinition') delete spec.versions;
  expect(all).toMatchSnapshot();

  expect(all[0].kind).toBe('Namespace');
  expect(JSON.stringify(all)).not.toMatch(/\*|caBundle|"kind":"Secret"/);
  for (const { kind, metadata } of all)
    expect(!metadata.namespace, kind).toBe(/^(Namespace$|Cluster|CustomRes)|WebhookConf/.test(kind));
});

test('moving the construct changes nothing', () => {
  const elsewhere = new Construct(Testing.app(), 'elsewhere');
  expect(synth(everything, elsewhere, 'renamed').all).toEqual(synth(everything).all);
});

test('the manager accepts its arguments, which agree with the ports, probes and Services', () => {
  const { of, container, pod } = synth({ ...everything, name: 'jobs', args: ['--concurrency=2'] });
  const port = (name: string) => container.ports.find((each: any) => each.name === name).containerPort;
  const target = (service: string) => ({ port: port(of('Service', service)[0].spec.ports[0].targetPort) });
  expect(parseFlags(dailyJob, container.args)).toMatchObject({
    leaderElect: true,
    metricsSecure: true,
    metricsBindAddress: target('jobs-metrics'),
    webhookBindAddress: target('jobs-webhook'),
    healthProbeBindAddress: { port: port(container.readinessProbe.httpGet.port) },
    webhookName: 'jobs',
    webhookCertDir: container.volumeMounts[0].mountPath,
    namespace: ['team-a'],
    concurrency: 2,
  });
  expect(pod.volumes[0].secret.secretName).toBe(of('Certificate', 'jobs-webhook')[0].spec.secretName);
  const { labels } = of('Deployment')[0].spec.template.metadata;
  for (const { spec } of of('Service')) expect(labels).toMatchObject(spec.selector);
});

test('name, namespace, image, resources, pull secrets and environment are props', () => {
  const resources = { limits: { memory: '1Gi' } };
  const env = [{ name: 'A', value: 'b' }];
  const props = {
    name: 'crates',
    namespace: 'ops',
    image: 'a:2',
    imagePullSecrets: [{ name: 'pull' }],
    resources,
    env,
  };
  const { all, container, pod, of } = synth(props);
  expect(container).toMatchObject({ image: 'a:2', env });
  expect(container.resources).toEqual(resources);
  expect(pod.imagePullSecrets).toEqual([{ name: 'pull' }]);
  expect(of('ServiceAccount', pod.serviceAccountName)[0].metadata).toMatchObject({
    name: 'crates-controller-manager',
    namespace: 'ops',
  });
  expect(JSON.stringify(all)).not.toContain('boxes-');
});

test('the environment sets the image and the namespace', () => {
  vi.stubEnv('OPKIT_IMAGE', 'other:9');
  vi.stubEnv('OPKIT_NAMESPACE', 'moved');
  const { all, container } = synth({ ...everything, namespace: 'coded', createNamespace: true });
  expect(container.image).toBe('other:9');
  expect(all[0].metadata.name).toBe('moved');
  expect(JSON.stringify(all)).not.toMatch(/coded|-system/);
});

test('a namespace that others use is not in the chart, so deleting the chart leaves it', () => {
  for (const props of [{ namespace: 'default' }, { namespace: 'shared' }, { createNamespace: false }])
    expect(synth(props).of('Namespace')).toEqual([]);
  vi.stubEnv('OPKIT_NAMESPACE', 'shared');
  expect(synth().of('Namespace')).toEqual([]);
});

test('Flux and Argo CD are told never to delete the CRDs or the Namespace', () => {
  const { of } = synth();
  for (const [{ metadata }] of [of('Namespace'), of('CustomResourceDefinition')])
    expect(metadata.annotations).toMatchObject({
      'kustomize.toolkit.fluxcd.io/prune': 'disabled',
      'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
    });
});

test('only several replicas get a budget and are spread', () => {
  const [one, two] = [synth(), synth({ replicas: 2 })];
  expect([one.of('PodDisruptionBudget'), one.pod.topologySpreadConstraints]).toEqual([[], undefined]);
  const { selector, replicas } = two.of('Deployment')[0].spec;
  expect(replicas).toBe(2);
  expect(two.of('PodDisruptionBudget')[0].spec).toMatchObject({ maxUnavailable: 1, selector });
  expect(two.pod.topologySpreadConstraints).toMatchObject([
    { topologyKey: 'kubernetes.io/hostname', labelSelector: selector },
    { topologyKey: 'topology.kubernetes.io/zone', labelSelector: selector },
  ]);
});

test('watched namespaces get Roles, and the ClusterRole keeps only what no Role can give', () => {
  const local = ['configmaps', 'events', 'boxes', 'boxes/status'];
  expect(resourcesOf(synth().of('ClusterRole', 'boxes-manager-role')[0]).sort()).toEqual(
    [...local, 'nodes'].sort(),
  );
  const { of } = synth({ watchNamespaces: ['a', 'b', 'a'] });
  expect(
    of('Role', 'boxes-manager-role').map((role) => [role.metadata.namespace, resourcesOf(role)]),
  ).toEqual([
    ['a', local],
    ['b', local],
  ]);
  expect(of('ClusterRole', 'boxes-manager-role').map(resourcesOf)).toEqual([['nodes']]);
  expect(synth(everything).of('ClusterRole', 'daily-job-manager-role')).toEqual([]);
});

test('the ServiceMonitor selects the metrics Service alone', () => {
  const { of } = synth({ operator: dailyJob, serviceMonitor: { labels: { release: 'main' } } });
  const [{ metadata, spec }] = of('ServiceMonitor');
  const wanted = Object.entries(spec.selector.matchLabels);
  const selected = of('Service').filter((each) =>
    wanted.every(([key, value]) => each.metadata.labels[key] === value),
  );
  expect(selected.map((each) => each.metadata.name)).toEqual(['daily-job-metrics']);
  expect(spec.endpoints[0].port).toBe(selected[0].spec.ports[0].name);
  expect(metadata.labels.release).toBe('main');
});

test('the NetworkPolicy limits the metrics, and opens the webhook port only if it is served', () => {
  const rules = (props: object) =>
    synth({ ...props, networkPolicy: true }).of('NetworkPolicy')[0].spec.ingress;
  const metrics = {
    from: [{ podSelector: {} }, { namespaceSelector: { matchLabels: { metrics: 'enabled' } } }],
    ports: [{ port: 8443, protocol: 'TCP' }],
  };
  expect(rules({})).toEqual([metrics]);
  expect(rules({ operator: dailyJob })).toEqual([metrics, { ports: [{ port: 9443, protocol: 'TCP' }] }]);
});

describe('webhooks', () => {
  const withWebhooks = (...webhooks: any[]) => defineOperator({ name: 'boxes', controllers: [], webhooks });
  const validate = () => {};

  test('an operator with none has no trace of them', () => {
    expect(JSON.stringify(synth({ certManager: true }).all)).not.toMatch(/webhook|cert-manager|secrets/i);
  });

  test("the failure policy, the timeout and the selectors are the author's", () => {
    const namespaceSelector = { matchLabels: { team: 'a' } };
    const boxes = defineWebhook(Box, {
      validate,
      failurePolicy: 'Ignore',
      timeoutSeconds: 3,
      namespaceSelector,
    });
    const operator = withWebhooks(boxes, defineWebhook(Pod, { validateDelete: validate }));
    const { of } = synth({ operator, watchNamespaces: ['a'] });
    const watched = { operator: 'In', values: ['a'] };
    expect(of('ValidatingWebhookConfiguration')[0].webhooks).toMatchObject([
      {
        failurePolicy: 'Ignore',
        timeoutSeconds: 3,
        namespaceSelector: { ...namespaceSelector, matchExpressions: [watched] },
        rules: [{ operations: ['CREATE', 'UPDATE'] }],
      },
      {
        failurePolicy: 'Fail',
        namespaceSelector: {
          matchExpressions: [watched, { operator: 'NotIn', values: ['kube-system', 'boxes-system'] }],
        },
        rules: [{ apiGroups: [''], resources: ['pods'], operations: ['DELETE'] }],
      },
    ]);
    expect(of('MutatingWebhookConfiguration')).toEqual([]);
  });

  test.for([false, true])('AKS is told to leave the selectors alone (cert-manager: %s)', (certManager) => {
    const operator = withWebhooks(defineWebhook(Box, { validate, default: () => {} }));
    const { of } = synth({ operator, certManager });
    for (const type of ['Mutating', 'Validating']) {
      const { annotations } = of(`${type}WebhookConfiguration`)[0].metadata;
      expect(annotations['admissions.enforcer/disabled']).toBe('true');
      expect('cert-manager.io/inject-ca-from' in annotations).toBe(certManager);
    }
  });

  test('with cert-manager the operator has no right to a Secret, and a named issuer replaces ours', () => {
    const issuerRef = { name: 'company', kind: 'ClusterIssuer' };
    const { of } = synth({ operator: dailyJob, certManager: { issuerRef } });
    expect([...of('Role'), ...of('ClusterRole')].flatMap(resourcesOf).join()).not.toMatch(
      /secrets|webhook|customres/,
    );
    expect(of('Certificate')).toMatchObject([{ spec: { issuerRef } }]);
    expect(of('Issuer')).toEqual([]);
  });

  test('a mistake in the declaration is named', () => {
    expect(() => defineWebhook(Box, {})).toThrow(
      'Webhook for Box: give it default, validate or validateDelete',
    );
    expect(() => defineWebhook(Box, { validate, timeoutSeconds: 31 })).toThrow('timeoutSeconds is 31');
    const twice = withWebhooks(defineWebhook(Box, { validate }), defineWebhook(Box, { validate }));
    expect(() => synth({ operator: twice })).toThrow('two webhooks validate Box');
  });
});

test.for<[Partial<OperatorChartProps>, string]>([
  [{ name: 'Boxes' }, 'name is "Boxes"'],
  [{ namespace: 'a.b' }, '"a.b" is no namespace'],
  [{ watchNamespaces: ['A'] }, '"A" is no namespace'],
  [{ watchNamespaces: [] }, 'watchNamespaces is empty'],
  [{ replicas: 1.5 }, 'replicas is 1.5'],
  [{ replicas: -1 }, 'replicas is -1'],
  [{ image: 'a: 1' }, 'image is "a: 1"'],
  [{ image: undefined }, 'image is "undefined"'],
])('%j is refused', ([props, message]) => {
  expect(() => synth(props)).toThrow(message);
});
