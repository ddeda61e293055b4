import { test } from 'vitest';
import { configAnnotation } from '../../constructs/workload/workload.js';
import { MonitorStack } from '../../operators/monitor-stack/kind.js';
import { ConfigMap, Job, Pod, Secret, Service, StatefulSet } from '../../src/kube/built-in.js';
import { datasources, exportedDashboard, resolvedPanels } from '../operators/self-monitoring/dashboard.js';
import { awkward } from '../constructs/monitoring/render.js';
import { until, useCluster } from './harness/cluster.js';
import { prometheusAt, selfScrape } from './harness/prometheus.js';
import { serve } from './harness/serve.js';

const cluster = useCluster('stack', { podSecurity: 'restricted' });
const [stacks, secrets, pods, services] = [MonitorStack, Secret, Pod, Service].map(cluster.resource);
const resources = { requests: { cpu: '10m' } };
const off = { enabled: false };

async function create(name: string, prometheus: object, grafana: object = off) {
  const spec = { prometheus: { resources, ...prometheus }, grafana: { resources, ...grafana } };
  await stacks.create({ metadata: { name }, spec });
  await cluster.settles(MonitorStack, name);
  return prometheusAt(cluster, `${name}-prometheus`);
}

/** Answers with `respond`, and gives the headers of the requests so far, by path, at /seen. */
const recorder = (respond: string) => `((seen) => (request, response) => {
  if (request.url === '/seen') return response.end(JSON.stringify(seen));
  (seen[request.url] ??= []).push(request.headers);
  ${respond}
})({})`;
const seenBy = async (name: string) => JSON.parse(await cluster.get(`${name}:8080`, '/seen'));

test.concurrent('keeps its series through a change, a pause and its own deletion', async ({ expect }) => {
  const prometheus = { config: selfScrape, storage: { size: '1Gi' } };
  const { api, query } = await create('kept', prometheus);
  const [{ value: time }] = await until('a sample', async () => {
    const found = await query('timestamp(process_start_time_seconds)');
    return found.length > 0 && found;
  });
  const then = () => query('process_start_time_seconds', time);
  const first = await then();
  expect(first).toHaveLength(1);

  const bound = async () => (await query('prometheus_tsdb_retention_limit_bytes'))[0]?.value;
  expect(await bound()).toBe(Math.floor(0.8 * 2 ** 30));

  prometheus.storage.size = '2Gi';
  await stacks.patch('kept', { merge: { spec: { prometheus: { ...prometheus, retention: '90d' } } } });
  await expect.poll(bound).toBe(Math.floor(0.8 * 2 ** 31));
  expect((await api('status/runtimeinfo')).storageRetention).toMatch(/^90d or /);
  expect(await then()).toEqual(first);

  for (const remove of [
    () => stacks.patch('kept', { merge: { spec: { prometheus: off } } }),
    () => stacks.delete('kept'),
  ]) {
    await remove();
    await until('the Pod to go', async () => !(await pods.find('kept-prometheus-0')));
    const spec = { prometheus: { ...prometheus, resources, enabled: true }, grafana: off };
    await stacks.apply({ metadata: { name: 'kept' }, spec }, { force: true });
    await expect.poll(then).toEqual(first);
  }
});

test.concurrent('only a change that promtool takes replaces a working Prometheus', async ({ expect }) => {
  const { api } = await create('judged', {});
  const change = (prometheus: object) => stacks.patch('judged', { merge: { spec: { prometheus } } });
  const uid = async () => (await pods.get('judged-prometheus-0')).metadata.uid;
  const [first, loaded] = [await uid(), await until('its config', () => api('status/config'))];
  const message = async () => (await cluster.settles(MonitorStack, 'judged', 'StepFailed')).status.message;

  await change({
    config: 'scrape_configs: [{job_name: a, basic_auth: hunter2, tls_config: {insecure_skip_verfy: true}}]',
  });
  await expect.poll(message).toContain('field insecure_skip_verfy not found');
  const log = await cluster.kubectl(['logs', 'job/judged-prometheus-check']);
  expect(log).toContain('cannot unmarshal');
  expect(
    log + (await message()) + (await cluster.kubectl(['get', 'all,cm,events', '-o=yaml'])),
  ).not.toContain('hunter2');
  expect(await uid()).toBe(first);
  await pods.delete('judged-prometheus-0');
  await until('a new Pod', async () => (await uid()) !== first);
  await expect.poll(() => api('status/config')).toEqual(loaded);

  const rules = (expr: string) => [{ name: 'mine', interval: '1s', rules: [{ alert: 'Always', expr }] }];
  await change({ config: null, rules: rules('rate(up)') });
  await expect.poll(message).toMatch(/Always.*expected type range vector/);

  const url = await serve(cluster, 'alertmanager', recorder('response.end();'));
  await secrets.create({ metadata: { name: 'alerts' }, stringData: { token: 'abc' } });
  await change({
    rules: rules('vector(1)'),
    alertmanagers: [{ url: `${url}/am`, bearerTokenSecretRef: { name: 'alerts' } }],
  });
  await cluster.settles(MonitorStack, 'judged');
  await expect
    .poll(async () => (await seenBy('alertmanager'))['/am/api/v2/alerts'][0])
    .toMatchObject({ authorization: 'Bearer abc' });
  await expect.poll(() => cluster.resource(Job).find('judged-prometheus-check')).toBeUndefined();
  await stacks.delete('judged');
});

test.concurrent(
  'a Prometheus with no volume keeps its Pod and its data when its ConfigMap goes',
  async ({ expect }) => {
    const { query } = await create('bare', { config: selfScrape, storage: { ephemeral: true } });
    const [configMaps, sets] = [ConfigMap, StatefulSet].map(cluster.resource);
    const pause = (paused: string | null) =>
      stacks.patch('bare', { merge: { metadata: { annotations: { 'opkit.dev/paused': paused } } } });
    const pod = () => pods.get('bare-prometheus-0');
    const mounted = async () => (await pod()).spec.volumes[1];

    // As the last release ran it.
    await pause('true');
    await until('the pause', async () =>
      (await stacks.get('bare')).status.conditions.some(({ type }: any) => type === 'Paused'),
    );
    const name = 'bare-prometheus-config';
    const data = { 'prometheus.yml': selfScrape };
    await configMaps.create({ metadata: { name }, data });
    const template = {
      metadata: { annotations: configAnnotation(data) },
      spec: {
        volumes: [
          { name: 'data', emptyDir: {} },
          { name: 'config', configMap: { name } },
        ],
      },
    };
    await sets.patch('bare-prometheus', { merge: { spec: { template } } });
    await until('a Pod with the ConfigMap', async () => (await mounted()).configMap);
    await secrets.delete(name);
    const { uid } = (await pod()).metadata;
    const time = await until('a sample', async () => (await query('timestamp(up)'))[0]?.value);

    await pause(null);
    await until('the Secret', () => secrets.find(name));
    await cluster.settles(MonitorStack, 'bare');
    // The operator prunes one that it has made.
    await configMaps.delete(name);
    await cluster.exec('bare-prometheus-0', 'kill', '1');
    await until(
      'its container to restart',
      async () => (await pod()).status.containerStatuses[0].restartCount,
    );
    await expect.poll(() => query('up', time)).toHaveLength(1);
    expect((await pod()).metadata.uid).toBe(uid);

    await pods.delete('bare-prometheus-0');
    await until('a Pod with the Secret', async () => (await mounted()).secret);
    await expect.poll(() => query('up')).toHaveLength(1);
    await stacks.delete('bare');
  },
);

test.concurrent(
  'a first configuration that cannot load is reported without its values, and can be mended',
  async ({ expect }) => {
    const prometheus = { resources, config: 'scrape_configs: [{job_name: a, basic_auth: sesame-and-more}]' };
    await stacks.create({ metadata: { name: 'broken' }, spec: { prometheus, grafana: off } });
    const status = async () =>
      JSON.stringify((await cluster.settles(MonitorStack, 'broken', 'RolloutStuck')).status);
    await expect.poll(status).toContain('cannot unmarshal');
    expect((await status()) + (await cluster.kubectl(['get', 'events', '-o=yaml']))).not.toContain('sesame');
    await stacks.patch('broken', { merge: { spec: { prometheus: { config: selfScrape } } } });
    await cluster.settles(MonitorStack, 'broken');
    await stacks.delete('broken');
  },
);

test.concurrent(
  'finds the annotated Pods and Services of its own namespace, and keeps its APIs closed',
  async ({ expect }) => {
    const annotations = {
      'prometheus.io/scrape': 'true',
      'prometheus.io/port': '8080',
      'prometheus.io/path': '/own',
    };
    const exporter = recorder(
      `response.setHeader('content-type', 'text/plain; version=0.0.4').end('answer 42\\n');`,
    );
    const other = await cluster.addNamespace(`${cluster.namespace}-other`);
    await Promise.all([
      serve(cluster, 'annotated', exporter, { annotations }),
      serve(cluster, 'elsewhere', exporter, { annotations, namespace: other }),
    ]);
    // Last, because before 2.51 Prometheus can go on taking a Service's Pod for Pending after it has started.
    const { query, api } = await create('finder', {});
    const { namespace } = cluster;
    await expect
      .poll(() => query('answer{job="kubernetes-pods"}'))
      .toMatchObject([{ namespace, pod: 'annotated', value: 42 }]);
    await expect
      .poll(() => query('answer{job="kubernetes-services"}'))
      .toMatchObject([{ service: 'annotated', value: 42 }]);
    // Those two, and itself. The namespace has other Pods too.
    await expect.poll(async () => (await api('targets?state=active')).activeTargets).toHaveLength(3);
    await services.create({
      metadata: { name: 'later', annotations },
      spec: { selector: { app: 'annotated' }, ports: [{ port: 8080 }] },
    });
    await expect.poll(() => query('answer{service="later"}')).toMatchObject([{ value: 42 }]);
    for (const headers of (await seenBy('annotated'))['/own'])
      expect(headers).not.toHaveProperty('authorization');

    const script = `fetch('http://finder-prometheus:9090' + process.argv[1], { method: 'POST' }).then((r) => r.text()).then(console.log)`;
    const post = (path: string) => cluster.exec('annotated', 'node', '-e', script, path);
    for (const path of ['/-/quit', '/-/reload'])
      expect(await post(path)).toContain('Lifecycle API is not enabled');
    expect(await post('/api/v1/admin/tsdb/snapshot')).toContain('admin APIs disabled');
    expect(await post('/api/v1/write')).toContain('needs to be enabled');
  },
);

test.concurrent(
  'one Prometheus remote-writes to another, with its external labels and credentials',
  async ({ expect }) => {
    await secrets.create({ metadata: { name: 'remote' }, stringData: { password: 'p$"w', token: 'abc' } });
    const ref = (key: string) => ({ name: 'remote', key });
    const [hub] = await Promise.all([
      create('hub', { remoteWriteReceiver: true, config: 'scrape_configs: []' }),
      serve(cluster, 'receiver', recorder('response.end();')),
      create('edge', {
        config: selfScrape,
        externalLabels: { cluster: 'east', note: awkward },
        rules: [{ name: 'g', rules: [{ record: 'self:up', expr: 'up', labels: { text: awkward } }] }],
        remoteWrite: [
          { url: 'http://hub-prometheus:9090/api/v1/write' },
          {
            url: 'http://receiver:8080/basic',
            basicAuth: { username: 'me', passwordSecretRef: ref('password') },
          },
          {
            url: 'http://receiver:8080/bearer',
            bearerTokenSecretRef: ref('token'),
            headers: { 'X-Scope-OrgID': '"$a"' },
          },
        ],
      }),
    ]);
    await expect
      .poll(() => hub.query('self:up'))
      .toMatchObject([{ job: 'self', cluster: 'east', note: awkward, text: awkward, value: 1 }]);
    const first = async (path: string) => (await seenBy('receiver'))[path][0];
    await expect.poll(() => first('/basic')).toMatchObject({ authorization: `Basic ${btoa('me:p$"w')}` });
    await expect
      .poll(() => first('/bearer'))
      .toMatchObject({ authorization: 'Bearer abc', 'x-scope-orgid': '"$a"' });
    await Promise.all(['hub', 'edge'].map((name) => stacks.delete(name)));
  },
);

test.concurrent(
  "Grafana's Pod gets its password, and fetches dashboards until each address answers",
  async ({ expect }) => {
    const exported = JSON.stringify(exportedDashboard, null, 2);
    const url = await serve(
      cluster,
      'boards',
      recorder(`if (request.url === '/dead' && !seen['/revive']) return response.writeHead(503).end('{"error":"down"}');
      response.end(request.url === '/page' ? '<html>' : Buffer.from('${Buffer.from(exported).toString('base64')}', 'base64'));`),
    );
    const good = "/good?token=hunter2&a=$(id)'[1]";
    const dashboards = Object.entries({ dead: '/dead', good, page: '/page' }).map(([name, path]) => ({
      name,
      url: url + path,
    }));
    await secrets.create({ metadata: { name: 'admin' }, stringData: { word: awkward } });
    await create('viewer', off, {
      datasources,
      dashboards,
      adminPasswordSecretRef: { name: 'admin', key: 'word' },
    });

    const pod = 'deployment/viewer-grafana';
    const inGrafana = (script: string) =>
      cluster.kubectl(['exec', pod, '-c=grafana', '--', 'sh', '-ec', script]);
    const log = () => cluster.kubectl(['logs', pod, '-c=fetch-dashboards']);
    const fetched = () => inGrafana('cd /var/lib/grafana-dashboards; echo *.json');
    const [, file] = /^\$__file\{(.*)\}$/m.exec(await inGrafana('echo "$GF_SECURITY_ADMIN_PASSWORD"'))!;
    expect(await inGrafana(`cat ${file}`)).toBe(awkward);

    await expect.poll(log).toContain('Cannot fetch dashboard page');
    await expect.poll(fetched).toBe('good.json\n');
    expect(JSON.parse(await inGrafana('cat /var/lib/grafana-dashboards/good.json')).panels).toEqual(
      resolvedPanels,
    );
    await cluster.get('boards:8080', '/revive');
    await expect.poll(fetched).toBe('dead.json good.json\n');
    expect((await seenBy('boards'))[good]).toHaveLength(1);
    expect(await log()).not.toContain('hunter2');
  },
);
