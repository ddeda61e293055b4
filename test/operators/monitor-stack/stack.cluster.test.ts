import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { withoutCrowd } from '../../support/crowd.js';
import { finish } from '../../../testing/ready.js';
import { needControllerManager } from '../../support/needs.js';
import { markReady, root, settles } from '../../support/operator.js';
import { decode, readyOf, useSite } from './site.js';

const { plane, site, place } = useSite('monitorstacks');
type Place = Awaited<ReturnType<typeof place>>;

const workloads = (here: Place) =>
  Promise.all([here.get('statefulsets', 'demo-prometheus'), here.get('deployments', 'demo-grafana')]);
const templates = async (here: Place) =>
  (await workloads(here)).map(({ spec }) => JSON.stringify(spec.template));
const versions = async (here: Place) =>
  (await here.children()).map(({ metadata }) => metadata.resourceVersion);
const password = async (here: Place) =>
  decode((await here.get('secrets', 'demo-grafana-password')).data.password);
const datasources = async (here: Place, name: string) =>
  parse((await here.get('configmaps', `${name}-grafana-datasources`)).data['datasources.yaml']).datasources;

/** Ends promtool's Job well, and waits for the rollout to begin. */
async function passCheck(here: Place) {
  const job = await here.get('jobs', 'demo-prometheus-check');
  await finish(plane, job);
  await here.reaches('Progressing');
}

/** Which of Prometheus and Grafana get new Pods from `action`. */
async function rolledBy(here: Place, action: () => Promise<unknown>) {
  const before = await templates(here);
  await action();
  const after = await templates(here);
  return ['prometheus', 'grafana'].filter((_, index) => before[index] !== after[index]);
}

test("the Go operator's resources come up as written", async () => {
  const here = await place('demo-monitoring');
  await plane.kubectl([
    'apply',
    '-n',
    here.namespace,
    '-f',
    `${root}test/operators/monitor-stack/fixtures/monitor-stack.yaml`,
  ]);
  expect((await here.reaches('Progressing')).status.phase).toBe('Pending');
  await settles(plane, here.path('monitorstacks', 'demo-test'), 'Progressing');

  const { spec } = await here.get('statefulsets', 'demo-monitoring-prometheus');
  expect(spec.template.spec.containers[0].image).toBe('prom/prometheus:latest');
  expect((await here.get('services', 'demo-monitoring-prometheus')).spec.ports).toMatchObject([
    { port: 9090 },
  ]);
  expect((await here.get('services', 'demo-monitoring-grafana')).spec.ports).toMatchObject([{ port: 3000 }]);
  expect(await datasources(here, 'demo-test')).toMatchObject([{ url: 'http://demo-test-prometheus:9090' }]);

  const { status } = await here.rollOut();
  const host = (program: string) => `http://demo-monitoring-${program}.${here.namespace}.svc`;
  expect(status).toMatchObject({
    phase: 'Ready',
    prometheusStatus: { ready: true, replicas: 1, message: 'Ready', endpoint: `${host('prometheus')}:9090` },
    grafanaStatus: { ready: true, replicas: 1, message: 'Ready', endpoint: `${host('grafana')}:3000` },
  });
  expect(await plane.kubectl(['get', 'monitorstacks', '-n', here.namespace])).toMatch(
    /^NAME +PHASE +PROMETHEUS +GRAFANA +AGE\ndemo-monitoring +Ready +true +true/,
  );

  const children = await here.children();
  const holders = children.filter((child) => /admin123|YWRtaW4xMjM/.test(JSON.stringify(child)));
  expect(holders.map(({ kind }) => kind)).toEqual(['Secret', 'Secret']);
  expect(JSON.stringify([status, site.running.logs])).not.toContain('admin123');
  await here.expectQuietRestart();
});

test.each(['demo', `9.${'long-name.'.repeat(24)}x`])(
  'each Service selects its own Pod, which the restricted profile admits (%#)',
  async (name) => {
    const here = await place(name);
    const labels = { team: 'blue', 'app.kubernetes.io/managed-by': 'me', 'opkit.dev/workload': 'other' };
    await here.create({
      labels,
      prometheus: { storage: { size: '1Gi' }, service: { labels: { only: 'service' } } },
      grafana: { dashboards: [{ name: 'remote', url: 'https://example.com/d.json' }] },
    });
    const children = await here.children();
    const pods = [];
    for (const workload of children.filter(({ spec }) => spec?.template)) {
      expect(Object.keys(workload.spec.selector.matchLabels)).toEqual(['opkit.dev/workload']);
      // A StatefulSet's controller adds this label, which must be valid too.
      if (workload.kind === 'StatefulSet')
        workload.spec.template.metadata.labels['controller-revision-hash'] =
          `${workload.metadata.name}-0123456789`;
      pods.push(await here.addPod(workload));
    }
    expect(pods).toHaveLength(2);
    for (const { metadata } of [...children, ...pods])
      expect(metadata.labels).toMatchObject({
        team: 'blue',
        'app.kubernetes.io/managed-by': 'monitor-operator',
      });
    const services = children.filter(({ kind }) => kind === 'Service');
    expect(services.map(({ metadata }) => metadata.labels.only).sort()).toEqual(['service', undefined]);
    for (const { metadata, spec } of services) {
      const selected = pods.filter((pod) =>
        Object.entries(spec.selector).every(([key, value]) => pod.metadata.labels[key] === value),
      );
      const program = metadata.labels['app.kubernetes.io/name'];
      expect(selected.map((pod) => pod.spec.containers[0])).toMatchObject([
        { name: program, ports: [{ name: spec.ports[0].targetPort }] },
      ]);
    }
    await here.change({ labels: { team: 'red' } });
    for (const { metadata } of await here.children()) expect(metadata.labels.team).toBe('red');
  },
);

test('Prometheus may discover in its own namespace, and do nothing else', async () => {
  const here = await place();
  await here.create({});
  const may = async (verb: string, resource: string, namespace?: string) => {
    const user = `system:serviceaccount:${here.namespace}:demo-prometheus`;
    const spec = { user, resourceAttributes: { verb, resource, namespace } };
    return (await plane.request<any>('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec }))
      .status.allowed;
  };
  await expect.poll(() => may('watch', 'pods', here.namespace)).toBe(true);
  expect(await may('list', 'pods', 'default')).toBe(false);
  expect(await may('list', 'nodes')).toBe(false);
  expect(await may('get', 'secrets', here.namespace)).toBe(false);
});

test('follows a Service from type to type and port to port', async () => {
  const here = await place();
  const service = async () => (await here.get('services', 'demo-prometheus')).spec;
  await here.create({ prometheus: { service: { type: 'NodePort', nodePort: 30990 } } });
  expect(await service()).toMatchObject({ type: 'NodePort', ports: [{ port: 9090, nodePort: 30990 }] });
  await here.change({ prometheus: { service: { port: 80 } } });
  expect((await service()).ports).toMatchObject([{ port: 80, nodePort: 30990 }]);
  const { status } = await here.change({ prometheus: { service: { type: 'ClusterIP' } } });
  expect((await service()).ports).toEqual([{ name: 'http', port: 80, protocol: 'TCP', targetPort: 'http' }]);
  expect(status.prometheusStatus.endpoint).toMatch(/:80$/);
  expect(await datasources(here, 'demo')).toMatchObject([{ url: 'http://demo-prometheus:80' }]);
});

test('a change rolls only the component that it concerns', async () => {
  const here = await place();
  await here.create({});
  await here.rollOut();
  const rolls = (spec: object) => rolledBy(here, () => here.change(spec));
  const rollsOnceJudged = (spec: object) =>
    rolledBy(here, async () => {
      await here.change(spec, 'WaitingForStep');
      await passCheck(here);
    });
  expect(await rollsOnceJudged({ prometheus: { config: 'scrape_configs: []' } })).toEqual(['prometheus']);
  expect((await here.reaches('Progressing')).status).toMatchObject({
    phase: 'Updating',
    prometheusStatus: { ready: false },
    grafanaStatus: { ready: true },
  });
  expect(
    await rollsOnceJudged({ prometheus: { rules: [{ name: 'a', rules: [{ record: 'a', expr: 'up' }] }] } }),
  ).toEqual(['prometheus']);
  expect(await rolls({ grafana: { dashboards: [{ name: 'a', json: '{"title":"A"}' }] } })).toEqual([
    'grafana',
  ]);
  expect(await rolls({ grafana: { adminPassword: 'new' } })).toEqual(['grafana']);
  expect(await rolls({ grafana: { service: { port: 80 } } })).toEqual([]);
  expect((await here.rollOut()).status.phase).toBe('Ready');
});

test('a refused change is reported, and leaves the running stack as it was', async () => {
  const here = await place();
  await here.create({ namespace: here.namespace });
  await here.rollOut();
  const before = await versions(here);
  const big = JSON.stringify({ title: 'Big', description: 'x'.repeat(1_010_000) });
  const rules = [{ name: 'a', rules: [{ alert: 'A', expr: 'up ==' }] }];
  for (const [spec, reason, message] of [
    [{ namespace: 'other' }, 'ForeignNamespace', /^spec.namespace is other/],
    [
      { prometheus: { config: 'a: [\npassword: hunter2' } },
      'InvalidSpec',
      /^spec.prometheus.config is not valid YAML at line 2/,
    ],
    [{ prometheus: { rules } }, 'InvalidSpec', /^spec.prometheus.rules\[0\].rules\[0\].expr is not PromQL/],
    [
      { grafana: { dashboards: [{ name: 'a', json: '{' }] } },
      'InvalidSpec',
      /^spec.grafana.dashboards\[0\].json is not valid JSON/,
    ],
    [{ grafana: { dashboards: [{ name: 'a', json: big }] } }, 'InvalidSpec', /json is too large/],
  ] as const) {
    // With a good change beside the bad one, which must not get through either.
    await here.patch('monitorstacks', 'demo', [
      { op: 'replace', path: '/spec', value: { ...spec, labels: { a: 'b' } } },
    ]);
    const { status } = await here.reaches(reason);
    expect(status).toMatchObject({
      phase: 'Failed',
      prometheusStatus: { ready: true },
      grafanaStatus: { ready: true },
    });
    expect(status.message).toMatch(message);
    expect(JSON.stringify(status)).not.toContain('hunter2');
    expect(await versions(here)).toEqual(before);
  }
  expect((await here.change({ grafana: { dashboards: null } })).status.phase).toBe('Updating');
});

test('no change reaches Prometheus or its configuration until promtool has taken it', async () => {
  const here = await place();
  await here.create({ prometheus: { config: '# first' }, grafana: { enabled: false } });
  await here.rollOut();
  const names = await here.names();
  expect(names.join()).not.toContain('check');
  const running = async () => [
    decode((await here.get('secrets', 'demo-prometheus-config')).data['prometheus.yml']),
    (await here.get('statefulsets', 'demo-prometheus')).spec.template,
  ];
  const before = await running();
  const judged = async () => {
    const { spec } = (await here.get('jobs', 'demo-prometheus-check')).spec.template;
    const { secretName, items } = spec.volumes[0].secret;
    return [spec.containers[0].image, decode((await here.get('secrets', secretName)).data[items[0].key])];
  };

  await here.change({ prometheus: { config: '# second' } }, 'WaitingForStep');
  expect(await judged()).toEqual(['prom/prometheus:v3.14.0', '# second']);
  // The restricted profile admits it, and the Service does not select it.
  const pod = await here.addPod(await here.get('jobs', 'demo-prometheus-check'));
  expect(pod.metadata.labels['opkit.dev/workload']).toBe('demo-prometheus-check');
  await here.remove('pods', pod.metadata.name);
  const conditions = ['FailureTarget', 'Failed'].map((type) => ({
    type,
    status: 'True',
    reason: 'PodFailurePolicy',
  }));
  await here.patch('jobs', 'demo-prometheus-check/status', {
    status: { startTime: pod.metadata.creationTimestamp, conditions },
  });
  expect((await here.reaches('StepFailed')).status).toMatchObject({
    phase: 'Failed',
    prometheusStatus: { ready: true },
  });
  expect(await running()).toEqual(before);

  await here.change({ prometheus: { config: '# first' } }, 'Reconciled');
  await expect.poll(here.names).toEqual(names);
  const alertmanagers = [{ url: 'http://a', caSecretRef: { name: 'absent' } }];
  await here.change({ prometheus: { alertmanagers } }, 'SecretMissing');
  await here.change({ prometheus: { alertmanagers: null, tag: 'v9-distroless' } }, 'WaitingForStep');
  expect(await judged()).toEqual(['prom/prometheus:v9', '# first']);
  expect(await running()).toEqual(before);

  await passCheck(here);
  expect((await running())[1].spec.containers[0].image).toBe('prom/prometheus:v9-distroless');
  await here.rollOut();
  await expect.poll(here.names).toEqual(names);
});

test('says what to do on a cluster with no default StorageClass', async () => {
  const { status } = await (await place()).create({});
  for (const program of ['prometheus', 'grafana'])
    expect(status.message).toContain(`set spec.${program}.storage.storageClass`);
});

test('a stuck rollout says why, and lastUpdated moves only with the status', async () => {
  const here = await place();
  await here.create({});
  const [prometheus, grafana] = await workloads(here);
  const begun = { observedGeneration: 1, replicas: 1, updatedReplicas: 1 };
  await here.patch('statefulsets', 'demo-prometheus/status', { status: begun });
  await here.addPod(prometheus);
  const status = async () => (await here.get('monitorstacks', 'demo')).status;

  const unscheduled = { type: 'PodScheduled', status: 'False', message: '0/3 nodes are available' };
  await here.patch('pods', 'demo-prometheus-0/status', { status: { conditions: [unscheduled] } });
  await expect
    .poll(status)
    .toMatchObject({ phase: 'Pending', message: expect.stringContaining('0/3 nodes') });

  const waiting = {
    name: 'prometheus',
    image: 'x',
    imageID: '',
    ready: false,
    restartCount: 0,
    state: { waiting: { reason: 'ImagePullBackOff' } },
  };
  await here.patch('pods', 'demo-prometheus-0/status', { status: { containerStatuses: [waiting] } });
  const stuck = await here.reaches('RolloutStuck');
  expect(stuck.status.phase).toBe('Failed');
  for (const message of [stuck.status.message, stuck.status.prometheusStatus.message, readyOf(stuck).message])
    expect(message).toContain('Pod demo-prometheus-0: container prometheus is in ImagePullBackOff');

  const quota = { type: 'ReplicaFailure', status: 'True', message: 'exceeded quota' };
  await here.patch('deployments', `${grafana.metadata.name}/status`, {
    status: { ...begun, conditions: [quota] },
  });
  await expect.poll(async () => (await status()).grafanaStatus.message).toBe('exceeded quota');

  // The write wakes the controller, which finds nothing new.
  await site.running.settled();
  const lastUpdated = '2020-01-01T00:00:00Z';
  await here.patch('monitorstacks', 'demo/status', { status: { lastUpdated } });
  await here.expectQuietRestart();
  await here.patch('deployments', 'demo-grafana/status', { status: { conditions: null } });
  await here.patch('pods', 'demo-prometheus-0/status', { status: { containerStatuses: null } });
  const ready = await here.rollOut();
  expect(ready.status.phase).toBe('Ready');
  expect(ready.status.lastUpdated).not.toBe(lastUpdated);
});

test('disabling a component removes its objects', async () => {
  const here = await place();
  const storage = { ephemeral: true };
  await here.create({ prometheus: { storage }, grafana: { storage } });
  const all = await here.names();
  const { status } = await here.change({ grafana: { enabled: false } });
  expect(status.grafanaStatus).toEqual({ ready: false, replicas: 0, message: 'Disabled' });
  expect(await here.names()).toEqual(all.filter((name) => name.includes('prometheus')));
  expect((await here.rollOut()).status.phase).toBe('Ready');
  await here.change({ grafana: { enabled: true }, prometheus: { enabled: false } });
  expect(await here.names()).toEqual(all.filter((name) => name.includes('grafana')));
  expect(await datasources(here, 'demo')).toEqual([]);
});

describe("Grafana's password", () => {
  test('is generated once and kept, and anew when a given one is withdrawn', async () => {
    const here = await place();
    await here.create({});
    const first = await password(here);
    expect(first).toMatch(/^[0-9a-f]{48}$/);
    await here.change({ labels: { a: 'b' } });
    expect(await password(here)).toBe(first);

    const given = `"it's" $HOME \${x}\nmore`;
    await here.change({ grafana: { adminPassword: given } });
    expect(await password(here)).toBe(given);
    await here.change({ grafana: { adminPassword: null } });
    const second = await password(here);
    expect(second).toMatch(/^[0-9a-f]{48}$/);
    expect(second).not.toBe(first);

    await here.change({ grafana: { adminPasswordSecretRef: { name: 'demo-grafana-password' } } });
    await site.running.settled();
    expect(await password(here)).toBe(second);
  });

  test.each(['mine', 'demo-grafana-password'])('takes effect when Secret %s changes', async (name) => {
    const here = await place();
    if (name === 'mine') await here.secret(name, { password: 'first' });
    await here.create(name === 'mine' ? { grafana: { adminPasswordSecretRef: { name } } } : {});
    await here.rollOut();
    const rolled = await rolledBy(here, async () => {
      await here.patch('secrets', name, { stringData: { password: 'second' } });
      await here.reaches('Progressing');
    });
    expect(rolled).toEqual(['grafana']);
    expect(
      withoutCrowd<any>((await here.get('secrets')).items).map(({ data }: any) => decode(data.password)),
    ).toEqual(['second']);
  });
});

describe("Prometheus' volume", () => {
  const claim = (here: Place) => here.get('persistentvolumeclaims', 'demo-prometheus-data');
  const storage = (fields: object | null) => ({
    prometheus: { storage: fields },
    grafana: { storage: { ephemeral: true } },
  });
  // A generated password stays beside a volume.
  const kept = ['PersistentVolumeClaim demo-prometheus-data', 'Secret demo-grafana-password'];

  test('grows once it is bound, but neither shrinks nor changes its class', async () => {
    const here = await place();
    await here.create(storage({ size: '1Gi', storageClass: 'growing' }));
    await here.change(storage({ size: '2Gi' }));
    expect((await claim(here)).spec.resources.requests.storage).toBe('1Gi');
    await markReady(plane, here.namespace);
    await expect.poll(async () => (await claim(here)).spec.resources.requests.storage).toBe('2Gi');
    const args = async () => (await workloads(here))[0].spec.template.spec.containers[0].args;
    const capacity = (size: string) =>
      here.patch('persistentvolumeclaims', 'demo-prometheus-data/status', {
        status: { capacity: { storage: size } },
      });
    await capacity('1Gi');
    await expect.poll(args).toContain('--storage.tsdb.retention.size=858993459B');
    await capacity('2Gi');
    await expect.poll(args).toContain('--storage.tsdb.retention.size=1717986918B');
    await here.rollOut();

    const small = await here.change(storage({ size: '2G' }), 'VolumeCannotShrink');
    expect(small.status.message).toMatch(/^spec.prometheus.storage.size is 2G, .* use at least 2Gi/);
    const other = await here.change(storage({ size: '2048Mi', storageClass: 'fast' }), 'VolumeClassFixed');
    expect(other.status.message).toMatch(/storageClass is fast, .* use growing/);
    await here.change(storage({ storageClass: null }), 'Reconciled');
    expect((await claim(here)).spec.storageClassName).toBe('growing');
  });

  test("gives the server's reason when its class cannot grow", async () => {
    const here = await place();
    await here.create(storage({ size: '1Gi' }));
    await here.rollOut();
    const { status } = await here.change(storage({ size: '2Gi' }), 'ReconcileError');
    expect(status).toMatchObject({
      phase: 'Failed',
      message: expect.stringContaining('must support resize'),
    });
    await here.change(storage({ size: '1Gi' }), 'Reconciled');
  });

  test('outlives disabling and deletion, and is found again', async (context) => {
    needControllerManager(context);
    const here = await place();
    await here.create(storage({ size: '1Gi' }));
    const { uid } = (await claim(here)).metadata;
    await here.change({ prometheus: { enabled: false }, grafana: { enabled: false } }, 'Reconciled');
    expect(await here.names()).toEqual(kept);
    await here.change({ prometheus: { enabled: true }, grafana: { enabled: true } });
    await here.remove();
    await expect.poll(here.names).toEqual(kept);
    await here.create(storage({ size: '1Gi' }));
    expect((await claim(here)).metadata).toMatchObject({ uid });
  });

  test.for([
    ['is disabled', { prometheus: { enabled: false, storage: { retain: true } } }],
    ['becomes ephemeral', storage({ size: null, retain: null, ephemeral: true })],
  ] as const)('stays when retain is turned on as it %s', async ([, spec], context) => {
    needControllerManager(context);
    const here = await place();
    await here.create(storage({ size: '1Gi', retain: false }));
    await here.change(spec);
    await here.rollOut();
    await here.remove();
    await expect.poll(here.names).toEqual(kept);
    const { metadata } = await claim(here);
    expect([metadata.deletionTimestamp, metadata.ownerReferences]).toEqual([undefined, undefined]);
  });

  test('goes when the spec says so', async (context) => {
    needControllerManager(context);
    const [disabled, deleted] = [await place(), await place()];
    await disabled.create(storage({ size: '1Gi' }));
    await disabled.change({ prometheus: { enabled: false, storage: { retain: false } } });
    await expect.poll(disabled.names).not.toContain(kept[0]);
    await deleted.create(storage({ size: '1Gi', retain: false }));
    await deleted.remove();
    await expect.poll(deleted.names).toEqual([]);
  });
});
