// The objects that a stack gets, and what its status says of them.
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { root, settles } from '../../support/operator.js';
import { readyOf, useSite, workloads, type Place } from './site.js';

const { plane, site, place } = useSite('monitorstacks');

const datasources = async (here: Place, name: string) =>
  parse((await here.get('configmaps', `${name}-grafana-datasources`)).data['datasources.yaml']).datasources;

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
