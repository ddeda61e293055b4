// Changes whose right outcome is spelled out: those that have gone wrong, and the exceptions to the general rule.
import * as kit from 'cdk8s-operator-kit';
import { apply, diff } from 'cdk8s-operator-kit/apply';
import { describe, expect, test } from 'vitest';
import { migrate } from '../../cli/migrate.js';
import { widgets } from '../apply/support.js';
import { needRealEck } from '../support/foreign-crds.js';
import { usePlane } from '../support/plane.js';
import { Elasticsearch, Widget } from './changes/kinds.js';
import { useTrials, type Trial } from './changes/trial.js';
import { goController } from './changes/writers.js';

const plane = usePlane({ controllerManager: false, crowd: false, audit: true });
const trials = useTrials(plane);

const labels = { app: 'web' };
const workload = (pod = {}, spec = {}, image = 'app:1') => ({
  selector: { matchLabels: labels },
  template: { metadata: { labels }, spec: { containers: [{ name: 'app', image }], ...pod } },
  ...spec,
});
const job = (spec = {}) => ({ template: workload({ restartPolicy: 'Never' }).template, ...spec });
const ports = [{ port: 80 }];
const headless = { ports, clusterIP: 'None' };
const search = (more = {}) => ({ version: '8.19.19', nodeSets: [{ name: 'all', count: 1 }], ...more });
const exposed = (spec: object) => search({ http: { service: { spec } } });
const claims = (storage: string) => ({
  volumeClaimTemplates: [
    {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
    },
  ],
});

let count = 0;
const objectOf = (kind: kit.Kind, body: object, metadata = {}): any => ({
  apiVersion: kind.apiVersion,
  kind: kind.kind,
  metadata: {
    name: `case-${++count}`,
    namespace: kind.namespaced ? kind.kind.toLowerCase() : undefined,
    ...metadata,
  },
  ...body,
});
const resourceOf = (kind: kit.Kind): any => trials.client().resource(kind, kind.kind.toLowerCase());

/** The requests for an object's kind that `work` causes, but for reads. */
async function writesDuring({ metadata }: any, work: () => Promise<unknown>) {
  const writes = async () =>
    (await plane.auditLog()).filter(
      ({ namespace, verb, resource }) =>
        namespace === metadata.namespace && /create|patch/.test(verb) && resource !== 'events',
    );
  const { length } = await writes();
  await work();
  return (await writes()).slice(length).map(({ uri }) => (uri.includes('dryRun') ? 'dry run' : 'write'));
}

describe.each(['controller', 'apply'] as const)('through %s', (route) => {
  const write = async (object: object) => (await trials.routes()[route]([object]))[0];
  const change = async (kind: kit.Kind, from: object, to: object, more: Partial<Trial> = {}) =>
    (await trials.run(kind, [{ from: { spec: from }, to: { spec: to }, route, ...more }]))[0]!;

  test.for<[string, kit.Kind, object, object, Partial<Trial>?]>([
    ['egress is added', kit.NetworkPolicy, { podSelector: {} }, { podSelector: {}, egress: [{ ports }] }],
    ['an account is removed', kit.Deployment, workload({ serviceAccountName: 'a' }), workload()],
    [
      'a tag becomes latest',
      kit.Deployment,
      workload(),
      workload({}, {}, 'app:latest'),
      { beside: 'injector' },
    ],
    [
      'an empty strategy gets a type',
      kit.DaemonSet,
      workload({}, { updateStrategy: {} }),
      workload({}, { updateStrategy: { type: 'OnDelete' } }),
    ],
    ['a count of zero is removed', kit.Deployment, workload({}, { replicas: 0 }), workload()],
    ['a headless Service is recreated', kit.Service, headless, { ports }, { recreate: true }],
    ['it is recreated as a NodePort', kit.Service, headless, { ports, type: 'NodePort' }, { recreate: true }],
    ['dual stack is removed', kit.Service, { ports, ipFamilyPolicy: 'PreferDualStack' }, { ports }],
    [
      'a toleration changes beside another',
      kit.Deployment,
      workload({ tolerations: [{ key: 'a' }] }),
      workload({ tolerations: [{ key: 'b' }] }),
      { beside: 'injector' },
    ],
    ['an object is emptied', Widget, { limits: { a: '1' } }, { limits: {} }],
    [
      'an emptied object has a default',
      Widget,
      { source: { git: { branch: 'a' } } },
      { source: { git: {} } },
    ],
    ['a list that was taken from us is removed', Widget, { mounts: [{ path: '/a' }] }, {}, { beside: 'go' }],
  ])('the result is as new when %s', async ([, kind, from, to, more]) => {
    expect(await change(kind, from, to, more)).toMatchObject({ verdict: 'agrees', detail: '' });
  });

  test.for<[string, object, object]>([
    ['a load balancer is removed', exposed({ type: 'LoadBalancer' }), search()],
    ['a budget is removed', search({ podDisruptionBudget: { spec: { minAvailable: 1 } } }), search()],
    [
      'a port is no longer exposed',
      exposed({ type: 'LoadBalancer', ports }),
      exposed({ type: 'ClusterIP', ports }),
    ],
  ])('what ECK has derived goes when %s', async ([, from, to], context) => {
    await needRealEck(context, '2.13.0');
    // An apply would otherwise be in conflict over the node sets, which ECK takes.
    const { nodeSets } = goController({ spec: from }, trials.schemaOf(Elasticsearch)).spec;
    const outcome = await change(Elasticsearch, { ...from, nodeSets }, { ...to, nodeSets }, { beside: 'go' });
    expect(outcome).toMatchObject({ verdict: 'agrees', detail: '' });
  });

  test.for<[string, kit.Kind, object, object]>([
    ['spec.clusterIP', kit.Service, headless, { ports }],
    [
      'spec.serviceAccountName, spec.serviceAccount',
      kit.Pod,
      workload({ serviceAccountName: 'a' }).template.spec,
      workload().template.spec,
    ],
    ['spec.completions', kit.Job, job(), job({ parallelism: 3 })],
    [
      'spec.serviceName',
      kit.StatefulSet,
      workload({}, { serviceName: 'a', ...claims('1Gi') }),
      workload({}, { serviceName: 'b', ...claims('1Gi') }, 'app:2'),
    ],
    ['spec.volumeClaimTemplates', kit.StatefulSet, workload({}, claims('1Gi')), workload({}, claims('2Gi'))],
  ])('the refusal names %s', async ([field, kind, from, to]) => {
    expect((await change(kind, from, to)).detail).toContain(`: ${field} cannot be changed; undo the change`);
  });

  test('a count that is left to an autoscaler stays, also through later changes', async () => {
    const web = objectOf(kit.Deployment, { spec: workload({}, { replicas: 6 }) });
    for (const spec of [web.spec, workload(), workload({}, {}, 'app:latest')]) {
      expect(await write({ ...web, spec })).toBeUndefined();
      expect((await resourceOf(kit.Deployment).get(web.metadata.name)).spec.replicas).toBe(6);
    }
    const scaled = { metadata: web.metadata, spec: { replicas: 4 } };
    await resourceOf(kit.Deployment).apply(scaled, { fieldManager: 'autoscaler' });
  });

  test("so does a custom resource's, and no other number", async () => {
    const widget = objectOf(Widget, { spec: { instances: 6, size: 6 } });
    for (const spec of [widget.spec, {}, { mode: 'Safe' }])
      expect(await write({ ...widget, spec })).toBeUndefined();
    expect((await resourceOf(Widget).get(widget.metadata.name)).spec).toEqual({ instances: 6, mode: 'Safe' });
  });

  test('a zero value that the server omits is written once, and one that it stores is still written', async () => {
    const zeros = { hostNetwork: false, nodeName: '', nodeSelector: {} };
    const web = objectOf(kit.Deployment, { spec: workload(zeros, { minReadySeconds: 0, paused: false }) });
    await write(web);
    expect(await writesDuring(web, () => write(web))).toEqual([]);
    await write({ ...web, spec: workload({ ...zeros, automountServiceAccountToken: false }) });
    const { spec } = await resourceOf(kit.Deployment).get(web.metadata.name);
    expect(spec.template.spec.automountServiceAccountToken).toBe(false);
  });

  test('a change costs one dry run if the object has defaults, and nothing else costs any', async () => {
    const web = objectOf(kit.Deployment, { spec: workload() });
    const labelled = { ...web, metadata: { ...web.metadata, labels } };
    const cost = (object: any) => writesDuring(object, () => write(object));
    expect(await cost(web)).toEqual(['write']);
    expect(await cost(web)).toEqual([]);
    expect(await cost(labelled)).toEqual(['write']);
    expect(await cost({ ...labelled, spec: workload({}, {}, 'app:2') })).toEqual(['dry run', 'write']);
    const secret = objectOf(kit.Secret, { stringData: { a: '1' } });
    await write(secret);
    expect(await cost({ ...secret, stringData: { a: '2' } })).toEqual(['write']);
  });

  test('a default that an earlier release left behind is mended by the next change', async () => {
    const policy = objectOf(kit.NetworkPolicy, { spec: { podSelector: {} } });
    const policies = resourceOf(kit.NetworkPolicy);
    await write(policy);
    const [{ manager }] = (await policies.get(policy.metadata.name)).metadata.managedFields;
    const { labels, annotations, ownerReferences } = (await policies.get(policy.metadata.name)).metadata;
    const metadata = { ...policy.metadata, labels, annotations, ownerReferences };
    const stale = await policies.apply(
      { metadata, spec: { podSelector: {}, egress: [{}] } },
      { fieldManager: manager },
    );
    expect(stale.spec.policyTypes).toEqual(['Ingress']);
    await write({ ...policy, spec: { podSelector: {}, egress: [{ ports }] } });
    expect((await policies.get(policy.metadata.name)).spec.policyTypes).toEqual(['Ingress', 'Egress']);
  });

  test('a pull secret that another has added stays, and ours still change and go', async () => {
    const named = (...names: string[]) => names.map((name) => ({ name }));
    const account = objectOf(kit.ServiceAccount, { imagePullSecrets: named('ours') });
    const [accounts, { name }] = [resourceOf(kit.ServiceAccount), account.metadata];
    await write(account);
    await accounts.patch(
      name,
      { merge: { imagePullSecrets: named('ours', 'theirs') } },
      { fieldManager: 'openshift' },
    );
    const labelled = { ...account, metadata: { ...account.metadata, labels } };
    for (const ours of [['ours'], ['new'], []]) {
      const imagePullSecrets = ours.length > 0 ? named(...ours) : undefined;
      expect(await write({ ...labelled, imagePullSecrets })).toBeUndefined();
      expect((await accounts.get(name)).imagePullSecrets).toEqual(named(...ours, 'theirs'));
    }
  });

  test('a key with no value is left out, unless the schema takes null', async () => {
    const widget = objectOf(Widget, {
      spec: { size: null, tags: null, users: [{ name: 'a', quota: null }], values: { tags: null } },
    });
    expect(await write(widget)).toBeUndefined();
    const { spec } = await resourceOf(Widget).get(widget.metadata.name);
    expect(spec).toEqual({ mode: 'Safe', users: [{ name: 'a' }], values: { tags: null } });
  });

  test('a role that no longer aggregates loses the rules that it had gathered', async () => {
    const role = objectOf(kit.ClusterRole, {
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] },
    });
    await write(role);
    const rules = [{ apiGroups: ['none.example.com'], resources: ['things'], verbs: ['get'] }];
    await resourceOf(kit.ClusterRole).apply(
      { metadata: role.metadata, rules },
      { fieldManager: 'aggregator' },
    );
    expect(await write({ ...role, aggregationRule: undefined })).toBeUndefined();
    expect((await resourceOf(kit.ClusterRole).get(role.metadata.name)).rules).toBeNull();
  });
});

describe('a controller', () => {
  const write = async (object: object) => (await trials.routes().controller([object]))[0];

  test('removes a dual stack policy that was edited by hand', async () => {
    const from = { spec: { ports, ipFamilyPolicy: 'SingleStack' } };
    const edit = { path: '/spec/ipFamilyPolicy', value: 'PreferDualStack' };
    const [outcome] = await trials.run(kit.Service, [
      { from, to: { spec: { ports } }, route: 'controller', edit },
    ]);
    expect(outcome).toMatchObject({ verdict: 'agrees', detail: '' });
  });

  test.for(['serviceAccountName', 'serviceAccount'])(
    'removes a %s that was once edited by hand, and put back',
    async (field) => {
      const object = objectOf(kit.Deployment, { spec: workload({ [field]: 'a' }) });
      const [resource, { name }] = [resourceOf(kit.Deployment), object.metadata];
      const pod = async () => (await resource.get(name)).spec.template.spec;
      await write(object);
      const merge = { spec: { template: { spec: { serviceAccountName: 'admin' } } } };
      await resource.patch(name, { merge }, { fieldManager: 'hand' });
      await expect.poll(async () => (await pod()).serviceAccountName).toBe('a');
      expect(await write({ ...object, spec: workload() })).toBeUndefined();
      expect(await pod()).not.toHaveProperty('serviceAccountName');
    },
  );

  test('puts back an omitted zero value like any edit, until that would be a fight, and then says so', async () => {
    const widget = objectOf(Widget, {
      spec: { readOnly: false, size: 0, mounts: [{ path: '/a', readOnly: false }] },
    });
    const [resource, { name }] = [resourceOf(Widget), widget.metadata];
    const rewrite = async () =>
      resource.update(goController(await resource.get(name), trials.schemaOf(Widget)), {
        fieldManager: 'go',
      });
    await write(widget);
    for (let count = 0; count < 3; count++) {
      await rewrite();
      await expect.poll(async () => (await resource.get(name)).spec.readOnly).toBe(false);
    }
    const events = trials.client().resource(kit.Event, 'default');
    await expect.poll(() => events.list({ fieldSelector: 'reason=RewriteAccepted' })).toHaveLength(1);
    const { metadata } = await rewrite();
    await trials.settled();
    expect((await resource.get(name)).metadata.resourceVersion).toBe(metadata.resourceVersion);

    await resource.patch(name, { merge: { spec: { readOnly: true } } });
    await expect.poll(async () => (await resource.get(name)).spec.readOnly).toBe(false);
  });

  test.for([kit.Secret, kit.ConfigMap])(
    'drops no key of a $kind that it adopts, nor recreates it',
    async (kind) => {
      const annotations = { 'opkit.dev/adopt': 'true' };
      const theirs = objectOf(kind, { data: { password: 'MQ==', 'tls.key': 'Mg==' } }, { annotations });
      const { name, namespace } = theirs.metadata;
      await resourceOf(kind).create(theirs, { fieldManager: 'helm' });
      const metadata = { name, namespace, annotations: { 'opkit.dev/recreate': 'true' } };
      expect(await write({ ...theirs, metadata, data: { password: 'MQ==' } })).toBeUndefined();
      expect(await write({ ...theirs, metadata, data: { token: 'Mw==' }, immutable: true })).toBeUndefined();
      expect(await write({ ...theirs, metadata, data: { token: 'NA==' }, immutable: true })).toContain(
        'could delete stored data',
      );
      expect((await resourceOf(kind).get(name)).data).toEqual({ token: 'Mw==', 'tls.key': 'Mg==' });
    },
  );
});

test('a field that is left out of a manifest to settle a conflict keeps the value that another gave it', async () => {
  const widget = objectOf(Widget, { spec: { size: 1, mode: 'Fast', limits: { cpu: '0.5', timeout: '5m' } } });
  const { name } = widget.metadata;
  await apply(trials.client(), widget);
  const spec = { size: 2, limits: { cpu: '500m', timeout: '5m0s' } };
  await resourceOf(Widget).patch(name, { merge: { spec } }, { fieldManager: 'them' });
  await apply(trials.client(), { ...widget, spec: { mode: 'Fast' } });
  expect((await resourceOf(Widget).get(name)).spec).toEqual({ size: 2, mode: 'Fast' });
});

test.for([{}, { targetCPUUtilizationPercentage: 70 }])(
  'an autoscaler that goes back to autoscaling/v1 with %j is as new',
  async (target) => {
    const utilization = (name: string) => ({
      type: 'Resource',
      resource: { name, target: { type: 'Utilization', averageUtilization: 50 } },
    });
    const both = {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
      maxReplicas: 3,
    };
    const behavior = { scaleDown: { stabilizationWindowSeconds: 10 } };
    const spec = { ...both, minReplicas: 2, metrics: ['cpu', 'memory'].map(utilization), behavior };
    const [changed, fresh] = [1, 2].map(() => objectOf(kit.HorizontalPodAutoscaler, { spec }));
    const asV1 = (object: any) => ({ ...object, apiVersion: 'autoscaling/v1', spec: { ...both, ...target } });
    const specOf = async ({ metadata }: any) =>
      (await resourceOf(kit.HorizontalPodAutoscaler).get(metadata.name)).spec;
    await apply(trials.client(), changed);
    // As its controller does. The server then converts each apply to that version too.
    const path = `/apis/autoscaling/v2/namespaces/horizontalpodautoscaler/horizontalpodautoscalers`;
    await plane.request('PATCH', `${path}/${changed.metadata.name}/status`, {
      status: { desiredReplicas: 2 },
    });
    await apply(trials.client(), [changed, fresh].map(asV1));
    expect(await specOf(changed)).toEqual(await specOf(fresh));
    // And forward again.
    const plain = { ...changed, spec: both };
    await apply(trials.client(), plain);
    const created = objectOf(kit.HorizontalPodAutoscaler, { spec: both });
    await apply(trials.client(), created);
    expect(await specOf(changed)).toEqual(await specOf(created));
    // What was cleared is nobody's, so it is no conflict.
    await apply(trials.client(), changed);
    expect(await specOf(changed)).toMatchObject(spec);
  },
);

test('a kind that is not served is not taken for an object that does not exist', async () => {
  expect(await resourceOf(Widget).find('none')).toBeUndefined();
  for (const other of [{ plural: 'others' }, { group: 'other.example.com' }, { version: 'v2' }]) {
    const kind = kit.externalKind({
      group: 'example.com',
      version: 'v1',
      kind: 'Widget',
      plural: 'widgets',
      ...other,
    });
    await expect(resourceOf(kind).find('none')).rejects.toMatchObject({ reason: 'NotFound' });
  }
});

test('a diff shows the defaults that follow a change, and no change of a count that stays', async () => {
  const web = objectOf(kit.Deployment, { spec: workload({}, { replicas: 6 }) });
  await apply(trials.client(), web);
  const [result] = await diff(trials.client(), { ...web, spec: workload({}, {}, 'app:latest') });
  const lines = result!.diff!.split('\n').filter((line) => /^[+-] /.test(line));
  expect(lines.map((line) => line.replace(/ +(- )?/, '')).sort()).toEqual([
    '+image: app:latest',
    '+imagePullPolicy: Always',
    '-image: app:1',
    '-imagePullPolicy: IfNotPresent',
  ]);
});

test.for(['at once', 'after a migration', 'after an update'])(
  'a resource that was applied in a version that has been removed changes %s',
  async (when, { task }) => {
    const group = `v${task.id.replace(/\W|_/g, '')}.example.com`;
    const { crd, widget } = widgets(group);
    const [v1] = crd.spec.versions;
    const both = {
      ...crd,
      spec: { ...crd.spec, versions: [v1, { ...v1, name: 'v1alpha1', storage: false }] },
    };
    const put = (source: object, more = {}) =>
      apply(trials.client(), source as any, { namespace: 'widget', ...more });
    await put([both, { ...widget('a', { size: 1, old: true }), apiVersion: `${group}/v1alpha1` }]);
    await put(crd);
    const path = (version: string) => `/apis/${group}/${version}/namespaces/widget/widgets/a`;
    await expect.poll(() => plane.request('GET', path('v1alpha1')).catch(({ code }) => code)).toBe(404);
    if (when === 'after a migration') await migrate(trials.client(), crd.metadata.name);
    if (when === 'after an update') await plane.request('PATCH', path('v1'), { metadata: { labels } });

    for (const dryRun of [true, false])
      expect(await put(widget('a', { size: 2 }), { dryRun })).toMatchObject([{ action: 'configured' }]);
    expect((await plane.request<any>('GET', path('v1'))).spec).toEqual({ size: 2 });
  },
);
