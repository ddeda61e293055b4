import { expect, test } from 'vitest';
import { MonitorStack } from '../../operators/monitor-stack/kind.js';
import { Node, PersistentVolumeClaim, Pod, Service } from '../../src/kube/built-in.js';
import { addressesIn, createGoStack } from '../operators/monitor-stack/go-objects.js';
import { until, useCluster } from './harness/cluster.js';
import { prometheusAt, selfScrape } from './harness/prometheus.js';
import { serve } from './harness/serve.js';

const cluster = useCluster('from-go');
const { client, namespace } = cluster;
const [stacks, pods] = [MonitorStack, Pod].map(cluster.resource);

test("the Go operator's stacks end Ready with their data and addresses, and a claim never has two Prometheus", async () => {
  // The operator is installed already, so the stacks are paused while they are built.
  const annotations = { 'opkit.dev/paused': 'true' };
  const prometheus = { config: selfScrape, storage: { size: '1Gi' } };
  const datasources = [{ name: 'main', type: 'prometheus', url: 'http://full-prometheus:9090' }];
  await createGoStack(client, namespace, 'full', {
    annotations,
    labels: { team: 'red' },
    prometheus: { ...prometheus, service: { type: 'NodePort', nodePort: 30090 } },
    grafana: { datasources, service: { type: 'NodePort' } },
  });
  await createGoStack(client, namespace, 'bare', { annotations, grafana: { enabled: false } });

  const { query } = prometheusAt(cluster, 'full-prometheus');
  const time = await until(
    'a sample',
    async () => (await query('timestamp(process_start_time_seconds)'))[0]?.value,
  );
  const then = () => query('process_start_time_seconds', time);
  const series = await then();
  expect(series).toHaveLength(1);
  await until('the old Grafana', () => cluster.get('full-grafana:3000', '/api/health'));
  const addresses = await addressesIn(client, namespace);

  const users = new Set<string>();
  const history: number[] = [];
  const track = ({ metadata, spec, status }: any, exists = true) => {
    const mounts = spec.volumes.some((volume: any) => volume.persistentVolumeClaim);
    users[exists && mounts && !['Succeeded', 'Failed'].includes(status.phase) ? 'add' : 'delete'](
      metadata.name,
    );
    if (history.at(-1) !== users.size) history.push(users.size);
  };
  const informer = client.informer(Pod, { namespace });
  informer.on({ add: (pod) => track(pod), update: (pod) => track(pod), delete: (pod) => track(pod, false) });
  await informer.synced();

  for (const name of ['full', 'bare'])
    await stacks.patch(name, { merge: { metadata: { annotations: null } } });
  for (const name of ['full', 'bare']) await cluster.settles(MonitorStack, name);
  await expect.poll(then).toEqual(series);
  expect(history.slice(history.indexOf(1))).toEqual([1, 0, 1]);
  expect(await addressesIn(client, namespace)).toEqual(addresses);
  await expect
    .poll(async () => (await pods.list()).map(({ metadata }) => metadata.labels['opkit.dev/workload']))
    .toEqual(['bare-prometheus', 'full-grafana', 'full-prometheus']);

  await serve(cluster, 'client', '() => {}');
  const [node] = await client.resource(Node).list();
  for (const [name, path] of Object.entries({
    'full-prometheus': '/-/ready',
    'full-grafana': '/api/health',
  })) {
    const { clusterIP, ports } = (await cluster.resource(Service).get(name)).spec;
    for (const address of [
      `${clusterIP}:${ports[0].port}`,
      `${node.status.addresses[0].address}:${ports[0].nodePort}`,
    ]) {
      await until(`${name} at ${address}`, () =>
        cluster.exec(
          'client',
          'node',
          '-e',
          `fetch('http://${address}${path}').then((r) => console.log(r.ok || ''))`,
        ),
      );
    }
  }

  await cluster.kubectl(['delete', 'pod,service', 'client']);
  await stacks.deleteCollection();
  await expect
    .poll(() => cluster.kubectl(['get', 'monitorstacks,pods,services,pvc', '-o=name']))
    .toBe('persistentvolumeclaim/full-prometheus-data\n');
  expect(
    (await cluster.resource(PersistentVolumeClaim).get('full-prometheus-data')).metadata.deletionTimestamp,
  ).toBeUndefined();
});
